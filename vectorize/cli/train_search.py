"""`c2c train search`."""

from typing import Any

import click

from cloud2curve.cli.search_options import Terminal, exclude_option
from cloud2curve.cli.train_options import train_options
from cloud2curve.search.settings import DEFAULT_BACKBONE, SILENT
from cloud2curve.train.search_settings import SIZES, VARIANTS, SearchSettings
from cloud2curve.train.settings import TrainOptions


@click.command(context_settings={"show_default": True})
@click.argument("data", nargs=-1, required=True)
@train_options
@click.option("--backbone", metavar="NAME|FOLDER", help=f"A transformers image model.  [default: {DEFAULT_BACKBONE}]")
@click.option("--size", type=click.Choice(list(SIZES)), default=SearchSettings.size, help="--init keeps its own.")
@click.option("--variant", type=click.Choice(VARIANTS), default=SearchSettings.variant, help="For ablations.")
@click.option("--names", is_flag=True, help="Also learn from class names, and so from classes with no photos.")
@exclude_option
@click.option("--limit", default=SearchSettings.limit, help="Use at most this many sketches of each class.")
@click.option("--held-out", default=SearchSettings.held_out, help="The share of the classes kept for validation.")
@click.option("--prior-deviation", default=SearchSettings.prior_deviation, help="The narrow prior's width.")
@click.option("--samples", default=SearchSettings.samples, help="How many to generate for a query.")
@click.option("--batch", default=SearchSettings.batch, help="Pairs in a step, for each process.")
@click.option("--learning-rate", default=SearchSettings.learning_rate, help="At its peak.")
def command(data: tuple[str, ...], options: TrainOptions, **settings: Any) -> None:
    """Train the model behind `c2c search`.

    DATA is SKETCHES... PHOTOS, or one folder that holds sketch/ and photo/. Photos lie in a subfolder for each class.
    Sketches are images laid out the same way, or ndjson. Their features are read once, before the time starts.

    \b
    Example:
      c2c train search sketches/ photos/ --minutes 1 -o mine.safetensors
    """
    chosen = SearchSettings(**settings)

    from cloud2curve.train.loop import is_first_process
    from cloud2curve.train.search import train_search

    with Terminal() as terminal:
        listener = terminal if is_first_process() else SILENT
        report = train_search(data, options, chosen, listener=listener)
    listener.say(f"Wrote {options.output}: {report}")
