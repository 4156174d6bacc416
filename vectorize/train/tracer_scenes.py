"""Known strokes, drawn with many pens on many papers."""

import os
from collections.abc import Iterator
from functools import cache
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from cloud2curve.curves.bezier import bernstein
from cloud2curve.curves.polyline import densify
from cloud2curve.curves.raster import draw_lines
from cloud2curve.formats.files import SKETCH_SUFFIXES, find_files
from cloud2curve.formats.sketches import read_sketches
from cloud2curve.train.tracer_geometry import Lines, Random

_SPARSE = 0.035  # of the drawing's size: with points this far apart, a stroke was simplified
_KEPT_CORNER = np.cos(np.radians(65))
_LARGEST = 760  # px
_TILE = 1024  # px of stored noise


def drawings_in(source: str | os.PathLike[str], most: int) -> Iterator[Lines]:
    """The drawings that have some extent, in a stroke file or a folder. Each file gives its share of `most`."""
    files = list(find_files(Path(source), SKETCH_SUFFIXES)) if Path(source).is_dir() else [Path(source)]
    for file in files:
        for sketch in islice(read_sketches(file), max(1, most // len(files))):
            if sketch.strokes and np.ptp(np.concatenate(sketch.strokes), axis=0).max() > 0:
                yield [(line - sketch.strokes[0][0]).astype(np.float32) for line in sketch.strokes]


def _through(line: np.ndarray) -> np.ndarray:
    """A smooth curve through a simplified stroke's points, that keeps its sharp corners."""
    steps = np.diff(line, axis=0)
    sizes = np.hypot(*steps.T)[:, None] + 1e-9
    ways = steps / sizes
    shared = (ways[:-1] * sizes[1:] + ways[1:] * sizes[:-1]) / (sizes[1:] + sizes[:-1])
    gentle = ((ways[:-1] * ways[1:]).sum(axis=1) > _KEPT_CORNER)[:, None]
    leaving, arriving = ways.copy(), ways.copy()
    leaving[1:], arriving[:-1] = np.where(gentle, shared, ways[1:]), np.where(gentle, shared, ways[:-1])
    # A long edge beside a short one was straight, and bends only near the short one.
    around = np.vstack([sizes[:1], sizes, sizes[-1:]])
    out, back = np.minimum(sizes, 1.5 * around[:-2]) / 3, np.minimum(sizes, 1.5 * around[2:]) / 3
    control = np.stack([line[:-1], line[:-1] + out * leaving, line[1:] - back * arriving, line[1:]], axis=1)
    return np.vstack([line[:1], (bernstein(3, np.arange(1, 9) / 8) @ control).reshape(-1, 2)])


def as_drawn(lines: Lines, rng: Random) -> Lines:
    """Recorded strokes as the hand moved: without the device's staircase, or the corners that simplifying leaves."""
    lines = [line.astype(float) for line in lines]
    points = np.concatenate(lines)
    size = max(float(np.ptp(points, axis=0).max()), 1e-9)
    steps = np.concatenate([np.hypot(*np.diff(line, axis=0).T) for line in lines])
    if len(steps) and np.median(steps) > _SPARSE * size:
        lines = [_through(line) if len(line) > 2 else line for line in lines]
    step = size / 500
    blur = rng.uniform(1, 3)
    return [cv2.GaussianBlur(densify(line, step), (1, 15), blur, borderType=cv2.BORDER_REPLICATE) for line in lines]


def reshaped(lines: Lines, rng: Random) -> Lines:
    """Mirrored, turned and stretched. Most stay upright, since hands have habits that are worth learning."""
    angle = rng.uniform(0, 2 * np.pi) if rng.random() < 0.15 else rng.normal(0, 0.08) * (rng.random() < 0.5)
    stretch = np.exp(rng.normal(0, 0.1) * (rng.random() < 0.7)) * (-1 if rng.random() < 0.15 else 1)
    matrix = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]]) * [[stretch], [1]]
    return [line @ matrix for line in lines]


def placed(lines: Lines, side: float, margin: float) -> tuple[Lines, tuple[int, int]]:
    """The lines scaled to `side` pixels, with points a pixel apart, and the shape of an image that holds them."""
    points = np.concatenate(lines)
    low, extent = points.min(axis=0), np.ptp(points, axis=0)
    scale = side / max(extent.max(), 1e-9)
    width, height = (extent * scale + 2 * margin + 1).astype(int)
    return [densify((line - low) * scale + margin, 1.0) for line in lines], (height, width)


