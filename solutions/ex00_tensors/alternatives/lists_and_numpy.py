"""Python lists and NumPy wherever they will do."""

import numpy as np
import torch


def long_zeros(rows, cols):
    return from_numpy(np.zeros((rows, cols), np.int64))


def ones_as(like, rows, cols):
    return torch.tensor([[1] * cols] * rows, dtype=like.dtype, device=like.device)


def add_into(target, other):
    torch.add(target, other, out=target)
    return target


def row_view(x, i):
    return x.unbind()[i]


def flat_copy(x):
    return x.new_tensor(x.reshape(-1).tolist())


def broadcast_shape(a, b):
    table = np.ones((2, max(len(a), len(b))), np.int64)
    table[0, : len(a)], table[1, : len(b)] = a[::-1], b[::-1]
    largest = table.max(axis=0)
    if ((table != 1) & (table != largest)).any():
        raise ValueError(f"cannot broadcast {a} with {b}")
    return tuple(largest[::-1])


def to_numpy(x):
    if x.requires_grad:
        x = x.detach()
    return x.cpu().numpy()


def from_numpy(a):
    return torch.asarray(a)
