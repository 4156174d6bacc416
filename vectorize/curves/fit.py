"""The fewest lines, quadratics and cubics that follow a polyline, by dynamic programming over its knots."""

import math
from collections.abc import Sequence

import numpy as np

from cloud2curve.curves.jit import inner, kernel
from cloud2curve.curves.polish import BAND, polish
from cloud2curve.curves.polyline import pack
from cloud2curve.curves.samples import COLUMNS, CORNER, KNOT_DEPTH, X, Y, choose_knots, load_samples, measure_turn
from cloud2curve.curves.segment import fit_segment
from cloud2curve.drawing import BLACK, Stroke

_POINT_WORTH = 6.0  # square tolerances: a control point is spent where it removes this much area of error
_CORNER = math.cos(math.radians(32))  # a sharper turn may stay a corner
_KINK_COST = 1.5  # control points: the price of a kink where the line has no corner
_LONGEST = 96  # knots under one curve; it keeps the time linear
_SAMPLE_STEP = 4.0  # tolerances
_MOST_SAMPLES = 64  # to an edge, on average, however small the tolerance
_ROUNDING = 0.98  # of the tolerance is used; the rest is left for writing the numbers short


def fit_strokes(
    lines: Sequence[np.ndarray],
    tolerance: float | Sequence[float] | np.ndarray,
    *,
    widths: float | Sequence[float] | np.ndarray = 1.0,
    colours: str | Sequence[str] = BLACK,
) -> list[Stroke]:
    """Fit each polyline so that no point of it or of its stroke lies farther than `tolerance` from the other.

    A stroke keeps its line's direction, has no more points than it, and is closed if the line ends where it starts.
    """
    points, starts = pack(lines)
    ones = np.ones(len(lines))
    fitted, degrees, ends = _fit_all(points, starts, ones * tolerance * _ROUNDING)
    colours = [colours] * len(lines) if isinstance(colours, str) else colours
    every_degree, strokes, point, curve = degrees.tolist(), [], 0, 0
    for (point_end, curve_end, closed), width, colour in zip(
        ends.tolist(), (ones * widths).tolist(), colours, strict=True
    ):
        strokes.append(
            Stroke(fitted[point:point_end], tuple(every_degree[curve:curve_end]), width, colour, closed == 1)
        )
        point, curve = point_end, curve_end
    return strokes


@inner
def _cheapest(
    samples: np.ndarray,
    knots: np.ndarray,
    tolerance: float,
    worth: float,
    cost: np.ndarray,
    came: np.ndarray,
    curves: np.ndarray,
    moves: np.ndarray,
    system: np.ndarray,
) -> None:
    """For each knot, the last curve of the cheapest way to it. came[j] is (knot before, degree, points so far)."""
    trial = curves[0]
    cost[0], came[0, 1], came[0, 2] = 0.0, 0, 1
    earliest = corner = 0
    for j in range(1, len(knots)):
        # A line from the knot before is always within the tolerance, even if it makes a kink.
        cost[j], came[j, 0], came[j, 1] = cost[j - 1] + 1 + 2 * _KINK_COST, j - 1, 1
        for axis in (X, Y):
            curves[j, 0, axis], curves[j, 1, axis] = samples[knots[j - 1], axis], samples[knots[j], axis]
        reached = j - 1
        start = max(earliest - 2, j - _LONGEST, 0)
        # One curve may do from corner to corner, even though none fitted part of the way.
        for i in range(start - (corner < start and samples[knots[j], CORNER] > 0), j):
            i = corner if i < start else i
            hopeless = False
            for degree in range(3, 0, -1):
                price = cost[i] + degree
                if degree == 1 and came[i, 1] == 1 and samples[knots[i], CORNER] == 0:
                    price += _KINK_COST
                if price >= cost[j] or (degree == 2 and hopeless):
                    continue
                allowed = (cost[j] - price) * worth
                area = fit_segment(samples, knots[i], knots[j], degree, tolerance, allowed, trial, moves, system)
                hopeless = area == math.inf and j > i + 2  # where a cubic fails, so will a quadratic
                if area < math.inf:
                    reached = min(reached, i)
                if area < allowed:
                    cost[j], came[j, 0], came[j, 1] = price + area / worth, i, degree
                    for k in range(degree + 1):
                        curves[j, k, 0], curves[j, k, 1] = trial[k, 0], trial[k, 1]
        came[j, 2] = came[came[j, 0], 2] + came[j, 1]
        earliest, corner = reached, j if samples[knots[j], CORNER] > 0 else corner


