"""Which file of a submission is the answer. Every way of grading asks here."""

import difflib
import posixpath
import re
from contextlib import suppress
from dataclasses import dataclass
from functools import cache

from grader.core.errors import Unreadable, UsageError
from grader.core.phrase import Message
from grader.core.source.paths import is_code
from grader.core.submission import Answer, Submission
from grader.core.wording.intake import Intake, listed
from grader.course.exercise import MANIFEST, Exercise
from grader.intake.contents import Contents, code_digest
from grader.intake.imports import distance
from grader.intake.sorting import Sorter, is_test

_MAX_CANDIDATES = 50
_DRAFT_MARK = re.compile(
    r"(?i)(?<![a-z])(?:old|new|final|drafts?|backups?|bak|copy|archive|v\d+)(?![a-z])|\(\d+\)"
)


def choose_answer(submission: Submission, exercise: Exercise) -> Answer:
    """Find the file to run, without running any. Raises Unreadable if there is none."""
    files, named = submission.files, submission.answer
    paths = [path for path in files if is_code(path) or path == named]
    if not paths:
        raise Unreadable(_why_no_code(submission))
    if len(paths) == 1 and (named or _is_plainly_meant(paths[0], submission, exercise)):
        return Answer(files, paths[0], notes=submission.notes)
    sorter = Sorter(_exercises_beside(exercise))
    contents = Contents(dict.fromkeys(files, ""), sorter.code_of(submission), submission.notes)
    answers = [named] if named else []
    if not answers:
        work = sorter.work_for(exercise.id, contents, sorter.claims(contents))
        if not work.files:
            raise Unreadable(work.message)
        answers = work.answers
    chooser = _Chooser(exercise, sorter, contents, files)
    best, *others = chooser.ranked(answers)
    passed_over = [other for other in others if other.path not in best.parts]
    notes = (*submission.notes, *chooser.explain(best, passed_over))
    return Answer(files, best.path, best.elsewhere, chooser.rivals(best, passed_over), notes)


def _why_no_code(submission: Submission) -> Message:
    if submission.notes:
        return submission.notes[0]
    if submission.files:
        return Intake.NO_CODE(files=listed(sorted(submission.files)))
    return Intake.EMPTY()


def _is_plainly_meant(path: str, submission: Submission, exercise: Exercise) -> bool:
    """Spares parsing a lone file, which the loader does anyway."""
    if submission.notes:
        return False  # the real answer may have been left out
    if posixpath.basename(path).partition(".")[0] == exercise.id:
        return True
    return all(name.encode() in submission.files[path] for name in exercise.signatures)


def _exercises_beside(exercise: Exercise) -> list[Exercise]:
    exercises = [exercise]
    for manifest in sorted(exercise.folder.parent.glob(f"*/{MANIFEST}")):
        other = Exercise(manifest.parent)
        with suppress(UsageError):  # a fault in another exercise must not stop this one
            if other.id != exercise.id and other.signatures:
                exercises.append(other)
    return exercises


@dataclass
class _Candidate:
    """A file, with all that grading it would bring along."""

    path: str
    own: frozenset[str]  # the required names that it writes itself
    written: set[str]  # those, what it imports and what is elsewhere
    elsewhere: dict[str, str]
    parts: set[str]  # the files of all that


