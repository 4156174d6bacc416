"""A polyline made ready for fitting: even enough samples, and the few of them where curves may meet."""

import math

import numpy as np

from cloud2curve.curves.jit import inner

# Columns of the sample table. IN and OUT are the unit directions in which the line arrives and leaves.
X, Y, ALONG, IN_X, IN_Y, OUT_X, OUT_Y, CORNER, T, NORMAL_X, NORMAL_Y, ERROR = range(12)
COLUMNS = 12

KNOT_DEPTH = 0.27  # tolerances; a sample that stands out of the line by less is never a knot
CORNER_REACH = 4.0  # tolerances; how far to look each way when measuring a turn


@inner
def load_samples(line: np.ndarray, step: float, samples: np.ndarray) -> int:
    """Fill the table with the line's distinct points, and with more where they lie over `step` apart."""
    samples[0, X], samples[0, Y], samples[0, ALONG] = line[0, 0], line[0, 1], 0.0
    count = 1
    for i in range(1, len(line)):
        x, y, along = samples[count - 1, X], samples[count - 1, Y], samples[count - 1, ALONG]
        dx, dy = line[i, 0] - x, line[i, 1] - y
        distance = math.sqrt(dx * dx + dy * dy)
        if distance > 1e-6 * step:
            pieces = int(distance / step) + 1
            for piece in range(1, pieces + 1):
                share = piece / pieces
                samples[count, X], samples[count, Y] = x + share * dx, y + share * dy
                samples[count, ALONG] = along + share * distance
                count += 1
    return count


@inner
def choose_knots(samples: np.ndarray, count: int, depth: float, knots: np.ndarray, stack: np.ndarray) -> int:
    """Douglas and Peucker's simplification: the samples that keep the line within `depth`."""
    knots[0], stack[0] = 0, count - 1
    found, pending = 1, 1
    while pending:
        first, last = knots[found - 1], stack[pending - 1]
        dx, dy = samples[last, X] - samples[first, X], samples[last, Y] - samples[first, Y]
        inverse = 1 / max(dx * dx + dy * dy, 1e-30)
        farthest, worst = -1, depth * depth
        for i in range(first + 1, last):
            px, py = samples[i, X] - samples[first, X], samples[i, Y] - samples[first, Y]
            t = min(max((px * dx + py * dy) * inverse, 0.0), 1.0)
            away = (px - t * dx) ** 2 + (py - t * dy) ** 2
            if away > worst:
                farthest, worst = i, away
        if farthest < 0:
            knots[found] = last
            found += 1
            pending -= 1
        else:
            stack[pending] = farthest
            pending += 1
    return found


@inner
def _heading(samples: np.ndarray, count: int, start: int, reach: float, closed: bool) -> tuple[float, float]:
    """The unit vector from a sample to the point `reach` along the line; backwards if `reach` is negative."""
    total = samples[count - 1, ALONG]
    target = samples[start, ALONG] + reach
    i = min(start, count - 2)
    if closed and (target < 0 or target > total):
        i = count - 2 if target < 0 else 0
        target += total if target < 0 else -total
    while i < count - 2 and samples[i + 1, ALONG] < target:
        i += 1
    while i > 0 and samples[i, ALONG] > target:
        i -= 1
    share = min(max((target - samples[i, ALONG]) / (samples[i + 1, ALONG] - samples[i, ALONG]), 0.0), 1.0)
    dx = samples[i, X] + share * (samples[i + 1, X] - samples[i, X]) - samples[start, X]
    dy = samples[i, Y] + share * (samples[i + 1, Y] - samples[i, Y]) - samples[start, Y]
    size = math.sqrt(dx * dx + dy * dy)
    return (dx / size, dy / size) if size > 0 else (1.0, 0.0)


@inner
def measure_turn(samples: np.ndarray, count: int, at: int, tolerance: float, corner: float, closed: bool) -> None:
    """Note the line's directions at one knot. It is a corner if the cosine of its turn is under `corner`."""
    reach = CORNER_REACH * tolerance
    back_x, back_y = _heading(samples, count, at, -reach, closed)
    out_x, out_y = _heading(samples, count, at, reach, closed)
    in_x, in_y = -back_x, -back_y
    sharp = in_x * out_x + in_y * out_y < corner or (not closed and (at == 0 or at == count - 1))
    if not sharp:
        back_x, back_y = _heading(samples, count, at, -1.5 * reach, closed)
        far_x, far_y = _heading(samples, count, at, 1.5 * reach, closed)
        x, y = in_x + out_x + far_x - back_x, in_y + out_y + far_y - back_y
        size = max(math.sqrt(x * x + y * y), 1e-9)
        in_x, in_y, out_x, out_y = x / size, y / size, x / size, y / size
    samples[at, IN_X], samples[at, IN_Y], samples[at, OUT_X], samples[at, OUT_Y] = in_x, in_y, out_x, out_y
    samples[at, CORNER] = 1.0 if sharp else 0.0
