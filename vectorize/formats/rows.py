"""Splitting a sketch file into rows, unparsed, so that a bad row spoils no other and workers can share the parsing."""

from __future__ import annotations

import codecs
import struct
import zlib
from collections.abc import Iterator
from typing import IO, Any, Literal, NamedTuple

from cloud2curve.errors import InputError
from cloud2curve.formats.files import PathLike, cause, has_suffix, open_input

MAX_ROW_BYTES = 256 << 20

GZIP_MAGIC = b"\x1f\x8b"
BIN_HEADER = struct.Struct("<Q2sbIH")  # key, country, recognized, time, strokes
BIN_COUNT = struct.Struct("<H")


class Row(NamedTuple):
    """One drawing as its file stores it."""

    name: str  # for messages: "cat.ndjson, line 3"
    kind: Literal["json", "bin", "offsets"]
    data: Any


def read_rows(path: PathLike) -> Iterator[Row]:
    """Stream the rows of an ndjson, JSON, Quick, Draw! .bin or Sketch-RNN .npz file."""
    with open_input(path) as file:
        if has_suffix(path, (".bin",)):
            yield from _bin_rows(file, str(path))
        elif has_suffix(path, (".npz",)):
            from cloud2curve.formats.npz import offset_rows

            for place, offsets in offset_rows(file, str(path)):
                yield Row(f"{path}, {place}", "offsets", offsets)
        elif has_suffix(path, (".json",)):
            yield from _document_rows(file, str(path))
        else:
            yield from ndjson_rows(file, str(path))


def ndjson_rows(file: Any, name: str) -> Iterator[Row]:
    """The non-empty lines of a buffered binary stream, gzipped or not."""
    if file.peek(2).startswith(GZIP_MAGIC):
        import gzip

        file = gzip.GzipFile(fileobj=file)
    number = 0
    try:
        while line := file.readline(MAX_ROW_BYTES + 1):
            number += 1
            if len(line) > MAX_ROW_BYTES:
                raise InputError(f"{name}, line {number}: longer than the limit of {MAX_ROW_BYTES >> 20} MiB")
            if number == 1 and line.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
                raise InputError(f"{name}: the text is UTF-16; save it as UTF-8")
            if line := line.removeprefix(codecs.BOM_UTF8).strip():
                yield Row(f"{name}, line {number}", "json", line)
    except (EOFError, OSError, zlib.error) as error:
        raise InputError(f"{name}: truncated or damaged after line {number} ({cause(error)})") from error


def _document_rows(file: IO[bytes], name: str) -> Iterator[Row]:
    """A .json file is one row however it is laid out, unless its first line is a whole row already."""
    import orjson

    rows = ndjson_rows(file, name)
    if (first := next(rows, None)) is None:
        return
    try:
        orjson.loads(first.data)
    except orjson.JSONDecodeError:
        file.seek(0)
        yield Row(name, "json", file.read(MAX_ROW_BYTES).removeprefix(codecs.BOM_UTF8))
    else:
        yield first
        yield from rows


def _bin_rows(file: IO[bytes], name: str) -> Iterator[Row]:
    def take(count: int) -> bytes:
        data = file.read(count)
        if len(data) < count:
            raise InputError(f"{name}, drawing {number}: truncated, or not a Quick, Draw! .bin file")
        return data

    number = 0
    while start := file.read(1):
        number += 1
        parts = [start + take(BIN_HEADER.size - 1)]
        for _ in range(BIN_HEADER.unpack(parts[0])[-1]):
            count = take(BIN_COUNT.size)
            parts += count, take(2 * BIN_COUNT.unpack(count)[0])
        yield Row(f"{name}, drawing {number}", "bin", b"".join(parts))
