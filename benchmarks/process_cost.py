"""What a whole process costs. Pinning to cores needs Linux; elsewhere the command runs on them all."""

import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

C2C = (sys.executable, "-m", "cloud2curve")


class Cost(NamedTuple):
    wall: float  # seconds
    cpu: float  # seconds, with its workers'
    megabytes: float  # the peak of its largest process


def measure(command: list, cores: int) -> Cost:
    def pin() -> None:
        if hasattr(os, "sched_setaffinity"):
            os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:cores])

    start = time.perf_counter()
    with subprocess.Popen([str(part) for part in command], preexec_fn=pin, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {command}")
    peak = usage.ru_maxrss / (1 << 20 if sys.platform == "darwin" else 1 << 10)
    return Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, peak)


def warm_up() -> None:
    """Compile the kernels, if this is the first run."""
    measure([*C2C, "vectorize", Path(__file__).parents[1] / "examples/photo.jpg", "-o", "-", "--quiet"], cores=1)
