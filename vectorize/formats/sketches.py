"""Drawings whose strokes are known: Quick, Draw! ndjson and .bin, Sketch-RNN .npz, and c2c's own JSON."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import orjson

from cloud2curve.drawing import Drawing, Page
from cloud2curve.errors import InputError
from cloud2curve.formats.files import PathLike
from cloud2curve.formats.records import MAX_COORDINATE, ROW_KEY, from_record, is_record
from cloud2curve.formats.rows import BIN_COUNT, BIN_HEADER, Row, read_rows

_PEN_SHARE = 1 / 128  # of the longer side: 2 units for a simplified Quick, Draw! doodle
_TOLERANCE_SHARE = (
    1 / 256
)  # of the page's longer side: about a unit for the same, and above a mouse's jitter in raw ones


@dataclass(frozen=True, eq=False)
class Sketch:
    """A drawing's pen strokes as polylines, in the order and direction that they were drawn."""

    strokes: list[np.ndarray]  # each (n, 2) float64, x then y, with n of at least 1
    fields: dict[str, Any] = field(default_factory=dict)  # the row's other fields, such as "word"

    def frame(self, margin: float = 0.0) -> tuple[Page, float]:
        """A page around the strokes with room for the pen and `margin`, and a pen width that suits their size."""
        if not self.strokes:
            return Page(1, 1), 1.0
        x, y = np.concatenate(self.strokes).T
        left, top = float(x.min()), float(y.min())
        width, height = float(x.max()) - left, float(y.max()) - top
        pen = float(f"{max(width, height) * _PEN_SHARE:.2g}") or 1.0
        margin += 2 * pen
        return Page(width + 2 * margin, height + 2 * margin, left - margin, top - margin), pen


def default_tolerance(page: Page) -> float:
    """How closely to fit a sketch whose units could be anything."""
    return _TOLERANCE_SHARE * max(page.width, page.height)


def read_sketches(path: PathLike) -> Iterator[Sketch]:
    """Stream a file's drawings. The first bad row raises; `read_rows` and `parse_row` let a caller go on."""
    for row in read_rows(path):
        content, fields = parse_row(row)
        yield content if isinstance(content, Sketch) else Sketch(polylines(content), fields)


def polylines(drawing: Drawing) -> list[np.ndarray]:
    """A drawing's strokes, flattened finely for its size."""
    from cloud2curve.curves.bezier import flatten

    step = min(1.0, max(drawing.page.width, drawing.page.height) / 256)
    step = max(step, max(drawing.page.width, drawing.page.height) / 65536)
    return [flatten(stroke, step) for stroke in drawing.strokes]


def parse_row(row: Row) -> tuple[Sketch | Drawing, dict[str, Any]]:
    """A row's strokes, or its curves if c2c wrote it, and its other fields."""
    try:
        if row.kind == "json":
            return _parse_json(row.data)
        sketch = _parse_bin(row.data) if row.kind == "bin" else _parse_offsets(row.data)
        return sketch, sketch.fields
    except InputError as error:
        raise InputError(f"{row.name}: {error}") from None


def _parse_json(text: bytes) -> tuple[Sketch | Drawing, dict[str, Any]]:
    try:
        fields = orjson.loads(text)
    except orjson.JSONDecodeError as error:
        raise InputError(f"not valid JSON ({error.msg}, at character {error.pos + 1})") from None
    if not isinstance(fields, dict):
        raise InputError('a row must be a JSON object with a "drawing" field')
    if is_record(fields):
        return from_record(fields), {}
    if is_record(fields.get(ROW_KEY)):
        return from_record(fields.pop(ROW_KEY)), fields
    strokes = fields.pop("drawing", None)
    if not isinstance(strokes, list):
        raise InputError('no "drawing" field with a list of strokes')
    lines = [_parse_stroke(stroke, number) for number, stroke in enumerate(strokes, 1)]
    return Sketch(_checked([line for line in lines if len(line)]), fields), fields


def _parse_stroke(stroke: Any, number: int) -> np.ndarray:
    try:
        if len(stroke) in (2, 3) and len(stroke[0]) == len(stroke[1]):
            line = np.empty((len(stroke[0]), 2))
            if isinstance(stroke[0], list) and isinstance(stroke[1], list):
                line[:, 0], line[:, 1] = stroke[:2]
                return line
    except TypeError, ValueError, KeyError:
        pass
    raise InputError(f"stroke {number} must be [xs, ys] or [xs, ys, times], with as many numbers in xs as in ys")


def _checked(lines: list[np.ndarray]) -> list[np.ndarray]:
    if lines and not np.abs(np.concatenate(lines)).max() <= MAX_COORDINATE:
        raise InputError(f"a coordinate is not a number between -{MAX_COORDINATE:g} and {MAX_COORDINATE:g}")
    return lines


def _parse_bin(data: bytes) -> Sketch:
    key, country, recognized, time, strokes = BIN_HEADER.unpack_from(data)
    lines, at = [], BIN_HEADER.size
    for _ in range(strokes):
        (count,) = BIN_COUNT.unpack_from(data, at)
        at += BIN_COUNT.size
        if count:
            lines.append(np.frombuffer(data, np.uint8, 2 * count, at).reshape(2, count).T.astype(float, order="C"))
        at += 2 * count
    fields = {"key_id": str(key), "countrycode": country.decode("latin1"), "recognized": bool(recognized)}
    return Sketch(lines, fields | {"timestamp": time})


def _parse_offsets(offsets: Any) -> Sketch:
    try:
        steps = np.asarray(offsets, float)
    except TypeError, ValueError:
        steps = np.empty(0)
    if steps.shape[1:] != (3,):
        raise InputError("a drawing must be rows of dx, dy and lift")
    lines = np.split(steps[:, :2].cumsum(axis=0), np.flatnonzero(steps[:, 2]) + 1)
    return Sketch(_checked([line for line in lines if len(line)]))
