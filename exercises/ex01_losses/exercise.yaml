title: Losses
required:
  - l1_loss(pred, target, reduction="mean")
  - mse_loss(pred, target, reduction="mean")
  - half_squared_loss(pred, target)
  - relative_accuracy(pred, target)
forbidden:
  - names: ["torch.*loss*", "torch.*Loss*", "torch.*cross_entropy*", "torch.*kl_div*"]
    reason: Build the loss from plain tensor operations.
hints:
  - Work in two stages. First compute one loss for each element, then combine them as `reduction`
    says. One helper can do the second stage for both `l1_loss` and `mse_loss`.
  - Operators and methods such as `-`, `**`, `.abs()`, `.sum()` and `.mean()` work on whole tensors
    and keep the graph. You need no loop.
  - In `half_squared_loss`, give `target` the shape of `pred` before you subtract. `.reshape` returns
    a new tensor, so use what it returns.
  - In `relative_accuracy`, both the error and the target need an absolute value before you divide.
    It is the only function here that should call `.item()`.
