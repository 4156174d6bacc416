"""Simple figures come back as the strokes that anyone would say they are, through the shipped network."""

import numpy as np
import pytest
import vpype
import vpype_cli
from drawn import BLACK, BLUE, RED, gap, line, page, ring, wave
from hypothesis import given, settings
from hypothesis import strategies as st

from cloud2curve import Sketch, vectorize
from cloud2curve.curves.bezier import flatten
from cloud2curve.curves.polyline import length

BOX = line((50, 60), (250, 60), (250, 220), (50, 220), (50, 60))


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.floats(0, np.pi), st.sampled_from([1, 2, 4, 9, 16]))
def test_a_straight_line_is_one_line_of_its_width(angle, width):
    ends = 150 + 110 * np.outer([-1, 1], [np.cos(angle), np.sin(angle)])
    pixels = page((ends, width, BLACK))
    (stroke,) = vectorize(pixels).strokes
    assert stroke.degrees == (1,)
    assert gap([stroke], ends) < 1 + 0.08 * width
    inked = (255 - pixels[..., 0]).sum() / 255
    assert stroke.width == pytest.approx(inked / (220 + 0.8 * width), abs=0.3)


@pytest.mark.parametrize("width", [2, 5, 12])
def test_a_ring_is_one_closed_path(width):
    (stroke,) = vectorize(page((ring(150, 150, 90), width, BLACK))).strokes
    assert stroke.closed
    assert len(stroke.degrees) <= 5
    assert gap([stroke], ring(150, 150, 90)) < 0.8


@pytest.mark.parametrize("width", [1, 2, 3, 5, 10])
def test_a_box_has_four_sharp_corners(width):
    (stroke,) = vectorize(page((BOX, width, BLACK))).strokes
    assert stroke.closed
    assert stroke.degrees == (1, 1, 1, 1)
    assert gap([stroke], BOX) < 0.8


@pytest.mark.parametrize("width", [2, 5, 9])
def test_three_crossing_lines_are_three_paths(width):
    lines = [150 + 120 * np.outer([-1, 1], [np.cos(angle), np.sin(angle)]) for angle in (0.1, 1.15, 2.2)]
    strokes = vectorize(page(*((ends, width, BLACK) for ends in lines))).strokes
    assert [stroke.degrees for stroke in strokes] == [(1,)] * 3
    assert gap(strokes, *lines) < 1.5


def test_dots_survive():
    drawing = vectorize(page(wave(60), (ring(100.3, 200.6, 3), 0, BLACK), (ring(200, 200, 2), 0, BLACK)))
    dots = sorted((stroke for stroke in drawing.strokes if not stroke.degrees), key=lambda dot: dot.points[0, 0])
    assert np.allclose([dot.points[0] for dot in dots], [(100.3, 200.6), (200, 200)], atol=0.3)
    assert np.allclose([dot.width for dot in dots], [6, 4], atol=0.6)


def test_lines_on_and_off_the_border_are_kept():
    pixels = page(line((150, 100), (150, 400)))
    pixels[:2] = 0
    assert gap(vectorize(pixels).strokes, line((0, 1), (300, 1)), line((150, 100), (150, 300))) < 2.5


def test_fine_lettering_keeps_its_shape_among_heavier_lines():
    letter = [line((5, 0), (0, 0), (0, 9), (5, 9)), line((0, 4.5), (4, 4.5))]
    lettering = [part + np.array([x, y]) for x in np.arange(40, 260, 10.3) for y in (30, 45) for part in letter]
    drawing = vectorize(page(*((part, 1, BLACK) for part in lettering), (ring(150, 180, 90), 4, BLACK)))
    assert gap([stroke for stroke in drawing.strokes if stroke.width < 2.5], *lettering) < 1.8


def test_a_hairline_and_a_marker_keep_their_widths():
    strokes = vectorize(page((wave(60), 1, BLACK), (line((30, 200), (270, 230)), 18, BLACK))).strokes
    assert sorted(stroke.width for stroke in strokes) == pytest.approx([1, 18], abs=0.6)


@pytest.mark.parametrize("width", [5, 6, 7, 8, 12])
def test_a_marker_line_crossed_by_a_fine_one_is_a_stroke(width):
    drawing = vectorize(page((line((30, 140), (270, 160)), 1.5, BLACK), (line((150, 30), (150, 270)), width, BLACK)))
    assert (len(drawing.strokes), len(drawing.fills)) == (2, 0)


def test_a_bold_ladder_keeps_its_rails():
    lines = [line((100, 40), (100, 260)), line((200, 40), (200, 260))]
    lines += [line((60 if y in (70, 190) else 100, y), (200, y)) for y in (70, 110, 150, 190)]
    assert gap(vectorize(page(*((ends, 24, BLACK) for ends in lines)), mode="centreline").strokes, *lines) < 17


def test_colours_that_cross_each_go_on_whole():
    drawing = vectorize(page((wave(150), 4, RED), (line((20, 150), (280, 155)), 4, BLUE)))
    assert sorted(stroke.colour for stroke in drawing.strokes) == ["#1e3cc8", "#dc1e1e"]


