"""The search model's encoder: a Gaussian refined by inverse autoregressive flow (Kingma et al., 2016)."""

import torch
from torch import Tensor, nn
from torch.nn import functional

_OPEN_GATE = 2.0  # added to the gate's logit, so that a new step nearly keeps its input


class MaskedLinear(nn.Linear):
    """A layer whose output i reads input j only where mask[i, j]."""

    mask: Tensor

    def __init__(self, mask: Tensor) -> None:
        super().__init__(mask.shape[1], mask.shape[0])
        self.register_buffer("mask", mask, persistent=False)

    def forward(self, x: Tensor) -> Tensor:
        return functional.linear(x, self.weight * self.mask, self.bias)


class FlowStep(nn.Module):
    """z ← μ + σ ⊙ z (section 3.4). Element i of μ and σ reads only z[:i], so the Jacobian is triangular."""

    def __init__(self, latent: int, hidden: int) -> None:
        super().__init__()
        place = torch.arange(latent)
        reach = torch.arange(hidden) % latent  # the last element that each hidden unit reads
        self.read = MaskedLinear(reach[:, None] >= place)
        self.write = MaskedLinear((place[:, None] > reach).repeat(2, 1))

    def forward(self, z: Tensor, context: Tensor) -> tuple[Tensor, Tensor]:
        """(B, latent) and (B, hidden) give the new z, and the log of the Jacobian's determinant (B,)."""
        shift, gate = self.write(functional.elu(self.read(z) + context)).float().chunk(2, dim=-1)
        gate = gate + _OPEN_GATE
        return torch.lerp(shift, z, gate.sigmoid()), functional.logsigmoid(gate).sum(-1)


class FlowEncoder(nn.Module):
    """Draws a photo's latent vector, in units of the prior's deviation. A divergence is the same in any unit."""

    def __init__(self, features: int, hidden: int, latent: int, steps: int) -> None:
        super().__init__()
        self.sizes = [latent, latent, 4 * latent]
        self.body = nn.Sequential(
            nn.Linear(features, hidden),
            nn.ReLU(),
            nn.Linear(hidden, hidden),
            nn.ReLU(),
            nn.Linear(hidden, sum(self.sizes)),
        )
        self.steps = nn.ModuleList(FlowStep(latent, self.sizes[2]) for _ in range(steps))

    def forward(self, photos: Tensor) -> tuple[Tensor, Tensor]:
        """(B, features) gives a draw (B, latent), and log q − log p there (B,), whose mean is the KL divergence."""
        mean, log_deviation, context = self.body(photos).float().split(self.sizes, dim=-1)
        noise = torch.randn_like(mean)
        z = mean + log_deviation.exp() * noise
        log_posterior = -(noise.square() / 2 + log_deviation).sum(-1)
        for step in self.steps:
            z, log_determinant = step(z.flip(-1), context)  # reversed, so that every element comes to read every other
            log_posterior = log_posterior - log_determinant
        return z, log_posterior + z.square().sum(-1) / 2
