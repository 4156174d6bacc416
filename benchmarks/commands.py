"""What the other commands cost, from the shell and from Python once loaded, on a small input and a large one.

python benchmarks/commands.py SHARED
"""

import os
import shutil
import sys
import tarfile
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from process_cost import C2C, measure
from yardstick import images_in, make_cases

import cloud2curve as c2c
from cloud2curve.search.store import CACHE_VARIABLE

CORES = 2
PHOTOS = 40


def jobs(shared: Path, scratch: Path) -> Iterator[tuple[str, list, Callable[[], object]]]:
    """Each job's name, its command and its call."""
    out, cases = scratch / "out", make_cases(shared, Path("build/benchmark"), 0, 200, False)
    for count in 100, 100_000:
        x, points = np.linspace(0, 200, count), scratch / f"{count}.csv"
        np.savetxt(points, np.column_stack([x, 40 * np.sin(x / 40)]), delimiter=",")
        yield f"`fit-stroke`, {count:,} points", ["fit-stroke", points, "--json"], lambda p=points: c2c.fit_stroke(p)
    for count in 10, 500:
        yield f"`generate`, {count}", ["generate", "-n", count, "-o", out], lambda n=count: c2c.generate(count=n)
    for name, source in ("one image", images_in(cases / "clean")[0]), ("200 images", cases / "clean"):
        for option, value in ("model", "doodle"), ("preview", out / "a.png"), ("report", out / "a.html"):
            yield (
                f"`--{option}{' doodle' * (option == 'model')}`, {name}",
                ["vectorize", source, "-o", f"{out}/", f"--{option}", value],
                lambda source=source, chosen={option: value}: c2c.vectorize_files(source, f"{out}/", **chosen),
            )
    with tarfile.open(shared / "data/photos-unseen.tar") as archive:
        archive.extractall(scratch / "photos", [each for each in archive if each.isfile()][:PHOTOS], filter="data")
    photos, query = scratch / "photos", images_in(cases / "clean")[0]
    search = c2c.PhotoSearch(photos)
    yield f"`index`, {PHOTOS} unchanged photos", ["index", photos], lambda: c2c.index_photos(photos)
    yield "`search`, one image", ["search", query, "--in", photos], lambda: next(search.by_drawings(query))


def main(shared: Path) -> None:
    torch = min(measure([sys.executable, "-c", "import torch"], CORES).wall for _ in range(3))
    print("| job | shell, s | ÷ `import torch` | Python, s |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        os.environ[CACHE_VARIABLE] = scratch
        for name, command, call in jobs(shared, Path(scratch)):
            for _ in range(2):  # the first call loads and compiles
                shutil.rmtree(Path(scratch, "out"), ignore_errors=True)
                started = time.perf_counter()
                call()
                loaded = time.perf_counter() - started
            shutil.rmtree(Path(scratch, "out"), ignore_errors=True)
            wall = measure([*C2C, *command, "--quiet"], CORES).wall
            print(f"| {name} | {wall:.2f} | {wall / torch:.1f} | {loaded:.3f} |", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
