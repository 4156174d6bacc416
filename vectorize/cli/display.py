"""Messages and progress, on standard error. Results go to standard output, and never through here."""

from __future__ import annotations

import contextlib
import sys
import time
from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    import rich.progress

_QUIET = "cloud2curve.quiet"
_BAR_AFTER_SECONDS = 0.5  # a shorter job ends before a bar could be read, so it doesn't pay to import rich
_PLAIN_EVERY_SECONDS = 5.0


def _remember_quiet(ctx: click.Context, _: click.Parameter, quiet: bool) -> None:
    ctx.meta[_QUIET] = quiet or ctx.meta.get(_QUIET, False)
    if quiet:
        import logging

        logger = logging.getLogger("cloud2curve")
        logger.setLevel(logging.ERROR)
        ctx.call_on_close(lambda: logger.setLevel(logging.NOTSET))


quiet_option = click.option(
    "-q", "--quiet", is_flag=True, expose_value=False, callback=_remember_quiet, help="Print only results and errors."
)


def is_quiet() -> bool:
    ctx = click.get_current_context(silent=True)
    return ctx is not None and ctx.meta.get(_QUIET, False)


def say(message: str) -> None:
    """One line for the user, unless they asked for quiet."""
    if not is_quiet():
        _print(message)


def complain(message: str) -> None:
    """One line about a failure, even when quiet."""
    _print(f"error: {message}")


def _print(message: str) -> None:
    """File names may hold line breaks, escapes and undecodable bytes, which are shown and not obeyed."""
    if not message.isprintable():
        message = "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in message)
    print(message, file=sys.stderr, flush=True)


class Progress:
    """Call it with the work done so far. On a terminal it draws a bar, and elsewhere a line every few seconds."""

    def __init__(self, label: str, total: float | None) -> None:
        self._label, self._total = label, total
        self._terminal = sys.stderr.isatty()
        wait = _BAR_AFTER_SECONDS if self._terminal else _PLAIN_EVERY_SECONDS
        self._due = float("inf") if is_quiet() else time.monotonic() + wait
        self._bar: rich.progress.Progress | None = None

    def __call__(self, done: float, total: float | None = None, note: str = "") -> None:
        self._total = total or self._total
        if time.monotonic() < self._due:
            return
        self._due = time.monotonic() + (0.1 if self._terminal else _PLAIN_EVERY_SECONDS)
        if self._terminal:
            bar = self._bar or self._start_bar()
            bar.update(bar.task_ids[0], completed=done, total=self._total, note=note or self._count(done))
        else:
            share = f"{done / self._total:.0%}" if self._total else ""
            _print(" ".join(filter(None, (f"{self._label}:", share, note or self._count(done)))))

    def _count(self, done: float) -> str:
        return f"{done:,.0f} of {self._total:,.0f}" if self._total else f"{done:,.0f}"

    def _start_bar(self) -> rich.progress.Progress:
        from rich.console import Console
        from rich.progress import Progress as Bar
        from rich.progress import TextColumn

        columns = (*Bar.get_default_columns(), TextColumn("{task.fields[note]}", markup=False))
        self._bar = Bar(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
        self._bar.add_task(self._label, total=self._total, note="")
        self._bar.start()
        return self._bar

    def close(self) -> None:
        if self._bar is not None:
            self._bar.stop()


@contextlib.contextmanager
def progress(label: str, total: float | None = None) -> Iterator[Progress]:
    """`with progress("Indexing") as update:`, then `update(done, total, note)`, of which only `done` is needed."""
    with contextlib.closing(Progress(label, total)) as update:
        yield update
