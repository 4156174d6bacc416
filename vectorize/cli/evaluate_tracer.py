"""`c2c evaluate tracer`."""

import json
from pathlib import Path
from typing import Any

import click

from cloud2curve.cli.display import progress
from cloud2curve.devices import DEVICES


@click.command(context_settings={"show_default": True})
@click.argument("data", nargs=-1, required=True, type=Path)
@click.option("--model", default="tracer", help="The shipped tracer, or a checkpoint file.")
@click.option("--limit", default=200, help="Evaluate at most this many drawings from each item of DATA.")
@click.option("--seed", default=0, help="Chooses the pens and papers.")
@click.option("--device", type=click.Choice(DEVICES), default="auto", help="Where to run.")
@click.option("--json", "as_json", is_flag=True, help="Print the figures as JSON.")
def command(data: tuple[Path, ...], as_json: bool, **settings: Any) -> None:
    """Measure a tracer against known strokes, beside joining the straightest pairs with no network.

    DATA is stroke files or folders of them. Each drawing is drawn with a random pen and paper, traced, and compared.

    \b
    Example:
      c2c evaluate tracer held-out.ndjson --model mine.safetensors
    """
    from cloud2curve.train.tracer_evaluation import evaluate_tracer

    with progress("Evaluating") as update:
        result = evaluate_tracer(data, on_progress=update, **settings)
    if as_json:
        click.echo(json.dumps(result))
        return
    names = list(result["rows"]["model"])
    click.echo(f"{result['drawings']:,} drawings\n{'':18}" + "".join(f"{name:>14}" for name in names))
    for title, row in result["rows"].items():
        click.echo(f"{title:18}" + "".join(f"{row[name]:14.4f}" for name in names))
