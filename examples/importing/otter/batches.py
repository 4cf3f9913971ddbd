import torch


def line_points():
    x = torch.linspace(-1, 1, 20)[:, None]
    return x, 3 * x + 1
