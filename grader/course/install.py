"""Puts a course's files into a folder, and never touches a file that someone has edited there."""

from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from grader.core.errors import UsageError
from grader.course.course import Course, enclosing_root, load_course
from grader.course.exercise import PRACTICE_KEY
from grader.course.files import Files, write_whole
from grader.course.receipt import RECEIPT, Receipt, digest, read_receipt


@dataclass
class Changes:
    added: list[str] = field(default_factory=list)
    updated: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    kept: list[str] = field(default_factory=list)  # edited there, so left as they are
    outdated: list[str] = field(default_factory=list)  # of those, what the course has changed too


def verify_target(target: Path, course: Course, builtin: bool, for_students: bool) -> None:
    """Refuses a folder in which this course would mix with another, or with solutions."""
    place = target.resolve()
    if not next(path for path in (place, *place.parents) if path.exists()).is_dir():
        raise UsageError(f"{target} cannot be a folder: a file is in its way.")
    if place == course.root:
        raise UsageError(
            f"{target} is the course itself. Name another folder, or give the course to copy "
            "from with --course."
        )
    if any(place.is_relative_to(course.root / part) for part in ("exercises", "solutions")):
        raise UsageError(f"{target} lies among the course's own files. Name another folder.")
    if for_students and (place / "solutions").exists():
        raise UsageError(f"{target / 'solutions'} exists, so this is no folder for students.")
    if enclosing_root(place) == place:
        title, receipt = load_course(place).manifest.title, read_receipt(place)
        if title != course.manifest.title or (receipt and receipt.builtin != builtin):
            raise UsageError(
                f"{target} holds a copy of another course, {title!r}. Name another folder, or "
                "give the course that it came from with --course."
            )


def install(files: Files, target: Path, builtin: bool) -> Changes:
    receipt = read_receipt(target)
    before = receipt.files if receipt else {}
    after = {name: digest(content) for name, content in files.items()}
    changes = Changes()
    for name, content in files.items():
        path = target / name
        found = _digest_of(path)
        if found == after[name] and (path.name != PRACTICE_KEY or path.read_bytes() == content):
            continue
        if found is None or found == before.get(name) or path.name == PRACTICE_KEY:
            write_whole(path, content)
            (changes.updated if found else changes.added).append(name)
        else:
            changes.kept.append(name)
            if before.get(name) not in (None, after[name]):
                changes.outdated.append(name)
    for name in sorted(before.keys() - files.keys()):
        path = target / name
        # The receipt may come from someone else, so it cannot point outside the exercises.
        is_inside = path.resolve().is_relative_to(target.resolve() / "exercises")
        if is_inside and _digest_of(path) == before[name]:
            path.unlink()
            changes.removed.append(name)
    write_whole(
        target / RECEIPT, msgspec.json.format(msgspec.json.encode(Receipt(1, builtin, after)))
    )
    return changes


def _digest_of(path: Path) -> str | None:
    """None if nothing is there. What is there, but is no plain file, equals no digest."""
    if path.is_symlink():
        return "a link"
    try:
        return digest(path.read_bytes())
    except FileNotFoundError:
        return None
    except OSError:
        return "unreadable"
