"""Other names in another order, flat parameters, and the channels moved to the last axis."""

import torch
from torch import nn


class BatchNorm2d(nn.Module):
    def __init__(self, channels, eps=1e-5, momentum=0.1):
        super().__init__()
        self.eps = eps
        self.keep = 1 - momentum
        self.beta = nn.Parameter(torch.zeros(channels))
        self.gamma = nn.Parameter(torch.ones(channels))
        self.register_buffer("spread", torch.ones(channels))
        self.register_buffer("centre", torch.zeros(channels))

    def forward(self, x):
        x = x.permute(0, 2, 3, 1)
        if self.training:
            rows = x.reshape(-1, x.shape[-1])
            mean = rows.mean(0)
            variance = rows.var(0, unbiased=False)
            self.centre = self.keep * self.centre + (1 - self.keep) * mean.detach()
            self.spread = self.keep * self.spread + (1 - self.keep) * rows.detach().var(0)
        else:
            mean, variance = self.centre, self.spread
        normal = (x - mean) * (variance + self.eps).rsqrt()
        return (normal * self.gamma + self.beta).permute(0, 3, 1, 2)
