"""Fitting one line, quadratic or cubic to a run of samples, and bounding its error."""

import math

import numpy as np

from cloud2curve.curves.jit import inner
from cloud2curve.curves.samples import ALONG, CORNER, ERROR, IN_X, IN_Y, NORMAL_X, NORMAL_Y, OUT_X, OUT_Y, T, X, Y

SLIDE = 0.004  # the weight of an error along the curve, beside 1 across it: sliding along costs next to nothing
_FIT_SAMPLES = 10  # this many decide a curve's shape; all of them check it
_MOST_STEPS = 6  # towards a curve; most stop gaining after two
_LINE_KINK = math.cos(math.radians(11))  # how far a line may point from the stroke's direction at a smooth knot


@inner
def weights(degree: int, t: float) -> tuple[float, float, float, float]:
    """`bezier.bernstein` at one t, unrolled for the degrees that SVG has."""
    s = 1 - t
    if degree == 3:
        return s * s * s, 3 * s * s * t, 3 * s * t * t, t * t * t
    if degree == 2:
        return s * s, 2 * s * t, t * t, 0.0
    return s, t, 0.0, 0.0


@inner
def solve_banded(system: np.ndarray, size: int, band: int) -> None:
    """Solve a positive definite system in place. Row i holds A[i, i : i + band], and last the right-hand side."""
    right = system.shape[1] - 1
    for i in range(size):
        for k in range(1, min(band, size - i)):
            factor = system[i, k] / system[i, 0]
            for m in range(k, band):
                system[i + k, m - k] -= factor * system[i, m]
            system[i + k, right] -= factor * system[i, right]
    for i in range(size - 1, -1, -1):
        for k in range(1, min(band, size - i)):
            system[i, right] -= system[i, k] * system[i + k, right]
        system[i, right] /= system[i, 0]


@inner
def project(samples: np.ndarray, first: int, last: int, stride: int, curve: np.ndarray, degree: int) -> float:
    """Move each sample's t to its nearest point on the curve, and note the normal and the error there.

    Returns a bound on the distance between curve and polyline, both ways: between two samples, the curve leaves its
    own chord by at most dt² / 8 times its second derivative.
    """
    x0, y0 = curve[0, 0], curve[0, 1]
    ax, ay = degree * (curve[1, 0] - x0), degree * (curve[1, 1] - y0)
    bx = by = cx = cy = 0.0
    if degree > 1:
        times = 3.0 if degree == 3 else 1.0
        bx, by = times * (x0 - 2 * curve[1, 0] + curve[2, 0]), times * (y0 - 2 * curve[1, 1] + curve[2, 1])
    if degree == 3:
        cx, cy = curve[3, 0] - x0 - ax - bx, curve[3, 1] - y0 - ay - by
    bend = math.sqrt(max(bx * bx + by * by, (bx + 3 * cx) ** 2 + (by + 3 * cy) ** 2)) / 4
    worst = before_t = before_error = 0.0
    i = first
    while True:
        px, py = x0 - samples[i, X], y0 - samples[i, Y]
        t = 0.0 if i == first else 1.0 if i == last else samples[i, T]
        dx, dy = ax + t * (2 * bx + 3 * t * cx), ay + t * (2 * by + 3 * t * cy)
        inverse = 1 / max(dx * dx + dy * dy, 1e-30)
        if first < i < last:
            ex, ey = px + t * (ax + t * (bx + t * cx)), py + t * (ay + t * (by + t * cy))
            t = min(max(t - min(max((ex * dx + ey * dy) * inverse, -0.15), 0.15), 0.0), 1.0)
        ex, ey = px + t * (ax + t * (bx + t * cx)), py + t * (ay + t * (by + t * cy))
        error, scale = math.sqrt(ex * ex + ey * ey), math.sqrt(inverse)
        samples[i, T], samples[i, ERROR], samples[i, NORMAL_X], samples[i, NORMAL_Y] = t, error, -dy * scale, dx * scale
        worst = max(worst, max(error, before_error) + (bend * (t - before_t) ** 2 if stride == 1 else 0.0))
        before_t, before_error = t, error
        if i == last:
            return worst
        i = min(i + stride, last)


@inner
def spread_t(samples: np.ndarray, first: int, last: int, stride: int) -> None:
    """A first t for each sample: its share of the run's length."""
    inverse = 1 / (samples[last, ALONG] - samples[first, ALONG])
    for i in range(first, last + 1, stride):
        samples[i, T] = (samples[i, ALONG] - samples[first, ALONG]) * inverse


@inner
def _start_curve(samples: np.ndarray, first: int, last: int, degree: int, curve: np.ndarray, moves: np.ndarray) -> int:
    """Set a first curve, and list the ways in which it may move, as rows of (handle, dx, dy). -1 if there is none."""
    x0, y0, x1, y1 = samples[first, X], samples[first, Y], samples[last, X], samples[last, Y]
    ux, uy, vx, vy = samples[first, OUT_X], samples[first, OUT_Y], samples[last, IN_X], samples[last, IN_Y]
    free_start, free_end = samples[first, CORNER] > 0, samples[last, CORNER] > 0
    curve[0, 0], curve[0, 1], curve[degree, 0], curve[degree, 1] = x0, y0, x1, y1
    dx, dy = x1 - x0, y1 - y0
    if degree == 1:
        least = _LINE_KINK * math.sqrt(dx * dx + dy * dy)
        return 0 if (free_start or dx * ux + dy * uy >= least) and (free_end or dx * vx + dy * vy >= least) else -1
    reach = (samples[last, ALONG] - samples[first, ALONG]) / degree
    if degree == 2 and not (free_start or free_end):
        cross = ux * vy - uy * vx
        if abs(cross) < 1e-3:
            return -1
        reach = (dx * vy - dy * vx) / cross
        curve[1, 0], curve[1, 1] = x0 + reach * ux, y0 + reach * uy
        return 0
    ways = 0
    for side in range(2):
        if degree == 2 and (side == 0) == free_start:  # a quadratic's handle follows the end that isn't free
            continue
        handle = 1 if side == 0 else degree - 1
        x, y, hx, hy = (x0, y0, ux, uy) if side == 0 else (x1, y1, -vx, -vy)
        curve[handle, 0], curve[handle, 1] = x + reach * hx, y + reach * hy
        for _ in range(2 if (free_start if side == 0 else free_end) else 1):
            moves[ways, 0], moves[ways, 1], moves[ways, 2] = handle, hx, hy
            hx, hy = -hy, hx
            ways += 1
    return ways


