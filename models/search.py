"""The generative model for zero-shot sketch-based image retrieval: photo features from a sketch's features."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from cloud2curve.models.search_flow import FlowEncoder
from cloud2curve.models.search_metric import Metric

_GENERATOR_LAYERS = 5
_SAMPLE_SEED = 0


@dataclass(frozen=True)
class SearchConfig:
    features: int  # the backbone's
    hidden: int  # the encoder's and the regressor's width
    width: int  # the generator's
    latent: int  # 0 is the plain autoencoder, which has no encoder
    flow_steps: int
    prior_deviation: float
    samples: int  # generated for a query


class Generator(nn.Module):
    """A deep residual path and a shallow one (section 4.3). Both start at zero, and are added to the sketch."""

    def __init__(self, features: int, latent: int, width: int) -> None:
        super().__init__()
        self.first = nn.Linear(features + latent, width)
        self.middle = nn.ModuleList(nn.Linear(width, width) for _ in range(_GENERATOR_LAYERS - 2))
        self.last = nn.Linear(width, features, bias=False)
        self.shallow = nn.Linear(features, features, bias=False)
        nn.init.zeros_(self.last.weight)
        nn.init.zeros_(self.shallow.weight)

    def forward(self, sketches: Tensor, z: Tensor) -> Tensor:
        """(B, features) and (B, latent) give what to add to each sketch."""
        hidden = self.first(torch.cat([sketches, z], dim=-1)).sigmoid() - 0.5
        for layer in self.middle:
            hidden = hidden + layer(hidden).sigmoid() - 0.5
        return self.last(hidden) + self.shallow(sketches)


class SearchModel(nn.Module):
    """Its networks read and write unit vectors (B, features) of the metric's space."""

    strength: Tensor  # the share of the generator's change that is made

    def __init__(self, config: SearchConfig) -> None:
        super().__init__()
        self.config = config
        features, hidden = config.features, config.hidden
        self.scale = features**0.5  # gives a unit vector's elements a variance of 1, as the layers expect
        self.metric = Metric(features)
        self.generator = Generator(features, config.latent, config.width)
        self.encoder = FlowEncoder(features, hidden, config.latent, config.flow_steps) if config.latent else None
        self.regressor = nn.Sequential(nn.Linear(features, hidden), nn.ReLU(), nn.Linear(hidden, features))
        self.register_buffer("strength", torch.ones(()))

    def generate(self, sketches: Tensor, noise: Tensor) -> Tensor:
        """Photo features for sketches. `noise` (B, latent) is in units of the prior's deviation."""
        change = self.generator(sketches * self.scale, noise * self.config.prior_deviation)
        return normalize(sketches + self.strength * change.float() / self.scale, dim=-1)

    def regress(self, photos: Tensor) -> Tensor:
        """The sketch that a photo seems to come from."""
        return self.regressor(photos * self.scale).float() / self.scale

    def sample(self, features: Tensor) -> Tensor:
        """One sketch's backbone features (D,) give (samples, D). The draws are the same for every query."""
        count = self.config.samples if self.config.latent else 1
        noise = torch.randn(count, self.config.latent, generator=torch.Generator().manual_seed(_SAMPLE_SEED))
        return self.generate(self.metric.sketches(features).expand(count, -1), noise.to(features.device))
