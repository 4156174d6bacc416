"""Reading the right answer at every port off the true strokes."""

import math
from dataclasses import dataclass

import numpy as np

from cloud2curve.curves.jit import kernel
from cloud2curve.curves.polyline import pack
from cloud2curve.trace.answers import DOUBLE, HALF_POINTS, LEFT, LEFT_GOES_ON, SHORT_LANE, SINGLE, TWIST
from cloud2curve.trace.cloud import FROM
from cloud2curve.trace.places import Places
from cloud2curve.trace.ports import AHEAD_X, AHEAD_Y, AT_X, AT_Y, PORT_WIDTH, UNIT, Ports

_LONGEST_HALF = 9.0  # units; a longer way across a place left the ink that the place holds
_LONG_STROKE = 15.0  # units; a choice that splits this much off a stroke has a weight of 1
_PORT, _AT, _WAY, _ASIDE, _START, _END = range(6)  # columns of a crossing; _WAY is 1 if the stroke runs into the place


@dataclass(frozen=True)
class TrueAnswers:
    """Only the lanes whose answer is clear are listed."""

    chain: np.ndarray  # (ports, 4) as in Answers, NaN where the question doesn't arise
    lanes: np.ndarray  # (l, 4): a port and its lane, then the port and lane that it leaves by, or -1
    weights: np.ndarray  # (l,)
    halves: np.ndarray  # (l, HALF_POINTS, 2)


def read_truth(lines: list[np.ndarray], places: Places, ports: Ports) -> TrueAnswers:
    """`lines` are the true strokes in the ink's pixels, with points about a pixel apart."""
    points, starts = pack(lines)
    found = _crossings(points, starts, ports.frames)
    found = found[np.argsort(found[:, _AT], kind="stable")]
    port, way, at = found[:, _PORT].astype(int), found[:, _WAY].astype(int), found[:, _AT]
    count = np.bincount(port, minlength=len(ports.frames))
    # The outermost crossings of a port are its lanes; any between them get -1.
    order = np.lexsort((found[:, _ASIDE], port))
    lane = np.full(len(found), -1)
    lane[order[(np.cumsum(count) - count)[count > 1]]] = LEFT
    lane[order[(np.cumsum(count) - 1)[count > 1]]] = LEFT + 1
    lane[count[port] == 1] = SINGLE

    def next_along(sign: int) -> np.ndarray:
        other = np.arange(len(found)) + sign * way
        inside = np.clip(other, 0, len(found) - 1)
        return np.where((other == inside) & (found[inside, _START] == found[:, _START]), other, -1)

    inward, outward = next_along(1), next_along(-1)
    place = places.chains[:, FROM : FROM + 2].ravel()[port]
    unit = ports.frames[port, UNIT]
    lifts = inward < 0
    linked = ~lifts & (way[inward] == -way) & (place[inward] == place) & (lane[inward] >= 0)
    until = np.where(lifts, np.where(way > 0, found[:, _END], found[:, _START]), at[inward])
    clear = (lane >= 0) & (lifts | linked) & (np.abs(until - at) < _LONGEST_HALF * unit * (1 + linked))
    stake = np.where(
        lifts, (found[:, _END] - found[:, _START]) / 3, np.minimum(at - found[:, _START], found[:, _END] - at)
    )
    lanes = np.column_stack([port, lane, np.where(lifts, -1, port[inward]), np.where(lifts, -1, lane[inward])])

    chain = np.full((len(count), 4), np.nan, np.float32)
    chain[count > 0, DOUBLE] = count[count > 0] > 1
    goes_on = (outward >= 0) & (port[outward] == port ^ 1)
    two = (count[port] == 2) & (lane >= LEFT)
    both = two & goes_on & (count[port ^ 1] == 2)
    chain[port[both], TWIST] = lane[both] == lane[outward[both]]
    short = two & (count[port ^ 1] == 1) & ~goes_on
    ending = np.where(outward >= 0, (at + at[outward]) / 2, np.where(way > 0, found[:, _START], found[:, _END]))
    chain[port[short], LEFT_GOES_ON] = lane[short] != LEFT
    chain[port[short], SHORT_LANE] = np.log(np.abs(ending - at)[short] / unit[short] + 0.2)
    halves = _halves(points, ports.frames[port[clear]], at[clear], until[clear], linked[clear])
    weights = np.clip(np.sqrt(stake / unit / _LONG_STROKE), 0.4, 2)[clear]
    return TrueAnswers(chain, lanes[clear], weights.astype(np.float32), halves)


@kernel
def _crossings(points: np.ndarray, starts: np.ndarray, frames: np.ndarray) -> np.ndarray:
    """Where the strokes pass through the line across each port."""
    found, count = np.empty((8 * len(frames), 6)), 0
    for port in range(len(frames)):
        x, y, ax, ay = frames[port, AT_X], frames[port, AT_Y], frames[port, AHEAD_X], frames[port, AHEAD_Y]
        reach = max(0.5 * frames[port, PORT_WIDTH], 1.2)
        for line in range(len(starts) - 1):
            for i in range(starts[line], starts[line + 1] - 1):
                dx, dy = points[i, 0] - x, points[i, 1] - y
                if abs(dx) + abs(dy) > 2 * reach + 4:
                    continue
                before, after = dx * ax + dy * ay, (points[i + 1, 0] - x) * ax + (points[i + 1, 1] - y) * ay
                if (before < 0) != (after < 0) and abs(dy * ax - dx * ay) < reach and count < len(found):
                    row, count = found[count], count + 1
                    row[_PORT], row[_AT], row[_WAY] = port, i + before / (before - after), 1 if before < 0 else -1
                    row[_ASIDE], row[_START], row[_END] = dy * ax - dx * ay, starts[line], starts[line + 1] - 1
    return found[:count]


@kernel
def _halves(
    points: np.ndarray, frames: np.ndarray, start: np.ndarray, until: np.ndarray, linked: np.ndarray
) -> np.ndarray:
    """A link's halves meet at the point farthest from both ports, which is the corner if there is one."""
    halves = np.empty((len(frames), HALF_POINTS, 2), np.float32)
    for n in range(len(frames)):
        end, best = until[n], -1.0
        a, b = int(min(start[n], until[n]) + 0.5), int(max(start[n], until[n]) + 0.5)
        for i in range(a, b + 1 if linked[n] else a):
            away = math.hypot(points[i, 0] - points[a, 0], points[i, 1] - points[a, 1])
            away *= math.hypot(points[i, 0] - points[b, 0], points[i, 1] - points[b, 1])
            if away > best:
                end, best = i, away
        for k in range(HALF_POINTS):
            at = start[n] + (end - start[n]) * k / (HALF_POINTS - 1)
            i = min(int(at), len(points) - 2)
            dx = points[i, 0] + (at - i) * (points[i + 1, 0] - points[i, 0]) - frames[n, AT_X]
            dy = points[i, 1] + (at - i) * (points[i + 1, 1] - points[i, 1]) - frames[n, AT_Y]
            halves[n, k, 0] = (dx * frames[n, AHEAD_X] + dy * frames[n, AHEAD_Y]) / frames[n, UNIT]
            halves[n, k, 1] = (dy * frames[n, AHEAD_X] - dx * frames[n, AHEAD_Y]) / frames[n, UNIT]
    return halves
