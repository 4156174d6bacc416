"""Generated drawings of the kinds that doodles lack: ruled figures, and the overlapping contours of skilled work."""

from collections.abc import Callable

import numpy as np

from cloud2curve.curves.bezier import bernstein
from cloud2curve.curves.polyline import densify

Lines = list[np.ndarray]
Random = np.random.Generator

_LATTICE = 20  # figures snap to this many steps, so that they touch and end on each other as designed ones do
_HEADINGS = np.array([(1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1)], float)


def _arc(centre: np.ndarray, radius: float, start: float, turn: float) -> np.ndarray:
    angles = start + np.linspace(0, turn, int(abs(turn) * 12) + 3)
    return centre + radius * np.column_stack([np.cos(angles), np.sin(angles)])


def _rounded(corners: np.ndarray, radius: float) -> np.ndarray:
    """A polyline with its corners rounded off."""
    parts, blend = [corners[:1]], bernstein(3, np.linspace(0, 1, 12))
    for before, at, after in zip(corners, corners[1:], corners[2:], strict=False):
        a, b = ((side - at) * min(radius / (np.hypot(*(side - at)) + 1e-9), 0.5) for side in (before, after))
        parts.append(blend @ (at + np.array([a, 0.45 * a, 0.45 * b, b])))
    return np.concatenate([*parts, corners[-1:]])


def _heading(rng: Random) -> np.ndarray:
    return _HEADINGS[2 * rng.integers(4) + (rng.random() < 0.3)] if rng.random() < 0.85 else rng.normal(0, 0.8, 2)


def _line(at: np.ndarray, rng: Random) -> Lines:
    step = _heading(rng) * rng.integers(1, 13)
    return [np.array([at - step * (rng.random() < 0.25), at + step])]


def _path(at: np.ndarray, rng: Random) -> Lines:
    corners, last = [at], np.zeros(2)
    for _ in range(rng.integers(2, 7)):
        heading = _heading(rng)
        if heading @ last > -0.95 * np.hypot(*heading) * np.hypot(*last) or not last.any():
            corners.append(corners[-1] + heading * rng.integers(2, 9))
            last = heading
    closed = len(corners) > 3 and rng.random() < 0.3
    return [_rounded(np.array(corners + corners[:1] * closed), float(rng.choice([0, 0, 0.5, 1, 2])))]


def _box(at: np.ndarray, rng: Random) -> Lines:
    size = rng.integers(3, 17, 2) * rng.choice([-1, 1], 2)
    corners = at + size * np.array([(0.5, 0), (1, 0), (1, 1), (0, 1), (0, 0), (0.5, 0)])
    return [_rounded(corners[1:5] if rng.random() < 0.25 else corners, float(rng.choice([0, 0, 1, 2])))]


def _circle(at: np.ndarray, rng: Random) -> Lines:
    radius, start = int(rng.integers(1, 10)), rng.integers(8) * np.pi / 4
    turn = rng.choice([0.5, 1, 1, 1.5, 2, 2, 2, 2]) * np.pi * rng.choice([-1, 1])
    ring = _arc(np.zeros(2), radius, start, turn)
    ring = (ring - ring[0] * (rng.random() < 0.6)) * (1, rng.choice([1, 1, 1, 0.4]))
    return [at + ring]


def _arrow(at: np.ndarray, rng: Random) -> Lines:
    heading, size = _heading(rng), rng.integers(2, 5)
    tip, side = at + heading * rng.integers(4, 12), heading[::-1] * (1, -1)
    return [np.array([at, tip]), np.array([tip - size * (heading + side), tip, tip - size * (heading - side)])]


def _hatching(at: np.ndarray, rng: Random) -> Lines:
    lines = []
    for _ in range(rng.integers(1, 3)):
        heading, gap, count = _heading(rng), rng.uniform(0.8, 3), rng.integers(2, 7)
        side = heading[::-1] * (1, -1) * gap
        lines += [at + (k - count // 2) * side + np.outer([-1, 1], heading) * gap * (count // 2) for k in range(count)]
    return lines


def _grid(at: np.ndarray, rng: Random) -> Lines:
    (columns, rows), gap = rng.integers(2, 5, 2), rng.integers(2, 6)
    frame = at + gap * np.array([(0, 0), (columns, 0), (columns, rows), (0, rows), (0, 0)])
    upright = [at + gap * np.array([(k, 0), (k, rows)]) for k in range(1, columns)]
    return [frame, *upright, *(at + gap * np.array([(0, k), (columns, k)]) for k in range(1, rows))]


def _dashes(at: np.ndarray, rng: Random) -> Lines:
    step, share = _heading(rng) * rng.uniform(1.2, 3), rng.uniform(0.3, 0.6)
    return [at + np.outer([k, k + share], step) for k in range(rng.integers(3, 7))]


def _sweep(at: np.ndarray, rng: Random) -> Lines:
    control = at + np.cumsum(np.vstack([(0, 0), rng.normal(0, 2.5, (3, 2)) + rng.normal(0, 3, 2)]), axis=0)
    return [bernstein(3, np.linspace(0, 1, 40)) @ control]


_FIGURES: dict[Callable[[np.ndarray, Random], Lines], float] = {
    _line: 6, _path: 5, _box: 3, _circle: 4, _arrow: 1, _hatching: 0.4, _grid: 0.3, _dashes: 0.3, _sweep: 1,
}  # fmt: skip


def _clear_of(line: np.ndarray, drawn: np.ndarray) -> bool:
    """Whether a line only meets what is drawn: nobody rules the same stretch twice."""
    points = densify(line, 0.5)
    near = (np.abs(points[:, None] - drawn[None]).max(axis=-1) < 0.3).any(axis=1)
    return len(near) < 5 or not np.convolve(near, np.ones(5), "valid").max() >= 5


def ruled_figure(rng: Random) -> Lines:
    figures, odds = list(_FIGURES), np.array(list(_FIGURES.values()))
    lines: Lines = []
    drawn = np.full((1, 2), np.inf)
    for _ in range(rng.integers(3, 9)):
        at = rng.integers(_LATTICE, size=2).astype(float)
        if lines and rng.random() < 0.6:
            host = lines[rng.integers(len(lines))]
            host = host if rng.random() < 0.3 else densify(host, 1)
            at = host[rng.integers(len(host))]
        new = [
            line for line in figures[rng.choice(len(figures), p=odds / odds.sum())](at, rng) if _clear_of(line, drawn)
        ]
        lines += new
        drawn = np.concatenate([drawn, *(densify(line, 0.4) for line in new)])
    return lines


def contours(rng: Random) -> Lines:
    """Flowing lines that start on each other, often at a shallow angle, as hair and folds of cloth do."""
    lines = _sweep(np.zeros(2), rng)
    for _ in range(rng.integers(5, 18)):
        host = lines[rng.integers(len(lines))]
        k = rng.choice([0, len(host) - 2]) if rng.random() < 0.15 else rng.integers(len(host) - 1)
        heading = complex(*(host[k + 1] - host[k])) * np.exp(1j * rng.choice([-1, 1]) * rng.uniform(0.25, 2.9))
        turns = np.cumsum(np.linspace(rng.normal(0, 0.05), rng.normal(0, 0.05), 40))
        path = np.cumsum(np.exp(1j * (np.angle(heading) + turns))) * rng.uniform(0.05, 0.35)
        path -= path[0 if rng.random() < 0.75 else rng.integers(20)]
        lines.append(host[k] + np.column_stack([path.real, path.imag]))
    return lines
