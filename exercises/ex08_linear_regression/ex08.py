"""Linear regression from scratch. The task is in README.md; check your answer with `grade ex08`."""

import torch
from torch import Tensor


def synthetic_data(w: Tensor, b: float, num_examples: int) -> tuple[Tensor, Tensor]:
    """Standard normal (N, D) features, and labels from `w` and `b` with a little noise."""
    raise NotImplementedError


def init_params(num_inputs: int) -> tuple[Tensor, Tensor]:
    """Leaves that require gradients: a small random (D, 1) weight, and a (1,) bias of zero."""
    raise NotImplementedError


def linreg(X: Tensor, w: Tensor, b: Tensor) -> Tensor:
    """The (N, 1) predictions."""
    raise NotImplementedError


def squared_loss(y_hat: Tensor, y: Tensor) -> Tensor:
    """Half the squared error of each element, in the shape of `y_hat`."""
    raise NotImplementedError


def sgd(params: list[Tensor], lr: float, batch_size: int) -> None:
    """One step in place, from the gradients of a summed loss. Then clears them."""
    raise NotImplementedError


def train(
    features: Tensor, labels: Tensor, lr: float = 0.03, epochs: int = 5, batch_size: int = 10
) -> tuple[Tensor, Tensor, list[float]]:
    """SGD on shuffled mini-batches: (w, b, the mean loss over all rows after each epoch)."""
    raise NotImplementedError
