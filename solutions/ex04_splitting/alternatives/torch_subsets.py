"""torch's own `random_split` draws the rows, under the global seed."""

import torch
from torch.utils import data as torch_data


def ordered_split(x, y, train_fraction=0.8):
    n = int(len(y) * train_fraction)
    if not 0 < n < len(y):
        raise ValueError("one part would be empty")
    rest = len(y) - n
    return x.narrow(0, 0, n), y.narrow(0, 0, n), x[-rest:], y[-rest:]


def random_split(data, seed, train_end=0.6, val_end=0.8):
    torch.manual_seed(seed)
    n, width = data.shape
    n_train, n_test = int(train_end * n), n - int(val_end * n)
    subsets = torch_data.random_split(range(n), [n_train, n - n_train - n_test, n_test])
    return tuple(data[subset.indices].split([width - 1, 1], dim=1) for subset in subsets)
