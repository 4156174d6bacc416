"""Drawing a sketch's lines as the picture that the backbone reads."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d

from cloud2curve.curves.polyline import length, resample
from cloud2curve.curves.raster import draw_lines

SIDE = 224  # px; a backbone of another size resizes the picture like any photo


class Rendering(NamedTuple):
    pen: float  # px
    fill: float  # the share of the picture's side that the sketch's longer side takes
    mirrored: bool = False
    smoothing: float = 0.0  # px along the line; it rounds the corners that simplifying or a mouse leaves


# Each misleads the backbone in its own way, so their mean is a better query than any one of them.
RENDERINGS = (Rendering(1.7, 0.86), Rendering(3.3, 0.86, mirrored=True), Rendering(4.0, 0.8, smoothing=2.8))


def render(lines: Sequence[np.ndarray], rendering: Rendering) -> np.ndarray:
    """Black lines centred on white, uint8 (SIDE, SIDE), whatever their own position and size."""
    points = np.concatenate(lines)
    low, high = points.min(axis=0), points.max(axis=0)
    scale = SIDE * rendering.fill / (float((high - low).max()) or 1.0)
    stretch = np.array([-scale if rendering.mirrored else scale, scale])
    placed = [(line - (low + high) / 2) * stretch + SIDE / 2 for line in lines]
    if rendering.smoothing:
        placed = [_smooth(line, rendering.smoothing) for line in placed]
    return 255 - draw_lines(placed, (SIDE, SIDE), rendering.pen)


def _smooth(line: np.ndarray, deviation: float) -> np.ndarray:
    pixels = length(line)
    if pixels <= 2 * deviation:  # a dot or a tick would shrink to nothing
        return line
    return gaussian_filter1d(resample(line, int(pixels) + 2), deviation, axis=0, mode="nearest")
