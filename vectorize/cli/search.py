"""`c2c search`."""

from __future__ import annotations

import itertools
import json
import os
from typing import TYPE_CHECKING, Any

import click

from cloud2curve.cli.display import complain, say
from cloud2curve.cli.search_options import Terminal, model_options
from cloud2curve.errors import InputError, OptionError
from cloud2curve.search.settings import DEFAULT_TOP

if TYPE_CHECKING:
    from cloud2curve.search.photos import Answer


@click.command()
@click.argument("queries", nargs=-1, metavar="QUERY...")
@click.option("--in", "photos", required=True, metavar="PHOTOS", help="The folder to search, with its subfolders.")
@click.option("--text", "texts", multiple=True, metavar="WORDS", help="Search by words. May be repeated.")
@click.option("--top", default=DEFAULT_TOP, show_default=True, metavar="K", help="How many photos to list.")
@click.option("--json", "as_json", is_flag=True, help="Print a line of JSON for each query.")
@click.option("--sheet", metavar="FILE", help="Also show the results in a PNG.")
@click.option("--force", is_flag=True, help="Replace a sheet that c2c didn't write.")
@click.option("--rerank/--no-rerank", default=True, help="Rank like photos together.  [default: rerank]")
@model_options
def command(
    queries: tuple[str, ...], texts: tuple[str, ...], as_json: bool, sheet: str | None, force: bool, **settings: Any
) -> None:
    """Find photos from a sketch. The index is brought up to date first.

    A QUERY is an image of a drawing, a sketch file or a folder of these. Each drawing in it is searched for apart.

    \b
    Example:
      c2c search umbrella.jpg --in ~/Pictures --sheet found.png
    """
    if not queries and not texts:
        raise OptionError("give a QUERY, or --text")

    from cloud2curve.formats.seal import check_replaceable, write_guarded
    from cloud2curve.search.photos import PhotoSearch
    from cloud2curve.search.sheet import MAX_ROWS, check_sheet_name, draw_sheet, rows_for

    if sheet is not None:
        check_sheet_name(sheet)
        if not force:
            check_replaceable(sheet)
    failed, rows, shown = False, 0, []

    def on_error(error: InputError) -> None:
        nonlocal failed
        failed = True
        complain(str(error))

    with Terminal() as terminal:
        search = PhotoSearch(listener=terminal, **settings)
        drawn = (answer for query in queries for answer in search.by_drawings(query, on_error))
        for answer in itertools.chain(drawn, map(search.by_text, texts)):
            click.echo(_json(answer) if as_json else _listing(answer))
            if rows < MAX_ROWS:
                shown.append(answer)
            rows += rows_for(answer)
    if sheet is not None and shown:
        write_guarded(sheet, draw_sheet(shown), force=force)
        say(f"Wrote {sheet}" + (f", with the first {MAX_ROWS} of {rows:,} rows" if rows > MAX_ROWS else ""))
    if failed:
        raise click.exceptions.Exit(1)


def _json(answer: Answer) -> str:
    results = [{"path": path, "score": round(score, 6)} for path, score in answer.matches]
    number = {"drawing": answer.query.number} if answer.query.number else {}
    return json.dumps({"query": answer.query.name, **number, "results": results})


def _listing(answer: Answer) -> bytes:
    """Bytes, so that any file name can be pasted back into a shell."""
    title = answer.query.name + (f", drawing {answer.query.number}" if answer.query.number else "")
    return os.fsencode("\n".join([f"{title}:", *(f"{score:7.3f}  {path}" for path, score in answer.matches)]))
