"""The paper's Table 1: three losses fine-tuned from one shipped model for the same time, beside it and the tracer.

Usage: python benchmarks/sketch_table.py doodle|kmnist TRAIN TEST WORK [MINUTES]

For doodle, TRAIN and TEST are folders of CLASS.ndjson.gz; for kmnist, files from recipes/split_kmnist.py. WORK keeps
the classifier, the checkpoints and each row's figures, and a second run does only what is missing there.
"""

import json
import sys
from dataclasses import replace
from functools import cache
from pathlib import Path

from cloud2curve.sketch.trained import Trained
from cloud2curve.train.settings import TrainOptions
from cloud2curve.train.sketch import read_examples, train_on
from cloud2curve.train.sketch_data import read_specimens
from cloud2curve.train.sketch_evaluation import evaluate_sketch
from cloud2curve.train.sketch_settings import SketchSettings

BASE = SketchSettings(learning_rate=1e-3, batch=128)
TUNINGS = {
    "swd-0.001": replace(BASE, loss="swd", lambda_d=1e-3),
    "swd-0.01": replace(BASE, loss="swd", lambda_d=1e-2),
    "swd-mse": replace(BASE, loss="both", lambda_d=1e-3),
    "swd-mse-paper-order": replace(BASE, loss="both", lambda_d=1e-3, order="paper"),
}
TUNING_LIMIT = 2000  # drawings of a class
TEST_LIMIT = 100


def main(base: str, train: Path, test: Path, work: Path, minutes: float) -> None:
    shipped = Trained.load(base)
    lessons, tests = ([p / f"{c}.ndjson.gz" for c in shipped.classes] if p.is_dir() else [p] for p in (train, test))
    examples = cache(
        lambda: read_examples(read_specimens(lessons, shipped.classes, TUNING_LIMIT), shipped.model.config)
    )
    print("| model | output | accuracy | of real | test loss | distance | FID | points a sketch | diversity |")
    print("|---" * 9 + "|")
    for name in base, "tracer", *TUNINGS:
        model, figures = work / f"{name}.safetensors", work / f"{name}.json"
        if name in TUNINGS and not figures.exists():
            options = TrainOptions(model, minutes, init=base, force=True)
            train_on(*examples(), options, replace(TUNINGS[name], mirror=base == "doodle"))
        if not figures.exists():
            result = evaluate_sketch(
                tests,
                str(model) if name in TUNINGS else name,
                classes=shipped.classes,
                limit=TEST_LIMIT,
                refine=name == base,
                classifier_data=lessons,
                classifier=work / "classifier.safetensors",
            )
            figures.write_text(json.dumps(result))
        for output, row in json.loads(figures.read_text())["rows"].items():
            if name == base or output == "vectorized":
                keys = "accuracy", "accuracy_ratio", "test_loss", "distance", "fid", "points_per_sketch", "diversity"
                cells = ["" if row.get(key) is None else f"{row[key]:.3g}" for key in keys]
                print("|", " | ".join([name, output, *cells]), "|", flush=True)


if __name__ == "__main__":
    main(sys.argv[1], *map(Path, sys.argv[2:5]), float(sys.argv[5]) if len(sys.argv) > 5 else 1.5)
