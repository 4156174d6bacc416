"""Answers as one picture: each query, with its photos to the right."""

import contextlib
import math
import os
import textwrap
from collections.abc import Sequence

from PIL import Image, ImageDraw, ImageFont, ImageOps

from cloud2curve.errors import InputError, OptionError
from cloud2curve.formats.files import PathLike
from cloud2curve.formats.seal import sealed_png
from cloud2curve.search.index import read_photo
from cloud2curve.search.photos import Answer
from cloud2curve.search.queries import Query
from cloud2curve.search.rendering import Rendering, render

MAX_ROWS = 100
_COLUMNS = 10  # photos in a row
_TILE, _CAPTION, _GAP = 160, 18, 6  # px
_LETTERS = 26  # that fit under a tile
_QUERY_RENDERING = Rendering(3.3, 0.86)


def check_sheet_name(path: PathLike) -> None:
    if not os.fspath(path).lower().endswith(".png"):
        raise OptionError(f"--sheet writes a PNG: end {path} in .png")


def rows_for(answer: Answer) -> int:
    return math.ceil(len(answer.matches) / _COLUMNS)


def draw_sheet(answers: Sequence[Answer]) -> bytes:
    """A PNG of the first MAX_ROWS rows."""
    rows = [
        (answer.query if start == 0 else None, answer.matches[start : start + _COLUMNS])
        for answer in answers
        for start in range(0, len(answer.matches), _COLUMNS)
    ][:MAX_ROWS]
    across, down = _TILE + _GAP, _TILE + _CAPTION + _GAP
    columns = 1 + max(len(matches) for _, matches in rows)
    sheet = Image.new("RGB", (columns * across + _GAP, len(rows) * down + _GAP), "#eeeeee")
    for row, (query, matches) in enumerate(rows):
        top = _GAP + row * down
        if query is not None:
            _place(sheet, _GAP, top, _query_picture(query), os.path.basename(query.name) if query.lines else "")
        for column, match in enumerate(matches, 1):
            with contextlib.suppress(InputError):  # a photo that has gone since it was ranked leaves a gap
                caption = f"{match.score:.2f} {os.path.basename(match.path)}"
                _place(sheet, _GAP + column * across, top, Image.fromarray(read_photo(match.path)), caption)
    return sealed_png(sheet)


def _query_picture(query: Query) -> Image.Image:
    if query.lines:
        return Image.fromarray(render(query.lines, _QUERY_RENDERING))
    picture = Image.new("L", (_TILE, _TILE), "white")
    words = textwrap.fill(_printable(query.name), 15, max_lines=6)
    ImageDraw.Draw(picture).text((_TILE / 2, _TILE / 2), words, "black", ImageFont.load_default(18), anchor="mm")
    return picture


def _place(sheet: Image.Image, left: int, top: int, picture: Image.Image, caption: str) -> None:
    sheet.paste(ImageOps.pad(picture, (_TILE, _TILE), color="white"), (left, top))
    ImageDraw.Draw(sheet).text((left, top + _TILE + 2), _printable(caption)[:_LETTERS], "black", font_size=11)


def _printable(text: str) -> str:
    return "".join(letter if letter.isprintable() else "?" for letter in text)