class _Chooser:
    def __init__(
        self, exercise: Exercise, sorter: Sorter, contents: Contents, files: dict[str, bytes]
    ) -> None:
        self._digest_of = cache(lambda path: code_digest(path, files[path]))
        self._id = exercise.id
        self._required = frozenset(exercise.signatures)
        self._names = sorter.names
        self._contents = contents
        self._code = contents.code
        self._modules = [
            path
            for path, file in contents.code.items()
            if path.endswith(".py") and file.written & self._required and not is_test(path)
            if not sorter.is_foreign(path, file, exercise.id)
        ][:_MAX_CANDIDATES]

    def ranked(self, paths: list[str]) -> list[_Candidate]:
        """Best first. Sorting keeps the order of equals, so their names decide."""
        by_name = sorted(paths, key=self._name_rank)
        by_name.sort(key=lambda path: not self._code[path].written & self._required)
        candidates = [self._assemble(path) for path in by_name[:_MAX_CANDIDATES]]
        return sorted(candidates, key=self._merit, reverse=True)

    def _merit(self, candidate: _Candidate) -> tuple[int, ...]:
        file = self._code[candidate.path]
        if not candidate.written:
            return 0, file.is_broken, len(file.defined & self._required)
        # An untouched stub would otherwise win by its name, with the work of the file beside it.
        adds_something = len(candidate.written) > len(candidate.elsewhere)
        is_named = self._is_named(candidate.path)
        count = len(candidate.written)
        return count, adds_something, is_named, not file.is_broken or is_named, len(candidate.own)

    def _name_rank(self, path: str) -> tuple[bool, float, int, bool, str]:
        stem = posixpath.basename(path).casefold().partition(".")[0][:100]
        likeness = difflib.SequenceMatcher(None, stem, self._id.casefold()).ratio()
        return not self._is_named(path), -likeness, path.count("/"), not path.endswith(".py"), path

    def _is_named(self, path: str) -> bool:
        return self._id in self._names.named_in(posixpath.basename(path)) and not is_test(path)

    def _has_bare_name(self, path: str) -> bool:
        """True of `ex03.py` and `ex03_2.py`, but not of `ex03_model.py`."""
        rest = self._names.without_exercise(posixpath.basename(path).partition(".")[0])
        return self._is_named(path) and not any(letter.isalpha() for letter in rest)

    def _assemble(self, path: str) -> _Candidate:
        own = self._code[path].written & self._required
        written = set(own | self._imported_names(path))
        members = [path]
        elsewhere: dict[str, str] = {}
        for module in sorted(self._modules, key=lambda module: distance(path, module)):
            wanted = (self._code[module].written & self._required) - written
            if wanted and not any(self._are_drafts(member, module) for member in members):
                members.append(module)
                written |= wanted
                elsewhere |= dict.fromkeys(sorted(wanted), module)
        return _Candidate(path, own, written, elsewhere, self._contents.with_imports(members))

    def _imported_names(self, path: str) -> frozenset[str]:
        """The required names that a file takes from the student's other modules."""
        file = self._code[path]
        names: set[str] = set()
        for found in file.imports:
            if found.bound != "*" and found.bound not in self._required:
                continue
            sources = self._contents.with_imports(self._contents.modules.files_of(found, path))
            theirs = [self._code[source] for source in sources - {path}]
            is_renamed = bool(theirs) and found.name != found.bound
            if found.name == "*":
                names.update(name for other in theirs for name in other.written)
            elif is_renamed or any(found.name in other.written for other in theirs):
                names.add(found.bound)
        return (self._required & names) - file.defined

    def _are_drafts(self, path: str, module: str) -> bool:
        """Whether two files are tries at the same work, and not parts of one package."""
        if self._has_bare_name(path) and self._has_bare_name(module):
            return True
        if set(_DRAFT_MARK.findall(path)) != set(_DRAFT_MARK.findall(module)):
            return True
        theirs = [module]
        if distance(path, module):
            theirs = [other for other in self._modules if not distance(other, module)]
        own = self._code[path].written & self._required
        return any(own & self._code[other].defined for other in theirs)

    def rivals(self, best: _Candidate, others: list[_Candidate]) -> tuple[str, ...]:
        """One file for each other version of the work that could as well be meant."""
        versions = [best]
        for other in others:
            is_as_complete = not other.written < best.written
            is_sound = not self._code[other.path].is_broken and not is_test(other.path)
            may_be_meant = other.own and (
                self._is_named(other.path) or (is_as_complete and is_sound)
            )
            if may_be_meant and not any(self._have_same_code(other, known) for known in versions):
                versions.append(other)
        return tuple(version.path for version in versions[1:])

    def _have_same_code(self, one: _Candidate, other: _Candidate) -> bool:
        own, theirs = one.parts - other.parts, other.parts - one.parts
        return set(map(self._digest_of, own)) == set(map(self._digest_of, theirs))

    def explain(self, best: _Candidate, others: list[_Candidate]) -> list[Message]:
        notes = [Intake.TAKEN_FROM_MODULE(name=n, path=path) for n, path in best.elsewhere.items()]
        others = [other for other in others if self._code[other.path].defined & self._required]
        if not others:
            return notes
        is_ahead = all(len(other.written) < len(best.written) or not other.own for other in others)
        phrase = Intake.TAKEN_FOR_CODE if best.written and is_ahead else Intake.TAKEN_FOR_NAME
        paths = listed([other.path for other in others])
        return [phrase(path=best.path, others=paths, exercise=self._id), *notes]
