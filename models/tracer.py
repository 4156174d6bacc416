"""The tracer: from the ports of a drawing's places to the curves that the pen took through them."""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from cloud2curve.models.bezier import BezierLayer
from cloud2curve.models.encoder import FeedForward, SetBlock
from cloud2curve.models.losses import control_penalty, degree_penalty, point_to_point, sliced_wasserstein

MAX_DEGREE = 3
CURVE = 2 * (MAX_DEGREE + 1) + 1  # numbers in a half curve: control points, then the degree parameter
LANES = 3
_NEVER = -1e4  # the logit of a choice that doesn't exist
_LOGIT_LIMIT = 30.0


@dataclass(frozen=True)
class TracerConfig:
    port_features: int
    pair_features: int
    half_points: int
    width: int = 96
    heads: int = 3
    layers: int = 4


class Reading(NamedTuple):
    """Ports, seated in rows that hold whole places. A port is named by its seat: row * N + column."""

    features: Tensor  # (R, N, port_features)
    places: Tensor  # (R, N): seats attend to those with the same number
    far: Tensor  # (R * N,) the port at the other end of each one's chain
    pairs: Tensor  # (Q, 3): two ports of one place, and the row of the same pair reversed
    pair_features: Tensor  # (Q, pair_features)


class Tracer(nn.Module):
    """Set blocks over each place's ports. Between blocks each port hears from its chain's other end, so that
    neighbouring places are decided together."""

    def __init__(self, config: TracerConfig) -> None:
        super().__init__()
        width = config.width
        self.config = config
        self.embed = nn.Sequential(nn.Linear(config.port_features, 2 * width), nn.ReLU(), nn.Linear(2 * width, width))
        self.along = nn.ModuleList(nn.Linear(width, width) for _ in range(config.layers))
        self.blocks = nn.ModuleList(SetBlock(width, config.heads) for _ in range(config.layers))
        self.norm = nn.LayerNorm(width)
        self.roles = nn.Linear(width, 3 * width)
        self.relation = nn.Linear(config.pair_features, width)
        self.pair_mix = FeedForward(width, 1)
        self.pair_head = nn.Linear(width, LANES * LANES + LANES * CURVE)
        self.port_head = nn.Linear(width, 4 + LANES + LANES * CURVE)
        self.bezier = BezierLayer(MAX_DEGREE, config.half_points, reduce=True)
        self.register_buffer("straight", torch.tensor([0, 0, 0.4, 0, 0.8, 0, 1.2, 0, 1.5]), persistent=False)

    def decide(self, reading: Reading) -> tuple[Tensor, Tensor, Tensor, Tensor, Tensor]:
        """Chain answers (P, 4), link logits (Q, 3, 3), lift logits (P, 3), and curves (Q, 3, CURVE), (P, 3, CURVE)."""
        same_place = (reading.places[:, :, None] == reading.places[:, None, :])[:, None]
        x = self.embed(reading.features)
        for along, block in zip(self.along, self.blocks, strict=True):
            heard = along(x.flatten(0, 1).index_select(0, reading.far))
            x = block(x + 0.5 * heard.view_as(x), same_place)
        source, target, own = self.roles(self.norm(x.flatten(0, 1))).chunk(3, dim=-1)
        first, second, reverse = reading.pairs.unbind(-1)
        pair = source.index_select(0, first) + target.index_select(0, second) + self.relation(reading.pair_features)
        pair, port = functional.relu(self.pair_mix(pair)), functional.relu(own)
        with torch.autocast(pair.device.type, enabled=False):  # positions need more than bfloat16's eight bits
            links, link_curves = self.pair_head(pair.float()).split([LANES * LANES, LANES * CURVE], dim=-1)
            chain, lifts, lift_curves = self.port_head(port.float()).split([4, LANES, LANES * CURVE], dim=-1)
        links = links.unflatten(-1, (LANES, LANES))
        links = links + links.index_select(0, reverse).transpose(1, 2)
        curves = [part.unflatten(-1, (LANES, CURVE)) + self.straight for part in (link_curves, lift_curves)]
        return chain, links, lifts, curves[0], curves[1]

    def draw(self, curves: Tensor, temperature: float = 0.0) -> Tensor:
        """Half curves (..., CURVE) as points (..., half_points, 2)."""
        return self.bezier(curves[..., :-1].unflatten(-1, (-1, 2)), curves[..., -1], temperature)

    def forward(self, *reading: Tensor) -> tuple[Tensor, ...]:
        """As `decide`, with the curves drawn and the logits safe to exponentiate."""
        chain, links, lifts, link_curves, lift_curves = self.decide(Reading(*reading))
        logits = (part.clamp(-_LOGIT_LIMIT, _LOGIT_LIMIT) for part in (chain, links, lifts))
        return *logits, self.draw(link_curves), self.draw(lift_curves)


