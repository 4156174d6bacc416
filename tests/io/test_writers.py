import io
import json
import re
from dataclasses import replace

import numpy as np
import pytest
import svgelements
import vpype
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from cloud2curve import Drawing, Fill, InputError, OutputError, Page, Stroke, vectorize
from cloud2curve.curves.bezier import flatten
from cloud2curve.formats.seal import is_sealed, sealed_png


def stroke(points, degrees, **pen):
    return Stroke(np.array(points, float), degrees, **pen)


BOX = stroke([(10, 10), (30, 10), (30, 30), (10, 30), (10, 10)], (1, 1, 1, 1), closed=True)
HOLE = stroke([(15, 15), (25, 15), (20, 30), (15, 15)], (3,), closed=True)
DRAWING = Drawing(
    [
        stroke([(1, 2), (50.126, 2), (60, 40), (70, 2)], (1, 2), width=2.5),
        stroke([(40, 40)], (), colour="#d01818", width=4),
        BOX,
        stroke([(99.98, 20), (99.981, 20)], (1,), colour="#d01818"),
    ],
    Page(100, 50, millimetres=(200, 100)),
    [Fill([BOX, HOLE], "#1830c0")],
)


def paths(drawing):
    return re.findall(' d="([^"]*)"', drawing.to_svg())


def test_paths_are_short_closed_with_z_and_never_empty():
    assert paths(DRAWING) == [
        "M10 10L30 10L30 30L10 30ZM15 15C25 15 20 30 15 15Z",
        "M1 2L50.13 2Q60 40 70 2",
        "M10 10L30 10L30 30L10 30Z",
        "M40 40L40.01 40",
        "M99.98 20L99.97 20",
    ]
    assert 'fill="none" stroke="#000000" stroke-width="2.5"' in DRAWING.to_svg()
    assert 'fill="#1830c0" fill-rule="evenodd" stroke="none"' in DRAWING.to_svg()


def test_vpype_finds_the_layers_the_size_and_the_dots(tmp_path):
    DRAWING.save(tmp_path / "a.svg")
    document = vpype.read_multilayer_svg(str(tmp_path / "a.svg"), quantization=0.1)
    layers = {number: (layer.property("vp_name"), len(layer)) for number, layer in document.layers.items()}
    assert layers == {1: ("1 blue", 2), 2: ("2 black", 2), 3: ("3 red", 2)}
    millimetre = 96 / 25.4
    assert document.page_size == pytest.approx((200 * millimetre, 100 * millimetre), rel=1e-4)
    assert document.layers[3][0][0] == pytest.approx((80 + 80j) * millimetre, rel=1e-4)


def test_a_high_degree_is_written_as_cubics():
    quintic = stroke([(5, 5), (20, 90), (40, -30), (60, 90), (80, -20), (95, 40)], (5,))
    (data,) = paths(Drawing([quintic], Page(100, 100)))
    written = np.vstack([segment.npoint(np.linspace(0, 1, 400)) for segment in list(svgelements.Path(data))[1:]])
    assert np.linalg.norm(flatten(quintic)[:, None] - written, axis=2).min(axis=1).max() < 0.2


@given(st.lists(st.tuples(st.floats(-8, 58), st.floats(-8, 58)), min_size=7, max_size=7))
def test_curves_stay_on_the_page(points):
    line = flatten(vectorize(Drawing([stroke(points, (3, 2, 1))], Page(50, 50))).strokes[0], 0.1)
    assert line.min() > 0.005 and line.max() < 49.995


def test_a_handle_may_lie_off_the_page():
    arch = stroke([(5, 40), (25, -30), (45, 40)], (2,))
    assert (vectorize(Drawing([arch], Page(50, 50))).strokes[0].points == arch.points).all()


@pytest.mark.parametrize("bad", [stroke([(np.nan, 1)], ()), stroke([(1, 1)], (), colour='"/><script>')])
def test_nonsense_is_not_written(bad):
    with pytest.raises(OutputError):
        Drawing([bad], Page(9, 9)).to_svg()


@pytest.mark.parametrize(
    "data", [DRAWING.to_svg().encode(), DRAWING.to_json().encode(), sealed_png(Image.new("L", (9, 9)))]
)
def test_any_edit_breaks_the_seal(data):
    assert is_sealed(data)
    assert not is_sealed(data + b" ") and not is_sealed(data[:20] + b"~" + data[21:]) and not is_sealed(data[:-1])


def test_a_sealed_png_is_valid():
    Image.open(io.BytesIO(sealed_png(Image.new("RGB", (9, 9))))).verify()


def test_json_reads_back_to_the_same_svg(tmp_path):
    drawing = vectorize(replace(DRAWING, page=Page(100, 50, -3, -4, (210, 105))))
    drawing.save(tmp_path / "a.json")
    record = json.loads((tmp_path / "a.json").read_text())
    assert record["version"] == 1 and record["strokes"][0]["curves"][0] == [[1, 2], [50.13, 2]]
    (tmp_path / "spread.json").write_text(json.dumps(record, indent=2), encoding="utf-8-sig", newline="\r\n")
    assert vectorize(tmp_path / "a.json").to_svg() == vectorize(tmp_path / "spread.json").to_svg() == drawing.to_svg()


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"version":1', '"version":2', "not version 2"),
        ('"strokes"', '"lines"', "'strokes' is missing"),
        ('"#d01818"', '"red"', "colour must look like"),
        ("[[50.13,2.0],[60", "[[51,2.0],[60", "the one before ends"),
        ('"width":100.0', '"width":0', "not a positive size"),
    ],
)
def test_edited_json_is_checked(old, new, cause, tmp_path):
    (tmp_path / "a.json").write_text(DRAWING.to_json().replace(old, new))
    with pytest.raises(InputError, match=cause):
        vectorize(tmp_path / "a.json")
