"""What one person or group handed in at one time, as it lies in a download."""

from dataclasses import dataclass, field
from datetime import datetime

from msgspec.structs import replace

from grader.classroom.gradebook.model import Account
from grader.core.submission import Submission
from grader.intake.read import read_parts
from grader.intake.tree import Item

TIMESTAMP = "timestamp.txt"  # nbgrader's, in each assignment's folder


@dataclass(slots=True)
class HandIn:
    account: Account
    # By the name that the student gave. A folder under "" stands for its contents.
    parts: list[tuple[str, Item]] = field(default_factory=list)
    times: dict[str, datetime] = field(default_factory=dict)  # by top folder; "" is for all
    marked_late: bool = False
    upload: str = ""  # the name under which the platform takes feedback on it

    def read(self) -> Submission:
        submission = read_parts(self.parts)
        stamps = {f"{folder}/{TIMESTAMP}" for folder in self.times}
        files = {path: data for path, data in submission.files.items() if path not in stamps}
        return replace(submission, files=files)
