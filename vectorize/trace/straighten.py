"""Where straight lines meet, geometry is more exact than the network. It keeps lines straight and corners sharp."""

import math

import numpy as np

from cloud2curve.curves.jit import inner, kernel
from cloud2curve.trace.answers import HALF_POINTS, LIFT
from cloud2curve.trace.cloud import FIRST, LAST, X, Y
from cloud2curve.trace.ports import UNIT

_RUN = 6.0  # units of chain, plus 8 px, that must be straight
_BOW = 0.15  # px by which they may bow
_NEAR = (0.2, 0.6)  # units, plus px: the network's point must be this near the exact one
_PARALLEL = 0.25  # the sine of an angle too small to fix where two lines meet


@inner
def _ray(points: np.ndarray, chains: np.ndarray, port: int, unit: float) -> tuple[float, float, float, float]:
    """A point on a port's chain, and the chain's direction into the place; or no direction if it isn't straight."""
    start, end = chains[port >> 1, FIRST + (port & 1)], chains[port >> 1, LAST - (port & 1)]
    steps, way = min(abs(end - start), int(_RUN * unit + 8)), 1 - 2 * (port & 1)
    near, far = start + way * (steps // 6), start + way * steps
    x, y = points[near, X], points[near, Y]
    dx, dy = x - points[far, X], y - points[far, Y]
    size, bow = math.sqrt(dx * dx + dy * dy), 0.0
    for i in range(near, far, way):
        bow += (points[i, X] - x) * dy - (points[i, Y] - y) * dx
    if size < 2 * unit or abs(bow) > _BOW * size * steps / 2:
        return x, y, 0.0, 0.0
    return x, y, dx / size, dy / size


@inner
def _rule(half: np.ndarray, x: float, y: float) -> None:
    for k in range(1, HALF_POINTS):
        share = k / (HALF_POINTS - 1)
        half[k, 0], half[k, 1] = half[0, 0] + share * (x - half[0, 0]), half[0, 1] + share * (y - half[0, 1])


@kernel
def straighten(
    points: np.ndarray,
    chains: np.ndarray,
    frames: np.ndarray,
    lanes: np.ndarray,
    partner: np.ndarray,
    halves: np.ndarray,
) -> None:
    """Rule the half curves that the network drew nearly straight on from straight chains."""
    for port in range(len(lanes)):
        other, half = partner[2 * port], halves[2 * port]
        x, y, ux, uy = _ray(points, chains, port, frames[port, UNIT])
        if (
            lanes[port] == 2
            or (ux == 0 and uy == 0)
            or (other != LIFT and (other < 2 * port or lanes[other >> 1] == 2))
        ):
            continue
        end_x, end_y = half[HALF_POINTS - 1, 0], half[HALF_POINTS - 1, 1]
        run = (end_x - x) * ux + (end_y - y) * uy
        if other != LIFT:
            far_x, far_y, vx, vy = _ray(points, chains, other >> 1, frames[port, UNIT])
            sine = ux * vy - uy * vx
            if abs(sine) > _PARALLEL:
                run = ((far_x - x) * vy - (far_y - y) * vx) / sine
            elif ux * vx + uy * vy < 0:
                x, y, run = (half[0, 0] + halves[other, 0, 0]) / 2, (half[0, 1] + halves[other, 0, 1]) / 2, 0.0
                along = (end_x - x) * ux + (end_y - y) * uy  # on one line, only the distance across it counts
                end_x, end_y = end_x - along * ux, end_y - along * uy
            else:
                continue
        x, y = x + run * ux, y + run * uy
        if (x - end_x) ** 2 + (y - end_y) ** 2 < (_NEAR[0] * frames[port, UNIT] + _NEAR[1]) ** 2:
            _rule(half, x, y)
            if other != LIFT:
                _rule(halves[other], x, y)
