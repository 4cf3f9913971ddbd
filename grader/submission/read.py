"""A file, a folder or a zip, read into memory."""

from pathlib import Path

from grader.errors import Unreadable, UsageError
from grader.submission.model import Submission


def read_submission(path: Path) -> Submission:
    if not path.exists():
        raise UsageError(f"{path} does not exist.")
    if not path.is_file():
        raise Unreadable(f"{path} is not a plain file.")
    return Submission({path.name: path.read_bytes()}, path.name)
