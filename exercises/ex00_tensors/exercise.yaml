title: Tensors
required:
  - long_zeros(rows, cols)
  - ones_as(like, rows, cols)
  - add_into(target, other)
  - row_view(x, i)
  - flat_copy(x)
  - broadcast_shape(a, b)
  - to_numpy(x)
  - from_numpy(a)
forbidden:
  - names: ["torch.*broadcast*", "torch.*infer_size*", "numpy.*broadcast*", numpy.nditer]
    in: [broadcast_shape]
    reason: Work the shape out from the rule in the task.
hints:
  - Each function but `broadcast_shape` takes a line or two. Try yours in a Python prompt; write to
    the result, and see whether the original changes.
  - Functions that make a tensor take `dtype=` and `device=`. Functions that take data, such as
    `torch.tensor` and `np.array`, copy it.
  - In `flat_copy`, one call has to change the shape whatever the layout, and another has to copy.
  - In `broadcast_shape`, pad the shorter shape with ones on the left. Then walk along both, and
    decide one axis at a time.
