"""What the files of each hand-in define. It is worked out once, and kept in the gradebook."""

from msgspec import Struct

from grader.classroom.gradebook.events import Received
from grader.classroom.gradebook.store import Gradebook, digest
from grader.core.codec import from_msgpack, to_msgpack
from grader.core.submission import Submission
from grader.course.course import Course
from grader.course.fingerprint import software_digest
from grader.intake.contents import Contents
from grader.intake.sorting import Sorter


class Description(Struct, array_like=True):
    worked_on: set[str]
    touched: set[str]


class StoredContents:
    def __init__(self, book: Gradebook, course: Course, sorter: Sorter) -> None:
        self._book = book
        self.sorter = sorter
        required = {exercise.id: sorted(exercise.signatures) for exercise in course.exercises}
        self.stamp = digest(required, software_digest())

    def store(self, hand_in: Received, submission: Submission) -> Description:
        """Keep its files, unless they are there already. Returns which exercises they are for."""
        name = _name(hand_in)
        known = self._book.memo(f"exercises/{name}", self.stamp)
        if known:
            return from_msgpack(known, Description)
        contents = self.sorter.contents(submission)
        description = Description(self.sorter.handed_in(contents), self.sorter.touched(contents))
        with self._book.transaction():
            for path, data in submission.files.items():
                self._book.keep(data, hand_in.files[path])
            self._book.note(f"contents/{name}", self.stamp, to_msgpack(contents))
            self._book.note(f"exercises/{name}", self.stamp, to_msgpack(description))
        return description

    def of(self, hand_in: Received) -> Contents:
        name = f"contents/{_name(hand_in)}"
        known = self._book.memo(name, self.stamp)
        if known:
            return from_msgpack(known, Contents)
        contents = self.sorter.contents(self._book.submission(hand_in, hand_in.files))
        self._book.note(name, self.stamp, to_msgpack(contents))
        return contents


def _name(hand_in: Received) -> str:
    return digest(hand_in.files, hand_in.answer, hand_in.notes)
