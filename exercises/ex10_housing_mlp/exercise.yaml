title: House prices with a hidden layer
required:
  - standardize(train_x, test_x)
  - Net(n_features, n_outputs)
  - fit(train_x, train_y)
limits:
  cpu_seconds: 300
hints:
  - In `standardize`, reduce over the rows, with `dim=0`. Compute each statistic once, from
    `train_x`, and use it for both results.
  - "`Net` has two `nn.Linear` layers. The ReLU goes between them, and nowhere else."
  - The network gives (N, 1) and the targets are (N,). Make the shapes equal before they meet in the
    loss.
  - "`fit` can define a function inside itself and return that. The inner function still sees the
    trained network and `train_x`, which is all it needs to scale new rows in the same way."
  - Adam at rate 0.01, for 25 epochs in batches of 32 or for 200 on all the rows, is enough.
