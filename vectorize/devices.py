"""What the machine has to run on."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from cloud2curve.errors import C2CError, OptionError

if TYPE_CHECKING:
    import torch

DEVICES = ("auto", "cpu", "cuda", "mps")


def usable_cores() -> int:
    return os.process_cpu_count() or 1


def resolve_device(name: str, *, small_job: bool = False) -> torch.device:
    """The named device. "auto" is a GPU where there is one, unless the job would end before the GPU had started."""
    import torch

    if name not in DEVICES:
        raise OptionError(f"unknown device {name!r}: choose from {', '.join(DEVICES)}")
    if name == "cpu" or (name == "auto" and small_job):
        return torch.device("cpu")
    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}
    if name == "auto":
        return torch.device(next((gpu for gpu in present if present[gpu]), "cpu"))
    if not present[name]:
        raise C2CError(f"the device {name} isn't available to torch on this machine: use --device cpu")
    return torch.device(name)
