"""Empty tensors that are filled afterwards, strides by hand, and a recursive rule."""

import torch


def long_zeros(rows, cols):
    return torch.LongTensor(rows, cols).zero_()


def ones_as(like, rows, cols):
    return like.new_empty(rows, cols).fill_(1)


def add_into(target, other):
    target[...] = target + other
    return target


def row_view(x, i):
    return x.as_strided(x.shape[1:], x.stride()[1:], x.storage_offset() + i * x.stride(0))


def flat_copy(x):
    flat = x.new_empty(x.numel())
    flat.view(x.shape).copy_(x)
    return flat


class ShapeError(ValueError):
    pass


def broadcast_shape(a, b):
    if not (a and b):
        return a or b
    sizes = {a[-1], b[-1]} - {1} or {1}
    if len(sizes) > 1:
        raise ShapeError(sizes)
    return (*broadcast_shape(a[:-1], b[:-1]), *sizes)


def to_numpy(x):
    return x.numpy(force=True)


def from_numpy(a):
    return torch.from_dlpack(a)
