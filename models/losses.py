"""The losses of section 3.3. Each gives one value a curve, and is a mean, so that it doesn't depend on granularity."""

import math

import torch
from torch import Tensor


def sliced_wasserstein(curve: Tensor, cloud: Tensor, slices: int = 8, turn: float = 0.0) -> Tensor:
    """The squared sliced 2-Wasserstein distance (Eq. 8) between two sets (..., G, 2). Gives (...).

    In the plane, evenly spaced directions beat random ones. `turn`, from 0 to 1, rotates them by part of their spacing.
    """
    angles = (torch.arange(slices, device=curve.device) + turn) * (math.pi / slices)
    directions = torch.stack([angles.cos(), angles.sin()]).to(curve.dtype)
    ours, theirs = ((points @ directions).transpose(-1, -2).contiguous().sort().values for points in (curve, cloud))
    return (ours - theirs).square().mean((-1, -2))


def point_to_point(curve: Tensor, stroke: Tensor) -> Tensor:
    """The mean squared distance between the corresponding points of two sequences (..., G, 2). Gives (...)."""
    return (curve - stroke).square().sum((-1, -2)) / curve.shape[-2]


def degree_penalty(degree: Tensor) -> Tensor:
    """Eq. 9's r, from the unbounded degree parameter (...)."""
    return torch.sigmoid(degree)


def control_penalty(polygon: Tensor) -> Tensor:
    """Eq. 10's mean distance between consecutive control points, of `BezierLayer.polygon` (..., N + 1, 2)."""
    return torch.linalg.vector_norm(polygon.diff(dim=-2), dim=-1).mean(-1)
