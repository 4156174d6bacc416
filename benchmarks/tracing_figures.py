"""The pictures in the README and in docs/benchmarks.md, and where the time goes.

python benchmarks/tracing_figures.py SHARED [tradeoff] [pictures] [stages]
"""

import cProfile
import pstats
import sys
from pathlib import Path
from unittest import mock

import matplotlib.pyplot as plt
import numpy as np
from PIL import Image
from yardstick import SUITES, images_in, make_cases, module, score

from cloud2curve import vectorize
from cloud2curve.curves.raster import draw_lines
from cloud2curve.train.tracer_geometry import contours
from cloud2curve.train.tracer_scenes import placed

ROOT = Path(__file__).parents[1]
WORK, PICTURES = ROOT / "build/benchmark", ROOT / "docs/pictures"
TRADEOFF_CASES = 30
STAGES = {
    "decode": ("read_pictures",),
    "ink": ("find_ink",),
    "cloud": ("thin", "find_solids", "find_pens", "split_dots"),
    "places": ("find_places", "read_ports"),
    "tracer": ("resolve_with",),
    "strokes": ("join", "for_plotting"),
    "curves": ("fit_strokes",),
    "SVG": ("to_svg",),
}


def tradeoff(shared: Path) -> None:
    """Distance against points, as each tracer's own tolerance varies."""
    cases, out, peer = make_cases(shared, WORK, 0, 200, False) / "clean", WORK / "tradeoff", module(shared, "peer")
    out.mkdir(exist_ok=True)
    original = peer.autotrace.Bitmap.trace

    def ours(image: Path, svg: Path, tolerance: float) -> None:
        vectorize(image, tolerance=tolerance).save(svg)

    def theirs(image: Path, svg: Path, threshold: float) -> None:
        def with_threshold(bitmap, **settings):
            return original(bitmap, error_threshold=threshold, **settings)

        with mock.patch.object(peer.autotrace.Bitmap, "trace", with_threshold):
            peer.trace(image, svg)

    figure, axes = plt.subplots(figsize=(6, 3.6), layout="constrained")
    for name, run, values in (
        ("c2c, by --tolerance", ours, (0.35, 0.5, 0.7, 1, 1.5, 2.2)),
        ("AutoTrace, by its error threshold", theirs, (0.5, 1, 2, 4, 8)),
    ):
        found = []
        for value in values:
            for image in images_in(cases)[:TRADEOFF_CASES]:
                run(image, out / f"{image.stem}.svg", value)
            scores = score(shared, cases, out, TRADEOFF_CASES)
            found.append((scores["points"], scores["distance"]))
            axes.annotate(f"{value:g}", found[-1], xytext=(4, 4), textcoords="offset points", fontsize=8)
        axes.plot(*zip(*found, strict=True), "o-", label=name)
    axes.set(xlabel="control points per 100 px", ylabel="distance to the true strokes, px", xlim=0, ylim=0)
    axes.legend()
    figure.savefig(PICTURES / "tradeoff.png", dpi=120)


def _side_by_side(shared: Path, images: list[Path], name: str) -> None:
    peer, geometry = module(shared, "peer"), module(shared, "geometry")
    figure, grid = plt.subplots(len(images), 3, figsize=(10, 2.9 * len(images)), squeeze=False, layout="constrained")
    for panels, path in zip(grid, images, strict=True):
        image = Image.open(path).convert("RGB")
        panels[0].imshow(image)
        panels[0].set_title("the image")
        peer.trace(path, WORK / "AutoTrace.svg")
        vectorize(path).save(WORK / "c2c.svg")
        for panel, tracer in zip(panels[1:], ("AutoTrace", "c2c"), strict=True):
            tracing = geometry.read_svg(WORK / f"{tracer}.svg", image.size)
            for line in tracing.strokes:
                panel.plot(*line.T, linewidth=1.2, marker="o", markersize=3, markevery=[0, -1])
            panel.set(xlim=(0, image.width), ylim=(image.height, 0), aspect=1)
            panel.set_title(f"{tracer}: {len(tracing.strokes)} paths, {tracing.points} points")
        for panel in panels:
            panel.axis("off")
    figure.savefig(PICTURES / name, dpi=100)


def pictures(shared: Path) -> None:
    turn = np.linspace(0, 18 * np.pi, 2000)
    scribble = np.column_stack(
        [np.cos(turn) * (3 + np.sin(0.37 * turn)) + turn / 12, np.sin(turn) * (2.4 + np.cos(0.61 * turn))]
    )
    for name, lines, pen in ("contours", contours(np.random.default_rng(3)), 4), ("scribble", [scribble], 7):
        lines, shape = placed(lines, 440, 20)
        Image.fromarray(255 - draw_lines(lines, shape, pen)).save(WORK / f"{name}.png")
    _side_by_side(shared, [ROOT / "examples/photo.jpg"], "before-and-after.png")
    _side_by_side(shared, [ROOT / "examples/drawing.png", WORK / "contours.png", WORK / "scribble.png"], "beside.png")


def stages(shared: Path) -> None:
    cases = make_cases(shared, WORK, 0, 200, False)
    print("| suite | ms an image |", " | ".join(STAGES), "|\n|" + " --- |" * (len(STAGES) + 2))
    for suite in SUITES:
        images = images_in(cases / suite)[:60]
        vectorize(images[0])
        with cProfile.Profile() as profile:
            for image in images:
                vectorize(image).to_svg()
        stats = pstats.Stats(profile)
        spent = {
            name: row[3]
            for (file, _, name), row in sorted(stats.stats.items(), key=lambda item: item[1][3])
            if "~" not in file
        }
        shares = (f"{sum(spent.get(name, 0) for name in names) / stats.total_tt:.0%}" for names in STAGES.values())
        print(f"| {suite} | {1000 * stats.total_tt / len(images):.1f} |", " | ".join(shares), "|")


if __name__ == "__main__":
    for folder in WORK, PICTURES:
        folder.mkdir(parents=True, exist_ok=True)
    for part in tradeoff, pictures, stages:
        if part.__name__ in sys.argv[2:] or not sys.argv[2:]:
            part(Path(sys.argv[1]))
