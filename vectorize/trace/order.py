"""The order and direction in which a pen should draw the strokes."""

import math
from dataclasses import replace

import numpy as np

from cloud2curve.curves.bezier import flatten
from cloud2curve.curves.jit import kernel
from cloud2curve.drawing import Stroke


def for_plotting(strokes: list[Stroke]) -> list[Stroke]:
    """Colour by colour, each stroke followed by the one that has an end nearest."""
    layers: dict[str, list[Stroke]] = {}
    for stroke in strokes:
        layers.setdefault(stroke.colour, []).append(stroke)
    ordered = []
    for layer in layers.values():
        ends = np.array([stroke.points[end] for stroke in layer for end in (0, -1)])
        for end in _nearest_first(ends, np.argsort(ends[:, 1], kind="stable")).tolist():
            stroke = layer[end >> 1]
            ordered.append(
                replace(stroke, points=stroke.points[::-1], degrees=stroke.degrees[::-1]) if end & 1 else stroke
            )
    return ordered


def for_cutting(strokes: list[Stroke]) -> list[Stroke]:
    """Whatever lies within another stroke's bounds comes before it, since a part that is cut free may shift."""
    if not strokes:
        return []
    lines = [flatten(stroke, 2.0) for stroke in strokes]
    low, high = np.array([line.min(axis=0) for line in lines]), np.array([line.max(axis=0) for line in lines])
    by_left = np.argsort(low[:, 0])
    reach = np.searchsorted(low[by_left, 0], [low[:, 0] - 0.5, high[:, 0]])
    depth = np.zeros(len(strokes), int)
    for outer, (first, last) in enumerate(reach.T):
        near = by_left[first:last]
        depth[near] += ((low[near] >= low[outer] - 0.5) & (high[near] <= high[outer] + 0.5)).all(axis=1)
    levels = [np.flatnonzero(depth == level) for level in np.unique(depth)[::-1]]
    return [stroke for level in levels for stroke in for_plotting([strokes[index] for index in level])]


@kernel
def _nearest_first(ends: np.ndarray, by_height: np.ndarray) -> np.ndarray:
    """The end by which each stroke is entered, in turn. Stroke s has ends 2s and 2s + 1."""
    count = len(ends)
    links, rank, route = np.empty((count + 2, 2), np.int64), np.empty(count, np.int64), np.empty(count // 2, np.int64)
    for k in range(count + 2):  # the ends still to draw, as a list linked up and down the page, with a stop at each end
        links[k, 0], links[k, 1] = k - 1, k + 1
    for k in range(count):
        rank[by_height[k]] = k + 1
    x, y, at = 0.0, 0.0, 0
    for turn in range(count // 2):
        best, chosen = math.inf, 0
        for way in range(2):
            k = links[at, way]
            while 0 < k <= count and (ends[by_height[k - 1], 1] - y) ** 2 < best:
                end = by_height[k - 1]
                distance = (ends[end, 0] - x) ** 2 + (ends[end, 1] - y) ** 2
                if distance < best:
                    best, chosen = distance, end
                k = links[k, way]
        for end in (chosen, chosen ^ 1):
            at = rank[end]
            links[links[at, 0], 1], links[links[at, 1], 0] = links[at, 1], links[at, 0]
        route[turn], x, y = chosen, ends[chosen ^ 1, 0], ends[chosen ^ 1, 1]
    return route
