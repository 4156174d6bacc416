"""A result with a small copy of its input, and the preview picture that sets them side by side."""

import io
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image

from cloud2curve.drawing import Drawing
from cloud2curve.formats.images import Picture
from cloud2curve.formats.seal import sealed_png
from cloud2curve.formats.sketches import Sketch, polylines

# Far apart in hue, and each dark enough to show on white.
PALETTE = ("#e6194b", "#2a6fdb", "#1a9e55", "#f58231", "#911eb4", "#009eb3", "#d633b8", "#8a5a1e", "#8a9a00", "#22227a")
FILL_GREY = "#b9bec7"

_LARGEST_SIDE = 1600  # pixels
_SMALLEST_SIDE = 512
_GAP = 12
_PREVIEW_PEN = 2.0


@dataclass(frozen=True, eq=False)
class View:
    drawing: Drawing
    jpeg: bytes  # the input, covering the drawing's page


def make_view(source: Picture | Sketch | Drawing, drawing: Drawing) -> View:
    if isinstance(source, Picture):
        pixels = source.pixels
    else:
        lines = source.strokes if isinstance(source, Sketch) else polylines(source)
        pixels = 255 - _coverage(lines, drawing, _fitted(drawing, _SMALLEST_SIDE))
    image, file = Image.fromarray(pixels), io.BytesIO()
    image.thumbnail((_LARGEST_SIDE, _LARGEST_SIDE), Image.Resampling.BILINEAR, reducing_gap=1.0)
    image.save(file, "JPEG", quality=80)
    return View(drawing, file.getvalue())


def to_preview(views: Sequence[View]) -> bytes:
    """A PNG with a row for each view: the input, then the result with each stroke in its own colour."""
    rows = [_pair(view) for view in views]
    size = max(2 * left.width for left, _ in rows) + _GAP, sum(left.height + _GAP for left, _ in rows) - _GAP
    sheet, top = Image.new("RGB", size, FILL_GREY), 0
    for left, right in rows:
        sheet.paste(left, (0, top))
        sheet.paste(right, (left.width + _GAP, top))
        top += left.height + _GAP
    return sealed_png(sheet)


def _pair(view: View) -> tuple[Image.Image, Image.Image]:
    import cv2

    drawing, source = view.drawing, Image.open(io.BytesIO(view.jpeg))
    size = _fitted(drawing, max(_SMALLEST_SIDE, *source.size))
    result, solid = Image.new("RGB", size, "white"), np.zeros(size[::-1], np.uint8)
    for fill in drawing.fills:
        rings = _in_pixels(polylines(Drawing(fill.rings, drawing.page)), drawing, size)
        cv2.fillPoly(solid, [ring.astype(np.int32) for ring in rings], (255,))
    result.paste(FILL_GREY, mask=Image.fromarray(solid))
    lines = polylines(drawing)
    for first, colour in enumerate(PALETTE[: len(lines)]):
        result.paste(colour, mask=Image.fromarray(_coverage(lines[first :: len(PALETTE)], drawing, size)))
    return source.resize(size, Image.Resampling.BILINEAR), result


def _fitted(drawing: Drawing, side: int) -> tuple[int, int]:
    scale = side / max(drawing.page.width, drawing.page.height)
    return max(1, round(drawing.page.width * scale)), max(1, round(drawing.page.height * scale))


def _in_pixels(lines: list[np.ndarray], drawing: Drawing, size: tuple[int, int]) -> list[np.ndarray]:
    page = drawing.page
    return [(line - (page.left, page.top)) * (size[0] / page.width, size[1] / page.height) for line in lines]


def _coverage(lines: list[np.ndarray], drawing: Drawing, size: tuple[int, int]) -> np.ndarray:
    from cloud2curve.curves.raster import draw_lines

    return draw_lines(_in_pixels(lines, drawing, size), size[::-1], _PREVIEW_PEN)