@cache
def _tile(blur: float) -> np.ndarray:
    noise = np.random.default_rng(0).standard_normal((_TILE, _TILE), np.float32)
    if blur > 2:
        noise = cv2.resize(
            noise[: int(_TILE / blur / 2), : int(_TILE / blur / 2)], noise.shape, interpolation=cv2.INTER_CUBIC
        )
    elif blur:
        noise = cv2.GaussianBlur(noise, (0, 0), blur)
    return noise / noise.std()


def _noise(shape: tuple[int, ...], blur: float, rng: Random) -> np.ndarray:
    top, left = rng.integers(_TILE - shape[0]), rng.integers(_TILE - shape[1])
    return _tile(blur)[top : top + shape[0], left : left + shape[1]]


def _widths(lines: Lines, pen: float, rng: Random) -> np.ndarray:
    """A width for every point: one pen, several, or a brush that swells and tapers."""
    style = rng.random()
    if style < 0.78:
        return np.full(sum(map(len, lines)), pen)
    widths = []
    for line in lines:
        width = np.full(len(line), pen * (rng.choice([0.55, 1, 1, 1.6]) if style < 0.92 else 1))
        if style > 0.86:
            along = np.arange(len(line))
            width *= 1 + rng.uniform(0, 0.35) * np.sin(along / pen / rng.uniform(2, 12) + rng.uniform(0, 7))
            width *= np.clip(0.45 + np.minimum(along, along[::-1]) / pen / rng.uniform(0.5, 12), 0, 1)
        widths.append(np.maximum(width, 1))
    return np.concatenate(widths)


def _on_paper(coverage: np.ndarray, rng: Random) -> np.ndarray:
    """Pencil or ink, scanned or photographed."""
    shape, pencil = coverage.shape, rng.random() < 0.55
    ink = cv2.GaussianBlur(coverage.astype(np.float32), (0, 0), rng.uniform(0.4, 0.8 if pencil else 1.4))
    pressure = rng.uniform(0.3, 0.7) if pencil else rng.uniform(0.5, 0.95)
    ink *= np.clip(pressure + rng.uniform(0.04, 0.16 if pencil else 0.06) * _noise(shape, 16, rng), 0.13, 1) / 255
    if pencil:
        ink *= np.maximum(1 + rng.uniform(0.1, 0.45) * _noise(shape, float(rng.choice([0.6, 0.9])), rng), 0)
    grey = rng.uniform(150, 245) * (
        1 - ink + rng.uniform(0.005, 0.02) * _noise(shape, float(rng.choice([0, 0.6])), rng)
    )
    pixels = np.clip(grey, 0, 255).astype(np.uint8)
    if rng.random() < 0.5:
        return pixels
    _, jpeg = cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(60, 95))])
    return np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_GRAYSCALE))


def depict(lines: Lines, rng: Random) -> tuple[np.ndarray, Lines, float]:
    """An image of the lines, the lines in its pixels, and the pen's width."""
    boldness = np.exp(rng.uniform(np.log(0.004), np.log(0.03 if rng.random() < 0.92 else 0.09)))
    pen = rng.uniform(2, 6) if rng.random() < 0.8 else rng.uniform(1.1, 14)
    pen = min(max(pen, 260 * boldness * rng.uniform(0.5, 2)), _LARGEST * boldness, 16.0)
    lines, shape = placed(lines, pen / boldness, 2 * pen + 8 + rng.random())
    coverage = draw_lines(lines, shape, _widths(lines, pen, rng))
    medium = rng.random()
    if medium < 0.02 or medium > 0.92:  # some of the lines in a paler pen
        dark = draw_lines(lines[::2], shape, pen * rng.uniform(1, 1.7))
        coverage = np.maximum(cv2.convertScaleAbs(coverage, alpha=rng.uniform(0.2, 0.8)), dark)
    if medium < 0.25:
        return _on_paper(coverage, rng), lines, pen
    return (np.where(coverage < 128, 255, 0).astype(np.uint8) if medium < 0.3 else 255 - coverage), lines, pen
