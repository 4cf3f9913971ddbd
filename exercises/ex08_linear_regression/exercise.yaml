title: Linear regression from scratch
required:
  - synthetic_data(w, b, num_examples)
  - init_params(num_inputs)
  - linreg(X, w, b)
  - squared_loss(y_hat, y)
  - sgd(params, lr, batch_size)
  - train(features, labels, lr=0.03, epochs=5, batch_size=10)
limits:
  cpu_seconds: 10
forbidden:
  - names:
      - torch.nn
      - torch.optim
      - torch._C._nn
      - torch._fused_sgd*
      - torch.ops.aten.linear
      - torch.ops.aten.mse_loss
    reason: The point is to build the model, the loss and the optimizer from tensors and autograd.
hints:
  - "`torch.randn` draws standard normal numbers. Multiplying them by s makes their standard
    deviation s."
  - A column and a flat tensor broadcast to a square. Before you add or subtract two tensors, make
    their shapes agree.
  - "`p = p - step` makes a new tensor. `sgd` has to change the old one, while autograd is not
    recording."
  - "`train` is a loop over batches inside a loop over epochs. A new order is drawn in the outer one,
    and the loss over all the rows is noted at its end."
  - To give a parameter the data's dtype and device, detach it, convert it, and then call
    `requires_grad_()`.
