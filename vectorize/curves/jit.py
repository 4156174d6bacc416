"""How loops are compiled: once, with the result kept on disk, and a word to the user while it happens."""

import logging
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numba.core import caching, event
from numba.core.runtime import rtsys

from cloud2curve import __version__

# Without "nnan" and "ninf": the kernels use infinity for "no answer".
_FAST_MATHS = {"contract", "arcp", "nsz", "afn", "reassoc"}
_SETTINGS: dict[str, Any] = {"error_model": "numpy", "fastmath": _FAST_MATHS, "no_cfunc_wrapper": True}
_INNER_SETTINGS: dict[str, Any] = _SETTINGS | {"no_cpython_wrapper": True, "_nrt": False}

# Numba compiles a function again for each literal that it is passed. `whole(3)` is an ordinary integer.
whole: Any = np.int64


class _Cache(caching.FunctionCache):
    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """Without first importing all that numba needs to compile, which is a quarter of a short run."""
        rtsys.initialize(target_context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(sig, target_context)

    def _index_key(self, sig: Any, codegen: Any) -> Any:
        """Numba watches only a kernel's own file, and a release may change what the kernel calls."""
        return (*super()._index_key(sig, codegen), __version__)


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that Python calls. Numba keeps it beside the source, or else in the user's cache folder."""
    compiled: Any = numba.njit(nogil=True, **_SETTINGS)(function)
    compiled._cache = _Cache(function)
    return compiled


def inner[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that only kernels call and that makes no arrays, so that it needn't count references."""
    compiled: Any = numba.njit(**_INNER_SETTINGS)(function)
    return compiled


class _FirstRunNotice(event.Listener):
    said = False

    def on_start(self, _: event.Event) -> None:
        if not self.said:
            logging.getLogger("cloud2curve").warning("compiling for this machine; this happens once")
        self.said = True

    def on_end(self, _: event.Event) -> None:
        pass


event.register("numba:compile", _FirstRunNotice())
