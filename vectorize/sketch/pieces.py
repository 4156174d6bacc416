"""Section 4.2's preparation: the unit circle, and strokes split at sharp bends and long runs."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from cloud2curve.curves.polyline import densify

# Lengths are in radii of the unit circle.
STEP = 0.02
BEND_REACH = 2  # steps on either side of a bend; a longer reach would take an eye or a wheel for corners
SHARP_BEND = np.radians(62)
SHORTEST_STEPS = 7  # no piece is cut shorter than this
LONGEST_STEPS = 120  # or left longer than this
MOST_TURNING = 2.6 * np.pi  # a little over one loop, which is what a single curve can follow
LOOP_GAP = 0.08  # a stroke whose ends are nearer than this share of its length is a loop


@dataclass(frozen=True)
class Frame:
    """The circle around a sketch, which the model sees as the unit circle."""

    centre: np.ndarray
    radius: float

    @classmethod
    def around(cls, points: np.ndarray) -> Frame:
        centre = (points.min(0) + points.max(0)) / 2
        return cls(centre, float(np.hypot(*(points - centre).T).max()) or 1.0)

    def inward(self, points: np.ndarray) -> np.ndarray:
        return (points - self.centre) / self.radius

    def outward(self, points: np.ndarray) -> np.ndarray:
        return points * self.radius + self.centre


def split_stroke(stroke: np.ndarray) -> list[np.ndarray]:
    """A stroke in the unit circle as dense pieces, each simple enough for one curve."""
    line = densify(stroke, STEP)
    corners = _corners(line)
    if not corners and len(line) > 2 * SHORTEST_STEPS and np.hypot(*(line[0] - line[-1])) < LOOP_GAP * STEP * len(line):
        # A cloud doesn't show where a loop began, so every loop begins at its top.
        top = int(line[:, 1].argmin())
        line = densify(np.concatenate([line[top:], line[: top + 1]]), STEP)
    runs = [line[first : last + 1] for first, last in pairwise([0, *corners, len(line) - 1])]
    return [piece for run in runs for piece in _split_run(run)]


def _bends(line: np.ndarray, reach: int) -> np.ndarray:
    """The angle turned at each point but the `reach` at either end."""
    points = line[:, 0] + 1j * line[:, 1]
    chords = points[reach:] - points[:-reach]
    return np.abs(np.angle(chords[reach:] * chords[:-reach].conj()))


def _corners(line: np.ndarray) -> list[int]:
    if len(line) <= 2 * SHORTEST_STEPS:
        return []
    bends = _bends(line, BEND_REACH)
    sharp = np.flatnonzero(bends > SHARP_BEND)
    free = np.zeros(len(line), bool)
    free[SHORTEST_STEPS:-SHORTEST_STEPS] = True
    corners = []
    for at in sharp[np.argsort(-bends[sharp])] + BEND_REACH:
        if free[at]:
            corners.append(int(at))
            free[at - SHORTEST_STEPS + 1 : at + SHORTEST_STEPS] = False
    return sorted(corners)


def _split_run(run: np.ndarray) -> list[np.ndarray]:
    """Cut a long or winding run where it strays farthest from its ends, a place that its cloud shows."""
    if len(run) <= 4 * SHORTEST_STEPS or (len(run) <= LONGEST_STEPS and _bends(run[::3], 1).sum() <= MOST_TURNING):
        return [run]
    margin = len(run) // 4
    middle = run[margin:-margin]
    at = margin + int((np.hypot(*(middle - run[0]).T) * np.hypot(*(middle - run[-1]).T)).argmax())
    return _split_run(run[: at + 1]) + _split_run(run[at:])
