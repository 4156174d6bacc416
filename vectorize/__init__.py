"""Turn a drawing into the pen strokes that made it.

Each name is imported when it is first used, so that `import cloud2curve` loads neither numpy nor torch.
"""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

if TYPE_CHECKING:
    from cloud2curve.api import vectorize as vectorize
    from cloud2curve.api import vectorize_all as vectorize_all
    from cloud2curve.batch.run import vectorize_files as vectorize_files
    from cloud2curve.batch.summary import Summary as Summary
    from cloud2curve.drawing import Drawing as Drawing
    from cloud2curve.drawing import Fill as Fill
    from cloud2curve.drawing import Page as Page
    from cloud2curve.drawing import Stroke as Stroke
    from cloud2curve.errors import C2CError as C2CError
    from cloud2curve.errors import InputError as InputError
    from cloud2curve.errors import OptionError as OptionError
    from cloud2curve.errors import OutputError as OutputError
    from cloud2curve.formats.images import Picture as Picture
    from cloud2curve.formats.sketches import Sketch as Sketch
    from cloud2curve.formats.sketches import read_sketches as read_sketches
    from cloud2curve.options import Options as Options
    from cloud2curve.search.index import index_photos as index_photos
    from cloud2curve.search.photos import PhotoSearch as PhotoSearch
    from cloud2curve.search.photos import search_photos as search_photos
    from cloud2curve.sketch.fit_stroke import fit_stroke as fit_stroke
    from cloud2curve.sketch.fit_stroke import fit_strokes as fit_strokes
    from cloud2curve.sketch.generation import generate as generate
    from cloud2curve.sketch.generation import interpolate as interpolate
    from cloud2curve.train.search import train_search as train_search
    from cloud2curve.train.search_evaluation import evaluate_search as evaluate_search
    from cloud2curve.train.settings import TrainOptions as TrainOptions
    from cloud2curve.train.sketch import train_sketch as train_sketch
    from cloud2curve.train.sketch_evaluation import evaluate_sketch as evaluate_sketch
    from cloud2curve.train.tracer import train_tracer as train_tracer
    from cloud2curve.train.tracer_evaluation import evaluate_tracer as evaluate_tracer

_HOMES = {
    "api": ("vectorize", "vectorize_all"),
    "batch.run": ("vectorize_files",),
    "batch.summary": ("Summary",),
    "drawing": ("Drawing", "Fill", "Page", "Stroke"),
    "errors": ("C2CError", "InputError", "OptionError", "OutputError"),
    "formats.images": ("Picture",),
    "formats.sketches": ("Sketch", "read_sketches"),
    "options": ("Options",),
    "search.index": ("index_photos",),
    "search.photos": ("PhotoSearch", "search_photos"),
    "sketch.fit_stroke": ("fit_stroke", "fit_strokes"),
    "sketch.generation": ("generate", "interpolate"),
    "train.search": ("train_search",),
    "train.search_evaluation": ("evaluate_search",),
    "train.settings": ("TrainOptions",),
    "train.sketch": ("train_sketch",),
    "train.sketch_evaluation": ("evaluate_sketch",),
    "train.tracer": ("train_tracer",),
    "train.tracer_evaluation": ("evaluate_tracer",),
}

__all__ = [name for names in _HOMES.values() for name in names]


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(importlib.import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
