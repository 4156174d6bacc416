"""Dots: marks too short to have a direction."""

import numpy as np

from cloud2curve.trace.cloud import ALONG, FIRST, LAST, PEAK, RADIUS, Cloud
from cloud2curve.trace.ink import Ink
from cloud2curve.trace.join import Lines

_LONGEST = 0.7  # radii, plus a pixel, of centreline


def split_dots(ink: Ink, cloud: Cloud, colours: np.ndarray) -> tuple[Cloud, np.ndarray, Lines | None]:
    """The cloud and its points' colours without the dots, and the dots as lines of one point."""
    first = cloud.edges[:, FIRST]
    lengths = np.bincount(cloud.marks, cloud.points[cloud.edges[:, LAST], ALONG])
    is_dot = lengths[cloud.marks] < _LONGEST * cloud.points[first, RADIUS] + 1
    if not is_dot.any():
        return cloud, colours, None
    is_dot = (np.bincount(cloud.marks, is_dot) > 0)[cloud.marks]
    at = first[is_dot][np.unique(cloud.marks[is_dot], return_index=True)[1]]
    seeds = cloud.points[at]
    # The centre of mass and the area of the ink around each, on a grid that fits its size.
    step = np.ceil((1.4 * seeds[:, RADIUS] + 1.5) / 7).astype(int)[:, None]
    x, y = (seeds[:, axis, None].astype(int) + step * np.arange(-7, 8) for axis in range(2))
    height, width = ink.darkness.shape
    cover = (
        ink.darkness[y.clip(0, height - 1)[:, :, None], x.clip(0, width - 1)[:, None, :]] / seeds[:, PEAK, None, None]
    )
    near = np.hypot((y + 0.5 - seeds[:, 1:2])[:, :, None], (x + 0.5 - seeds[:, :1])[:, None, :])
    cover = np.minimum(cover, 1) * (near < 1.4 * seeds[:, RADIUS, None, None] + 1.5) + 1e-9
    area = cover.sum(axis=(1, 2))
    centres = (
        np.column_stack([(cover.sum(axis=1) * x).sum(axis=1), (cover.sum(axis=2) * y).sum(axis=1)]) / area[:, None]
    )
    widths = 2 * step[:, 0] * np.sqrt(area / np.pi)
    dots = Lines(centres + 0.5, np.arange(len(at) + 1), widths, seeds[:, PEAK], colours[at])
    return cloud.only(~is_dot), colours[np.repeat(~is_dot, cloud.sizes)], dots
