"""The fitter's promises, with every distance measured here by brute force."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cloud2curve.curves.bezier import bernstein, flatten
from cloud2curve.curves.fit import fit_strokes
from cloud2curve.curves.polyline import densify, length, resample, start_at_corner
from cloud2curve.curves.raster import draw_lines

seeded = settings(max_examples=60, deadline=None, derandomize=True)


def casteljau(control, t):
    points = np.repeat(control[None], len(t), axis=0)
    while points.shape[1] > 1:
        points = points[:, :-1] + t[:, None, None] * np.diff(points, axis=1)
    return points[:, 0]


def farthest(points, line):
    start, step = line[:-1], np.diff(line, axis=0)
    if not len(step):
        return np.linalg.norm(points - line[0], axis=1).max()
    t = ((points[:, None] - start) * step).sum(-1) / np.maximum((step * step).sum(-1), 1e-300)
    return np.linalg.norm(points[:, None] - start - t.clip(0, 1)[..., None] * step, axis=-1).min(axis=1).max()


def both_ways(line, stroke):
    curve = np.concatenate([stroke.points[:1], *(casteljau(c, np.linspace(0, 1, 80)) for c in stroke.curves())])
    between = np.concatenate([line, *(line[:-1] + share * np.diff(line, axis=0) for share in (0.25, 0.5, 0.75))])
    return max(farthest(curve, line), farthest(between, curve))


def wander(seed, count, step, turn):
    rng = np.random.default_rng(seed)
    angles = np.cumsum(rng.normal(0, turn, count))
    return np.cumsum(step * rng.uniform(0.2, 1, (count, 1)) * np.column_stack([np.cos(angles), np.sin(angles)]), axis=0)


@seeded
@given(
    st.integers(0, 10**6),
    st.integers(1, 70),
    st.sampled_from([1, 5, 30]),
    st.sampled_from([0.05, 0.3, 2]),
    st.sampled_from([0.05, 0.7, 2, 20]),
    st.booleans(),
    st.booleans(),
)
def test_a_fit_stays_within_tolerance_in_no_more_points(seed, count, step, turn, tolerance, whole, closed):
    line = wander(seed, count, step, turn)
    line = line.round() if whole else line
    line = np.vstack([line, line[:1]]) if closed else line
    (stroke,) = fit_strokes([line], tolerance)
    assert both_ways(line, stroke) <= tolerance
    assert len(stroke.points) == 1 + sum(stroke.degrees) <= len(line)
    assert np.linalg.norm(stroke.points[[0, -1]] - line[[0, -1]], axis=1).max() <= tolerance


@seeded
@given(st.integers(0, 10**6))
def test_a_line_fits_the_same_alone_or_among_others(seed):
    lines = [wander(seed + k, 40, 3, 0.3) for k in range(3)]
    assert np.array_equal(fit_strokes(lines, 0.5)[2].points, fit_strokes(lines[2:], 0.5)[0].points)


@pytest.mark.parametrize(
    ("control", "degrees"),
    [
        ([(0, 0), (200, 90)], (1,)),
        ([(0, 0), (80, 120), (200, 0)], (2,)),
        ([(0, 0), (70, 90), (130, -90), (200, 0)], (3,)),
    ],
)
def test_one_curve_comes_back_as_one(control, degrees):
    (stroke,) = fit_strokes([casteljau(np.array(control, float), np.linspace(0, 1, 200))], 0.5)
    assert stroke.degrees == degrees


def test_a_box_keeps_four_corners_wherever_it_starts():
    box = densify(np.array([(40, 0), (100, 0), (100, 60), (0, 60), (0, 0), (40, 0)], float), 1)
    (stroke,) = fit_strokes([start_at_corner(box)], 0.5)
    assert stroke.closed
    assert stroke.degrees == (1, 1, 1, 1)
    assert {tuple(point) for point in stroke.points.round()} == {(0, 0), (100, 0), (100, 60), (0, 60)}


def test_a_smooth_line_has_smooth_joins():
    x = np.linspace(0, 600, 700)
    (stroke,) = fit_strokes([np.column_stack([x, 40 * np.sin(x / 35) + 15 * np.sin(x / 21)])], 0.5)
    z = stroke.points @ (1, 1j)
    joins = np.cumsum(stroke.degrees)[:-1]
    assert len(joins) > 3
    assert np.degrees(np.abs(np.angle((z[joins + 1] - z[joins]) / (z[joins] - z[joins - 1])))).max() < 1


def test_a_repeated_point_is_a_dot():
    (stroke,) = fit_strokes([np.full((5, 2), 3.0)], 1)
    assert stroke.degrees == ()
    assert flatten(stroke).tolist() == [[3, 3]]


@seeded
@given(st.integers(0, 10**6), st.integers(1, 9))
def test_the_basis_agrees_with_de_casteljau(seed, degree):
    control, t = np.random.default_rng(seed).normal(size=(degree + 1, 2)), np.linspace(0, 1, 17)
    assert np.allclose(bernstein(degree, t) @ control, casteljau(control, t))


def test_resampling_spaces_points_evenly():
    line = resample(np.array([(0, 0), (3, 0), (3, 1.0)]), 5)
    assert line.tolist() == [[0, 0], [1, 0], [2, 0], [3, 0], [3, 1]]
    assert length(line) == 4


@pytest.mark.parametrize("width", [0.5, 2, 7])
def test_a_drawn_line_holds_its_area_of_ink(width):
    coverage = draw_lines([np.array([(10, 10), (90, 70.0)])], (90, 110), width)
    assert coverage.sum() / 255 == pytest.approx(100 * width + np.pi * width**2 / 4, rel=0.02)
