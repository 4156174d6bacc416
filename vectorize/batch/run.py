"""`c2c vectorize` as a function."""

import contextlib
import os
from collections.abc import Callable, Iterable
from typing import Any

from cloud2curve.batch.executors import Executor, Processes, WithSpareCore
from cloud2curve.batch.gallery import Gallery
from cloud2curve.batch.jobs import Job, Outcome
from cloud2curve.batch.outputs import SUFFIXES, OneFile, Outputs
from cloud2curve.batch.plan import Planner, estimate_seconds
from cloud2curve.batch.schedule import Task, run_in_order
from cloud2curve.batch.sources import STREAM, Source, file_id, find_sources
from cloud2curve.batch.summary import Summary
from cloud2curve.devices import usable_cores
from cloud2curve.errors import InputError, OptionError, OutputError
from cloud2curve.formats.files import IMAGE_SUFFIXES, SKETCH_SUFFIXES, PathLike, has_suffix, open_input
from cloud2curve.formats.rows import read_rows
from cloud2curve.formats.seal import is_sealed
from cloud2curve.options import Options

_WORKER_WORTH_SECONDS = 0.25  # of work, below which one more process costs more than it saves
_FOREIGN_SUFFIXES = (*IMAGE_SUFFIXES, ".pdf", ".eps", ".dxf", ".hpgl", ".gcode", ".svgz")


def vectorize_files(
    inputs: PathLike | Iterable[PathLike],
    output: PathLike | None = None,
    options: Options | None = None,
    *,
    format: str | None = None,
    jobs: int | None = 1,
    scheduler: str | None = None,
    force: bool = False,
    skip_existing: bool = False,
    preview: PathLike | None = None,
    report: PathLike | None = None,
    on_progress: Callable[[float, Summary], None] | None = None,
    on_note: Callable[[str], None] | None = None,
    on_failure: Callable[[str], None] | None = None,
    **settings: Any,
) -> Summary:
    """Vectorize files and folders. An input that fails is counted in the summary, and the rest go on.

    `jobs=None` uses as many cores as pay. `on_progress` gets the share that is done, and the summary so far.
    """
    options = (options or Options()).but(**settings)
    paths = [os.fspath(path) for path in ([inputs] if isinstance(inputs, str | os.PathLike) else inputs)]
    target = os.fspath(output) if output is not None else STREAM if paths == [STREAM] else None
    alone = len(paths) == 1 and not os.path.isdir(paths[0])
    gallery = Gallery(*(None if path is None else os.fspath(path) for path in (preview, report)))
    format = _checked_format(format, target, alone)
    _check_call(paths, target, gallery, format, jobs, scheduler)
    _check_model(options, local=scheduler is None)

    summary = Summary(on_failure=on_failure)
    sources = _without_own_results(find_sources(paths, summary.fail), paths, [target, *gallery.paths])
    outputs = (OneFile if format == "ndjson" else Outputs)(target, format, sources, alone=alone, force=force)
    for path in gallery.paths:
        outputs.check(path)
    skip_existing &= target != STREAM
    if isinstance(outputs, OneFile) and skip_existing:  # all of it is done, or none
        if os.path.isfile(outputs.path()):
            summary.skipped, sources = len(sources), []
        skip_existing = False

    total, before, current = sum(source.size for source in sources) or 1, 0, None
    with outputs.opened(), contextlib.closing(_executor(sources, options, format, jobs, scheduler)) as executor:
        planner = Planner(options, outputs, skip_existing, executor.shares_disk, gallery.capacity)
        for task, outcomes in run_in_order(planner.tasks(sources), executor):
            _deliver(task, outcomes, outputs, gallery, summary, on_note)
            if task.source is not current:
                before, current = before + (current.size if current else 0), task.source
            if on_progress is not None:
                on_progress((before + task.offset) / total, summary)
    if on_note and target and alone and has_suffix(target, (SUFFIXES[format],)) and os.path.isdir(target):
        on_note(f"{target} is a folder, with a file for each drawing")
    gallery.write(outputs, summary)
    return summary