class Truth(NamedTuple):
    """What the pen really did. A lane's choices are numbered: 0 is a lift, and 1 + 3k + l is lane l of partner k."""

    chain: Tensor  # (P, 4), NaN where a question doesn't arise
    lanes: Tensor  # (L, 3): a port, one of its lanes, and its choice
    partners: Tensor  # (L, K) rows of the pairs that start at the port
    possible: Tensor  # (L, 1 + 3K) which choices exist
    weights: Tensor  # (L,) how much of the drawing hangs on the choice
    halves: Tensor  # (L, half_points, 2)


class TracerLoss(nn.Module):
    def __init__(self, tracer: Tracer, lambda_d: float = 1e-3, lambda_c: float = 1e-3) -> None:
        super().__init__()
        self.tracer, self.lambda_d, self.lambda_c = tracer, lambda_d, lambda_c

    def forward(self, batch: tuple[Reading, Truth, float]) -> dict[str, Tensor]:
        reading, truth, temperature = batch
        chain, links, lifts, link_curves, lift_curves = self.tracer.decide(reading)
        with torch.autocast(chain.device.type, enabled=False):
            port, lane, choice = truth.lanes.unbind(-1)
            own_links = links.flatten(0, 1).index_select(0, (LANES * truth.partners + lane[:, None]).flatten())
            logits = torch.cat([lifts[port, lane, None], own_links.view(len(lane), -1)], dim=1)
            logits = logits.masked_fill(~truth.possible, _NEVER)
            link = (functional.cross_entropy(logits, choice, reduction="none") * truth.weights).mean()

            asked, wanted = ~truth.chain.isnan(), truth.chain.nan_to_num()
            guesses = functional.binary_cross_entropy_with_logits(chain[:, :3], wanted[:, :3], reduction="none")
            errors = torch.cat([guesses, 0.5 * (chain[:, 3:] - wanted[:, 3:]).abs()], dim=1)
            lanes = (errors * asked).sum() / asked[:, 0].sum().clamp(min=1)

            pair = truth.partners.gather(1, ((choice - 1).clamp(min=0) // LANES)[:, None])[:, 0]
            curves = torch.where(choice[:, None] == 0, lift_curves[port, lane], link_curves[pair, lane])
            points = self.tracer.draw(curves, temperature)
            squares = point_to_point(points, truth.halves) + sliced_wasserstein(points, truth.halves, slices=2)
            distance = (squares + 1e-4).sqrt().mean()  # the root, so that a few wild curves don't rule the rest
            polygon = self.tracer.bezier.polygon(curves[:, :-1].unflatten(-1, (-1, 2)), curves[:, -1], temperature)
            penalty = self.lambda_d * degree_penalty(curves[:, -1]) + self.lambda_c * control_penalty(polygon)
        loss = link + lanes + 2 * distance + penalty.mean()
        return {"loss": loss, "link": link.detach(), "lanes": lanes.detach(), "curve": distance.detach()}
