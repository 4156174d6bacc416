"""How loops are compiled: once, with the result kept on disk, and a word to the user while it happens."""

import logging
from collections.abc import Callable
from typing import Any, TypeVar

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])

# Without "nnan" and "ninf": the kernels use infinity for "no answer".
_FAST_MATHS = {"contract", "arcp", "nsz", "afn", "reassoc"}
_SETTINGS: dict[str, Any] = {"error_model": "numpy", "fastmath": _FAST_MATHS, "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. Numba keeps it beside the source, or else in the user's cache folder."""
    return numba.njit(cache=True, nogil=True, **_SETTINGS)(function)


def inner(function: Function) -> Function:
    """Compile a function that only kernels call and that makes no arrays, so that it needn't count references."""
    return numba.njit(no_cpython_wrapper=True, _nrt=False, **_SETTINGS)(function)


class _FirstRunNotice(event.Listener):
    said = False

    def on_start(self, _: event.Event) -> None:
        if not self.said:
            logging.getLogger("cloud2curve").warning("compiling for this machine; this happens once")
        self.said = True

    def on_end(self, _: event.Event) -> None:
        pass


event.register("numba:compile", _FirstRunNotice())
