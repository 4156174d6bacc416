"""What a worker is given, does and gives back. It writes no files, so it needs no shared disk."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from cloud2curve.errors import C2CError
from cloud2curve.formats.rows import Row
from cloud2curve.options import Options

if TYPE_CHECKING:
    from cloud2curve.api import Content
    from cloud2curve.formats.views import View


class ImageFile(NamedTuple):
    name: str  # for messages
    data: str | bytes  # its path, or its content
    label: str  # for the "source" field of its ndjson rows
    done: frozenset[int] = frozenset()  # pages that need no tracing


class Job(NamedTuple):
    item: ImageFile | Row
    view: bool = False  # whether a preview or a report will show it


class Outcome(NamedTuple):
    """One drawing's output, or its failure, or neither if it was passed over."""

    data: bytes | None = None
    error: str | None = None
    notes: tuple[str, ...] = ()
    strokes: int = 0
    points: int = 0
    view: View | None = None


def run_jobs(jobs: Sequence[Job], options: Options, format: str) -> list[list[Outcome]]:
    """For each job, an outcome for each of its pages."""
    return [_run_job(job, options, format) for job in jobs]


def _run_job(job: Job, options: Options, format: str) -> list[Outcome]:
    outcomes = []
    try:
        for content, fields in _read(job.item):
            try:
                outcomes.append(Outcome() if content is None else _convert(content, fields, options, format, job.view))
            except Exception as error:
                outcomes.append(Outcome(error=f"{job.item.name}: {_explain(error)}"))
    except C2CError as error:  # a reader's, which names the file
        outcomes.append(Outcome(error=str(error)))
    except Exception as error:
        outcomes.append(Outcome(error=f"{job.item.name}: {_explain(error)}"))
    return outcomes


def _explain(error: Exception) -> str:
    """Even a bug fails only its own input: the rest of a long batch must go on."""
    if isinstance(error, MemoryError):
        return "not enough memory"
    words = " ".join(str(error).split())
    return words if isinstance(error, C2CError) else f"c2c itself failed ({type(error).__name__}: {words})"


# The imports below wait for the first job, so that a process that only hands out work never pays for them.


def _read(item: ImageFile | Row) -> Iterator[tuple[Content | None, dict[str, Any]]]:
    if isinstance(item, Row):
        from cloud2curve.formats.sketches import parse_row

        yield parse_row(item)
    else:
        from cloud2curve.formats.images import read_pictures

        for page, picture in enumerate(read_pictures(item.data, item.name), 1):
            yield None if page in item.done else picture, {"source": item.label, "page": page}


def _convert(content: Content, fields: dict[str, Any], options: Options, format: str, viewed: bool) -> Outcome:
    from cloud2curve import api
    from cloud2curve.formats import cloud, records, svg

    if format == "cloud":
        points = api.to_cloud(content, options)
        return Outcome(cloud.to_csv(points), points=len(points))
    drawing, view = api.to_drawing(content, options), None
    if format == "ndjson":
        data = records.to_row(drawing, fields)
    else:
        data = svg.to_svg(drawing) if format == "svg" else records.to_json(drawing)
    if viewed:
        from cloud2curve.formats.views import make_view

        view = make_view(content, drawing)
    return Outcome(data, None, drawing.notes, len(drawing.strokes), drawing.point_count, view)
