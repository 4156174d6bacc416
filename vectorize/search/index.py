"""Keeping the features of a folder's photos up to date."""

import os
import stat
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from PIL import Image

from cloud2curve.errors import InputError
from cloud2curve.formats.checkpoint import Source
from cloud2curve.formats.files import IMAGE_SUFFIXES, PathLike, cause, find_paths
from cloud2curve.formats.images import read_pictures
from cloud2curve.search.backbone import BATCH, FEATURE_TYPE, Backbone
from cloud2curve.search.model import Trained
from cloud2curve.search.settings import DEFAULT_MODEL, SILENT, Listener
from cloud2curve.search.store import Photo, Store, open_store, store_path

_LEAST_SIDE = 448  # px; twice what the backbone reads, so that shrinking early doesn't change the features
_READERS = 4  # threads that decode the next batch while the backbone works on this one

Stamp = tuple[int, int]  # a file's size, and when it was last modified


@dataclass(frozen=True, eq=False)
class Index:
    """A folder's readable photos, and what it took to bring them up to date."""

    folder: str  # as the caller gave it
    names: list[str]  # relative to the folder, in the order of `find_files`
    rows: list[bytes]  # each photo's features
    file: Path
    read: int = 0  # new or changed
    dropped: int = 0
    passed_over: tuple[str, ...] = ()  # a message for each file or folder that can't be read

    @cached_property
    def features(self) -> np.ndarray:
        """Unit vectors, (photos, D)."""
        return np.frombuffer(bytearray().join(self.rows), FEATURE_TYPE).reshape(len(self.rows), -1)

    def path(self, number: int) -> str:
        return os.path.join(self.folder, self.names[number])

    def __str__(self) -> str:
        counts = f"{self.read:,} read, {self.dropped:,} dropped, {len(self.passed_over):,} passed over"
        return f"{self.folder}: {len(self.names):,} in the index ({counts})"


def index_photos(
    photos: PathLike,
    *,
    model: Source = DEFAULT_MODEL,
    backbone: str | None = None,
    device: str = "auto",
    listener: Listener = SILENT,
) -> Index:
    """Read the new and changed photos under a folder into the index, and drop the deleted ones.

    The index is that of `backbone`, or else of the one that `model` was trained on.
    """
    check_folder(photos)
    return update_index(photos, Backbone(backbone or Trained.load(model).backbone_name, device, listener), listener)


def check_folder(folder: PathLike) -> None:
    """Call it before anything slow, such as a download."""
    try:
        os.scandir(folder).close()
    except OSError as error:
        raise InputError(f"{folder}: can't read this folder of photos ({cause(error)})") from error


def update_index(folder: PathLike, backbone: Backbone, listener: Listener = SILENT) -> Index:
    """The backbone loads only if there is a photo for it to read."""
    root = os.path.join(os.path.realpath(folder), "")
    passed_over: list[str] = []

    def pass_over(error: InputError) -> None:
        passed_over.append(str(error))
        listener.passed_over(str(error))

    with open_store(backbone.fingerprint) as store:
        stored = {os.fsdecode(row[0]): row for row in store.photos_under(os.fsencode(root))}
        rows: dict[str, bytes] = {}
        stale: dict[str, Stamp] = {}
        for path in find_paths(root, IMAGE_SUFFIXES, pass_over):
            try:
                stamp = _stamp(path)
            except InputError as error:
                pass_over(error)
                continue
            row = stored.pop(path, None)
            if row and row[1:3] == stamp:
                rows[path] = row[3]
            else:
                rows[path], stale[path] = b"", stamp
        deleted = [os.fsencode(path) for path in stored if _is_deleted(path)]
        store.drop_photos(deleted)
        read = 0
        for done, (path, result) in enumerate(_embed(stale, backbone, store), 1):
            if isinstance(result, InputError):
                pass_over(result)
                del rows[path]
            else:
                rows[path], read = result, read + 1
            listener.advance("Indexing", done, len(stale))
    names = [path[len(root) :] for path in rows]
    file = store_path(backbone.fingerprint)
    return Index(os.fspath(folder), names, list(rows.values()), file, read, len(deleted), tuple(passed_over))


def read_photo(path: PathLike) -> np.ndarray:
    """A photo's first page, shrunk by a whole factor if it is far larger than anything here needs."""
    pixels = next(read_pictures(path, least_side=_LEAST_SIDE)).pixels
    factor = min(pixels.shape[:2]) // _LEAST_SIDE
    return np.asarray(Image.fromarray(pixels).reduce(factor)) if factor > 1 else pixels


def _stamp(path: str) -> Stamp:
    try:
        status = os.stat(path)
    except OSError as error:
        raise InputError(f"{path}: {cause(error)}") from error
    if not stat.S_ISREG(status.st_mode):
        raise InputError(f"{path}: not an ordinary file")
    return status.st_size, status.st_mtime_ns


def _is_deleted(path: str) -> bool:
    """A photo that is only out of reach, in a locked or hidden folder, keeps its features."""
    try:
        os.lstat(path)
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)
    return False


def _embed(stale: dict[str, Stamp], backbone: Backbone, store: Store) -> Iterator[tuple[str, bytes | InputError]]:
    """Each photo's features, stored a batch at a time, or why it can't be read."""
    for batch in _read_ahead(list(stale)):
        pictures = {path: pixels for path, pixels in batch.items() if isinstance(pixels, np.ndarray)}
        features = backbone.embed_pictures(list(pictures.values())) if pictures else ()
        rows = {path: row.tobytes() for path, row in zip(pictures, features, strict=True)}
        store.put_photos(Photo(os.fsencode(path), *stale[path], row) for path, row in rows.items())
        yield from rows.items()
        yield from ((path, error) for path, error in batch.items() if isinstance(error, InputError))


def _read_ahead(paths: list[str]) -> Iterator[dict[str, np.ndarray | InputError]]:
    def attempt(path: str) -> np.ndarray | InputError:
        try:
            return read_photo(path)
        except InputError as error:
            return error

    with ThreadPoolExecutor(_READERS) as readers:
        coming = readers.map(attempt, paths[:BATCH])
        for start in range(0, len(paths), BATCH):
            batch = dict(zip(paths[start : start + BATCH], coming, strict=True))
            coming = readers.map(attempt, paths[start + BATCH : start + 2 * BATCH])
            yield batch
