"""No optimizer: an update by hand and a reset after it. A scalar bias, registered first."""

import torch
import torch.nn as nn
import torch.nn.functional as F


class LinearModel(nn.Module):
    def __init__(self, in_features):
        nn.Module.__init__(self)
        self.register_parameter("b", nn.Parameter(torch.tensor(0.0)))
        self.register_parameter("w", nn.Parameter(torch.full((in_features, 1), 1.0)))

    def forward(self, inputs):
        return torch.mm(inputs, self.w) + self.b


class LinearNet(nn.Module):
    def __init__(self, n_in, n_out=1):
        super().__init__()
        self.layers = nn.ModuleList([nn.Linear(n_in, n_out)])
        self.sizes = [n_in, n_out]

    def forward(self, x):
        for layer in self.layers:
            x = layer(x)
        return x


def make_sequential(in_features):
    net = nn.Sequential()
    net.add_module("linear", nn.Linear(in_features, 1))
    net.linear.weight.data.normal_(0, 0.01)
    net.linear.bias.data.fill_(0)
    return net


def fit(model, x, y, lr, epochs):
    history = []
    for epoch in range(epochs):
        model.train()
        loss = F.mse_loss(y, model(x))
        loss.backward()
        for parameter in model.parameters():
            if parameter.grad is not None:
                parameter.data -= lr * parameter.grad
                parameter.grad.zero_()
        history.append(loss.detach())
        print(epoch, loss)
    return history


@torch.inference_mode()
def predict(model, x):
    return model.eval()(x)
