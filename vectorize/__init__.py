"""Turn a drawing into the pen strokes that made it.

Each name is imported when it is first used, so that `import cloud2curve` loads neither numpy nor torch.
"""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

if TYPE_CHECKING:
    from cloud2curve.drawing import Drawing, Fill, Page, Stroke
    from cloud2curve.errors import C2CError, InputError, OptionError, OutputError
    from cloud2curve.options import Options

__all__ = ["C2CError", "Drawing", "Fill", "InputError", "OptionError", "Options", "OutputError", "Page", "Stroke"]

_HOMES = {
    "drawing": ("Drawing", "Fill", "Page", "Stroke"),
    "errors": ("C2CError", "InputError", "OptionError", "OutputError"),
    "options": ("Options",),
}


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(importlib.import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
