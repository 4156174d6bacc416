"""Reading queries: sketch files as they are, and images of drawings through the tracer."""

import itertools
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from cloud2curve.drawing import Drawing
from cloud2curve.errors import InputError
from cloud2curve.formats.files import IMAGE_SUFFIXES, NDJSON_SUFFIXES, SKETCH_SUFFIXES, PathLike, find_files, has_suffix
from cloud2curve.formats.images import ImageSource, Picture, read_pictures
from cloud2curve.formats.rows import read_rows
from cloud2curve.formats.sketches import Sketch, parse_row, polylines
from cloud2curve.options import Options

QuerySource = ImageSource | Sketch | Drawing
OnError = Callable[[InputError], None]


@dataclass(frozen=True, eq=False)
class Query:
    """A drawing's lines, or words."""

    name: str  # the file's path, or the words
    lines: list[np.ndarray] | None = None
    number: int | None = None  # of the drawing, from 1, in a file that holds several


def read_queries(source: QuerySource, on_error: OnError) -> Iterator[Query]:
    """Every drawing in a file, a folder or a value. One that can't be used goes to `on_error`, and the rest go on."""
    name = os.fspath(source) if isinstance(source, str | os.PathLike) else "query"
    try:
        if isinstance(source, str | os.PathLike) and os.path.isdir(source):
            paths = list(find_files(source, IMAGE_SUFFIXES + NDJSON_SUFFIXES, on_error))
            if not paths:
                raise InputError(f"{name}: no images or ndjson files in this folder")
            for path in paths:
                yield from read_queries(path, on_error)
            return
        contents = _contents(source, name, on_error)
        first = list(itertools.islice(contents, 2))
        if not first:
            raise InputError(f"{name}: no drawings in this file")
        for number, (where, content) in enumerate(itertools.chain(first, contents), 1):
            if content is not None and (lines := lines_of(content)):
                yield Query(name, lines, number if len(first) > 1 else None)
            elif content is not None:
                on_error(InputError(f"{where}: the drawing is blank"))
    except InputError as error:
        on_error(error)


def lines_of(content: Sketch | Drawing | Picture) -> list[np.ndarray]:
    """What the pen drew, without paper, light or colour. A solid area counts by its outline, as in a doodle."""
    if isinstance(content, Sketch):
        return content.strokes
    if isinstance(content, Picture):
        from cloud2curve.trace.pipeline import trace

        content = trace(content, Options(device="cpu"))
    rings = [ring for fill in content.fills for ring in fill.rings]
    return polylines(Drawing(content.strokes + rings, content.page))


def _contents(
    source: QuerySource, name: str, on_error: OnError
) -> Iterator[tuple[str, Sketch | Drawing | Picture | None]]:
    if isinstance(source, Sketch | Drawing):
        yield name, source
    elif isinstance(source, str | os.PathLike) and has_suffix(source, SKETCH_SUFFIXES):
        yield from _rows(source, on_error)
    else:
        yield from ((name, picture) for picture in read_pictures(source, name))


def _rows(path: PathLike, on_error: OnError) -> Iterator[tuple[str, Sketch | Drawing | None]]:
    """A bad row keeps its place, so that the drawings after it keep their numbers."""
    for row in read_rows(path):
        try:
            content = parse_row(row)[0]
        except InputError as error:
            on_error(error)
            content = None
        yield row.name, content
