"""Training the tracer on stroke files."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict
from itertools import islice

import numpy as np
import torch
from torch.optim import Optimizer

from cloud2curve.errors import InputError
from cloud2curve.formats.checkpoint import Checkpoint, load_checkpoint, tensors_of
from cloud2curve.models.bezier import annealed_temperature
from cloud2curve.models.tracer import Reading, Tracer, TracerConfig, TracerLoss, Truth
from cloud2curve.trace.answers import HALF_POINTS
from cloud2curve.trace.network import build_tracer
from cloud2curve.trace.ports import PAIR_FEATURES, PORT_FEATURES
from cloud2curve.train.loop import Step, Task, train
from cloud2curve.train.muon import Muon
from cloud2curve.train.settings import Report, TrainOptions
from cloud2curve.train.tracer_batches import batches, new_pairs
from cloud2curve.train.tracer_geometry import Lines
from cloud2curve.train.tracer_pairs import Pair, collate, on_device
from cloud2curve.train.tracer_scenes import drawings_in

FEWEST_DRAWINGS = 10
MOST_DRAWINGS = 150_000  # from one source
_HELD_OUT = 20  # one drawing in this many
_VALIDATION_PAIRS = 600
_RATE = 2e-3


def train_tracer(
    data: Sequence[str | os.PathLike[str]], options: TrainOptions, on_progress: Callable[[Report], None] | None = None
) -> Report:
    """Train on stroke files or folders of them. Each item of `data` gives an equal share of the training pairs."""
    options.check_output()
    sources = [list(drawings_in(source, MOST_DRAWINGS)) for source in data]
    for source, drawings in zip(data, sources, strict=True):
        if len(drawings) < FEWEST_DRAWINGS:
            raise InputError(f"{source}: {len(drawings)} drawings with strokes, and {FEWEST_DRAWINGS} are needed")
    torch.manual_seed(options.seed)
    config = TracerConfig(PORT_FEATURES, PAIR_FEATURES, HALF_POINTS)
    tracer = Tracer(config) if options.init is None else build_tracer(load_checkpoint(options.init, "tracer"))
    return train(TracerTask(tracer, sources), options, on_progress)


class TracerTask(Task):
    kind = "tracer"
    mixed_precision_on_cpu = True

    def __init__(self, tracer: Tracer, sources: Sequence[list[Lines]]) -> None:
        self.tracer, self.module = tracer, TracerLoss(tracer)
        self.sources = [[lines for n, lines in enumerate(source) if n % _HELD_OUT] for source in sources]
        held_out = [source[::_HELD_OUT] for source in sources]
        count = min(_VALIDATION_PAIRS, 4 * sum(map(len, held_out)))
        self.validation = collate(list(islice(new_pairs(held_out, np.random.default_rng(0)), count)))
        self.batches: Iterator[Pair] | None = None

    def optimisers(self) -> dict[str, list[Optimizer]]:
        """Muon for the hidden matrices, where it gets further in the same time; AdamW for the rest."""
        named = list(self.tracer.named_parameters())
        hidden = {name for name, tensor in named if tensor.ndim == 2 and "head" not in name}
        matrices, rest = ([tensor for name, tensor in named if (name in hidden) == side] for side in (True, False))
        return {
            "": [
                Muon(matrices, _RATE, decay=0.05),
                torch.optim.AdamW(rest, _RATE, weight_decay=0, fused=True),
            ]
        }

    def batch(self, step: Step) -> tuple[Reading, Truth, float]:
        if self.batches is None:
            self.batches = batches(self.sources, step.device, int(step.rng.integers(2**62)))
        return *on_device(next(self.batches), step.device), annealed_temperature(2 * step.progress)

    def validate(self, device: torch.device) -> dict[str, float]:
        return {name: value.item() for name, value in self.module((*on_device(self.validation, device), 0.0)).items()}

    def checkpoint(self) -> Checkpoint:
        return Checkpoint(self.kind, asdict(self.tracer.config), tensors_of(self.tracer))

    def initialise(self, checkpoint: Checkpoint) -> None:
        checkpoint.load_into(self.tracer)
