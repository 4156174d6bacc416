"""Stacks of small images: Quick, Draw! .npy, and KMNIST's .npz and IDX files with the labels kept beside them."""

import gzip
import math
import re
import struct
import zipfile
import zlib
from pathlib import Path

import numpy as np

from cloud2curve.errors import InputError
from cloud2curve.formats.files import cause, has_suffix, open_input

BITMAP_SUFFIXES = (".npy", "-ubyte", "-ubyte.gz")
_IDX_OF_BYTES = b"\0\0\x08"
_DAMAGE = (OSError, ValueError, EOFError, IndexError, struct.error, zlib.error, zipfile.BadZipFile)


def is_bitmaps(path: Path) -> bool:
    """Sketch-RNN's files end in .npz too, but hold named splits where KMNIST's hold one unnamed array."""
    if not has_suffix(path, (".npz",)):
        return has_suffix(path, BITMAP_SUFFIXES)
    with open_input(path) as file:
        return zipfile.is_zipfile(file) and zipfile.ZipFile(file).namelist() == ["arr_0.npy"]


def is_labels(path: Path) -> bool:
    return "labels" in path.name and has_suffix(path, (*BITMAP_SUFFIXES, ".npz"))


def read_bitmaps(path: Path) -> tuple[np.ndarray, np.ndarray | None]:
    """The images as (N, H, W), and their labels if the file has a twin with "labels" for "imgs" or "images"."""
    images = _read_array(path)
    if images.ndim == 2 and math.isqrt(images.shape[1]) ** 2 == images.shape[1]:
        images = images.reshape(len(images), *[math.isqrt(images.shape[1])] * 2)
    if images.ndim != 3 or min(images.shape[1:]) < 8 or images.dtype.kind not in "buif":
        raise InputError(f"{path}: holds {images.dtype} of shape {images.shape}, not N × 784 or N × H × W pixels")
    twin = re.sub("imgs|images", "labels", path.name).replace("idx3", "idx1").removesuffix(".gz")
    for name in twin, f"{twin}.gz":
        if "labels" in name and path.with_name(name).is_file():
            labels = _read_array(path.with_name(name))
            if labels.shape != images.shape[:1]:
                raise InputError(f"{path}: has {len(images)} images, but {name} has labels of shape {labels.shape}")
            return images, labels
    return images, None


def _read_array(path: Path) -> np.ndarray:
    try:
        if has_suffix(path, (".npy",)):
            return np.lib.format.open_memmap(path, mode="r")
        if has_suffix(path, (".npz",)):
            with np.load(path, allow_pickle=False) as archive:
                return archive[archive.files[0]]
        data = gzip.decompress(path.read_bytes()) if has_suffix(path, (".gz",)) else path.read_bytes()
        if not data.startswith(_IDX_OF_BYTES):
            raise ValueError("not an IDX file of bytes")
        return np.frombuffer(data, np.uint8, offset=4 + 4 * data[3]).reshape(
            struct.unpack_from(f">{data[3]}I", data, 4)
        )
    except _DAMAGE as error:
        raise InputError(f"{path}: not a readable array of images ({cause(error)})") from error
