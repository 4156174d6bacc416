"""The paper's Figures 4 and 8."""

from __future__ import annotations

import io
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cloud2curve.errors import OptionError

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from cloud2curve.sketch.fit_stroke import StrokeFit

PLOT_SUFFIXES = (".png", ".svg", ".pdf")


def check_plot_name(path: Path | None) -> None:
    if path is not None and path.suffix.lower() not in PLOT_SUFFIXES:
        raise OptionError(f"--plot must end in {', '.join(PLOT_SUFFIXES)}; not {path}")


def plot_fit(fit: StrokeFit, suffix: str = ".png") -> bytes:
    """Figure 4: the curve with its control polygon, then the degree and each loss over the iterations."""
    from cloud2curve.sketch.sheet import trace_curves

    figure = _figure(12, 4)
    curve, degree, losses = figure.subplots(1, 3)
    curve.plot(*fit.points.T, ".", color="tab:blue", markersize=4, label="input")
    curve.plot(*trace_curves([fit.control_points], 256)[0].T, color="tab:red", label="curve")
    curve.plot(*fit.control_points.T, "o--", color="grey", linewidth=0.8, label="control polygon")
    low, high = fit.points.min(0), fit.points.max(0)
    reach = (high - low).max()  # a control point farther out than this would shrink the curve to a dot
    curve.ignore_existing_data_limits = True
    curve.update_datalim([low, high, *fit.control_points.clip(low - reach, high + reach)])
    curve.set(title=f"degree {fit.degree}, error {fit.error:.3g}")
    curve.set_aspect("equal", "datalim")
    curve.invert_yaxis()
    curve.legend()
    degree.plot(fit.history["degree"], drawstyle="steps-post")
    degree.set(title="degree", xlabel="iteration", yticks=range(int(fit.history["degree"].max()) + 2))
    for name, values in fit.history.items():
        if name != "degree" and values.any():
            losses.semilogy(values, label=name)
    losses.set(title="losses, in radii", xlabel="iteration")
    losses.legend()
    return _file(figure, suffix)


def plot_evaluation(rows: Mapping[str, Mapping[str, Any]], suffix: str = ".png") -> bytes:
    """Figure 8: points a stroke, points a sketch, and accuracy and FID by length."""
    figure = _figure(11, 8)
    (strokes, sketches), (accuracy, fid) = figure.subplots(2, 2)
    for number, (name, row) in enumerate(rows.items()):
        style = {"label": name, "color": f"C{number}"}
        for axes, key in (strokes, "stroke_histogram"), (sketches, "sketch_histogram"):
            axes.stairs(row[key]["shares"], row[key]["edges"], **style)
        for axes, key in (accuracy, "accuracy"), (fid, "fid"):
            bins = [each for each in row["by_length"] if each[key] is not None]
            axes.plot([each["length"] for each in bins], [each[key] for each in bins], "o-", **style)
    strokes.set(xlabel="points a stroke", ylabel="share of strokes")
    sketches.set(xlabel="points a sketch", ylabel="share of sketches")
    accuracy.set(xlabel="length of ink, in longer sides", ylabel="accuracy")
    fid.set(xlabel="length of ink, in longer sides", ylabel="FID")
    strokes.legend()
    return _file(figure, suffix)


def _figure(width: float, height: float) -> Figure:
    from matplotlib.figure import Figure

    return Figure((width, height), dpi=90, layout="constrained")


def _file(figure: Figure, suffix: str) -> bytes:
    file = io.BytesIO()
    figure.savefig(file, format=suffix.lower().lstrip("."))
    return file.getvalue()
