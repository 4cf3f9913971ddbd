import torch


def predict(x, weight, bias):
    return x @ weight + bias


def evaluate(x, y, weight, bias):
    with torch.no_grad():
        errors = (y - predict(x, weight, bias)).abs() / y
    return 1 - errors.mean().item()


def train_batched(train_x, train_y, val_x, val_y, lr=0.01, target=0.99, max_epochs=10000):
    w = train_x.new_ones(train_x.shape[1], 1, requires_grad=True)
    b = train_x.new_zeros((), requires_grad=True)
    optimizer = torch.optim.SGD([w, b], lr=lr)
    history = []
    for _ in range(max_epochs):
        loss = (predict(train_x, w, b) - train_y).square().mean()
        history.append(loss.item())
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        if evaluate(val_x, val_y, w, b) > target:
            break
    return w.detach(), b.detach(), history
