import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw
from scipy.interpolate import BPoly
from scipy.spatial import KDTree

from cloud2curve.errors import InputError, OptionError
from cloud2curve.formats.points import parse_points
from cloud2curve.sketch.fit_stroke import fit_stroke, fit_strokes

ARCH = np.array([[20.0, 120], [90, -30], [160, 110]])
WAVE = np.array([[10.0, 60], [70, -60], [110, 170], [170, 50]])


def along(control, count=80):
    return BPoly(np.array(control)[:, None], [0, 1])(np.linspace(0, 1, count))


def apart(a, b):
    a, b = along(a, 2000), along(b, 2000)
    return max(KDTree(a).query(b)[0].mean(), KDTree(b).query(a)[0].mean())


@pytest.mark.parametrize(("loss", "spare", "limit"), [("both", 0, 1), ("mse", 0, 1), ("swd", 1, 2)])
def test_known_curves_are_recovered(loss, spare, limit):
    rng = np.random.default_rng(1)
    curves = [rng.random((degree + 1, 2)) for degree in (1, 2, 3, 4) for _ in range(3)]
    curves = [curve * 200 / np.hypot(*np.diff(along(curve), axis=0).T).sum() for curve in curves]
    fits = fit_strokes([rng.permutation(along(c)) if loss == "swd" else along(c) for c in curves], loss=loss)
    for curve, fit in zip(curves, fits, strict=True):
        assert fit.degree < len(curve) + spare
        assert apart(curve, fit.control_points) < limit


def test_order_makes_no_difference_to_swd_and_a_batch_none_to_a_fit():
    alone = fit_stroke(along(WAVE), loss="swd")
    together = fit_strokes([along(ARCH), np.random.default_rng(0).permutation(along(WAVE))], loss="swd")[1]
    assert np.allclose(alone.control_points, together.control_points, atol=0.1)


def test_the_regularisers_and_the_highest_degree_act():
    assert fit_stroke(along(WAVE), max_degree=2).degree <= 2
    assert fit_stroke(along(WAVE), lambda_d=5).degree == 1
    legs = np.hypot(*np.diff(fit_stroke(along(WAVE), lambda_c=1).control_points, axis=0).T)
    assert legs.sum() < 0.95 * np.hypot(*np.diff(WAVE, axis=0).T).sum()


@pytest.mark.parametrize("loss", ["both", "swd"])
@pytest.mark.parametrize("points", [[[0, 0], [10, 5]], [[0, 0], [0, 0], [4, 2], [10, 5], [10, 5]]])
def test_very_few_points_give_a_line(points, loss):
    fit = fit_stroke(points, loss=loss)
    assert np.allclose(sorted(fit.control_points.tolist()), [[0, 0], [10, 5]], atol=0.05)


def test_an_image_of_one_stroke():
    image = Image.new("L", (180, 140), 255)
    ImageDraw.Draw(image).line(along(ARCH).ravel().tolist(), 0, 3)
    fit = fit_stroke(image)
    assert fit.degree <= 3
    assert apart(ARCH, fit.control_points) < 1.5


@pytest.mark.parametrize(
    "text",
    [
        "1.5,2\n-3,4.25\n",
        "x\ty\r\n1.5\t2\r\n\r\n-3\t4.25",
        "  1.5   2\n -3   4.25\n",
        "1.5, 2\n-3, 4.25\n",
        "My stroke\nX;Y\n1,5;2\n-3;4,25\n;\n",
        "1,5\t2\n-3\t4,25\n",
        "1,5 2\n-3 4,25\n",
        '"1,5","2"\n"-3","4,25"\n',
        "t,y (mm),x (mm)\n0,2,1.5\n1,4.25,-3\n",
        ",x,y\n0,1.5,2\n1,-3,4.25\n",
        "# y x\n2e0 1.5e0\n4.25 -3\n",
        "[[1.5, 2], [-3, 4.25]]",
        '[{"x": 1.5, "y": 2}, {"x": -3, "y": 4.25}]',
        '{"x": [1.5, -3], "y": [2, 4.25]}',
    ],
)
def test_points_as_people_save_them(text):
    assert parse_points(text).tolist() == [[1.5, 2], [-3, 4.25]]


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    st.lists(st.tuples(st.floats(-1e6, 1e6), st.floats(-1e6, 1e6)), min_size=2, max_size=6),
    st.sampled_from([(",", "."), ("\t", "."), (" ", "."), (";", ","), ("\t", ",")]),
)
def test_a_table_reads_back_exactly(points, marks):
    text = "\n".join(marks[0].join(repr(value).replace(".", marks[1]) for value in point) for point in points)
    assert parse_points(text).tolist() == [list(point) for point in points]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no rows"),
        ("x,y\n1,2\n3,oops\n4,5", "line 3: y is 'oops'"),
        ("1,\n3,4\n5,6", "line 1: y is missing"),
        ("x,y\n#REF!,2\n3,4\n5,6", "line 2: x is '#REF!'"),
        ("1,2\n3,nan\n4,5", "line 2"),
        ("1,5,2,5\n3,5,4,5", "4 columns"),
        ("[[1, 2], [3]]", "pairs"),
        ("[[1, 2], [3, null]]", "missing"),
        ("[[1, 2", "not valid JSON"),
    ],
)
def test_bad_points_are_refused_with_their_cause(text, message):
    with pytest.raises(InputError, match=message):
        parse_points(text)


def test_wrong_calls():
    with pytest.raises(InputError, match="two different points"):
        fit_stroke([[1, 1], [1, 1]])
    with pytest.raises(OptionError, match="--lambda-d"):
        fit_stroke(along(ARCH), lambda_d=float("nan"))


def test_the_command_fits_the_chosen_stroke_and_writes_everything(run, tmp_path):
    source = tmp_path / "two.ndjson"
    source.write_text(json.dumps({"drawing": [along(WAVE).T.tolist(), along(ARCH).T.tolist()]}))
    result = run("fit-stroke", source, "--stroke", 2, "--json", "-o", tmp_path / "a.svg", "--plot", tmp_path / "a.png")
    fit = json.loads(result.stdout)
    assert fit["degree"] == 2 and fit["error"] < 0.1
    assert np.allclose(fit["control_points"], ARCH, atol=0.5)
    assert (tmp_path / "a.svg").read_text().count("<path") == 1
    assert Image.open(tmp_path / "a.png").width > 600
    assert "no stroke 3" in run("fit-stroke", source, "--stroke", 3).stderr
    assert run("fit-stroke", source, "--plot", "a.doc").exit_code == 2
