"""A student's stored files, written out again for an appeal."""

from pathlib import Path

from grader.classroom.gradebook.grades import Grade
from grader.classroom.gradebook.store import Gradebook
from grader.core.errors import UsageError


def write_hand_in(book: Gradebook, grade: Grade, folder: Path) -> int:
    """Write the hand-in that counts into a new folder. Returns how many files it has."""
    attempt = grade.counted.attempt
    if not attempt.is_stored:
        raise UsageError("This work was graded before the gradebook stored files.")
    if attempt.hand_in is None:
        raise UsageError(f"Nothing was handed in for {grade.exercise}.")
    hand_in = book.hand_in(attempt.hand_in)
    if folder.exists() and any(folder.iterdir()):
        raise UsageError(f"{folder} is not empty. Give --to a new folder.")
    paths = {name: (folder / name).resolve() for name in hand_in.files}
    if not all(path.is_relative_to(folder.resolve()) for path in paths.values()):
        raise UsageError(f"A file of this hand-in has a name that leads outside {folder}.")
    for name, path in paths.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(book.content(hand_in.files[name]))
    return len(paths)
