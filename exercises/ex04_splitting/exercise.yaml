title: Splitting the data
required:
  - ordered_split(x, y, train_fraction=0.8)
  - random_split(data, seed, train_end=0.6, val_end=0.8)
limits:
  cpu_seconds: 10
hints:
  - Work out the position of each cut first. The slices before and after one position never share a
    row, and never lose one.
  - A tensor can be indexed with a list or tensor of row numbers, which picks those rows in that
    order and leaves the original alone.
  - "`torch.randperm(n)` gives the numbers below n in a random order. It takes a `generator`, which
    you can seed."
  - Shuffle the whole table before you separate the target. An index such as `[:, 2]` drops an axis,
    while a slice such as `[:, 2:]` keeps it.
