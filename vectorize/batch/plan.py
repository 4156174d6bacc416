"""Turning sources into tasks, lazily, so that a file of any length takes the same memory."""

import contextlib
import itertools
import os
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import IO

from cloud2curve.batch.jobs import ImageFile, Job, Outcome
from cloud2curve.batch.outputs import Outputs
from cloud2curve.batch.schedule import Task
from cloud2curve.batch.sources import STREAM, Source
from cloud2curve.errors import InputError
from cloud2curve.formats.files import IMAGE_SUFFIXES, SKETCH_SUFFIXES, has_suffix, open_input
from cloud2curve.formats.rows import Row, holds_rows, stream_rows
from cloud2curve.options import Options

_MOST_STREAM_BYTES = 1 << 30  # above the largest image, uncompressed at 16 bits with alpha
_HEADER_CHECK_BYTES = 16 << 20  # a larger image must pass the size limit before it is read and sent

# Rough costs in seconds. They only choose the number of workers and the size of chunks.
_IMAGE, _IMAGE_BYTE = 3e-3, 2e-7
_ROW, _ROW_BYTE = 1e-4, 2.5e-7
_GZIP_RATIO = 3
_TRACED_ROW_FACTOR = 10
_SKETCH_MODEL = 0.1


def estimate_seconds(source: Source, options: Options) -> float:
    if not source.regular:
        return 0.0
    if not has_suffix(source.path, SKETCH_SUFFIXES):
        return _image_seconds(source.size, options)
    size = source.size * (_GZIP_RATIO if has_suffix(source.path, (".gz", ".npz", ".bin")) else 1)
    return _row_seconds(1000, options) * size / 1000


def _image_seconds(size: int, options: Options) -> float:
    return _IMAGE + _IMAGE_BYTE * size + _SKETCH_MODEL * (options.model != Options.model)


def _row_seconds(size: int, options: Options) -> float:
    factor = _TRACED_ROW_FACTOR if options.as_cloud or options.cut else 1
    return (_ROW + _ROW_BYTE * size) * factor + _SKETCH_MODEL * (options.model != Options.model)


@dataclass
class Planner:
    options: Options
    outputs: Outputs
    skip_existing: bool
    shares_disk: bool
    views: int  # how many more drawings will be shown

    def tasks(self, sources: Iterable[Source]) -> Iterator[Task]:
        for source in sources:
            try:
                yield from self._tasks_of(source)
            except InputError as error:
                yield Task(source, Outcome(error=str(error)), offset=source.size)

    def _tasks_of(self, source: Source) -> Iterator[Task]:
        if source.regular and has_suffix(source.path, IMAGE_SUFFIXES):
            yield self._image_task(source)
            return
        with contextlib.nullcontext(sys.stdin.buffer) if source.path == STREAM else open_input(source.path) as file:
            if has_suffix(source.path, SKETCH_SUFFIXES) or holds_rows(file):
                yield from self._row_tasks(source, stream_rows(file, source.name))
            else:
                yield self._image_task(source, None if source.regular else file)

    def _is_done(self, source: Source, number: int | None) -> bool:
        return self.skip_existing and os.path.isfile(self.outputs.path(source, number))

    def _job(self, item: ImageFile | Row) -> Job:
        self.views -= 1
        return Job(item, self.views >= 0)

    def _image_task(self, source: Source, stream: IO[bytes] | None = None) -> Task:
        if self._is_done(source, None):
            return Task(source, Outcome(), offset=source.size)
        data: str | bytes = source.path
        if stream is not None:
            data = _read_stream(stream, source.name)
        elif not self.shares_disk:
            if source.size > _HEADER_CHECK_BYTES:
                from cloud2curve.formats.images import check_header

                check_header(source.path)
            with open_input(source.path) as file:
                data = file.read()
        done = frozenset(itertools.takewhile(lambda page: self._is_done(source, page), itertools.count(1)))
        label = source.relative.replace(os.sep, "/").encode(errors="backslashreplace").decode()
        job = self._job(ImageFile(source.name, data, label, done))
        return Task(source, job, None, _image_seconds(source.size, self.options), source.size)

    def _row_tasks(self, source: Source, rows: Iterator[Row]) -> Iterator[Task]:
        first = next(rows)
        try:
            second = next(rows, None)
        except InputError:
            yield self._row_task(source, first, 1)
            raise
        if second is None:
            yield self._row_task(source, first, None)
            return
        self.outputs.path(source, 1)  # refuses an output that can't hold several, before any work
        for number, row in enumerate(itertools.chain([first, second], rows), 1):
            if source.abandoned:
                return
            yield self._row_task(source, row, number)

    def _row_task(self, source: Source, row: Row, number: int | None) -> Task:
        if self._is_done(source, number):
            return Task(source, Outcome(), number, offset=row.offset)
        size = len(row.data) if isinstance(row.data, bytes) else 1000
        return Task(source, self._job(row), number, _row_seconds(size, self.options), row.offset)


def _read_stream(stream: IO[bytes], name: str) -> bytes:
    parts, size = [], 0
    while part := stream.read(1 << 20):
        parts.append(part)
        size += len(part)
        if size > _MOST_STREAM_BYTES:
            raise InputError(f"{name}: an image in a stream is limited to {_MOST_STREAM_BYTES >> 30} GiB")
    return b"".join(parts)
