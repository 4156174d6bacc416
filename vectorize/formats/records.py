"""A drawing as versioned JSON: one to a file, or one in each row of an ndjson file."""

import re
from typing import Any

import numpy as np
import orjson

from cloud2curve.drawing import Drawing, Fill, Page, Stroke
from cloud2curve.errors import InputError
from cloud2curve.formats.seal import BLANK_SEAL, seal

FORMAT = "cloud2curve"
VERSION = 1
ROW_KEY = "curves"
MAX_COORDINATE = 1e9
MAX_DECIMALS = 15
_MAX_DEGREE = 64


def to_json(drawing: Drawing) -> bytes:
    record = {"format": FORMAT, "version": VERSION, "seal": BLANK_SEAL} | _to_record(drawing)
    return seal(orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE))


def to_row(drawing: Drawing, fields: dict[str, Any]) -> bytes:
    if ROW_KEY in fields:
        raise InputError(f'the row has a "{ROW_KEY}" field of its own, which the result would replace')
    return orjson.dumps(fields | {ROW_KEY: _to_record(drawing)}, option=orjson.OPT_APPEND_NEWLINE)


def _to_record(drawing: Drawing) -> dict[str, Any]:
    page, decimals = drawing.page, drawing.decimals

    def rounded(value: float) -> float:
        return round(float(value), decimals)

    def curves(stroke: Stroke) -> list[list[list[float]]]:
        points, start, found = (np.asarray(stroke.points, float).round(decimals) + 0.0).tolist(), 0, []
        for degree in stroke.degrees:
            found.append(points[start : start + degree + 1])
            start += degree
        return found or [points]

    return {
        "format": FORMAT,
        "version": VERSION,
        "page": {
            "left": rounded(page.left),
            "top": rounded(page.top),
            "width": rounded(page.width),
            "height": rounded(page.height),
            "millimetres": page.millimetres and [float(side) for side in page.millimetres],
        },
        "decimals": decimals,
        "strokes": [
            {"colour": each.colour, "width": rounded(each.width), "closed": bool(each.closed), "curves": curves(each)}
            for each in drawing.strokes
        ],
        "fills": [{"colour": fill.colour, "rings": [curves(ring) for ring in fill.rings]} for fill in drawing.fills],
    }


def is_record(value: Any) -> bool:
    return isinstance(value, dict) and value.get("format") == FORMAT


def from_record(record: dict[str, Any]) -> Drawing:
    if record.get("version") != VERSION:
        raise InputError(f"this c2c reads version {VERSION} of its JSON, not version {record.get('version')!r}")
    try:
        page, decimals = record["page"], record["decimals"]
        if decimals not in range(MAX_DECIMALS + 1):
            raise ValueError(f"decimals must be 0 to {MAX_DECIMALS}")
        sides = page["millimetres"]
        millimetres = None if sides is None else (_size(sides[0]), _size(sides[1]))
        left, top = _points([[page["left"], page["top"]]])[0].tolist()
        strokes = [
            _stroke(each["curves"], each["colour"], _size(each["width"], zero=True), each["closed"])
            for each in record["strokes"]
        ]
        fills = [
            Fill([_stroke(ring, fill["colour"], 1.0, True) for ring in fill["rings"]], _colour(fill["colour"]))
            for fill in record["fills"]
        ]
        frame = Page(_size(page["width"]), _size(page["height"]), left, top, millimetres)
        return Drawing(strokes, frame, fills, decimals=int(decimals))
    except KeyError as error:
        raise InputError(f"not valid c2c JSON: the field {error} is missing") from None
    except (TypeError, ValueError, IndexError) as error:
        raise InputError(f"not valid c2c JSON: {error}") from None


def _stroke(curves: list[Any], colour: Any, width: float, closed: Any) -> Stroke:
    points = list(curves[0])
    for curve in curves[1:]:
        if curve[0] != points[-1]:
            raise ValueError(f"a curve starts at {curve[0]}, but the one before ends at {points[-1]}")
        points += curve[1:]
    degrees = tuple(len(curve) - 1 for curve in curves if len(curve) > 1)
    if max(degrees, default=0) > _MAX_DEGREE:
        raise ValueError(f"a curve's degree is above {_MAX_DEGREE}")
    if not isinstance(closed, bool):
        raise ValueError(f"closed must be true or false, not {closed!r}")
    return Stroke(_points(points), degrees, width, _colour(colour), closed and points[0] == points[-1])


def _points(pairs: list[Any]) -> np.ndarray:
    points = np.array(pairs, float)
    if points.shape[1:] != (2,) or not np.abs(points).max() <= MAX_COORDINATE:
        raise ValueError(f"a point must be two numbers within ±{MAX_COORDINATE:g}")
    return points


def _size(value: Any, *, zero: bool = False) -> float:
    if not (0 < float(value) <= 4 * MAX_COORDINATE or (zero and value == 0)):
        raise ValueError(f"{value!r} is not a positive size")
    return float(value)


def _colour(value: Any) -> str:
    if not re.fullmatch("#[0-9a-fA-F]{6}", value):
        raise ValueError(f"a colour must look like #1a2b3c, not {value!r}")
    return value.lower()
