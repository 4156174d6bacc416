import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import average_precision_score
from torch.nn.functional import normalize

from cloud2curve.models.search import SearchConfig, SearchModel
from cloud2curve.models.search_flow import FlowEncoder, FlowStep
from cloud2curve.models.search_losses import LossWeights, Pairs, SearchObjective
from cloud2curve.search import ranking
from cloud2curve.search.rendering import RENDERINGS, render
from cloud2curve.train.search_metrics import measure_ranking
from cloud2curve.train.search_settings import SIZES

seeded = settings(derandomize=True, deadline=None, max_examples=25)


@pytest.fixture
def small():
    torch.manual_seed(0)
    return SearchModel(SearchConfig(16, hidden=16, width=16, latent=4, flow_steps=3, prior_deviation=1.0, samples=5))


@pytest.fixture
def moved(small):
    torch.nn.init.normal_(small.generator.last.weight, std=0.3)
    return small


def test_a_flow_step_reports_the_determinant_of_its_jacobian():
    torch.manual_seed(0)
    step, z, context = FlowStep(5, 20), torch.randn(5), torch.randn(20)
    jacobian = torch.autograd.functional.jacobian(lambda z: step(z, context)[0], z)
    assert jacobian.triu(1).count_nonzero() == 0 and jacobian.tril(-1).count_nonzero() == 10
    assert step(z, context)[1].item() == pytest.approx(jacobian.logdet().item(), abs=1e-5)


@torch.no_grad()
def test_the_encoders_density_is_that_of_its_draws():
    torch.manual_seed(0)
    encoder = FlowEncoder(3, 8, 2, steps=3)
    for step in encoder.steps:
        step.write.bias[2:] += 1  # keeps the posterior wide enough for importance sampling to settle
    _, log_ratio = encoder(torch.ones(100_000, 3))
    assert (-log_ratio).exp().mean().item() == pytest.approx(1, abs=0.05)  # the mean of p / q under q


def test_a_new_generator_is_the_identity(small):
    sketch = torch.randn(16)
    assert torch.allclose(small.sample(sketch), normalize(sketch, dim=0).expand(5, -1), atol=1e-6)


def test_samples_differ_from_each_other_but_not_from_call_to_call(moved):
    sketch = torch.randn(16)
    samples = moved.sample(sketch)
    assert torch.equal(samples, moved.sample(sketch)) and len(samples.unique(dim=0)) == 5


def test_the_paper_size_has_the_papers_layers():
    with torch.device("meta"):
        model = SearchModel(SearchConfig(2048, flow_steps=3, prior_deviation=0.07, samples=1, **SIZES["paper"]))
    assert [layer.weight.shape for layer in model.generator.middle] == [(6144, 6144)] * 3
    assert model.encoder.body[2].weight.shape == (4096, 4096) and model.regressor[0].out_features == 4096


@pytest.mark.parametrize(
    ("phase", "term", "trained"),
    [
        ("generator", "reconstruction", {"generator", "encoder"}),
        ("generator", "divergence", {"encoder"}),
        ("generator", "prior_reconstruction", {"generator"}),
        ("generator", "latent", {"generator"}),
        ("generator", "cycle", {"generator", "regressor"}),  # the regressor isn't in this phase's optimiser
        ("regressor", "loss", {"regressor"}),
    ],
)
def test_each_term_reaches_the_networks_that_it_should(moved, phase, term, trained):
    sketches, photos, prototypes = normalize(torch.randn(3, 6, 16), dim=-1)
    SearchObjective(moved, LossWeights())(Pairs(phase, sketches, photos, torch.arange(6), prototypes))[term].backward()
    assert {name.split(".")[0] for name, p in moved.named_parameters() if p.grad is not None} == trained


def test_the_metric_damps_what_varies_within_a_class(small):
    spread = torch.tensor([5.0] + [0.1] * 15)
    classes = [3 + torch.randn(16) + torch.randn(50, 16) * spread for _ in range(4)]
    small.metric.fit(classes, classes)
    kept = small.metric.photo_map.diagonal()
    assert kept[0] < 0.3 and kept[1:].min() > 0.95
    assert torch.allclose(small.metric.photo_mean, torch.cat(classes).mean(0))


def test_a_score_is_the_greatest_cosine_and_a_shortlist_keeps_the_best(moved, monkeypatch):
    photos = normalize(torch.randn(300, 16), dim=-1).half().numpy()
    sketch = torch.randn(16)
    expected = torch.cosine_similarity(torch.tensor(photos).float()[:, None], moved.sample(sketch), dim=-1).amax(1)
    whole = ranking.Ranker(moved, photos, rerank=False).rank(sketch.numpy())
    assert whole.scores == pytest.approx(expected.detach().numpy()[whole.order], abs=1e-5)
    monkeypatch.setattr(ranking, "SHORTLIST", 60)
    short = ranking.Ranker(moved, photos, rerank=False).rank(sketch.numpy())
    assert list(short.order[:10]) == list(whole.order[:10])
    assert sorted(short.order) == list(range(300)) and (np.diff(short.scores) <= 1e-6).all()


def test_blending_gathers_like_photos_and_leaves_lone_ones():
    torch.manual_seed(0)
    axes = torch.eye(400)
    kind = normalize(axes[0] + 0.05 * torch.randn(12, 400) * (torch.arange(400) > 2), dim=-1)
    blended = ranking.blend_with_neighbours(torch.cat([kind, axes[1:3]]))
    assert kind[:, 0].max() < 0.8 < blended[:12, 0].min()
    assert torch.allclose(blended[12:], axes[1:3])


@seeded
@given(st.integers(0, 999), st.floats(1e-3, 1e4), st.floats(-1e4, 1e4), st.sampled_from(RENDERINGS))
def test_a_rendering_ignores_position_and_size(seed, scale, shift, rendering):
    lines = list(np.random.default_rng(seed).uniform(0, 255, (3, 4, 2)))
    picture = render(lines, rendering)
    assert picture.min() == 0 and picture[[0, -1]].min() == picture[:, [0, -1]].min() == 255
    assert np.abs(render([line * scale + shift for line in lines], rendering).astype(int) - picture).mean() < 0.05


@pytest.mark.parametrize("rendering", RENDERINGS)
def test_a_lone_dot_is_drawn_in_the_middle(rendering):
    assert render([np.array([[5.0, 9.0]])], rendering)[111:113, 111:113].max() < 128


@seeded
@given(st.lists(st.booleans(), min_size=2, max_size=300).filter(any))
def test_map_agrees_with_scikit_learn(relevant):
    expected = average_precision_score(relevant, -np.arange(len(relevant)))
    assert measure_ranking(np.array(relevant))["mAP"] == pytest.approx(expected)


def test_the_cut_measures_follow_their_conventions():
    relevant = np.isin(np.arange(1, 401), [1, 4, 300])
    assert measure_ranking(relevant) == pytest.approx(
        {"mAP": 1.51 / 3, "mAP@200": 0.5, "mAP@200 of retrieved": 0.75, "P@10": 0.2, "P@100": 0.02, "P@200": 0.01}
    )
