"""The settings of a search training, which the command line shows without importing torch."""

import math
from dataclasses import dataclass

from cloud2curve.errors import OptionError

SIZES = {
    "small": {"hidden": 256, "width": 384, "latent": 32},
    "paper": {"hidden": 4096, "width": 6144, "latent": 128},  # the paper doesn't give the latent size
}
VARIANTS = ("full", "autoencoder", "no-flow", "no-feedback")


@dataclass(frozen=True)
class SearchSettings:
    backbone: str | None = None  # SigLIP, or that of --init
    size: str = "small"
    variant: str = "full"
    prior_deviation: float = 0.005**0.5
    samples: int = 16
    names: bool = False  # also learn from class names, which lets in classes that have no photos
    limit: int = 30  # sketches of each class
    exclude: tuple[str, ...] = ()
    held_out: float = 0.2  # the share of the classes with photos that is kept for validation
    batch: int = 128
    learning_rate: float = 5e-4

    def __post_init__(self) -> None:
        for name, choices in (("size", tuple(SIZES)), ("variant", VARIANTS)):
            if getattr(self, name) not in choices:
                raise OptionError(f"--{name} must be one of {', '.join(choices)}, not {getattr(self, name)}")
        for name in ("prior_deviation", "samples", "limit", "batch", "learning_rate"):
            if not 0 < getattr(self, name) < math.inf:
                raise OptionError(f"--{name.replace('_', '-')} must be above 0, not {getattr(self, name)}")
        if not 0 <= self.held_out < 1:
            raise OptionError(f"--held-out is a share, from 0 up to 1, not {self.held_out}")
