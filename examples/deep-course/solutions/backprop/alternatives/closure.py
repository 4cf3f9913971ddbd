"""The cache is a function."""

import numpy as np


def layer_forward(x, w, b):
    z = np.dot(x, w) + b

    def pull_back(dout):
        dz = dout / np.cosh(z) ** 2
        return np.einsum("nm,dm->nd", dz, w), np.einsum("nd,nm->dm", x, dz), sum(dz)

    return np.sinh(z) / np.cosh(z), pull_back


def layer_backward(dout, cache):
    return cache(dout)
