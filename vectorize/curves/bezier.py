"""Points on Bézier curves of any degree."""

from functools import lru_cache
from math import ceil, comb

import numpy as np

from cloud2curve.curves.polyline import length
from cloud2curve.drawing import Stroke


def bernstein(degree: int, t: np.ndarray) -> np.ndarray:
    """The weight of each control point at each t: (len(t), degree + 1)."""
    index = np.arange(degree + 1)
    t = np.asarray(t, float)[:, None]
    return np.array([comb(degree, i) for i in range(degree + 1)]) * t**index * (1 - t) ** (degree - index)


@lru_cache(maxsize=1024)
def _even_steps(degree: int, steps: int) -> np.ndarray:
    return bernstein(degree, np.arange(1, steps + 1) / steps)


def flatten(stroke: Stroke, step: float = 1.0) -> np.ndarray:
    """The stroke as a polyline (n, 2), with points about `step` apart or nearer."""
    parts = [_even_steps(len(curve) - 1, max(1, ceil(length(curve) / step))) @ curve for curve in stroke.curves()]
    return np.concatenate([stroke.points[:1], *parts])
