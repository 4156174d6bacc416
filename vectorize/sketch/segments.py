"""Strokes for a cloud that has none: spectral clustering (section 3.3), then a path through each cluster."""

import math

import numpy as np
from scipy.sparse import csgraph, csr_array
from scipy.spatial.distance import cdist

from cloud2curve.curves.polyline import length
from cloud2curve.sketch.clouds import spread
from cloud2curve.sketch.pieces import Frame

# Lengths are in radii of the cloud.
MOST_POINTS = 200
REACH = 2.6  # points within this many times the widest gap along a line are neighbours
LEAST_GAP = 0.03
CLUSTER_LENGTH = 1.8
SHORTEST_BRANCH = 0.1
ALIGNMENT = 6  # the power of the cosine between neighbours' directions: the higher, the likelier a cut at a fork


def segment(points: np.ndarray) -> list[np.ndarray]:
    """A cloud (n, 2) as polylines, in no meaningful order or direction."""
    frame = Frame.around(points)
    points = spread(frame.inward(points), MOST_POINTS)
    distances = cdist(points, points)
    gaps = np.where(np.tri(len(points), k=-1, dtype=bool), distances, np.inf).min(1)  # each to those chosen before
    keep = gaps >= LEAST_GAP
    points, distances = points[keep], distances[keep][:, keep]
    gap = max(LEAST_GAP, gaps[keep][-1]) if len(points) > 1 else LEAST_GAP
    near = distances < REACH * gap
    affinity = near * _alignment(points, distances < 1.5 * REACH * gap)
    strokes = []
    for part in _parts(near):
        count = math.ceil(1.4 * gap * len(part) / CLUSTER_LENGTH)  # such points lie 1.4 gaps apart on average
        labels = _cluster(affinity[np.ix_(part, part)], count)
        for label in np.unique(labels):
            cluster = part[labels == label]
            strokes += [path for path in _paths(points[cluster], REACH * gap) if len(path) > 1 or len(part) == 1]
    return [frame.outward(stroke) for stroke in strokes or [points[:1]]]


def cover(points: np.ndarray, reach: float) -> list[np.ndarray]:
    """Polylines through scattered points in the unit circle, with no step longer than `reach`."""
    return _paths(points, reach) if len(points) else []


def _parts(links: np.ndarray | csr_array) -> list[np.ndarray]:
    count, labels = csgraph.connected_components(links, directed=False)
    return [np.flatnonzero(labels == label) for label in range(count)]


def _alignment(points: np.ndarray, around: np.ndarray) -> np.ndarray:
    """How nearly the ink runs the same way at each pair of points, from 0.01 to 1."""
    z = points[:, 0] + 1j * points[:, 1]
    directions = np.angle(((z[:, None] - z) ** 2 * around).sum(1)) / 2
    return np.maximum(np.cos(directions[:, None] - directions) ** ALIGNMENT, 0.01)


def _cluster(affinity: np.ndarray, count: int) -> np.ndarray:
    if count < 2 or len(affinity) < 3 * count:
        return np.zeros(len(affinity), int)
    from sklearn.cluster import spectral_clustering

    return spectral_clustering(affinity, n_clusters=count, assign_labels="cluster_qr", random_state=0)


def _paths(points: np.ndarray, reach: float) -> list[np.ndarray]:
    """The longest path of each spanning tree, then those of the branches that it leaves."""
    distances = cdist(points, points)
    tree = csgraph.minimum_spanning_tree(csr_array(np.where(distances < reach, distances, 0)))
    paths, parts = [], [(part, True) for part in _parts(tree)]
    while parts:
        part, is_trunk = parts.pop()
        path = part[_longest_path(tree[part][:, part])] if len(part) > 1 else part
        if is_trunk or length(points[path]) >= SHORTEST_BRANCH:
            paths.append(points[path])
            rest = np.setdiff1d(part, path)
            if len(rest) > 2:
                parts += [(rest[branch], False) for branch in _parts(tree[rest][:, rest]) if len(branch) > 2]
    return paths


def _longest_path(tree: csr_array) -> list[int]:
    one_end = int(csgraph.dijkstra(tree, directed=False, indices=0).argmax())
    along, before = csgraph.dijkstra(tree, directed=False, indices=one_end, return_predecessors=True)
    path = [int(along.argmax())]
    while path[-1] != one_end:
        path.append(int(before[path[-1]]))
    return path
