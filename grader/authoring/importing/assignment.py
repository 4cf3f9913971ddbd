"""An assignment as every reader gives it, whichever grader it was written for."""

import ast
import re
from dataclasses import dataclass, field, replace
from pathlib import Path

from grader.authoring.importing.python.context import RANDOM, SEED, Statement, needed
from grader.authoring.importing.python.names import needs
from grader.course.files import Files
from grader.course.manifest import ManualItem


@dataclass(eq=False)
class Case:
    """One test, on its way to being a check. Its code reaches the answer through `student`."""

    name: str
    title: str
    origin: str  # where its author finds it
    points: float
    hidden: bool
    body: str
    context: list[Statement] = field(default_factory=list)
    parameters: list[str] = field(default_factory=list)  # fixtures and parametrized values
    decorators: list[str] = field(default_factory=list)
    points_per_case: bool = False  # each parametrized case is worth `points`
    in_worker: bool = False  # its steps run beside the answer, and only its assertions do not
    obstacle: str = ""  # why it cannot be carried over

    def wanted(self) -> set[str]:
        """The names that it takes from the code before it."""
        decorators = needs(ast.parse("\n".join(self.decorators)).body)
        return decorators | needs(ast.parse(self.body).body) | set(self.parameters)

    def steps_before(self) -> list[Statement]:
        return needed(self.context, self.wanted())

    def whole_code(self) -> str:
        """All that it runs, but for imports."""
        steps = (step.text for step in self.steps_before() if not step.is_import)
        return "\n".join([*steps, self.body])

    def with_own_seed(self) -> "Case":
        """Each check starts from fresh random numbers, so it repeats a seed set before it."""
        code = self.whole_code()
        if "seed(" in code or not RANDOM.search(code):
            return replace(self)
        seeds = [step for step in self.context if SEED in step.binds and not step.is_hidden]
        calls = [ast.unparse(step.node) for step in seeds if isinstance(step.node, ast.Expr)]
        latest = {call.partition("(")[0]: call for call in calls}  # one for each library
        return replace(self, body="\n".join([*latest.values(), self.body]))


@dataclass
class Assignment:
    name: str  # what it would be called as an exercise
    title: str
    task: str
    reference: str  # with marks around the solution, if the original had them
    pieces: list[str] = field(default_factory=list)  # the reference's cells, if it has marks
    stub: str = ""  # if the author wrote one
    cells: list[tuple[str, str]] = field(default_factory=list)  # kind and text, for a notebook
    cases: list[Case] = field(default_factory=list)
    manual: list[ManualItem] = field(default_factory=list)
    provided: Files = field(default_factory=dict)  # for students and their code
    illustrations: Files = field(default_factory=dict)  # for the task
    private: Files = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def add_case(self, case: Case) -> None:
        """Gives the case a name that pytest collects and no other case has."""
        words = re.sub(r"\W+", "_", case.name, flags=re.ASCII)
        name = "test_" + re.sub(r"^test(_|(?![a-z]))", "", words)
        case.name = unused(name, {other.name for other in self.cases})
        self.cases.append(case)

    def add_manual(self, id: str, title: str, points: float) -> str:
        id = unused(re.sub(r"^\W|[^\w.-]", "_", id) or "_", {item.id for item in self.manual})
        self.manual.append(ManualItem(id, title, points))
        return id


def unused(name: str, taken: set[str]) -> str:
    """`name`, with a number after it if it is taken."""
    candidate, number = name, 1
    while candidate in taken:
        number += 1
        candidate = f"{name}_{number}"
    return candidate


def name_of(path: Path) -> str:
    """A file's or a folder's name, as far as an id can hold it."""
    name = path.stem if path.is_file() else path.resolve().name
    return re.sub(r"[^a-z0-9_]+", "-", name.lower()).strip("-_")
