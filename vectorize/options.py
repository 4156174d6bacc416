"""The settings of a vectorization, shared by the command line and the API."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal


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
