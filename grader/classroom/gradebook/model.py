"""Who is in a class. Stored as JSON, so a new field needs a default."""

import hashlib
import re
import unicodedata
from typing import NamedTuple

from msgspec import Struct

_PLAIN_NAME = re.compile(r"(?!(con|prn|aux|nul|com\d|lpt\d)(\.|$))[a-z0-9][a-z0-9_.@-]{0,60}")

CANVAS, MOODLE, GRADESCOPE = "Canvas", "Moodle", "Gradescope"
ROSTER = "roster"  # stands for the platform of someone who is known from a roster only


class Person(NamedTuple):
    """A row of a sheet."""

    ids: tuple[str, ...]  # a cell for each id column, perhaps empty
    name: str
    groups: tuple[str, ...] = ()  # a cell for each column that could name their group


class Account(Struct, frozen=True, omit_defaults=True, tag="account", tag_field="kind"):
    """A person or a group, as one download knows them. Events are filed under its key."""

    id: str
    name: str = ""
    aliases: tuple[str, ...] = ()  # other ids, such as a login or an email address
    platform: str = ""  # whose ids these are; empty for plain folders and files
    key: str = ""  # unique in a gradebook, which gives it


class HandInId(NamedTuple):
    account: str
    number: int


class Student(Struct, frozen=True, omit_defaults=True):
    """Someone who gets a grade, with every account that is known to be theirs."""

    id: str
    name: str = ""
    aliases: tuple[str, ...] = ()
    accounts: tuple[Account, ...] = ()  # oldest first
    group_work: tuple[HandInId, ...] = ()
    on_roster: bool = True

    @property
    def key(self) -> str:
        """What new events about this student are filed under."""
        return self.accounts[0].key

    @property
    def label(self) -> str:
        return f"{self.name} ({self.id})" if self.name not in ("", self.id) else self.id

    @property
    def page(self) -> str:
        """A file name that no other id has, even where case and accents count for nothing."""
        if _PLAIN_NAME.fullmatch(self.id):
            return f"{self.id}.html"
        readable = re.sub(r"\W+", "_", unicodedata.normalize("NFC", self.id))[:40]
        return f"{readable}~{hashlib.sha256(self.id.encode()).hexdigest()[:16]}.html"
