"""Moving all of a stroke's control points at once: nearer to the samples, and into line at smooth joins."""

import math

import numpy as np

from cloud2curve.curves.jit import inner, whole
from cloud2curve.curves.samples import ALONG, CORNER, ERROR, NORMAL_X, NORMAL_Y, OUT_X, OUT_Y, T, X, Y
from cloud2curve.curves.segment import SLIDE, project, solve_banded, spread_t, weights

BAND = 8  # a sample ties together the x and y of four control points
_ROUNDS = 2
_RIGID = 1e4  # the weight of a constraint, beside about 1 for a sample


@inner
def _pull(
    system: np.ndarray,
    start: int,
    w: tuple[float, float, float, float],
    count: int,
    normal: tuple[float, float],
    target: tuple[float, float],
    across: float,
    anywhere: float,
) -> None:
    """Ask that a weighted sum of `count` control points move by `target`: along `normal`, and in any direction."""
    xx, xy = across * normal[0] * normal[0] + anywhere, across * normal[0] * normal[1]
    yy = across * normal[1] * normal[1] + anywhere
    for a in range(count):
        row = 2 * (start + a)
        system[row, BAND] += w[a] * (xx * target[0] + xy * target[1])
        system[row + 1, BAND] += w[a] * (xy * target[0] + yy * target[1])
        for b in range(a, count):
            both, column = w[a] * w[b], 2 * (b - a)
            system[row, column] += both * xx
            system[row, column + 1] += both * xy
            system[row + 1, column] += both * yy
            if b > a:
                system[row + 1, column - 1] += both * xy


@inner
def _keep_smooth(system: np.ndarray, points: np.ndarray, knot: int) -> None:
    """Ask that a knot lie on the line between its neighbours."""
    dx, dy = points[knot + 1, 0] - points[knot - 1, 0], points[knot + 1, 1] - points[knot - 1, 1]
    px, py = points[knot, 0] - points[knot - 1, 0], points[knot, 1] - points[knot - 1, 1]
    size = max(math.sqrt(dx * dx + dy * dy), 1e-12)
    share = (px * dx + py * dy) / (size * size)
    off = (px - share * dx, py - share * dy)
    _pull(system, knot - 1, (1 - share, -1.0, share, 0.0), whole(3), (-dy / size, dx / size), off, _RIGID, 0.0)


@inner
def polish(
    samples: np.ndarray,
    joins: np.ndarray,
    degrees: np.ndarray,
    best: np.ndarray,
    tolerance: float,
    closed: bool,
    points: np.ndarray,
    system: np.ndarray,
) -> None:
    """Improve the control points `best`, whose curve k runs from sample joins[k] to joins[k + 1], within tolerance."""
    count, every, one = len(best), whole(1), (1.0, 0.0, 0.0, 0.0)
    for k in range(count):
        points[k, 0], points[k, 1] = best[k, 0], best[k, 1]
    for turn in range(_ROUNDS + 1):
        for row in range(2 * count):
            for column in range(BAND + 1):
                system[row, column] = 0.0
            system[row, 0] = 0.01 * tolerance
        worst, start = 0.0, whole(0)
        for k in range(len(degrees)):
            first, last, degree = joins[k], joins[k + 1], degrees[k]
            curve = points[start : start + degree + 1]
            if turn == 0:
                spread_t(samples, first, last, every)
            for _ in range(degree - 1 if turn == 0 else 0):
                project(samples, first, last, every, curve, degree)
            worst = max(worst, project(samples, first, last, every, curve, degree))
            for i in range(first, last + 1 if turn < _ROUNDS else first):
                w = weights(degree, samples[i, T])
                ex, ey = samples[i, X], samples[i, Y]
                for m in range(degree + 1):
                    ex, ey = ex - w[m] * curve[m, 0], ey - w[m] * curve[m, 1]
                # Weights that make the sum of squares act as a sum of distances, with a wall near the tolerance.
                share = samples[i, ERROR] / tolerance
                weight = (samples[min(i + 1, last), ALONG] - samples[max(i - 1, first), ALONG]) / 2
                weight *= 0.2 / max(share, 0.2) + 30 * max(share - 0.75, 0.0)
                slide = weight * (1.0 if i in (first, last) else 2 * SLIDE)
                _pull(
                    system, start, w, degree + 1, (samples[i, NORMAL_X], samples[i, NORMAL_Y]), (ex, ey), weight, slide
                )
            if k and samples[first, CORNER] == 0 and degree + degrees[k - 1] > 2:
                _keep_smooth(system, points, start)
            start += degree
        if turn and worst <= tolerance:
            for k in range(count):
                best[k, 0], best[k, 1] = points[k, 0], points[k, 1]
        if turn == _ROUNDS:
            return
        for side in range(2 if closed else 0):  # the seam stays where it is, and stays smooth
            normal = (-samples[0, OUT_Y], samples[0, OUT_X])
            end, handle = (0, 1) if side == 0 else (count - 1, count - 2)
            _pull(system, end, one, every, normal, (0.0, 0.0), 0.0, _RIGID**2)
            if samples[0, CORNER] == 0 and degrees[0 if side == 0 else len(degrees) - 1] > 1:
                off = (points[end, 0] - points[handle, 0], points[end, 1] - points[handle, 1])
                _pull(system, handle, one, every, normal, off, _RIGID, 0.0)
        solve_banded(system, 2 * count, whole(BAND))
        for k in range(count):
            points[k, 0] += system[2 * k, BAND]
            points[k, 1] += system[2 * k + 1, BAND]
