"""NumPy gives each row a rank, and masks pick the parts, which so stay in stored order."""

import numpy as np
import torch


def ordered_split(x, y, train_fraction=0.8):
    early = torch.arange(len(x), device=x.device) < int(train_fraction * len(x))
    return x[early], y[early], x[~early], y[~early]


def random_split(data, seed, train_end=0.6, val_end=0.8):
    values = data.cpu().double().numpy()
    rank = np.random.default_rng(seed).permutation(len(values))
    part = np.digitize(rank, [int(end * len(values)) for end in (train_end, val_end)])
    return tuple(
        (data.new_tensor(values[part == n, :-1]), data.new_tensor(values[part == n, -1:]))
        for n in range(3)
    )
