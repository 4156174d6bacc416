"""`c2c train sketch`."""

from pathlib import Path
from typing import Any

import click

from cloud2curve.cli.display import progress, say
from cloud2curve.cli.train_options import train_options
from cloud2curve.sketch.checks import LOSSES
from cloud2curve.train.settings import Report, TrainOptions
from cloud2curve.train.sketch_settings import ORDERS, SIZE_NAMES, SketchSettings


@click.command(context_settings={"show_default": True})
@click.argument("data", nargs=-1, required=True, type=Path)
@train_options
@click.option("--class", "classes", multiple=True, metavar="NAME", help="Use only this class. May be repeated.")
@click.option("--limit", type=int, help="Use at most this many drawings of each class.")
@click.option("--size", type=click.Choice(SIZE_NAMES), help="The model's dimensions.  [default: small, or --init's]")
@click.option("--order", type=click.Choice(ORDERS), help="Match curves to strokes freely, or go stroke by stroke.")
@click.option("--loss", type=click.Choice(LOSSES), default=SketchSettings.loss, help="How a curve is scored.")
@click.option("--lambda-d", default=SketchSettings.lambda_d, help="The weight against high degrees.")
@click.option("--lambda-c", default=SketchSettings.lambda_c, help="The weight against far-flung control points.")
@click.option("--kl-weight", default=SketchSettings.kl_weight, help="Where the KL term's annealing ends.")
@click.option("--batch", type=int, help="Drawings in a step, for each process.  [default: 256, or 16 for paper]")
@click.option("--learning-rate", default=SketchSettings.learning_rate, help="At its peak.")
@click.option("--mirror", is_flag=True, help="Also learn from mirror images: good for doodles, bad for writing.")
def command(
    data: tuple[Path, ...], options: TrainOptions, classes: tuple[str, ...], limit: int | None, **settings: Any
) -> None:
    """Train the whole-sketch model, for `vectorize --model`, `generate` and `interpolate`.

    DATA is ndjson, Quick, Draw! .bin or .npy, Sketch-RNN .npz, KMNIST's files, images, or folders of these. An
    image's class is its folder's name. A log of metrics and a sheet of samples are kept beside the checkpoint.

    \b
    Example:
      c2c train sketch owl.ndjson --init doodle --mirror --minutes 10 -o owl.safetensors
    """
    chosen = SketchSettings(**settings)

    from cloud2curve.train.loop import is_first_process
    from cloud2curve.train.sketch import train_sketch

    blanks = 0
    with progress("Training") as update:

        def on_read(kept: int, blank: int) -> None:
            nonlocal blanks
            blanks = blank
            if is_first_process():
                update(0, 1, f"read {kept:,} drawings")

        def on_progress(report: Report) -> None:
            update(report.progress, 1, str(report))

        report = train_sketch(
            data, options, chosen, classes=classes, limit=limit, on_read=on_read, on_progress=on_progress
        )
    if is_first_process():
        say(f"Wrote {options.output}: {report}" + (f"; blank drawings passed over: {blanks:,}" if blanks else ""))
