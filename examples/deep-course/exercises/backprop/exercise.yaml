title: A backward pass by hand
required:
  - layer_forward(x, w, b)
  - layer_backward(dout, cache)
hints:
  - Each gradient has the shape of its argument, and only one product gives that shape.
