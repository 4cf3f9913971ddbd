"""The layouts that learning platforms write. Each reader gives None for any other layout."""

import posixpath
import re
from collections import defaultdict
from datetime import tzinfo

from grader.classroom.download.gradescope import read_gradescope
from grader.classroom.download.model import TIMESTAMP, Download, may_be_work
from grader.classroom.gradebook.events import Stray
from grader.classroom.gradebook.model import CANVAS, MOODLE, Account
from grader.core.errors import Unreadable
from grader.core.source.paths import is_code, is_zip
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
    download = Download(CANVAS)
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
        account = Account(student_id, own[0][0]["name"] or "", platform=CANVAS)
        names = [found["file"] or f"{found['typed']}.html" for found, _ in own]
        # Canvas renames a second upload of utils.py to utils-1.py, which breaks its import.
        originals = [_CANVAS_CLASH.sub("", name) for name in names]
        for name, original, (_, item) in zip(names, originals, own, strict=True):
            is_safe = len(own) > 1 and originals.count(original) == 1
            hand_in = download.add(account, original if is_safe else name, item)
        hand_in.marked_late = any(found["late"] or found["early"] for found, _ in own)
        hand_in.upload = _canvas_upload([found for found, _ in own if found["file"]])
    return download


def _canvas_upload(files: list[re.Match[str]]) -> str:
    """Canvas names feedback after the file that it answers, so it must be of that file's type."""
    usable = [found for found in files if is_code(found["file"]) or is_zip(found["file"])]
    if not files:
        return ""
    chosen = (usable or files)[0]
    ending = posixpath.splitext(chosen["file"])[1]
    return f"{chosen.string[: chosen.start('file')]}feedback{ending}"


def _moodle(entries: list[Item]) -> Download | None:
    download = Download(MOODLE)
    matches = {item: _MOODLE.fullmatch(item.name) for item in entries}
    senders = {(found["id"], found["name"]) for found in matches.values() if found}
    # With anonymous marking everyone is called "Participant", in the site's language.
    is_anonymous = len(senders) > 2 and len({name for _, name in senders}) == 1
    for item, found in matches.items():
        if not found:
            download.strays.append(Stray(item.path))
            continue
        name = found["name"].strip()
        if found["id"] and (is_anonymous or name == "Participant"):
            name = ""
        account = Account(found["id"] or name, name, platform=MOODLE)
        folder = f"{found['name']}_{found['id']}_assignsubmission_file"
        if item.is_folder and found["kind"] == "file":
            folder = item.name
        hand_in = download.add(account, found["file"], item)
        hand_in.upload = hand_in.upload or f"{folder}/feedback.html"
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
        hand_in = download.add(Account(item.name), "", item)
        for assignment, text in _timestamps(item).items():
            moment = download.read_time(text, f"{item.path}/{assignment}")
            if moment:
                hand_in.times[assignment] = moment
    return download if download.hand_ins else None


def _timestamps(student: Item) -> dict[str, str]:
    try:
        return {
            assignment.name: file.read()[:200].decode("utf-8-sig", "replace")
            for assignment in student.children()
            for file in assignment.children()
            if file.name == TIMESTAMP and not file.is_folder
        }
    except Unreadable:
        return {}  # it is reported when the student's files are read
