"""The set transformer (section 3.1): self-attention over tokens that have no order, then attention pooling."""

import torch
from torch import Tensor, nn
from torch.nn import functional


def attend(queries: Tensor, keys: Tensor, values: Tensor, heads: int, mask: Tensor | None = None) -> Tensor:
    """Multi-head attention of queries (B, Q, D) over keys and values (B, N, D). Gives (B, Q, D)."""
    queries, keys, values = (part.unflatten(-1, (heads, -1)).transpose(1, 2) for part in (queries, keys, values))
    if keys.is_cpu and keys.requires_grad and keys.dtype == torch.bfloat16:
        # The fused kernel's backward pass is nine times slower than this in bfloat16 on a CPU.
        scores = (queries * queries.shape[-1] ** -0.5) @ keys.mT
        if mask is not None and mask.dtype == torch.bool:
            scores = scores.masked_fill(~mask, torch.finfo(scores.dtype).min)
        elif mask is not None:
            scores = scores + mask.to(scores.dtype)
        mixed = scores.softmax(-1) @ values
    else:
        mixed = functional.scaled_dot_product_attention(queries, keys, values, attn_mask=mask)
    return mixed.transpose(1, 2).flatten(2)


class FeedForward(nn.Module):
    """A pre-norm residual MLP on the last axis."""

    def __init__(self, width: int, expansion: int = 2) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.up = nn.Linear(width, expansion * width)
        self.down = nn.Linear(expansion * width, width)

    def forward(self, x: Tensor) -> Tensor:
        return x + self.down(functional.relu(self.up(self.norm(x))))


class SetBlock(nn.Module):
    """Pre-norm self-attention and an MLP. Permuting the tokens permutes the result."""

    def __init__(self, width: int, heads: int, expansion: int = 2) -> None:
        super().__init__()
        self.heads = heads
        self.norm = nn.LayerNorm(width)
        self.project = nn.Linear(width, 3 * width)
        self.merge = nn.Linear(width, width)
        self.feed = FeedForward(width, expansion)

    def forward(self, x: Tensor, mask: Tensor | None = None) -> Tensor:
        """x is (B, N, D). The boolean mask broadcasts to (B, 1, N, N), and is True where a token may attend."""
        queries, keys, values = self.project(self.norm(x)).chunk(3, dim=-1)
        return self.feed(x + self.merge(attend(queries, keys, values, self.heads, mask)))


class SetEncoder(nn.Module):
    """Set blocks, then pooling by learnt seeds that attend to the tokens."""

    def __init__(self, width: int, heads: int, layers: int, seeds: int = 1) -> None:
        super().__init__()
        self.heads = heads
        self.blocks = nn.ModuleList(SetBlock(width, heads) for _ in range(layers))
        self.norm = nn.LayerNorm(width)
        self.seeds = nn.Parameter(0.1 * torch.randn(seeds, width))
        self.project = nn.Linear(width, 2 * width)

    def forward(self, tokens: Tensor, bias: Tensor | None = None) -> Tensor:
        """Tokens (B, N, D) to (B, seeds, D). `bias` broadcasts to (B, 1, seeds, N) and adds to the pooling's scores."""
        for block in self.blocks:
            tokens = block(tokens)
        keys, values = self.project(self.norm(tokens)).chunk(2, dim=-1)
        return attend(self.seeds.expand(len(tokens), -1, -1), keys, values, self.heads, bias)
