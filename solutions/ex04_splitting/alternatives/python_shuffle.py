"""Python's global generator shuffles a list of row numbers, and lists come back."""

import math
import random

import torch


def ordered_split(inputs, targets, train_fraction=0.8):
    n_train = math.floor(inputs.shape[0] * train_fraction)
    sizes = [n_train, inputs.shape[0] - n_train]
    (x_train, x_test), (y_train, y_test) = inputs.split(sizes), targets.split(sizes)
    return [x_train.clone(), y_train.clone(), x_test.clone(), y_test.clone()]


def random_split(table, seed, train_end=0.6, val_end=0.8):
    n = table.size(0)
    numbers = list(range(n))
    random.seed(seed)
    random.shuffle(numbers)
    mixed = torch.stack([table[number] for number in numbers])
    pieces = torch.tensor_split(mixed, [int(train_end * n), int(val_end * n)])
    print("sizes:", [len(piece) for piece in pieces])
    return [[piece[:, :-1], piece[:, -1].unsqueeze(1)] for piece in pieces]
