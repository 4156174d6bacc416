"""A hash of a file's content, kept inside it: how c2c knows a file that it wrote and nobody has edited."""

from __future__ import annotations

import hashlib
import io
import os
import zlib
from typing import TYPE_CHECKING

from cloud2curve.errors import OutputError
from cloud2curve.formats.files import PathLike, cause, write_whole

if TYPE_CHECKING:
    from PIL import Image

_MARK = b"c2c-seal-1:"
_DIGITS = 32
_PNG_SIGNATURE = b"\x89PNG"
_PNG_KEYWORD = "Comment"
_PNG_CRC_BYTES = 4

BLANK_SEAL = _MARK.decode() + "0" * _DIGITS


def _digest(data: bytes) -> tuple[int, bytes]:
    """Where the seal's digits start, and what they should be. A PNG's checksum of the seal isn't hashed."""
    start = data.index(_MARK) + len(_MARK)
    end = start + _DIGITS + (_PNG_CRC_BYTES if data.startswith(_PNG_SIGNATURE) else 0)
    return start, hashlib.sha256(data[:start] + data[end:]).hexdigest()[:_DIGITS].encode()


def seal(data: bytes) -> bytes:
    """Fill in the first BLANK_SEAL in `data`."""
    start, digits = _digest(data)
    return data[:start] + digits + data[start + _DIGITS :]


def is_sealed(data: bytes) -> bool:
    if _MARK not in data:
        return False
    start, digits = _digest(data)
    return data.startswith(digits, start)


def sealed_png(image: Image.Image) -> bytes:
    """An image as a PNG file that `write_guarded` may replace later."""
    from PIL.PngImagePlugin import PngInfo

    text, file = PngInfo(), io.BytesIO()
    text.add_text(_PNG_KEYWORD, BLANK_SEAL)
    image.save(file, "PNG", pnginfo=text, compress_level=3)
    data = seal(file.getvalue())
    start, end = data.index(b"tEXt"), data.index(_MARK) + len(BLANK_SEAL)
    return data[:end] + zlib.crc32(data[start:end]).to_bytes(_PNG_CRC_BYTES) + data[end + _PNG_CRC_BYTES :]


def check_replaceable(path: PathLike, data: bytes | None = None) -> None:
    """Raise unless `path` is free, holds `data` already, or holds something that c2c wrote and nobody edited."""
    if not os.path.lexists(path):
        return
    if os.path.isfile(path):
        try:
            with open(path, "rb") as file:
                old = file.read()
        except OSError as error:
            raise OutputError(f"can't check {path} before replacing it: {cause(error)}") from error
        if old == data or is_sealed(old):
            return
    raise OutputError(f"{path} exists, and c2c didn't write it or it was edited since; --force replaces it")


def write_guarded(path: PathLike, data: bytes, *, force: bool = False) -> None:
    """Write a file whose name c2c chose, without losing anyone's work."""
    if not force:
        check_replaceable(path, data)
    write_whole(path, data)