def _deliver(
    task: Task,
    outcomes: list[Outcome],
    outputs: Outputs,
    gallery: Gallery,
    summary: Summary,
    on_note: Callable[[str], None] | None,
) -> None:
    source = task.source
    for page, outcome in enumerate(outcomes, 1):
        if source.abandoned:
            return
        if outcome.error is not None:
            summary.fail(outcome.error)
            continue
        name, number = task.job.item.name if isinstance(task.job, Job) else source.name, task.number
        if len(outcomes) > 1:
            name, number = f"{name}, page {page}", page
        if outcome.data is None:
            summary.skipped += 1
            continue
        try:
            outputs.write(source, number, outcome.data)
        except OutputError as error:
            if isinstance(outputs, OneFile):
                raise
            source.abandoned = isinstance(error.__cause__, OSError)  # a full disk is worth one line, not a million
            summary.fail(f"{name}: {error}")
            continue
        summary.drawings += 1
        summary.strokes += outcome.strokes
        summary.points += outcome.points
        if outcome.view is not None:
            gallery.add(name, outcome.view)
        if on_note is not None:
            for note in outcome.notes:
                on_note(f"{name}: {note}")


def _executor(
    sources: list[Source], options: Options, format: str, jobs: int | None, scheduler: str | None
) -> Executor:
    if scheduler is not None:
        from cloud2curve.batch.cluster import Cluster

        return Cluster(options, format, scheduler)
    spare_core = (jobs or usable_cores()) > 1
    if jobs is None:
        seconds = sum(estimate_seconds(source, options) for source in sources)
        on_gpu = options.device not in ("auto", "cpu")  # each worker would start its own context
        jobs = 1 if on_gpu else min(usable_cores(), int(seconds / _WORKER_WORTH_SECONDS))
    if all(source.regular and not has_suffix(source.path, SKETCH_SUFFIXES) for source in sources):
        jobs = min(jobs, len(sources))
    if jobs > 1:
        return Processes(options, format, jobs)
    return (WithSpareCore if spare_core else Executor)(options, format)


def _checked_format(format: str | None, target: str | None, alone: bool) -> str:
    """Without a format, the output's suffix chooses it."""
    if format is None:
        name = "" if target is None or os.path.isdir(target) else target
        if alone and has_suffix(name, _FOREIGN_SUFFIXES):
            raise OptionError(f"{name}: c2c writes SVG, JSON, ndjson or CSV, and a picture with --preview")
        if has_suffix(name, (".ndjson", ".ndjson.gz")):
            return "ndjson"
        format = next((each for each, suffix in SUFFIXES.items() if alone and has_suffix(name, (suffix,))), "svg")
    if format not in SUFFIXES:
        raise OptionError(f"format must be one of {', '.join(SUFFIXES)}, not {format!r}")
    if format == "ndjson" and (target is None or os.path.isdir(target)):
        raise OptionError("--format ndjson writes one file: name it with -o")
    if format != "ndjson" and target is not None and not alone and (target == STREAM or os.path.isfile(target)):
        raise OptionError(f"several inputs need a folder for -o, which {target} is not; or use --format ndjson")
    return format


def _check_call(
    paths: list[str], target: str | None, gallery: Gallery, format: str, jobs: int | None, scheduler: str | None
) -> None:
    written = [path for path in (target, *gallery.paths) if path is not None]
    if not paths or "" in paths + written:
        raise OptionError("an input or output name is empty")
    if STREAM in paths and target is None:
        raise OptionError("standard input among other inputs needs -o")
    if len({os.path.abspath(path) for path in written}) < len(written):
        raise OptionError("-o, --preview and --report need different names")
    if gallery.paths and format == "cloud":
        raise OptionError("--preview and --report show strokes, which --format cloud doesn't make")
    if jobs is not None and not (isinstance(jobs, int) and jobs >= 1):
        raise OptionError(f"jobs must be a whole number from 1, not {jobs!r}")
    if scheduler is not None and jobs not in (None, 1):
        raise OptionError("--jobs starts workers here, and --scheduler uses a cluster's: choose one")


def _check_model(options: Options, *, local: bool) -> None:
    """Fail once and at once, not once for each input."""
    if options.model != Options.model:
        from cloud2curve.api import model_kind

        model_kind(options.model)
    if local and options.device not in ("auto", "cpu"):
        from cloud2curve.devices import resolve_device

        resolve_device(options.device)


def _without_own_results(sources: list[Source], given: list[str], written: list[str | None]) -> list[Source]:
    """A folder search may find the preview or the ndjson file that this same call wrote last time."""
    ids = {file_id(path) for path in written if path is not None} - {None}
    return [each for each in sources if each.file_id not in ids or each.path in given or not _is_result(each.path)]


def _is_result(path: str) -> bool:
    from cloud2curve.formats.sketches import Sketch, parse_row

    try:
        if has_suffix(path, SKETCH_SUFFIXES):
            return not isinstance(parse_row(next(read_rows(path)))[0], Sketch)
        with open_input(path) as file:
            return is_sealed(file.read())
    except InputError:
        return False
