"""How often `fit-stroke` recovers random curves 200 units long, and how long a fit takes.

Usage: python benchmarks/fit_stroke.py [CURVES_OF_EACH_DEGREE]
"""

import sys
import time

import numpy as np
from scipy.spatial import KDTree

from cloud2curve.curves.bezier import bernstein
from cloud2curve.curves.polyline import length, resample
from cloud2curve.sketch.fit_stroke import fit_stroke, fit_strokes


def trace(control: np.ndarray, count: int) -> np.ndarray:
    return bernstein(len(control) - 1, np.linspace(0, 1, count)) @ control


def two_way(a: np.ndarray, b: np.ndarray) -> float:
    a, b = (resample(trace(control, 500), 1000) for control in (a, b))
    return float(KDTree(a).query(b)[0].mean() + KDTree(b).query(a)[0].mean()) / 2


def main(count: int) -> None:
    rng = np.random.default_rng(0)
    curves = [rng.random((degree + 1, 2)) for degree in range(1, 5) for _ in range(count)]
    curves = [curve * 200 / length(trace(curve, 500)) for curve in curves]
    samplings = {
        "even in t": [trace(curve, 100) for curve in curves],
        "even in length": [resample(trace(curve, 500), 60) for curve in curves],
        "noise of 0.5": [trace(curve, 100) + rng.normal(0, 0.5, (100, 2)) for curve in curves],
    }
    print("| points | order | passed | mean distance | CPU ms a stroke, in a batch |\n|---|---|---|---|---|")
    for name, strokes in samplings.items():
        for order, loss, spare, limit in ("ordered", "both", 0, 1), ("shuffled", "swd", 1, 2):
            started = time.process_time()
            fits = fit_strokes([rng.permutation(s) if spare else s for s in strokes], loss=loss)
            each = 1000 * (time.process_time() - started) / len(fits)
            errors = np.array([two_way(fit.control_points, curve) for fit, curve in zip(fits, curves, strict=True)])
            low = np.array([fit.degree < len(curve) + spare for fit, curve in zip(fits, curves, strict=True)])
            passed = f"{(low & (errors <= limit)).sum()} of {len(fits)}"
            print(f"| {name} | {order} | {passed} | {errors.mean():.2f} | {each:.0f} |", flush=True)
    for loss in "both", "swd":
        started = time.process_time()
        fit_stroke(samplings["even in t"][-1], loss=loss)
        print(f"One quartic alone with --loss {loss}: {time.process_time() - started:.2f} s of CPU")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 25)
