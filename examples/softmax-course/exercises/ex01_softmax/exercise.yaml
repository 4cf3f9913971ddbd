title: Softmax and a classifier
required:
  - softmax(logits)
  - cross_entropy(logits, labels)
  - train_classifier(path)
limits:
  cpu_seconds: 20
forbidden:
  - names: ["torch.*[Ss]oftmax*", "torch.*cross_entropy*", "torch.*Loss", "torch.*nll_loss"]
    in: [softmax, cross_entropy]
    reason: Build it from plain tensor operations.
hints:
  - Reduce along the classes with `dim=1, keepdim=True`, so that the result broadcasts over each row.
  - Take each row's largest logit off that row before you call `exp`.
  - The log of a softmax is a logit minus the log of a sum, which needs no division.
  - One hidden layer and a few hundred full-batch steps of Adam are enough for the flowers.
