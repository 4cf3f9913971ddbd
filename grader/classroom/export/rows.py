"""Whose each row of a platform's grade sheet is."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from grader.classroom.export.sheet import Sheet
from grader.classroom.gradebook.groups import find_groups
from grader.classroom.gradebook.model import CANVAS, MOODLE, ROSTER, Account, Student
from grader.classroom.gradebook.people import index_of, match, may_be, names_agree, plain_id
from grader.classroom.sheets.roster import people_in
from grader.core.errors import UsageError


class Rows:
    """`senders` are the accounts, by key, that have work for the column to be filled."""

    def __init__(
        self, sheet: Sheet, students: Sequence[Student], senders: Mapping[str, Account]
    ) -> None:
        self._platform = sheet.platform
        self._own_ids = sheet.own_ids
        self._senders = senders
        self.people = people_in(sheet.table)
        self.claims: dict[int, list[Student]] = defaultdict(list)  # several are a conflict
        self.placed: set[str] = set()
        self.groups: set[str] = set()  # the ids of those "students" who are groups here
        # Those whose work in Canvas came under another name than their own, with that name.
        self.other_names: list[tuple[Student, str]] = []
        # The rows of each group, by its key, that a roster has already given members.
        self.members = find_groups(list(senders.values()), self.people)

        for student in students:
            for account in student.accounts:
                for row in self.members.pop(account.key, ()):
                    self._claim(row, student)
                    self.groups.add(student.id)
        self._by_own_id(self._unplaced(students))
        from_here = {s.id for s in students if any(map(self._is_from_here, s.accounts))}
        is_right_sheet = not from_here or not from_here.isdisjoint(self.placed)
        others = [student for student in students if student.id not in from_here]
        if self._platform == MOODLE:
            self._by_participant(self._unplaced(others))
        self._by_other_ids(self._unplaced(others))
        if not (self.placed and is_right_sheet):
            raise UsageError(
                f"Nobody who handed in this work is in {sheet.table.path}. Is it the sheet of the "
                "same assignment? `grade batch --roster` can link other ids to the download's."
            )

    def _unplaced(self, students: Sequence[Student]) -> list[Student]:
        return [student for student in students if student.id not in self.placed]

    def _is_from_here(self, account: Account) -> bool:
        """Canvas's ids hold in every assignment, and Moodle's in one."""
        is_current = account.key in self._senders or self._platform == CANVAS
        return account.platform == self._platform and is_current

    def _claim(self, row: int, student: Student) -> None:
        if student not in self.claims[row]:
            self.claims[row].append(student)
        self.placed.add(student.id)

    def _by_own_id(self, students: Sequence[Student]) -> None:
        rows_by_id = index_of([plain_id(own)] for own in self._own_ids)
        for student in students:
            for account in student.accounts:
                rows = rows_by_id.get(plain_id(account.id), set())
                if account.platform != self._platform or len(rows) != 1:
                    continue
                [row] = rows
                name = self.people[row].name
                if may_be(account, name):
                    self._claim(row, student)
                is_other_name = not names_agree(account.name, name)
                if account.platform == CANVAS and account.key in self._senders and is_other_name:
                    self.other_names.append((student, account.name))

    def _by_other_ids(self, students: Sequence[Student]) -> None:
        people = self.people
        if self._platform == MOODLE:
            # A participant's number holds in one assignment, and equals a student's by chance.
            people = [
                person._replace(ids=tuple("" if own == number else own for own in person.ids))
                for person, number in zip(people, self._own_ids, strict=True)
            ]
        accounts = []
        for student in students:
            has_moodle_id = any(own.platform == MOODLE for own in student.accounts)
            platform = MOODLE if has_moodle_id else ""
            accounts.append(Account(student.id, student.name, student.aliases, platform))
        for position, row in match(accounts, people, ids_work=bool(self.placed)).items():
            self._claim(row, students[position])

    def _by_participant(self, students: Sequence[Student]) -> None:
        """For those who have the number from a worksheet that served as the roster."""
        rows_by_id = index_of([own] for own in self._own_ids)
        for student in students:
            is_from_roster = all(account.platform == ROSTER for account in student.accounts)
            for own in (student.id, *student.aliases):
                for row in rows_by_id.get(own, ()):
                    name = self.people[row].name
                    is_named = bool(name and student.name)
                    is_anonymous = is_from_roster and not (name or student.name)
                    if is_anonymous or (is_named and names_agree(name, student.name)):
                        self._claim(row, student)
