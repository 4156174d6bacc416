"""The two-way distance between curves and a cloud, which training and refinement both minimise."""

import numpy as np
import torch
from torch import Tensor

from cloud2curve.curves.jit import kernel

SOFTENING = 1e-3  # radii; rounds off the kink that a distance has at zero


def distance(squared: Tensor) -> Tensor:
    return (squared + SOFTENING**2).sqrt()


def two_way_distance(cloud: Tensor, points: Tensor, drawn: Tensor, stride: int = 1) -> Tensor:
    """(B,): the mean distance from the cloud to the drawn curves, plus the mean along the curves to the cloud."""
    lengths = (torch.linalg.vector_norm(points.detach().diff(dim=2), dim=-1).sum(2) + 1e-3) * drawn
    strays = (curves_to_cloud(cloud, points, drawn).mean(2) * lengths).sum(1) / lengths.sum(1)
    return cloud_to_curves(cloud[:, ::stride], points, drawn).mean(1) + strays


def cloud_to_curves(cloud: Tensor, curves: Tensor, drawn: Tensor) -> Tensor:
    """From each point of clouds (B, P, 2) to the nearest polyline (B, K, G, 2) that is drawn (B, K): (B, P)."""
    edges, shares = _nearest_edges(_planar(cloud), _array(curves), _array(drawn))
    index = torch.from_numpy(edges).to(cloud.device).long()[..., None].expand(-1, -1, 2)
    share = torch.from_numpy(shares).to(cloud.device)[..., None]
    points = curves.flatten(1, 2)
    return distance((points.gather(1, index).lerp(points.gather(1, index + 1), share) - cloud).square().sum(-1))


def curves_to_cloud(cloud: Tensor, curves: Tensor, drawn: Tensor) -> Tensor:
    """From each point of the polylines to the nearest of its cloud: (B, K, G), and zero where they aren't drawn."""
    nearest = _nearest_points(
        _array(cloud), _planar(curves[drawn].flatten(0, 1)), _array(drawn.sum(1) * curves.shape[2])
    )
    targets = cloud.flatten(0, 1)[torch.from_numpy(nearest).to(cloud.device)].view(-1, *curves.shape[2:])
    return curves.new_zeros(curves.shape[:3]).index_put((drawn,), distance((curves[drawn] - targets).square().sum(-1)))


def _array(tensor: Tensor) -> np.ndarray:
    return tensor.detach().cpu().contiguous().numpy()


def _planar(points: Tensor) -> np.ndarray:
    """All the x, then all the y, so that the searches below run on whole vector registers."""
    return _array(points.transpose(-1, -2))


@kernel
def _nearest_edges(clouds: np.ndarray, curves: np.ndarray, drawn: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    count, granularity = clouds.shape[2], curves.shape[2]
    edges, shares = np.zeros((len(clouds), count), np.int32), np.zeros((len(clouds), count), np.float32)
    zero, one = np.float32(0), np.float32(1)
    for b in range(len(clouds)):
        best = np.full(count, np.inf, np.float32)
        xs, ys, edge, share = clouds[b, 0], clouds[b, 1], edges[b], shares[b]
        for k in np.flatnonzero(drawn[b]):
            for g in range(granularity - 1):
                x, y = curves[b, k, g, 0], curves[b, k, g, 1]
                dx, dy = curves[b, k, g + 1, 0] - x, curves[b, k, g + 1, 1] - y
                inverse, index = one / (dx * dx + dy * dy + np.float32(1e-12)), np.int32(k * granularity + g)
                for p in range(count):
                    t = min(max(((xs[p] - x) * dx + (ys[p] - y) * dy) * inverse, zero), one)
                    across, down = xs[p] - x - t * dx, ys[p] - y - t * dy
                    squared = across * across + down * down
                    nearer = np.float32(squared < best[p])  # arithmetic, since masked stores are slow on many CPUs
                    edge[p] += np.int32(nearer) * (index - edge[p])
                    best[p], share[p] = min(best[p], squared), share[p] + nearer * (t - share[p])
    return edges, shares


@kernel
def _nearest_points(clouds: np.ndarray, queries: np.ndarray, counts: np.ndarray) -> np.ndarray:
    nearest, first = np.zeros(queries.shape[1], np.int32), 0
    for b in range(len(clouds)):
        last = first + counts[b]
        best = np.full(counts[b], np.inf, np.float32)
        xs, ys, found = queries[0][first:last], queries[1][first:last], nearest[first:last]
        for p in range(clouds.shape[1]):
            x, y, index = clouds[b, p, 0], clouds[b, p, 1], np.int32(b * clouds.shape[1] + p)
            for q in range(len(best)):
                squared = (xs[q] - x) * (xs[q] - x) + (ys[q] - y) * (ys[q] - y)
                found[q] = max(found[q], np.int32(-np.int32(squared < best[q]) & index))  # the index only grows
                best[q] = min(best[q], squared)
        first = last
    return nearest
