"""Solid areas: ink that is much wider than the pen, and that isn't a long band of even width."""

from collections.abc import Iterator
from dataclasses import replace

import cv2
import numpy as np

from cloud2curve.trace.cloud import PEN, RADIUS, Cloud
from cloud2curve.trace.ink import Ink
from cloud2curve.trace.pens import Pens, seen_at, shades_of

_WIDE = 4.0  # pen widths
_NARROWEST = 7.0  # px
_BAND_LENGTH, _BAND_SPREAD = 2.2, 1.6  # a band is this many of its widths long, and at most this much wider in places
_LONE_BLOT = 0.05  # of the page: with no line to compare it to, a smaller blot is a dot
_SAMPLES = 2000


def _thin_pen(widths: np.ndarray) -> float:
    """The width of the finer lines among these points, or infinity if they make no line."""
    pen = float(np.partition(widths, len(widths) // 4)[len(widths) // 4])
    return pen if len(widths) > 3 * pen else np.inf


def _seeds(cloud: Cloud, page: float) -> tuple[np.ndarray, np.ndarray]:
    """The points of the cloud that lie in solid areas, and the pen that each is wide beside."""
    widths = 2 * cloud.points[:, RADIUS]
    page_pen = max(_thin_pen(np.minimum(widths, cloud.points[:, PEN])), 1.5)
    limit = max(_WIDE * page_pen, _NARROWEST) if page_pen < np.inf else max(_LONE_BLOT * page, 2 * _NARROWEST)
    seeds, pens = np.zeros(len(widths), bool), np.zeros(len(widths))
    if widths.max() <= limit:
        return seeds, pens
    marks = np.repeat(cloud.marks, cloud.sizes)
    order = np.argsort(marks, kind="stable")
    wide_marks = np.unique(marks[widths > limit])
    for first, last in np.searchsorted(marks[order], [wide_marks, wide_marks + 1]).T:
        own = order[first:last]
        pen = _thin_pen(widths[own])
        pen = min(page_pen, limit / _WIDE) if pen == np.inf else max(pen, 1.5)
        wide = own[widths[own] > max(_WIDE * pen, _NARROWEST)]
        if not len(wide) and pen > limit / 2 and widths[own].max() > 2.5 * pen:  # a silhouette, all limbs and no lines
            wide = own[widths[own] > 2.5 * pen]
        if len(wide):
            usual, widest = np.quantile(widths[wide], [0.25, 0.95])
            if len(wide) > 2 * _BAND_LENGTH * usual and widest < 1.25 * usual:
                wide = wide[widths[wide] > _BAND_SPREAD * usual]
        seeds[wide], pens[wide] = True, pen
    return seeds, pens


def _distance(mask: np.ndarray) -> np.ndarray:
    return cv2.distanceTransform(mask.view(np.uint8), cv2.DIST_L2, 5)


def find_solids(ink: Ink, cloud: Cloud) -> np.ndarray | None:
    """A mask of the solid areas, or None if there are none."""
    if not len(cloud.points):
        return None
    seeds, pens = _seeds(cloud, max(ink.mask.shape))
    if not seeds.any():
        return None
    solid = np.zeros(ink.mask.shape, bool)
    _, marks, boxes, _ = cv2.connectedComponentsWithStats(ink.mask)
    x, y = np.minimum(np.maximum(cloud.points[seeds, :2], 0).astype(int), np.array(solid.shape[::-1]) - 1).T
    owner = marks[y, x]
    for mark in np.unique(owner[owner > 0]):
        left, top, width, height = boxes[mark, :4] + (-1, -1, 2, 2)
        window, own = np.s_[top : top + height, left : left + width], owner == mark
        inked, pen = marks[window] == mark, float(pens[seeds][own].min())
        # What a disc a little over two pens wide can reach from the seeds, and the sharp corners that it can't.
        radius = min(1.15 * pen + 0.5, 0.8 * float(cloud.points[seeds, RADIUS][own].min()))
        count, cores = cv2.connectedComponents((_distance(inked) > radius).view(np.uint8))
        seeded = np.zeros(count, bool)
        seeded[cores[y[own] - top, x[own] - left]] = True
        seeded[0] = False
        away = _distance(~seeded[cores]) - radius
        count, rest = cv2.connectedComponents((inked & (away > 1)).view(np.uint8))
        leaves = np.zeros(count, bool)
        leaves[rest[away > 2.5 * pen]] = True
        solid[window] |= inked & ((away <= 1) | ~leaves[rest])
    return solid


def without(ink: Ink, solid: np.ndarray) -> Ink:
    return replace(ink, mask=np.where(solid, 0, ink.mask).astype(np.uint8))


def spread_over(solid: np.ndarray | None) -> np.ndarray:
    """Some points (n, 2) well inside the solid areas."""
    if solid is None:
        return np.empty((0, 2))
    inside = cv2.erode(solid.view(np.uint8), np.ones((3, 3), np.uint8))
    inside = inside if inside.any() else solid.view(np.uint8)
    found = np.flatnonzero(inside)
    rows, columns = np.divmod(found[:: max(len(found) // _SAMPLES, 7) | 1], solid.shape[1])
    return np.column_stack([columns, rows]) + 0.5


def _pen_map(ink: Ink, area: np.ndarray, corner: tuple[int, int], pens: Pens) -> np.ndarray:
    """The pen at each pixel of an area, by a vote among its neighbours, or -1 outside it."""
    labels = np.where(area, 0, -1).astype(np.int8)
    if len(pens.colours) == 1:
        return labels
    inside = cv2.erode(area.view(np.uint8), np.ones((3, 3), np.uint8)).view(bool)
    inside = inside if inside.any() else area
    seen = seen_at(ink, np.argwhere(inside)[:, ::-1] + np.add(corner, 0.5))
    found = np.full(area.shape, -1, np.int8)
    found[inside] = pens.of(shades_of(seen, not ink.grain))
    best, side = np.zeros(area.shape, np.float32), 11 if ink.grain else 3
    for pen in np.unique(found[inside]):
        votes = cv2.blur((found == pen).astype(np.float32), (side, side))
        votes += 1e-3 * cv2.blur(votes, (31, 31)) + 1e-9
        labels[area & (votes > best)], best = pen, np.maximum(best, votes)
    return labels


def outlines(ink: Ink, solid: np.ndarray, pens: Pens) -> Iterator[tuple[int, list[np.ndarray]]]:
    """Each patch of one colour: its pen, and its closed rings in the ink's pixels, the outer one first."""
    from contourpy import contour_generator

    _, areas, boxes, _ = cv2.connectedComponentsWithStats(solid.view(np.uint8))
    for number, (left, top, width, height, size) in enumerate(boxes[1:] + np.array([-1, -1, 2, 2, 0]), 1):
        window = np.s_[top : top + height, left : left + width]
        darkness, area = ink.darkness[window], areas[window] == number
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
