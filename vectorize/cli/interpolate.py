"""`c2c interpolate`."""

from pathlib import Path
from typing import Any

import click

from cloud2curve.cli.display import say
from cloud2curve.cli.series_options import series_options


@click.command()
@click.argument("a", type=Path)
@click.argument("b", type=Path)
@click.option("--steps", default=10, show_default=True, help="How many drawings, both ends included.")
@series_options
def command(output: Path, force: bool, **settings: Any) -> None:
    """Morph one drawing into another through the whole-sketch model.

    A and B are images, or sketch files, of which the first drawing is used.

    \b
    Example:
      c2c interpolate cat.png car.png --steps 8 -o morph
    """
    from cloud2curve.sketch.generation import interpolate, save_series

    drawings = interpolate(**settings)
    save_series(drawings, output, force=force)
    say(f"Wrote {len(drawings):,} SVG and sheet.png to {output}")
