"""`c2c index`."""

from typing import Any

import click

from cloud2curve.cli.display import say
from cloud2curve.cli.search_options import Terminal, model_options


@click.command()
@click.argument("photos")
@model_options
def command(photos: str, **settings: Any) -> None:
    """Read a folder of photos, with its subfolders, for `c2c search`.

    Only new and changed files are read. The index is kept in your cache folder, or in the one that C2C_CACHE names,
    and nothing is written among the photos. Files that can't be read are named, and make the exit status 1.

    \b
    Example:
      c2c index ~/Pictures
    """
    from cloud2curve.search.index import index_photos

    with Terminal() as terminal:
        index = index_photos(photos, listener=terminal, **settings)
    say(str(index))
    if index.passed_over:
        raise click.exceptions.Exit(1)
