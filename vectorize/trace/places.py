"""Places: where the ink doesn't say what the pen did. Between them run chains, whose cut ends are ports."""

import math
from dataclasses import dataclass

import numpy as np

from cloud2curve.curves.jit import inner, kernel, whole
from cloud2curve.trace.cloud import ALONG, FIRST, FROM, LAST, PEN, RADIUS, TO, Cloud, X, Y, find
from cloud2curve.trace.ink import Ink

MOST_PORTS = 8
SMALLEST_UNIT = 2.0  # px; a finer pen is measured as this, because the pixels then set the scale
EDGE = 4  # the column of Places.chains and Places.hidden, after FIRST, LAST, FROM and TO, that names the cloud's edge

_CORNER = math.cos(math.radians(33))  # a sharper turn, over a pen width and a half each way, is a place
_WIDEST_PLACE = 6.0  # pen widths across its nodes
_GAP = 2.5  # pen widths, plus 3 px: ends this near may be one line that faded
_NODE_X, _NODE_Y, _DEGREE, _MARGIN, _UNIT, _PORTS, _LEFT, _TOP, _RIGHT, _BOTTOM = range(10)


@dataclass(frozen=True)
class Places:
    """Chain c has port 2c at its first point and port 2c + 1 at its last."""

    chains: np.ndarray  # (c, 5): first and last point, the place at each, and the edge
    hidden: np.ndarray  # (h, 5): likewise for the stretches of the cloud that lie inside a place
    count: int


def find_places(cloud: Cloud, ink: Ink, colours: np.ndarray) -> Places:
    """Group forks, ends, corners and changes of `colours` (one a point) into places of bounded size."""
    pieces, nodes = _split(cloud.points, cloud.edges, cloud.node_count, colours)
    return Places(*_gather(cloud.points, pieces, nodes, cloud.node_count if ink.grain else 0))