@pytest.mark.parametrize("other", [(6, BLUE), (14, BLACK)])
@pytest.mark.parametrize("rise", [25, 40, 60])
def test_two_pens_that_cross_at_a_shallow_angle_each_keep_their_own_line(other, rise):
    one, two = line((20, 150 - rise), (280, 150 + rise)), line((20, 150 + rise), (280, 150 - rise))
    strokes = vectorize(page((one, 6, BLACK), (two, *other))).strokes
    first = [stroke for stroke in strokes if stroke.colour == "#000000" and stroke.width < 9]
    assert gap(first, one) < 5
    assert gap([stroke for stroke in strokes if all(stroke is not own for own in first)], two) < 5


def test_a_black_hairline_stays_black_beside_a_grey_marker():
    strokes = vectorize(
        page((wave(80), 12, (170, 170, 170)), (wave(200), 1.5, BLACK), line((20, 20), (90, 20)))
    ).strokes
    assert sorted(stroke.colour for stroke in strokes) == ["#000000", "#000000", "#aaaaaa"]


def test_markers_of_two_widths_among_fine_lines_are_strokes():
    markers = (line((30, 80), (270, 120)), 9, BLACK), (line((30, 220), (270, 190)), 16, BLACK)
    fine = [(line((x, 20), (x + 20, 280)), 1.5, BLACK) for x in (60, 150, 220)]
    drawing = vectorize(page(*markers, *fine))
    assert (len(drawing.strokes), len(drawing.fills)) == (5, 0)


def test_a_change_of_colour_ends_a_stroke():
    strokes = vectorize(page((line((20, 99), (150, 99)), 4, RED), (line((150, 99), (280, 99)), 4, BLUE))).strokes
    assert [length(flatten(stroke)) for stroke in strokes] == pytest.approx([130, 130], abs=12)


def test_a_solid_is_filled_and_its_line_stays_a_stroke():
    pixels = page((ring(100, 150, 45), 0, BLACK), line((100, 150), (280, 150)))
    drawing = vectorize(pixels)
    ((outline,),) = (fill.rings for fill in drawing.fills)
    assert gap([outline], ring(100, 150, 45)) < 2.5
    assert gap(drawing.strokes, line((145, 150), (280, 150))) < 4.5
    assert not vectorize(pixels, mode="centreline").fills
    assert not vectorize(pixels, mode="outline").strokes


@pytest.mark.parametrize("shape", [BOX, ring(150, 150, 60), line((60, 240), (150, 50), (240, 240), (60, 240))])
def test_a_solid_alone_is_filled(shape):
    drawing = vectorize(page((shape, 0, BLACK)))
    assert not drawing.strokes
    assert gap(drawing.fills[0].rings, shape) < 1.5


def test_an_outline_keeps_its_hole():
    (fill,) = vectorize(page((ring(150, 150, 80), 10, BLACK)), mode="outline").fills
    assert gap(fill.rings, ring(150, 150, 75), ring(150, 150, 85)) < 1


def test_the_pen_travels_no_farther_than_vpype_would_have_it(tmp_path):
    rng = np.random.default_rng(0)
    marks = [40 * np.array(cell) + rng.uniform(10, 36, (2, 2)) for cell in np.ndindex(7, 7)]
    vectorize(page(*marks)).save(tmp_path / "a.svg")
    ours = vpype.read_multilayer_svg(str(tmp_path / "a.svg"), 1.0).pen_up_length()
    shuffled = vpype.Document(vpype.LineCollection([mark @ (1, 1j) for mark in rng.permutation(marks)]))
    assert ours < 1.1 * vpype_cli.execute("linesort", shuffled).pen_up_length()


def test_cutting_goes_from_the_inside_out():
    pixels = page(ring(150, 150, 130), ring(150, 150, 80), ring(150, 150, 30))
    sizes = [np.ptp(flatten(stroke)[:, 0]) for stroke in vectorize(pixels, cut=True).strokes]
    assert sizes == pytest.approx([60, 160, 260], abs=2)


def test_cutting_never_goes_over_a_stretch_twice():
    merged = [line((20, 130), (280, 170)), line((20, 170), (280, 130)), line((20, 40), (200, 50), (20, 60))]
    points = [flatten(stroke, 0.5) for stroke in vectorize(page(*((p, 8, BLACK) for p in merged)), cut=True).strokes]
    assert sum(map(length, points)) < sum(map(length, merged)) - 40


def test_a_sketch_as_a_cloud_forgets_its_strokes():
    halves = [line((1000, 500), (1100, 500)), line((1200, 500), (1100, 500))]
    (stroke,) = vectorize(Sketch(halves), as_cloud=True).strokes
    assert gap([stroke], *halves) < 1


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(0, 10**6), st.sampled_from([2, 4, 7]))
def test_no_ink_is_lost_from_a_tangle(seed, width):
    rng = np.random.default_rng(seed)
    lines = [rng.uniform(20, 280, (rng.integers(2, 5), 2)) for _ in range(5)]
    drawing = vectorize(page(*((points, width, BLACK) for points in lines)), mode="centreline")
    assert gap(drawing.strokes, *lines) < 2 * width + 2
