"""Curves as pixels: one drawing in a square, or many on a contact sheet."""

import math
from collections.abc import Sequence

import numpy as np
from PIL import Image

from cloud2curve.curves.bezier import bernstein
from cloud2curve.curves.raster import draw_lines
from cloud2curve.formats.seal import sealed_png

TILE = 160  # px
MOST_COLUMNS = 10


def trace_curves(curves: Sequence[np.ndarray], count: int = 48) -> list[np.ndarray]:
    """Each curve's control points as a polyline of `count` points."""
    bases = {size: bernstein(size - 1, np.linspace(0, 1, count)) for size in {len(curve) for curve in curves}}
    return [bases[len(curve)] @ curve for curve in curves]


def draw_fitted(lines: Sequence[np.ndarray], side: int, pen: float, fill: float = 0.88) -> np.ndarray:
    """Lines centred in a square, their longer side taking `fill` of it. Gives uint8 coverage."""
    points = np.concatenate(lines)
    low, high = points.min(0), points.max(0)
    scale = fill * side / ((high - low).max() or 1)
    return draw_lines([(line - (low + high) / 2) * scale + side / 2 for line in lines], (side, side), pen)


def contact_sheet(drawings: Sequence[Sequence[np.ndarray]], columns: int | None = None) -> bytes:
    """A PNG file of drawings, each given as polylines, in reading order."""
    columns = columns or max(min(len(drawings), MOST_COLUMNS), math.isqrt(len(drawings)))
    sheet = Image.new("L", (columns * TILE, math.ceil(len(drawings) / columns) * TILE), 255)
    for number, lines in enumerate(drawings):
        tile = Image.fromarray(255 - draw_fitted(lines, TILE, 1.8, fill=0.8))
        sheet.paste(tile, (number % columns * TILE, number // columns * TILE))
    return sealed_png(sheet)
