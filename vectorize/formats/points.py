"""One stroke's points as people save them: rows of x and y, or a JSON list."""

import csv
import re
import unicodedata
from typing import Any

import numpy as np
import orjson

from cloud2curve.errors import InputError
from cloud2curve.formats.files import PathLike, open_input
from cloud2curve.formats.records import MAX_COORDINATE

MAX_BYTES = 64 << 20
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
_ROWS_SAMPLED = 50


def read_text(path: PathLike) -> str:
    with open_input(path) as file:
        data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise InputError(f"{path}: larger than the limit of {MAX_BYTES >> 20} MiB for one stroke")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text; save it as UTF-8") from None


def parse_points(text: str) -> np.ndarray:
    """The points (n, 2) of a table, or of a JSON list of pairs, of {x, y} objects, or of [xs, ys]."""
    if not text.lstrip().startswith(("[", "{")):
        return checked_points(_parse_table(text))
    try:
        value = orjson.loads(text)
    except orjson.JSONDecodeError as error:
        raise InputError(f"not valid JSON ({error.msg}, on line {error.lineno})") from None
    if isinstance(value, dict):
        value = list(zip(value["x"], value["y"], strict=False)) if _has_columns(value) else value.get("points")
    elif all(isinstance(point, dict) for point in value):
        value = [[point.get("x"), point.get("y")] for point in value]
    return checked_points(value)


def _has_columns(value: dict[str, Any]) -> bool:
    return all(isinstance(value.get(axis), list) for axis in "xy") and len(value["x"]) == len(value["y"])


def checked_points(value: Any) -> np.ndarray:
    try:
        points = np.array(value, float)
    except TypeError, ValueError, OverflowError:
        points = np.empty(())
    if points.size == 0:
        raise InputError("there are no points")
    if points.ndim == 2 and len(points) in (2, 3) and points.shape[1] > len(points):
        points = points.T
    if points.ndim != 2 or points.shape[1] not in (2, 3):
        raise InputError('expected a list of [x, y] pairs, a list of {"x", "y"} objects, or [xs, ys]')
    if not np.abs(points[:, :2]).max() <= MAX_COORDINATE:
        raise InputError(f"a coordinate is missing, or not a number within ±{MAX_COORDINATE:g}")
    return points[:, :2]


def _parse_table(text: str) -> list[list[float]]:
    lines = [
        (number, line)
        for number, line in enumerate(unicodedata.normalize("NFKC", text).replace("−", "-").splitlines(), 1)
        if line.strip()
    ]
    lines = [(number, line) for number, line in lines if not _is_comment(line)]
    separator = _separator([line for _, line in lines[-_ROWS_SAMPLED:]])
    rows = [(number, cells) for number, line in lines if any(cells := _cells(line, separator))]
    first = next((at for at, (_, cells) in enumerate(rows) if len(_numbers(cells)) >= 2), None)
    if first is None:
        raise InputError("no rows of x and y numbers were found")
    while first and len(rows[first - 1][1]) >= 2 and _numbers(rows[first - 1][1]):
        first -= 1  # a broken row must be refused below, not passed over as a header
    header = rows[first - 1][1] if first else []
    body = [(number, cells) for number, cells in rows[first:] if cells != header]
    columns = _columns(header, body)
    width = max(len(header), len(body[0][1]))
    return [_point(cells, columns, width, number, separator) for number, cells in body]


def _is_comment(line: str) -> bool:
    """numpy writes its header behind a #, and a spreadsheet its errors, such as #REF!."""
    if not line.lstrip().startswith("#"):
        return False
    names_axes = {"x", "y"} <= set(re.split(r"[\s,;#]+", line.lower()))
    return not names_axes and not re.match(r"#(N/A|[A-Z/0]+[!?])", line)


def _separator(lines: list[str]) -> str | None:
    """Whichever separator splits the most rows into numbers. None stands for white space."""
    return max((";", "\t", None, ","), key=lambda mark: sum(len(_numbers(_cells(line, mark))) >= 2 for line in lines))


def _cells(line: str, separator: str | None) -> list[str]:
    line = line.strip("\r\n ").removeprefix("# ")
    try:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), []) if separator else line.split()
    except csv.Error as error:
        raise InputError(f"not a table of numbers ({error})") from None
    # With white space as the separator, "1, 2" must not pass for decimal commas.
    return [cell.strip().strip('"') if separator or not cell.endswith(",") else f"{cell} " for cell in cells]


def _numbers(cells: list[str]) -> list[int]:
    return [column for column, cell in enumerate(cells) if _NUMBER.fullmatch(cell)]


def _columns(header: list[str], body: list[tuple[int, list[str]]]) -> list[int]:
    words = [re.split(r"[^a-z]+", name.lower()) for name in header]
    named = [[column for column, name in enumerate(words) if axis in name] for axis in "xy"]
    if all(len(columns) == 1 for columns in named) and named[0] != named[1]:
        return [named[0][0], named[1][0]]
    numeric = sorted({column for _, cells in body[:_ROWS_SAMPLED] for column in _numbers(cells)})
    if len(numeric) > 2:
        raise InputError(
            f"line {body[0][0]} has {len(numeric)} columns of numbers: add a header that names x and y, "
            "and if the commas are decimal, separate the columns by semicolons"
        )
    return numeric if len(numeric) == 2 else [0, 1]


def _point(cells: list[str], columns: list[int], width: int, number: int, separator: str | None) -> list[float]:
    if any(cells[width:]):
        raise InputError(f"line {number} has {len(cells)} columns, where {width} were expected")
    point = []
    for axis, column in zip("xy", columns, strict=True):
        cell = cells[column] if column < len(cells) else ""
        if not _NUMBER.fullmatch(cell):
            raise InputError(f"line {number}: {axis} is {f'{cell[:40]!r}, not a number' if cell else 'missing'}")
        if separator == "," and "," in cell and re.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}", cell):
            raise InputError(f"line {number}: {cell!r} could be a decimal or thousands; write it with a point")
        point.append(float(cell.replace(",", ".")))
    return point
