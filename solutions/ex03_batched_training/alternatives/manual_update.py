"""No optimizer: an update through `.data`, a reset after the step, and a (1,) bias."""

import torch


def predict(inputs, w, b):
    return torch.mm(inputs, w) + b


def evaluate(inputs, targets, w, b):
    return 1 - torch.mean(torch.abs((targets - predict(inputs, w, b)) / targets)).detach()


def train_batched(train_x, train_y, val_x, val_y, lr=0.01, target=0.99, max_epochs=10000):
    like = {"dtype": train_x.dtype, "device": train_x.device, "requires_grad": True}
    w, b = torch.ones(train_x.size(1), 1, **like), torch.zeros(1, **like)
    history = []
    while len(history) < max_epochs:
        loss = torch.nn.functional.mse_loss(train_y, predict(train_x, w, b))
        loss.backward()
        for parameter in (w, b):
            parameter.data -= lr * parameter.grad.data
            parameter.grad.data.zero_()
        history.append(loss.detach())
        print(len(history), loss)
        if evaluate(val_x, val_y, w, b) > target:
            break
    return w, b, history
