import json

import numpy as np
import pytest
from click.testing import CliRunner

from cloud2curve.cli import main
from cloud2curve.train.settings import TrainOptions
from cloud2curve.train.sketch import train_sketch
from cloud2curve.train.sketch_settings import SketchSettings


def _shape(word, rng):
    if word == "ring":
        angles = np.linspace(0, 2 * np.pi, 24) + rng.uniform(0, 6)
        return [128 + np.column_stack([np.cos(angles), np.sin(angles)]) * rng.uniform(70, 120, 2)]
    return [np.array(ends) + rng.normal(0, 12, (2, 2)) for ends in ([[20, 128], [236, 128]], [[128, 20], [128, 236]])]


@pytest.fixture(scope="session")
def shapes():
    """A hundred (word, strokes), rings and crosses in turn."""
    rng = np.random.default_rng(0)
    return [(word, _shape(word, rng)) for word in ("ring", "cross") * 50]


@pytest.fixture(scope="session")
def shapes_file(shapes, tmp_path_factory):
    path = tmp_path_factory.mktemp("data") / "shapes.ndjson"
    rows = [{"word": word, "drawing": [stroke.T.tolist() for stroke in strokes]} for word, strokes in shapes]
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


@pytest.fixture(scope="session")
def shapes_model(shapes_file, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "shapes.safetensors"
    train_sketch(shapes_file, TrainOptions(path, steps=80), SketchSettings(size="tiny", batch=16, learning_rate=0.01))
    return path


@pytest.fixture
def run():
    return lambda *words: CliRunner().invoke(main, [str(word) for word in words], catch_exceptions=False)