@kernel
def _split(
    points: np.ndarray, edges: np.ndarray, node_count: int, colours: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Cut the edges at corners and changes of colour, and measure every node."""
    pieces, bend = np.empty((len(points), 5), np.int64), np.empty(len(points))
    count = 0
    for edge in range(len(edges)):
        first, last, node = edges[edge, FIRST], edges[edge, LAST], edges[edge, FROM]
        reach = int(1.2 * max(points[first, PEN], SMALLEST_UNIT) + 1.5)
        for i in range(first, last + 1):
            a, b = max(i - reach, first), min(i + reach, last)
            ux, uy = points[i, X] - points[a, X], points[i, Y] - points[a, Y]
            vx, vy = points[b, X] - points[i, X], points[b, Y] - points[i, Y]
            bend[i] = (ux * vx + uy * vy) / math.sqrt((ux * ux + uy * uy) * (vx * vx + vy * vy) + 1e-12)
            if b - a < 2 * reach:
                bend[i] = 1.0
            if i > first and colours[i] != colours[i - 1]:
                bend[i] = -2.0
        start = first
        for i in range(first + 1, last + 1):
            cut = i == last or bend[i] < _CORNER
            for j in range(max(i - reach, first), min(i + reach, last) if cut and i < last else 0):
                cut = cut and (bend[j] > bend[i] or (bend[j] == bend[i] and j >= i))
            if cut:
                pieces[count, FIRST], pieces[count, LAST], pieces[count, FROM], pieces[count, EDGE] = (
                    start,
                    i,
                    node,
                    edge,
                )
                node = pieces[count, TO] = edges[edge, TO] if i == last else node_count
                node_count += i < last
                start, count = i, count + 1
    nodes = np.empty((node_count, 10))
    for node in range(node_count):
        nodes[node, _DEGREE] = nodes[node, _UNIT] = nodes[node, _MARGIN] = 0.0
    for port in range(2 * count):
        at, node = pieces[port >> 1, FIRST + (port & 1)], pieces[port >> 1, FROM + (port & 1)]
        nodes[node, _NODE_X] = nodes[node, _LEFT] = nodes[node, _RIGHT] = points[at, X]
        nodes[node, _NODE_Y] = nodes[node, _TOP] = nodes[node, _BOTTOM] = points[at, Y]
        nodes[node, _PORTS] = nodes[node, _DEGREE] = nodes[node, _DEGREE] + 1
        nodes[node, _UNIT] += (max(points[at, PEN], SMALLEST_UNIT) - nodes[node, _UNIT]) / nodes[node, _DEGREE]
        share = 0.25 if nodes[node, _DEGREE] == 1 else 0.45 if nodes[node, _DEGREE] == 2 else 0.6
        nodes[node, _MARGIN] = points[at, RADIUS] + share * nodes[node, _UNIT] + 0.5
    return pieces[:count], nodes


@inner
def _merge(nodes: np.ndarray, parent: np.ndarray, one: int, other: int, lost: int) -> bool:
    """Make two nodes one place with `lost` fewer ports, unless it would be too large or have no port left."""
    a, b = find(parent, one), find(parent, other)
    ports = nodes[a, _PORTS] + (nodes[b, _PORTS] if a != b else 0.0) - lost
    left, top = min(nodes[a, _LEFT], nodes[b, _LEFT]), min(nodes[a, _TOP], nodes[b, _TOP])
    right, bottom = max(nodes[a, _RIGHT], nodes[b, _RIGHT]), max(nodes[a, _BOTTOM], nodes[b, _BOTTOM])
    if not 0 < ports <= MOST_PORTS or max(right - left, bottom - top) > _WIDEST_PLACE * nodes[a, _UNIT] + 3:
        return False
    parent[b], nodes[a, _PORTS] = a, ports
    nodes[a, _LEFT], nodes[a, _TOP], nodes[a, _RIGHT], nodes[a, _BOTTOM] = left, top, right, bottom
    return True


@kernel
def _gather(
    points: np.ndarray, pieces: np.ndarray, nodes: np.ndarray, gap_nodes: int
) -> tuple[np.ndarray, np.ndarray, int]:
    parent, number = np.empty(len(nodes), np.int64), np.empty(len(nodes), np.int64)
    inside = np.empty(len(pieces), np.bool_)
    for node in range(len(nodes)):
        parent[node], number[node] = node, -1
    for turn in range(1, 5):  # the shortest pieces first
        for k in range(len(pieces)):
            a, b = pieces[k, FROM], pieces[k, TO]
            length = points[pieces[k, LAST], ALONG] - points[pieces[k, FIRST], ALONG]
            if turn == 1 or not inside[k]:
                short = length < (nodes[a, _MARGIN] + nodes[b, _MARGIN] + 1) * turn / 4
                inside[k] = short and _merge(nodes, parent, a, b, whole(2))
    for a in range(gap_nodes):  # they are in reading order
        reach = _GAP * nodes[a, _UNIT] + 3
        for b in range(a + 1, gap_nodes if nodes[a, _DEGREE] == 1 else 0):
            if nodes[b, _DEGREE] != 1:
                continue
            dx, dy = nodes[b, _NODE_X] - nodes[a, _NODE_X], nodes[b, _NODE_Y] - nodes[a, _NODE_Y]
            if dy > reach:
                break
            if dx * dx + dy * dy < reach * reach:
                _merge(nodes, parent, a, b, whole(0))
    chains, hidden = np.empty((len(pieces), 5), np.int64), np.empty((len(pieces), 5), np.int64)
    chain_count = hidden_count = place_count = 0
    for k in range(len(pieces)):
        row = hidden[hidden_count] if inside[k] else chains[chain_count]
        for column in (FROM, TO):
            root = find(parent, pieces[k, column])
            if number[root] < 0:
                number[root], place_count = place_count, place_count + 1
            row[column] = number[root]
        first, last = pieces[k, FIRST], pieces[k, LAST]
        row[FIRST], row[LAST], row[EDGE] = first, last, pieces[k, EDGE]
        if inside[k]:
            hidden_count += 1
            continue
        before, after = nodes[pieces[k, FROM], _MARGIN], nodes[pieces[k, TO], _MARGIN]
        share = min(1.0, (points[last, ALONG] - points[first, ALONG]) / (before + after + 1))
        while row[FIRST] < last - 1 and points[row[FIRST], ALONG] < points[first, ALONG] + share * before - 0.5:
            row[FIRST] += 1
        while row[LAST] > row[FIRST] + 1 and points[row[LAST], ALONG] > points[last, ALONG] - share * after + 0.5:
            row[LAST] -= 1
        chain_count += 1
    return chains[:chain_count], hidden[:hidden_count], place_count
