"""What the tracer reads: the cloud and the ink as each port sees them, in its own frame and in pen widths."""

import math
from dataclasses import dataclass

import numpy as np

from cloud2curve.curves.jit import inner, kernel
from cloud2curve.trace.cloud import ALONG, FIRST, FROM, LAST, PEAK, PEN, WIDTH, Cloud, X, Y, look
from cloud2curve.trace.ink import Ink
from cloud2curve.trace.places import EDGE, SMALLEST_UNIT, Places

ROW = 16  # ports in one row of the network's input, which holds whole places
# Columns of Ports.frames: the port's point, the direction into its place, the place's unit, and the line there.
AT_X, AT_Y, AHEAD_X, AHEAD_Y, UNIT, PORT_WIDTH, PORT_PEAK = range(7)

_BACK = np.array([0.6, 1.2, 2.0, 3.0, 4.5, 6.5, 9.5, 14.0, 21.0, 32.0])  # units along the chain at which it is read
_HEADINGS = (2, 5, 8)  # which of those points give a port's direction at a near, a middle and a far scale
_PATCH_AHEAD, _PATCH_ACROSS, _PATCH_STEP = 11, 9, 0.45  # the grid of ink in front of a port; its step is in units
_RIVALS = 3  # a port also reads the pair features of this many of its straightest partners
PAIR_FEATURES = 20
_OWN = 4 * len(_BACK) + _PATCH_AHEAD * _PATCH_ACROSS + 18
PORT_FEATURES = _OWN + _RIVALS * PAIR_FEATURES


@dataclass(frozen=True)
class Ports:
    frames: np.ndarray  # (p, 7)
    features: np.ndarray  # (p, PORT_FEATURES) float32
    pairs: np.ndarray  # (q, 3): a port, a port of its place (itself too), and the row of the same pair reversed
    pair_features: np.ndarray  # (q, PAIR_FEATURES) float32
    members: np.ndarray  # (p,) the ports, place by place
    starts: np.ndarray  # (places + 1, 2): where each place starts in `members`, and in `pairs`


def read_ports(cloud: Cloud, ink: Ink, places: Places) -> Ports:
    place_of = places.chains[:, FROM : FROM + 2].ravel()
    members = np.argsort(place_of, kind="stable")
    sizes = np.bincount(place_of, minlength=places.count)
    starts = np.zeros((places.count + 1, 2), np.int64)
    starts[1:, 0], starts[1:, 1] = np.cumsum(sizes), np.cumsum(sizes * sizes)
    frames, headings = np.empty((len(members), 7)), np.empty((len(members), len(_HEADINGS), 2))
    features = np.zeros((len(members), PORT_FEATURES), np.float32)
    pairs, pair_features = np.empty((starts[-1, 1], 3), np.int64), np.empty((starts[-1, 1], PAIR_FEATURES), np.float32)
    _frame(cloud.points, cloud.edges, places.chains, members, starts, frames)
    _own(cloud.points, cloud.edges, places.chains, ink.darkness, float(ink.grain), frames, headings, features)
    _relate(frames, headings, members, starts, features, pairs, pair_features)
    return Ports(frames, features, pairs, pair_features, members, starts)


