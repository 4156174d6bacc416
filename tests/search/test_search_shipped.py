"""The real backbone and the shipped model, on pictures drawn here. The first run downloads the backbone."""

import os

import numpy as np
import pytest
from PIL import Image, ImageDraw

from cloud2curve import PhotoSearch
from cloud2curve.curves.raster import draw_lines
from cloud2curve.formats.checkpoint import checkpoint_path
from cloud2curve.formats.sketches import Sketch
from cloud2curve.search.store import CACHE_VARIABLE


def arc(x, y, across, down, start, end):
    turns = np.radians(np.linspace(start, end, 40))
    return np.column_stack([x + across * np.cos(turns), y + down * np.sin(turns)])


def star():
    turns, radii = np.radians(np.arange(11) * 36), np.resize([100, 40], 11)
    return 128 + np.column_stack([radii * np.sin(turns), -radii * np.cos(turns)])


def scallops():
    return np.concatenate([arc(x, 120, 25, 10, 0, -180) for x in (203, 153, 103, 53)])


SHAPES = {
    "umbrella": [
        ("red", np.concatenate([arc(128, 120, 100, 85, 180, 360), scallops()])),
        (None, np.concatenate([[(128, 120)], arc(112, 215, 16, 18, 0, 180)])),
    ],
    "star": [("gold", star())],
    "house": [
        ("tan", np.array([(55, 120), (200, 120), (200, 225), (55, 225), (55, 120)])),
        ("brown", np.array([(35, 120), (128, 35), (220, 120), (35, 120)])),
        ("green", np.array([(110, 225), (110, 165), (145, 165), (145, 225)])),
    ],
}


def doodle(name):
    rng = np.random.default_rng(0)
    return [line * (1.1, 0.95) + rng.normal(0, 0.7, line.shape) for _, line in SHAPES[name]]


@pytest.fixture(scope="module")
def search(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pictures")
    for name, parts in SHAPES.items():
        picture = Image.new("RGB", (256, 256), "lightblue")
        for colour, line in parts:
            if colour:
                ImageDraw.Draw(picture).polygon(line.ravel().tolist(), colour)
            else:
                ImageDraw.Draw(picture).line(line.ravel().tolist(), "black", 7)
        picture.save(folder / f"{name}.jpg")
    search = PhotoSearch(folder)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv(CACHE_VARIABLE, str(tmp_path_factory.mktemp("cache")))
        assert search.index.read == len(SHAPES)
    return search


def best(answer):
    return os.path.basename(answer.matches[0].path).removesuffix(".jpg")


@pytest.mark.parametrize("name", SHAPES)
def test_a_doodle_and_a_word_find_their_picture(search, name):
    assert best(next(search.by_drawings(Sketch(doodle(name))))) == name
    assert best(search.by_text(name)) == name


def test_paper_and_light_do_not_matter(search):
    lines = doodle("umbrella")
    ink = draw_lines([3 * line + 40 for line in lines], (900, 1000), 5.0)[..., None] / 255
    light = np.linspace(0.45, 1, 1000)[:, None] * (250, 225, 170)
    photo = light * (1 - ink * (0.8, 0.7, 0.3)) + np.random.default_rng(0).normal(0, 2, (900, 1000, 3))
    (photographed,), (drawn,) = (
        search.by_drawings(query) for query in (photo.clip(0, 255).astype(np.uint8), Sketch(lines))
    )
    assert best(photographed) == "umbrella"
    assert photographed.matches[0].score == pytest.approx(drawn.matches[0].score, abs=0.08)


def test_the_checkpoint_is_small():
    assert checkpoint_path("search").stat().st_size < 15e6
