"""The `student` and `reference` fixtures: code that runs elsewhere and sends back data."""

import itertools
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from grader.checking import explain
from grader.checking.attempt import Attempt
from grader.checking.experiment import Experiment, prepare_experiment
from grader.checking.forbidden import find_forbidden
from grader.checking.inputs import derive_seed
from grader.core.errors import AuthorError
from grader.core.wording.checking import Author
from grader.course.manifest import Signature
from grader.sandbox.watchdog import Stopped
from grader.worker import probes
from grader.worker.messages import Call, Packed, Raised
from grader.worker.wire import TooLarge, pack


class Code(ABC):
    """`code.run(experiment, *args)` calls `experiment(module, *args)` in the worker.

    `code.mse_loss(pred, target)` is short for the experiment that makes that one call.
    Arguments are copied to the chosen device, and results come back on the CPU.
    """

    def __init__(self, current: Callable[[], Attempt]) -> None:
        self._current = current

    @property
    def _signatures(self) -> dict[str, Signature]:
        return self._current().solution.exercise.signatures

    def __getattr__(self, name: str) -> Callable[..., Any]:
        if name.startswith("_"):
            raise AttributeError(name)
        return partial(self.call, name)

    def call(self, name: str, /, *args: Any, **kwargs: Any) -> Any:
        return self.probe(probes.call, name, args, kwargs)

    def run(self, experiment: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        prepared = prepare_experiment(experiment)
        names = set(prepared.attributes)
        if prepared.looks_up_names:
            names |= {value for value in (*args, *kwargs.values()) if isinstance(value, str)}
        if not (names := names & self._signatures.keys()):
            raise AuthorError(Author.IDLE_EXPERIMENT())
        self._note(names, prepared.description, _named(prepared.parameters, args) | kwargs)
        return self._send(prepared, args, kwargs, names)

    def probe(
        self,
        experiment: Callable[..., Any],
        name: str,
        args: Iterable[Any],
        kwargs: dict[str, Any],
        *extras: Any,
    ) -> Any:
        """Run `experiment(module, name, args, kwargs, *extras)`, shown as a call to `name`."""
        if name not in self._signatures:
            raise AuthorError(Author.NOT_REQUIRED(name=name))
        args = list(args)
        inputs = _named(self._signatures[name].parameters, args) | kwargs
        self._note({name}, f"`{name}({', '.join(inputs)})`", inputs)
        return self._send(prepare_experiment(experiment), (name, args, kwargs, *extras), {}, {name})

    def parameter(self, name: str, position: int) -> str:
        return self._signatures[name].parameters[position]

    def _send(
        self, experiment: Experiment, args: tuple[Any, ...], kwargs: dict[str, Any], names: set[str]
    ) -> Any:
        try:
            arguments = pack((args, kwargs), data_only=True)
        except (TypeError, TooLarge) as error:
            raise AuthorError(Author.CANNOT_SEND(reason=str(error))) from error
        attempt = self._current()
        call_id = attempt.log.next_call_id(type(self).__name__)
        seed = int.from_bytes(derive_seed(attempt.solution.seed, "worker", call_id)[:4])
        return self._ask(call_id, experiment.pickled, arguments, seed, names)

    @abstractmethod
    def _note(self, names: set[str], tried: str, inputs: dict[str, Any]) -> None: ...

    @abstractmethod
    def _ask(
        self, call_id: str, experiment: bytes, arguments: Packed, seed: int, names: set[str]
    ) -> Any: ...


def _named(parameters: Iterable[str], values: Iterable[Any]) -> dict[str, Any]:
    names = itertools.chain(parameters, (f"argument {n}" for n in itertools.count(1)))
    return dict(zip(names, values, strict=False))


class Reference(Code):
    def _note(self, names: set[str], tried: str, inputs: dict[str, Any]) -> None:
        """Feedback is about the student's calls only."""

    def _ask(
        self, call_id: str, experiment: bytes, arguments: Packed, seed: int, names: set[str]
    ) -> Any:
        return self._current().solution.answer(call_id, experiment, arguments, seed)


class Student(Code):
    def _note(self, names: set[str], tried: str, inputs: dict[str, Any]) -> None:
        log = self._current().log
        log.touched |= names
        log.tried, log.inputs = tried, inputs
        log.outputs.append("")

    def _ask(
        self, call_id: str, experiment: bytes, arguments: Packed, seed: int, names: set[str]
    ) -> Any:
        log, running = self._current().log, self._current().running
        for name, definition in reversed(running.program.definitions.items()):
            if name in names and definition.problem:
                log.tried, log.inputs = "", {}
                raise explain.from_problem(definition.problem)
        log.calls = (Call(0, experiment, arguments, seed),)
        try:
            reply, value = running.call(experiment, arguments, seed)
        except Stopped as stop:
            raise explain.from_stop(stop) from None
        log.outputs[-1] = reply.output
        exercise = self._current().solution.exercise
        if problem := find_forbidden(reply.forbidden, names, running, exercise):
            log.tried, log.inputs = "", {}
            raise explain.from_problem(problem)
        if isinstance(reply, Raised):
            failure = explain.from_exception(reply, running, names)
            failure.frames = tuple(reply.frames)
            raise failure
        log.reused_graph |= reply.reused_graph
        return value
