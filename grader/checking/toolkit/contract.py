"""`assert_training`: what every training loop owes, clause by clause."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import torch
from torch import Tensor, nn

from grader.checking.inputs import Inputs
from grader.checking.student import Code
from grader.checking.toolkit.calls import is_unchanged
from grader.checking.toolkit.forms import expect
from grader.checking.toolkit.loop_runs import Loop, Run
from grader.checking.toolkit.tolerance import ROUNDINGS, largest
from grader.checking.toolkit.training import assert_same_run
from grader.checking.toolkit.values import assert_close, is_close, paired_leaves
from grader.core.errors import AuthorError
from grader.core.phrase import Message
from grader.core.wording.toolkit import Ending, Loops, Misuse, Subject

# In the order in which a failure of one explains those of the next.
CLAUSES = (
    "epochs",
    "first loss",
    "first step",
    "rate",
    "later steps",
    "mode",
    "held-out mode",
    "held-out graph",
    "dtype",
    "inputs",
)
# A needless graph changes no result, so a task has to ask for its absence.
_USUAL_CLAUSES = tuple(clause for clause in CLAUSES if clause != "held-out graph")
_LATER_EPOCHS = 6


def assert_training(
    student: Code,
    reference: Code,
    rng: Inputs,
    name: str,
    *data: Any,
    model: Callable[..., nn.Module] | None = None,
    call: Callable[..., Any] | None = None,
    lr: float = 0.05,
    only: str | Sequence[str] = _USUAL_CLAUSES,
    mistakes: Mapping[str, str] | None = None,
    rtol: float | None = None,
) -> None:
    """The loop `name` trains as the reference's does. `only` picks some of `CLAUSES`.

    `model(*data)` builds the module to train, whose weights are then drawn from `rng`. The loop is
    called as `name(model, *data, lr, epochs)` and returns its losses, or a dict of such lists.
    Without `model`, it is called as `name(*data, lr, epochs)` and returns its losses and its
    parameters. `call` is an experiment that stands in for a loop with another signature.
    `mistakes` gives, by clause, the id to name where that clause alone can be the cause.
    """
    wanted = [only] if isinstance(only, str) else only
    for clause in {*wanted, *(mistakes or ())} - set(CLAUSES):
        raise AuthorError(Misuse.CLAUSE(clause=clause, clauses=", ".join(CLAUSES)))
    if model is not None and not (inspect.isfunction(model) and model.__code__.co_argcount):
        raise AuthorError(Misuse.MODEL())
    count = len(data) + 2
    if call:
        labels = list(inspect.signature(call).parameters)[-count:]
    else:
        labels = [student.parameter(name, bool(model) + position) for position in range(count)]
    loop = Loop(name, data, labels, call, model, rng)
    contract = _Contract(student, reference, loop, lr, mistakes or {}, rtol)
    for clause in CLAUSES:
        if clause in wanted:
            getattr(contract, clause.replace(" ", "_").replace("-", "_"))()


@dataclass
class _Contract:
    """Each clause asks the reference first, so that its questions never depend on the student."""

    student: Code
    reference: Code
    loop: Loop
    lr: float
    mistakes: Mapping[str, str]
    rtol: float | None

    def _both(self, epochs: int, rate: float = 1, **options: Any) -> tuple[Run, Run]:
        right = self.loop.run(self.reference, rate * self.lr, epochs, **options)
        return self.loop.run(self.student, rate * self.lr, epochs, right, **options), right

    def _expect(self, condition: object, message: Message, clause: str) -> None:
        expect(condition, message, mistake=self.mistakes.get(clause, ""))

    @cached_property
    def _start(self) -> dict[Any, Tensor]:
        """The loop may make its own parameters, so they are read after a step too small to see."""
        return self.loop.run(self.reference, 1e-20 * self.lr, 1).parameters

    def _compare_moves(self, run: Run, right: Run, phrase: Subject, epochs: int = 1) -> None:
        """Moves are compared, since the parameters themselves would hide a small wrong step."""
        for key, wanted in right.parameters.items():
            start = self._start[key].double()
            rounding = ROUNDINGS * epochs * torch.finfo(torch.float32).eps * largest(wanted)
            what = phrase(name=str(key), epochs=epochs)
            moves = (run.parameters[key].double() - start).float(), (wanted - start).float()
            assert_close(*moves, what, rtol=self.rtol, noise=rounding)

    def _compare_lengths(self, run: Run, right: Run, epochs: int) -> None:
        for what, wanted in right.histories.items():
            found = len(run.histories[what])
            if found == len(wanted):
                continue
            longer = self.loop.run(self.student, self.lr, epochs + 1, right).histories[what]
            message = Loops.EPOCHS_IGNORED(count=found, first=epochs, second=epochs + 1)
            self._expect(len(longer) != found or found <= epochs + 1, message, "epochs")
            message = Loops.LENGTH(epochs=epochs, what=what, expected=len(wanted), actual=found)
            expect(False, message, expected=len(wanted), actual=found)

    def epochs(self) -> None:
        for epochs in (2, 3):
            self._compare_lengths(*self._both(epochs), epochs)

    def first_loss(self) -> None:
        run, right = self._both(2)
        self._compare_lengths(run, right, 2)
        what, wanted = next(iter(right.histories.items()))
        assert_close(run.histories[what][0], wanted[0], Subject.FIRST(what=what), rtol=self.rtol)

    def first_step(self) -> None:
        self._step_at(rate=1, other_rate=0.5)

    def rate(self) -> None:
        self._step_at(rate=0.5, other_rate=1)

    def _step_at(self, rate: float, other_rate: float) -> None:
        start = self._start
        run, right = self._both(1, rate)
        if is_unchanged(run.parameters, start):
            self._explain_standstill(right)
        if not is_close(run.parameters, right.parameters, rtol=self.rtol, dtype=False):
            other = self.loop.run(self.student, other_rate * self.lr, 1, right)
            is_same = is_unchanged(other.parameters, run.parameters)
            self._expect(not is_same, Loops.RATE_IGNORED(), "rate")
            run = self.loop.run(self.student, rate * self.lr, 1, right)  # for the feedback's inputs
        self._compare_moves(run, right, Subject.FIRST_STEP)

    def _explain_standstill(self, right: Run) -> None:
        traced = self.loop.run(self.student, self.lr, 2, right, watch="updates")
        losses = next(iter(traced.histories.values()))
        is_falling = len(losses) > 1 and not is_close(losses[-1], losses[0])
        expect(not is_falling, Loops.COPY_TRAINED())
        expect(False, Loops.NO_MOVE(), actual=Ending[traced.ending]())

    def later_steps(self) -> None:
        self._compare_runs(*self._both(_LATER_EPOCHS), _LATER_EPOCHS)

    def _compare_runs(self, run: Run, right: Run, epochs: int) -> None:
        for what, wanted in right.histories.items():
            assert_same_run(run.histories[what], wanted, what, rtol=self.rtol or 1e-3)
        self._compare_moves(run, right, Subject.MOVE, epochs)

    def mode(self) -> None:
        if not self.loop.has_model:
            return
        run, right = self._both(3, watch="modes")
        right_passes = right.training_passes(right)
        if right_passes and all(each["training"] for each in right_passes):
            modes = [each["training"] for each in run.training_passes(right)]
            message = Loops.TRAINED_IN_EVALUATION(wrong=modes.count(False), count=len(modes))
            self._expect(all(modes), message, "mode")
        self._compare_runs(run, right, 3)

    def held_out_mode(self) -> None:
        self._held_out_passes_lack("training", Loops.SCORED_IN_TRAINING(), "held-out mode")

    def held_out_graph(self) -> None:
        self._held_out_passes_lack("graph", Loops.SCORED_WITH_GRAPH(), "held-out graph")

    def _held_out_passes_lack(self, flaw: str, message: Message, clause: str) -> None:
        """Applies where the reference scores rows that it does not learn from."""
        if not self.loop.has_model:
            return
        run, right = self._both(3, watch="modes")
        right_passes = right.held_out_passes(right)
        if right_passes and not any(each[flaw] for each in right_passes):
            is_flawed = any(each[flaw] for each in run.held_out_passes(right))
            self._expect(not is_flawed, message, clause)
        self._compare_runs(run, right, 3)

    def dtype(self) -> None:
        run, right = self._both(3, dtype=torch.float64)
        self._compare_runs(run, right, 3)
        for key, wanted in right.parameters.items():
            what = Subject.IN_FLOAT64(name=str(key))
            paired_leaves(run.parameters[key], wanted, what, dtype=True)

    def inputs(self) -> None:
        run, right = self._both(2)
        self._compare_lengths(run, right, 2)
        message = Loops.DATA_CHANGED(name=self.loop.name)
        self._expect(is_unchanged(run.data, self.loop.data), message, "inputs")
