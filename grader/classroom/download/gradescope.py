"""Gradescope's "Export Submissions": numbered folders, and an index of whose they are."""

import re
from collections import defaultdict
from datetime import tzinfo
from typing import Any

import yaml
from msgspec.structs import replace

from grader.classroom.download.model import Download
from grader.classroom.gradebook.events import Stray
from grader.classroom.gradebook.model import GRADESCOPE, Account
from grader.core.errors import UsageError
from grader.intake.tree import Item

_INDEX = "submission_metadata.yml"
_BULK = re.compile(rb""" +['"]?:?(results|history)['"]?:""")


def read_gradescope(entries: list[Item], zone: tzinfo | None) -> Download | None:
    index = next((entry for entry in entries if entry.name == _INDEX), None)
    if index is None:
        return None
    download = Download(GRADESCOPE, zone)
    records = _records(index)
    attempts = []
    for item in entries:
        record = _plain_keys(records.pop(item.name, None))
        submitters = [_plain_keys(person) for person in record.get("submitters") or ()]
        moment = download.read_time(str(record.get("created_at", "")), item.path)
        students = [student for person in submitters if (student := _submitter(person))]
        attempts += [(student, moment, item) for student in students]
        if not students and item is not index:
            download.strays.append(Stray(item.path))
    # Students type their own number, so two of them can have the same.
    emails: dict[str, set[str]] = defaultdict(set)
    for student, *_ in attempts:
        emails[student.id].update(student.aliases)
    for student, moment, item in attempts:
        if student.aliases and len(emails[student.id]) > 1:
            student = replace(student, id=student.aliases[0], aliases=())
        download.add(student, "", item, moment)
    download.strays += [Stray(name, f"is in {_INDEX} only") for name in records]
    return download


def _records(index: Item) -> dict[str, Any]:
    """Earlier autograder output is nearly all of the file, and is dropped before parsing."""
    kept, dropped_at = [], None
    for line in index.lines():
        indent = len(line) - len(line.lstrip(b" "))
        is_inside = dropped_at is not None and (
            indent > dropped_at or not line.strip() or line[dropped_at:].startswith(b"- ")
        )
        if not is_inside:
            dropped_at = indent if _BULK.match(line) else None
            if dropped_at is None and line.rstrip() not in (b"...", b"---"):
                kept.append(line)
    try:
        # The base loader leaves every value as text, such as a student number with a leading 0.
        records = yaml.load(b"".join(kept), yaml.CBaseLoader)
    except yaml.YAMLError as error:
        raise UsageError(f"{index.path} cannot be read: {str(error).splitlines()[0]}.") from None
    if not isinstance(records, dict):
        raise UsageError(f"{index.path} lists no submission.")
    return records


def _plain_keys(mapping: object) -> dict[str, Any]:
    items = mapping.items() if isinstance(mapping, dict) else ()
    return {key.lstrip(":"): value for key, value in items if value not in ("", "~", "null")}


def _submitter(person: dict[str, Any]) -> Account | None:
    number, email, name = (str(person.get(key, "")).strip() for key in ("sid", "email", "name"))
    own = number or email or name
    aliases = (email,) if number and email else ()
    return Account(own, name, aliases, GRADESCOPE) if own else None
