"""The settings of a vectorization, shared by the command line and the API."""

import math
import numbers
import os
import re
from dataclasses import dataclass, fields, replace
from typing import Any, Literal

from cloud2curve.devices import DEVICES
from cloud2curve.errors import OptionError

POLARITIES = ("auto", "dark", "light")
MODES = ("auto", "centreline", "outline")

_MILLIMETRES = {"mm": 1.0, "cm": 10.0, "m": 1000.0, "in": 25.4, "pt": 25.4 / 72, "px": 25.4 / 96}
_RANGES = {"tolerance": (1e-9, 1e9), "sensitivity": (0.01, 100), "speck": (0, 1e5), "stroke_width": (1e-9, 1e9)}


@dataclass(frozen=True)
class Options:
    """None means: measure it from the input."""

    model: str = "tracer"
    device: str = "auto"
    tolerance: float | None = None
    as_cloud: bool = False
    refine: bool = True
    polarity: Literal["auto", "dark", "light"] = "auto"  # of the ink
    sensitivity: float = 1.0  # above 1 finds fainter ink
    speck: float | None = None  # marks narrower than this many pixels are dirt
    keep_ruling: bool = False
    mode: Literal["auto", "centreline", "outline"] = "auto"
    cut: bool = False  # no stretch twice, and inner shapes first
    stroke_width: float | None = None
    colour: str | None = None
    width: str | None = None  # of the page, with a unit: "120mm"

    def __post_init__(self) -> None:
        for name, choices in (("device", DEVICES), ("polarity", POLARITIES), ("mode", MODES)):
            if getattr(self, name) not in choices:
                raise OptionError(f"{name} must be one of {', '.join(choices)}, not {getattr(self, name)!r}")
        for name, (low, high) in _RANGES.items():
            value = getattr(self, name)
            if value is None and name != "sensitivity":
                continue
            if not (isinstance(value, numbers.Real) and low <= float(value) <= high):
                raise OptionError(f"{name.replace('_', ' ')} must be a number from {low:g} to {high:g}, not {value!r}")
            object.__setattr__(self, name, float(value))
        if not isinstance(self.model, str | os.PathLike):
            raise OptionError(f"model must be a shipped model's name or a checkpoint's path, not {self.model!r}")
        object.__setattr__(self, "model", os.fspath(self.model))
        if self.colour is not None:
            object.__setattr__(self, "colour", _hex_colour(self.colour))
        if self.width is not None:
            millimetres(self.width)

    def but(self, **changes: Any) -> Options:
        """A copy with some settings changed."""
        if unknown := changes.keys() - {field.name for field in fields(self)}:
            raise OptionError(f"no such option: {', '.join(sorted(unknown))}")
        return replace(self, **changes) if changes else self


def millimetres(length: str) -> float:
    """A length with its unit, such as "120mm" or "4.5 in"."""
    match = re.fullmatch(r"(\d+\.?\d*|\.\d+) *([a-z]+)", str(length).strip().lower())
    if not match or match[2] not in _MILLIMETRES or not 0 < float(match[1]) < math.inf:
        raise OptionError(f"width must be a positive number and a unit ({', '.join(_MILLIMETRES)}), not {length!r}")
    return float(match[1]) * _MILLIMETRES[match[2]]


def _hex_colour(colour: str) -> str:
    from PIL.ImageColor import getrgb

    try:
        return "#" + bytes(getrgb(colour.strip())[:3]).hex()
    except ValueError, AttributeError:
        raise OptionError(f"colour must be a CSS name or look like #1a2b3c, not {colour!r}") from None
