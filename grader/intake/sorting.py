"""Which exercises a student's files answer. Exercises share names such as `predict`."""

import posixpath
import re
from collections.abc import Collection, Sequence
from functools import cached_property
from typing import NamedTuple

from grader.core.submission import Submission
from grader.course.exercise import Exercise
from grader.intake.contents import (
    CodeFile,
    Contents,
    describe,
    digests_of,
    starting_points,
)
from grader.source.paths import is_code

_WORD = re.compile(r"([a-z]+)(?:[ _-]?0*(\d+))?", re.IGNORECASE)
_COPY_MARK = re.compile(r"(?i)(\(\d+\)|copy|test|[\W_])*|-\d")


class ExerciseWork(NamedTuple):
    """What one student has for one exercise."""

    answers: list[str]
    files: list[str]  # those and all that they may need; none if the exercise is missing
    message: str = ""  # why there are no files
    is_unreadable: bool = False


def _key(word: re.Match[str]) -> str:
    return word[1].casefold().replace("exercise", "ex") + (word[2] or "")


class Sorter:
    def __init__(self, exercises: Sequence[Exercise]) -> None:
        self._exercises = exercises
        self._required = {e.id: frozenset(e.signatures) for e in exercises}
        self.vocabulary = frozenset[str]().union(*self._required.values())
        self._ids = {_key(word): e.id for e in exercises if (word := _WORD.fullmatch(e.id))}
        self._folders = {"exercises", *(e.folder.name.casefold() for e in exercises)}

    def named_in(self, text: str) -> set[str]:
        return {self._ids[key] for key in map(_key, _WORD.finditer(text)) if key in self._ids}

    def without_exercise(self, stem: str) -> str:
        """The `alice` of `alice_ex03`. Empty if it names an exercise and nobody."""
        if stem.casefold() in self._folders:
            return ""
        rest = _WORD.sub(lambda word: "" if _key(word) in self._ids else word[0], stem)
        return stem if rest == stem else "" if _COPY_MARK.fullmatch(rest) else rest.strip(" _-.")

    def contents(self, submission: Submission) -> Contents:
        code = {
            path: describe(path, data, self.vocabulary, self._starts)
            for path, data in submission.files.items()
            if is_code(path) or path == submission.answer
        }
        return Contents(digests_of(submission), code, submission.notes)

    @cached_property
    def _starts(self) -> set[str]:
        stubs = (exercise.stub for exercise in self._exercises if exercise.stub.is_file())
        return {shape for stub in stubs for shape in starting_points(stub.read_bytes())}

    def handed_in(self, contents: Contents) -> set[str]:
        """The exercises that were plainly worked on, and so are worth grading for the class."""
        sure = set()
        for path, file in contents.code.items():
            answers = self._answers(path, file, self._required)
            home = self._home(path, file)
            sure |= answers & {home or ""}
            explained = set(self._required[home] if home else ())
            fits = {e: self._fit(file, e) for e in answers - {home}}
            for exercise in sorted(fits, key=lambda e: (fits[e], e), reverse=True):
                names = file.defined & self._required[exercise]
                twins = [
                    e for e in fits if fits[e] == fits[exercise] and names <= self._required[e]
                ]
                # One more name could be a helper that happens to have it.
                needed = 1 if not explained or (fits[exercise][0] == 1 and not home) else 2
                if (
                    fits[exercise][0] >= 0.5
                    and len(twins) == 1
                    and len(names - explained) >= needed
                ):
                    sure.add(exercise)
                explained |= names
        return sure

    def touched(self, contents: Contents) -> set[str]:
        """The exercises that it could be meant for, if only as a stub."""
        return {e for owners in self._owners(contents, self._required).values() for e in owners}

    def work_by_exercise(
        self, contents: Contents, graded: Collection[str]
    ) -> dict[str, ExerciseWork]:
        if contents.problem:
            meant = self.named_in(contents.problem) or graded
            return {e: ExerciseWork([], [], contents.problem, e in meant) for e in graded}
        if not contents.digests:
            return dict.fromkeys(graded, ExerciseWork([], []))
        work = {path: self._answers(path, file, graded) for path, file in contents.code.items()}
        owners = self._owners(contents, graded)
        shares = {}
        for exercise in graded:
            # A stub is graded only if it is all that there is.
            claims = work if any(work.values()) else owners
            answers = [path for path in claims if exercise in claims[path]]
            refusals = [note for note in contents.notes if exercise in self.named_in(note)]
            if answers:
                shares[exercise] = ExerciseWork(answers, _needed(contents, owners, answers))
            elif refusals or (contents.notes and not any(owners.values())):
                shares[exercise] = ExerciseWork([], [], " ".join(refusals or contents.notes), True)
            elif not any(owners.values()) and self._may_be_for(exercise, contents):
                shares[exercise] = ExerciseWork(list(contents.digests), list(contents.digests))
            else:
                shares[exercise] = ExerciseWork([], [], _nothing_for(exercise, contents, owners))
        return shares

    def _may_be_for(self, exercise: str, contents: Contents) -> bool:
        named = self.named_in(" / ".join(contents.digests))
        return not named or exercise in named

    def _owners(self, contents: Contents, graded: Collection[str]) -> dict[str, set[str]]:
        """The exercises that each file answers, or is the stub of."""
        owners = {}
        for path, file in contents.code.items():
            as_if_written = CodeFile(file.defined, file.defined, file.imports, file.is_broken)
            owners[path] = self._answers(path, file, graded) or self._answers(
                path, as_if_written, graded
            )
        return owners

    def _fit(self, file: CodeFile, exercise: str) -> tuple[float, int]:
        count = len(file.defined & self._required[exercise])
        return count / len(self._required[exercise]), count

    def _home(self, path: str, file: CodeFile) -> str | None:
        """The exercise that its name or its folder's stands for, unless its code says otherwise."""
        named = next(filter(None, map(self.named_in, reversed(path.split("/")))), set())
        if len(named) != 1:
            return None
        [home] = named
        own = file.defined & self._required[home]
        fits_another = any(
            own < file.defined & names and self._fit(file, other)[0] > 0.5
            for other, names in self._required.items()
        )
        return home if own == self._required[home] or not fits_another else None

    def _answers(self, path: str, file: CodeFile, graded: Collection[str]) -> set[str]:
        required = self._required
        found = {e: file.defined & names for e, names in required.items() if file.written & names}
        whole = {exercise for exercise in found if found[exercise] == required[exercise]}
        if home := self._home(path, file):
            name = posixpath.basename(path)
            # With every name misspelt, say, a file's own name is all there is to go by.
            is_meant = not file.defined and (
                file.is_broken or (self.named_in(name) and not name.startswith("test_"))
            )
            others = {exercise for exercise in whole if not required[exercise] <= required[home]}
            return others | ({home} if home in found or is_meant else set())
        named = self.named_in(path)
        # A helper that happens to be called `train` makes it no answer to some other exercise.
        found = {
            e: names
            for e, names in found.items()
            if e in graded or e in named or self._fit(file, e)[0] >= 0.5
        }
        rivals = [found[e] for e in found if e in graded or e in whole or e in named]
        return whole | {e for e in found if not any(found[e] < names for names in rivals)}


def _needed(contents: Contents, owners: dict[str, set[str]], answers: list[str]) -> list[str]:
    """All but the files of other exercises, unless they are imported."""
    kept = {path for path in contents.digests if path in answers or not owners.get(path)}
    pending = list(answers)
    seen = set(answers)
    while pending and len(seen) < len(contents.code):
        imports = contents.code[pending.pop()].imports
        for path in contents.code.keys() - seen:
            if posixpath.basename(path).partition(".")[0] in imports:
                seen.add(path)
                pending.append(path)
    return sorted(kept | seen)


def _nothing_for(exercise: str, contents: Contents, owners: dict[str, set[str]]) -> str:
    if stubs := [path for path in owners if exercise in owners[path]]:
        return f"Nothing was handed in for {exercise}: {stubs[0]} is the untouched stub."
    paths = list(contents.code or contents.digests)
    listed = ", ".join(paths[:5]) + (" and more" if paths[5:] else "")
    return f"Nothing was handed in for {exercise}. The submission holds {listed}."
