import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.linalg import sqrtm
from scipy.stats import wasserstein_distance

from cloud2curve.models.bezier import SHARP, BezierLayer
from cloud2curve.models.encoder import SetBlock
from cloud2curve.models.losses import control_penalty, point_to_point, sliced_wasserstein
from cloud2curve.models.sketch import SIZES, Curves, SketchModel
from cloud2curve.sketch.clouds import spread
from cloud2curve.sketch.nearest import cloud_to_curves, curves_to_cloud
from cloud2curve.sketch.pieces import split_stroke
from cloud2curve.sketch.segments import segment
from cloud2curve.train.sketch_examples import Batch
from cloud2curve.train.sketch_measures import frechet_distance, mean_distance
from cloud2curve.train.sketch_objective import match

quick = settings(max_examples=20, deadline=None, derandomize=True)
seeds = st.integers(0, 2**31)


def de_casteljau(control, count):
    t = torch.linspace(0, 1, count)[:, None, None]
    points = control.expand(count, -1, -1)
    while points.shape[1] > 1:
        points = (1 - t) * points[:, :-1] + t * points[:, 1:]
    return points[:, 0]


def random(seed, *shape):
    return torch.rand(*shape, generator=torch.Generator().manual_seed(seed))


@quick
@given(seeds, st.integers(1, 6), st.booleans())
def test_the_layer_draws_the_curve_of_its_degree(seed, degree, reduce):
    layer, control = BezierLayer(6, 20, reduce), random(seed, 7, 2)
    parameter = layer.parameter_of(torch.tensor(degree))
    polygon = layer.polygon(control, parameter)[: degree + 1]
    assert layer.degrees(parameter) == degree
    assert torch.allclose(layer(control, parameter), de_casteljau(polygon, 20), atol=1e-5)
    assert torch.allclose(layer(control, parameter, SHARP), layer(control, parameter), atol=2e-3)
    assert torch.allclose(polygon[-1], control[-1 if reduce else degree])


def test_the_degree_is_pulled_up_by_detail_that_it_lacks():
    layer, control = BezierLayer(4, 20, reduce=True), random(0, 5, 2)
    parameter = layer.parameter_of(torch.tensor(2)).requires_grad_()
    point_to_point(layer(control, parameter, 0.1), de_casteljau(control, 20)).backward()
    assert parameter.grad < 0


def test_losses_of_a_shifted_stroke():
    points = random(1, 30, 2)
    moved = points + torch.tensor([0.3, 0.4])
    assert point_to_point(points, moved) == pytest.approx(0.25)
    assert sliced_wasserstein(points, moved[torch.randperm(30)]) == pytest.approx(0.125, abs=1e-6)
    assert sliced_wasserstein(points, moved, slices=1) ** 0.5 == pytest.approx(
        wasserstein_distance(points[:, 0], moved[:, 0])
    )


def test_the_control_penalty_ignores_masked_points():
    layer, control = BezierLayer(2, 8), torch.tensor([[0.0, 0], [3, 4], [90, 90]])
    assert control_penalty(layer.polygon(control, layer.parameter_of(torch.tensor(1)))) == 5 / 2


@pytest.mark.parametrize("half", [False, True])
def test_masked_tokens_are_not_attended_to(half):
    block, tokens = SetBlock(16, 2), random(2, 1, 5, 16)
    with torch.autocast("cpu", torch.bfloat16, enabled=half):
        masked, alone = block(tokens, torch.arange(5)[None, None, None] < 3), block(tokens[:, :3])
    assert torch.allclose(masked[:, :3], alone, atol=0.02 if half else 1e-5)


@pytest.mark.parametrize("size", ["tiny", "paper"])
def test_the_encoder_ignores_the_order_of_points_and_curves_begin_at_their_start(size):
    model, cloud = SketchModel(SIZES[size]), random(3, 1, 40, 2) - 0.5
    latent = model.encoder(cloud)[0]
    assert torch.allclose(latent, model.encoder(cloud.flip(1))[0], atol=1e-4)
    curves = model.decoder(latent, noise=1.0)
    assert torch.equal(curves.control[:, :, 0], curves.start)
    assert curves.control.shape[2] == {"tiny": 5, "paper": 10}[size]


