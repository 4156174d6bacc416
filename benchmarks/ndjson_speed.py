"""Fit a Quick, Draw! ndjson file with c2c and with scipy's splprep, and compare speed, points and error.

    python benchmarks/ndjson_speed.py DOODLES.ndjson.gz [--tolerance 2] [--rows 3000]

Each is a whole process on one core that reads the rows, fits them and writes ndjson. The comparison favours splprep:
its fit is checked only at the recorded points, and its B-splines are written as they are, not as Bézier curves.
"""

import argparse
import gzip
import itertools
import sys
import tempfile
from pathlib import Path

import numpy as np
import orjson
from process_cost import C2C, measure, warm_up

CHECKED_ROWS = 300


def fit_spline(line: np.ndarray, tolerance: float) -> list:
    """splprep bounds a sum of squares, so the bound is lowered until every point is within the tolerance."""
    from scipy.interpolate import splev, splprep

    line = line[:, np.r_[True, np.diff(line).any(axis=0)]]
    count = line.shape[1]
    if count < 3:
        return line.tolist()
    smoothing = count * tolerance**2 / 4
    while True:
        (spline, along), *_ = splprep(line, s=smoothing, k=min(3, count - 1), full_output=True)
        if np.hypot(*(splev(along, spline) - line)).max() <= tolerance or smoothing < 1e-6:
            return [*np.round(spline[1], 2).tolist(), spline[0].round(4).tolist()]
        smoothing /= 2


def run_splprep(source: Path, target: Path, tolerance: float) -> None:
    with source.open("rb") as rows, target.open("wb") as out:
        for row in map(orjson.loads, rows):
            row["splines"] = [fit_spline(np.array(stroke[:2], float), tolerance) for stroke in row.pop("drawing")]
            out.write(orjson.dumps(row) + b"\n")


def worst_distance(rows: list[dict], fitted: list[dict]) -> float:
    """Between each stroke and its written curves, both ways, measured by shapely."""
    import shapely
    from scipy.interpolate import BPoly

    worst, steps = 0.0, np.linspace(0, 1, 100)
    for row, result in zip(rows, fitted, strict=True):
        for stroke, written in zip(row["drawing"], result["curves"]["strokes"], strict=True):
            true = np.array(stroke[:2], float).T
            curves = np.vstack([BPoly(np.array(curve)[:, None], [0, 1])(steps) for curve in written["curves"]])
            lines = [shapely.LineString(np.vstack([line, line[-1:]])) for line in (true, curves)]
            along_true = shapely.line_interpolate_point(lines[0], np.linspace(0, 1, 200), normalized=True)
            for points, line in ((along_true, 1), (shapely.points(true), 1), (shapely.points(curves), 0)):
                worst = max(worst, shapely.distance(points, lines[line]).max())
    return worst


def compare(file: Path, tolerance: float, count: int, scratch: Path) -> bool:
    with (gzip.open if file.suffix == ".gz" else open)(file, "rb") as stream:
        lines = list(itertools.islice(stream, count))
    source, ours, theirs = (scratch / f"{name}.ndjson" for name in ("rows", "c2c", "splprep"))
    source.write_bytes(b"".join(lines))
    call = [*C2C, "vectorize", source, "--tolerance", tolerance, "--quiet"]
    warm_up()
    costs = {
        "splprep": measure([sys.executable, __file__, source, "--tolerance", tolerance, "--splprep", theirs], cores=1),
        "c2c": measure([*call, "-o", ours], cores=1),
        "c2c, an SVG a row": measure([*call, "-o", scratch / "svg"], cores=1),
    }
    rows, fitted, splines = ([*map(orjson.loads, path.read_bytes().splitlines())] for path in (source, ours, theirs))
    given = sum(len(stroke[0]) for row in rows for stroke in row["drawing"])
    kept = sum(1 + sum(len(c) - 1 for c in stroke["curves"]) for row in fitted for stroke in row["curves"]["strokes"])
    points = {"splprep": sum(len(spline[0]) for row in splines for spline in row["splines"])}
    print(f"{len(rows):,} drawings, {given:,} points, tolerance {tolerance:g}\n")
    print("| | CPU seconds | speed over splprep's | share of points kept |\n|---|---|---|---|")
    for name, cost in costs.items():
        speed = costs["splprep"].cpu / cost.cpu
        print(f"| {name} | {cost.cpu:.2f} | {speed:.2f} | {points.get(name, kept) / given:.3f} |")
    worst = worst_distance(rows[:CHECKED_ROWS], fitted[:CHECKED_ROWS])
    print(f"\nc2c's worst distance in the first {CHECKED_ROWS} drawings: {worst:.3f}")
    if len(rows[0]["drawing"][0]) == 2:  # simplified
        return worst <= tolerance and kept <= given
    return worst <= tolerance and kept < given / 2 and costs["c2c"].cpu <= costs["splprep"].cpu


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("file", type=Path)
    parser.add_argument("--tolerance", type=float, default=2.0)
    parser.add_argument("--rows", type=int, default=3000)
    parser.add_argument("--splprep", type=Path, help="only fit with splprep, into this file")
    arguments = parser.parse_args()
    if arguments.splprep:
        run_splprep(arguments.file, arguments.splprep, arguments.tolerance)
    else:
        with tempfile.TemporaryDirectory() as folder:
            if not compare(arguments.file, arguments.tolerance, arguments.rows, Path(folder)):
                sys.exit("c2c missed a target: speed, points or distance")
