"""Refinement, which the paper lacks: go on optimising the decoded curves against the input's own cloud."""

from functools import lru_cache

import numpy as np
import torch
from scipy.spatial import KDTree

from cloud2curve.curves.bezier import bernstein
from cloud2curve.curves.polyline import densify, resample
from cloud2curve.models.bezier import legendre_to_control
from cloud2curve.sketch.clouds import spread
from cloud2curve.sketch.descent import Adam
from cloud2curve.sketch.nearest import two_way_distance
from cloud2curve.sketch.pieces import split_stroke
from cloud2curve.sketch.segments import cover

# Lengths are in radii of the cloud.
POINTS = 768
GRANULARITY = 32
STAGES = (20, 20, 15)  # steps; between stages, curves are dropped and added
RATE = 0.012
STIFFNESS = 0.3  # against curves that wriggle to pass near more points
NEAR = 0.025  # ink this near to a curve is drawn by it
STRAY_SHARE = 0.25  # a curve with more of itself off the ink is dropped
OWN_SHARE = 0.25  # and so is one with less of itself away from the other curves
MOST_ADDED = 24  # curves in a stage
DEGREE_TOLERANCE = 0.012


def refine(curves: list[np.ndarray], points: np.ndarray, max_degree: int) -> list[np.ndarray]:
    """Pull curves onto a cloud (n, 2), drop those that draw nothing, and add some for ink that none draws."""
    cloud = spread(points, POINTS)
    ink = KDTree(cloud)
    gap = float(np.median(ink.query(cloud, 2)[0][:, 1])) if len(cloud) > 1 else 0.0
    lines = [_basis(len(curve) - 1) @ curve for curve in curves]
    for stage, steps in enumerate(STAGES):
        if stage:
            lines = _useful(lines, ink, max(NEAR, gap))
            lines = lines + _missing(lines, cloud, max(NEAR, gap)) or [np.repeat(cloud[:1], GRANULARITY, 0)]
        lines = _pull(lines, cloud, max_degree, steps, RATE / (1 + stage))
    return [_simplest(line, max_degree) for line in lines]


@lru_cache
def _basis(degree: int) -> np.ndarray:
    return bernstein(degree, np.linspace(0, 1, GRANULARITY))


def _pull(lines: list[np.ndarray], cloud: np.ndarray, degree: int, steps: int, rate: float) -> list[np.ndarray]:
    """Descend on the training's two-way distance. Curves come and go as their points at even steps of t."""
    basis = _basis(degree) @ legendre_to_control(degree)
    shape = torch.tensor(np.linalg.pinv(basis) @ np.array(lines), dtype=torch.float32)
    table, target = torch.tensor(basis, dtype=torch.float32), torch.tensor(cloud[None], dtype=torch.float32)
    drawn, optimiser = torch.ones(1, len(lines), dtype=torch.bool), Adam([shape], [rate])
    with torch.enable_grad():
        for step in range(steps):
            points = table @ shape
            bending = points.diff(2, dim=1).square().sum((1, 2)).mean()
            optimiser.descend(two_way_distance(target, points[None], drawn)[0] + STIFFNESS * bending, 1 - step / steps)
    return list(basis @ shape.detach().numpy())


def _useful(lines: list[np.ndarray], ink: KDTree, near: float) -> list[np.ndarray]:
    """The longest curves first, each kept if it lies on the ink and isn't drawn by those kept before."""
    kept: list[np.ndarray] = []
    drawn = np.full((1, 2), 9.0)  # far outside the circle, as a tree can't be empty
    for line, dense in sorted(((line, densify(line, near / 2)) for line in lines), key=lambda pair: -len(pair[1])):
        strays, own = ((tree.query(dense)[0] > near).mean() for tree in (ink, KDTree(drawn)))
        if strays <= STRAY_SHARE and own >= OWN_SHARE:
            kept.append(line)
            drawn = np.concatenate([drawn, dense])
    return kept


def _missing(lines: list[np.ndarray], cloud: np.ndarray, near: float) -> list[np.ndarray]:
    """Lines along the longest runs of ink that no curve draws."""
    if lines:
        cloud = cloud[KDTree(np.concatenate([densify(line, near / 2) for line in lines])).query(cloud)[0] > near]
    pieces = [piece for path in cover(cloud, 2.5 * near) if len(path) > 2 or not lines for piece in split_stroke(path)]
    return [resample(piece, GRANULARITY) for piece in sorted(pieces, key=len, reverse=True)[:MOST_ADDED]]


def _simplest(line: np.ndarray, max_degree: int) -> np.ndarray:
    """The control points of the lowest degree that follows the line, whether at its own pace or at an even one."""
    for degree in range(1, max_degree):
        for paced in line, resample(line, GRANULARITY):
            control = _inverse(degree) @ paced
            if np.hypot(*(_basis(degree) @ control - paced).T).max() <= DEGREE_TOLERANCE:
                return control
    return _inverse(max_degree) @ line


@lru_cache
def _inverse(degree: int) -> np.ndarray:
    return np.linalg.pinv(_basis(degree))
