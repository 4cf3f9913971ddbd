"""A backward pass by hand."""

# ruff: noqa: F401

import numpy as np


def layer_forward(x, w, b):
    # YOUR CODE HERE
    raise NotImplementedError


def layer_backward(dout, cache):
    # YOUR CODE HERE
    raise NotImplementedError
