"""`c2c fit-stroke` (section 4.1): one variable-degree curve for one stroke, by optimising Eq. 10."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from scipy.spatial import KDTree
from torch import Tensor

from cloud2curve.curves.bezier import bernstein
from cloud2curve.curves.polyline import resample
from cloud2curve.drawing import Drawing, Page
from cloud2curve.formats.sketches import Sketch
from cloud2curve.models.bezier import SHARP, BezierLayer, legendre_to_control
from cloud2curve.models.losses import control_penalty, degree_penalty, point_to_point, sliced_wasserstein
from cloud2curve.sketch.clouds import spread
from cloud2curve.sketch.descent import Adam
from cloud2curve.sketch.fit_settings import FitSettings
from cloud2curve.sketch.guess import Guess, guess_curve
from cloud2curve.sketch.inference import drawing_of
from cloud2curve.sketch.nearest import distance
from cloud2curve.sketch.pieces import Frame
from cloud2curve.sketch.stroke_input import StrokeInput, read_stroke

GRANULARITY = 128  # the paper's G₀
ITERATIONS = 120
SETTLING = 0.3  # the last share of them holds the degree whole
CONTROL_RATE = 4e-3  # radii
DEGREE_RATE = 0.04
POOR_FIT = 0.05  # radii of mean distance


@dataclass(frozen=True, eq=False)
class StrokeFit:
    control_points: np.ndarray  # (degree + 1, 2), in the input's coordinates
    error: float  # the mean distance from the input's points to the curve
    points: np.ndarray  # the input's
    history: dict[str, np.ndarray]  # the degree and each term of Eq. 10, at each iteration
    notes: tuple[str, ...] = ()
    page: Page | None = None  # an image's

    @property
    def degree(self) -> int:
        return len(self.control_points) - 1

    def to_dict(self) -> dict[str, Any]:
        return {"degree": self.degree, "control_points": self.control_points.tolist(), "error": self.error}

    def to_drawing(self) -> Drawing:
        page, pen = Sketch([self.points, _trace(self.control_points)]).frame()
        return drawing_of([self.control_points], self.page or page, pen)


def fit_stroke(source: Any, *, drawing: int = 1, stroke: int | None = None, **settings: Any) -> StrokeFit:
    """Fit points (n, 2), a file of points, an image, or the `stroke`th of a sketch file's `drawing`th, from 1.

    The settings are `max_degree`, `loss`, `lambda_d` and `lambda_c`.
    """
    chosen = FitSettings(**settings)
    return _fit([read_stroke(source, drawing, stroke)], chosen)[0]


def fit_strokes(sources: Iterable[Any], **settings: Any) -> list[StrokeFit]:
    """Fit many strokes in one optimisation. Each comes out as it would alone, to within rounding."""
    chosen = FitSettings(**settings)
    strokes = [read_stroke(source) for source in sources]
    return _fit(strokes, chosen) if strokes else []


def _fit(strokes: list[StrokeInput], settings: FitSettings) -> list[StrokeFit]:
    frames = [Frame.around(stroke.points) for stroke in strokes]
    clouds = [_prepare(stroke, frame, settings) for stroke, frame in zip(strokes, frames, strict=True)]
    price = settings.lambda_d / settings.max_degree
    guesses = [guess_curve(cloud, ordered, settings.max_degree, price) for cloud, ordered in clouds]
    targets = np.array([_aligned(cloud, guess) for (cloud, _), guess in zip(clouds, guesses, strict=True)])
    curves, history = _optimise(guesses, torch.tensor(targets), settings)
    fits = []
    for number, (stroke, frame, curve) in enumerate(zip(strokes, frames, curves, strict=True)):
        control = frame.outward(curve)
        error = float(KDTree(_trace(control, 4096)).query(stroke.points)[0].mean())
        own = {name: values[:, number] for name, values in history.items()}
        fits.append(
            StrokeFit(control, error, stroke.points, own, _notes(stroke, error / frame.radius, settings), stroke.page)
        )
    return fits


def _trace(control: np.ndarray, count: int = GRANULARITY) -> np.ndarray:
    return bernstein(len(control) - 1, np.linspace(0, 1, count)) @ control


def _prepare(stroke: StrokeInput, frame: Frame, settings: FitSettings) -> tuple[np.ndarray, bool]:
    """At most GRANULARITY points in the unit circle, and whether their order may be used."""
    points = frame.inward(stroke.points)
    ordered = stroke.kind != "cloud" and settings.loss != "swd"
    if ordered or stroke.kind == "line":
        points = resample(points, GRANULARITY)
    return points if ordered else spread(points, GRANULARITY), ordered


def _aligned(cloud: np.ndarray, guess: Guess) -> np.ndarray:
    """The stroke resampled at even steps of the guess's t, not of length.

    A curve's points crowd at its bends, as section 4.1 notes, so either loss would otherwise fault a perfect fit.
    """
    order = np.argsort(guess.t, kind="stable")
    misses = (cloud - bernstein(len(guess.control) - 1, guess.t) @ guess.control)[order]
    grid = np.linspace(0, 1, GRANULARITY)
    return _trace(guess.control) + np.column_stack([np.interp(grid, guess.t[order], axis) for axis in misses.T])


def _optimise(
    guesses: list[Guess], targets: Tensor, settings: FitSettings
) -> tuple[list[np.ndarray], dict[str, np.ndarray]]:
    """Eq. 11 by Adam, over the control points and the degree parameter of every stroke at once."""
    highest = settings.max_degree
    layer = BezierLayer(highest, GRANULARITY, reduce=True).double()
    to_control = torch.tensor(legendre_to_control(highest))
    basis = bernstein(highest, np.linspace(0, 1, GRANULARITY)) @ to_control.numpy()
    shape = torch.tensor(np.linalg.pinv(basis) @ np.array([_trace(guess.control) for guess in guesses]))
    # One degree to spare lets the loss overrule the guess in either direction.
    degree = layer.parameter_of(torch.tensor([min(len(guess.control), highest) for guess in guesses]).double())
    optimiser = Adam([shape, degree], [CONTROL_RATE, DEGREE_RATE])
    history = []
    for iteration in range(ITERATIONS):
        progress = iteration / ITERATIONS
        temperature = SHARP if progress < 1 - SETTLING else 0.0
        control = to_control @ shape
        points, terms = layer(control, degree, temperature), {}
        if settings.loss != "mse":
            terms["SWD"] = distance(sliced_wasserstein(points, targets))
        if settings.loss != "swd":
            terms["MSE"] = distance(point_to_point(points, targets))
        terms["degree penalty"] = settings.lambda_d * degree_penalty(degree if temperature else degree.detach())
        terms["control penalty"] = settings.lambda_c * control_penalty(layer.polygon(control, degree, temperature))
        history.append(torch.stack([layer.degrees(degree), *terms.values()]).detach())
        optimiser.descend(torch.stack(list(terms.values())).sum(), min(1.0, 2 * (1 - progress)))
    polygons = layer.polygon(to_control @ shape, degree).detach().numpy()
    curves = [polygon[: whole + 1] for polygon, whole in zip(polygons, layer.degrees(degree).tolist(), strict=True)]
    return curves, dict(zip(["degree", *terms], torch.stack(history, 1).numpy(), strict=True))


def _notes(stroke: StrokeInput, error: float, settings: FitSettings) -> tuple[str, ...]:
    if error < POOR_FIT:
        return ()
    if stroke.kind == "points" and settings.loss != "swd":
        return ("the fit is poor; if the points are in no order, use --loss swd",)
    return ("the fit is poor: one curve can't follow this stroke, and `c2c vectorize` fits several",)
