import torch
from torch import nn

from utils import require_same_width

EPS = 1e-5


def causal_mask(length):
    """True where a position may look: at itself, and before."""
    return torch.ones(length, length, dtype=torch.bool).tril()


def _scores(q, k):
    return q @ k.transpose(-2, -1) / q.shape[-1] ** 0.5


def attention(q, k, v, mask=None):
    """Scaled dot-product attention. Raises ValueError if `q` and `k` differ in width."""
    require_same_width(q, k)
    scores = _scores(q, k)
    if mask is not None:
        scores = scores.masked_fill(~mask, -torch.inf)
    return scores.softmax(-1) @ v


class LayerNorm(nn.Module):
    """Normalises the last axis, then applies `weight` and `bias`."""

    def __init__(self, width, eps=EPS):
        super().__init__()
        self.weight = nn.Parameter(torch.ones(width))
        self.bias = nn.Parameter(torch.zeros(width))
        self.eps = eps

    def forward(self, x):
        centred = x - x.mean(-1, keepdim=True)
        variance = centred.square().mean(-1, keepdim=True)
        return centred / (variance + self.eps).sqrt() * self.weight + self.bias
