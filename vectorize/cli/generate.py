"""`c2c generate`."""

from pathlib import Path
from typing import Any

import click

from cloud2curve.cli.display import say
from cloud2curve.cli.series_options import series_options
from cloud2curve.sketch.checks import TEMPERATURE


@click.command(context_settings={"show_default": True})
@click.option("--class", "class_name", metavar="NAME", help="Draw this class.  [default: each in turn]")
@click.option("--like", type=Path, metavar="INPUT", help="Vary this image, or a sketch file's first drawing.")
@click.option("-n", "--count", default=10, help="How many drawings.")
@click.option("--seed", default=0, help="The same seed gives the same drawings.")
@click.option("--temperature", default=TEMPERATURE, help="Lower is tidier; higher is more varied.")
@series_options
def command(output: Path, force: bool, **settings: Any) -> None:
    """Sample new drawings from the whole-sketch model.

    doodle's classes are car, backpack, power outlet, sun, shoe, eye, mouth, cat, butterfly and face; kmnist's are 0,
    1, 8 and 9.

    \b
    Example:
      c2c generate --class cat -n 20 --seed 1 -o cats
    """
    from cloud2curve.sketch.generation import generate, save_series

    drawings = generate(**settings)
    save_series(drawings, output, force=force)
    say(f"Wrote {len(drawings):,} SVG and sheet.png to {output}")
