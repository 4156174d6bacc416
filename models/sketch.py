"""The whole-sketch model (sections 3.1 and 4.2): a cloud, through one latent vector, to a sequence of curves."""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from cloud2curve.models.bezier import BezierLayer, legendre_to_control
from cloud2curve.models.encoder import FeedForward, SetEncoder

CELL_BINS = 8  # a cell's points are summarised on a grid of this many bins a side
MIN_LOG_SPREAD = -7.0  # keeps likelihoods finite; e^-7 of the unit circle is far below a pixel


@dataclass(frozen=True)
class SketchConfig:
    cells: int = 6  # points are pooled into this many cells a side, a token each; 0 makes every point a token
    points: int = 512
    width: int = 96
    heads: int = 3
    layers: int = 2
    seeds: int = 16
    trunk: int = 384  # the width of the dense layers on either side of the latent vector
    trunk_layers: int = 2
    latent: int = 128
    cue: int = 64  # what each of the decoder's steps is told of the latent vector
    hidden: int = 160
    lstm_layers: int = 1
    steps: int = 24  # the most curves in a sketch
    max_degree: int = 7
    granularity: int = 16
    sequential: bool = False  # the paper's decoder: each step is fed the curve before


SIZES = {
    "tiny": SketchConfig(4, 128, 32, 2, 1, 4, trunk=64, trunk_layers=1, latent=16, cue=16, hidden=32, max_degree=4),
    "small": SketchConfig(),
    "paper": SketchConfig(
        0,
        512,
        512,
        8,
        4,
        1,
        trunk=512,
        trunk_layers=0,
        hidden=1024,
        lstm_layers=2,
        steps=32,
        max_degree=9,
        granularity=128,
    ),
}


class Curves(NamedTuple):
    """One draw from the decoder's distributions, in the unit circle."""

    offsets: Tensor  # (B, K, N + 1, 2) control points from the start; the first is zero
    degree: Tensor  # (B, K) the degree parameter
    start: Tensor  # (B, K, 2)
    start_mean: Tensor  # (B, K, 2)
    start_log_spread: Tensor  # (B, K, 1)
    end: Tensor  # (B, K) the logit that this step is the last
    pen: Tensor  # (B, K) the logit that this step draws, which lets order-free steps specialise

    @property
    def control(self) -> Tensor:
        return self.start[..., None, :] + self.offsets

    def drawn(self) -> Tensor:
        """(B, K): the steps that draw, up to the first end flag. There is always one."""
        ended = (self.end > 0).long()
        alive = ended.cumsum(1) - ended == 0
        surest = self.pen.masked_fill(~alive, -torch.inf).argmax(1)
        return (alive & (self.pen > 0)) | functional.one_hot(surest, self.pen.shape[1]).bool()


def _grid(side: int) -> Tensor:
    """The centres of a square grid over the unit circle, row by row: (side², 2)."""
    centres = (torch.arange(side) + 0.5) * 2 / side - 1
    return torch.cartesian_prod(centres, centres).flip(-1)


def pool_into_cells(cloud: Tensor, cells: int) -> Tensor:
    """Points (B, P, 2) to (B, cells², bins²): how near each bin of each cell is to its nearest point.

    Taking the nearest makes the result blind to the points' order, and nearly so to their density.
    """
    side = cells * CELL_BINS
    x, y = ((cloud + 1) * side / 2 - 0.5).clamp(0, side - 1.001).unbind(-1)
    left, top = x.floor(), y.floor()
    x, y, corner = x - left, y - top, (top * side + left).long()
    nearness = cloud.new_zeros(len(cloud), side * side)
    for right, down in (0, 0), (1, 0), (0, 1), (1, 1):
        near = 1 - ((x - right).square() + (y - down).square()).sqrt()
        nearness.scatter_reduce_(1, corner + (down * side + right), near, "amax")
    return nearness.view(-1, cells, CELL_BINS, cells, CELL_BINS).transpose(2, 3).reshape(len(cloud), cells**2, -1)


