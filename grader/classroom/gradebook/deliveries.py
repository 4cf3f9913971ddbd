"""The downloads that a gradebook has been given, and which of them were taken back."""

from pathlib import Path

from grader.classroom.gradebook.events import Batch, Delivery
from grader.classroom.gradebook.store import CLASS, Gradebook
from grader.core.errors import UsageError
from grader.core.source.paths import printable


def download_name(path: Path) -> str:
    return printable(str(path.resolve()))


class Deliveries:
    def __init__(self, book: Gradebook, batch: Batch) -> None:
        self.all: list[Delivery] = [filed.event for filed in book.events(CLASS, Delivery)]
        self.standing = [each for each in self.all if each.number not in batch.taken_back]
        mistakes = [each for each in self.all if each.number in batch.taken_back]
        added = {hand_in for each in mistakes for hand_in in each.added}
        # The hand-ins that no longer count: those that only mistaken downloads hold.
        self.withdrawn = added.difference(*(each.hand_ins for each in self.standing))

    def earlier_version(self, name: str, contents: str) -> Delivery | None:
        """What the download at that path last held, or else the same class's files elsewhere."""
        here = [each for each in self.standing if each.download == name]
        copies = [e for e in self.standing if e.contents == contents and len(e.hand_ins) > 1]
        return next(reversed(here or copies), None)

    def named(self, text: str) -> Delivery:
        """By its path, or by its number where several came from one path."""
        name = download_name(Path(text))
        found = [each for each in self.all if each.download == name]
        found = found or [each for each in self.all if str(each.number) == text]
        standing = [each for each in found if each in self.standing]
        if found and len(standing) < 2:
            return (standing or found)[-1]
        problem = "Several downloads" if found else "No download"
        offer = "".join(f"\n  {_describe(each)}" for each in standing or self.standing)
        raise UsageError(f"{problem} came from {name}. Give --take-back a number.{offer}")


def _describe(delivery: Delivery) -> str:
    return (
        f"{delivery.number}: {delivery.download}, {delivery.made.astimezone():%Y-%m-%d %H:%M}, "
        f"{len(delivery.added):,} of its {len(delivery.hand_ins):,} hand-ins were new"
    )
