"""Adam for a short optimisation at inference. torch.optim's classes take a second to import their compiler hooks."""

import torch
from torch import Tensor
from torch.optim.adam import adam


class Adam:
    """Descends on the given tensors in place, each at its own rate."""

    def __init__(self, parameters: list[Tensor], rates: list[float]) -> None:
        self.parameters, self.rates = [parameter.requires_grad_() for parameter in parameters], rates
        self.moments = [(torch.zeros_like(p), torch.zeros_like(p), torch.zeros(())) for p in parameters]

    def descend(self, loss: Tensor, share: float) -> None:
        """One step at `share` of each rate. A tensor that the loss doesn't depend on stays as it is."""
        gradients = torch.autograd.grad(loss, self.parameters, allow_unused=True)
        states = zip(self.parameters, gradients, self.moments, self.rates, strict=True)
        with torch.no_grad():
            for parameter, gradient, (mean, square, step), rate in states:
                if gradient is not None:
                    adam(
                        [parameter], [gradient], [mean], [square], [], [step], foreach=False,
                        amsgrad=False, beta1=0.8, beta2=0.95, lr=share * rate, weight_decay=0, eps=1e-8, maximize=False,
                    )  # fmt: skip
