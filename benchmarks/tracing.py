"""Accuracy and speed beside AutoTrace, checked against the project's targets.

    python benchmarks/tracing.py SHARED [--only accuracy|speed] [--seed N] [--count N] [--tune]

SHARED holds yardstick/ and data/. Install yardstick/requirements.txt and kanjivg first, and run nothing else meanwhile.
The exit status is 1 if a target is missed.
"""

import argparse
import os
import shutil
import sys
from pathlib import Path

from PIL import Image
from process_cost import C2C, measure, warm_up
from yardstick import SUITES, UNSEEN, images_in, make_cases, score

from cloud2curve import Options
from cloud2curve.formats.images import read_pictures
from cloud2curve.trace.answers import straightest_pairs
from cloud2curve.trace.pipeline import trace

REPEATS = 3  # c2c's runs are timed this often, and the least counts
missed_targets = []


def checked(what: str, value: float, *, most: float = float("inf"), least: float = 0.0, form: str = ".2f") -> str:
    if least <= value <= most:
        return f"{value:{form}}"
    missed_targets.append(f"{what}: {value:.4g}, and the target is {least or most:g}")
    return f"**{value:{form}}**"


def row(*cells: str) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)


def heading(*cells: str) -> None:
    print()
    row(*cells)
    row(*["---"] * len(cells))


def vectorize(source: Path, out: Path, cores: int = 1, repeats: int = 1):
    costs = []
    for _ in range(repeats):
        shutil.rmtree(out, ignore_errors=True)
        costs.append(
            measure([*C2C, "vectorize", source, "-o", out if source.is_dir() else out / "one.svg", "-q"], cores)
        )
    return min(costs)


def trace_suites(shared: Path, cases: Path, work: Path) -> dict[str, tuple[float, float]]:
    """Each suite through both whole programs on one core: their seconds."""
    seconds = {}
    for suite in (*SUITES, *UNSEEN):
        peer = measure([sys.executable, shared / "yardstick/peer.py", cases / suite, work / "peer" / suite], 1)
        seconds[suite] = vectorize(cases / suite, work / "ours" / suite, repeats=REPEATS).wall, peer.wall
    return seconds


def accuracy(shared: Path, cases: Path, work: Path) -> None:
    heading("suite", "distance", "÷ AutoTrace", "stroke error", "÷ AutoTrace", "÷ no network", "points",
            "÷ AutoTrace", "missed", "spurious", "length")  # fmt: skip
    for suite in (*SUITES, *UNSEEN):
        (work / "straightest" / suite).mkdir(parents=True, exist_ok=True)
        for image in images_in(cases / suite):
            drawing = trace(next(read_pictures(image)), Options(), straightest_pairs)
            drawing.save(work / "straightest" / suite / f"{image.stem}.svg")
        ours, peer, plain = (
            score(shared, cases / suite, work / who / suite) for who in ("ours", "peer", "straightest")
        )
        limits = (0.5, 0.5, 0.01) if suite in UNSEEN else (0.40, 0.45, 0.005)
        row(
            suite,
            f"{ours['distance']:.3f}",
            checked(f"{suite} distance", ours["distance"] / peer["distance"], most=limits[0]),
            f"{ours['stroke_error']:.3f}",
            checked(f"{suite} stroke error", ours["stroke_error"] / peer["stroke_error"], most=limits[1]),
            checked(f"{suite} against no network", ours["stroke_error"] / plain["stroke_error"], most=1),
            f"{ours['points']:.2f}",
            checked(f"{suite} points", ours["points"] / peer["points"], most=1),
            *(checked(f"{suite} {name}", ours[name], most=limits[2], form=".4f") for name in ("missed", "spurious")),
            checked(f"{suite} length", ours["length"], most=1.05),
        )


def speed(cases: Path, work: Path, seconds: dict[str, tuple[float, float]]) -> None:
    heading("whole process", "seconds", "beside", "its seconds", "ratio")
    out = work / "timed"

    def compare(what: str, ours: float, other: str, theirs: float, *, faster: float = 0, share: float = 0) -> None:
        ratio = checked(what, theirs / ours, least=faster) + " × as fast" if faster else None
        row(
            what,
            f"{ours:.2f}",
            other,
            f"{theirs:.2f}",
            ratio or checked(what, ours / theirs, most=share) + " × the time",
        )

    for suite in SUITES:
        what = f"{len(images_in(cases / suite))} of {suite}, one core"
        compare(what, seconds[suite][0], "AutoTrace", seconds[suite][1], faster=3 if suite == "icons" else 5)
    turns = [[vectorize(cases, out, cores).wall for cores in (1, 2)] for _ in range(REPEATS)]
    one, two = map(min, zip(*turns, strict=True))
    compare("all suites, two cores", two, "one core", one, faster=1.7)

    torch = min(measure([sys.executable, "-c", "import torch"], 2).wall for _ in range(REPEATS))
    small = vectorize(images_in(cases / "clean")[0], out, 2, REPEATS).wall
    compare("one 512 px image", small, "`import torch`", torch, share=0.8)
    compare(
        "`c2c --help`",
        min(measure([*C2C, "--help"], 2).wall for _ in range(REPEATS)),
        "`import torch`",
        torch,
        share=0.2,
    )

    pages = [Image.open(path) for path in (images_in(cases / "page") * 10)[:10]]
    sheet = Image.new("L", (10 * pages[0].width, pages[0].height))
    for number, page in enumerate(pages):
        sheet.paste(page, (number * page.width, 0))
    sheet.save(work / "sheet.png")
    large = vectorize(work / "sheet.png", out)
    compare(
        "an 86-megapixel sheet",
        large.wall,
        "one page",
        vectorize(images_in(cases / "page")[0], out, 1, REPEATS).wall,
        share=10,
    )
    print("\nThe sheet's peak memory:", checked("the sheet's megabytes", large.megabytes, most=2048, form=".0f"), "MiB")

    shutil.rmtree(work / "compiled", ignore_errors=True)
    os.environ["NUMBA_CACHE_DIR"] = str(work / "compiled")
    first = vectorize(images_in(cases / "clean")[0], out, 2).wall
    del os.environ["NUMBA_CACHE_DIR"]
    print("The first run after installing:", checked("the first run's seconds", first, most=20, form=".1f"), "s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("shared", type=Path)
    parser.add_argument("--only", choices=("accuracy", "speed"))
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--count", type=int, default=200)
    parser.add_argument("--tune", action="store_true", help="use the tuning drawings, and not the test ones")
    parser.add_argument("--work", type=Path, default=Path("build/benchmark"))
    given = parser.parse_args()
    cases = make_cases(given.shared, given.work, given.seed, given.count, given.tune)
    warm_up()
    seconds = trace_suites(given.shared, cases, given.work)
    if given.only != "accuracy":
        speed(cases, given.work, seconds)
    if given.only != "speed":
        accuracy(given.shared, cases, given.work)
    print("", *(f"Missed: {target}" for target in missed_targets), sep="\n")
    sys.exit(bool(missed_targets))


if __name__ == "__main__":
    main()
