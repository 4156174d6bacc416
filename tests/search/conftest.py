"""A tiny ResNet with random weights stands in wherever the quality of the features doesn't matter."""

import json

import numpy as np
import pytest
import torch
import transformers
from click.testing import CliRunner
from PIL import Image, ImageDraw

from cloud2curve.cli import main
from cloud2curve.search.store import CACHE_VARIABLE

CORNERS = {"triangle": 3, "square": 4, "sea turtle": 5, "hexagon": 6, "wheel": 24, "stop sign": 8}


def outline(name, rng):
    turns = np.linspace(0, 2 * np.pi, CORNERS[name] + 1)
    return 32 + 24 * np.column_stack([np.sin(turns), -np.cos(turns)]) + rng.normal(0, 1, (len(turns), 2))


def make_data(folder, classes, seed=0):
    rng = np.random.default_rng(seed)
    (folder / "sketch").mkdir(parents=True)
    for name in classes:
        rows = [json.dumps({"word": name, "drawing": [outline(name, rng).T.tolist()]}) + "\n" for _ in range(4)]
        (folder / "sketch" / f"{name}.ndjson").write_text("".join(rows))
        photos = folder / "photo" / name.title().replace(" ", "_")
        photos.mkdir(parents=True)
        for number in range(5):
            photo = Image.new("RGB", (64, 64), tuple(rng.integers(180, 256, 3)))
            ImageDraw.Draw(photo).polygon(outline(name, rng).ravel().tolist(), tuple(rng.integers(0, 120, 3)))
            photo.save(photos / f"{number}.png")
    return folder


def make_resnet(folder, seed):
    torch.manual_seed(seed)
    config = transformers.ResNetConfig(embedding_size=8, hidden_sizes=[16, 32], depths=[1, 1])
    transformers.ResNetModel(config).save_pretrained(folder)
    processor = {"image_processor_type": "ConvNextImageProcessor", "size": {"shortest_edge": 32}}
    (folder / "preprocessor_config.json").write_text(json.dumps(processor))
    return str(folder)


@pytest.fixture(scope="session")
def c2c():
    return lambda *words: CliRunner().invoke(main, [str(word) for word in words], catch_exceptions=False)


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv(CACHE_VARIABLE, str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture(scope="session")
def resnet(tmp_path_factory):
    return make_resnet(tmp_path_factory.mktemp("resnet"), 0)


@pytest.fixture(scope="session")
def other_resnet(tmp_path_factory):
    return make_resnet(tmp_path_factory.mktemp("other"), 1)


@pytest.fixture(scope="session")
def seen(tmp_path_factory):
    return make_data(tmp_path_factory.mktemp("seen"), list(CORNERS)[:4])


@pytest.fixture
def unseen(tmp_path):
    return make_data(tmp_path / "unseen", list(CORNERS)[4:])


@pytest.fixture
def photos(unseen):
    return unseen / "photo"


@pytest.fixture(scope="session")
def model(tmp_path_factory, c2c, seen, resnet):
    folder = tmp_path_factory.mktemp("model")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv(CACHE_VARIABLE, str(folder))
        result = c2c("train", "search", seen, "--backbone", resnet, "--steps", 3, "-o", folder / "m.safetensors")
    assert result.exit_code == 0, result.output
    return folder / "m.safetensors"
