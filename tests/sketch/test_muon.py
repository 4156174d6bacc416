import torch

from cloud2curve.train.muon import Muon


def test_it_steps_as_torchs_own_does():
    torch.manual_seed(0)
    start = [torch.randn(shape) for shape in [(12, 8), (8, 12), (12, 8)]]
    ours, theirs = ([matrix.clone() for matrix in start] for _ in range(2))
    optimisers = Muon(ours, 0.1, 0.05), torch.optim.Muon(theirs, 0.1, 0.05, adjust_lr_fn="match_rms_adamw")
    for _ in range(4):
        for one, other in zip(ours, theirs, strict=True):
            one.grad = other.grad = torch.randn_like(one)
        for optimiser in optimisers:
            optimiser.step()
    for first, one, other in zip(start, ours, theirs, strict=True):
        assert (one - other).norm() < 0.05 * (other - first).norm()
