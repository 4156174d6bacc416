"""One query among 100,000 indexed photos, which are empty files with synthetic features: CPU time and peak memory."""

import os
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

from cloud2curve import PhotoSearch
from cloud2curve.formats.sketches import Sketch
from cloud2curve.search.model import Trained
from cloud2curve.search.rendering import RENDERINGS, render
from cloud2curve.search.settings import DEFAULT_MODEL
from cloud2curve.search.store import CACHE_VARIABLE, Photo, open_store

FOLDERS, PHOTOS_EACH = 200, 500


def fill(photos: Path, trained: Trained) -> None:
    rng, mean = np.random.default_rng(0), trained.checkpoint.tensors["metric.photo_mean"]
    with open_store(trained.fingerprint) as store:
        for album in range(FOLDERS):
            features = mean + 0.02 * (rng.normal(size=len(mean)) + rng.normal(size=(PHOTOS_EACH, len(mean))))
            features = (features / np.linalg.norm(features, axis=1, keepdims=True)).astype(np.float16)
            paths = [photos / f"{album}" / f"{number}.jpg" for number in range(PHOTOS_EACH)]
            paths[0].parent.mkdir(parents=True)
            for path in paths:
                path.touch()
            rows = zip(paths, features, strict=True)
            store.put_photos(Photo(bytes(path), 0, path.stat().st_mtime_ns, bytes(row)) for path, row in rows)


def timed(label: str, work: Callable[[], object]) -> None:
    start = time.process_time()
    work()
    print(f"{label}: {time.process_time() - start:.2f} CPU s")


def main() -> None:
    sketch = Sketch([np.array([[0.0, 0.0], [90, 10], [40, 80], [0, 0]])])
    with tempfile.TemporaryDirectory() as scratch:
        os.environ[CACHE_VARIABLE] = scratch
        photos = Path(scratch, "photos").resolve()
        fill(photos, Trained.load(DEFAULT_MODEL))
        search = PhotoSearch(photos, device="cpu")

        def embed() -> None:
            search.backbone.embed_pictures([render(sketch.strokes, rendering) for rendering in RENDERINGS])

        timed("loading the models", lambda: (embed(), search.trained.module))
        timed("checking every file and reading the index", lambda: search.index.features)
        for _ in range(3):
            timed("a query", lambda: next(search.by_drawings(sketch)))
        timed("of which the backbone", embed)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1 << 30 if sys.platform == "darwin" else 1 << 20)
    print(f"peak memory: {peak:.2f} GiB")


if __name__ == "__main__":
    main()
