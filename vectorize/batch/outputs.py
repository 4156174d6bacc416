"""Where each result goes, and what may be replaced to put it there."""

import contextlib
import os
import sys
from collections.abc import Iterator, Sequence
from typing import IO, Any

from cloud2curve.batch.sources import STREAM, Source, file_id
from cloud2curve.errors import OptionError, OutputError
from cloud2curve.formats.files import PART_SUFFIX, cause, has_suffix, open_whole, part_prefix, write_whole
from cloud2curve.formats.seal import check_replaceable

SUFFIXES = {"svg": ".svg", "json": ".json", "ndjson": ".ndjson", "cloud": ".csv"}

_DIGITS = 8  # of a drawing's number, so that names sort in order through all of Quick, Draw!


class Outputs:
    """A file for each drawing. `alone` says that the call named one input, and that it is no folder."""

    def __init__(self, output: str | None, format: str, sources: Sequence[Source], *, alone: bool, force: bool) -> None:
        self.output, self._suffix, self._alone, self._force = output, SUFFIXES[format], alone, force
        self._inputs = {source.file_id for source in sources}
        self._leftovers: dict[str, list[str]] = {}
        self.is_folder = output is not None and (not alone or os.path.isdir(output) or output.endswith(("/", os.sep)))

    def path(self, source: Source, number: int | None) -> str:
        """The file for a source's only drawing, or for one of its several."""
        if number is not None:
            return os.path.join(self._folder_of_many(source), f"{source.base}-{number:0{_DIGITS}}{self._suffix}")
        if self.output is not None and not self.is_folder:
            return self.output
        return os.path.join(self._home(source), source.base + self._suffix)

    def _home(self, source: Source) -> str:
        if self.output is None:
            return os.path.dirname(source.path)
        return os.path.join(self.output, os.path.dirname(source.relative))

    def _folder_of_many(self, source: Source) -> str:
        if self.output == STREAM:
            raise OptionError(f"{source.name} holds several drawings: give -o a folder, or use --format ndjson")
        if self._alone and self.output is not None:
            return self.output
        whole_name = source.base == os.path.basename(source.relative)
        return os.path.join(self._home(source), f"{source.base}-drawings" if whole_name else source.base)

    def check(self, path: str, data: bytes | None = None) -> None:
        """Raise if writing `path` would lose an input, or someone's work that the call didn't give up."""
        if os.path.lexists(path):
            if os.path.isfile(path) and file_id(path) in self._inputs:
                raise OutputError(f"{path} is an input, and c2c never overwrites one")
            if not self._force and path != self.output:
                check_replaceable(path, data)

    def write(self, source: Source, number: int | None, data: bytes) -> None:
        path = self.path(source, number)
        if path == STREAM:
            with _standard_output() as stream:
                stream.write(data)
        else:
            self.write_file(path, data)

    def write_file(self, path: str, data: bytes) -> None:
        self.check(path, data)
        self._clear_leftovers(path)
        write_whole(path, data)

    def _clear_leftovers(self, path: str) -> None:
        """Remove the unfinished copies of `path` that a killed run left."""
        folder, name = os.path.split(path)
        if folder not in self._leftovers:
            self._leftovers[folder] = []
            with contextlib.suppress(OSError), os.scandir(folder or os.curdir) as entries:
                self._leftovers[folder] = [entry.name for entry in entries if entry.name.endswith(PART_SUFFIX)]
        for leftover in self._leftovers[folder]:
            if leftover.startswith(f"{part_prefix(name)}."):
                with contextlib.suppress(OSError):
                    os.unlink(os.path.join(folder, leftover))

    @contextlib.contextmanager
    def opened(self) -> Iterator[None]:
        """Around all the writes."""
        yield


class OneFile(Outputs):
    """Every drawing as a row of one ndjson file, which appears when the last is written."""

    _file: Any = None

    def path(self, source: Source | None = None, number: int | None = None) -> str:
        return str(self.output)

    def write(self, source: Source, number: int | None, data: bytes) -> None:
        if self._file is None:  # only now, so that a run with no result leaves no file
            self._file = self._open()
        self._file.write(data)

    def _open(self) -> Any:
        if self.path() == STREAM:
            return self._stack.enter_context(_standard_output())
        self._clear_leftovers(self.path())
        file = self._stack.enter_context(open_whole(self.path()))
        if not has_suffix(self.path(), (".gz",)):
            return file
        import gzip

        return self._stack.enter_context(gzip.GzipFile("", "wb", compresslevel=3, fileobj=file, mtime=0))

    @contextlib.contextmanager
    def opened(self) -> Iterator[None]:
        if self.path() != STREAM:
            self.check(self.path())
        with contextlib.ExitStack() as self._stack:
            yield


@contextlib.contextmanager
def _standard_output() -> Iterator[IO[bytes]]:
    try:
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
    except BrokenPipeError:  # the reader has had enough, which needs no message
        raise
    except OSError as error:
        with contextlib.suppress(OSError):
            sys.stdout.close()  # or Python would try again as it exits, and print the failure a second time
        raise OutputError(f"can't write to standard output: {cause(error)}") from error
