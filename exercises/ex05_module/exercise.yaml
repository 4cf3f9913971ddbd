title: Models as modules
required:
  - LinearModel(in_features)
  - LinearNet(in_features, out_features=1)
  - make_sequential(in_features)
  - fit(model, x, y, lr, epochs)
  - predict(model, x)
limits:
  cpu_seconds: 10
hints:
  - Each class needs two methods. `__init__` calls `super().__init__()` and creates what is learnt;
    `forward` only uses it.
  - A tensor becomes a parameter when you wrap it in `nn.Parameter` and assign it to an attribute.
    Print `list(model.parameters())` to see what torch has found.
  - "`nn.Sequential` takes names from an `OrderedDict`, or through `add_module`. The functions in
    `nn.init` fill a parameter in place; `normal_` wants the standard deviation."
  - "`fit` is the loop of ex03, with `model(x)` for the prediction and `model.parameters()` for the
    optimizer. Set the mode first."
  - "`predict` needs two separate switches: one on the model, and one on autograd."
