"""The input files of a batch, and the name that each one's output takes."""

import contextlib
import functools
import itertools
import os
import stat
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from cloud2curve.errors import InputError
from cloud2curve.formats.files import IMAGE_SUFFIXES, NDJSON_SUFFIXES, OnError, cause, find_paths, has_suffix, is_wanted

STREAM = "-"  # standard input or output
SEARCHED_SUFFIXES = IMAGE_SUFFIXES + NDJSON_SUFFIXES

FileId = tuple[int, int]


@dataclass(eq=False, slots=True)
class Source:
    path: str  # as the user would write it
    relative: str  # to the folder that holds every input
    size: int = 0  # bytes; 0 for a stream
    file_id: FileId | None = None
    regular: bool = False  # a file on disk, which a worker can open again
    base: str = ""  # its output's name, less the suffix
    abandoned: bool = False  # its drawings can't be written, so the rest aren't tried

    @property
    def name(self) -> str:
        return "standard input" if self.path == STREAM else self.path


def file_id(path: str | int) -> FileId | None:
    """What tells a file from every other, whatever links or spelling lead to it."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_dev, status.st_ino


def find_sources(inputs: Sequence[str], on_error: OnError) -> list[Source]:
    """Every file that the inputs name or hold, once each, in order."""
    folders = [path if os.path.isdir(path) else os.path.dirname(path) for path in inputs if path != STREAM]
    levels = zip(*map(_parts, folders), strict=False)
    depth = len(list(itertools.takewhile(lambda names: len(set(names)) == 1, levels)))

    @functools.cache
    def mirrored(folder: str) -> str:
        return os.path.join("", *_parts(folder)[depth:])

    sources: dict[str, Source] = {}
    for given in inputs:
        if given == STREAM:
            sources[STREAM] = Source(STREAM, "stdin", file_id=file_id(0))
            continue
        searched = os.path.isdir(given)
        paths = list(find_paths(given, SEARCHED_SUFFIXES, on_error)) if searched else [given]
        if not paths:
            on_error(InputError(f"{given}: no images or .ndjson files in this folder"))
        for path in paths:
            try:
                status = os.stat(path)
            except OSError as error:
                on_error(InputError(f"{path}: {cause(error)}"))
                continue
            regular = stat.S_ISREG(status.st_mode)
            if regular or not searched:
                folder, name = os.path.split(path)
                relative = os.path.join(mirrored(folder), name)
                identity = status.st_dev, status.st_ino
                sources.setdefault(relative, Source(path, relative, status.st_size, identity, regular))
    _name_outputs(sources.values())
    return list(sources.values())


def _parts(folder: str) -> tuple[str, ...]:
    """A folder's absolute path as names, with a Windows drive as one more folder."""
    path = Path(os.path.abspath(folder))
    return "".join(filter(str.isalnum, path.drive)), *path.parts[1:]


def stem(name: str) -> str:
    return os.path.splitext(name[:-3] if name.lower().endswith(".gz") else name)[0]


def _name_outputs(sources: Iterable[Source]) -> None:
    """`b.png` gives `b`, unless a neighbour would too, in this run or another: then it keeps its whole name."""
    by_folder: dict[str, list[Source]] = {}
    for source in sources:
        by_folder.setdefault(os.path.dirname(source.relative), []).append(source)
    for group in by_folder.values():
        given = {os.path.basename(source.relative) for source in group}
        neighbours = set(given)
        if group[0].regular:
            with contextlib.suppress(OSError):
                names = os.listdir(os.path.dirname(group[0].path) or os.curdir)
                neighbours.update(name for name in names if is_wanted(name, SEARCHED_SUFFIXES))
        claims, given_claims = _claims(neighbours), _claims(given)
        for source in group:
            name = os.path.basename(source.relative)
            # A JSON file beside its own image stands for that image, and takes the same name.
            rivals = given_claims if has_suffix(name, (".json",)) else claims
            source.base = name if rivals[stem(name).casefold()] > 1 else stem(name)


def _claims(names: set[str]) -> Counter[str]:
    """How many files could want each output name. Case is ignored, as Windows and macOS ignore it."""
    return Counter(claim for name in {name.casefold() for name in names} for claim in {name, stem(name)})
