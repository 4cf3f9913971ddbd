title: Mini-batches and DataLoader
required:
  - data_iter(batch_size, features, labels)
  - RegressionDataset(features, labels)
  - make_loader(features, labels, batch_size, shuffle=True)
  - train_epoch(model, loader, optimizer)
limits:
  cpu_seconds: 10
forbidden:
  - names: [torch.utils.data.DataLoader, torch.utils.data.dataloader.DataLoader]
    in: [data_iter]
    reason: This one function does by hand what a DataLoader does.
hints:
  - In `data_iter`, draw the order once at the start of the call. `range` takes a step, and a slice
    that runs past the end is simply shorter.
  - A `Dataset` needs three methods. The constructor keeps the tensors, `__len__` counts the rows and
    `__getitem__` returns one pair.
  - Look up what `shuffle` and `drop_last` do in a `DataLoader`, and what their defaults are.
  - In `train_epoch`, clearing, `backward` and the step all belong inside the loop over batches.
  - A batch's mean loss times its number of rows is its total loss. Totals can be added up.