class CloudEncoder(nn.Module):
    """Eq. 4: a cloud (B, P, 2) to the mean and log spread of its latent vector."""

    locality: Tensor | None

    def __init__(self, config: SketchConfig) -> None:
        super().__init__()
        self.cells = config.cells
        self.embed = nn.Linear(CELL_BINS**2 if config.cells else 2, config.width)
        self.places = nn.Parameter(0.1 * torch.randn(config.cells**2, config.width))
        self.sets = SetEncoder(config.width, config.heads, config.layers, config.seeds)
        self.gather = nn.Linear(config.seeds * config.width, config.trunk)
        self.trunk = nn.Sequential(*(FeedForward(config.trunk, 1) for _ in range(config.trunk_layers // 2)))
        self.norm = nn.LayerNorm(config.trunk)
        self.head = nn.Linear(config.trunk, 2 * config.latent)
        # Each seed starts by looking at its own part of the page; unguided, all would first see the same average.
        anchors = 0.9 * _grid(round(config.seeds**0.5))
        locality = -config.seeds * torch.cdist(anchors, _grid(config.cells)).square() if config.cells else None
        self.register_buffer("locality", locality, persistent=False)

    def forward(self, cloud: Tensor) -> tuple[Tensor, Tensor]:
        tokens = self.embed(3 * pool_into_cells(cloud, self.cells) if self.cells else cloud)
        if self.cells:
            tokens = tokens + self.places.to(tokens.dtype)
        pooled = self.gather(self.sets(tokens, self.locality).flatten(1))
        mean, log_spread = self.head(self.norm(self.trunk(pooled))).float().chunk(2, dim=-1)
        return mean, log_spread - 3  # starts nearly free of noise


class CurveDecoder(nn.Module):
    """Eq. 2: an LSTM that emits Gaussians over each curve's control points, degree and start, and its flags."""

    to_control: Tensor

    def __init__(self, config: SketchConfig) -> None:
        super().__init__()
        self.config = config
        count = config.max_degree + 1
        self.spread = nn.Linear(config.latent, config.trunk)
        self.trunk = nn.Sequential(*(FeedForward(config.trunk, 1) for _ in range(config.trunk_layers)))
        self.norm = nn.LayerNorm(config.trunk)
        self.cues = nn.Linear(config.trunk, config.steps * config.cue)
        self.feedback = nn.Linear(2 * count + 3, config.cue, bias=False)
        self.lstm = nn.LSTM(config.cue, config.hidden, config.lstm_layers, batch_first=True)
        self.mix = nn.Linear(config.hidden + config.cue, config.hidden)
        self.head = nn.Linear(config.hidden + config.cue, 2 * count + 6)
        nn.init.zeros_(self.feedback.weight)  # so that an order-free model can be fine-tuned stroke by stroke
        nn.init.normal_(self.head.weight, std=0.01)
        # Each step starts as its own short line, so that matching has something to tell steps apart by.
        self.habits = nn.Parameter(functional.pad(0.35 * torch.randn(config.steps, 4), (0, 2 * count + 2)))
        to_control = legendre_to_control(config.max_degree)
        self.register_buffer("to_control", torch.tensor(to_control, dtype=torch.float32), persistent=False)

    def forward(
        self, latent: Tensor, noise: float = 0.0, starts: Tensor | None = None, generator: torch.Generator | None = None
    ) -> Curves:
        """Decode (B, latent). `noise` scales every spread; `starts` (B, K, 2) are true starts, for teacher forcing."""
        cues = self.cues(self.norm(self.trunk(self.spread(latent)))).unflatten(-1, (self.config.steps, -1))
        if not self.config.sequential:
            return self._emit(self.lstm(cues)[0], cues, self.habits, noise, generator)
        steps: list[Curves] = []
        state, before = None, latent.new_zeros(len(latent), 1, self.feedback.in_features)
        for k, cue in enumerate(cues.split(1, dim=1)):
            hidden, state = self.lstm(cue + self.feedback(before), state)
            curve = self._emit(hidden, cue, self.habits[k], noise, generator)
            start = curve.start if starts is None else starts[:, k : k + 1]
            before = torch.cat([curve.offsets.flatten(2), curve.degree.sigmoid()[..., None], start], -1).detach()
            steps.append(curve)
        return Curves(*(torch.cat(parts, 1) for parts in zip(*steps, strict=True)))

    def _emit(
        self, hidden: Tensor, cues: Tensor, habits: Tensor, noise: float, generator: torch.Generator | None
    ) -> Curves:
        mixed = functional.relu(self.mix(torch.cat([hidden.to(cues.dtype), cues], -1)))
        with torch.autocast(hidden.device.type, enabled=False):  # 16 bits can't place a point finely enough
            out = self.head(torch.cat([mixed, cues], -1).float()) + habits
            control = self.to_control @ out[..., :-6].unflatten(-1, (-1, 2))
        degree, end, pen = out[..., -6] + 1, out[..., -5] - 2, out[..., -4]
        # Spreads begin small, but for a start that is learnt by likelihood: its first misses would swamp the rest.
        first_spreads = out.new_tensor([-5, -5, -1 if self.config.sequential else -5])
        log_spreads = (out[..., -3:] + first_spreads).clamp(min=MIN_LOG_SPREAD)
        start_mean, offsets = control[..., 0, :], control[..., 1:, :] - control[..., :1, :]
        start = start_mean
        if noise:
            spreads = noise * log_spreads.exp()
            offsets = offsets + spreads[..., 0, None, None] * torch.empty_like(offsets).normal_(generator=generator)
            degree = degree + spreads[..., 1] * torch.empty_like(degree).normal_(generator=generator)
            start = start + spreads[..., 2:] * torch.empty_like(start).normal_(generator=generator)
        return Curves(functional.pad(offsets, (0, 0, 1, 0)), degree, start, start_mean, log_spreads[..., 2:], end, pen)


class SketchModel(nn.Module):
    def __init__(self, config: SketchConfig) -> None:
        super().__init__()
        self.config = config
        self.encoder = CloudEncoder(config)
        self.decoder = CurveDecoder(config)
        self.bezier = BezierLayer(config.max_degree, config.granularity, reduce=True)
