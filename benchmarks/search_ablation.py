"""The search's table: each variant over three seeds.

Usage: search_ablation.py TRAIN_SKETCHES SEEN TEST_SKETCHES UNSEEN
"""

import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np

from cloud2curve import TrainOptions, evaluate_search, train_search
from cloud2curve.train.search_settings import SearchSettings

SEEDS = (0, 1, 2)
STEPS = 80  # with the settings below, as in recipes/search.sh
ROWS = {  # the variant, whether it learns from names, and the method
    "raw": ("full", True, "raw"),
    "centred": ("full", True, "centred"),
    "metric alone": ("full", True, "metric"),
    "plain autoencoder": ("autoencoder", True, "generator"),
    "VAE without the flow": ("no-flow", True, "generator"),
    "without feedback": ("no-feedback", True, "generator"),
    "full model": ("full", True, "generator"),
    "full model, re-ranked": ("full", True, "re-ranked"),
    "no names": ("full", False, "generator"),
    "no names, re-ranked": ("full", False, "re-ranked"),
}


def main(train_sketches: str, seen: str, test_sketches: str, unseen: str) -> None:
    runs = defaultdict(list)
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder, "model.safetensors")
        for variant, names in dict.fromkeys(row[:2] for row in ROWS.values()):
            settings = SearchSettings(variant=variant, names=names, limit=12, exclude=(unseen,), held_out=0)
            for seed in SEEDS:
                train_search([train_sketches, seen], TrainOptions(model, steps=STEPS, seed=seed, force=True), settings)
                runs[variant, names].append(evaluate_search([test_sketches, unseen], model=model, limit=20)["methods"])
    for title, (variant, names, method) in ROWS.items():
        figures = {
            name: [run[method][name] for run in runs[variant, names]] for name in runs[variant, names][0][method]
        }
        means = ", ".join(f"{name} {np.mean(values):.4f}" for name, values in figures.items())
        print(f"{title}: {means}; deviation of mAP {np.std(figures['mAP'], ddof=1):.4f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
