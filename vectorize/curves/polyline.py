"""Measuring and resampling polylines, (n, 2) arrays of x then y."""

from collections.abc import Sequence

import numpy as np


def along(line: np.ndarray) -> np.ndarray:
    """The distance along the line to each of its points."""
    steps = line[1:] - line[:-1]
    distance = np.zeros(len(line))
    np.cumsum(np.hypot(steps[:, 0], steps[:, 1]), out=distance[1:])
    return distance


def length(line: np.ndarray) -> float:
    return float(along(line)[-1])


def resample(line: np.ndarray, count: int) -> np.ndarray:
    """`count` points at even steps along the line, both ends included."""
    distance = along(line)
    at = np.linspace(0, distance[-1], count)
    return np.column_stack([np.interp(at, distance, line[:, 0]), np.interp(at, distance, line[:, 1])])


def densify(line: np.ndarray, step: float) -> np.ndarray:
    """Points at even steps of at most `step` along the line."""
    return resample(line, int(np.ceil(length(line) / step)) + 1)


def pack(lines: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """All the points in one array, and where each line starts in it; the last entry is the total."""
    starts = np.zeros(len(lines) + 1, np.int64)
    np.cumsum([len(line) for line in lines], out=starts[1:])
    points = np.concatenate(lines) if len(lines) else np.empty((0, 2))
    return np.ascontiguousarray(points, np.float64), starts


def start_at_corner(line: np.ndarray) -> np.ndarray:
    """A closed line turned to start at its sharpest bend, where its curves will meet anyway. Others are unchanged."""
    if len(line) < 12 or line[0, 0] != line[-1, 0] or line[0, 1] != line[-1, 1]:
        return line
    ring = line[:-1, 0] + 1j * line[:-1, 1]
    around = np.concatenate([ring[-3:], ring, ring[:3]])
    at = int(np.abs(np.angle((around[6:] - ring) * (ring - around[:-6]).conj())).argmax())
    return np.concatenate([line[at:-1], line[: at + 1]])
