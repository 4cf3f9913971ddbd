"""Whose each row of a platform's grade sheet is."""

from collections import defaultdict
from collections.abc import Sequence

from grader.classroom.gradebook.groups import find_groups
from grader.classroom.gradebook.model import CANVAS, MOODLE, ROSTER, Account, Person, Student
from grader.classroom.gradebook.people import index_of, match, may_be, names_agree, plain_id
from grader.classroom.sheets.roster import people_in
from grader.classroom.sheets.table import Table
from grader.core.errors import UsageError


class Rows:
    """`own_ids` has the platform's own id for each row. `senders` are the accounts with work."""

    def __init__(
        self,
        table: Table,
        platform: str,
        own_ids: Sequence[str],
        students: Sequence[Student],
        senders: set[str],
    ) -> None:
        self._platform = platform
        self._own_ids = own_ids
        self.people = people_in(table)
        self.claims: dict[int, list[Student]] = defaultdict(list)  # several are a conflict
        self.placed: set[str] = set()
        self.groups: set[str] = set()  # the ids of those "students" who are groups here
        self.unnamed_groups: list[Account] = []  # Canvas work whose name is not its sender's

        with_work = [a for s in students for a in s.accounts if a.key in senders]
        groups = find_groups(with_work, self.people)
        for student in students:
            for row in {row for own in student.accounts for row in groups.get(own.key, ())}:
                self._claim(row, student)
                self.groups.add(student.id)
        self._by_own_id([s for s in students if s.id not in self.placed], senders)
        from_here = [s for s in students if any(self._is_sender(a, senders) for a in s.accounts)]
        is_right_sheet = not from_here or any(s.id in self.placed for s in from_here)
        settled = self.placed | {student.id for student in from_here}
        self._by_other_ids([student for student in students if student.id not in settled])
        if not (self.placed and is_right_sheet):
            raise UsageError(
                f"Nobody who handed in this work is in {table.path}. Is it the sheet of the same "
                "assignment? `grade batch --roster` can link other ids to the download's."
            )

    def _is_sender(self, account: Account, senders: set[str]) -> bool:
        """Canvas's ids hold in every assignment, and Moodle's in one."""
        is_current = account.key in senders or self._platform == CANVAS
        return account.platform == self._platform and is_current

    def _claim(self, row: int, student: Student) -> None:
        if student not in self.claims[row]:
            self.claims[row].append(student)
        self.placed.add(student.id)

    def _by_own_id(self, students: Sequence[Student], senders: set[str]) -> None:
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
                if account.platform == CANVAS and account.key in senders and is_other_name:
                    self.unnamed_groups.append(account)

    def _by_other_ids(self, students: Sequence[Student]) -> None:
        people = self.people
        if self._platform == MOODLE:
            # A participant's number holds in one assignment, and equals a student's by chance.
            people = [
                person._replace(ids=tuple("" if own == number else own for own in person.ids))
                for person, number in zip(people, self._own_ids, strict=True)
            ]
            self._by_participant(students)
            students = [student for student in students if student.id not in self.placed]
        self._match(students, people)

    def _match(self, students: Sequence[Student], people: Sequence[Person]) -> None:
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
