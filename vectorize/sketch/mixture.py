"""Where each class lies in the latent space. A KL weight small enough to keep detail leaves N(0, I) mostly empty."""

import warnings
from typing import NamedTuple

import numpy as np

COMPONENTS = 24  # at most, for a class
RANK = 16
LEAST_MEMBERS = 12  # a component of fewer drawings would come too near to copying one
MEMBERS = 50  # a component is added for every this many drawings


class Mixture(NamedTuple):
    """For each of C classes, M Gaussians of low rank."""

    weights: np.ndarray  # (C, M), zero for an unused component
    means: np.ndarray  # (C, M, latent)
    axes: np.ndarray  # (C, M, RANK, latent), each one deviation long

    @classmethod
    def fit(cls, latents: np.ndarray, labels: np.ndarray, classes: int) -> Mixture:
        """Cluster each class by k-means, and keep each cluster's principal axes."""
        from sklearn.cluster import KMeans

        shape, width = (classes, COMPONENTS), latents.shape[1]
        mixture = cls(*(np.zeros(shape + rest, np.float32) for rest in ((), (width,), (RANK, width))))
        for label in range(classes):
            own = latents[labels == label]
            count = int(np.clip(len(own) // MEMBERS, 1, COMPONENTS))
            with warnings.catch_warnings(action="ignore"):  # of fewer distinct drawings than clusters
                clusters = KMeans(count, random_state=0).fit_predict(own)
            for component in range(count):
                members = own[clusters == component]
                if len(members) >= min(LEAST_MEMBERS, len(own)):
                    mean = members.mean(0)
                    _, sizes, axes = np.linalg.svd((members - mean) / len(members) ** 0.5, full_matrices=False)
                    mixture.weights[label, component], mixture.means[label, component] = len(members), mean
                    mixture.axes[label, component, : len(axes)] = (sizes[:, None] * axes)[:RANK]
        return mixture._replace(weights=mixture.weights / mixture.weights.sum(1, keepdims=True))

    def sample(self, label: int, temperature: float, rng: np.random.Generator) -> np.ndarray:
        """One latent vector. The temperature scales the chosen component's deviations."""
        weights = self.weights[label].astype(float)
        component = rng.choice(len(weights), p=weights / weights.sum())
        axes = self.axes[label, component]
        return self.means[label, component] + temperature * rng.standard_normal(len(axes)) @ axes

    def variation(self, latent: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """A step in the directions in which drawings near this one differ."""
        used = self.weights > 0
        axes = self.axes[used][np.square(self.means[used] - latent).sum(1).argmin()]
        return rng.standard_normal(len(axes)) @ axes
