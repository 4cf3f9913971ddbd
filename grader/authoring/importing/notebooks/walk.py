"""Goes through a notebook in order, and keeps track of which names are the student's."""

import ast
import re
from collections.abc import Sequence
from dataclasses import replace

from grader.authoring.importing.assignment import Assignment, Case
from grader.authoring.importing.notebooks.nose import Nose
from grader.authoring.importing.python.assertions import holds_assertion
from grader.authoring.importing.python.context import (
    ALWAYS,
    RANDOM,
    READS_FILES,
    SEED,
    Statement,
    needed,
)
from grader.authoring.importing.python.editing import Code
from grader.authoring.importing.python.names import STUDENT, needs, renamed, with_student_free
from grader.core.errors import UsageError
from grader.course.master_notebook import Cell
from grader.course.solution_marks import (
    bound_names,
    has_solution_block,
    lines_of,
    regions,
    solution_lines,
    without_regions,
)

_GRADERS_OWN = re.compile(r"(from|import) (otter|nose|nbgrader)\b|grader( = otter\.|\.\w+\()")
_ANSWER_HERE = "*Your answer here.*"
_NOT_FOR_STUDENTS = ("solution", "hidden test", "mark scheme", "ignore")


class Walk:
    """Given code is copied into the checks where it can be, so that no answer can change it."""

    def __init__(self, assignment: Assignment, cells: list[Cell]) -> None:
        self.assignment = assignment
        self.heading = ""  # the last one in the text so far
        self._context: list[Statement] = []
        self._students: set[str] = set()  # the names whose present values are the student's
        self._definitions: set[str] = set()  # those of them that are functions or classes
        self._modules: set[str] = set()
        self._nose = Nose()
        self._later = [cell for cell in cells if cell.kind == "code"]
        self._from_tests: list[Statement] = []  # what visible tests have set, as written

    def add_text(self, cell: Cell) -> None:
        """A Markdown cell, as students see it."""
        text = without_regions(cell.text, cell.place, _NOT_FOR_STUDENTS, _ANSWER_HERE)
        is_partly_shown = cell.nbgrader and has_solution_block(cell.text, cell.place)
        if cell.role == "solution" and not is_partly_shown:
            text = _ANSWER_HERE
        if text.strip():
            self.assignment.cells.append(("markdown", text))
        for heading in re.findall(r"(?m)^#+ +(\S.*)", text):
            self.heading = heading.strip(" #*")

    def add_code(self, cell: Cell) -> None:
        """A cell that is no test. It goes into the reference, and cleared into the stub."""
        self._pass(cell)
        if any(region.kind == "hidden test" for region in regions(cell.text, cell.place)):
            self.assignment.notes.append(
                f"{cell.place} is no test cell. Its hidden part was left out."
            )
        text = without_regions(cell.marked_python, cell.place, ("hidden test", "ignore"))
        try:
            code = Code(text)
        except SyntaxError as error:
            self._skip(cell, error)
            return
        marked = solution_lines(text, cell.place)
        for node in code.tree.body:
            self._follow(code, node, cell, bool(marked & lines_of(node)) or cell.role != "given")
        self._add_piece(_without_graders_own(code))

    def add_test(self, cell: Cell, case: Case, parts: Sequence[str] = ()) -> None:
        """The case's body, or each of its independent `parts`, is in the notebook's own names."""
        self._pass(cell)
        self.assignment.add_case(case)
        case.context = list(self._context)
        try:
            codes = [Code(self._plain(text)) for text in parts or [case.body]]
        except SyntaxError as error:
            case.obstacle = f"It is not Python: {error.msg}, line {error.lineno}."
            return
        wanted = {name for code in codes for name in needs(code.tree.body)}
        own = {name for code in codes for name in _set_or_deleted(code.tree)}
        case.body = "\n".join(map(self._qualified, codes))
        case.in_worker = bool(self._definitions & self._students & own)
        case.hidden |= any(statement.is_hidden for statement in needed(case.context, wanted))
        if changed := sorted(wanted & self._students & self._set_later()):
            case.obstacle = (
                f"A later cell gives `{changed[0]}` another value, and a check sees only the "
                "last one. Give each question's variable a name of its own."
            )

    def remember(self, text: str, is_hidden: bool) -> None:
        """What a test sets stays set for the cells after it."""
        try:
            code = Code(self._plain(text))
        except SyntaxError:
            return
        patched = self._definitions & self._students
        for node in code.tree.body:
            if not patched & _set_or_deleted(node):
                self._keep(code.statement(node), is_hidden)
                if not is_hidden:
                    self._from_tests.append(self._statement(code.statement(node)))

    def _pass(self, cell: Cell) -> None:
        if cell in self._later:
            self._later = self._later[self._later.index(cell) + 1 :]

    def _set_later(self) -> set[str]:
        """The names that cells after this one set, in the notebook that a student hands in."""
        names: set[str] = set()
        for cell in self._later:
            if cell.role != "test" or cell.nbgrader:
                visible = without_regions(cell.python, cell.place, ("hidden test", "ignore"))
                names |= _top_level_names(visible)
        return names

    def _skip(self, cell: Cell, error: SyntaxError) -> None:
        problem = f"{cell.place}, line {error.lineno} is not Python: {error.msg}."
        if cell.role == "solution" or solution_lines(cell.text, cell.place):
            raise UsageError(problem)
        self.assignment.notes.append(f"{problem} The cell was left out.")

    def _add_piece(self, text: str) -> None:
        """Adds a cell to the reference, after whatever it needs of a test above it."""
        wanted = needs(ast.parse(text).body)
        for statement in needed(self._from_tests, wanted):
            self._add_shown_code(statement.text)
            self._from_tests.remove(statement)
        rebound = _top_level_names(text)
        self._from_tests = [s for s in self._from_tests if not s.binds & rebound]
        if text.strip():
            self._add_shown_code(text)

    def _add_shown_code(self, text: str) -> None:
        self.assignment.pieces.append(text)
        self.assignment.cells.append(("code", text))

    def _follow(self, code: Code, node: ast.stmt, cell: Cell, is_answer: bool) -> None:
        text = self._plain(code.statement(node))
        if not ast.parse(text).body:
            return
        statement = self._statement(text)
        if statement.is_import:
            self._keep(text, is_hidden=False)
        elif is_answer or self._needs_the_students_run(statement, cell):
            own = statement.binds - {SEED, ALWAYS}
            self._students |= own
            self._definitions -= own
            self._definitions |= own if statement.is_definition else set()
        else:
            self._keep(text, is_hidden=False)

    def _needs_the_students_run(self, statement: Statement, cell: Cell) -> bool:
        """Whether a check should take the value that a given statement had in the answer."""
        if statement.binds & self._students and not set(bound_names(statement.node)):
            return True  # it changes something of the student's
        if statement.binds & self._set_later() or not set(bound_names(statement.node)):
            return False
        if isinstance(statement.node, ast.FunctionDef):
            is_trusted = cell.nbgrader.get("locked") or holds_assertion(statement.node)
            return not is_trusted and bool(statement.reads & self._ever_students())
        if statement.is_definition:
            return bool(statement.reads & self._ever_students())
        is_free = not (cell.nbgrader.get("locked") or _is_constant(statement.node))
        if is_free and any(map(self._is_in_a_later_answer, statement.binds)):
            return True  # the answer may change it in place
        steps = "\n".join(s.text for s in [*needed(self._context, statement.reads), statement])
        steps = re.sub(r"(?m)^(import|from) .*", "", steps)
        reads_files = READS_FILES.search(steps) and not cell.nbgrader.get("locked")
        is_repeatable = not (RANDOM.search(steps) or reads_files)
        return bool(statement.reads & self._students) or f"{STUDENT}." in steps or not is_repeatable

    def _is_in_a_later_answer(self, name: str) -> bool:
        answers = (cell.text for cell in self._later if cell.role == "solution")
        return any(re.search(rf"(?<![.\w]){re.escape(name)}\b", text) for text in answers)

    def _ever_students(self) -> set[str]:
        """The student's names, with those that a function called later will find."""
        known = {name for statement in self._context for name in statement.binds}
        later = (_top_level_names(c.python) for c in self._later if c.role == "solution")
        return self._students.union(*(names - known for names in later))

    def _keep(self, text: str, is_hidden: bool) -> None:
        """Makes a statement part of the code that checks can copy."""
        original = self._statement(text)
        if original.is_import:
            self._modules |= original.binds
        students = self._ever_students() if original.is_definition else self._students
        code = Code(text)
        for node in (new := Code(self._qualified(code, students))).tree.body:
            statement = self._statement(new.statement(node))
            is_shared = statement.is_import or statement.is_definition or _is_constant(node)
            self._context.append(replace(statement, is_shared=is_shared, is_hidden=is_hidden))
        self._students -= set(bound_names(original.node))

    def _statement(self, text: str) -> Statement:
        return Statement(text, modules=frozenset({STUDENT, *self._modules}))

    def _qualified(self, code: Code, students: set[str] | None = None) -> str:
        """The code with `student.` before each name of the student's."""
        students = students or self._students
        own = _set_or_deleted(code.tree) - self._definitions
        new_names = {name: _of_student(name) for name in students - own}
        # A variable that the code reads and then sets again starts as the student's.
        start = [f"{n} = {_of_student(n)}" for n in sorted(own & students & needs(code.tree.body))]
        return "\n".join([*start, renamed(code.text, new_names)])

    def _plain(self, text: str) -> str:
        """The code as it can stand in a file of checks."""
        return self._nose.removed(renamed(with_student_free(text), {"__name__": '"__main__"'}))


def _of_student(name: str) -> str:
    return f"{STUDENT}.{STUDENT if name == f'{STUDENT}_' else name}"


def _set_or_deleted(node: ast.AST) -> set[str]:
    deleted = (part for part in ast.walk(node) if isinstance(part, ast.Delete))
    targets = {ast.unparse(target) for part in deleted for target in part.targets}
    return targets | set(bound_names(node))


def _top_level_names(text: str) -> set[str]:
    """The names that a cell leaves with another value. One that it deletes, it puts back."""
    try:
        tree = ast.parse(text)
    except SyntaxError:
        return set()
    restored = re.findall(r"\bdel (\w+)", text)
    statements = [node for node in tree.body if not isinstance(node, ast.Import | ast.ImportFrom)]
    return {name for node in statements for name in bound_names(node)}.difference(restored)


def _is_constant(node: ast.stmt) -> bool:
    return isinstance(node, ast.Assign) and isinstance(node.value, ast.Constant)


def _without_graders_own(code: Code) -> str:
    own = [node for node in code.tree.body if _GRADERS_OWN.match(code.of(node))]
    return code.replaced(dict.fromkeys(own, "")).strip("\n")
