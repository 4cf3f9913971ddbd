"""Modules in many styles. Each takes a `flaw`, which makes it wrong in one way."""

import math

import torch
from torch import nn
from torch.nn import functional as F


def attend(q, k, v, flaw):
    """On (batch, heads, time, size)."""
    scores = q @ k.transpose(-1, -2) / (1 if flaw == "unscaled" else math.sqrt(q.shape[-1]))
    future = torch.ones_like(scores, dtype=torch.bool).triu(2 if flaw == "peeks" else 1)
    weights = scores.masked_fill(future, -math.inf).softmax(-2 if flaw == "axis" else -1)
    return (weights.detach() if flaw == "detached" else weights) @ (k if flaw == "keys" else v)


class Attention(nn.Module):
    def __init__(self, width, heads, flaw=""):
        super().__init__()
        self.width, self.heads, self.flaw = width, heads, flaw
        self.build(width, heads)

    def split(self, x):
        if self.flaw == "view":
            return x.reshape(len(x), self.heads, x.shape[1], -1)
        return x.unflatten(-1, (self.heads, -1)).transpose(1, 2)

    def merge(self, x):
        if self.flaw == "merge":
            return x.reshape(len(x), -1, self.width)
        return x.transpose(1, 2).flatten(2)

    def forward(self, x):
        return self.out(self.merge(attend(*map(self.split, self.project(x)), self.flaw)))


class Separate(Attention):
    def build(self, width, heads):
        self.q, self.k, self.v, self.out = (nn.Linear(width, width) for _ in range(4))

    def project(self, x):
        return self.q(x), self.k(x), self.v(x)


class Shuffled(Attention):
    def build(self, width, heads):
        self.a, self.out, self.c, self.d = (nn.Linear(width, width) for _ in range(4))

    def project(self, x):
        return self.d(x), self.a(x), self.c(x)


class Matrices(Attention):
    def build(self, width, heads):
        self.biases = nn.ParameterList(torch.randn(1, 1, width) for _ in range(4))
        self.Wv, self.Wo, self.Wq, self.Wk = (
            nn.Parameter(torch.randn(width, width)) for _ in "voqk"
        )

    def project(self, x):
        return [x @ w + b for w, b in zip((self.Wq, self.Wk, self.Wv), self.biases, strict=False)]

    def out(self, x):
        return x @ self.Wo + self.biases[3]


class Fused(Attention):
    def build(self, width, heads):
        self.qkv, self.out = nn.Linear(width, 3 * width), nn.Linear(width, width)

    def project(self, x):
        return self.qkv(x).chunk(3, -1)


class FusedKeysFirst(Attention):
    def build(self, width, heads):
        self.out = nn.Linear(width, width)
        self.w, self.b = (
            nn.Parameter(torch.randn(width, 3 * width)),
            nn.Parameter(torch.randn(3 * width)),
        )

    def project(self, x):
        k, v, q = (x @ self.w + self.b).chunk(3, -1)
        return q, k, v


class Interleaved(Fused):
    def project(self, x):
        by_head = self.qkv(x).unflatten(-1, (self.heads, 3, -1))
        return [part.flatten(2) for part in by_head.unbind(3)]


class FusedKeysAndValues(Attention):
    def build(self, width, heads):
        self.q, self.kv = nn.Linear(width, width), nn.Linear(width, 2 * width)
        self.out = nn.Linear(width, width)

    def project(self, x):
        return self.q(x), *self.kv(x).chunk(2, -1)


