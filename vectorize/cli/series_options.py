"""The options that `generate` and `interpolate` share."""

from collections.abc import Callable
from pathlib import Path

import click

from cloud2curve.devices import DEVICES

_OPTIONS = [
    click.option("--model", default="doodle", show_default=True, help="doodle, kmnist, or a checkpoint file."),
    click.option("--device", type=click.Choice(DEVICES), default="auto", show_default=True, help="Where to run."),
    click.option("-o", "--output", required=True, type=Path, metavar="DIR", help="For the SVG files and sheet.png."),
    click.option("--force", is_flag=True, help="Replace files there that c2c didn't write."),
]


def series_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command
