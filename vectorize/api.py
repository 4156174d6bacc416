"""One source in, its drawings out: which path a picture, a sketch or finished curves take."""

import itertools
import os
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from cloud2curve.drawing import Drawing, Stroke
from cloud2curve.errors import InputError
from cloud2curve.formats.files import SKETCH_SUFFIXES, has_suffix
from cloud2curve.formats.images import ImageSource, Picture, read_pictures
from cloud2curve.formats.rows import read_rows
from cloud2curve.formats.sketches import Sketch, default_tolerance, parse_row, polylines
from cloud2curve.options import Options

Content = Picture | Sketch | Drawing
Source = ImageSource | Content

# Each stage is imported where it is first needed: a refused image waits for no compiler, and a sketch for no network.


def vectorize(source: Source, options: Options | None = None, **settings: Any) -> Drawing:
    """The pen strokes of one drawing.

    `source` is a path, an image file's bytes, a Pillow image or an array. `settings` are fields of `Options`.
    """
    options = (options or Options()).but(**settings)
    first, *more = itertools.islice(_read(source), 2)
    if more:
        name = source if isinstance(source, str | os.PathLike) else "the image"
        raise InputError(f"{name} holds several drawings: use vectorize_all")
    return to_drawing(first, options)


def vectorize_all(source: Source, options: Options | None = None, **settings: Any) -> Iterator[Drawing]:
    """Each page of a TIFF or each row of a sketch file, one at a time."""
    options = (options or Options()).but(**settings)
    return (to_drawing(content, options) for content in _read(source))


def _read(source: Source) -> Iterator[Content]:
    if isinstance(source, Content):
        yield source
    elif isinstance(source, str | os.PathLike) and has_suffix(source, SKETCH_SUFFIXES):
        yield from (parse_row(row)[0] for row in read_rows(source))
    else:
        yield from read_pictures(source)


def to_drawing(content: Content, options: Options) -> Drawing:
    from cloud2curve.finish import finish, keep_on_page

    if isinstance(content, Drawing):
        drawing = _refit(content, options)
    elif isinstance(content, Sketch) and not content.strokes:
        drawing = Drawing([], content.frame()[0], notes=("the drawing has no strokes",))
    elif model_kind(options.model) == "sketch":
        from cloud2curve.sketch.inference import vectorize_sketch

        drawing = vectorize_sketch(content, options)
    elif isinstance(content, Picture):
        from cloud2curve.trace.pipeline import trace

        drawing = trace(content, options)
    elif options.as_cloud or options.cut:
        from cloud2curve.trace.pipeline import trace_lines

        drawing = trace_lines(content.strokes, options)
    else:
        return finish(_fit(content, options), options)  # its page has room for the tolerance
    return keep_on_page(finish(drawing, options, content.dpi if isinstance(content, Picture) else None))


def to_cloud(content: Content, options: Options) -> np.ndarray:
    """Points along the ink's centre, (n, 3): x, y and the pen's width."""
    if isinstance(content, Picture):
        from cloud2curve.trace.pipeline import find_cloud

        return find_cloud(content, options)
    from cloud2curve.curves.polyline import length, resample

    sketch = content if isinstance(content, Sketch) else Sketch(polylines(content))
    pen = sketch.frame()[1]
    points = np.concatenate([np.empty((0, 2)), *(resample(s, round(2 * length(s) / pen) + 1) for s in sketch.strokes)])
    return np.column_stack([points, np.full(len(points), pen)])


def model_kind(model: str) -> str:
    if model == Options.model:
        return "tracer"
    from cloud2curve.formats.checkpoint import checkpoint_kind

    kind = checkpoint_kind(model)
    if kind not in ("tracer", "sketch"):
        raise InputError(f"{model} is a {kind} checkpoint, and vectorizing needs a tracer or a sketch model")
    return kind


def _fit(sketch: Sketch, options: Options) -> Drawing:
    from cloud2curve.curves.fit import fit_strokes
    from cloud2curve.finish import decimals_for

    page, pen = sketch.frame(options.tolerance or 0.0)
    tolerance = options.tolerance or default_tolerance(page)
    return Drawing(fit_strokes(sketch.strokes, tolerance, widths=pen), page, decimals=decimals_for(tolerance))


def _refit(drawing: Drawing, options: Options) -> Drawing:
    """Curves that c2c made stay as they are, unless a tolerance asks for fewer."""
    if options.as_cloud or options.cut or options.model != Options.model:
        raise InputError("these are finished curves; --as-cloud, --cut and --model need the original drawing")
    tolerance = options.tolerance
    if tolerance is None:
        return drawing
    from cloud2curve.curves.fit import fit_strokes

    def refitted(strokes: list[Stroke]) -> list[Stroke]:
        lines = polylines(Drawing(strokes, drawing.page))
        return fit_strokes(lines, tolerance, widths=[s.width for s in strokes], colours=[s.colour for s in strokes])

    fills = [replace(fill, rings=refitted(fill.rings)) for fill in drawing.fills]
    return replace(drawing, strokes=refitted(drawing.strokes), fills=fills)
