title: A convolutional classifier
required:
  - train_classifier(path)
limits:
  cpu_seconds: 20
hints:
  - One convolution, one linear layer and a few epochs of Adam are enough.
