"""How near `doodle`'s samples come to its training drawings, beside how near real test drawings come.

Usage: python benchmarks/sketch_novelty.py TRAIN TEST, which are folders of CLASS.ndjson.gz
"""

import sys
from pathlib import Path

import numpy as np
from scipy.ndimage import distance_transform_edt

from cloud2curve.curves.polyline import densify
from cloud2curve.curves.raster import draw_lines
from cloud2curve.formats.sketches import polylines
from cloud2curve.sketch.generation import generate
from cloud2curve.sketch.trained import Trained
from cloud2curve.train.sketch_data import read_specimens
from cloud2curve.train.sketch_measures import mean_distance

COUNT = 20  # of each class
SIDE = 128  # px
PROBES = 64
SHORTLIST = 12  # a copy lies wholly on the sample's ink, so it heads a list by one-way distance


def centred(lines: list[np.ndarray]) -> list[np.ndarray]:
    points = np.concatenate(lines)
    middle, side = (points.min(0) + points.max(0)) / 2, np.ptp(points, axis=0).max()
    return [(line - middle) * (SIDE - 4) / side + SIDE / 2 for line in lines]


def probes(lines: list[np.ndarray]) -> np.ndarray:
    points = np.concatenate([densify(line, 2) for line in lines])
    return points[np.linspace(0, len(points) - 1, PROBES).astype(int)].astype(int)


def nearest(lines: list[np.ndarray], known: list[list[np.ndarray]], pixels: np.ndarray) -> float:
    away = distance_transform_edt(draw_lines(lines, (SIDE, SIDE), 1.0) < 100)
    shortlist = np.argsort(away[pixels[..., 1], pixels[..., 0]].mean(1))[:SHORTLIST]
    return min(mean_distance(lines, known[index]) for index in shortlist)


def main(train: Path, test: Path) -> None:
    found: dict[str, list[float]] = {"samples": [], "test drawings": []}
    for name in Trained.load("doodle").classes:
        known = [centred(specimen.ink) for specimen in read_specimens(train / f"{name}.ndjson.gz")]
        pixels = np.array([probes(lines) for lines in known])
        found["samples"] += [nearest(centred(polylines(d)), known, pixels) for d in generate(name, count=COUNT)]
        real = read_specimens(test / f"{name}.ndjson.gz", limit=COUNT)
        found["test drawings"] += [nearest(centred(specimen.ink), known, pixels) for specimen in real]
    for name, distances in found.items():
        print(f"{name}: the nearest training drawing is {np.median(distances):.4f} away (least {min(distances):.4f})")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:3]))
