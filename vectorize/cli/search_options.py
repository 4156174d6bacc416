"""What the search commands share."""

import contextlib
from collections.abc import Callable

import click

from cloud2curve.cli.display import Progress, complain, say
from cloud2curve.devices import DEVICES
from cloud2curve.search.settings import DEFAULT_MODEL, Listener

_OPTIONS = [
    click.option("--model", default=DEFAULT_MODEL, metavar="FILE", help="A checkpoint from `c2c train search`."),
    click.option("--backbone", metavar="NAME|FOLDER", help="Where to find the backbone.  [default: the model's]"),
    click.option("--device", type=click.Choice(DEVICES), default="auto", show_default=True, help="For the backbone."),
]

exclude_option = click.option(
    "--exclude",
    multiple=True,
    metavar="CLASS|FOLDER",
    help="Leave out a class, or every class that has a subfolder in FOLDER. May be repeated.",
)


def model_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


class Terminal(Listener, contextlib.AbstractContextManager["Terminal"]):
    """Shows a job's news, and one progress bar at a time."""

    def __init__(self) -> None:
        self._bar: Progress | None = None

    def say(self, message: str) -> None:
        say(message)

    def passed_over(self, message: str) -> None:
        complain(f"{message}; passed over")

    def advance(self, label: str, done: float, total: float, note: str = "") -> None:
        self._bar = self._bar or Progress(label, total)
        self._bar(done, total, note)
        if done >= total:
            self.__exit__()

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            self._bar.close()
            self._bar = None
