"""An endless stream of the tracer's batches, made in worker processes where there are cores to spare."""

from collections.abc import Iterator, Sequence
from itertools import islice, pairwise
from multiprocessing.sharedctypes import RawArray
from typing import Any

import cv2
import numpy as np
import torch
from torch.utils.data import DataLoader, IterableDataset, get_worker_info

from cloud2curve.curves.polyline import pack
from cloud2curve.devices import usable_cores
from cloud2curve.train.tracer_geometry import Lines, Random
from cloud2curve.train.tracer_pairs import Pair, collate, make_pair, scene

_CPU_BATCH, _GPU_BATCH = 48, 160  # drawings
_FRESH = 0.3  # of a batch is newly made: with much less, the network learns the pictures by heart
_POOL = 25_000  # the latest pairs are kept for reuse, at about 40 kB each
_MOST_WORKERS = 12  # enough to keep up with a GPU


def _shared(array: np.ndarray) -> Any:
    shared = RawArray(array.dtype.char, array.size)
    np.ctypeslib.as_array(shared)[:] = array.ravel()
    return shared


class _Packed(Sequence[Lines]):
    """Drawings in shared arrays. Sent through a pipe, they would make each worker wait for the last to import torch."""

    def __init__(self, drawings: Sequence[Lines]) -> None:
        points, starts = pack([line for lines in drawings for line in lines])
        self.points, self.starts = _shared(points.astype(np.float32)), _shared(starts)
        self.firsts = _shared(np.cumsum([0, *map(len, drawings)]))

    def __len__(self) -> int:
        return len(self.firsts) - 1

    def __getitem__(self, index: Any) -> Any:
        points = np.frombuffer(self.points, np.float32).reshape(-1, 2)
        return [points[a:b] for a, b in pairwise(self.starts[self.firsts[index] : self.firsts[index + 1] + 1])]


def new_pairs(sources: Sequence[Sequence[Lines]], rng: Random) -> Iterator[Pair]:
    while True:
        if pair := make_pair(scene(sources, rng), rng):
            yield pair


class _Batches(IterableDataset):
    def __init__(self, sources: Sequence[Sequence[Lines]], size: int, seed: int) -> None:
        self.sources, self.size, self.seed = [_Packed(source) for source in sources], size, seed

    def __iter__(self) -> Iterator[Pair]:
        worker = get_worker_info()
        if worker:
            cv2.setNumThreads(1)
        rng = np.random.default_rng([self.seed, worker.id if worker else 0])
        pairs, kept = new_pairs(self.sources, rng), _POOL // (worker.num_workers if worker else 1)
        pool: list[Pair] = []
        while True:
            fresh = list(islice(pairs, max(round(_FRESH * self.size), self.size - len(pool))))
            old = [pool[index] for index in rng.choice(len(pool), self.size - len(fresh), replace=False)]
            pool += fresh
            del pool[:-kept]
            yield collate(fresh + old)


def _as_arrays(batch: Pair) -> Pair:
    """Tensors would travel through shared memory, of which a container has too little."""
    return batch


def batches(sources: Sequence[Sequence[Lines]], device: torch.device, seed: int) -> Iterator[Pair]:
    """On a CPU, making a batch is a third of the work, so it gets a third of the cores."""
    size, share = (_CPU_BATCH, 1 / 3) if device.type == "cpu" else (_GPU_BATCH, 0.7)
    processes = torch.distributed.get_world_size() if torch.distributed.is_initialized() else 1
    workers = min(int(share * usable_cores() / processes), _MOST_WORKERS)
    loader = DataLoader(
        _Batches(sources, size, seed),
        batch_size=None,
        collate_fn=_as_arrays,  # type: ignore[arg-type]
        num_workers=workers,
        multiprocessing_context="spawn" if workers else None,
        pin_memory=device.type == "cuda",  # for its thread, which reads the workers' pipes during a step
    )
    return iter(loader)
