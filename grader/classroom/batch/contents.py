"""What the files of each hand-in define. It is worked out once, and kept in the gradebook."""

from grader.classroom.gradebook.events import Received
from grader.classroom.gradebook.store import Gradebook, digest
from grader.core.codec import from_msgpack, to_msgpack
from grader.core.submission import Submission
from grader.course.course import Course
from grader.course.fingerprint import software_digest
from grader.intake.contents import Contents
from grader.intake.sorting import Sorter


class StoredContents:
    def __init__(self, book: Gradebook, course: Course) -> None:
        self._book = book
        self.sorter = Sorter(course.exercises)
        required = {exercise.id: sorted(exercise.signatures) for exercise in course.exercises}
        self.stamp = digest(required, software_digest())

    def of(self, hand_in: Received, arriving: Submission | None = None) -> Contents:
        """`arriving` has its files if they come from a download. They are then stored."""
        name = f"contents/{digest(hand_in.files, hand_in.answer, hand_in.notes)}"
        known = self._book.memo(name, self.stamp)
        if known:
            return from_msgpack(known, Contents)
        submission = arriving or self._book.submission(hand_in, hand_in.files)
        contents = self.sorter.contents(submission)
        with self._book.transaction():
            for path, data in submission.files.items():
                self._book.keep(data, hand_in.files[path])
            self._book.note(name, self.stamp, to_msgpack(contents))
        return contents
