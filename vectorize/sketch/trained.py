"""A trained whole-sketch model: to and from its checkpoint, and between clouds, latent vectors and curves."""

import os
from dataclasses import asdict, dataclass
from functools import lru_cache

import numpy as np
import torch

from cloud2curve.devices import resolve_device
from cloud2curve.errors import InputError
from cloud2curve.formats.checkpoint import Checkpoint, Source, checkpoint_path, load_checkpoint, tensors_of
from cloud2curve.models.sketch import SketchConfig, SketchModel
from cloud2curve.sketch.clouds import spread
from cloud2curve.sketch.mixture import Mixture

KIND = "sketch"


def config_of(checkpoint: Checkpoint) -> SketchConfig:
    try:
        return SketchConfig(**checkpoint.config["model"])
    except (KeyError, TypeError) as error:
        raise InputError(f"the checkpoint doesn't describe a sketch model that this c2c can build ({error})") from error


@dataclass(frozen=True, eq=False)
class Trained:
    model: SketchModel
    classes: list[str]
    mixture: Mixture

    @classmethod
    def load(cls, source: Source, device: str = "auto") -> Trained:
        path = checkpoint_path(source)
        return _load(os.fspath(path), path.resolve(), path.stat().st_mtime_ns, resolve_device(device, small_job=True))

    def checkpoint(self) -> Checkpoint:
        mixture = {f"mixture/{name}": part.astype(np.float16) for name, part in self.mixture._asdict().items()}
        config = {"model": asdict(self.model.config), "classes": self.classes}
        return Checkpoint(KIND, config, tensors_of(self.model, "model/", half=True) | mixture)

    @property
    def device(self) -> torch.device:
        return self.model.bezier.cuts.device

    @torch.no_grad()
    def encode(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A cloud (n, 2) in the unit circle to its latent vector's mean and deviation."""
        count = self.model.config.points
        cloud = torch.tensor(np.resize(spread(points, count), (count, 2)), dtype=torch.float32, device=self.device)
        mean, log_spread = self.model.encoder(cloud[None])
        return mean[0].cpu().numpy(), log_spread[0].exp().cpu().numpy()

    @torch.no_grad()
    def decode(self, latent: np.ndarray, noise: float = 0.0, seed: int = 0) -> list[np.ndarray]:
        """A latent vector to each curve's control points, (degree + 1, 2), in the unit circle."""
        generator = torch.Generator(self.device).manual_seed(seed)
        vector = torch.tensor(latent[None], dtype=torch.float32, device=self.device)
        curves = self.model.decoder(vector, noise, generator=generator)
        drawn, bezier = curves.drawn(), self.model.bezier
        polygons = bezier.polygon(curves.control[drawn], curves.degree[drawn]).cpu().numpy().astype(float)
        degrees = bezier.degrees(curves.degree[drawn]).tolist()
        return [polygon[: degree + 1] for polygon, degree in zip(polygons, degrees, strict=True)]


@lru_cache(maxsize=2)
def _load(source: str, _path: object, _modified: int, device: torch.device) -> Trained:
    """Cached, since a batch asks once for each drawing. The unused arguments tell a changed file apart."""
    checkpoint = load_checkpoint(source, KIND)
    with torch.random.fork_rng([]):  # the caller's random numbers shouldn't depend on whether this was cached
        model = SketchModel(config_of(checkpoint))
    checkpoint.load_into(model, "model/")
    try:
        mixture = Mixture(*(checkpoint.tensors[f"mixture/{name}"].astype(np.float32) for name in Mixture._fields))
        return Trained(model.to(device).eval(), list(checkpoint.config["classes"]), mixture)
    except KeyError as error:
        raise InputError(f"{source} is damaged: it lacks {error}") from error
