"""Watches training, to explain what went wrong with it."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, Self

import torch
from torch import Tensor
from torch.optim.optimizer import register_optimizer_step_post_hook
from torch.overrides import TorchFunctionMode

from grader.core.wording.toolkit import Ending

_PASSES_COMPARED = 3
_ARITHMETIC = {"mul", "rmul", "div", "truediv", "add", "sub", "neg"}


class Trace(TorchFunctionMode):
    """Wrap the call in `with Trace() as trace`, and return `trace.story` from the experiment.

    The story is the same however the loop is written. It comes from the student's process, so it
    may explain a failure but must never earn a point.
    """

    def __init__(self) -> None:
        super().__init__()
        self.ending = Ending.NO_BACKWARD
        self._leaves: list[Tensor] = []
        self._gradients: list[Tensor] = []
        self._settled = False

    @property
    def story(self) -> str:
        return str(self.ending())

    def __enter__(self) -> Self:
        self._hook = register_optimizer_step_post_hook(self._note_step)
        super().__enter__()  # type: ignore[no-untyped-call]
        return self

    def __exit__(self, *details: Any) -> None:
        self._hook.remove()
        super().__exit__(*details)  # type: ignore[no-untyped-call]

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Sequence[Any] = (), kwargs: Any = None
    ) -> Any:
        if not self._settled:
            if func in (Tensor.backward, torch.autograd.backward) and args:
                self._leaves = list(_leaves_of(args[0]))
                self.ending = Ending.UNUSED if self._leaves else Ending.UNCONNECTED
                func(*args, **(kwargs or {}))
                # Kept, since code may take a gradient out of `.grad` before it uses it.
                self._gradients = [leaf.grad for leaf in self._leaves if leaf.grad is not None]
                return None
            if func is torch.autograd.grad:
                self._settle(Ending.COMPUTED)
            elif getattr(func, "__name__", "").strip("_") in _ARITHMETIC:
                self._note_arithmetic([arg for arg in args if isinstance(arg, Tensor)])
        return func(*args, **(kwargs or {}))

    def _note_arithmetic(self, operands: list[Tensor]) -> None:
        gradients = self._gradients + [leaf.grad for leaf in self._leaves if leaf.grad is not None]
        addresses = {operand.data_ptr() for operand in operands}
        if read := [gradient for gradient in gradients if gradient.data_ptr() in addresses]:
            moves = any(gradient.any() for gradient in read)
            self._settle(Ending.NOT_STORED if moves else Ending.CLEARED)

    def _note_step(self, optimizer: torch.optim.Optimizer, *_: object) -> None:
        if self._settled or not self._leaves:
            return
        held = [tensor for group in optimizer.param_groups for tensor in group["params"]]
        if not {id(tensor) for tensor in held} & {id(leaf) for leaf in self._leaves}:
            self._settle(Ending.OTHER_TENSORS)
        elif not any(tensor.grad is not None and tensor.grad.any() for tensor in held):
            self._settle(Ending.CLEARED)

    def _settle(self, ending: Ending) -> None:
        self.ending, self._settled = ending, True


class BackwardPasses:
    """Counts every backward pass of this process from now on."""

    def __init__(self) -> None:
        self._retained: set[Any] = set()
        self.reset()
        backward = torch.autograd.backward

        def counted(
            tensors: Any,
            grad_tensors: Any = None,
            retain_graph: Any = None,
            *args: Any,
            **kwargs: Any,
        ) -> None:
            backward(tensors, grad_tensors, retain_graph, *args, **kwargs)
            self.count += 1
            if retain_graph and self.count <= _PASSES_COMPARED:
                operations = {node for node in _graph_of(tensors) if not hasattr(node, "variable")}
                self.reused_graph |= not operations.isdisjoint(self._retained)
                self._retained = operations

        torch.autograd.backward = counted

    def reset(self) -> None:
        self.count = 0
        self.reused_graph = False
        self._retained = set()


def _leaves_of(loss: Tensor | Sequence[Tensor]) -> Iterator[Tensor]:
    return (node.variable for node in _graph_of(loss) if hasattr(node, "variable"))


def _graph_of(loss: Tensor | Sequence[Tensor]) -> Iterator[Any]:
    nodes: list[Any] = [part.grad_fn for part in ([loss] if isinstance(loss, Tensor) else loss)]
    seen = set()
    while nodes:
        if (node := nodes.pop()) is not None and node not in seen:
            seen.add(node)
            nodes += [parent for parent, _ in node.next_functions]
            yield node
