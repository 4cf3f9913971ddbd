title: Comparing optimizers
required:
  - make_optimizer(name, params, lr)
  - train_with(name, model, x, y, lr, epochs)
  - compare(model, x, y, names, lr, epochs)
  - best(curves)
  - plot_curves(curves)
limits:
  cpu_seconds: 30
packages:
  - matplotlib.pyplot
hints:
  - Classes are values in Python. A dict from names to classes lets you build only the optimizer
    that was asked for.
  - Get `train_with` right for SGD first. Make the optimizer once, before the loop.
  - Move the clearing, the forward pass, the loss and `backward` into a small function inside
    `train_with`, and pass that function to `step` without calling it. Note the loss outside it.
  - In `compare`, each name needs a deep copy of its own, made from the untrained model.
  - For `best`, drop the runs whose last loss fails `math.isfinite` before you look for the lowest.
    For the plot, `plt.subplots()` gives you the figure and the axes to draw on.
