"""The ink's centreline as a cloud of sub-pixel points, each with a width, linked into a graph."""

import math
from dataclasses import dataclass, replace

import numpy as np

from cloud2curve.curves.jit import inner, kernel
from cloud2curve.trace.ink import Ink
from cloud2curve.trace.skeleton import STRAIGHT, skeletonize

# Columns of Cloud.points. PEAK is the darkness at the centre; RADIUS is that of the largest disc of ink there; SURE is
# 1 where both sides of the line were found; ALONG counts from the start of the edge; PEN is the width of one line.
X, Y, WIDTH, PEAK, RADIUS, SURE, ALONG, PEN = range(8)
FIRST, LAST, FROM, TO = range(4)  # columns of Cloud.edges: its range of points, and its two nodes

_PROBE = 0.7  # px between looks across a line
_SMALL_MARK = 25.0  # pen widths; a shorter mark says little about its pen


@dataclass(frozen=True)
class Cloud:
    points: np.ndarray  # (n, 8), in the pixels of the ink's image
    edges: np.ndarray  # (e, 4)
    marks: np.ndarray  # (e,) which connected mark each edge belongs to
    node_count: int
    pen: float  # the commonest width, in pixels

    def only(self, keep: np.ndarray) -> Cloud:
        """The cloud without some of its edges."""
        edges = self.edges[keep]
        sizes = edges[:, LAST] - edges[:, FIRST] + 1
        edges[:, LAST] = np.cumsum(sizes) - 1
        edges[:, FIRST] = edges[:, LAST] - sizes + 1
        return replace(self, points=self.points[np.repeat(keep, self.sizes)], edges=edges, marks=self.marks[keep])

    @property
    def sizes(self) -> np.ndarray:
        """The number of points on each edge."""
        return self.edges[:, LAST] - self.edges[:, FIRST] + 1


def thin(ink: Ink) -> Cloud:
    """Thin the ink, move each point to the middle of its line, and drop the marks that are dirt."""
    depth, walked, edges, nodes = skeletonize(ink.mask)
    points = _centre(ink.darkness, depth, walked, edges, ink.smoothing)
    marks, keep = _group(points, edges, len(nodes), ink.sure, ink.speck)
    cloud = Cloud(points, edges, marks, len(nodes), 1.0)
    cloud = cloud if keep.all() else cloud.only(keep)
    return replace(cloud, pen=_measure_pens(cloud.points, cloud.edges, cloud.marks, len(nodes)))


@inner
def look(image: np.ndarray, x: float, y: float) -> float:
    """The image between its pixels, where pixel (0, 0) covers the square from (0, 0) to (1, 1)."""
    x, y = min(max(x - 0.5, 0.0), image.shape[1] - 1.001), min(max(y - 0.5, 0.0), image.shape[0] - 1.001)
    column, row, one = np.uint64(x), np.uint64(y), np.uint64(1)
    u, v = x - column, y - row
    top = image[row, column] * (1 - u) + image[row, column + one] * u
    return top * (1 - v) + (image[row + one, column] * (1 - u) + image[row + one, column + one] * u) * v


@inner
def find(parent: np.ndarray, node: int) -> int:
    """The root of a node in a union-find forest."""
    while parent[node] != node:
        parent[node] = parent[parent[node]]
        node = parent[node]
    return node


@inner
def _side(
    darkness: np.ndarray, x: float, y: float, dx: float, dy: float, peak: float, start: float, far: float
) -> float:
    """How far along (dx, dy) the ink falls to half of `peak`, or negative if that is beyond `far`."""
    before = look(darkness, x + start * dx, y + start * dy) if start > 0 else 0.0
    if before <= peak / 2:
        start, before = 0.0, look(darkness, x, y)
    while start < far:
        now = look(darkness, x + (start + _PROBE) * dx, y + (start + _PROBE) * dy)
        if now <= peak / 2:
            return start + _PROBE * max(before - peak / 2, 0.0) / max(before - now, 1e-6)
        start, before = start + _PROBE, now
    return -1.0


