"""`c2c fit-stroke`."""

import json
from pathlib import Path
from typing import Any

import click

from cloud2curve.cli.display import say
from cloud2curve.errors import OptionError
from cloud2curve.formats.files import has_suffix, write_whole
from cloud2curve.sketch.checks import LOSSES
from cloud2curve.sketch.fit_settings import FitSettings
from cloud2curve.sketch.plots import check_plot_name, plot_fit


@click.command(context_settings={"show_default": True})
@click.argument("source", metavar="INPUT", type=Path)
@click.option("-o", "--output", type=Path, help="An .svg or .json file, or - for SVG on standard output.")
@click.option("--json", "as_json", is_flag=True, help="Print the degree, the control points and the error.")
@click.option("--plot", type=Path, metavar="FILE", help="Plot the fit and its course, as .png, .svg or .pdf.")
@click.option("--max-degree", default=FitSettings.max_degree, help="The highest degree allowed.")
@click.option("--loss", type=click.Choice(LOSSES), default=FitSettings.loss, help="swd ignores the points' order.")
@click.option("--lambda-d", default=FitSettings.lambda_d, help="The weight against high degrees.")
@click.option("--lambda-c", default=FitSettings.lambda_c, help="The weight against far-flung control points.")
@click.option("--drawing", default=1, help="Which drawing of a sketch file.")
@click.option("--stroke", type=int, help="Which of that drawing's strokes.  [default: 1]")
@click.option("--force", is_flag=True, help="Replace an SVG that c2c didn't write.")
def command(source: Path, output: Path | None, as_json: bool, plot: Path | None, force: bool, **settings: Any) -> None:
    """Fit one Bézier curve to one stroke, and find its degree.

    INPUT is rows of x and y (CSV, TSV or spaces), a JSON list of points, a sketch file, or an image of one stroke.
    With neither -o nor --json, the SVG goes beside the input.

    \b
    Example:
      c2c fit-stroke points.csv --json --plot fit.png
    """
    check_plot_name(plot)
    printing = str(output) == "-"
    if output is None and not as_json:
        output = source.parent / f"{source.stem}.svg"
    if output is not None and not printing and not has_suffix(output, (".svg", ".json")):
        raise OptionError(f"-o must end in .svg or .json, not {output}")
    named = [path.resolve() for path in (source, output, plot) if path]
    if len(set(named)) < len(named):
        raise OptionError("the input, -o and --plot must be different files")

    from cloud2curve.formats.seal import write_guarded
    from cloud2curve.sketch.fit_stroke import fit_stroke

    fit = fit_stroke(source, **settings)
    record = json.dumps(fit.to_dict())
    if output is not None and has_suffix(output, (".json",)):
        write_whole(output, f"{record}\n".encode())
    elif output is not None and not printing:
        write_guarded(output, fit.to_drawing().to_svg().encode(), force=force)
    if plot is not None:
        write_whole(plot, plot_fit(fit, plot.suffix))
    if as_json or printing:
        click.echo(record if as_json else fit.to_drawing().to_svg().rstrip())
    else:
        say(f"Wrote {output}: degree {fit.degree}, mean distance {fit.error:.3g}")
    for note in fit.notes:
        say(f"{source}: {note}")
