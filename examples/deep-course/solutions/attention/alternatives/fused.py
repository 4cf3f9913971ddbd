"""One projection in which each head has its queries, keys and values together."""

import torch
from torch import nn


class SelfAttention(nn.Module):
    def __init__(self, width, heads):
        super().__init__()
        self.size = width // heads
        self.mix = nn.Parameter(torch.randn(width, width) / width**0.5)
        self.mix_bias = nn.Parameter(torch.zeros(width))
        self.qkv = nn.Linear(width, 3 * width)

    def forward(self, x):
        q, k, v = self.qkv(x).unflatten(-1, (-1, 3, self.size)).unbind(3)
        scores = torch.einsum("bqhd,bkhd->bhqk", q, k) * self.size**-0.5
        steps = torch.arange(x.shape[1], device=x.device)
        scores = torch.where(steps[None, :] <= steps[:, None], scores, -1e9)
        weights = torch.softmax(scores, dim=-1)
        mixed = torch.einsum("bhqk,bkhd->bqhd", weights, v)
        return mixed.flatten(2) @ self.mix + self.mix_bias
