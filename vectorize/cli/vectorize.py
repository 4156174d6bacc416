"""`c2c vectorize`."""

from __future__ import annotations

import contextlib
import os
import signal
import threading
import time
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from cloud2curve.cli import INTERRUPTED
from cloud2curve.cli.display import complain, progress, say
from cloud2curve.devices import DEVICES
from cloud2curve.options import MODES, POLARITIES, Options

if TYPE_CHECKING:
    from cloud2curve.batch.summary import Summary

_STOP_SECONDS = 1.2  # for a tidy stop after Ctrl-C

_PATH = click.Path(readable=False, allow_dash=True)  # for completion only: a bad path fails its own input


@click.command(short_help="Trace images, or fit sketch files, as pen strokes.")
@click.argument("inputs", metavar="INPUT...", nargs=-1, required=True, type=_PATH)
@click.option(
    "-o", "--output", type=_PATH, help="A file, a folder, or - for standard output. [default: beside each input]"
)
@click.option(
    "--format",
    type=click.Choice(["svg", "json", "ndjson", "cloud"]),
    help="ndjson is one file with a row for each drawing; cloud is the points as CSV. [default: from -o, or svg]",
)
@click.option("--tolerance", type=float, metavar="PX", help="How far a curve may stray. Larger gives fewer points.")
@click.option("--width", metavar="LENGTH", help="The page's real width, such as 120mm or 8in.")
@click.option("--stroke-width", type=float, metavar="PX", help="One width for every stroke.")
@click.option("--colour", "--color", metavar="COLOUR", help="One colour, and so one layer: black, '#c02020'.")
@click.option(
    "--mode",
    type=click.Choice(MODES),
    default=Options.mode,
    help="auto outlines solid areas and follows the centre of lines; the others do one thing everywhere.",
)
@click.option("--cut", is_flag=True, help="For cutters: no stretch is drawn twice, and inner shapes come first.")
@click.option(
    "--polarity", type=click.Choice(POLARITIES), default=Options.polarity, help="Whether the ink is dark or light."
)
@click.option(
    "--sensitivity", type=float, default=Options.sensitivity, help="Above 1 finds fainter ink; below 1, only stronger."
)
@click.option("--speck", type=float, metavar="PX", help="Marks smaller than this are dirt.")
@click.option("--keep-ruling", is_flag=True, help="Trace printed lines and grids too.")
@click.option("--model", default=Options.model, metavar="NAME|FILE", help="tracer, doodle, kmnist, or your checkpoint.")
@click.option("--as-cloud", is_flag=True, help="Forget a sketch file's strokes, and trace its points as an image's.")
@click.option("--refine/--no-refine", default=Options.refine, help="Pull a sketch model's curves onto the input.")
@click.option(
    "--device", type=click.Choice(DEVICES), default=Options.device, help="auto takes the one that ends first."
)
@click.option("-j", "--jobs", type=int, metavar="N", help="Worker processes. [default: all cores, if the job pays]")
@click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster.")
@click.option("--skip-existing", is_flag=True, help="Pass over drawings whose output exists.")
@click.option("--force", is_flag=True, help="Replace files that c2c didn't write, or that were edited since.")
@click.option("--preview", type=_PATH, metavar="FILE.png", help="Draw the input beside the result.")
@click.option("--report", type=_PATH, metavar="FILE.html", help="Write one web page about the batch.")
def command(inputs: tuple[str, ...], output: str | None, **settings: Any) -> None:
    """Turn drawings into pen strokes.

    INPUT is an image, a sketch file, a folder of them, or - for standard input.

    An image (PNG, JPEG, TIFF, BMP, GIF, WebP, HEIC) is traced: the network decides where the pen went wherever lines
    meet. A sketch file (Quick, Draw! ndjson or .bin, Sketch-RNN .npz) has known strokes, so each is kept and fitted
    with no network, unless --as-cloud, --cut or a sketch model is given. c2c's own JSON is converted as it is.

    \b
    Examples:
      c2c vectorize scans/ -o traced/ --report report.html
      c2c vectorize drawing.png -o drawing.svg --width 120mm
    """
    from cloud2curve.batch.executors import use_one_thread
    from cloud2curve.batch.run import vectorize_files

    use_one_thread()
    if settings["scheduler"]:
        import logging

        for name in ("distributed.client", "distributed.batched"):  # their tracebacks repeat what c2c explains
            logging.getLogger(name).disabled = True
    started = time.monotonic()
    with _prompt_interrupt(), progress("Vectorizing", 1) as update:
        summary = vectorize_files(
            inputs,
            output,
            on_progress=lambda share, so_far: update(share, note=_counted(so_far.drawings, "drawing")),
            on_note=lambda note: say(f"note: {note}"),
            on_failure=complain,
            **settings,
        )
    if summary.drawings or summary.skipped or summary.failed > 1:
        say(f"{_described(summary)} in {time.monotonic() - started:.1f} s")
    if summary.failed:
        raise SystemExit(1)


def _described(summary: Summary) -> str:
    made = [_counted(summary.strokes, "stroke")] * (summary.strokes > 0) + [_counted(summary.points, "point")]
    rest = [f"{count:,} {word}" for count, word in ((summary.skipped, "skipped"), (summary.failed, "failed")) if count]
    return ", ".join([f"{_counted(summary.drawings, 'drawing')} ({', '.join(made)})", *rest])


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


@contextlib.contextmanager
def _prompt_interrupt() -> Iterator[None]:
    """End soon after Ctrl-C even inside a long native call, where Python's own handler would have to wait.

    Outputs are renamed into place, so ending at any moment is safe.
    """
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    import socket

    def watch() -> None:
        with listener:
            while signals := listener.recv(16):
                if signal.SIGINT in signals:
                    time.sleep(_STOP_SECONDS)
                    os._exit(INTERRUPTED)

    listener, speaker = socket.socketpair()
    with speaker:
        speaker.setblocking(False)
        before = signal.set_wakeup_fd(speaker.fileno())
        threading.Thread(target=watch, daemon=True).start()
        try:
            yield
        finally:
            signal.set_wakeup_fd(before)