def test_nothing_is_drawn_after_the_end_flag_and_something_always_is():
    end = torch.tensor([[-1.0, -1, 1, -1], [-1, 1, -1, -1]])
    pen = torch.tensor([[1.0, -1, 1, 1], [-2, -1, 5, 5]])
    assert Curves(*[None] * 5, end, pen).drawn().tolist() == [[True, False, True, False], [False, True, False, False]]


def test_matching_finds_each_piece_in_either_direction():
    pieces = random(4, 1, 3, 8, 2)
    points = torch.stack([pieces[0, 2], pieces[0, 1].flip(0), pieces[0, 0]])[None]
    rows, steps, targets = match(points, torch.zeros(1, 3), Batch(None, pieces, torch.tensor([[True, True, False]])))
    assert steps.tolist() == [2, 1]
    assert torch.equal(targets, points[rows, steps])


@quick
@given(seeds)
def test_nearest_agrees_with_brute_force(seed):
    cloud, curves = random(seed, 2, 9, 2), random(seed + 1, 2, 3, 4, 2)
    drawn = torch.tensor([[True, False, True], [False, True, False]])
    for row in range(2):
        own = curves[row, drawn[row]]
        dense = own[:, :-1, None].lerp(own[:, 1:, None], torch.linspace(0, 1, 500)[:, None]).reshape(-1, 2)
        there, back = cloud_to_curves(cloud, curves, drawn)[row], curves_to_cloud(cloud, curves, drawn)[row, drawn[row]]
        assert torch.allclose(there, torch.cdist(cloud[row], dense).amin(1), atol=3e-3)
        assert torch.allclose(back, torch.cdist(own, cloud[row]).amin(2), atol=2e-3)


def test_a_square_is_split_at_its_corners_and_a_small_ring_is_not():
    square = np.array([[0, 0], [1, 0], [1, 1], [0, 1], [0, 0.0]])
    assert np.allclose([piece[0] for piece in split_stroke(square)], square[:4], atol=0.02)
    angles = np.linspace(0, 2 * np.pi, 40)
    (ring,) = split_stroke(0.15 * np.column_stack([np.cos(angles), np.sin(angles)]))
    assert np.allclose(ring[0], (0, -0.15), atol=0.02)


@quick
@given(seeds)
def test_splitting_keeps_all_the_ink(seed):
    stroke = np.random.default_rng(seed).uniform(-0.7, 0.7, (6, 2))
    assert mean_distance([stroke], split_stroke(stroke)) < 0.002


@quick
@given(seeds)
def test_spreading_ignores_order(seed):
    rng = np.random.default_rng(seed)
    points = rng.random((50, 2))
    assert np.array_equal(spread(points, 20), spread(rng.permutation(points), 20))


def test_clustering_finds_strokes_that_cover_the_cloud():
    lines = [np.linspace((0, 50), (100, 50), 200), np.linspace((50, 0), (50, 100), 200)]
    strokes = segment(np.random.default_rng(0).permutation(np.concatenate(lines)))
    assert 2 <= len(strokes) <= 5
    assert mean_distance(lines, strokes) < 0.004


def test_the_measures_against_their_definitions():
    line = np.array([[0.0, 0], [200, 0]])
    assert mean_distance([line], [line + np.array([0, 3])]) == pytest.approx(3 / 200)
    rng = np.random.default_rng(0)
    a, b = rng.normal(size=(60, 4)), rng.normal(1, 2, size=(50, 4))
    spreads = np.cov(a.T) + np.cov(b.T) - 2 * sqrtm(np.cov(a.T) @ np.cov(b.T)).real
    assert frechet_distance(a, b) == pytest.approx(np.square(a.mean(0) - b.mean(0)).sum() + np.trace(spreads))
