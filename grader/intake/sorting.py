"""Which exercises a student's files answer. Exercises share names such as `predict`."""

import posixpath
from collections.abc import Collection, Sequence
from typing import NamedTuple

from grader.core import limits
from grader.core.phrase import NO_MESSAGE, Message
from grader.core.source.paths import is_code, is_zip
from grader.core.submission import Submission
from grader.core.wording.intake import Intake, listed
from grader.course.exercise import Exercise
from grader.intake.contents import CodeFile, Contents, Describer, digests_of
from grader.intake.file_names import ExerciseNames

Claims = dict[str, set[str]]  # for each file of code, the exercises that it could answer


class ExerciseWork(NamedTuple):
    """What one student has for one exercise."""

    answers: list[str]  # the files among which `choose_answer` chooses
    files: list[str]  # those and all that they may need; none if the exercise is missing
    message: Message = NO_MESSAGE  # why there are no files
    is_unreadable: bool = False
    is_guess: bool = False  # neither its name nor its code shows that it is for this exercise
    unplaced: tuple[str, ...] = ()  # if it is missing: code that was taken for no exercise


class Sorter:
    def __init__(self, exercises: Sequence[Exercise]) -> None:
        self._required = {e.id: frozenset(e.signatures) for e in exercises}
        self._describer = Describer(exercises)
        self.vocabulary = self._describer.vocabulary
        self.names = ExerciseNames(exercises)

    def contents(self, submission: Submission) -> Contents:
        return Contents(digests_of(submission), self.code_of(submission), submission.notes)

    def code_of(self, submission: Submission) -> dict[str, CodeFile]:
        paths = [path for path in submission.files if is_code(path) or path == submission.answer]
        paths.sort(key=lambda path: (not self.names.named_in(path), path.count("/"), path))
        code, parsed = {}, 0
        for path in paths:
            may_parse = parsed < limits.TOTAL_SOURCE_BYTES
            code[path], size = self._describer.describe(path, submission.files[path], may_parse)
            parsed += size
        return dict(sorted(code.items()))

    def touched(self, contents: Contents) -> set[str]:
        """The exercises that it could be meant for, if only as a stub."""
        return set[str]().union(*self.claims(contents).values())

    def handed_in(self, contents: Contents) -> set[str]:
        """The exercises that were plainly worked on, and so are worth grading for the class."""
        sure = set()
        found: dict[str, set[str]] = {}
        for path, exercises in self.claims(contents).items():
            file = contents.code[path]
            for exercise in exercises if file.is_worked_on else ():
                found.setdefault(exercise, set()).update(file.defined & self._required[exercise])
                if exercise == self._home(path, file):
                    sure.add(exercise)
        fits = {e: (self._fit(names, e), len(names)) for e, names in found.items()}
        for exercise, names in found.items():
            better = [found[e] for e in found if e != exercise and fits[e] >= fits[exercise]]
            unexplained = names.difference(*better)
            # Beside other work, one more name could be a helper that happens to have it.
            is_clear = len(unexplained) > 1 or not better or names == self._required[exercise]
            if unexplained and is_clear and self._fit(names, exercise) >= 0.5:
                sure.add(exercise)
        return sure

    def work_by_exercise(
        self, contents: Contents, graded: Collection[str]
    ) -> dict[str, ExerciseWork]:
        claims = self.claims(contents)
        has_work = any(claims[path] and contents.code[path].is_worked_on for path in claims)
        shares = {}
        for exercise in graded:
            work = self.work_for(exercise, contents, claims)
            files = [contents.code.get(path, CodeFile()) for path in work.answers]
            # A stub counts as handed in only if it is all that there is.
            if has_work and files and not any(file.is_worked_on for file in files):
                only_stub = Intake.ONLY_STUB(exercise=exercise, path=work.answers[0])
                work = ExerciseWork([], [], only_stub, unplaced=self._unplaced(contents, claims))
            shares[exercise] = work
        return shares

    def work_for(self, exercise: str, contents: Contents, claims: Claims) -> ExerciseWork:
        answers = [path for path in claims if exercise in claims[path]]
        is_unsorted = not any(self._is_firm(p, contents.code[p], claims[p]) for p in claims)
        if not any(contents.code[path].is_worked_on for path in answers):
            for note in contents.notes:
                if self._may_hide_answer(note, exercise, contents, is_unsorted):
                    return ExerciseWork([], [], note, is_unreadable=True)
        paths = list(contents.digests)
        if is_unsorted and not answers:
            named = self.names.named_in(" / ".join(paths))
            if not named or exercise in named:
                return ExerciseWork(list(contents.code) or paths, paths, is_guess=bool(paths))
        if not answers:
            files = listed(list(contents.code) or paths)
            nothing = Intake.NOTHING_FOR(exercise=exercise, files=files)
            return ExerciseWork([], [], nothing, unplaced=self._unplaced(contents, claims))
        # Leaving out other exercises' files spares a regrade when only those change.
        others = {p for p in claims if claims[p] and self.is_foreign(p, contents.code[p], exercise)}
        needed = contents.with_imports(set(paths) - others | set(answers))
        is_guess = all(self._is_ambiguous(p, contents.code[p], exercise) for p in answers)
        return ExerciseWork(answers, sorted(needed), is_guess=is_guess)

    def _may_hide_answer(
        self, note: Message, exercise: str, contents: Contents, is_unsorted: bool
    ) -> bool:
        """Whether the file that a note is about, which was left out, could be the answer."""
        path = str(note.parameters.get("path", ""))
        if contents.code and not (is_code(path) or is_zip(path)):
            return False
        named = self.names.named_in(path)
        return exercise in named if named else is_unsorted

    def _unplaced(self, contents: Contents, claims: Claims) -> tuple[str, ...]:
        placed = contents.with_imports(path for path in claims if claims[path])
        return tuple(
            path
            for path, file in contents.code.items()
            if file.has_definitions and path not in placed and not is_test(path)
            if not self.names.nearest(path)
            and posixpath.basename(posixpath.dirname(path)) != "exercises"
        )

    def _is_ambiguous(self, path: str, file: CodeFile, exercise: str) -> bool:
        """Whether all that a file has of an exercise would fit another one too."""
        shared = file.defined & self._required[exercise]
        if shared == self._required[exercise] or exercise in self.names.named_in(path):
            return False
        return any(shared <= names for other, names in self._required.items() if other != exercise)

    def claims(self, contents: Contents) -> Claims:
        return {path: self._claims(path, file) for path, file in contents.code.items()}

    def is_foreign(self, path: str, file: CodeFile, exercise: str) -> bool:
        """Whether a file belongs to another exercise, by its name or by what else it defines."""
        shared = file.defined & self._required[exercise]
        home = self._home(path, file)
        if home == exercise:
            return False
        if home and (not shared or file.defined & self._required[home]):
            return True
        if self.names.is_for_absent_exercise(posixpath.basename(path)):
            return True
        return any(shared < file.defined & names for names in self._required.values())

    def _claims(self, path: str, file: CodeFile) -> set[str]:
        required = self._required
        # Once something is written, the stubs beside it claim nothing for themselves.
        shown = file.written or file.defined
        found = {e: file.defined & names for e, names in required.items() if shown & names}
        whole = {exercise for exercise in found if found[exercise] == required[exercise]}
        name = posixpath.basename(path)
        if home := self._home(path, file):
            # With every name misspelt, say, a file's own name is all there is to go by.
            is_meant = file.is_broken or (self.names.named_in(name) and not is_test(path))
            others = {exercise for exercise in whole if not required[exercise] <= required[home]}
            return others | {home} if home in found or is_meant else others
        if self.names.is_for_absent_exercise(name):
            return whole
        named = self.names.named_in(path)
        # A helper that happens to be called `fit` does not make it another exercise's file.
        strong = [found[e] for e in found if e in named or self._fit(found[e], e) >= 0.5]
        return whole | {e for e in found if not any(found[e] < names for names in strong)}

    def _is_firm(self, path: str, file: CodeFile, claimed: set[str]) -> bool:
        """Whether more than a chance name says what a file is for."""
        home = self._home(path, file)
        return any(e == home or self._fit(file.defined, e) >= 0.5 for e in claimed)

    def _home(self, path: str, file: CodeFile) -> str | None:
        """The exercise that its name or its folder's stands for, unless its code says otherwise."""
        named = self.names.nearest(path)
        if len(named) != 1:
            return None
        [home] = named
        own = file.defined & self._required[home]
        fits_another = any(
            own < file.defined & names and self._fit(file.defined, other) > 0.5
            for other, names in self._required.items()
        )
        return home if own == self._required[home] or not fits_another else None

    def _fit(self, names: Collection[str], exercise: str) -> float:
        required = self._required[exercise]
        return len(required.intersection(names)) / len(required)


def is_test(path: str) -> bool:
    return posixpath.basename(path).startswith("test_")
