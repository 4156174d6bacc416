"""Throughput and memory of one batch on one worker and on two, each on a core of its own.

    python benchmarks/throughput.py FOLDER_OR_NDJSON [--format ndjson] [--copies N]

Use a batch that takes ten seconds or more on one core, and an idle machine: this compares wall-clock times.
"""

import argparse
import shutil
import sys
import tempfile
from pathlib import Path

from process_cost import C2C, measure, warm_up

QUICK_DRAW = 50_000_000  # drawings
LEAST_GAIN = 1.7


def compare(source: Path, format: str, copies: int, scratch: Path) -> bool:
    (scratch / "in").mkdir()
    for copy in range(copies):
        (shutil.copytree if source.is_dir() else shutil.copy)(source, scratch / "in" / f"{copy}-{source.name}")
    warm_up()
    print("| workers | seconds | CPU seconds | drawings a second | peak MB | hours for 50 million (estimate) |")
    print("|---|---|---|---|---|---|")
    seconds, results = [], []
    for workers in (1, 2):
        folder = scratch / str(workers)
        output = folder / "all.ndjson" if format == "ndjson" else folder
        cost = measure([*C2C, "vectorize", scratch / "in", "-o", output, "--format", format, "-qj", workers], workers)
        files = [path.read_bytes() for path in sorted(folder.rglob("*.*")) if path.is_file()]
        rate = (files[0].count(b"\n") if format == "ndjson" else len(files)) / cost.wall
        hours = QUICK_DRAW / rate / 3600
        print(f"| {workers} | {cost.wall:.1f} | {cost.cpu:.1f} | {rate:,.0f} | {cost.megabytes:.0f} | {hours:.1f} |")
        seconds.append(cost.wall)
        results.append(files)
    print(f"\ntwo workers over one: {seconds[0] / seconds[1]:.2f}; the same bytes: {results[0] == results[1]}")
    return results[0] == results[1] and seconds[0] / seconds[1] >= LEAST_GAIN


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("source", type=Path)
    parser.add_argument("--format", choices=("svg", "ndjson"), default="svg")
    parser.add_argument("--copies", type=int, default=1, help="repeat the input, to make a longer batch")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        if not compare(arguments.source, arguments.format, arguments.copies, Path(temporary)):
            sys.exit(f"two workers must give the same bytes, at least {LEAST_GAIN} times as fast")