@kernel
def _centre(
    darkness: np.ndarray, depth: np.ndarray, walked: np.ndarray, edges: np.ndarray, smoothing: int
) -> np.ndarray:
    points, rough = np.empty((len(walked), 8)), np.empty((len(walked), 3))
    for i in range(len(walked)):
        row = walked[i] // darkness.shape[1]
        column = walked[i] - row * darkness.shape[1]
        rough[i, X], rough[i, Y], points[i, RADIUS] = column + 0.5, row + 0.5, depth[row, column] / STRAIGHT - 0.3
    for edge in range(len(edges)):
        first, last = edges[edge, FIRST], edges[edge, LAST]
        for i in range(first, last + 1):
            x, y, radius = rough[i, X], rough[i, Y], points[i, RADIUS]
            reach = 2 + int(radius / 2)
            a, b = max(i - reach, first), min(i + reach, last)
            a2, b2 = min(a + 1, i), max(b - 1, i)
            nx = rough[a, Y] + rough[a2, Y] - rough[b, Y] - rough[b2, Y]
            ny = rough[b, X] + rough[b2, X] - rough[a, X] - rough[a2, X]
            size = math.sqrt(nx * nx + ny * ny)
            nx, ny = (nx / size, ny / size) if size > 0 else (1.0, 0.0)
            peak = max(look(darkness, x + nx, y + ny), look(darkness, x - nx, y - ny), look(darkness, x, y))
            start, far = max(radius - 1.4, 0.0), 1.25 * radius + 1.6
            ahead = _side(darkness, x, y, nx, ny, peak, start, far)
            behind = _side(darkness, x, y, -nx, -ny, peak, start, far)
            sure = ahead >= 0 and behind >= 0
            shift = (ahead - behind) / 2 if sure else 0.0
            points[i, X], points[i, Y], points[i, PEAK], points[i, SURE] = x + shift * nx, y + shift * ny, peak, sure
            points[i, WIDTH] = max(ahead + behind, 0.8) if sure else 2 * radius
        for _ in range(smoothing):
            for column in range(3):
                before = points[first, column]
                for i in range(first + 1, last):
                    now = points[i, column]
                    points[i, column], before = (before + 2 * now + points[i + 1, column]) / 4, now
        points[first, ALONG] = 0.0
        for i in range(first + 1, last + 1):
            step = math.sqrt((points[i, X] - points[i - 1, X]) ** 2 + (points[i, Y] - points[i - 1, Y]) ** 2)
            points[i, ALONG] = points[i - 1, ALONG] + max(step, 1e-6)
    return points


@kernel
def _group(
    points: np.ndarray, edges: np.ndarray, node_count: int, sure: float, speck: float
) -> tuple[np.ndarray, np.ndarray]:
    """Each edge's mark, and whether that mark is somewhere as dark as `sure`, and at least `speck` pixels across."""
    parent, totals = np.empty(node_count, np.int64), np.empty((node_count, 3))
    for node in range(node_count):
        parent[node], totals[node, 0], totals[node, 1], totals[node, 2] = node, 0.0, 0.0, 0.0
    for edge in range(len(edges)):
        parent[find(parent, edges[edge, FROM])] = find(parent, edges[edge, TO])
    marks, keep = np.empty(len(edges), np.int64), np.empty(len(edges), np.bool_)
    for edge in range(len(edges)):
        mark = marks[edge] = find(parent, edges[edge, FROM])
        totals[mark, 0] += points[edges[edge, LAST], ALONG]
        for i in range(edges[edge, FIRST], edges[edge, LAST] + 1):
            totals[mark, 1], totals[mark, 2] = (
                max(totals[mark, 1], points[i, WIDTH]),
                max(totals[mark, 2], points[i, PEAK]),
            )
    for edge in range(len(edges)):
        keep[edge] = totals[marks[edge], 2] >= sure and totals[marks[edge], 0] + totals[marks[edge], 1] >= speck
    return marks, keep


@inner
def _usual_width(points: np.ndarray, first: int, last: int, pen: float, sums: np.ndarray) -> None:
    """Add the widths near `pen` to sums (total, count). The window leans low, since lines that merge look wider."""
    for i in range(first, last + 1):
        if pen == 0 or (points[i, SURE] > 0 and 0.65 * pen < points[i, WIDTH] < 1.12 * pen + 0.1):
            sums[0] += points[i, WIDTH]
            sums[1] += 1


@kernel
def _measure_pens(points: np.ndarray, edges: np.ndarray, marks: np.ndarray, node_count: int) -> float:
    """Fill in PEN: the usual width of the page, of the mark or of the edge, whichever is the first that fits it."""
    page = node_count + len(edges)
    pens, sums = np.empty((page + 1, 2)), np.empty((page + 1, 2))
    for group in range(page + 1):
        pens[group, 0] = sums[group, 0] = sums[group, 1] = 0.0
    for turn in range(4):
        for edge in range(len(edges)):
            for group in (marks[edge], node_count + edge, page):
                _usual_width(points, edges[edge, FIRST], edges[edge, LAST], pens[group, 0], sums[group])
        for group in range(page + 1):
            if sums[group, 1]:
                pens[group, 0] = sums[group, 0] / sums[group, 1]
            if turn == 0:
                pens[group, 1] = sums[group, 1]
            sums[group, 0] = sums[group, 1] = 0.0
    for edge in range(len(edges)):
        pen, own = pens[marks[edge], 0], pens[node_count + edge, 0]
        if pens[marks[edge], 1] < _SMALL_MARK * pen and 0.9 < pen / pens[page, 0] < 1.8:
            pen = pens[page, 0]
        if own > 2.2 * pen or (own < 0.75 * pen and pens[node_count + edge, 1] > 2 * pen):
            pen = own
        for i in range(edges[edge, FIRST], edges[edge, LAST] + 1):
            points[i, PEN] = pen
    return pens[page, 0] if len(edges) else 1.0
