"""Fills in one column of a grade sheet. A cell changes only for a settled grade."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime

from grader.classroom.export.rows import Rows
from grader.classroom.export.sheet import Column, Request, Sheet, number_in
from grader.classroom.gradebook.events import Upload, now
from grader.classroom.gradebook.grades import Grade, portion
from grader.classroom.gradebook.ledger import Ledger
from grader.classroom.gradebook.model import CANVAS, HandInId, Student
from grader.core.errors import UsageError
from grader.report.text import format_points

_OTHER_GRADE = "another grade is there, which we did not put there (--overwrite replaces it)"
_OTHER_GROUP = "in another group here (grade the download again, with this sheet as --roster)"


@dataclass
class ColumnChanges:
    """What became of each cell of a column."""

    title: str
    filled: int = 0
    same: int = 0
    changed: list[str] = field(default_factory=list)
    left: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))  # by reason
    served: dict[str, Student] = field(default_factory=dict)  # whose grade is in the sheet
    groups: set[str] = field(default_factory=set)  # which of those are groups
    to_list_in_full = (_OTHER_GRADE, _OTHER_GROUP)  # reasons that no other page shows


class ColumnFiller:
    """Writes one column, and records in the gradebook what it has put there."""

    def __init__(self, ledger: Ledger, sheet: Sheet, column: Column, request: Request) -> None:
        self._ledger, self._sheet, self._column, self._request = ledger, sheet, column, request
        self._heading = f"“{sheet.table.header[column.index].strip()}”"
        self.changes = ColumnChanges(f"{column.assignment.name} in the column {self._heading}")
        self._with_work: set[str] = set()
        self._hand_ins: set[HandInId] = set()
        for student in ledger.students:
            grades = self._grades(student)
            if not all(grade.is_missing for grade in grades):
                self._with_work.add(student.id)
            hand_ins = (each.attempt.hand_in for grade in grades for each in grade.attempts)
            self._hand_ins.update(filter(None, hand_ins))
        keys = {hand_in.account for hand_in in self._hand_ins}
        senders = {
            account.key: account for account in ledger.book.accounts() if account.key in keys
        }
        self._rows = Rows(sheet, ledger.students, senders)
        self._unplaced = [
            student
            for student in ledger.students
            if student.id in self._with_work and student.id not in self._rows.placed
        ]
        self.changes.groups = self._rows.groups
        self._why_no_zeros = self._doubt_about_missing()

    def _grades(self, student: Student) -> list[Grade]:
        standing = self._ledger.standing(student)
        return [standing.grade(exercise) for exercise in self._column.assignment.exercises]

    def _doubt_about_missing(self) -> str:
        """Work that is not plainly anyone's may be that of someone who seems to be missing."""
        for student in self._unplaced:
            is_enrolled = student.on_roster and self._ledger.batch.roster
            has_left = any(own.platform == CANVAS and own.id.isdigit() for own in student.accounts)
            if not (is_enrolled or has_left or self._was_looked_at(student)):
                return (
                    f"missing, while the work of {student.label} has found no row (add that id to "
                    "the roster, or set its score with `grade adjust`)"
                )
        for student, name in self._rows.other_names:
            if not self._was_looked_at(student):
                return (
                    f"missing, while {name} may be a group (give `grade batch` a roster with "
                    f"groups, or if it is none, set the score of {student.id} with `grade adjust`)"
                )
        rules = self._ledger.rules
        for who in self._ledger.unknown_extensions:
            ends = map(rules.extensions[who].get, self._column.assignment.exercises)
            if any(end and self._still_runs(end) for end in ends):
                return (
                    f"missing, while the extension for {who} runs and matches no student (correct "
                    "it in course.yaml, or add that id to the roster)"
                )
        return ""

    def _was_looked_at(self, student: Student) -> bool:
        return any(grade.is_manual for grade in self._grades(student))

    def _still_runs(self, due: datetime) -> bool:
        return now() <= due + self._ledger.rules.grace

    def _is_in_another_group(self, row: int, student: Student) -> bool:
        """Whether the sheet disagrees with the roster by which the groups' work was shared out."""
        own = {each.account for each in student.group_work if each in self._hand_ins}
        return any((row in rows) != (key in own) for key, rows in self._rows.members.items())

    def fill(self) -> ColumnChanges:
        left = self.changes.left
        for row, person in enumerate(self._rows.people):
            claims = self._rows.claims.get(row, [])
            claims = [student for student in claims if student.id in self._with_work] or claims[:1]
            if len(claims) == 1:
                self._fill_cell(row, claims[0])
            elif claims:
                labels = " and ".join(student.label for student in claims)
                left["one row for several hand-ins (a roster can join them)"].append(labels)
            elif self._sheet.own_ids[row].strip():
                name = person.name or self._sheet.own_ids[row]
                left["not in the gradebook (a roster adds who handed in nothing)"].append(name)
        for student in self._unplaced:
            left["no row of their own in the sheet"].append(student.label)
        return self.changes

    def _fill_cell(self, row: int, student: Student) -> None:
        cells, changes = self._sheet.table.rows[row], self.changes
        old = cells[self._column.index].strip()
        grades = self._grades(student)
        label = self._label(row, student)
        reason = self._why_unsettled(grades)
        if self._is_in_another_group(row, student) and not self._was_looked_at(student):
            reason = _OTHER_GROUP
        if old.upper() in ("EX", "N/A"):
            reason = "excused or not assigned"
        if reason:
            changes.left[reason].append(label if number_in(old) is None else f"{label} has {old}")
            return
        value, new = self._value(grades, self._column.maxima[row])
        cell = f"{self._sheet.platform}/{self._column.id}/{self._sheet.own_ids[row].strip()}"
        ours = self._uploaded(student, cell)
        old_value = number_in(old)
        # No zero for missing work replaces a grade that someone has given there.
        may_overwrite = self._request.overwrite and student.id in self._with_work
        if old in ("", "-"):
            changes.filled += 1
        elif old_value == value:
            changes.same += 1
            new = cells[self._column.index]
        elif old_value in ours or may_overwrite:
            changes.changed.append(f"{label}: {old} -> {new}")
        elif student.id in self._with_work:
            changes.left[_OTHER_GRADE].append(f"{label} has {old}, ours is {new}")
            return
        else:
            changes.left["missing here, but graded there already"].append(f"{label} has {old}")
            return
        cells[self._column.index] = new
        changes.served[student.id] = student
        if value not in ours:
            self._ledger.book.add(student.key, Upload(cell=cell, value=value))

    def _label(self, row: int, student: Student) -> str:
        name = self._rows.people[row].name
        is_group = student.id in self._rows.groups
        own_id = self._sheet.own_ids[row] if is_group else student.id
        return f"{name} ({own_id})" if name else student.label

    def _uploaded(self, student: Student, cell: str) -> set[float]:
        """Every value that an export has had for a cell. Any of those files may have been used."""
        keys = {own.key for own in student.accounts} | {own.account for own in student.group_work}
        uploads = (filed.event for key in keys for filed in self._ledger.book.events(key, Upload))
        return {upload.value for upload in uploads if upload.cell == cell}

    def _why_unsettled(self, grades: Sequence[Grade]) -> str:
        if any(grade.doubts for grade in grades):
            return "held (`grade accept` lists them)"
        if any(grade.final_score is None for grade in grades):
            return "ungraded"
        unseen = [g for g in grades if not (g.is_manual or g.counted.attempt.is_seen)]
        unseen = [grade for grade in unseen if not grade.final_score]
        if not unseen:
            return ""
        for grade in unseen:
            if grade.due and self._still_runs(grade.due):
                what = "the extension" if grade.extension else "the time to hand in"
                return f"missing, while {what} still runs"
        if self._request.zero_missing:
            return self._why_no_zeros
        exercises = ", ".join(grade.exercise for grade in unseen)
        if all(grade.is_missing for grade in unseen):
            return f"missing {exercises} (--zero-missing counts it as 0)"
        return f"no code could be read for {exercises} (--zero-missing counts it as 0)"

    def _value(self, grades: Sequence[Grade], stated: str) -> tuple[float, str]:
        """Out of the sheet's maximum, and also as text with the sheet's decimal mark."""
        assignment = self._column.assignment
        total, ours = assignment.total(grades)
        maximum = number_in(stated) if stated.strip() else ours
        if maximum is None:
            raise UsageError(f"The maximum of {self._heading}, {stated!r}, is not a plain number.")
        if maximum != ours and not assignment.weights:
            self._require_scaling(maximum, ours)
        value = portion(total, maximum, ours)
        mark = "," if re.search(r",\d+\s*$", stated) else "."
        return value, f"{value:.2f}".replace(".", mark)

    def _require_scaling(self, theirs: float, ours: float) -> None:
        assignment = self._column.assignment
        stated = f"{self._heading} is out of {format_points(theirs)}"
        if assignment.is_assumed:
            raise UsageError(
                f"Which exercises does this assignment hold? {stated}, and {assignment.name} is "
                f"out of {format_points(ours)}. Name each with --exercise, or list them under "
                "`assignments` in course.yaml."
            )
        if not (self._request.scale and ours):
            raise UsageError(
                f"{stated}, and the grades are out of {format_points(ours)}. Change it there and "
                "download the sheet again, or give --scale."
            )
