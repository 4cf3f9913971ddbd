"""The layouts that learning platforms write. Each reader gives None for any other layout."""

import re
from collections import defaultdict
from datetime import tzinfo

from grader.classroom.download.gradescope import read_gradescope
from grader.classroom.download.model import Download, may_be_work
from grader.classroom.gradebook.model import Stray, Student
from grader.core.errors import Unreadable
from grader.intake.tree import Item

_CANVAS = re.compile(
    r"(?:(?P<early>LATE_)?anon_(?P<anonymous>[A-Za-z0-9]{5})|(?P<name>.*?)(?P<late>_(?i:late))?"
    r"_(?P<id>\d+))_(?:(?P<attachment>\d+)_(?P<file>.+)|(?P<typed>text|link)\.html)",
    re.DOTALL,
)
_CANVAS_CLASH = re.compile(r"-(?:[1-7]|[0-9a-f]{8}-[0-9a-f-]{27})(?=\.\w+$)")
_MOODLE = re.compile(
    r"(?P<folder>(?P<name>.*?)_(?P<id>\d*)_?assignsubmission_(?P<kind>[a-z]+))_?(?P<file>.*)",
    re.DOTALL,
)


def read_platform(folder: Item, entries: list[Item], zone: tzinfo | None) -> Download | None:
    return (
        read_gradescope(entries, zone)
        or _moodle(entries)
        or _canvas(entries)
        or _nbgrader(folder, entries, zone)
    )


def _canvas(entries: list[Item]) -> Download | None:
    download = Download("Canvas")
    uploads = defaultdict(list)
    others = 0
    for item in entries:
        if not item.is_folder and (found := _CANVAS.fullmatch(item.name)):
            uploads[found["id"] or found["anonymous"]].append((found, item))
        else:
            download.strays.append(Stray(item.path))
            others += may_be_work(item)
    # In names like alice_2026_03_ex03.py the numbers are no ids, as their repeats show.
    is_shared = any(len({found["name"] for found, _ in own}) > 1 for own in uploads.values())
    if is_shared or len(uploads) < max(others, 1):
        return None
    for student_id, own in uploads.items():
        first = own[0][0]
        student = Student(
            student_id,
            first["name"] or "",
            upload=f"{first.string[: first.start('file')]}feedback.html" if first["file"] else "",
            marked_late=any(found["late"] or found["early"] for found, _ in own),
        )
        names = [found["file"] or f"{found['typed']}.html" for found, _ in own]
        # Canvas renames a second upload of utils.py to utils-1.py, which breaks its import.
        originals = [_CANVAS_CLASH.sub("", name) for name in names]
        for name, original, (_, item) in zip(names, originals, own, strict=True):
            is_safe = len(own) > 1 and originals.count(original) == 1
            download.add(student, original if is_safe else name, item)
    return download


def _moodle(entries: list[Item]) -> Download | None:
    download = Download("Moodle")
    for item in entries:
        if found := _MOODLE.fullmatch(item.name):
            folder = f"{found['name']}_{found['id']}_assignsubmission_file"
            folder = item.name if item.is_folder and found["kind"] == "file" else folder
            name = found["name"].strip()
            student = Student(found["id"] or name, name, upload=f"{folder}/feedback.html")
            download.add(student, found["file"], item)
        else:
            download.strays.append(Stray(item.path))
    return download if download.hand_ins else None


def _nbgrader(folder: Item, entries: list[Item], zone: tzinfo | None) -> Download | None:
    """Elsewhere a timestamp.txt is the student's own word, and is not believed."""
    download = Download("nbgrader", zone)
    if folder.name != "submitted":
        inner = next((e for e in entries if e.is_folder and e.name == "submitted"), None)
        sample = [entry for entry in entries if entry.is_folder][:5]
        if inner:
            download.strays += [Stray(entry.path) for entry in entries if entry is not inner]
            entries = inner.children()
        elif len(sample) < 2 or not all(map(_timestamps, sample)):
            return None
    elif any(may_be_work(entry) and not entry.is_folder for entry in entries):
        return None
    for item in entries:
        if not (item.is_folder and may_be_work(item)):
            download.strays.append(Stray(item.path))
            continue
        hand_in = download.add(Student(item.name), "", item)
        for assignment, text in _timestamps(item).items():
            moment = download.read_time(text, f"{item.path}/{assignment}")
            download.set_time(hand_in, assignment, moment)
    return download if download.hand_ins else None


def _timestamps(student: Item) -> dict[str, str]:
    try:
        return {
            assignment.name: file.read()[:200].decode("utf-8-sig", "replace")
            for assignment in student.children()
            for file in assignment.children()
            if file.name == "timestamp.txt" and not file.is_folder
        }
    except Unreadable:
        return {}  # it is reported when the student's files are read
