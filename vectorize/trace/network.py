"""Running a tracer checkpoint on the ports of one image.

The shipped one runs on a CPU through ONNX Runtime, from a graph exported beside it, because importing torch takes
longer than tracing a folder. A user's checkpoint, and any on a GPU, runs in torch.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from cloud2curve import weights
from cloud2curve.errors import InputError
from cloud2curve.trace.answers import HALF_POINTS, Answers, Resolver
from cloud2curve.trace.ports import PAIR_FEATURES, PORT_FEATURES, ROW, Ports, seat

if TYPE_CHECKING:
    from cloud2curve.formats.checkpoint import Checkpoint
    from cloud2curve.models.tracer import Tracer

SHIPPED = "tracer"
GRAPH = Path(weights.__file__).with_name("tracer.onnx")
INPUTS = ("features", "places", "far", "pairs", "pair_features")  # the fields of models.tracer.Reading
_MOST_ROWS = 512  # in one pass, which bounds the memory; a page of 35 doodles has about 150

Network = Callable[[Sequence[np.ndarray]], Sequence[np.ndarray]]


def seated(ports: Ports) -> tuple[np.ndarray, list[np.ndarray]]:
    """Each port's seat, and the network's inputs."""
    seats, places = seat(ports.members, ports.starts)
    features = np.zeros((places.size, PORT_FEATURES), ports.features.dtype)
    far, pairs = np.arange(places.size), ports.pairs.copy()
    features[seats], far[seats], pairs[:, :2] = ports.features, seats[np.arange(len(seats)) ^ 1], seats[pairs[:, :2]]
    return seats, [features.reshape(-1, ROW, PORT_FEATURES), places, far, pairs, ports.pair_features]


def _in_parts(network: Network, inputs: Sequence[np.ndarray]) -> list[np.ndarray]:
    """A band of the page at a time. A port whose chain leaves the band hears from itself instead."""
    features, places, far, pairs, pair_features = inputs
    rows, parts = pairs[:, 0] // ROW, []
    for top in range(0, len(features), _MOST_ROWS):
        band, offset = slice(top, top + _MOST_ROWS), top * ROW
        first, last = np.searchsorted(rows, [top, top + _MOST_ROWS])
        heard = far[offset : offset + _MOST_ROWS * ROW] - offset
        heard = np.where((heard >= 0) & (heard < len(heard)), heard, np.arange(len(heard)))
        own_pairs = pairs[first:last] - (offset, offset, first)
        parts.append(network([features[band], places[band], heard, own_pairs, pair_features[first:last]]))
    return [np.concatenate(output) for output in zip(*parts, strict=True)]


def resolve_with(network: Network, ports: Ports) -> Answers:
    seats, inputs = seated(ports)
    outputs = network(inputs) if len(inputs[0]) <= _MOST_ROWS else _in_parts(network, inputs)
    chain, links, lifts, link_curves, lift_curves = outputs
    return Answers(chain[seats], links, lifts[seats], link_curves, lift_curves[seats])


def build_tracer(checkpoint: Checkpoint) -> Tracer:
    from cloud2curve.models.tracer import Tracer, TracerConfig

    try:
        config = TracerConfig(**checkpoint.config)
        width = checkpoint.tensors["norm.weight"].size
        sizes = (config.port_features, config.pair_features, config.half_points, config.width, width % config.heads)
        fits = sizes == (PORT_FEATURES, PAIR_FEATURES, HALF_POINTS, width, 0) and config.layers < len(
            checkpoint.tensors
        )
    except TypeError, KeyError, ZeroDivisionError:
        fits = False
    if not fits:
        raise InputError("the checkpoint's sizes are not those of a tracer that this c2c can run")
    tracer = Tracer(config)
    checkpoint.load_into(tracer)
    return tracer


def in_torch(tracer: Tracer) -> Resolver:
    import torch

    def network(inputs: Sequence[np.ndarray]) -> list[np.ndarray]:
        device, threads = next(tracer.parameters()).device, torch.get_num_threads()
        torch.set_num_threads(1)  # so that sums are added in one order, with any number of workers
        try:
            with torch.no_grad():
                outputs = tracer(*(torch.from_numpy(part).to(device) for part in inputs))
        finally:
            torch.set_num_threads(threads)
        return [part.contiguous().cpu().numpy() for part in outputs]

    return partial(resolve_with, network)


def _in_onnx_runtime() -> Resolver:
    import onnxruntime

    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = 1
    settings.enable_mem_pattern = False  # no two images have the same shapes
    session = onnxruntime.InferenceSession(GRAPH.read_bytes(), settings, providers=["CPUExecutionProvider"])
    return partial(resolve_with, lambda inputs: session.run(None, dict(zip(INPUTS, inputs, strict=True))))


def load_resolver(model: str, device: str) -> Resolver:
    """The device "auto" is the CPU: an image's places take it less time than a trip to a GPU would."""
    changed = Path(model).stat().st_mtime_ns if model != SHIPPED and Path(model).is_file() else 0
    return _load(model, "cpu" if device == "auto" else device, changed)


@lru_cache(maxsize=4)
def _load(model: str, device: str, _changed: int) -> Resolver:
    if model == SHIPPED and device == "cpu":
        return _in_onnx_runtime()
    from cloud2curve.devices import resolve_device
    from cloud2curve.formats.checkpoint import load_checkpoint

    return in_torch(build_tracer(load_checkpoint(model, "tracer")).to(resolve_device(device)).eval())
