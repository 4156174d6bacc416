"""A first guess at the one curve through a stroke, and at where along it each point lies.

Eq. 10 has many local minima, above all for points in no order. Gauss-Newton from several starts finds the right one.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial.distance import cdist

from cloud2curve.curves.bezier import bernstein
from cloud2curve.curves.polyline import along

ROUNDS = 24
WALKS = 16
KEPT = 4  # starts that go on after the first third of the rounds
TURN_COSTS = (2.0, 12.0)  # how strongly a walk prefers to go straight on; the high one takes it over crossings
BEND_WEIGHTS = (0.0, 0.15, 0.4, 1.0)  # radii of length that a radian of turning counts for
HOPELESS = 0.05  # radii; once a degree fits this much worse, so will those below
SLIDE = 0.1  # the farthest in t that an ordered point moves in a round
_GRID = np.linspace(-0.1, 1.1, 73)  # reaches past the ends, so that a curve that is too short can grow
_INSIDE = (_GRID > -1e-9) & (_GRID < 1 + 1e-9)


class Guess(NamedTuple):
    control: np.ndarray  # (degree + 1, 2)
    t: np.ndarray  # (n,) each point's place along the curve
    error: float


def guess_curve(points: np.ndarray, ordered: bool, max_degree: int, price: float) -> Guess:
    """The curve through points (n, 2) in the unit circle with the least error plus `price` for each degree."""
    if ordered:
        chords = along(points) / along(points)[-1]
        starts, gap = np.array([chords, chords**0.7, chords**1.4, np.arccos(1 - 2 * chords) / np.pi]), np.inf
    else:
        distances = cdist(points, points)
        gap = minimum_spanning_tree(distances).max()
        starts = _walks(points, distances, gap)
    guesses: list[Guess] = []
    for degree in range(1, min(max_degree, len(points) - 1) + 1):
        guesses.append(_fit(points, np.vstack([starts, *(g.t for g in guesses[-1:])]), degree, ordered, gap))
        if guesses[-1].error < price:
            break

    def cost(guess: Guess) -> float:
        return guess.error + price * len(guess.control)

    # A degree too high hides a wrong pace. Its curve shows where the bends are, so try the lower ones again from there.
    best = min(guesses, key=cost)
    for degree in range(len(best.control) - 2, 1, -1):
        again = _fit(points, _repaced(best), degree, ordered, gap)
        if again.error > best.error + HOPELESS:
            break
        best = min(best, again, key=cost)
    return best


def _repaced(guess: Guess) -> np.ndarray:
    """Other t for the same order of points, (S, n): slower at bends, as a Bézier curve is, and at either end."""
    grid = np.linspace(0, 1, 129)
    steps = np.diff(bernstein(len(guess.control) - 1, grid) @ guess.control, axis=0) @ np.array([1, 1j])
    turns = np.abs(np.gradient(np.unwrap(np.angle(steps))))
    paces = np.array(
        [np.abs(steps) + weight * np.convolve(turns, np.hanning(15) / 7, "same") for weight in BEND_WEIGHTS]
    )
    t = _stretched(np.array([np.interp(guess.t, grid, np.r_[0, pace.cumsum()]) for pace in paces]))
    return np.vstack([guess.t, t, t**0.7, 1 - (1 - t) ** 0.7, np.arccos(1 - 2 * t) / np.pi])


def _walks(points: np.ndarray, distances: np.ndarray, gap: float) -> np.ndarray:
    """Plausible t for unordered points, (S, n): greedy walks from the likeliest ends, and the principal axis."""
    z = points[:, 0] + 1j * points[:, 1]
    neighbours = z[np.argsort(distances, axis=1)[:, 1:7]] - z[:, None]
    lopsided = np.argsort(-np.abs((neighbours / np.abs(neighbours)).mean(1)), kind="stable")
    here = np.repeat(lopsided[: WALKS // 2], len(TURN_COSTS))
    walks, turn_costs = np.arange(len(here)), np.resize(TURN_COSTS, len(here))[:, None]
    places = np.full((len(here), len(z)), np.nan)
    places[walks, here] = 0
    heading = np.zeros(len(here), complex)
    for _ in range(len(z) - 1):
        steps, lengths = z - z[here, None], distances[here]
        costs = lengths + turn_costs * (lengths - (steps * np.sign(heading).conj()[:, None]).real)
        costs[~np.isnan(places) | (lengths > 3 * gap)] = np.inf
        ahead = np.where(np.isfinite(costs.min(1)), costs.argmin(1), here)
        places[walks, ahead] = places[walks, here] + lengths[walks, ahead]
        heading, here = 0.5 * heading + steps[walks, ahead], ahead
    nearest_visited = np.where(np.isnan(places)[:, None], np.inf, distances).argmin(2)
    centred = points - points.mean(0)
    axis = centred @ np.linalg.svd(centred, full_matrices=False)[2][0]
    return _stretched(np.vstack([np.take_along_axis(places, nearest_visited, 1), axis]))


def _stretched(t: np.ndarray) -> np.ndarray:
    return (t - t.min(1, keepdims=True)) / np.maximum(np.ptp(t, axis=1, keepdims=True), 1e-12)


def _basis(degree: int, t: np.ndarray) -> np.ndarray:
    return bernstein(degree, t.ravel()).reshape(*t.shape, -1)


def _tangents(control: np.ndarray, t: np.ndarray) -> np.ndarray:
    degree = control.shape[1] - 1
    return _basis(degree - 1, t) @ (degree * np.diff(control, axis=1))


def _fit(points: np.ndarray, t: np.ndarray, degree: int, ordered: bool, gap: float) -> Guess:
    """Alternate between control points and each point's t, from every start (S, n) at once."""
    best = Guess(points[:0], t[0], np.inf)
    along_weight, directions = 1.0, np.ones((*t.shape, 2)) / 2**0.5
    for number in range(ROUNDS if degree > 1 else 2):
        control = _solve(points, _basis(degree, t), directions, np.where((t == 0) | (t == 1), 1.0, along_weight))
        feet, strays = _project(points, control, t if ordered else None, gap)
        misses = _basis(degree, feet.clip(0, 1)) @ control - points
        errors = np.sqrt(np.square(misses).sum(2).mean(1)) + strays
        winner = errors.argmin()
        if errors[winner] < best.error:
            best = Guess(control[winner], feet[winner].clip(0, 1), errors[winner])
        if ordered:
            feet[:, 0], feet[:, -1] = 0, 1
        tangents = _tangents(control, feet)
        directions = tangents / np.maximum(np.linalg.norm(tangents, axis=2, keepdims=True), 1e-12)
        t, along_weight = feet.clip(0, 1) if ordered else _stretched(feet), max(0.4 * along_weight, 1e-3)
        if number == ROUNDS // 3:
            kept = np.argsort(errors, kind="stable")[:KEPT]
            t, directions = t[kept], directions[kept]
    return best


