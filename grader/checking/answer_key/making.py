"""Makes an exercise's practice key, by asking in advance all that grading could ask."""

import contextlib
import dataclasses
from collections.abc import Callable, Collection, Sequence

from grader.checking.answer_key.key import REFERENCE, Answer, AnswerKey, Answers
from grader.checking.answer_key.practice import key_inputs, without_sources
from grader.checking.answer_key.questions import Request, find_answer, question_of
from grader.checking.answer_key.shipped import SIMULATED
from grader.checking.answer_key.solution import Solution, exception_in
from grader.checking.answer_key.survey import Survey, functions_used
from grader.checking.check import Check
from grader.checking.failure import Symptom
from grader.checking.plugin import ChecksPlugin
from grader.core.errors import AuthorError, UsageError
from grader.course.exercise import Exercise
from grader.course.mistakes import KnownVariant
from grader.sandbox.worker import WorkerSettings
from grader.worker.messages import Packed
from grader.worker.wire import unpack


class RecordingSolution(Solution):
    """Notes each answer as a practice key holds it. It has no cache, and so no hidden answers."""

    def __init__(self, exercise: Exercise, seed: int, workers: WorkerSettings) -> None:
        super().__init__(exercise, seed, workers, None)
        self.recorded: Answers = {}
        # The calls whose answers say where a tensor is, ready to be asked on another device.
        self.placed: list[Request] = []

    def packed_answer(self, request: Request) -> Packed:
        packed = super().packed_answer(request)
        device = self.workers.device
        question = question_of(request.call.arguments, device)
        # A course need not work on other devices. The CPU's answer then stands.
        fails_elsewhere = device != "cpu" and exception_in(unpack(packed))
        if not (fails_elsewhere or find_answer(self.recorded, request.id, question)):
            self.recorded.setdefault(request.id, []).append(Answer(question, packed))
            if b"cpu" in packed.tree:
                self.placed.append(request)
        return packed


def make_practice_key(
    plugin: ChecksPlugin,
    solution: RecordingSolution,
    checks: Sequence[Check],
    *,
    sample: Collection[tuple[str, str]] | None = None,
    add_traces: Callable[[ChecksPlugin, Solution, Sequence[Check]], None] | None = None,
) -> AnswerKey:
    """The key for the public ones among `checks`. `solution` must use the CPU.

    With `sample`, only those pairs of a variant's label and a check's id get their symptom.
    """
    checks = [check for check in checks if not check.hidden]
    exercise = solution.exercise
    symptoms: dict[str, dict[str, Symptom | None]] = {REFERENCE: {c.id: None for c in checks}}
    try:
        uses = functions_used(plugin, solution, checks)
        for known in solution.catalogue().variants:
            wanted = [c for c in checks if sample is None or (known.label, c.id) in sample]
            symptoms[known.label] = _symptoms(plugin, solution, known, wanted, uses)
        if add_traces:
            add_traces(plugin, solution, checks)
    finally:
        solution.rest()
    return AnswerKey(
        answers=solution.recorded,
        symptoms=symptoms,
        data_methods=solution.key.data_methods,
        traces=solution.key.traces,
        seed=solution.seed,
        made_for=key_inputs(exercise),
        has_hidden=exercise.hidden_checks.is_file(),
        device_answers=_device_answers(plugin, solution, checks) if sample is None else {},
        mistakes=without_sources(solution.catalogue()),
    )


def _symptoms(
    plugin: ChecksPlugin,
    solution: Solution,
    known: KnownVariant,
    checks: Sequence[Check],
    uses: dict[str, set[str]],
) -> dict[str, Symptom | None]:
    symptoms: dict[str, Symptom | None] = {}
    failed: set[str] = set()
    with Survey(plugin, solution, known) as survey:
        for check in checks:
            if known.variant.function not in uses[check.id]:
                symptom = None  # as far as this check can tell, it is the reference
            elif failed.intersection(check.needs):
                symptom = Symptom()  # never compared: whoever gets here has not made this mistake
            else:
                symptom = survey.symptom(check)
            symptoms[check.id] = symptom
            if symptom:
                failed.add(check.name)
    return symptoms


def _device_answers(
    plugin: ChecksPlugin, on_cpu: RecordingSolution, checks: Sequence[Check]
) -> Answers:
    """They tell which tensors follow the device. Empty where torch cannot simulate one."""
    workers = dataclasses.replace(on_cpu.workers, device=SIMULATED)
    solution = RecordingSolution(on_cpu.exercise, on_cpu.seed, workers)
    with contextlib.suppress(UsageError), Survey(plugin, solution) as reference:
        for check in checks:
            if "device" in check.item.fixturenames:  # it may ask other things there
                reference.attempt.fault = None
                with contextlib.suppress(AuthorError):
                    plugin.run(reference.attempt, check)
        for request in on_cpu.placed:
            if request.id not in solution.recorded:
                with contextlib.suppress(AuthorError):
                    solution.answer(request)
    solution.rest()
    return solution.recorded
