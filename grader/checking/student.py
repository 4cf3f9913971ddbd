"""The `student` and `reference` fixtures: code that runs elsewhere and sends back data."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from grader.checking.conversation import Conversation, Use, named_inputs
from grader.checking.experiment import prepare_experiment
from grader.checking.failure import CheckFailed
from grader.checking.handles import Handle, required_name
from grader.core.errors import AuthorError
from grader.core.wording.checking import Author, Checking
from grader.course.manifest import Signature
from grader.worker import objects, probes


class Code:
    """`code.f(x)` calls the required name `f` in the worker, and `code.n` is a required variable.

    `code.run(experiment, *args)` calls `experiment(module, *args)` there. Arguments are copied to
    the chosen device. Data comes back on the CPU, and any other object as a handle.
    """

    def __init__(self, current: Callable[[], Conversation]) -> None:
        self._current = current

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") or name == "_current":
            raise AttributeError(name)
        conversation = self._current()
        signature = conversation.signatures.get(name)
        if signature is None and name.startswith("_"):
            raise AttributeError(name)
        if signature and signature.is_variable:
            return self._read(name)
        if name not in conversation.required:
            call, read = partial(self.call, name), partial(self._read, name)
            conversation.required[name] = required_name(name, call, read)
        return conversation.required[name]

    def call(self, name: str, /, *args: Any, **kwargs: Any) -> Any:
        use = self._use_of(probes.call, name, args, kwargs)
        use.is_direct = True
        return self._current().ask(use)

    def run(self, experiment: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        prepared = prepare_experiment(experiment)
        conversation = self._current()
        names = set(prepared.attributes)
        if prepared.looks_up_names:
            names |= {value for value in (*args, *kwargs.values()) if isinstance(value, str)}
        names &= conversation.signatures.keys()
        if not (names or prepared.looks_up_names):
            raise AuthorError(Author.IDLE_EXPERIMENT())
        use = Use(prepared.pickled, args, kwargs, frozenset(names), tried=prepared.description)
        use.inputs = named_inputs(prepared.parameters, args) | kwargs
        use.notes_names = prepared.looks_up_names
        return conversation.ask(use)

    def probe(
        self,
        experiment: Callable[..., Any],
        name: str,
        args: Iterable[Any],
        kwargs: dict[str, Any],
        *extras: Any,
    ) -> Any:
        """Run `experiment(module, name, args, kwargs, *extras)`, shown as a call to `name`."""
        use = self._use_of(experiment, name, args, kwargs, *extras)
        use.is_probe = True
        return self._current().ask(use)

    def parameter(self, name: str, position: int) -> str:
        return self._signature(name).parameters[position]

    def _read(self, name: str) -> Any:
        use = self._use_of(objects.read, name, (), {})
        use.tried, use.label = f"`{name}`", name
        value = self._current().ask(use)
        if isinstance(value, Handle) and value.type_name == "ellipsis":
            raise CheckFailed(Checking.UNANSWERED(name=name), "todo")
        return value

    def _use_of(
        self,
        experiment: Callable[..., Any],
        name: str,
        args: Iterable[Any],
        kwargs: dict[str, Any],
        *extras: Any,
    ) -> Use:
        args = list(args)
        inputs = named_inputs(self._signature(name).parameters, args) | kwargs
        return Use(
            prepare_experiment(experiment).pickled,
            (name, args, kwargs, *extras),
            {},
            frozenset([name]),
            tried=f"`{name}({', '.join(inputs)})`",
            inputs=inputs,
        )

    def _signature(self, name: str) -> Signature:
        signatures = self._current().signatures
        if name not in signatures:
            raise AuthorError(Author.NOT_REQUIRED(name=name))
        return signatures[name]
