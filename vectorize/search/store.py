"""The features on disk: one SQLite file for each backbone, in the user's cache folder."""

import contextlib
import os
import sqlite3
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import platformdirs

from cloud2curve.errors import OutputError
from cloud2curve.formats.files import cause

VERSION = 1  # part of the file's name, as the backbone's fingerprint is, so that unlike features never meet
CACHE_VARIABLE = "C2C_CACHE"
_WAIT_SECONDS = 120  # for another run's write

# Paths are bytes, since a file's name need not be valid text. Large pages pack the features closely.
_SCHEMA = """
PRAGMA page_size = 65536;
CREATE TABLE IF NOT EXISTS photos (path BLOB PRIMARY KEY, size INTEGER, modified INTEGER, features BLOB);
CREATE TABLE IF NOT EXISTS examples (key BLOB PRIMARY KEY, features BLOB);
"""


class Photo(NamedTuple):
    path: bytes  # absolute
    size: int
    modified: int  # ns
    features: bytes


def cache_folder() -> Path:
    return Path(os.environ.get(CACHE_VARIABLE) or platformdirs.user_cache_dir("cloud2curve", appauthor=False))


class Store:
    """Every write is one short transaction, so a kill loses only the batch in hand, and runs can share the file."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def photos_under(self, prefix: bytes) -> Iterator[tuple[bytes, int, int, bytes]]:
        """The fields of each Photo whose path starts with `prefix`, which ends in a separator."""
        beyond = prefix[:-1] + bytes([prefix[-1] + 1])
        return self._connection.execute("SELECT * FROM photos WHERE path >= ? AND path < ?", (prefix, beyond))

    def put_photos(self, photos: Iterable[Photo]) -> None:
        self._write("INSERT OR REPLACE INTO photos VALUES (?, ?, ?, ?)", photos)

    def drop_photos(self, paths: Iterable[bytes]) -> None:
        self._write("DELETE FROM photos WHERE path = ?", ((path,) for path in paths))

    def example(self, key: bytes) -> bytes:
        """The features of a sketch or a class name in a data set, or nothing if they aren't stored."""
        rows = self._connection.execute("SELECT features FROM examples WHERE key = ?", (key,)).fetchall()
        return rows[0][0] if rows else b""

    def put_examples(self, examples: Iterable[tuple[bytes, bytes]]) -> None:
        self._write("INSERT OR REPLACE INTO examples VALUES (?, ?)", examples)

    def _write(self, statement: str, rows: Iterable[tuple[object, ...]]) -> None:
        if rows := list(rows):
            with self._connection:
                self._connection.executemany(statement, rows)


def store_path(fingerprint: str) -> Path:
    return cache_folder() / f"index-v{VERSION}-{fingerprint}.sqlite"


@contextlib.contextmanager
def open_store(fingerprint: str) -> Iterator[Store]:
    path = store_path(fingerprint)
    elsewhere = f"set {CACHE_VARIABLE} to keep it in another folder"
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise OutputError(f"can't make the index's folder {path.parent} ({cause(error)}): {elsewhere}") from error
    try:
        connection = sqlite3.connect(path, timeout=_WAIT_SECONDS, isolation_level="IMMEDIATE")
        with contextlib.closing(connection):
            connection.executescript(_SCHEMA)
            yield Store(connection)
    except sqlite3.OperationalError as error:
        raise OutputError(f"can't use the index {path} ({error}): {elsewhere}") from error
    except sqlite3.DatabaseError as error:
        raise OutputError(f"the index {path} is damaged ({error}): delete it, and it will be made again") from error