@kernel
def _fit_all(
    points: np.ndarray, starts: np.ndarray, tolerances: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Control points and degrees of all the lines, and for each: where its points end, its degrees end, closed."""
    steps, room = np.empty(len(tolerances)), 4
    for n in range(len(tolerances)):
        total, size = 0.0, starts[n + 1] - starts[n]
        for i in range(starts[n] + 1, starts[n + 1]):
            total += math.sqrt((points[i, 0] - points[i - 1, 0]) ** 2 + (points[i, 1] - points[i - 1, 1]) ** 2)
        steps[n] = max(_SAMPLE_STEP * tolerances[n], total / (_MOST_SAMPLES * size))
        room = max(room, size + int(total / steps[n]) + 4)
    fitted, degrees = np.empty((len(points), 2)), np.empty(len(points), np.int64)
    ends, came = np.empty((len(tolerances), 3), np.int64), np.empty((room, 3), np.int64)
    knots, joins, cost = np.empty(room, np.int64), np.empty(room, np.int64), np.empty(room)
    samples, curves, moved = np.empty((room, COLUMNS)), np.empty((room, 4, 2)), np.empty((room, 2))
    moves, small_system, system = np.empty((4, 3)), np.empty((4, 5)), np.empty((2 * room, BAND + 1))
    point_end = curve_end = 0
    for n in range(len(tolerances)):
        line, tolerance = points[starts[n] : starts[n + 1]], tolerances[n]
        count = load_samples(line, steps[n], samples)
        last = len(line) - 1
        closed = count > 3 and line[0, 0] == line[last, 0] and line[0, 1] == line[last, 1]
        found = choose_knots(samples, count, KNOT_DEPTH * tolerance, knots, joins) if count > 1 else 1
        # Where smooth curves would take more points than the line has, every knot may be a corner.
        for corner, worth in ((_CORNER, _POINT_WORTH), (2.0, 1e9)):
            for k in range(found if count > 1 else 0):
                measure_turn(samples, count, knots[k], tolerance, corner, closed)
            _cheapest(samples, knots[:found], tolerance, worth * tolerance**2, cost, came, curves, moves, small_system)
            if came[found - 1, 2] <= len(line):
                break
        size = came[found - 1, 2]
        if size > len(line):  # rounding made knots of points that only lie on an edge
            size = found = len(line)
            for k in range(found):
                came[k, 0], came[k, 1], came[k, 2], knots[k] = k - 1, 1, k + 1, -1
                curves[k, 1, 0], curves[k, 1, 1] = line[k, 0], line[k, 1]
        pieces, j = 0, found - 1
        while j:
            pieces, j = pieces + 1, came[j, 0]
        best, j = fitted[point_end : point_end + size], found - 1
        best[0, 0], best[0, 1], joins[0] = line[0, 0], line[0, 1], 0
        for piece in range(pieces - 1, -1, -1):
            degrees[curve_end + piece], joins[piece + 1] = came[j, 1], knots[j]
            for k in range(1, came[j, 1] + 1):
                at = came[j, 2] - came[j, 1] - 1 + k
                best[at, 0], best[at, 1] = curves[j, k, 0], curves[j, k, 1]
            j = came[j, 0]
        if pieces and knots[0] == 0:
            polish(samples, joins, degrees[curve_end : curve_end + pieces], best, tolerance, closed, moved, system)
        if closed:
            best[size - 1, 0], best[size - 1, 1] = best[0, 0], best[0, 1]
        point_end, curve_end = point_end + size, curve_end + pieces
        ends[n, 0], ends[n, 1], ends[n, 2] = point_end, curve_end, closed
    return fitted[:point_end], degrees[:curve_end], ends