class ListOfHeads(Attention):
    def build(self, width, heads):
        self.each = nn.ModuleList(
            nn.ModuleDict({name: nn.Linear(width, width // heads) for name in "kqv"})
            for _ in range(heads)
        )
        self.out = nn.Linear(width, width)

    def project(self, x):
        return [torch.cat([head[name](x) for head in self.each], -1) for name in "qkv"]


class HeadAxis(Attention):
    def build(self, width, heads):
        size = width // heads
        self.W_Q, self.W_K, self.W_V = (
            nn.Parameter(torch.randn(heads, width, size)) for _ in "qkv"
        )
        self.b_Q, self.b_K, self.b_V = (nn.Parameter(torch.randn(heads, size)) for _ in "qkv")
        self.W_O = nn.Parameter(torch.randn(heads, size, width))
        self.b_O = nn.Parameter(torch.randn(width))

    def project(self, x):
        pairs = (self.W_Q, self.b_Q), (self.W_K, self.b_K), (self.W_V, self.b_V)
        return [(torch.einsum("btd,hds->bths", x, w) + b).flatten(2) for w, b in pairs]

    def out(self, x):
        return x @ self.W_O.flatten(0, 1) + self.b_O


class HeadsLast(Separate):
    def split(self, x):
        return x.unflatten(-1, (-1, self.heads)).permute(0, 3, 1, 2)

    def merge(self, x):
        return x.permute(0, 2, 3, 1).flatten(2)


class Builtin(nn.Module):
    def __init__(self, width, heads, flaw=""):
        super().__init__()
        self.inner = nn.MultiheadAttention(width, heads, batch_first=True)

    def forward(self, x):
        future = torch.ones(x.shape[1], x.shape[1], dtype=torch.bool).triu(1)
        return self.inner(x, x, x, attn_mask=future)[0]


class Block(nn.Module):
    def __init__(self, attention, width, heads, flaw="", backwards=False, dropout=0.0):
        super().__init__()
        parts = {
            "norm1": nn.LayerNorm(width),
            "attention": attention(width, heads, flaw),
            "norm2": nn.LayerNorm(width),
            "up": nn.Linear(width, 4 * width),
            "down": nn.Linear(4 * width, width),
        }
        self.flaw, self.dropout, self.parts = flaw, dropout, list(parts.values())
        for number, name in enumerate(reversed(parts) if backwards else parts):
            self.add_module("abcde"[number] if backwards else name, parts[name])

    def forward(self, x):
        norm1, attention, norm2, up, down = self.parts
        x = norm1(x + attention(x)) if self.flaw == "post-norm" else x + attention(norm1(x))
        hidden = up((norm1 if self.flaw == "one norm" else norm2)(x))
        hidden = hidden.relu() if self.flaw == "relu" else F.gelu(hidden)
        is_dropping = self.training or self.flaw == "always drops"
        return x + F.dropout(down(hidden), self.dropout, is_dropping)


class BatchNorm(nn.Module):
    def __init__(self, channels, flaw=""):
        super().__init__()
        self.flaw = flaw
        shape = (1, channels, 1, 1)
        self.beta, self.gamma = nn.Parameter(torch.zeros(shape)), nn.Parameter(torch.ones(shape))
        if flaw == "random gain":
            nn.init.normal_(self.gamma)
        keep = self.__setattr__ if flaw == "no buffers" else self.register_buffer
        keep("spread", torch.ones(shape))
        keep("centre", torch.zeros(shape))

    def forward(self, x):
        mean, var = self.centre, self.spread
        if self.training or self.flaw == "ignores mode":
            mean = x.mean((0, 2, 3), keepdim=True)
            var = (x * x).mean((0, 2, 3), keepdim=True) - mean * mean
            count = x.numel() / x.shape[1]
            unbiased = var if self.flaw == "biased" else var * count / (count - 1)
            momentum = 0.9 if self.flaw == "momentum" else 0.1
            with torch.set_grad_enabled(self.flaw == "graph"):
                self.centre = self.centre.lerp(mean, momentum)
                self.spread = self.spread.lerp(unbiased, momentum)
        if self.flaw == "detached":
            mean = mean.detach()
        scaled = (x - mean) * (var + 1e-5).rsqrt()
        if self.flaw == "swapped":
            return scaled * self.beta + self.gamma
        return scaled * self.gamma + self.beta


class Residual(nn.Module):
    def __init__(self, channels, norm=nn.BatchNorm2d, backwards=False):
        super().__init__()
        layers = [nn.Conv2d(channels, channels, 3, padding=1), norm(channels), nn.ReLU()]
        layers += [nn.Conv2d(channels, channels, 3, padding=1), norm(channels)]
        self.step = -1 if backwards else 1
        self.layers = nn.ModuleList(layers[:: self.step])

    def forward(self, x):
        return (x + nn.Sequential(*self.layers[:: self.step])(x)).relu()


class LSTMCell(nn.Module):
    """Has the gates in another order than torch's, and one matrix for the input and the state."""

    def __init__(self, inputs, hidden):
        super().__init__()
        self.weight = nn.Parameter(torch.randn(inputs + hidden, 4 * hidden))

    def forward(self, x, state):
        i, f, o, g = (torch.cat([x, state[0]], 1) @ self.weight).chunk(4, 1)
        cell = f.sigmoid() * state[1] + i.sigmoid() * g.tanh()
        return o.sigmoid() * cell.tanh(), cell
