"""A tracer's errors against known strokes."""

import os
from collections.abc import Callable, Sequence
from itertools import islice
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial import KDTree

from cloud2curve.curves.bezier import flatten
from cloud2curve.curves.polyline import densify
from cloud2curve.drawing import Stroke
from cloud2curve.errors import InputError, OptionError
from cloud2curve.formats.images import Picture
from cloud2curve.options import Options
from cloud2curve.trace.answers import straightest_pairs
from cloud2curve.trace.network import load_resolver
from cloud2curve.trace.pipeline import trace
from cloud2curve.train.tracer_geometry import Lines
from cloud2curve.train.tracer_scenes import as_drawn, depict, drawings_in

_STEP, _FINE_STEP = 0.5, 0.1  # px between the points that are measured from, and to
_FARTHEST = 10.0  # px; a distance counts as at most this
_NOTHING = {"distance": _FARTHEST, "missed": 1.0, "spurious": 0.0, "stroke_error": 1.0, "length": 0.0, "points": 0.0}


def evaluate_tracer(
    data: Sequence[str | os.PathLike[str]],
    model: str | os.PathLike[str] = "tracer",
    *,
    limit: int = 200,
    seed: int = 0,
    device: str = "auto",
    on_progress: Callable[[int, int], None] | None = None,
) -> dict[str, Any]:
    """Mean errors of the model, and of the baseline with no network, on the same images."""
    if limit < 1 or seed < 0:
        raise OptionError("--limit must be at least 1, and --seed at least 0")
    resolvers = {"model": load_resolver(os.fspath(model), device), "straightest pairs": straightest_pairs}
    drawings = [lines for source in data for lines in islice(drawings_in(source, limit), limit)]
    if not drawings:
        raise InputError(f"{', '.join(map(str, data))}: no drawings with strokes")
    rng, options = np.random.default_rng(seed), Options(polarity="dark", mode="centreline")
    scores: dict[str, list[dict[str, float]]] = {name: [] for name in resolvers}
    for done, drawing in enumerate(drawings, 1):
        pixels, lines, pen = depict(as_drawn(drawing, rng), rng)
        for name, resolve in resolvers.items():
            scores[name].append(errors(lines, pen, trace(Picture(pixels, None), options, resolve).strokes))
        if on_progress:
            on_progress(done, len(drawings))
    means = {
        name: {key: float(np.mean([row[key] for row in rows])) for key in _NOTHING} for name, rows in scores.items()
    }
    return {"drawings": len(drawings), "rows": means}


def errors(true: Lines, pen: float, strokes: list[Stroke]) -> dict[str, float]:
    """The figures that docs/benchmarks.md defines, for one drawing."""
    if not strokes:
        return _NOTHING
    traced, reach = [flatten(stroke) for stroke in strokes], max(2.0, 0.6 * pen)
    (true_counts, to_traced, covered), (traced_counts, to_true, covering) = (
        _nearness(true, traced, reach),
        _nearness(traced, true, reach),
    )
    shared = np.minimum(covered, covering.T)
    credit = true_counts[:, None] * shared / (true_counts[:, None] + traced_counts - shared)
    return {
        "distance": (to_traced.mean() + to_true.mean()) / 2,
        "missed": (to_traced > reach).mean(),
        "spurious": (to_true > reach).mean(),
        "stroke_error": 1 - credit[linear_sum_assignment(credit, maximize=True)].sum() / true_counts.sum(),
        "length": traced_counts.sum() / true_counts.sum(),
        "points": 100 * sum(len(stroke.points) for stroke in strokes) / (_STEP * true_counts.sum()),
    }


def _nearness(lines: Lines, others: Lines, reach: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Points along `lines`: how many on each, their distances to `others`, and how many of each are near each other."""
    parts = [densify(line, _STEP) for line in lines]
    counts, points = np.array([len(part) for part in parts]), np.concatenate(parts)
    owner, nearest = np.repeat(np.arange(len(lines)), counts), np.full(len(points), _FARTHEST)
    near = np.zeros((len(lines), len(others)))
    for column, other in enumerate(others):
        around = ((points > other.min(axis=0) - _FARTHEST) & (points < other.max(axis=0) + _FARTHEST)).all(axis=1)
        away = KDTree(densify(other, _FINE_STEP)).query(points[around], distance_upper_bound=_FARTHEST)[0]
        nearest[around] = np.minimum(nearest[around], away)
        near[:, column] = np.bincount(owner[around][away <= reach], minlength=len(lines))
    return counts, nearest, near
