import io
import json
import sys

import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import settings
from PIL import Image, ImageDraw

from cloud2curve.cli import main

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def c2c(here):
    """Run `c2c vectorize` in this process, in an empty folder, and check its exit status."""

    def run(*arguments, status=0, input=None):
        input = input and io.BufferedReader(io.BytesIO(input))
        result = CliRunner().invoke(main, ["vectorize", *map(str, arguments)], input=input, catch_exceptions=False)
        assert result.exit_code == status, result.stderr
        assert "c2c itself failed" not in result.stderr
        return result

    return run


@pytest.fixture
def program():
    return [sys.executable, "-m", "cloud2curve"]


@pytest.fixture
def lines():
    """An image of `count` separate lines, saved if a path is given."""

    def draw(path=None, count=1, **saving):
        image = Image.new("L", (120, 90), 255)
        for line in range(count):
            ImageDraw.Draw(image).line([(15, 15 + 15 * line), (105, 18 + 15 * line)], fill=0, width=3)
        if path is not None:
            path.parent.mkdir(parents=True, exist_ok=True)
            image.save(path, **saving)
        return image

    return draw


@pytest.fixture
def rows():
    """Lines of raw Quick, Draw! ndjson, each with two strokes."""

    def make(count):
        turn = np.linspace(0, 4, 30)
        made = []
        for key in range(count):
            arc = [(300 + (90 + key % 50) * np.cos(turn)).round().tolist(), (80 * np.sin(turn)).round().tolist()]
            drawing = [[*arc, list(range(30))], [[10, 200], [-5, 40], [40, 41]]]
            made.append(json.dumps({"word": "café", "key_id": key, "drawing": drawing}, ensure_ascii=False).encode())
        return made

    return make