def _solve(points: np.ndarray, basis: np.ndarray, directions: np.ndarray, along_weights: np.ndarray) -> np.ndarray:
    """Least squares in which a miss along the curve counts less than one across it, so that points can slide."""
    metric = np.eye(2) - (1 - along_weights[..., None, None]) * directions[..., None] * directions[..., None, :]
    starts, count, size = basis.shape
    weighted = (basis[..., None] * metric.reshape(starts, count, 1, 4)).reshape(starts, count, -1)
    normal = (basis.mT @ weighted).reshape(starts, size, size, 2, 2).swapaxes(2, 3).reshape(starts, 2 * size, -1)
    target = (basis.mT @ (metric * points[:, None]).sum(-1)).reshape(starts, -1, 1)
    return np.linalg.solve(normal + 1e-11 * np.eye(2 * size), target).reshape(starts, size, 2)


def _project(
    points: np.ndarray, control: np.ndarray, near: np.ndarray | None, gap: float
) -> tuple[np.ndarray, np.ndarray]:
    """Each point's nearest t, staying `near` if given, and how far each curve strays from all the points."""
    degree = control.shape[1] - 1
    samples = bernstein(degree, _GRID) @ control
    squared = np.square(points).sum(1)[:, None] - 2 * points @ samples.mT + np.square(samples).sum(2)[:, None]
    allowed = gap if near is None else 2 * np.linalg.norm(np.diff(points, axis=0), axis=1).max()
    strays = (np.sqrt(np.abs(squared.min(1)[:, _INSIDE])) - allowed / 2).clip(0).mean(1)
    if near is not None:
        squared[np.abs(near[..., None] - _GRID) > SLIDE] = np.inf
    t, spacing = _GRID[squared.argmin(2)], _GRID[1] - _GRID[0]
    for _ in range(2):
        tangents, misses = _tangents(control, t), points - _basis(degree, t) @ control
        t = t + ((tangents * misses).sum(2) / (np.square(tangents).sum(2) + 1e-9)).clip(-spacing, spacing)
    return t, strays
