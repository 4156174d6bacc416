"""The space in which sketches and photos are compared, learnt in closed form."""

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

# How far each covariance is pulled toward the identity, in units of its mean variance. Chosen on held-out classes.
_PHOTO_SHRINKAGE = 1.0
_SKETCH_SHRINKAGE = 20.0


class Metric(nn.Module):
    """Centres each kind on its own mean, and damps the directions in which members of one class differ.

    Those are pose, light and ground for photos, and skill and style for sketches. They are much the same in every
    class, so what is learnt carries over to new ones.
    """

    photo_mean: Tensor
    sketch_mean: Tensor
    photo_map: Tensor
    sketch_map: Tensor

    def __init__(self, features: int) -> None:
        super().__init__()
        for kind in ("photo", "sketch"):
            self.register_buffer(f"{kind}_mean", torch.zeros(features))
            self.register_buffer(f"{kind}_map", torch.eye(features))

    def photos(self, features: Tensor) -> Tensor:
        """The backbone's features (..., D) as unit vectors of this space."""
        return normalize((features - self.photo_mean) @ self.photo_map, dim=-1)

    def sketches(self, features: Tensor) -> Tensor:
        return normalize((features - self.sketch_mean) @ self.sketch_map, dim=-1)

    def fit(self, sketches: list[Tensor], photos: list[Tensor]) -> None:
        """Each list has one (N, D) for each class."""
        self.photo_mean, self.sketch_mean = torch.cat(photos).mean(0), torch.cat(sketches).mean(0)
        variances, directions = torch.linalg.eigh(_spread(photos, _PHOTO_SHRINKAGE))
        self.photo_map = directions * variances.rsqrt() @ directions.T
        self.sketch_map = torch.linalg.solve(_spread(sketches, _SKETCH_SHRINKAGE), self.photo_map)


def _spread(classes: list[Tensor], shrinkage: float) -> Tensor:
    """The covariance within classes, scaled so that the identity's share of it is 1."""
    offsets = torch.cat([members - members.mean(0) for members in classes])
    covariance = offsets.T @ offsets
    return torch.eye(len(covariance)) + covariance / (shrinkage * covariance.diagonal().mean()).clamp(min=1e-9)
