title: Batched training
required:
  - predict(x, weight, bias)
  - evaluate(x, y, weight, bias)
  - train_batched(train_x, train_y, val_x, val_y, lr=0.01, target=0.99, max_epochs=10000)
limits:
  cpu_seconds: 10
hints:
  - Start with `predict`. The operator `@` multiplies matrices, and the bias is broadcast for you.
  - In `evaluate`, both the error and the target need an absolute value before you divide.
  - Make the parameters with `requires_grad=True`, once, before the loop.
  - An epoch has five parts. Compute the loss, note its `.item()`, call `backward`, step, and clear
    the gradients. Only then look at the validation accuracy.
