"""The first run compiles. A spare core takes the fitter, a third of that work, while this process finds the strokes."""

import subprocess
import sys

from numba.core import event

_FIT_A_LINE = "import numpy; from cloud2curve.curves.fit import fit_strokes; fit_strokes([numpy.eye(2)], 1.0)"


class FitterHelper(event.Listener):
    """It hands over through numba's cache, so its failure costs only time."""

    def __init__(self) -> None:
        self._helper: subprocess.Popen[bytes] | None = None
        event.register("numba:compile", self)

    def on_start(self, compiling: event.Event) -> None:
        if self._helper is None and compiling.data["dispatcher"].__module__.startswith("cloud2curve.trace."):
            nowhere = subprocess.DEVNULL
            # -P keeps the user's current folder off the import path.
            command = [sys.executable, "-P", "-c", _FIT_A_LINE]
            self._helper = subprocess.Popen(command, stdin=nowhere, stdout=nowhere, stderr=nowhere)

    def on_end(self, _: event.Event) -> None:
        pass

    def close(self) -> None:
        event.unregister("numba:compile", self)
        if self._helper is not None:
            self._helper.kill()
            self._helper.wait()