@inner
def _improve(
    samples: np.ndarray,
    first: int,
    last: int,
    stride: int,
    curve: np.ndarray,
    degree: int,
    moves: np.ndarray,
    ways: int,
    system: np.ndarray,
) -> None:
    """One Gauss-Newton step on the distances across the curve."""
    for a in range(ways):
        for b in range(5):
            system[a, b] = 0.0
        system[a, 0] = 1e-3
    for i in range(first + stride, last, stride):
        w = weights(degree, samples[i, T])
        ex, ey = samples[i, X], samples[i, Y]
        for k in range(degree + 1):
            ex, ey = ex - w[k] * curve[k, 0], ey - w[k] * curve[k, 1]
        nx, ny = samples[i, NORMAL_X], samples[i, NORMAL_Y]
        for a in range(ways):
            weight = w[1] if moves[a, 0] == 1 else w[2]
            across = moves[a, 1] * nx + moves[a, 2] * ny
            gx, gy = weight * (across * nx + SLIDE * moves[a, 1]), weight * (across * ny + SLIDE * moves[a, 2])
            system[a, 4] += gx * ex + gy * ey
            for b in range(a, ways):
                system[a, b - a] += (w[1] if moves[b, 0] == 1 else w[2]) * (gx * moves[b, 1] + gy * moves[b, 2])
    solve_banded(system, ways, ways)
    for a in range(ways):
        curve[int(moves[a, 0]), 0] += system[a, 4] * moves[a, 1]
        curve[int(moves[a, 0]), 1] += system[a, 4] * moves[a, 2]


@inner
def _allow_for_polish(samples: np.ndarray, first: int, last: int, stride: int) -> None:
    """Measure a line's errors from the best line through the samples between its ends, where polishing will put it."""
    count = sum_t = sum_tt = sum_e = sum_te = 0.0
    for turn in range(2 if last - first > 5 * stride else 0):
        slope = (count * sum_te - sum_t * sum_e) / max(count * sum_tt - sum_t * sum_t, 1e-9)
        for i in range(first + stride, last, stride):
            t, dx, dy = samples[i, T], samples[i, X] - samples[first, X], samples[i, Y] - samples[first, Y]
            across = dx * samples[i, NORMAL_X] + dy * samples[i, NORMAL_Y]
            if turn:
                samples[i, ERROR] = abs(across - slope * t - (sum_e - slope * sum_t) / count)
            else:
                count, sum_t, sum_tt, sum_e, sum_te = (
                    count + 1,
                    sum_t + t,
                    sum_tt + t * t,
                    sum_e + across,
                    sum_te + t * across,
                )


@inner
def fit_segment(
    samples: np.ndarray,
    first: int,
    last: int,
    degree: int,
    tolerance: float,
    allowed: float,
    curve: np.ndarray,
    moves: np.ndarray,
    system: np.ndarray,
) -> float:
    """Fit `curve` from one knot to another, and return the area between it and the samples.

    Returns infinity if it can't stay within `tolerance`. An area over `allowed` is of no use to the caller, so it is
    returned without the full check.
    """
    ways = _start_curve(samples, first, last, degree, curve, moves)
    if ways < 0:
        return math.inf
    stride = max(1, (last - first) // _FIT_SAMPLES)
    run = samples[last, ALONG] - samples[first, ALONG]
    spread_t(samples, first, last, stride)
    worst = project(samples, first, last, stride, curve, degree)
    for step in range(_MOST_STEPS if degree > 1 else 0):
        _improve(samples, first, last, stride, curve, degree, moves, ways, system)
        before, worst = worst, project(samples, first, last, stride, curve, degree)
        if worst < 0.25 * tolerance or worst > (0.75 * before if step else 3 * tolerance + 0.04 * run):
            break
    if not worst <= tolerance:
        return math.inf
    for side in range(2 if degree > 1 else 0):  # a handle that points backwards would make a hook
        end, handle, at = (0, 1, first) if side == 0 else (degree, degree - 1, last)
        hx, hy = (samples[at, OUT_X], samples[at, OUT_Y]) if side == 0 else (-samples[at, IN_X], -samples[at, IN_Y])
        if (curve[handle, 0] - curve[end, 0]) * hx + (curve[handle, 1] - curve[end, 1]) * hy < 0.04 * run:
            return math.inf
    if degree == 1:
        _allow_for_polish(samples, first, last, stride)
    area = 0.0
    for i in range(first, last, stride):
        j = min(i + stride, last)
        area += (samples[i, ERROR] + samples[j, ERROR]) / 2 * (samples[j, ALONG] - samples[i, ALONG])
        inverse = (samples[j, T] - samples[i, T]) / (samples[j, ALONG] - samples[i, ALONG])
        for k in range(i + 1, j):
            samples[k, T] = samples[i, T] + (samples[k, ALONG] - samples[i, ALONG]) * inverse
    if area < allowed and stride > 1 and not project(samples, first, last, max(1, -stride), curve, degree) <= tolerance:
        return math.inf
    return area
