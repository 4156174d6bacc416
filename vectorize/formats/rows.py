"""Splitting a sketch file into rows, unparsed, so that a bad row spoils no other and workers can share the parsing."""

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
    offset: int = 0  # bytes of the file read so far, for progress


def read_rows(path: PathLike) -> Iterator[Row]:
    """Stream the rows of an ndjson, JSON, Quick, Draw! .bin or Sketch-RNN .npz file."""
    with open_input(path) as file:
        yield from stream_rows(file, str(path))


def stream_rows(file: IO[bytes], name: str) -> Iterator[Row]:
    """The rows of an open, buffered file, in the format that the end of its name gives, and otherwise as ndjson."""
    if has_suffix(name, (".bin",)):
        rows = _bin_rows(file, name)
    elif has_suffix(name, (".npz",)):
        from cloud2curve.formats.npz import offset_rows

        rows = (Row(f"{name}, {place}", "offsets", offsets, file.tell()) for place, offsets in offset_rows(file, name))
    else:
        rows = _document_rows(file, name) if has_suffix(name, (".json",)) else _ndjson_rows(file, name)
    if (first := next(rows, None)) is None:
        raise InputError(f"{name}: the file is empty")
    yield first
    yield from rows


def holds_rows(file: Any) -> bool:
    """Whether a buffered binary stream starts as ndjson does, gzipped or not. No image does."""
    return bool(file.peek(64).removeprefix(codecs.BOM_UTF8).lstrip().startswith((b"{", GZIP_MAGIC)))


def _ndjson_rows(file: Any, name: str) -> Iterator[Row]:
    """The non-empty lines of a buffered binary stream, gzipped or not."""
    tell = file.tell if file.seekable() else int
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
                yield Row(f"{name}, line {number}", "json", line, tell())
    except (EOFError, OSError, zlib.error) as error:
        raise InputError(f"{name}: truncated or damaged after line {number} ({cause(error)})") from error


def _document_rows(file: IO[bytes], name: str) -> Iterator[Row]:
    """A .json file is one row however it is laid out, unless its first line is a whole row already."""
    import orjson

    rows = _ndjson_rows(file, name)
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
        yield Row(f"{name}, drawing {number}", "bin", b"".join(parts), file.tell())
