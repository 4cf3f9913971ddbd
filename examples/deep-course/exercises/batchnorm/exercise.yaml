title: Batch normalisation
required:
  - BatchNorm2d(channels, eps=1e-5, momentum=0.1)
forbidden:
  - names: ["torch.*[Bb]atch*[Nn]orm*"]
    reason: Build it from plain tensor operations.
hints:
  - Reduce over the axes 0, 2 and 3, and keep them so that the result broadcasts.
