"""What the tracer says of each port, and the lanes that it implies.

A chain holds one line, or two that have merged. So a port has one lane, SINGLE, or two, LEFT and RIGHT as seen facing
into its place. Each lane leaves the place by another lane, or the pen lifts. From a lane runs a half curve, in the
port's frame and units: to the middle of the way across, or to where the pen lifts.
"""

from typing import NamedTuple, Protocol

import numpy as np

from cloud2curve.trace.ports import Ports

SINGLE, LEFT, RIGHT = range(3)
LANES = 3
LIFT = -1  # in place of a slot, which is a lane at a port: 2 * port, or 2 * port + 1 for the right lane of two
HALF_POINTS = 8  # on a half curve
# Columns of Answers.chain. The first three are logits: the port has two lanes; they swap sides along the chain; where
# only one gets to the chain's other end, it is the left. The last is the log of how many units the other one runs.
DOUBLE, TWIST, LEFT_GOES_ON, SHORT_LANE = range(4)


class Answers(NamedTuple):
    chain: np.ndarray  # (ports, 4)
    links: np.ndarray  # (pairs, LANES, LANES) logits; the first lane is the pair's first port's
    lifts: np.ndarray  # (ports, LANES) logits
    link_curves: np.ndarray  # (pairs, LANES, HALF_POINTS, 2)
    lift_curves: np.ndarray  # (ports, LANES, HALF_POINTS, 2)


class Resolver(Protocol):
    def __call__(self, ports: Ports) -> Answers: ...


def straightest_pairs(ports: Ports) -> Answers:
    """The baseline with no network: join the ports that face each other best, through the place's middle."""
    first, second, _ = ports.pairs.T
    count, features = len(ports.frames), ports.pair_features
    links = np.zeros((len(first), LANES, LANES), np.float32)
    alone = np.bincount(first, minlength=count)[first] == 2
    links[:, SINGLE, SINGLE] = 5 * (features[:, 6] + features[:, 9] + np.where(alone, 3, -0.2)) - 50 * (first == second)
    there, heading = 2 * features[:, 0:2], features[:, 2:4]
    reach = np.hypot(*there.T)[:, None] / 2
    t = np.linspace(0, 1, HALF_POINTS)[:, None]
    meeting = (reach * [1, 0] + there + reach * heading) / 2
    link_curves = np.repeat((meeting[:, None] * t)[:, None], LANES, axis=1).astype(np.float32)
    lift_curves = np.tile(t * [0.8, 0], (count, LANES, 1, 1)).astype(np.float32)
    return Answers(
        np.full((count, 4), -9, np.float32), links, np.zeros((count, LANES), np.float32), link_curves, lift_curves
    )
