import json
from itertools import pairwise

import numpy as np
import pytest
from PIL import Image

import cloud2curve
from cloud2curve.curves.raster import draw_lines
from cloud2curve.formats.checkpoint import checkpoint_path
from cloud2curve.formats.sketches import Sketch, polylines
from cloud2curve.sketch.generation import generate, interpolate
from cloud2curve.train.sketch_measures import mean_distance

ANGLES = np.linspace(0, 2 * np.pi, 33)
CIRCLE = np.column_stack([np.cos(ANGLES), np.sin(ANGLES)])
SUN = [140 + 50 * CIRCLE, *(140 + np.outer([68, 115], ray) for ray in CIRCLE[:-1:4])]
BODY = np.array(
    [[20.0, 170], [20, 125], [75, 120], [100, 75], [180, 75], [205, 120], [260, 125], [260, 170], [20, 170]]
)
CAR = [BODY, (75, 188) + 20 * CIRCLE, (205, 188) + 20 * CIRCLE]


def image_of(lines):
    return 255 - draw_lines(lines, (280, 280), 3.0)


@pytest.mark.parametrize("lines", [SUN, CAR], ids=["sun", "car"])
@pytest.mark.parametrize(("refine", "limit"), [(False, 0.02), (True, 0.008)])
def test_doodle_draws_an_image_back(lines, refine, limit):
    drawing = cloud2curve.vectorize(image_of(lines), model="doodle", refine=refine)
    assert mean_distance(lines, polylines(drawing)) < limit
    assert len(drawing.strokes) <= 24


def test_kmnist_draws_a_bitmap_back():
    lines = [np.array([[15.0, 3], [8, 24], [13, 14], [16, 14], [18, 23], [25, 19]])]
    drawing = cloud2curve.vectorize(draw_lines(lines, (28, 28), 2.0), model="kmnist", refine=False)
    assert (drawing.page.width, drawing.page.height) == (28, 28)
    assert mean_distance(lines, polylines(drawing)) < 0.04


@pytest.mark.parametrize("name", ["doodle", "kmnist"])
def test_shipped_models_are_small_and_have_a_card(name):
    assert checkpoint_path(name).stat().st_size < 10e6
    assert "CC BY" in checkpoint_path(name).with_suffix(".md").read_text(encoding="utf-8")


def test_a_sketch_keeps_its_coordinates_and_json_its_degrees(run, tmp_path):
    lines = [line * 10 - 5000 for line in CAR]
    (tmp_path / "a.ndjson").write_text(json.dumps({"drawing": [line.T.tolist() for line in lines]}))
    result = run("vectorize", tmp_path / "a.ndjson", "--model", "doodle", "--format", "json", "-o", "-")
    assert max(len(curve) for stroke in json.loads(result.stdout)["strokes"] for curve in stroke["curves"]) > 4
    assert mean_distance(lines, polylines(cloud2curve.vectorize(tmp_path / "a.ndjson", model="doodle"))) < 0.008


def test_inference_is_deterministic_and_blind_to_stroke_order():
    first, second = (cloud2curve.vectorize(Sketch(lines), model="doodle").to_svg() for lines in (SUN, SUN[::-1]))
    assert first == second


def test_a_blank_page_a_dot_and_a_straight_line():
    assert cloud2curve.vectorize(image_of([]), model="doodle").strokes == []
    assert cloud2curve.vectorize(Sketch([np.ones((1, 2))]), model="doodle").strokes[0].points.tolist() == [[1, 1]]
    line = [np.array([[0.0, 5], [100, 5]])]
    assert mean_distance(line, polylines(cloud2curve.vectorize(Sketch(line), model="doodle"))) < 0.008


def test_samples_follow_the_seed_and_differ():
    first, again, other = (generate("sun", count=6, seed=seed) for seed in (1, 1, 2))
    assert [d.to_svg() for d in first] == [d.to_svg() for d in again] != [d.to_svg() for d in other]
    assert np.mean([mean_distance(polylines(a), polylines(b)) for a, b in pairwise(first)]) > 0.03


def test_samples_belong_to_their_class(shapes_model):
    for word, hollow in ("ring", True), ("cross", False):
        for drawing in generate(word, count=3, model=shapes_model):
            assert (np.hypot(*(np.concatenate(polylines(drawing)) - 128).T).min() > 40) == hollow


def fitted(lines):
    points = np.concatenate(lines)
    return [(line - (points.min(0) + points.max(0)) / 2) * 240 / np.ptp(points, axis=0).max() + 128 for line in lines]


def test_like_varies_its_input_by_the_temperature():
    cold, warm = (generate(like=image_of(CAR), count=2, temperature=t) for t in (0, 1))
    assert cold[0].to_svg() == cold[1].to_svg()
    assert warm[0].to_svg() != warm[1].to_svg()
    assert mean_distance(fitted(CAR), polylines(warm[0])) < 0.04


def test_interpolation_goes_from_one_to_the_other():
    walk = [polylines(drawing) for drawing in interpolate(Sketch(SUN), image_of(CAR), steps=3)]
    from_sun, from_car = ([mean_distance(fitted(end), lines) for lines in walk] for end in (SUN, CAR))
    assert from_sun == sorted(from_sun) and from_car == sorted(from_car, reverse=True)


def test_the_commands_write_a_series_and_spare_other_files(run, tmp_path):
    Image.fromarray(image_of(SUN)).save(tmp_path / "sun.png")
    out = tmp_path / "out"
    assert run("interpolate", tmp_path / "sun.png", tmp_path / "sun.png", "--steps", 2, "-o", out).exit_code == 0
    assert run("generate", "--class", "Power_Outlet", "-n", 3, "-o", out).exit_code == 0
    assert sorted(path.name for path in out.iterdir()) == ["0001.svg", "0002.svg", "0003.svg", "sheet.png"]
    (out / "0002.svg").write_text("mine")
    assert run("generate", "-n", 3, "-o", out).exit_code == 1
    assert (out / "0002.svg").read_text() == "mine"


@pytest.mark.parametrize(
    ("words", "message"),
    [(("--class", "dog"), "butterfly"), (("-n", 0), "-n must"), (("--class", "cat", "--like", "a.png"), "not both")],
)
def test_wrong_calls_to_generate(run, tmp_path, words, message):
    result = run("generate", *words, "-o", tmp_path)
    assert result.exit_code == 2 and message in result.stderr
