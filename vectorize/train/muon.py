"""Muon (Jordan et al., 2024): momentum whose updates are made nearly orthogonal.

Torch's own always computes in bfloat16, which takes most of a step on a CPU that has no instructions for it.
"""

from collections import defaultdict
from collections.abc import Sequence

import torch
from torch import Tensor

_QUINTIC = (3.4445, -4.7750, 2.0315)  # drives each singular value to about 1 in few steps
_ADAM_SIZE = 0.2  # the root mean square of AdamW's usual update, so that one learning rate suits both


def _orthogonal(updates: Tensor, steps: int) -> Tensor:
    """By Newton-Schulz iteration, for matrices (B, M, N)."""
    if updates.shape[1] > updates.shape[2]:
        return _orthogonal(updates.mT, steps).mT
    x = updates / torch.linalg.matrix_norm(updates, keepdim=True).clamp(min=1e-7)
    if x.is_cpu and torch.cpu._is_avx512_bf16_supported():
        x = x.bfloat16()
    a, b, c = _QUINTIC
    for _ in range(steps):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return x.to(updates.dtype)


class Muon(torch.optim.Optimizer):
    def __init__(
        self, matrices: Sequence[Tensor], lr: float, decay: float, momentum: float = 0.95, steps: int = 5
    ) -> None:
        super().__init__(matrices, {"lr": lr})
        self.decay, self.momentum, self.steps = decay, momentum, steps

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        by_shape: dict[torch.Size, list[tuple[Tensor, Tensor]]] = defaultdict(list)
        for matrix in group["params"]:
            if matrix.grad is not None:
                if not (state := self.state[matrix]):
                    state["momentum_buffer"] = torch.zeros_like(matrix)
                mean = state["momentum_buffer"].lerp_(matrix.grad, 1 - self.momentum)
                by_shape[matrix.shape].append((matrix, matrix.grad.lerp(mean, self.momentum)))
        for shape, pairs in by_shape.items():
            matrices, updates = zip(*pairs, strict=True)
            for matrix, update in zip(matrices, _orthogonal(torch.stack(updates), self.steps), strict=True):
                matrix.mul_(1 - group["lr"] * self.decay).sub_(
                    update, alpha=group["lr"] * _ADAM_SIZE * max(shape) ** 0.5
                )
