"""`c2c train tracer`."""

from pathlib import Path

import click

from cloud2curve.cli.display import progress, say
from cloud2curve.cli.train_options import train_options
from cloud2curve.train.settings import TrainOptions


@click.command()
@click.argument("data", nargs=-1, required=True, type=Path)
@train_options
def command(data: tuple[Path, ...], options: TrainOptions) -> None:
    """Train the tracer, which decides what the pen did where lines meet, turn and end.

    DATA is ndjson, Quick, Draw! .bin, Sketch-RNN .npz, or folders of these; each one named gets an equal share. Their
    strokes are drawn with many pens and papers, among generated figures. One drawing in twenty is held out.

    \b
    Example:
      c2c train tracer strokes.ndjson --init tracer --minutes 10 -o mine.safetensors
    """
    from cloud2curve.train.loop import is_first_process
    from cloud2curve.train.tracer import train_tracer

    with progress("Training") as update:
        report = train_tracer(data, options, lambda report: update(report.progress, 1, str(report)))
    if is_first_process():
        say(f"Wrote {options.output}: {report}")
