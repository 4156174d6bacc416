"""Gather the shipped tracer's training strokes, without any drawing that the yardstick uses.

    python benchmarks/recipes/tracer_data.py SHARED OUT
    c2c train tracer OUT/*.ndjson -o weights/tracer.safetensors --steps 15502 --force

recorded.ndjson holds the raw doodles and some handwriting; simplified-1.ndjson and simplified-2.ndjson share the
first drawings of every class, so that they make two thirds of the training.
"""

import gzip
import json
import sys
from itertools import islice
from pathlib import Path

from cloud2curve.formats.sketches import read_sketches

TUNING_ROWS = 1000  # the last of the raw training file, which the yardstick's --tune draws
HANDWRITTEN = 2000
PER_CLASS = 800


def rows(path: Path) -> list[str]:
    with gzip.open(path, "rt") as file:
        return file.readlines()


def main(shared: Path, out: Path) -> None:
    data = shared / "data"
    raw = rows(data / "quickdraw-raw/train.ndjson.gz")
    barred = {json.loads(row).get("key_id") for row in raw[-TUNING_ROWS:] + rows(data / "quickdraw-raw/test.ndjson.gz")}
    barred.discard(None)
    writing = islice(read_sketches(data / "formats/omniglot.sketch-rnn.npz"), HANDWRITTEN)
    recorded = raw[:-TUNING_ROWS] + [json.dumps({"drawing": [s.T.tolist() for s in w.strokes]}) + "\n" for w in writing]
    simplified = [row for file in sorted((data / "quickdraw/train").iterdir()) for row in rows(file)[:PER_CLASS]]
    out.mkdir(parents=True, exist_ok=True)
    for name, lines in ("recorded", recorded), ("simplified-1", simplified[::2]), ("simplified-2", simplified[1::2]):
        kept = [row for row in lines if json.loads(row).get("key_id") not in barred]
        (out / f"{name}.ndjson").write_text("".join(kept))
        print(name, len(kept), "of", len(lines))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