@kernel
def seat(members: np.ndarray, starts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Pack places into rows. Returns each port's seat, and the place in each seat (rows, ROW), or -1."""
    seats, places = np.empty(len(members), np.int64), np.empty((len(starts), ROW), np.int64)
    at = 0
    for place in range(len(starts)):
        size = starts[place + 1, 0] - starts[place, 0] if place + 1 < len(starts) else ROW
        while at % ROW and at % ROW + size > ROW:
            places[at // ROW, at % ROW], at = -1, at + 1
        for k in range(size if place + 1 < len(starts) else 0):
            places[at // ROW, at % ROW], seats[members[starts[place, 0] + k]], at = place, at, at + 1
    return seats, places[: at // ROW]


@inner
def _seek(points: np.ndarray, start: int, end: int, distance: float) -> int:
    """The point about `distance` along the edge from `start` towards `end`, or else `end`."""
    total = abs(points[end, ALONG] - points[start, ALONG])
    if distance >= total:
        return end
    steps = max(1, int(abs(end - start) * distance / total + 0.5))
    return start + steps if end > start else start - steps


@kernel
def _frame(
    points: np.ndarray,
    edges: np.ndarray,
    chains: np.ndarray,
    members: np.ndarray,
    starts: np.ndarray,
    frames: np.ndarray,
) -> None:
    for place in range(len(starts) - 1):
        ports, unit = members[starts[place, 0] : starts[place + 1, 0]], 0.0
        for port in ports:
            unit += max(points[chains[port >> 1, FIRST + (port & 1)], PEN], SMALLEST_UNIT) / len(ports)
        for port in ports:
            side, edge = port & 1, edges[chains[port >> 1, EDGE]]
            at = chains[port >> 1, FIRST + side]
            back = _seek(points, at, edge[LAST - side], 0.5 * unit + 1)
            ahead = _seek(points, at, edge[FIRST + side], 0.2 * unit)
            dx, dy = points[ahead, X] - points[back, X], points[ahead, Y] - points[back, Y]
            size = math.sqrt(dx * dx + dy * dy)
            frames[port, AHEAD_X], frames[port, AHEAD_Y] = (dx / size, dy / size) if size > 0 else (2.0 * side - 1, 0.0)
            frames[port, AT_X], frames[port, AT_Y], frames[port, UNIT] = points[at, X], points[at, Y], unit
            frames[port, PORT_WIDTH], frames[port, PORT_PEAK] = points[at, WIDTH], max(points[at, PEAK], 1.0)


@inner
def _turned(frame: np.ndarray, dx: float, dy: float, unit: float) -> tuple[float, float]:
    """A vector in a port's frame: ahead, then to the side."""
    return (dx * frame[AHEAD_X] + dy * frame[AHEAD_Y]) / unit, (dy * frame[AHEAD_X] - dx * frame[AHEAD_Y]) / unit


@kernel
def _own(
    points: np.ndarray,
    edges: np.ndarray,
    chains: np.ndarray,
    darkness: np.ndarray,
    grain: float,
    frames: np.ndarray,
    headings: np.ndarray,
    features: np.ndarray,
) -> None:
    for port in range(len(frames)):
        side, frame, row = port & 1, frames[port], features[port]
        at, other = chains[port >> 1, FIRST + side], chains[port >> 1, LAST - side]
        end = edges[chains[port >> 1, EDGE], LAST - side]
        x, y, unit, peak, pen = frame[AT_X], frame[AT_Y], frame[UNIT], frame[PORT_PEAK], points[at, PEN]
        for k in range(len(_BACK)):
            i = _seek(points, at, end, _BACK[k] * unit)
            run = max(abs(points[i, ALONG] - points[at, ALONG]), 0.5)
            dx, dy = points[i, X] - x, points[i, Y] - y
            ahead, aside = _turned(frame, dx, dy, run)
            row[4 * k], row[4 * k + 1] = 2 * ahead + 1.5, 2 * aside
            row[4 * k + 2], row[4 * k + 3] = min(3 * (points[i, WIDTH] / pen - 1), 4.0), run / unit / _BACK[k] - 1
            for scale in range(len(_HEADINGS)):
                if k == _HEADINGS[scale]:
                    size = math.sqrt(dx * dx + dy * dy) + 1e-9
                    headings[port, scale, 0], headings[port, scale, 1] = -dx / size, -dy / size
        k = 4 * len(_BACK)
        for forward in range(_PATCH_AHEAD):
            for across in range(_PATCH_ACROSS):
                u, v = (forward - 1) * _PATCH_STEP * unit, (across - _PATCH_ACROSS // 2) * _PATCH_STEP * unit
                seen = look(
                    darkness, x + u * frame[AHEAD_X] - v * frame[AHEAD_Y], y + u * frame[AHEAD_Y] + v * frame[AHEAD_X]
                )
                row[k], k = 1.5 * min(seen / peak, 1.5) - 0.5, k + 1
        widths = peaks = 0.0
        narrowest, widest, count = math.inf, 0.0, abs(other - at) + 1
        for i in range(min(at, other), max(at, other) + 1):
            widths, peaks = widths + points[i, WIDTH], peaks + points[i, PEAK]
            narrowest, widest = min(narrowest, points[i, WIDTH]), max(widest, points[i, WIDTH])
        run = abs(points[other, ALONG] - points[at, ALONG])
        ahead, aside = _turned(frame, points[other, X] - x, points[other, Y] - y, run + 1)
        for value in (
            frame[AHEAD_X],
            frame[AHEAD_Y],
            math.log(unit / 5),
            2 * math.log(pen / unit),
            grain,
            3 * (frame[PORT_WIDTH] / pen - 1),
            3 * (widths / count / pen - 1),
            3 * (narrowest / pen - 1),
            2 * (widest / pen - 1),
            3 * (peaks / count / peak - 1),
            math.log(run / unit + 0.3) / 2,
            math.log(abs(points[end, ALONG] - points[at, ALONG]) / unit + 0.3) / 2,
            ahead,
            aside,
            1.0 if chains[port >> 1, FROM] == chains[port >> 1, FROM + 1] else 0.0,
        ):
            row[k], k = min(value, 4.0), k + 1


@kernel
def _relate(
    frames: np.ndarray,
    headings: np.ndarray,
    members: np.ndarray,
    starts: np.ndarray,
    features: np.ndarray,
    pairs: np.ndarray,
    pair_features: np.ndarray,
) -> None:
    straightness = 9  # the feature that ranks a port's rivals
    for place in range(len(starts) - 1):
        ports, base = members[starts[place, 0] : starts[place + 1, 0]], starts[place, 1]
        size = len(ports)
        for a in range(size):
            i, frame = ports[a], frames[ports[a]]
            features[i, _OWN - 1] = size / 2 - 1.5
            for b in range(size):
                j, pair = ports[b], base + a * size + b
                pairs[pair, 0], pairs[pair, 1], pairs[pair, 2] = i, j, base + b * size + a
                row = pair_features[pair]
                dx, dy = frames[j, AT_X] - frame[AT_X], frames[j, AT_Y] - frame[AT_Y]
                distance = math.sqrt(dx * dx + dy * dy) + 1e-9
                row[0], row[1] = _turned(frame, dx, dy, 2 * frame[UNIT])
                row[2], row[3] = _turned(frame, frames[j, AHEAD_X], frames[j, AHEAD_Y], 1.0)
                row[4], row[5] = _turned(frames[j], dx, dy, 2 * frame[UNIT])
                for scale in range(len(_HEADINGS)):
                    ux, uy, vx, vy = (
                        headings[i, scale, 0],
                        headings[i, scale, 1],
                        headings[j, scale, 0],
                        headings[j, scale, 1],
                    )
                    row[6 + 3 * scale], row[7 + 3 * scale] = -(ux * vx + uy * vy), 1.5 * (ux * vy - uy * vx)
                    row[8 + 3 * scale] = 1.5 * (ux * dy - uy * dx) / distance
                row[15], row[16] = (
                    distance / frame[UNIT] / 2 - 1,
                    2 * math.log(frames[j, PORT_WIDTH] / frame[PORT_WIDTH]),
                )
                row[17] = math.log(frames[j, PORT_PEAK] / frame[PORT_PEAK])
                row[18], row[19] = 1.0 if i == j ^ 1 else 0.0, 1.0 if i != j else -1.0
                features[i, _OWN - 3] += row[0] / size
                features[i, _OWN - 2] += row[1] / size
            for b in range(size):
                rank, mine = 0, pair_features[base + a * size + b, straightness]
                for c in range(size):
                    theirs = pair_features[base + a * size + c, straightness]
                    rank += c != a and (theirs > mine or (theirs == mine and c < b))
                for k in range(PAIR_FEATURES if b != a and rank < _RIVALS else 0):
                    features[i, _OWN + rank * PAIR_FEATURES + k] = pair_features[base + a * size + b, k]
