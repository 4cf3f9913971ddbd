"""An unseeded NumPy generator shuffles copies, and each row's error is kept."""

import numpy as np
import torch
import torch.utils.data


def data_iter(batch_size, features, labels):
    order = torch.from_numpy(np.random.default_rng().permutation(labels.shape[0]))
    return zip(features[order].split(batch_size), labels[order].split(batch_size), strict=True)


class RegressionDataset(torch.utils.data.Dataset):
    def __init__(self, features, labels):
        super().__init__()
        self.x, self.y, self.reads = features, labels, 0

    def __len__(self):
        return self.y.shape[0]

    def __getitem__(self, index):
        self.reads += 1
        return [self.x[index].clone(), self.y[index].clone()]


def make_loader(features, labels, batch_size, shuffle=True):
    generator = torch.Generator().manual_seed(7)
    dataset = RegressionDataset(features, labels)
    return torch.utils.data.DataLoader(dataset, batch_size, shuffle, generator=generator)


def train_epoch(model, loader, optimizer):
    model.train()
    errors = []
    for inputs, targets in loader:
        squares = (model(inputs).squeeze() - targets).square()
        optimizer.zero_grad()
        (squares.sum() / len(inputs)).backward()
        optimizer.step()
        errors += squares.tolist()
    print(f"{len(errors)} rows")
    return sum(errors) / len(errors)
