"""Finding files, and writing them whole or not at all."""

import contextlib
import os
import stat
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO

from cloud2curve.errors import InputError, OutputError

PathLike = str | os.PathLike[str]
OnError = Callable[[InputError], None]

IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".jfif", ".tif", ".tiff", ".bmp", ".gif", ".webp", ".heic", ".heif")
NDJSON_SUFFIXES = (".ndjson", ".ndjson.gz")
SKETCH_SUFFIXES = (*NDJSON_SUFFIXES, ".jsonl", ".jsonl.gz", ".json", ".bin", ".npz")
PART_SUFFIX = ".c2c-part"


def cause(error: BaseException) -> str:
    """An error's own words, without the number and the file name that an OSError adds."""
    return getattr(error, "strerror", None) or str(error) or type(error).__name__


def has_suffix(path: PathLike, suffixes: tuple[str, ...]) -> bool:
    return os.fspath(path).lower().endswith(suffixes)


def is_wanted(name: str, suffixes: tuple[str, ...]) -> bool:
    """Whether a folder search takes this name. macOS leaves a `._` twin of each file on foreign disks."""
    return name.lower().endswith(suffixes) and not name.startswith("._")


def find_files(folder: PathLike, suffixes: tuple[str, ...], on_error: OnError | None = None) -> Iterator[Path]:
    return map(Path, find_paths(folder, suffixes, on_error))


def find_paths(folder: PathLike, suffixes: tuple[str, ...], on_error: OnError | None = None) -> Iterator[str]:
    """The files under `folder` that end in one of the lower-case `suffixes`, sorted, a folder's own files first.

    Hidden folders and links to folders are not entered. A folder that can't be listed raises, or goes to `on_error`.
    """

    def refused(error: OSError) -> None:
        failure = InputError(f"{error.filename}: {cause(error)}")
        if on_error is None:
            raise failure from error
        on_error(failure)

    for parent, folders, names in os.walk(folder, onerror=refused):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        prefix = os.path.join(parent, "")
        yield from (prefix + name for name in sorted(names) if is_wanted(name, suffixes))


@contextlib.contextmanager
def open_input(path: PathLike) -> Iterator[BinaryIO]:
    """Open a file to read. A failure of the disk, then or later, is an InputError that names the file."""
    try:
        with open(path, "rb") as file:
            yield file
    except OSError as error:
        raise InputError(f"{path}: {cause(error)}") from error


def part_prefix(name: str) -> str:
    """How the name of an unfinished copy of the file `name` starts. It is cut short to stay a legal name."""
    return f".{name[-48:]}"


@contextlib.contextmanager
def open_whole(path: PathLike) -> Iterator[BinaryIO]:
    """A file to write, which takes the name `path` only if the block ends well. Missing folders are made."""
    part = None
    try:
        target, mode = os.fspath(path), None
        if os.path.lexists(target):
            with contextlib.suppress(FileNotFoundError):
                mode = os.stat(target).st_mode
            if mode is not None and not stat.S_ISREG(mode):  # a device or a pipe must be fed, not replaced
                with open(target, "wb") as file:
                    yield file
                return
            target = os.path.realpath(target)
        folder, name = os.path.split(target)
        if folder and not os.path.lexists(folder):
            os.makedirs(folder, exist_ok=True)
        part = os.path.join(folder, f"{part_prefix(name)}.{os.urandom(4).hex()}{PART_SUFFIX}")
        with open(part, "xb") as file:
            yield file
        if mode is not None:
            os.chmod(part, stat.S_IMODE(mode))
        os.replace(part, target)
        part = None
    except OSError as error:
        raise OutputError(f"can't write {path}: {cause(error)}") from error
    finally:
        if part is not None:
            with contextlib.suppress(OSError):
                os.unlink(part)


def write_whole(path: PathLike, data: bytes) -> None:
    """Write `data` to `path`, replacing what is there, so that a reader or a crash sees all of it or none."""
    with open_whole(path) as file:
        file.write(data)
