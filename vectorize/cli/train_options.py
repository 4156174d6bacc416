"""The options that all trainings share."""

import functools
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import Any

import click

from cloud2curve.devices import DEVICES
from cloud2curve.train.settings import TrainOptions

_OPTIONS = [
    click.option("-o", "--output", required=True, type=Path, metavar="CHECKPOINT", help="The checkpoint to write."),
    click.option("--minutes", default=TrainOptions.minutes, show_default=True, help="How long to train in all."),
    click.option("--steps", type=int, help="Train for this many steps instead, which is repeatable."),
    click.option("--init", metavar="CHECKPOINT", help="Fine-tune this checkpoint: a file, or a shipped model's name."),
    click.option("--resume", is_flag=True, help="Go on with a run that was stopped."),
    click.option("--force", is_flag=True, help="Replace the checkpoint if it exists."),
    click.option("--device", type=click.Choice(DEVICES), default="auto", show_default=True, help="Where to train."),
    click.option("--seed", default=0, show_default=True, help="Seeds the weights and the batches."),
]


def train_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the shared options to a command, which receives them as one `options: TrainOptions`."""

    @functools.wraps(command)
    def gathered(**given: Any) -> None:
        options = TrainOptions(**{field.name: given.pop(field.name) for field in fields(TrainOptions)})
        command(options=options, **given)

    for option in reversed(_OPTIONS):
        gathered = option(gathered)  # type: ignore[assignment]
    return gathered
