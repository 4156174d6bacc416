"""The same drawing, as people bring it."""

import cv2
import numpy as np
import pytest
from drawn import BLACK, BLUE, RED, YELLOW, gap, line, page, photographed, ring, wave
from hypothesis import given, settings
from hypothesis import strategies as st

from cloud2curve import vectorize

SIZE = 600
FIGURE = [wave(120, SIZE), ring(300, 380, 120)]
RULING = (170, 195, 235)


def figure(colour=BLACK, width=4, under=()):
    return page(*under, *((points, width, colour) for points in FIGURE), size=SIZE)


def ruled(across=True, down=False, skew=0.0):
    level = [line((0, y), (SIZE, y + skew * SIZE)) for y in range(-20, SIZE + 20, 28)]
    upright = [line((x, 0), (x - skew * SIZE, SIZE)) for x in range(-20, SIZE + 20, 28)]
    return [(points, 1.5, RULING) for points in level * across + upright * down]


def assert_is_figure(drawing):
    assert len(drawing.strokes) == 2
    assert not drawing.fills
    assert gap(drawing.strokes, *FIGURE) < 2.5


@pytest.mark.parametrize("colour", [BLACK, BLUE, YELLOW, (235, 235, 235)])
def test_ink_of_any_colour_or_strength(colour):
    drawing = vectorize(figure(colour))
    assert_is_figure(drawing)
    assert {stroke.colour for stroke in drawing.strokes} == {"#" + bytes(colour).hex()}


@pytest.mark.parametrize("colour", [BLACK, RED, YELLOW, (190, 190, 190)])
def test_one_pen_in_uneven_light_is_one_colour(colour):
    drawing = vectorize(photographed(figure(colour)))
    assert_is_figure(drawing)
    assert len({stroke.colour for stroke in drawing.strokes}) == 1


def test_pens_in_a_photo_are_told_apart():
    pixels = page((wave(150, SIZE), 5, RED), (wave(300, SIZE), 5, BLUE), (wave(450, SIZE), 5, BLACK), size=SIZE)
    strokes = sorted(vectorize(photographed(pixels)).strokes, key=lambda stroke: stroke.points[0, 1])
    red, blue, black = (bytes.fromhex(stroke.colour[1:]) for stroke in strokes)
    assert red[0] > 2 * red[2] and blue[2] > 2 * blue[0] and max(black) < 80


def test_a_large_solid_does_not_hide_a_fine_pen():
    solid = [(ring(x, 150, 28), 0, BLACK) for x in range(60, 560, 70)]
    pixels = page(*solid, wave(300, SIZE), (line((200, 450), (330, 470)), 4, RED), size=SIZE)
    red = bytes.fromhex(max(vectorize(photographed(pixels)).strokes, key=lambda s: s.points[0, 1]).colour[1:])
    assert red[0] > 2 * red[2]


@pytest.mark.parametrize("camera", [False, True])
def test_light_on_dark(camera):
    pixels = 255 - figure()
    assert_is_figure(vectorize(photographed(pixels) if camera else pixels))


def test_polarity_can_be_forced():
    assert_is_figure(vectorize(255 - figure(), polarity="light"))
    both = page(
        (line((0, 0), (300, 0), (300, 300), (0, 300)), 0, (128, 128, 128)), wave(80), (wave(220), 4, (255,) * 3)
    )
    assert gap(vectorize(both, polarity="dark").strokes, wave(80)) < 2
    assert gap(vectorize(both, polarity="light").strokes, wave(220)) < 2


@pytest.mark.parametrize("camera", [False, True])
@pytest.mark.parametrize("ruling", [ruled(), ruled(down=True), ruled(down=True, skew=0.03)])
def test_printed_ruling_is_paper(ruling, camera):
    pixels = figure(under=ruling)
    pixels = photographed(pixels) if camera else pixels
    assert_is_figure(vectorize(pixels))
    assert len(vectorize(pixels, keep_ruling=True).strokes) > 15


