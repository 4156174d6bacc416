"""Sketch-RNN's .npz files, whose object arrays are pickles, read without running code from them."""

import pickle
import zipfile
from collections.abc import Iterator
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy

from cloud2curve.errors import InputError
from cloud2curve.formats.files import cause

_ARRAY_PARTS = {
    ("numpy", "ndarray"),
    ("numpy", "dtype"),
    ("numpy._core.multiarray", "_reconstruct"),
    ("numpy._core.multiarray", "scalar"),
    ("numpy._core.numeric", "_frombuffer"),
}


class _ArrayUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        module = module.replace("numpy.core.", "numpy._core.")
        if (module, name) not in _ARRAY_PARTS:
            raise pickle.UnpicklingError(f"it holds a {module}.{name}, and only arrays are loaded")
        return super().find_class(module, name)


def offset_rows(file: IO[bytes], name: str) -> Iterator[tuple[str, Any]]:
    """Each drawing's place, such as "train 12", and its (dx, dy, lift) rows. One array is in memory at a time."""
    try:
        with zipfile.ZipFile(file) as archive:
            for member in archive.namelist():
                with archive.open(member) as stream:
                    drawings = _read_array(stream)
                if drawings.dtype != object and drawings.shape[2:] != (3,):
                    raise ValueError(f"{member} has the shape {drawings.shape}, not rows of dx, dy and lift")
                for number, offsets in enumerate(drawings, 1):
                    yield f"{member.removesuffix('.npy')} {number}", offsets
    except Exception as error:  # a damaged pickle can raise anything
        raise InputError(f"{name}: not a readable Sketch-RNN .npz file ({cause(error)})") from error


def _read_array(stream: IO[bytes]) -> np.ndarray:
    read_header = npy.read_array_header_1_0 if npy.read_magic(stream) == (1, 0) else npy.read_array_header_2_0
    if read_header(stream)[2].hasobject:
        return _ArrayUnpickler(stream, encoding="latin1").load()  # the published files come from Python 2
    stream.seek(0)
    return npy.read_array(stream, allow_pickle=False)
