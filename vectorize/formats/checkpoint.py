"""Checkpoints: safetensors files with their own kind and dimensions. Reading one runs no code and needs no torch."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import safetensors
import safetensors.numpy

from cloud2curve import weights
from cloud2curve.errors import InputError
from cloud2curve.formats.files import write_whole

if TYPE_CHECKING:
    from torch import nn

VERSION = 1
HEADER_KEY = "cloud2curve"
SHIPPED = Path(weights.__file__).parent

Source = str | os.PathLike[str]


@dataclass(frozen=True, eq=False)
class Checkpoint:
    kind: str  # tracer, sketch or search
    config: dict[str, Any]  # what it takes to build the module again
    tensors: dict[str, np.ndarray]
    record: dict[str, Any] = field(default_factory=dict)  # how it was trained

    def load_into(self, module: nn.Module, prefix: str = "") -> None:
        """Fill a module from the tensors whose names start with the prefix."""
        import torch

        names = [name for name in self.tensors if name.startswith(prefix)]
        try:
            module.load_state_dict({name.removeprefix(prefix): torch.tensor(self.tensors[name]) for name in names})
        except RuntimeError as error:
            cause = str(error).splitlines()[-1].strip()[:200]
            raise InputError(f"the checkpoint's tensors don't fit this {self.kind} model: {cause}") from error


def tensors_of(module: nn.Module, prefix: str = "", *, half: bool = False) -> dict[str, np.ndarray]:
    """A copy of a module's state. `half` stores its floats in 16 bits."""
    state = {prefix + name: tensor.detach().cpu() for name, tensor in module.state_dict().items()}
    return {name: (t.half() if half and t.is_floating_point() else t).numpy().copy() for name, t in state.items()}


def checkpoint_path(source: Source) -> Path:
    """The file behind a shipped checkpoint's name, or a path."""
    shipped = {path.stem: path for path in sorted(SHIPPED.glob("*.safetensors"))}
    if isinstance(source, str) and source in shipped:
        return shipped[source]
    if not Path(source).is_file():
        raise InputError(f"{source}: no such checkpoint file, and not a shipped model ({', '.join(shipped)})")
    return Path(source)


def checkpoint_kind(source: Source) -> str:
    """Which model a checkpoint holds, from its header alone."""
    with _opened(source) as (header, _):
        return str(header["kind"])


def load_checkpoint(source: Source, kind: str) -> Checkpoint:
    """Read a shipped checkpoint by name, or any by path, and refuse one of another kind."""
    with _opened(source) as (header, file):
        if header["kind"] != kind:
            raise InputError(f"{source} is a {header['kind']} checkpoint, and a {kind} checkpoint is needed here")
        tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118 (not a dict)
        if not all(np.isfinite(tensor).all() for tensor in tensors.values()):
            raise InputError(f"{source} is damaged: some of its weights aren't finite")
        return Checkpoint(kind, dict(header["config"]), tensors, dict(header["record"]))


def save_checkpoint(path: Source, checkpoint: Checkpoint) -> None:
    header = {"version": VERSION, "kind": checkpoint.kind, "config": checkpoint.config, "record": checkpoint.record}
    tensors = {name: np.asarray(tensor, order="C") for name, tensor in checkpoint.tensors.items()}
    write_whole(Path(path), safetensors.numpy.save(tensors, {HEADER_KEY: json.dumps(header)}))


@contextmanager
def _opened(source: Source) -> Iterator[tuple[dict[str, Any], Any]]:
    path = checkpoint_path(source)
    try:
        with safetensors.safe_open(path, framework="numpy") as file:
            header = json.loads((file.metadata() or {})[HEADER_KEY])
            if header["version"] != VERSION:
                raise InputError(f"{source} has checkpoint version {header['version']}, and this c2c reads {VERSION}")
            yield header, file
    except OSError as error:
        raise InputError(f"{source} can't be read: {error.strerror or error}") from error
    except (safetensors.SafetensorError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"{source} is not a c2c checkpoint, or is damaged") from error
