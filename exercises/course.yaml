format: 1
title: PyTorch, from tensors to optimizers
