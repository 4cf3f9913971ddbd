"""All that a gradebook has recorded about one student."""

from collections import defaultdict

from msgspec.structs import replace

from grader.classroom.gradebook.events import Acceptance, Adjustment, Entry, Plan, Result
from grader.classroom.gradebook.model import Student
from grader.classroom.gradebook.store import Gradebook

_KINDS = (Plan, Result, Adjustment, Acceptance, Entry)


class History:
    def __init__(self, book: Gradebook, student: Student) -> None:
        self.plan = Plan(stamp="", attempts={})
        self.results: dict[str, Result] = {}  # the latest for each attempt's key
        self.adjustments: dict[str, list[Adjustment]] = defaultdict(list)  # these by exercise
        self.acceptances: dict[str, list[Acceptance]] = defaultdict(list)
        self.entries: dict[str, list[tuple[int, Entry]]] = defaultdict(list)  # with their ids

        filed = [each for own in student.accounts for each in book.events(own.key, *_KINDS)]
        groups = {hand_in.account for hand_in in student.group_work}
        filed += [each for group in groups for each in book.events(group, Adjustment)]
        adjustments = []
        for number, account, event in sorted(filed):
            if isinstance(event, Plan):
                self.plan = event
            elif isinstance(event, Result):
                self.results[event.key] = event
            elif isinstance(event, Entry):
                self.entries[event.exercise].append((number, event))
            elif isinstance(event, Adjustment):
                adjustments.append((account, event))
            else:
                self.acceptances[event.exercise].append(event)
        # A group can be adjusted before a roster has said who is in it. That holds for its work.
        for account, adjustment in adjustments:
            if account not in groups or account in self._senders(adjustment.exercise):
                self.adjustments[adjustment.exercise].append(adjustment)

    def _senders(self, exercise: str) -> set[str]:
        attempts = self.plan.attempts.get(exercise, ())
        return {attempt.hand_in.account for attempt in attempts if attempt.hand_in}

    def adjustment(self, exercise: str) -> Adjustment | None:
        """The one in force."""
        current = None
        for change in self.adjustments[exercise]:
            if change.is_comment_only and current and current.score is not None:
                current = replace(current, comment=change.comment)
            elif change.score is not None or change.comment:
                current = change
            else:
                current = None
        return current

    def accepted(self, result: Result, work: str) -> set[str]:
        """The names of the doubts about this result that a person has settled."""
        return {
            name
            for acceptance in self.acceptances[result.exercise]
            if (acceptance.work, acceptance.score) == (work, result.score)
            for name in acceptance.doubts
        }
