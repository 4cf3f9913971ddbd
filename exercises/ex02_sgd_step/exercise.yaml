title: An SGD step
required:
  - gradients(w, b, x, y)
  - sgd_step(params, lr)
  - train_per_sample(train, val, lr=0.01, target=0.99, max_epochs=10000)
limits:
  cpu_seconds: 10
forbidden:
  - names: [torch.optim, torch.distributed.optim, "torch.*fused_sgd*"]
    reason: Write the update yourself.
hints:
  - For `gradients`, call the error e. The loss is e², so ask how it changes with e, and then how e
    changes with w and with b. Or make w and b tensors, and let autograd answer.
  - In `sgd_step`, `-=` changes a tensor in place. torch allows that on a parameter only while
    autograd is switched off.
  - Test for a missing gradient with `is None`, before you use it and before you clear it.
  - Training has two loops, epochs outside and pairs inside. The gradient, the step and the clearing
    all belong in the inner one. The accuracy belongs in the outer one, after the steps.
