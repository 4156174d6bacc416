"""Indexing against a plain float32 transformers loop: CPU time and mAP. Usage: search_indexing.py SKETCHES PHOTOS [N]

It takes the first N photos of each class. The two take turns, class by class, so that both meet the same load.
"""

import os
import shutil
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np
import torch
import transformers
from PIL import Image

from cloud2curve.search.index import update_index
from cloud2curve.search.model import Trained
from cloud2curve.search.settings import DEFAULT_MODEL, SILENT
from cloud2curve.search.store import CACHE_VARIABLE
from cloud2curve.train.search_data import DataSet, class_name, sketch_features
from cloud2curve.train.search_evaluation import measure_methods


def main(sketches: str, photos: str, count: str = "8") -> None:
    trained, data = Trained.load(DEFAULT_MODEL), DataSet.at([sketches, photos])
    backbone = trained.backbone(None, "cpu", SILENT)
    queries = sketch_features(data.examples(data.photo_classes().__contains__, 20), backbone, SILENT, as_queries=True)
    model = transformers.SiglipVisionModel.from_pretrained(backbone.folder, dtype=torch.float32).eval()
    processor = transformers.AutoImageProcessor.from_pretrained(backbone.folder, backend="pil")

    @torch.inference_mode()
    def plain(folder: Path) -> np.ndarray:
        images = [Image.open(path).convert("RGB") for path in sorted(folder.iterdir())]
        return torch.nn.functional.normalize(model(**processor(images, return_tensors="pt")).pooler_output).numpy()

    ways = {"float32 loop": plain, "c2c index": lambda folder: update_index(folder, backbone).features}
    features, seconds = {way: {} for way in ways}, Counter()
    backbone.embed_pictures([np.zeros((8, 8), np.uint8)])  # loading isn't timed for either
    with tempfile.TemporaryDirectory() as scratch:
        os.environ[CACHE_VARIABLE] = scratch
        for source in sorted(Path(photos).iterdir()):
            folder = Path(scratch, source.name)
            folder.mkdir()
            for path in sorted(source.iterdir())[: int(count)]:
                shutil.copy(path, folder)
            for way, embed in ways.items():
                start = time.process_time()
                features[way][class_name(source.name)] = embed(folder)
                seconds[way] += time.process_time() - start
    for way in ways:
        total, methods = sum(map(len, features[way].values())), measure_methods(trained.module, queries, features[way])
        speed = f"{total / seconds[way]:.2f} a CPU second, {seconds['float32 loop'] / seconds[way]:.2f} times the loop"
        print(f"{way}: {total} photos, {speed}; mAP {methods['re-ranked']['mAP']:.4f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
