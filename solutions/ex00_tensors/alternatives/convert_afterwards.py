"""Tensors that are made first and converted afterwards, and shapes that are padded."""

import numpy as np
import torch


def long_zeros(rows, cols):
    return torch.zeros((rows, cols)).long()


def ones_as(like, rows, cols):
    return torch.ones(rows, cols).to(like)


def add_into(target, other):
    target += other
    return target


def row_view(x, i):
    return x[i : i + 1].squeeze(0)


def flat_copy(x):
    return x.clone(memory_format=torch.contiguous_format).view(-1)


def broadcast_shape(a, b):
    length = max(len(a), len(b))
    a, b = ((1,) * (length - len(shape)) + shape for shape in (a, b))
    if any(min(pair) not in (1, max(pair)) for pair in zip(a, b, strict=True)):
        raise ValueError("the shapes do not fit")
    return torch.Size(map(max, a, b))


def to_numpy(x):
    return np.asarray(x.data)


def from_numpy(a):
    return torch.as_tensor(a)
