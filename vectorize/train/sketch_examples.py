"""Drawings as the whole-sketch model trains on them, and their augmented batches."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from cloud2curve.curves.polyline import resample
from cloud2curve.models.sketch import SketchConfig
from cloud2curve.sketch.pieces import Frame, split_stroke

MAX_TURN = 0.12  # radians
MAX_STRETCH = 0.12  # as a logarithm of the aspect ratio
WARP, WARP_WAVES = 0.05, 2.2  # deviations of a smooth bending: radii, and radians in a radius
NOISE = 0.003  # radii. The paper's standard Gaussian would swamp the unit circle; this is about half a pixel of 256


class Batch(NamedTuple):
    cloud: Tensor  # (B, P, 2)
    pieces: Tensor  # (B, K, G, 2)
    real: Tensor  # (B, K): which pieces aren't padding; they come first
    progress: float = 1.0


@dataclass(frozen=True)
class Examples:
    clouds: np.ndarray  # (S, P, 2) in the unit circle
    pieces: np.ndarray  # (S, K, G, 2) in drawing order
    counts: np.ndarray  # (S,) of pieces
    labels: np.ndarray  # (S,)
    ordered: np.ndarray  # (S,) false for rasters, whose order of strokes is unknown

    @classmethod
    def of(cls, drawings: Iterable[tuple[list[np.ndarray], int, bool]], config: SketchConfig) -> Examples:
        """From each drawing's strokes, label and whether the strokes are in order."""
        rows = [(*_prepare(strokes, config), label, ordered) for strokes, label, ordered in drawings]
        return cls(*(np.array(column) for column in zip(*rows, strict=True)))

    def __len__(self) -> int:
        return len(self.labels)

    def batch(self, rows: np.ndarray, device: torch.device) -> Batch:
        cloud, pieces = (torch.from_numpy(part[rows]).to(device).float() for part in (self.clouds, self.pieces))
        real = np.arange(pieces.shape[1]) < self.counts[rows, None]
        return Batch(cloud, pieces, torch.from_numpy(real).to(device))

    def augmented(self, rows: np.ndarray, device: torch.device, mirror: bool) -> Batch:
        """A batch bent, turned, stretched, perhaps mirrored and jittered, with rasters' strokes in a random order."""
        cloud, pieces, real, _ = self.batch(rows, device)
        if not self.ordered[rows].all():
            keep = torch.from_numpy(self.ordered[rows, None]).to(device) | ~real
            ranks = torch.arange(1, real.shape[1] + 1, device=device)
            order = torch.where(keep, ranks, torch.rand(real.shape, device=device)).argsort(1)
            pieces = pieces.take_along_dim(order[..., None, None], 1)
        cloud, pieces = _warped(cloud, pieces)
        turn, stretch, side = 2 * torch.rand(3, len(rows), device=device) - 1
        cos, sin = (MAX_TURN * turn).cos(), (MAX_TURN * turn).sin()
        across = (MAX_STRETCH * stretch).exp() * (side.sign() if mirror else 1)
        matrix = torch.stack([across * cos, across * sin, -sin, cos], -1).view(-1, 2, 2)
        planar = matrix.mT @ cloud.mT
        centre = (planar.amin(2, keepdim=True) + planar.amax(2, keepdim=True)) / 2
        radius = (planar - centre).square().sum(1, keepdim=True).amax(2, keepdim=True).sqrt().clamp(min=1e-3)
        cloud = ((planar - centre) / radius).mT + NOISE * torch.randn_like(cloud)
        pieces = ((matrix.mT @ pieces.flatten(1, 2).mT - centre) / radius).mT.reshape(pieces.shape)
        return Batch(cloud, pieces, real)


def _warped(cloud: Tensor, pieces: Tensor) -> tuple[Tensor, Tensor]:
    """Each drawing under its own two random waves, without which a few thousand are learnt by heart."""
    waves, moves, phases = torch.randn(3, len(cloud), 2, 2, device=cloud.device)

    def bend(points: Tensor) -> Tensor:
        return points + (WARP * moves @ (WARP_WAVES * waves @ points.mT + 9 * phases[..., :1]).sin()).mT

    return bend(cloud), bend(pieces.flatten(1, 2)).reshape(pieces.shape)


def _prepare(strokes: list[np.ndarray], config: SketchConfig) -> tuple[np.ndarray, np.ndarray, int]:
    frame = Frame.around(np.concatenate(strokes))
    pieces = [piece for stroke in strokes for piece in split_stroke(frame.inward(stroke))]
    ink = np.concatenate(pieces)
    at = np.linspace(0, len(ink) - 1, config.points).round().astype(int)
    # The cloud keeps all the ink, even where the decoder has steps for only the longest pieces.
    longest = np.sort(np.argsort([-len(piece) for piece in pieces], kind="stable")[: config.steps])
    padded = np.zeros((config.steps, config.granularity, 2), np.float16)
    padded[: len(longest)] = [resample(pieces[index], config.granularity) for index in longest]
    return ink[at].astype(np.float16), padded, len(longest)
