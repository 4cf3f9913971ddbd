"""The calls that one attempt makes to one program, and the objects that they leave there."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor

from grader.checking.answer_key.questions import Request
from grader.checking.arguments import Arguments, Sharing
from grader.checking.experiment import prepare_experiment
from grader.checking.failure import CheckFailed
from grader.checking.gradient_link import linked
from grader.checking.handles import Handle, Origin, RequiredName, new_handle
from grader.checking.inputs import derive_seed
from grader.checking.shared_objects import SharedObjects, undo_at_end
from grader.core.errors import AuthorError, GraderError
from grader.core.wording.checking import Author, Checking
from grader.worker import objects
from grader.worker.messages import Call, Terms
from grader.worker.sharing import substitute
from grader.worker.wire import Shared

if TYPE_CHECKING:
    from grader.checking.attempt import Attempt


@dataclass
class Use:
    """One thing that a check wants of the code."""

    experiment: bytes
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    names: frozenset[str]  # the required names that it runs
    label: str = ""  # what a handle in its result is called in feedback, if not by its class
    tried: str = ""  # empty for what is too small to tell, such as reading an attribute
    inputs: dict[str, Any] = field(default_factory=dict)
    operation: str = ""  # on a handle
    attribute: str = ""
    is_direct: bool = False  # a call as it is written in the check, through which `backward` runs
    is_probe: bool = False  # of the toolkit, which wants copies whatever the check shares
    notes_names: bool = False


class Conversation(ABC):
    def __init__(self, attempt: "Attempt") -> None:
        self.required: dict[str, RequiredName] = {}
        self.signatures = attempt.solution.exercise.signatures
        self._attempt = attempt
        self._shared = SharedObjects()
        self._last: Request | None = None

    def ask(self, use: Use) -> Any:
        """Raises CodeRaised, which a check may expect. Any other error decides the check."""
        try:
            return self._ask(use)
        except (CheckFailed, GraderError) as error:
            self._attempt.log.fatal = self._attempt.log.fatal or error
            raise

    def operate(
        self, handle: Handle, operation: str, operands: list[Any], keywords: dict[str, Any]
    ) -> Any:
        origin = handle.__origin__
        experiment = prepare_experiment(objects.operate).pickled
        use = Use(experiment, (operation, operands, keywords), {}, origin.names)
        use.operation, use.is_direct = operation, True
        given = [operand for operand in operands if operand is not handle]
        if operation == "getattr":
            use.attribute = operands[1]
            use.label = f"{origin.label}.{use.attribute}"
        elif operation == "call":
            use.inputs = named_inputs((), given) | keywords
            use.tried = f"`{origin.label}({', '.join(use.inputs)})`"
        if given or keywords:
            self._note_method(origin.attribute if operation == "call" else f"__{operation}__")
        return self.ask(use)

    def _ask(self, use: Use) -> Any:
        self._begin(use)
        log = self._attempt.log
        call_id = log.next_call_id(type(self).__name__, use.operation + use.attribute)
        seed = int.from_bytes(derive_seed(self._attempt.solution.seed, "worker", call_id)[:4])
        arguments = Arguments(
            self._shared.table,
            str(seed),
            self._sharing(use),
            self._name_of,
            keeps_graph=self._keeps_graph(use),
        )
        known_before = set(self._shared.table.names())
        packed = arguments.pack(use.args, use.kwargs, own=list(use.inputs.values()))
        alive = self._shared.alive()
        call = Call(0, use.experiment, packed, seed, self._terms(use, alive))
        # With nothing left in the worker, a call does not depend on those before it.
        draws_on = call.terms.continues and not call.terms.random_state
        rests_on_earlier = draws_on or known_before.intersection(alive)
        self._last = Request(call_id, call, self._last if rests_on_earlier else None)
        for item in arguments.newly_shared.values():
            undo_at_end(log, item)
        try:
            value = self._send(self._last, use)
            return self._decode(value, use, arguments)
        finally:
            if gained := set(self._shared.table.names()) - known_before:
                self._shared.end_with(log, gained)

    def _sharing(self, use: Use) -> Sharing:
        if self._attempt.shares_state and not use.is_probe:
            return Sharing.EVERYTHING
        if use.operation:
            return Sharing.PARAMETERS
        return Sharing.LEARNABLE if use.is_direct else Sharing.NOTHING

    def _keeps_graph(self, use: Use) -> bool:
        return use.is_direct and torch.is_grad_enabled()

    def _terms(self, use: Use, alive: list[str]) -> Terms:
        is_one_process = self._sharing(use) is Sharing.EVERYTHING
        terms = Terms(alive, keeps_graph=self._keeps_graph(use), notes_names=use.notes_names)
        if use.operation or is_one_process:
            terms.continues = True
            terms.grad_enabled = torch.is_grad_enabled()
            terms.shares = "attribute" if use.attribute else "parameters"
        if is_one_process:
            terms.random_state = self._attempt.random_states.news_for(self)
        return terms

    def _decode(self, value: Any, use: Use, arguments: Arguments) -> Any:
        copied = self._only_copied(value, use, arguments)
        if copied:
            self._shared.forget(copied)
        if not isinstance(value, Shared):
            return value

        def make_handle(type_name: str, classes: list[str]) -> Handle:
            origin = Origin(self, use.names, classes, use.label or type_name.lower(), use.attribute)
            return new_handle(type_name, origin)

        outputs = _outputs_in(value)
        tensors = []
        if outputs:
            graph = make_handle("Graph", [])
            self._shared.table.add(outputs[0].name, graph, is_data=False)
            backward = partial(self._backward, graph, arguments.inputs)
            tensors = linked([output.state for output in outputs], arguments.inputs, backward)
        try:
            return self._shared.decode(value, make_handle, dict(zip(outputs, tensors, strict=True)))
        except ValueError:
            raise self._garbled() from None
        finally:
            self._shared.forget(copied)

    def _only_copied(self, value: Any, use: Use, arguments: Arguments) -> list[str]:
        """The arguments that were shared on the chance that the call would make an optimizer."""
        if self._sharing(use) is not Sharing.LEARNABLE or _is_object(value):
            return []
        return [
            name
            for name, tensor in arguments.newly_shared.items()
            if not (arguments.has_objects and isinstance(tensor, torch.nn.Parameter))
        ]

    def _backward(self, graph: Handle, inputs: list[Tensor], upstream: list[Tensor | None]) -> Any:
        gradients = self.operate(graph, "backward", [graph, upstream], {})
        self._shared.hold_until_next_call(inputs)  # whose `grad` is about to change
        return gradients

    def _name_of(self, handle: Handle) -> str:
        if handle.__origin__.conversation is not self:
            raise AuthorError(Author.FOREIGN_HANDLE(kind=handle.type_name))
        name = self._shared.table.name_of(handle)
        if handle.__origin__.is_lost:
            raise CheckFailed(Checking.OBJECT_LOST(kind=handle.type_name), "error")
        if name is None:
            raise AuthorError(Author.EXPIRED_HANDLE(kind=handle.type_name))
        return name

    def _begin(self, use: Use) -> None:  # noqa: B027
        """Called before anything is packed."""

    def _note_method(self, name: str) -> None:  # noqa: B027
        """Called when the check gives values to an object's method or operator."""

    @abstractmethod
    def _send(self, request: Request, use: Use) -> Any:
        """The decoded value of the reply, with its placeholders."""

    @abstractmethod
    def _garbled(self) -> Exception: ...


def _outputs_in(reply: Shared) -> list[Shared]:
    """The placeholders of the tensors through which `backward` can run."""
    found: list[Shared] = []
    substitute(reply.state, found.append)
    return [
        shared
        for shared in found
        if shared.kind == "output" and getattr(shared.state, "requires_grad", False)
    ]


def _is_object(reply: Any) -> bool:
    match reply:
        case Shared(state=(_, Shared(kind="object"))):
            return True
    return False


def named_inputs(parameters: Sequence[str], values: Sequence[Any]) -> dict[str, Any]:
    unnamed = (f"argument {number}" for number in range(1, len(values) + 1))
    return dict(zip([*parameters, *unnamed], values, strict=False))
