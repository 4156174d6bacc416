"""The tracer's training pairs: draw known strokes, find the places, and read the answers off the strokes."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch

from cloud2curve.models.tracer import Reading, Truth
from cloud2curve.options import Options
from cloud2curve.trace.answers import LANES, LEFT, SINGLE
from cloud2curve.trace.cloud import thin
from cloud2curve.trace.dots import split_dots
from cloud2curve.trace.ink import MARGIN, find_ink
from cloud2curve.trace.network import seated
from cloud2curve.trace.places import MOST_PORTS, find_places
from cloud2curve.trace.ports import ROW, read_ports
from cloud2curve.train.tracer_geometry import Lines, Random, contours, ruled_figure
from cloud2curve.train.tracer_scenes import as_drawn, depict, placed, reshaped
from cloud2curve.train.tracer_truth import read_truth

_RULED, _CONTOURS, _OVERLAID = 0.18, 0.03, 0.03  # shares of the scenes; the rest are single drawings from the data
_MOST_PORTS = 600  # in one pair; a scribble would fill a batch by itself
_DARK_INK = Options(polarity="dark")


class Pair(NamedTuple):
    """One drawing, as the arrays of a Reading and of a Truth."""

    reading: list[np.ndarray]
    truth: list[np.ndarray]


def scene(sources: Sequence[Sequence[Lines]], rng: Random) -> Lines:
    """Strokes to draw. Each source is as likely as any other, whatever its size."""

    def recorded() -> Lines:
        source = sources[int(rng.integers(len(sources)))]
        return reshaped(as_drawn(source[int(rng.integers(len(source)))], rng), rng)

    kind = rng.random()
    if kind < _RULED:
        return reshaped(ruled_figure(rng), rng) if rng.random() < 0.3 else ruled_figure(rng)
    if kind < _RULED + _CONTOURS:
        return contours(rng)
    if kind < _RULED + _CONTOURS + _OVERLAID:
        return placed(recorded(), 300, 0)[0] + placed(recorded(), rng.uniform(150, 300), rng.uniform(0, 150))[0]
    return recorded()


def make_pair(lines: Lines, rng: Random) -> Pair | None:
    """None if the drawing has nothing to learn from."""
    pixels, lines, _ = depict(lines, rng)
    ink = find_ink(pixels, _DARK_INK)
    cloud = thin(ink)
    cloud, colours, _ = split_dots(ink, cloud, np.zeros(len(cloud.points), np.int64))
    places = find_places(cloud, ink, colours)
    if not 0 < 2 * len(places.chains) <= _MOST_PORTS:
        return None
    ports = read_ports(cloud, ink, places)
    true = read_truth([line / ink.scale + MARGIN for line in lines], places, ports)
    if not len(true.lanes):
        return None
    seats, reading = seated(
        replace(ports, features=ports.features.astype(np.float16), pair_features=ports.pair_features.astype(np.float16))
    )
    port, lane, other, other_lane = true.lanes.T
    first_pair, sizes = np.unique(ports.pairs[:, 0], return_index=True, return_counts=True)[1:]
    slots = np.arange(MOST_PORTS)
    partners = first_pair[port, None] + np.minimum(slots, sizes[port, None] - 1)
    others = ports.pairs[partners, 1]
    double = (true.chain[others, 0] == 1)[..., None]
    kinds = np.arange(LANES)
    possible = (slots < sizes[port, None])[..., None] & np.where(double, kinds >= LEFT, kinds == SINGLE)
    possible &= ~((others == port[:, None])[..., None] & (kinds == lane[:, None, None]))
    choice = np.where(other < 0, 0, 1 + LANES * (others == other[:, None]).argmax(axis=1) + other_lane)
    chain = np.full((reading[1].size, 4), np.nan, np.float32)
    chain[seats] = true.chain
    possible = np.column_stack([np.ones(len(port), bool), possible.reshape(len(port), -1)])
    lanes = np.column_stack([seats[port], lane, choice])
    return Pair(reading, [chain, lanes, partners.astype(np.int32), possible, true.weights, true.halves])


def _padding(rows: int, pair_count: int, like: Pair) -> Pair:
    """An empty drawing that rounds a batch's sizes up, since a CPU's bfloat16 kernels are built for each size."""
    rows, pair_count = -rows % 16, -pair_count % 1024
    sizes = (rows, rows, rows * ROW, pair_count, pair_count)
    reading = [np.zeros((size, *part.shape[1:]), part.dtype) for size, part in zip(sizes, like.reading, strict=True)]
    return Pair(reading, [np.full((rows * ROW, 4), np.nan, np.float32), *(part[:0] for part in like.truth[1:])])


def collate(pairs: Sequence[Pair]) -> Pair:
    """Many drawings as one."""
    pairs = [_padding(sum(len(p.reading[0]) for p in pairs), sum(len(p.reading[3]) for p in pairs), pairs[0]), *pairs]
    features, places, far, rows, pair_features = (
        np.concatenate(part) for part in zip(*(p.reading for p in pairs), strict=True)
    )
    chain, lanes, partners, possible, weights, halves = (
        np.concatenate(part) for part in zip(*(p.truth for p in pairs), strict=True)
    )
    sizes = np.array([(len(p.reading[0]) * ROW, len(p.reading[3]), len(p.truth[1])) for p in pairs])
    seats_before, rows_before, _ = (np.cumsum(sizes, axis=0) - sizes).T
    far += np.repeat(seats_before, sizes[:, 0])
    rows += np.repeat(np.column_stack([seats_before, seats_before, rows_before]), sizes[:, 1], axis=0)
    lanes[:, 0] += np.repeat(seats_before, sizes[:, 2])
    partners = partners + np.repeat(rows_before, sizes[:, 2])[:, None]
    return Pair([features, places, far, rows, pair_features], [chain, lanes, partners, possible, weights, halves])


def on_device(pair: Pair, device: torch.device) -> tuple[Reading, Truth]:
    def tensors(arrays: list[np.ndarray]) -> list[torch.Tensor]:
        moved = [torch.from_numpy(array).to(device) for array in arrays]
        return [tensor.float() if tensor.is_floating_point() else tensor for tensor in moved]

    return Reading(*tensors(pair.reading)), Truth(*tensors(pair.truth))
