"""The one image reader: any supported file, Pillow image or array becomes upright 8-bit pixels."""

import contextlib
import io
import os
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from typing import BinaryIO

import numpy as np
from PIL import Image, UnidentifiedImageError

from cloud2curve.errors import InputError
from cloud2curve.formats.files import PathLike, cause, open_input
from cloud2curve.formats.pixels import flatten_alpha, from_array, to_bytes_range

ImageSource = PathLike | bytes | Image.Image | np.ndarray

MAX_PIXELS = 120_000_000  # admits a 108-megapixel photo, and A3 at 600 dpi (70 megapixels)
MAX_SIDE = 65_535
_LIMIT = f"the limit is {MAX_PIXELS // 10**6} megapixels, and {MAX_SIDE:,} pixels a side"

_PLACEHOLDER_DPI = (72, 96)
_LEAST_DPI = 10  # below this, the field holds an aspect ratio or a default of 1
_STRIP_PIXELS = 1 << 22  # converted at a time, so that a large image is never held three times over

_ORIENTATION_TAG = 274
_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_SUBFILE_TAG = 254  # bit 0 marks a TIFF's thumbnail, and bit 2 its mask
_HEIF_BOX = b"ftyp"

# Pillow's own limit is process-wide, and below ours.
if Image.MAX_IMAGE_PIXELS is not None:
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)


@dataclass(frozen=True, eq=False)
class Picture:
    """One page of an image, upright and opaque."""

    pixels: np.ndarray  # uint8, (H, W) or (H, W, 3) in RGB order; contiguous and writable
    dpi: tuple[float, float] | None = None  # across and down, where the file states a real one


def read_pictures(source: ImageSource, name: str | None = None, least_side: int | None = None) -> Iterator[Picture]:
    """Each page of a TIFF, or the one picture of anything else. Messages call the source `name`, or by its path.

    With `least_side`, a JPEG file may be decoded smaller, which is quicker, but no smaller than that on either side.
    """
    is_path = isinstance(source, str | os.PathLike)
    name = name or (str(source) if is_path else "image")
    if isinstance(source, np.ndarray):
        with _explained(name):
            pixels = from_array(source)
            _check_size(pixels.shape[1], pixels.shape[0])
        yield Picture(np.require(flatten_alpha(pixels), requirements=["C", "W"]))
    elif isinstance(source, Image.Image):
        with _explained(name):
            picture = _decode(source, close=False)
        yield picture
    elif isinstance(source, bytes):
        yield from _read_pages(io.BytesIO(source), name, least_side)
    elif is_path:
        with open_input(source) as file:
            yield from _read_pages(file if file.seekable() else io.BytesIO(file.read()), name, least_side)
    else:
        raise InputError(f"can't read an image from a {type(source).__name__}: give a path, bytes, image or array")


def check_header(path: PathLike) -> None:
    """Refuse a file that is no image, or is too large, without decoding it."""
    with open_input(path) as file, _explained(str(path)):
        _check_size(*_open(file).size)


@contextlib.contextmanager
def _explained(name: str) -> Iterator[None]:
    """Name the source in whatever goes wrong. Pillow's decoders raise errors of many kinds on damaged data."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    except Image.DecompressionBombError:
        raise InputError(f"{name}: the image is too large: {_LIMIT}") from None
    except UnidentifiedImageError:
        raise InputError(f"{name}: not a readable PNG, JPEG, TIFF, BMP, GIF, WebP or HEIC image") from None
    except MemoryError:
        raise InputError(f"{name}: not enough memory to read the image") from None
    except Exception as error:
        raise InputError(f"{name}: the image is truncated or damaged ({' '.join(cause(error).split())})") from error


def _check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS or max(width, height) > MAX_SIDE:
        raise InputError(f"the image is too large at {width:,} × {height:,} pixels: {_LIMIT}")
    if width * height == 0:
        raise InputError("the image has no pixels")


def _open(file: BinaryIO) -> Image.Image:
    """Open by content, never by name, importing only the decoder that is needed."""
    head = file.read(12)
    file.seek(0)
    if not head:
        raise InputError("the file is empty")
    if head.startswith(b"\x89PNG"):
        from PIL import PngImagePlugin

        try:
            return PngImagePlugin.PngImageFile(file)  # Image.open would import four other decoders first
        except SyntaxError as error:
            raise OSError(error.msg) from error
    if head[4:8] == _HEIF_BOX:
        from pillow_heif import register_heif_opener

        register_heif_opener()
        return Image.open(file, formats=["HEIF"])
    return Image.open(file, formats=["JPEG", "BMP", "GIF", "TIFF", "WEBP"])


def _read_pages(file: BinaryIO, name: str, least_side: int | None) -> Iterator[Picture]:
    with _explained(name):
        image = _open(file)
        if least_side is not None:
            _check_size(*image.size)
            image.draft(None, (least_side, least_side))
            image.info.pop("dpi", None)
        frames = _tiff_pages(image) if image.format == "TIFF" else [image.tell()]
    for number, frame in enumerate(frames, 1):
        with _explained(name if len(frames) == 1 else f"{name}, page {number}"):
            image.seek(frame)
            picture = _decode(image, close=number == len(frames))
        yield picture


def _tiff_pages(image: Image.Image) -> list[int]:
    pages = []
    for frame in range(getattr(image, "n_frames", 1)):
        image.seek(frame)
        if not image.getexif().get(_SUBFILE_TAG, 0) & 0b101:
            pages.append(frame)
    return pages or [0]


def _decode(image: Image.Image, *, close: bool) -> Picture:
    _check_size(*image.size)
    image.load()
    dpi = _stated_dpi(image)
    # Read after load, which turns a TIFF itself and drops the tag. ImageOps.exif_transpose would always copy.
    turn = _TURNS.get(image.getexif().get(_ORIENTATION_TAG, 1))
    upright = image if turn is None else image.transpose(turn)
    if upright.size != image.size:
        dpi = dpi and (dpi[1], dpi[0])
    if close and upright is not image:
        image.close()
    samples = _samples(upright)
    if close:
        upright.close()
    return Picture(np.ascontiguousarray(flatten_alpha(samples)), dpi)


def _samples(image: Image.Image) -> np.ndarray:
    """Grey or RGB samples as uint8, with alpha last where there is any."""
    if image.mode.startswith(("I", "F")):  # convert("L") would clip these
        deep = np.asarray(image)
        grey = to_bytes_range(deep)
        if "transparency" not in image.info:
            return grey
        return np.dstack([grey, (deep != image.info["transparency"]) * np.uint8(255)])
    mode = "L" if image.mode in ("1", "L", "LA", "La") else "RGB"
    if image.has_transparency_data:
        mode += "A"
    width, height = image.size
    samples = np.empty((height, width) if mode == "L" else (height, width, len(mode)), np.uint8)
    rows = _STRIP_PIXELS // width
    for top in range(0, height, rows):
        strip = image if rows >= height else image.crop((0, top, width, min(top + rows, height)))
        samples[top : top + rows] = np.asarray(strip if strip.mode == mode else strip.convert(mode))
    return samples


def _stated_dpi(image: Image.Image) -> tuple[float, float] | None:
    try:
        across, down = (float(value) for value in image.info["dpi"])
    except KeyError, TypeError, ValueError, ZeroDivisionError:
        return None
    if not (_LEAST_DPI <= across < np.inf and _LEAST_DPI <= down < np.inf) or round(across) in _PLACEHOLDER_DPI:
        return None
    return round(across, 1), round(down, 1)  # PNG and BMP count per metre, so 300 comes back as 299.9994
