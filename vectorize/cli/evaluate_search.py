"""`c2c evaluate search`."""

import json
from typing import Any

import click

from cloud2curve.cli.search_options import Terminal, exclude_option, model_options


@click.command()
@click.argument("data", nargs=-1, required=True)
@model_options
@exclude_option
@click.option("--allow-seen", is_flag=True, help="Go on even if the model was trained on some of the classes.")
@click.option("--limit", type=int, help="Query with at most this many sketches of each class.")
@click.option("--json", "as_json", is_flag=True, help="Print every figure as JSON.")
def command(data: tuple[str, ...], as_json: bool, **settings: Any) -> None:
    """Measure a search model on classes that it wasn't trained on: mAP and precision.

    DATA is laid out as for `c2c train search`. mAP is over all results. mAP@200 divides by the number of relevant
    photos, or by 200 if there are more; "of retrieved" divides by those among the first 200.

    \b
    Example:
      c2c evaluate search test/sketches/ test/photos/ --limit 20
    """
    from cloud2curve.train.search_evaluation import evaluate_search

    with Terminal() as terminal:
        result = evaluate_search(data, listener=terminal, **settings)
    click.echo(json.dumps(result) if as_json else _table(result))


def _table(result: dict[str, Any]) -> str:
    titles = [f"{title:>7}" for title in result["methods"]["raw"]]
    split = f"{len(result['seen'])} seen in training, so not zero-shot" if result["seen"] else "all unseen"
    lines = [
        f"{result['queries']:,} queries, {result['photos']:,} photos, {len(result['classes'])} classes ({split})",
        "  ".join([" " * 9, *titles]),
    ]
    for method, figures in result["methods"].items():
        cells = (f"{value:{len(title)}.3f}" for title, value in zip(titles, figures.values(), strict=True))
        lines.append("  ".join([f"{method:9}", *cells]))
    return "\n".join(lines)
