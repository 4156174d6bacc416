"""The search model's two alternating objectives (section 4.2). Each term is a cost, whatever sign is printed."""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.func import functional_call
from torch.nn.functional import cross_entropy

from cloud2curve.models.search import SearchModel

_TEMPERATURE = 0.07  # of the contrast between classes


@dataclass(frozen=True)
class LossWeights:
    """Against the reconstruction error, a squared distance between unit vectors."""

    divergence: float = 0.01  # β
    cycle: float = 0.1  # λc
    prior_reconstruction: float = 0.1  # λreg
    latent: float = 0.001  # λE
    generated: float = 0.1  # λR
    # The paper has neither of these. Its terms alone pull every sketch toward the seen classes' photos.
    contrast: float = 2.0
    anchor: float = 16.0


class Pairs(NamedTuple):
    phase: str  # "generator" or "regressor"
    sketches: Tensor  # (B, D)
    photos: Tensor  # (B, D), each of its sketch's class
    labels: Tensor  # (B,)
    prototypes: Tensor  # (classes, D)


class SearchObjective(nn.Module):
    def __init__(self, model: SearchModel, weights: LossWeights) -> None:
        super().__init__()
        self.model, self.weights = model, weights

    def forward(self, pairs: Pairs) -> dict[str, Tensor]:
        terms = self._regressor_terms(pairs) if pairs.phase == "regressor" else self._generator_terms(pairs)
        loss = torch.stack([getattr(self.weights, name, 1.0) * term for name, term in terms.items()]).sum()
        return {"loss": loss} | terms

    def _from_prior(self, sketches: Tensor) -> Tensor:
        return self.model.generate(sketches, sketches.new_empty(len(sketches), self.model.config.latent).normal_())

    def _regressor_terms(self, pairs: Pairs) -> dict[str, Tensor]:
        """L_Sup and L_Unsup."""
        with torch.no_grad():
            generated = self._from_prior(pairs.sketches)
        return {
            "supervised": _error(self.model.regress(pairs.photos), pairs.sketches),
            "generated": _error(self.model.regress(generated), pairs.sketches),
        }

    def _generator_terms(self, pairs: Pairs) -> dict[str, Tensor]:
        """L_VAE (reconstruction and divergence), L_c (cycle), L_Reg (prior_reconstruction) and L_E (latent)."""
        model, encoder = self.model, self.model.encoder
        generated = rebuilt = self._from_prior(pairs.sketches)
        terms = {
            "prior_reconstruction": _error(generated, pairs.photos),
            "contrast": cross_entropy(generated @ pairs.prototypes.T / _TEMPERATURE, pairs.labels),
            "anchor": _error(generated, pairs.sketches),
        }
        if self.weights.cycle:
            terms["cycle"] = _error(model.regress(generated), pairs.sketches)
        if encoder is not None:
            z, divergence = encoder(pairs.photos * model.scale)
            rebuilt = model.generate(pairs.sketches, z)
            terms["divergence"] = divergence.mean()
            frozen = {name: weight.detach() for name, weight in encoder.named_parameters()}  # L_E trains G alone
            terms["latent"] = functional_call(encoder, frozen, generated * model.scale)[1].mean()
        return terms | {"reconstruction": _error(rebuilt, pairs.photos)}


def _error(found: Tensor, wanted: Tensor) -> Tensor:
    """A Gaussian's negative log likelihood, up to constants."""
    return (found - wanted).square().sum(-1).mean()
