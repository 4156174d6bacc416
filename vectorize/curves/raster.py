"""Drawing polylines with a round pen."""

import math
from collections.abc import Sequence

import numpy as np

from cloud2curve.curves.jit import kernel
from cloud2curve.curves.polyline import pack

_PIECE = 12.0  # px; long edges are drawn in pieces, so that the box searched around each stays small


def draw_lines(lines: Sequence[np.ndarray], shape: tuple[int, int], width: float | np.ndarray) -> np.ndarray:
    """The share of each pixel that the pen covers, as uint8 (H, W). `width` is one number, or one for every point."""
    points, starts = pack(lines)
    coverage = np.zeros(shape, np.uint8)
    _draw(points, starts, np.full(len(points), 0.5) * width, coverage)
    return coverage


@kernel
def _draw(points: np.ndarray, starts: np.ndarray, radii: np.ndarray, coverage: np.ndarray) -> None:
    height, width = coverage.shape
    for line in range(len(starts) - 1):
        for i in range(starts[line], starts[line + 1]):
            j = min(i + 1, starts[line + 1] - 1)
            dx, dy = points[j, 0] - points[i, 0], points[j, 1] - points[i, 1]
            pieces = int(math.sqrt(dx * dx + dy * dy) / _PIECE) + 1
            dx, dy = dx / pieces, dy / pieces
            radius, inverse = radii[i], 1 / max(dx * dx + dy * dy, 1e-12)
            for piece in range(pieces):
                ax, ay = points[i, 0] + piece * dx, points[i, 1] + piece * dy
                left, right = int(min(ax, ax + dx) - radius - 0.5), int(max(ax, ax + dx) + radius + 1.5)
                top, bottom = int(min(ay, ay + dy) - radius - 0.5), int(max(ay, ay + dy) + radius + 1.5)
                for y in range(max(top, 0), min(bottom, height)):
                    for x in range(max(left, 0), min(right, width)):
                        px, py = x + 0.5 - ax, y + 0.5 - ay
                        t = min(max((px * dx + py * dy) * inverse, 0.0), 1.0)
                        away = math.sqrt((px - t * dx) ** 2 + (py - t * dy) ** 2)
                        share = min(away + 0.5, radius) - max(away - 0.5, -radius)
                        coverage[y, x] = max(coverage[y, x], int(255 * min(share, 1.0) + 0.5))
