"""The variable-degree Bézier curve (section 3.2)."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from cloud2curve.curves.bezier import bernstein

SOFT = 0.1  # the winning bin weighs under a half, so every degree gets a gradient
SHARP = 0.01  # nearly one-hot


def annealed_temperature(progress: float) -> float:
    """Soft binning's temperature, falling geometrically from SOFT to SHARP as progress goes from 0 to 1."""
    return SOFT * (SHARP / SOFT) ** min(progress, 1.0)


def legendre_to_control(degree: int) -> np.ndarray:
    """The matrix from damped Legendre coefficients to control points.

    Optimise the former: control points are so ill-conditioned that descent on them finds detail very slowly.
    """
    t = np.linspace(0, 1, degree + 1)
    damping = np.maximum(np.arange(degree + 1), 1) ** -1.5
    return np.linalg.solve(bernstein(degree, t), np.polynomial.legendre.legvander(2 * t - 1, degree) * damping)


def _reduction(max_degree: int, degree: int) -> np.ndarray:
    """The matrix that takes a curve to the nearest one of a lower degree with the same ends, in least squares."""
    t = np.linspace(0, 1, 8 * max_degree)
    high, low = bernstein(max_degree, t), bernstein(degree, t)
    matrix = np.zeros((degree + 1, max_degree + 1))
    matrix[0, 0] = matrix[-1, -1] = 1
    matrix[1:-1] = np.linalg.pinv(low[:, 1:-1]) @ (high - low @ matrix)
    return matrix


class BezierLayer(nn.Module):
    """Points along curves whose degree, 1 to N, is chosen by a continuous parameter (Eq. 7).

    The degree parameter is the paper's unbounded r′, and r = sigmoid(r′). A curve of degree n uses the first n + 1
    control points. With `reduce`, it uses the best reduction of all N + 1 instead, so that a change of degree keeps the
    curve's ends and shape, and the degree's gradient says whether more detail would help.
    """

    bases: Tensor  # (N, G, N + 1)
    selections: Tensor  # (N, N + 1, N + 1)
    cuts: Tensor  # (N,)

    def __init__(self, max_degree: int, granularity: int, reduce: bool = False) -> None:
        super().__init__()
        self.max_degree = max_degree
        t = np.linspace(0, 1, granularity)
        bases, selections = [], []
        for degree in range(1, max_degree + 1):
            selection = _reduction(max_degree, degree) if reduce else np.eye(degree + 1, max_degree + 1)
            bases.append(bernstein(degree, t) @ selection)
            selections.append(np.pad(selection, ((0, max_degree - degree), (0, 0)), mode="edge"))
        for name, table in ("bases", bases), ("selections", selections), ("cuts", np.arange(max_degree) / max_degree):
            self.register_buffer(name, torch.tensor(np.array(table), dtype=torch.float32), persistent=False)

    def selector(self, degree: Tensor, temperature: float = 0.0) -> Tensor:
        """Soft binning, R(r): (...) to a weight for each degree, (..., N). One-hot at a temperature of 0."""
        if temperature == 0:
            return functional.one_hot(self.degrees(degree) - 1, self.max_degree).to(self.cuts.dtype)
        return ((torch.sigmoid(degree)[..., None] - self.cuts).cumsum(-1) / temperature).softmax(-1)

    def degrees(self, degree: Tensor) -> Tensor:
        """The whole degree that each parameter stands for."""
        return (torch.sigmoid(degree)[..., None] >= self.cuts).sum(-1)

    def parameter_of(self, degrees: Tensor) -> Tensor:
        """The degree parameter in the middle of each whole degree's bin."""
        return torch.logit((degrees - 0.5) / self.max_degree)

    def polygon(self, control: Tensor, degree: Tensor, temperature: float = 0.0) -> Tensor:
        """The control points in use, (..., N + 1, 2), with the last repeated in place of those masked out."""
        return torch.tensordot(self.selector(degree, temperature), self.selections, dims=1) @ control

    def forward(self, control: Tensor, degree: Tensor, temperature: float = 0.0) -> Tensor:
        """Control points (..., N + 1, 2) and degree parameters (...) to points (..., G, 2).

        The bases are blended, because Eq. 7's three soft masks multiply into something that isn't a curve.
        """
        return torch.tensordot(self.selector(degree, temperature), self.bases, dims=1) @ control
