"""Solid areas: ink that is much wider than the pen, and that isn't a long band of even width."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from cloud2curve.trace.cloud import PEN, RADIUS, Cloud
from cloud2curve.trace.ink import Ink
from cloud2curve.trace.pens import Pens, seen_at, shades_of

_WIDE = 4.0  # pen widths
_NARROWEST = 7.0  # px
_BAND_LENGTH = 4.0  # of its own widths
_MOSTLY = 0.65
_UNEVEN = 2.0  # a line is less than this much wider where it crosses another
_CLOTTED = 1.5  # a marker's letters have run together if they are this much wider in places
_COMPACT = 11.0  # a silhouette's centrelines add up to fewer of its greatest widths
_LONE_BLOT = 0.05  # of the page: with no line to compare it to, a smaller blot is a dot
_SAMPLES = 2000


class Patch(NamedTuple):
    """A mask over part of the ink's image, with an empty rim."""

    left: int
    top: int
    solid: np.ndarray


def _thin_pen(widths: np.ndarray) -> float:
    """The width of the finer lines among these points, or infinity if they make no line."""
    pen = float(np.partition(widths, len(widths) // 4)[len(widths) // 4])
    return pen if len(widths) > 3 * pen else np.inf


def _band(widths: np.ndarray, edges: np.ndarray, least: float) -> float:
    """The widest of a mark's long bands of even width, if they make up most of its points near `least` or wider."""
    wide = widths > 0.7 * least
    widths, edges, bands = widths[wide], edges[wide], []
    for part in widths, *np.split(widths, np.flatnonzero(np.diff(edges)) + 1):  # crossings may cut every edge short
        if len(part) > _BAND_LENGTH * 0.7 * least:
            usual, most = np.quantile(part, [0.25, 0.9])
            if len(part) > _BAND_LENGTH * usual and most < 1.25 * usual:
                bands.append(usual)
    like_one = sum(np.abs(widths / band - 1.05) < 0.25 for band in set(bands))
    return max(bands) if np.count_nonzero(like_one) > _MOSTLY * len(widths) else 0.0


def _seeds(cloud: Cloud, page: float) -> tuple[np.ndarray, np.ndarray]:
    """The points of the cloud that lie in solid areas, and the pen that each is wide beside."""
    widths = 2 * cloud.points[:, RADIUS]
    page_pen = max(_thin_pen(np.minimum(widths, cloud.points[:, PEN])), 1.5)
    blot = max(_LONE_BLOT * page, 2 * _NARROWEST)
    limit = min(max(_WIDE * page_pen, _NARROWEST), max(_UNEVEN * page_pen, blot) if page_pen < np.inf else blot)
    seeds, pens = np.zeros(len(widths), bool), np.zeros(len(widths))
    if widths.max() <= limit:
        return seeds, pens
    edges = np.repeat(np.arange(len(cloud.edges)), cloud.sizes)
    marks = cloud.marks[edges]
    order = np.argsort(marks, kind="stable")
    wide_marks = np.unique(marks[widths > limit])
    for first, last in np.searchsorted(marks[order], [wide_marks, wide_marks + 1]).T:
        own = order[first:last]
        pen, widest = max(_thin_pen(widths[own]), 1.5), widths[own].max()
        uneven = widest > pen * (_CLOTTED if pen > 3 * page_pen else _UNEVEN)
        if pen == np.inf or (pen > 0.7 * page_pen and pen > _NARROWEST and len(own) < _COMPACT * widest and uneven):
            seeds[own], pens[own] = True, np.inf  # a blot or a silhouette, with no lines of its own
            continue
        least = max(_WIDE * pen, _NARROWEST)
        band = _band(widths[own], edges[own], least)
        wide = own[widths[own] > max(least, _UNEVEN * band)]
        seeds[wide], pens[wide] = True, max(pen, 0.6 * band)  # so that a solid's fill doesn't run on along a band
    return seeds, pens


def _distance(mask: np.ndarray) -> np.ndarray:
    return cv2.distanceTransform(mask.view(np.uint8), cv2.DIST_L2, 5)


def find_solids(ink: Ink, cloud: Cloud) -> list[Patch]:
    if not len(cloud.points):
        return []
    seeds, pens = _seeds(cloud, max(ink.mask.shape))
    if not seeds.any():
        return []
    marks, patches = ink.mask.copy(), []
    points, pens = cloud.points[seeds], pens[seeds]
    x, y = np.minimum(np.maximum(points[:, :2], 0).astype(int), np.array(marks.shape[::-1]) - 1).T
    reached = np.zeros(np.add(marks.shape, 2), np.uint8)  # floodFill would otherwise make one for every mark
    for seed in zip(x.tolist(), y.tolist(), strict=True):
        if marks[seed[::-1]] != 255:
            continue
        left, top, width, height = np.add(cv2.floodFill(marks, reached, seed, 1, flags=8)[3], (-1, -1, 2, 2))
        own, around = marks[y, x] == 1, marks[top : top + height, left : left + width]
        inked = around == 1
        around[inked] = 0
        if (pen := float(pens[own].min())) < np.inf:
            inked = _without_lines(inked, (y[own] - top, x[own] - left), pen, float(points[own, RADIUS].min()))
        patches.append(Patch(left, top, inked))
    return patches


def _without_lines(inked: np.ndarray, seeds: tuple[np.ndarray, np.ndarray], pen: float, depth: float) -> np.ndarray:
    """What a disc a little over two pens wide can reach from the seeds, and the sharp corners that it can't."""
    radius = min(1.15 * pen + 0.5, 0.8 * depth)
    count, cores = cv2.connectedComponents((_distance(inked) > radius).view(np.uint8))
    seeded = np.zeros(count, bool)
    seeded[cores[seeds]] = True
    seeded[0] = False
    away = _distance(~seeded[cores]) - radius
    count, rest = cv2.connectedComponents((inked & (away > 1)).view(np.uint8))
    leaves = np.zeros(count, bool)
    leaves[rest[away > 2.5 * pen]] = True
    return inked & ((away <= 1) | ~leaves[rest])


def without(ink: Ink, patches: list[Patch]) -> Ink:
    mask = ink.mask.copy()
    for left, top, solid in patches:
        mask[top : top + solid.shape[0], left : left + solid.shape[1]][solid] = 0
    return replace(ink, mask=mask)


def _well_inside(solid: np.ndarray) -> np.ndarray:
    """Less its rim, whose colour is mixed with the paper's."""
    inside = cv2.erode(solid.view(np.uint8), np.ones((3, 3), np.uint8)).view(bool)
    return inside if inside.any() else solid


def spread_over(patches: list[Patch]) -> np.ndarray:
    """Some points (n, 2) in the solid areas."""
    step = max(sum(np.count_nonzero(patch.solid) for patch in patches) // _SAMPLES, 7) | 1
    points = [np.empty((0, 2))]
    for left, top, solid in patches:
        rows, columns = np.divmod(np.flatnonzero(_well_inside(solid))[::step], solid.shape[1])
        points.append(np.column_stack([columns + left, rows + top]) + 0.5)
    return np.concatenate(points)


def _pen_map(ink: Ink, area: np.ndarray, corner: tuple[int, int], pens: Pens) -> np.ndarray:
    """The pen at each pixel of an area, by a vote among its neighbours, or -1 outside it."""
    labels = np.where(area, 0, -1).astype(np.int8)
    if len(pens.colours) == 1:
        return labels
    inside = _well_inside(area)
    seen = seen_at(ink, np.argwhere(inside)[:, ::-1] + np.add(corner, 0.5))
    found = np.full(area.shape, -1, np.int8)
    found[inside] = pens.of(shades_of(seen, not ink.grain))
    best, side = np.zeros(area.shape, np.float32), 11 if ink.grain else 3
    for pen in np.unique(found[inside]):
        votes = cv2.blur((found == pen).astype(np.float32), (side, side))
        votes += 1e-3 * cv2.blur(votes, (31, 31)) + 1e-9
        labels[area & (votes > best)], best = pen, np.maximum(best, votes)
    return labels


def outlines(ink: Ink, patch: Patch, pens: Pens) -> Iterator[tuple[int, list[np.ndarray]]]:
    """Each area of one colour: its pen, and its closed rings in the ink's pixels, the outer one first."""
    from contourpy import contour_generator

    _, areas, boxes, _ = cv2.connectedComponentsWithStats(patch.solid.view(np.uint8))
    for number, (left, top, width, height, size) in enumerate(boxes[1:] + np.array([-1, -1, 2, 2, 0]), 1):
        area = areas[top : top + height, left : left + width] == number
        left, top = left + patch.left, top + patch.top
        window = np.s_[top : top + height, left : left + width]
        darkness = ink.darkness[window]
        if size < ink.speck**2 or darkness[area].max() < ink.sure:
            continue
        cover = darkness / np.maximum(cv2.dilate(darkness, np.ones((5, 5), np.uint8)), 1).astype(np.float32)
        outside = np.where(ink.mask[window] > 0, 0, np.minimum(cover, 0.49))
        labels = _pen_map(ink, area, (left, top), pens)
        for pen in np.unique(labels[area]):
            field = np.where(labels == pen, np.maximum(cover, 0.51), outside)
            for points, starts in zip(*contour_generator(z=field, fill_type="OuterOffset").filled(0.5, 2), strict=True):
                rings = np.split(points + np.array([left, top]) + 0.5, starts[1:-1])
                if len(rings[0]) > (40 if ink.grain and (labels[area] != pen).any() else 0):
                    yield int(pen), rings[:1] + [ring for ring in rings[1:] if len(ring) > 4 * ink.speck]
