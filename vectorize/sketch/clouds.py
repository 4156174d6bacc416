"""An image or a sketch as the point cloud that the whole-sketch model reads."""

from __future__ import annotations

import math
import os
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

from cloud2curve.curves.jit import kernel
from cloud2curve.curves.polyline import densify, length
from cloud2curve.drawing import Page
from cloud2curve.errors import InputError
from cloud2curve.formats.files import SKETCH_SUFFIXES, has_suffix
from cloud2curve.formats.images import Picture, read_pictures
from cloud2curve.formats.sketches import Sketch, read_sketches
from cloud2curve.options import Options
from cloud2curve.sketch.pieces import Frame

if TYPE_CHECKING:
    from cloud2curve.formats.images import ImageSource

BITMAP_SIDE = 64  # px; the skeleton of an image no larger would be a few dozen steps, so it is enlarged first
ENLARGED_SIDE = 112
BORDER = 40  # px of paper around it
INK_SHARE = 0.3  # of a bitmap's strongest ink; a brush's thin joins are faint
FAINTEST = 16  # grey levels
SPACING = 0.008  # radii between the points taken along a sketch's strokes
MOST_POINTS = 200_000  # along a sketch's strokes, however long they are


@dataclass(frozen=True, eq=False)
class Cloud:
    points: np.ndarray  # (n, 2) in the input's coordinates, and empty for a blank input
    page: Page
    pen: float


def cloud_of(source: Picture | Sketch, options: Options | None = None) -> Cloud:
    if isinstance(source, Sketch):
        if not source.strokes:
            return Cloud(np.empty((0, 2)), *source.frame())
        radius = Frame.around(np.concatenate(source.strokes)).radius
        step = max(SPACING * radius, sum(map(length, source.strokes)) / MOST_POINTS)
        points = np.concatenate([densify(stroke, step) for stroke in source.strokes])
        return Cloud(points, *source.frame(margin=0.1 * radius))  # a look-alike may stray beyond the original

    from cloud2curve.trace.pipeline import find_cloud

    options = options or Options()
    height, width = source.pixels.shape[:2]
    if max(height, width) > BITMAP_SIDE:
        found = np.asarray(find_cloud(source, options), float)
    else:
        zoom = math.ceil(ENLARGED_SIDE / max(height, width))
        found = find_cloud(_binarised(source, zoom, options), Options(polarity="dark", speck=zoom, keep_ruling=True))
        found = (found - np.array([BORDER, BORDER, 0.0])) / zoom
    return Cloud(found[:, :2], Page(width, height), float(np.median(found[:, 2])) if len(found) else 1.0)


def _binarised(bitmap: Picture, zoom: int, options: Options) -> Picture:
    """A tiny image enlarged, as black on white. Its lines are so thick for its size that they'd pass for shadows."""
    image = Image.fromarray(bitmap.pixels).convert("F")
    grey = np.asarray(image.resize((image.width * zoom, image.height * zoom), Image.Resampling.BICUBIC))
    ink = grey - np.median(np.concatenate([grey[0], grey[-1], grey[:, 0], grey[:, -1]]))
    light = ink.max() > -ink.min() if options.polarity == "auto" else options.polarity == "light"
    ink = ink if light else -ink
    threshold = max(INK_SHARE * ink.max() / options.sensitivity, FAINTEST)
    return Picture(np.pad(np.where(ink > threshold, 0, 255).astype(np.uint8), BORDER, constant_values=255))


def read_cloud(source: ImageSource | Sketch) -> Cloud:
    """The cloud of an image's first page, or of a sketch file's first drawing."""
    name = str(source) if isinstance(source, str | os.PathLike) else "the input"
    first: Picture | Sketch | None
    if isinstance(source, Sketch):
        first = source
    elif isinstance(source, str | os.PathLike) and has_suffix(source, SKETCH_SUFFIXES):
        first = next(read_sketches(source), None)
    else:
        first = next(read_pictures(source))
    if first is None or not len((cloud := cloud_of(first)).points):
        raise InputError(f"{name}: there is no drawing in it")
    return cloud


def spread(points: np.ndarray, count: int) -> np.ndarray:
    """At most `count` of the points, each the farthest from those before. The points' order makes no difference."""
    points = np.unique(points, axis=0)
    return points[_farthest_first(np.ascontiguousarray(points.T), min(count, len(points)))]


@kernel
def _farthest_first(planar: np.ndarray, count: int) -> np.ndarray:
    xs, ys = planar[0], planar[1]
    chosen, gaps = np.zeros(count, np.int64), np.full(len(xs), np.inf)
    for number in range(1, count):
        x, y = xs[chosen[number - 1]], ys[chosen[number - 1]]
        for p in range(len(xs)):
            gaps[p] = min(gaps[p], (xs[p] - x) ** 2 + (ys[p] - y) ** 2)
        widest = -1.0
        for p in range(len(xs)):
            if gaps[p] > widest:
                widest, chosen[number] = gaps[p], p
    return chosen
