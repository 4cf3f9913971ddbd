"""Recognises a download's layout. Where a guess could merge students, it asks instead."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from datetime import tzinfo
from functools import cached_property
from itertools import pairwise
from pathlib import Path

from grader.classroom.download.model import Download, may_be_work, stem_of
from grader.classroom.download.pattern import read_pattern
from grader.classroom.download.platforms import read_platform
from grader.classroom.gradebook.events import Stray
from grader.classroom.gradebook.model import Account, Person
from grader.classroom.gradebook.people import plain_id, spellings
from grader.core import limits
from grader.core.errors import Unreadable, UsageError
from grader.core.source.paths import is_zip
from grader.intake.read import read_parts
from grader.intake.sorting import Sorter
from grader.intake.tree import Item, open_path, open_zip

_WRAPPER = re.compile(
    r"(?i)(?<![a-z])(submissions?|subs|class|students|downloads?|export|assignment|homework|hw"
    r"|hand-?ins|uploads|section|batch)(?![a-z])|作业|提交"
)


@dataclass
class Reader:
    sorter: Sorter
    roster: Sequence[Person] = ()
    pattern: str | None = None
    zone: tzinfo | None = None
    encoding: str | None = None

    @contextmanager
    def open(self, path: Path, left_out: Sequence[Path] = ()) -> Iterator[Download]:
        """`left_out` are the batch's own files, in case they lie in the download."""
        with ExitStack() as files:
            legacy = ""
            if not (path.is_dir() or path.is_file()) or not os.access(path, os.R_OK):
                raise UsageError(f"{path} is not a folder or a zip that can be read.")
            if path.is_dir():
                root = open_path(path, left_out, self.encoding)
            else:
                stream = files.enter_context(path.open("rb"))
                packed = open_zip(stream, "", path.stem, self.encoding)
                root, legacy = packed, packed.legacy_encoding
            download = self._recognise(root)
            if not download.hand_ins:
                raise UsageError(f"{path} holds no submission: no folder, zip, .py or notebook.")
            if legacy and not self.encoding:
                download.notices.append(
                    f"The zip's names are not Unicode, and were read as {legacy}. "
                    "If they look wrong, give --encoding."
                )
            yield download

    def _recognise(self, root: Item) -> Download:
        """Goes down through folders that hold one thing only, to the one that holds the class."""
        chain = [root]
        found = self._read_known(root)
        while not found and (inner := _only_folder(chain[-1])):
            if len(chain) > limits.FOLDER_DEPTH:
                break
            chain.append(inner)
            found = self._read_known(inner)
        if self.pattern and not found:
            example = next((entry.path for entry in chain[-1].children()), "nothing")
            raise UsageError(f"--pattern matches nothing in the download, which holds {example}.")
        if not found:
            chain = chain[: self._class_level(chain) + 1]
            found = self._read_plain(chain[-1]) if chain else self._read_single(root)
        for outer, inner in pairwise(chain):
            found.strays += [Stray(e.path) for e in outer.children() if e.path != inner.path]
        return found

    def _read_known(self, folder: Item) -> Download | None:
        if not self.pattern:
            return read_platform(folder, folder.children(), self.zone)
        found = read_pattern(folder, self.pattern, self.zone)
        # A loose pattern such as {student} matches a wrapping folder too.
        inner = _only_folder(folder)
        senders = {each.account.id for each in found.hand_ins} if found else ()
        if len(senders) == 1 and inner and _WRAPPER.search(inner.name):
            return None if read_pattern(inner, self.pattern, self.zone) else found
        return found

    def _class_level(self, chain: list[Item]) -> int:
        """The position in `chain` of the folder of students; -1 if it is all one student's."""
        last = len(chain) - 1
        entries = [entry for entry in chain[last].children() if may_be_work(entry)]
        named = [entry for entry in entries if self._whose(entry)]
        if any(self._is_enrolled(self._whose(entry)) for entry in named):
            return last
        candidates = [n for n in range(1, last + 1) if self._may_be_student(chain[n], chain[0])]
        if enrolled := [level for level in candidates if self._is_enrolled(chain[level].name)]:
            return enrolled[0] - 1
        if len(named) == len(entries):  # nothing is simply called ex03.py
            bundles = sum(entry.is_folder or is_zip(entry.name) for entry in named)
            is_class = bundles > 1 or not candidates or self._students_in(chain[last])
            return last if is_class else candidates[0] - 1
        if candidates:
            return candidates[0] - 1
        return last if any(map(self._touched, named)) else last - 1

    def _may_be_student(self, folder: Item, root: Item) -> bool:
        name = folder.name
        is_wrapper = _WRAPPER.search(name) or name == root.name or not self._whose(folder)
        return self._is_enrolled(name) or not is_wrapper

    def _read_single(self, root: Item) -> Download:
        download = Download("one student's work")
        download.add(Account(root.name), "", root)
        self._refuse_groups([entry for entry in root.children() if may_be_work(entry)])
        return download

    def _read_plain(self, folder: Item) -> Download:
        download = Download("a folder or a file for each student")
        entries = folder.children()
        work = [entry for entry in entries if may_be_work(entry)]
        self._refuse_groups(work)
        students = {self._whose(entry).casefold() for entry in work}
        for entry in entries:
            owner = self._whose(entry)
            # Such as dave.pdf, which is dave's if we know of a dave.
            is_known = owner.casefold() in students or self._is_enrolled(owner)
            if owner and is_known and not entry.name.startswith("."):
                download.add(Account(owner), "", entry)
            else:
                download.strays.append(Stray(entry.path))
        return download

    def _refuse_groups(self, entries: list[Item]) -> None:
        """Folders for sections or exercises would pass for students with many drafts."""
        names = []
        for entry in entries:
            inside = self._students_in(entry)
            if len(inside) < 2 or self._is_enrolled(self._whose(entry)):
                return
            names.append(inside)
        # Students who all keep a v1 and a v2 are no sections.
        is_habit = len(names) > 1 and set.intersection(*names) and all(map(self._whose, entries))
        if names and not is_habit:
            raise UsageError(
                f"{entries[0].path} seems to hold several students' work. If so, grade it alone "
                "or give --pattern '*/{student}'. If it is one student's, give "
                "--pattern '{student}'."
            )

    def _students_in(self, entry: Item) -> set[str]:
        """The names in it, if two of them answer the same exercise."""
        try:
            inner = [e for e in entry.opened().children() if may_be_work(e) and self._whose(e)]
        except Unreadable:
            return set()
        answers: Counter[str] = Counter()
        for child in {self._whose(e): e for e in inner}.values() if len(inner) > 1 else ():
            answers.update(self._touched(child))
            if max(answers.values(), default=0) > 1:
                return set(map(self._whose, inner))
        return set()

    def _whose(self, entry: Item) -> str:
        """Empty if it is named for an exercise and for nobody."""
        rest = self.sorter.names.without_exercise(stem_of(entry))
        return entry.name if rest and entry.is_folder else rest

    def _touched(self, entry: Item) -> set[str]:
        return self.sorter.touched(self.sorter.contents(read_parts([("", entry)])))

    def _is_enrolled(self, name: str) -> bool:
        return bool(self.roster) and not self._enrolled.isdisjoint(
            {plain_id(name), *spellings(name)}
        )

    @cached_property
    def _enrolled(self) -> set[str]:
        keys = ({*map(plain_id, person.ids), *spellings(person.name)} for person in self.roster)
        return set[str]().union(*keys) - {""}


def _only_folder(folder: Item) -> Item | None:
    work = [entry for entry in folder.children() if may_be_work(entry)]
    if len(work) != 1 or not (inner := work[0].opened()).is_folder:
        return None
    if inner is not work[0]:
        inner.name = stem_of(work[0])
    return inner
