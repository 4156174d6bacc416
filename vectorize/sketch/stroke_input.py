"""The one stroke that `fit-stroke` is given, from wherever it is."""

import os
from itertools import islice
from typing import Any, Literal, NamedTuple

import numpy as np
from PIL import Image

from cloud2curve.drawing import Page
from cloud2curve.errors import InputError, OptionError
from cloud2curve.formats.files import IMAGE_SUFFIXES, SKETCH_SUFFIXES, PathLike, has_suffix
from cloud2curve.formats.points import checked_points, parse_points, read_text
from cloud2curve.formats.sketches import read_sketches
from cloud2curve.sketch.checks import check_range
from cloud2curve.sketch.clouds import read_cloud

_LAST_ROW = 10**12


class StrokeInput(NamedTuple):
    points: np.ndarray  # (n, 2), not all the same
    kind: Literal["line", "points", "cloud"]  # known to be joined in order; perhaps in order; in no order
    page: Page | None = None  # an image's


def read_stroke(source: Any, drawing: int = 1, stroke: int | None = None) -> StrokeInput:
    check_range("--drawing", drawing, 1, _LAST_ROW)
    check_range("--stroke", 1 if stroke is None else stroke, 1, _LAST_ROW)
    is_path = isinstance(source, str | os.PathLike)
    if is_path and _is_sketch_file(source):
        found = StrokeInput(_pick(source, drawing, stroke), "line")
    elif drawing != 1 or stroke is not None:
        raise OptionError("--drawing and --stroke choose from a sketch file, and this input is one stroke already")
    elif has_suffix(source, IMAGE_SUFFIXES) if is_path else _is_image(source):
        cloud = read_cloud(source)
        found = StrokeInput(cloud.points, "cloud", cloud.page)
    elif is_path:
        text = read_text(source)
        try:
            found = StrokeInput(parse_points(text), "points")
        except InputError as error:
            raise InputError(f"{source}: {error}") from None
    else:
        found = StrokeInput(checked_points(source), "points")
    if not np.ptp(found.points, axis=0).any():
        raise InputError(f"{source if is_path else 'the stroke'}: a curve needs at least two different points")
    return found


def _is_image(source: Any) -> bool:
    return isinstance(source, Image.Image | bytes) or (
        isinstance(source, np.ndarray) and min(source.shape[:2], default=0) > 3 and source.ndim > 1
    )


def _is_sketch_file(path: PathLike) -> bool:
    if has_suffix(path, (".json",)):
        text = read_text(path)
        return '"drawing"' in text or '"strokes"' in text
    return has_suffix(path, SKETCH_SUFFIXES)


def _pick(path: PathLike, drawing: int, stroke: int | None) -> np.ndarray:
    sketch = next(islice(read_sketches(path), drawing - 1, None), None)
    if sketch is None:
        raise InputError(f"{path}: there is no drawing {drawing}")
    if len(sketch.strokes) < (stroke or 1):
        raise InputError(f"{path}: drawing {drawing} has no stroke {stroke or 1}, only {len(sketch.strokes)}")
    return sketch.strokes[(stroke or 1) - 1]
