"""Python shuffles in a generator, `sgd` always gets `batch_size`, and labels are a column."""

import random

import torch


def synthetic_data(w, b, num_examples):
    X = torch.normal(0, 1, (num_examples, len(w))).to(w)
    y = torch.matmul(X, w) + b
    y += torch.normal(0, 0.01, y.shape).to(w)
    return X, y.reshape((-1, 1))


def init_params(num_inputs):
    w = torch.normal(0, 0.01, size=(num_inputs, 1), requires_grad=True)
    return [w, torch.zeros(1, requires_grad=True)]


def linreg(X, w, b):
    return torch.mm(X, w) + b


def squared_loss(y_hat, y):
    return 0.5 * (y.view(y_hat.size()) - y_hat).pow(2)


def sgd(params, lr, batch_size):
    for param in params:
        param.data -= lr * param.grad / batch_size
        param.grad.data.zero_()


def batches(batch_size, features, labels):
    numbers = list(range(len(features)))
    random.shuffle(numbers)
    for start in range(0, len(numbers), batch_size):
        chosen = torch.tensor(numbers[start : start + batch_size])
        yield features[chosen], labels[chosen]


def train(features, labels, lr=0.03, epochs=5, batch_size=10):
    w, b = [p.data.to(features).requires_grad_() for p in init_params(features.size(1))]
    history = []
    for epoch in range(epochs):
        for X, y in batches(batch_size, features, labels):
            squared_loss(linreg(X, w, b), y).sum().backward()
            sgd([w, b], lr, batch_size)
        with torch.no_grad():
            history.append(squared_loss(linreg(features, w, b), labels).mean())
        print(f"epoch {epoch + 1}, loss {float(history[-1]):f}")
    return w, b, history
