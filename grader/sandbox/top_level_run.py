"""The judge's side of running a program's top level: what is to run, and what became of it."""

from grader.core.wording.loading import Loading, Stopping
from grader.course.exercise import Exercise
from grader.sandbox.watchdog import Stopped
from grader.sandbox.worker import Worker
from grader.worker.channel import ProtocolError
from grader.worker.messages import Load, Loaded, Raised, Rule, Statement
from grader.worker.program import Extent, Program, Step

_GLANCE_SECONDS = 0.25  # for each statement that is not needed
_MAX_STOPS = 5  # bounds the time that a file full of endless loops can cost
_MAX_STOPS_IN_A_GLANCE = 2
_LIMITS_FOR_ALL = 4  # all statements together may take this many times the limit of one


class TopLevelRun:
    """A statement that is stopped ends its worker. The next one runs the program without it."""

    def __init__(self, program: Program, exercise: Exercise) -> None:
        self.extent: Extent = "needed" if program.assumptions else "whole"
        self.keeps_settings = True  # calls find them as the top level left them
        self.stopped: dict[int, Stopped] = {}  # by step
        self.loaded: Loaded | None = None
        self.every_step_may_matter = False  # as when the checks did better with all of them
        self._stops = 0
        self._program = program
        self._exercise = exercise

    def change(self, extent: Extent, keeps_settings: bool) -> None:
        """Choose another way to load the program, before it has been loaded."""
        self.extent = extent
        self.keeps_settings = keeps_settings

    @property
    def skipped(self) -> list[Step]:
        return [step for step in self._program.steps if not step.runs_in(self.extent)]

    @property
    def failures(self) -> dict[int, Raised | Stopped]:
        """By step, in order. What the worker said is taken only for steps that exist."""
        raised = self.loaded.failed if self.loaded else {}
        found: dict[int, Raised | Stopped] = {**raised, **self.stopped}
        steps = self._program.steps
        return {index: found[index] for index in sorted(found) if 0 <= index < len(steps)}

    def request(self) -> Load:
        program, exercise = self._program, self._exercise
        statements = []
        is_skipping_work = any(step.is_work for step in self.skipped)
        for index, step in enumerate(program.steps):
            if step.runs_in(self.extent) and step.code and index not in self.stopped:
                may_draw = step.may_matter and step.kind in ("work", "definition")
                may_draw &= is_skipping_work
                binds = sorted(step.binds)
                statement = Statement(
                    index, step.module, step.code, step.lenient_code, binds, step.kind, may_draw
                )
                statements.append(statement)
        has_skips = any(step.kind != "library import" for step in self.skipped)
        return Load(
            handed_in=[name for name in program.files if not _is_course_data(name, exercise)],
            modules=program.modules,
            answer_aliases=program.answer_aliases,
            late_modules=sorted({step.module for step in program.steps if step.is_needed}),
            source_names=frozenset(source.name for source in program.sources),
            statements=statements,
            assumptions=program.assumptions if has_skips else None,
            functions=program.functions,
            required=list(exercise.signatures),
            rules=[Rule(rule.names, rule.allowed) for rule in exercise.manifest.forbidden],
            keeps_settings=self.keeps_settings,
        )

    def run(self, worker: Worker, request: Load, is_spare: bool) -> None:
        """Leaves `worker` stopped if the program has to be loaded again."""
        waiting = {statement.index for statement in request.statements}
        entered: set[int] = set()
        current: int | None = None
        limit = self._exercise.manifest.limits.cpu_seconds
        start = worker.cpu_seconds_used

        def on_step(index: int) -> float | None:
            nonlocal current
            if index not in waiting and index not in entered:
                raise ProtocolError("a statement that is not to run")
            current = index
            if index in entered:  # it goes on after a helper that it imported
                return None
            waiting.remove(index)
            entered.add(index)
            is_work = self._program.steps[index].is_work
            budget = limit * _LIMITS_FOR_ALL * (1 if is_work else 2)
            if worker.cpu_seconds_used > start + budget:
                self._give_up_on(waiting, even_definitions=not is_work)
                raise Stopped("cpu", Stopping.CPU(seconds=budget))
            return _GLANCE_SECONDS if self._is_glanced_at(index) else limit

        try:
            self.loaded = worker.load(request, on_step)
        except Stopped as stop:
            if current is not None:
                self._note_stop(current, stop, waiting)
            elif not is_spare:  # which may have died while it waited
                raise
            return
        if request.assumptions and not self.loaded.assumptions_hold:
            self.extent = "whole"
            worker.discard()

    def _is_glanced_at(self, index: int) -> bool:
        step = self._program.steps[index]
        return self.extent == "glance" and not step.is_needed and step.kind != "library import"

    def _note_stop(self, index: int, stop: Stopped, waiting: set[int]) -> None:
        self.stopped[index] = stop
        self._stops += 1
        most = _MAX_STOPS_IN_A_GLANCE if self.extent == "glance" else _MAX_STOPS
        if self._stops >= most:
            self._give_up_on(waiting, even_definitions=self._stops >= 2 * _MAX_STOPS)

    def _give_up_on(self, waiting: set[int], even_definitions: bool) -> None:
        for index in waiting:
            step = self._program.steps[index]
            is_spared = self.extent == "glance" and step.is_needed
            if even_definitions or (step.is_work and not is_spared):
                self.stopped[index] = Stopped("crash", Loading.STEP_GIVEN_UP())


def _is_course_data(name: str, exercise: Exercise) -> bool:
    return name.startswith("data/") and (exercise.folder / name).is_file()
