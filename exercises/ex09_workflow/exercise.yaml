title: The whole workflow
required:
  - LinearRegressionModel()
  - train(model, x_train, y_train, x_test, y_test, lr, epochs)
  - save_model(model, path)
  - load_model(path)
  - plot_predictions(x_train, y_train, x_test, y_test, predictions=None)
limits:
  cpu_seconds: 10
packages: [matplotlib.pyplot]
hints:
  - The model is like `LinearModel` of ex05, with one number in each parameter and `*` for `@`.
  - An epoch of `train` has two halves, and each begins by setting the model's mode. Only the first
    half calls `backward`.
  - "`Path(path)` takes a string or a Path. Its `.parent` has a `mkdir` method with two options that
    you need."
  - Loading takes three objects. `torch.load` gives a dict, the class gives a fresh model, and
    `load_state_dict` copies the one into the other, in place.
  - "`plt.subplots()` gives a new figure and its axes. Call `scatter` with a `label` for each set."
