"""Ranking photos for a query's features."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import embedding_bag, normalize

from cloud2curve.models.search import SearchModel

SHORTLIST = 1536  # photos that are scored exactly and re-ranked; the cost grows with its square
_CHUNK = 256  # photos widened to float32 at a time, which stay in the processor's cache

# Re-ranking, chosen on held-out classes with from 2 to 60 photos of each.
_NEIGHBOURS = 20
_STRANGERS = 0.15  # the cosine that nine in ten pairs of unlike photos stay below; up to it, a neighbour weighs nothing
_ONE_SIDED = 0.3  # the weight left to a neighbour that doesn't count the photo among its own
_ROUNDS = 16
_OWN_SHARE = 0.08  # of a score, which orders the photos of one kind by their own likeness to the sketch


class Ranking(NamedTuple):
    order: np.ndarray  # every photo's number, best first
    scores: np.ndarray  # in that order


def ranked(scores: Tensor) -> Ranking:
    """Equal scores keep the photos' order."""
    scores, order = scores.sort(descending=True, stable=True)
    return Ranking(order.numpy(), scores.numpy())


def products(photos: np.ndarray, vectors: Tensor) -> Tensor:
    """Stored features (N, D) times float32 vectors (K, D), as (N, K)."""
    return torch.cat([chunk.float() @ vectors.T for chunk in torch.from_numpy(photos).split(_CHUNK)])


def blend_with_neighbours(photos: Tensor) -> Tensor:
    """Move each unit vector (N, D) toward the middle of the photos that are like it.

    A doodle says what kind of thing is wanted, and little about any one photo. The photos know far better which of
    them are of one kind, so those come to rise and fall together. One with no close neighbour stays as it is.
    """
    likeness, neighbours = (photos @ photos.T).fill_diagonal_(1).topk(min(_NEIGHBOURS, len(photos)))
    mutual = (neighbours[neighbours] == torch.arange(len(photos))[:, None, None]).any(-1)
    weights = normalize((likeness - _STRANGERS).clamp(min=0).square() * torch.where(mutual, 1, _ONE_SIDED), p=1)
    middles = photos
    for _ in range(_ROUNDS):
        middles = embedding_bag(neighbours, middles, mode="sum", per_sample_weights=weights)
    return torch.lerp(normalize(middles, dim=-1), photos, _OWN_SHARE)


class Ranker:
    """Scores a photo by its greatest cosine with the samples that the model generates from a sketch (Eq. 12)."""

    def __init__(self, model: SearchModel, photos: np.ndarray, rerank: bool = True) -> None:
        self._model, self._photos, self._rerank = model, photos, rerank

    @torch.no_grad()
    def rank(self, sketch: np.ndarray) -> Ranking:
        """`sketch` is the backbone's features, (D,)."""
        samples = self._model.sample(torch.from_numpy(sketch).float())
        if len(self._photos) <= SHORTLIST:
            return ranked((self._all_placed @ samples.T).amax(1))
        rough = ranked(self._rough_scores(samples.mean(0)))
        shortlist, rest = np.split(rough.order, [SHORTLIST])
        exact = ranked((self._placed(self._photos[shortlist]) @ samples.T).amax(1))
        below = rough.scores[SHORTLIST:] - rough.scores[SHORTLIST] + exact.scores[-1]
        return Ranking(np.concatenate([shortlist[exact.order], rest]), np.concatenate([exact.scores, below]))

    @cached_property
    def _all_placed(self) -> Tensor:
        return self._placed(self._photos)

    def _placed(self, photos: np.ndarray) -> Tensor:
        placed = self._model.metric.photos(torch.from_numpy(photos).float())
        return blend_with_neighbours(placed) if self._rerank else placed

    def _rough_scores(self, sample: Tensor) -> Tensor:
        """The cosine, but with each photo's length taken before the metric: two products a photo in place of D."""
        metric = self._model.metric
        direction, mean = metric.photo_map @ sample, metric.photo_mean
        along, toward_mean = products(self._photos, torch.stack([direction, mean])).T
        return (along - mean @ direction) * (1 - 2 * toward_mean + mean @ mean).clamp(min=1e-6).rsqrt()
