"""`c2c evaluate sketch`."""

import json
from pathlib import Path
from typing import Any

import click

from cloud2curve.cli.display import progress
from cloud2curve.devices import DEVICES
from cloud2curve.formats.files import write_whole
from cloud2curve.sketch.plots import check_plot_name, plot_evaluation

_COLUMNS = {
    "distance": ("distance", ".4f"),
    "test_loss": ("test loss", ".5f"),
    "accuracy": ("accuracy", ".3f"),
    "accuracy_ratio": ("of real", ".3f"),
    "fid": ("FID", ".1f"),
    "points_per_stroke": ("points/stroke", ".1f"),
    "points_per_sketch": ("points/sketch", ".1f"),
    "diversity": ("diversity", ".3f"),
}


@click.command(context_settings={"show_default": True})
@click.argument("data", nargs=-1, required=True, type=Path)
@click.option("--model", default="doodle", help="doodle, kmnist, tracer, or a checkpoint file.")
@click.option("--class", "classes", multiple=True, metavar="NAME", help="Use only this class. May be repeated.")
@click.option("--limit", default=100, help="Evaluate at most this many drawings of each class.")
@click.option("--refine/--no-refine", default=True, help="Whether to add a row for refinement.")
@click.option("--classifier-data", multiple=True, type=Path, help="Real drawings to train the classifier on.")
@click.option("--classifier", type=Path, metavar="FILE", help="Keep the classifier here, or use the one kept here.")
@click.option("--plot", type=Path, metavar="FILE", help="Write the paper's Figure 8, as .png, .svg or .pdf.")
@click.option("--device", type=click.Choice(DEVICES), default="auto", help="Where to run.")
@click.option("--json", "as_json", is_flag=True, help="Print every figure as JSON.")
def command(data: tuple[Path, ...], plot: Path | None, as_json: bool, **settings: Any) -> None:
    """Measure a whole-sketch model: distance, test loss, recognition and FID.

    DATA is anything that `c2c train sketch` reads. Without --classifier-data, half of it trains the classifier.

    \b
    Example:
      c2c evaluate sketch test/ --classifier-data train/ --plot figure8.png
    """
    check_plot_name(plot)

    from cloud2curve.train.sketch_evaluation import evaluate_sketch

    with progress("Evaluating") as update:
        result = evaluate_sketch(data, on_progress=lambda stage, share: update(share, 1, stage), **settings)
    click.echo(json.dumps(result) if as_json else _table(result))
    if plot is not None:
        write_whole(plot, plot_evaluation(result["rows"], plot.suffix))


def _table(result: dict[str, Any]) -> str:
    rows = [["", *(title for title, _ in _COLUMNS.values())]]
    for name, row in result["rows"].items():
        rows.append(
            [name, *("-" if row.get(key) is None else f"{row[key]:{form}}" for key, (_, form) in _COLUMNS.items())]
        )
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  ".join(map(str.rjust, row, widths, strict=True)) for row in rows]
    note = ", so accuracy means nothing" if len(result["classes"]) == 1 else ""
    return "\n".join([f"{result['drawings']:,} drawings; classes: {len(result['classes'])}{note}", *lines])
