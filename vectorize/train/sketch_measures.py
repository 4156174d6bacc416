"""How near two drawings are, and two sets of drawings. A drawing is a list of polylines."""

from collections.abc import Sequence

import numpy as np
import torch
from scipy.spatial import KDTree

from cloud2curve.curves.polyline import densify, resample
from cloud2curve.models.losses import sliced_wasserstein
from cloud2curve.sketch.pieces import Frame, split_stroke

Lines = Sequence[np.ndarray]

STEP = 1 / 512  # of the longer side
GRANULARITY = 32


def longer_side(lines: Lines) -> float:
    return float(np.ptp(np.concatenate(lines), axis=0).max())


def mean_distance(truth: Lines, lines: Lines) -> float:
    """The mean distance from each drawing's ink to the other's, averaged over both ways, over truth's longer side."""
    side = longer_side(truth)
    a, b = (np.concatenate([p if len(p) == 1 else densify(p, STEP * side) for p in each]) for each in (truth, lines))
    return float(KDTree(a).query(b)[0].mean() + KDTree(b).query(a)[0].mean()) / 2 / side


def stroke_loss(truth: Lines, lines: Lines) -> float:
    """The squared SWD, in the unit circle, from each piece of a true stroke to the nearest piece of the drawing."""
    frame = Frame.around(np.concatenate(truth))
    true, drawn = (
        torch.tensor(np.array([resample(p, GRANULARITY) for line in each for p in split_stroke(frame.inward(line))]))
        for each in (truth, lines)
    )
    return torch.cat([sliced_wasserstein(drawn, some[:, None]).amin(1) for some in true.split(64)]).mean().item()


def frechet_distance(a: np.ndarray, b: np.ndarray) -> float:
    """FID between two sets of features (n, D)."""
    a_spread, b_spread = ((each - each.mean(0)) / (len(each) - 1) ** 0.5 for each in (a, b))
    # With covariances RᵀR, the trace of the root of their product is the sum of the singular values of Rₐ Rᵦᵀ.
    a_root, b_root = (np.linalg.qr(spread)[1] for spread in (a_spread, b_spread))
    shared = np.linalg.norm(a_root @ b_root.T, "nuc")
    total = np.square(a.mean(0) - b.mean(0)).sum() + np.square(a_root).sum() + np.square(b_root).sum()
    return max(0.0, float(total - 2 * shared))
