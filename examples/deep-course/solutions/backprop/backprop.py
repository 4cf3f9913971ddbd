"""A backward pass by hand."""

import numpy as np


def layer_forward(x, w, b):
    ### BEGIN SOLUTION
    out = np.tanh(x @ w + b)
    return out, (x, w, out)
    ### END SOLUTION


def layer_backward(dout, cache):
    ### BEGIN SOLUTION
    x, w, out = cache
    dz = dout * (1 - out**2)
    return dz @ w.T, x.T @ dz, dz.sum(axis=0)
    ### END SOLUTION