@pytest.mark.parametrize("camera", [False, True])
def test_a_drawn_grid_stays(camera):
    grid = [line((40, at), (560, at)) for at in range(60, 560, 40)]
    grid += [points[:, ::-1] for points in grid]
    pixels = page(*((points, 3, (90, 90, 90)) for points in grid), size=SIZE)
    assert gap(vectorize(photographed(pixels) if camera else pixels).strokes, *grid) < 3


def test_a_grey_solid_in_a_photo_is_not_a_shadow():
    (fill,) = vectorize(photographed(page((ring(150, 300, 55), 0, (150, 150, 150)), wave(100, SIZE), size=SIZE))).fills
    assert gap(fill.rings, ring(150, 300, 55)) < 2.5


def test_the_table_at_the_edge_is_not_ink():
    pixels = figure()
    grain = np.random.default_rng(0).integers(0, 30, (SIZE, 1, 1))
    pixels[:, :14] = pixels[:, -14:] = np.add((70, 45, 25), grain)
    assert_is_figure(vectorize(photographed(pixels)))


def test_a_faint_line_stays_whole_across_a_dark_one():
    faint, dark = line((30, 140), (270, 160)), line((150, 30), (150, 270))
    strokes = vectorize(page((faint, 3, (200, 200, 200)), (dark, 6, BLACK))).strokes
    assert len(strokes) == 2
    assert gap(strokes, faint, dark) < 2


def test_a_grey_pen_keeps_its_colour_and_width_across_a_black_one():
    pixels = page((line((30, 140), (270, 160)), 6, (200, 200, 200)), (line((150, 30), (150, 270)), 6, BLACK))
    strokes = vectorize(pixels).strokes
    assert {stroke.colour for stroke in strokes} == {"#000000", "#c8c8c8"}
    assert all(stroke.width == pytest.approx(6, abs=0.5) for stroke in strokes)


def test_sensitivity_and_speck_choose_what_counts():
    pixels = page(wave(60), (wave(200), 4, (243, 243, 243)), (ring(150, 130, 2), 0, BLACK))
    counts = [len(vectorize(pixels, **chosen).strokes) for chosen in ({}, {"sensitivity": 4}, {"speck": 8})]
    assert counts == [2, 3, 1]


@pytest.mark.parametrize("pixels", [page(), photographed(page(size=SIZE)), np.zeros((50, 80), np.uint8)])
def test_a_blank_page_is_empty_with_a_note(pixels):
    drawing = vectorize(pixels)
    assert (drawing.strokes, drawing.fills, drawing.notes) == ([], [], ("the page is blank",))


@pytest.mark.parametrize("levels", [2, 256])
def test_noise_gets_a_hint(levels):
    noise = np.random.default_rng(0).integers(0, levels, (200, 200)) * (255 // (levels - 1))
    assert "line drawing" in vectorize(noise.astype(np.uint8)).notes[0]


def test_a_scene_gets_a_hint():
    patches = np.random.default_rng(0).integers(0, 256, (9, 9, 3), np.uint8)
    assert "line drawing" in vectorize(photographed(cv2.resize(patches, (300, 300)))).notes[0]


@settings(max_examples=150, deadline=None, derandomize=True)
@given(
    st.integers(0, 10**6),
    st.tuples(st.integers(1, 40), st.integers(1, 40), st.sampled_from([1, 3])),
    st.sampled_from([0.02, 0.3, 0.7, 1]),
    st.integers(1, 6),
    st.sampled_from(["auto", "centreline", "outline"]),
)
def test_any_small_picture_gives_finite_curves_near_its_page(seed, shape, inked, zoom, mode):
    rng = np.random.default_rng(seed)
    pixels = np.where(rng.random(shape[:2])[..., None] < inked, rng.integers(0, 256, shape) * (seed % 2), 255)
    pixels = pixels.astype(np.uint8).repeat(zoom, 0).repeat(zoom, 1)
    drawing = vectorize(pixels if shape[2] == 3 else pixels[..., 0], mode=mode)
    for stroke in drawing.strokes + [edge for fill in drawing.fills for edge in fill.rings]:
        assert stroke.width > 0
        assert (np.abs(stroke.points) < 3 * max(pixels.shape) + 10).all()
