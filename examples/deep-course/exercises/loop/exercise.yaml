title: A training loop
required:
  - fit(model, x, y, lr, epochs)
hints:
  - Each `backward` adds to the gradients that are already there.
