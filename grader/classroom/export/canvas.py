"""Canvas's gradebook CSV."""

import re
from collections.abc import Sequence

from grader.classroom.export import assignments
from grader.classroom.export.assignments import Assignment, sum_of
from grader.classroom.export.sheet import Column, Request, Sheet
from grader.classroom.gradebook.ledger import Ledger
from grader.classroom.gradebook.model import CANVAS
from grader.classroom.sheets.table import Table, heading, read_table
from grader.core.errors import UsageError

_ASSIGNMENT = re.compile(r"(?s)\s*(?P<title>.*?) *[(（](?P<id>\d+)[)）]\s*")


def read_canvas_sheet(ledger: Ledger, request: Request) -> Sheet:
    expected = "the columns ID and Section. Export it from Canvas's gradebook"
    table = read_table(
        request.sheet, lambda row: {"id", "section"} <= set(row), expected, request.encoding
    )
    id_column = table.column("id") or 0
    # It is the only row without an id that has a label, in whatever language.
    label = table.column("student", "last name") or 0
    points = next((r for r in table.rows if r[label].strip() and not r[id_column].strip()), None)
    chooser = _ColumnChooser(table, ledger)
    columns = []
    for index, assignment in chooser.choose(request).items():
        found = _ASSIGNMENT.fullmatch(table.header[index])
        own_id = found["id"] if found else heading(table.header[index])
        maxima = [points[index] if points else ""] * len(table.rows)
        columns.append(Column(index, own_id, assignment, maxima))
    separator = table.separator if table.separator in ",;" else ","
    ids = [row[id_column] for row in table.rows]
    return Sheet(CANVAS, table, separator, ids, columns, chooser.notes)


class _ColumnChooser:
    def __init__(self, table: Table, ledger: Ledger) -> None:
        self._table = table
        self._ledger = ledger
        matches = enumerate(map(_ASSIGNMENT.fullmatch, table.header))
        self._found = {index: found for index, found in matches if found}
        self._titles = {index: found["title"] for index, found in self._found.items()}
        self.notes: list[str] = []

    def choose(self, request: Request) -> dict[int, Assignment]:
        if request.column:
            index = self._named(request.column)
            title = self._titles.get(index, request.column)
            if request.exercises:
                return {index: sum_of(request.exercises)}
            return {index: request.assignment or assignments.only_assignment(self._ledger, title)}
        if request.assignment:
            return {self._named(request.assignment.name): request.assignment}
        exercises = list(request.exercises or self._ledger.batch.exercises)
        columns = {} if request.exercises else self._for_assignments()
        covered = {exercise for each in columns.values() for exercise in each.exercises}
        for index, own in self._for_exercises(exercises).items():
            if index not in columns:
                columns[index] = sum_of(own)
                covered.update(own)
        lacking = " + ".join(exercise for exercise in exercises if exercise not in covered)
        if not columns or (lacking and request.exercises):
            return self._only_column(exercises, is_assumed=not request.exercises)
        if lacking:
            self.notes.append(f"No one column is plainly for {lacking}. Name one with --column.")
        return columns

    def _for_assignments(self) -> dict[int, Assignment]:
        columns = {}
        for assignment in assignments.graded_assignments(self._ledger):
            name = heading(assignment.name)
            own = [index for index, title in self._titles.items() if heading(title) == name]
            absent = ", ".join(assignments.missing_exercises(self._ledger, assignment))
            if own and absent:
                self.notes.append(f"“{assignment.name}” is left out: {absent} is not graded yet.")
            elif len(own) == 1:
                columns[own[0]] = assignment
        return columns

    def _for_exercises(self, exercises: Sequence[str]) -> dict[int, list[str]]:
        homeworks = {heading(each.name) for each in assignments.assignments_of(self._ledger.course)}
        titles = {i: title for i, title in self._titles.items() if heading(title) not in homeworks}
        columns: dict[int, list[str]] = {}
        for exercise in exercises:
            title = self._ledger.batch.exercises[exercise]
            own = [index for index in titles if _names(titles[index], exercise, title)]
            if len(own) == 1:
                columns.setdefault(own[0], []).append(exercise)
        return columns

    def _only_column(self, exercises: Sequence[str], is_assumed: bool) -> dict[int, Assignment]:
        """The only assignment will do, unless its number says that it is another one."""
        numbers = _numbers(exercises[0]) if len(exercises) == 1 else set()
        for index, title in self._titles.items():
            if len(self._titles) == 1 and _numbers(title) <= numbers:
                if is_assumed:
                    return {index: assignments.only_assignment(self._ledger, title)}
                return {index: sum_of(exercises)}
        raise self._no_column(" + ".join(exercises))

    def _named(self, wanted: str) -> int:
        chosen = []
        for index, cell in enumerate(self._table.header):
            names = (cell, *self._found[index].groups()) if index in self._found else (cell,)
            if heading(wanted) in map(heading, names):
                chosen.append(index)
        if len(chosen) != 1:
            raise self._no_column(f"“{wanted}”")
        return chosen[0]

    def _no_column(self, meant: str) -> UsageError:
        header = self._table.header
        offer = ", ".join(f"“{header[index].strip()}”" for index in self._titles) or "no assignment"
        problem = f"No one column is plainly for {meant}. {self._table.path} has {offer}."
        return UsageError(" ".join([problem, "Name one with --column.", *self.notes]))


def _numbers(text: str) -> set[int]:
    return {int(digits) for digits in re.findall(r"\d{1,9}", text)}


def _names(title: str, exercise: str, exercise_title: str) -> bool:
    words = re.findall(r"(?i)(?<![a-z])([a-z]+?)(?:ercise)?[ _#-]*0*(\d+)", title)
    plain = re.sub(r"(?<!\d)0+(?=\d)", "", exercise.casefold())
    ids = {letters.casefold() + number for letters, number in words}
    return plain in ids or heading(title) in (heading(exercise), heading(exercise_title))
