"""Which file is the answer."""

import difflib
import posixpath
import re
from dataclasses import dataclass

from grader.core import limits
from grader.core.errors import Unreadable
from grader.core.submission import Submission
from grader.course.exercise import Exercise
from grader.loading.analysis.definitions import defines_function, is_written
from grader.loading.analysis.graph import Graph
from grader.loading.modules import Modules
from grader.source.parse import TOO_DEEP, Unparsed
from grader.source.paths import is_code

_MAX_CANDIDATES = 50  # those with the closest names


@dataclass
class Candidate:
    path: str
    loaded: tuple[Modules, Graph] | Unreadable
    written: float = 0  # how many required names it has really written
    defined: int = 0


def choose_answer(submission: Submission, exercise: Exercise) -> tuple[Modules, Graph, list[str]]:
    files = submission.files
    if submission.answer is not None:
        return *_load(files, submission.answer, exercise), []
    paths = sorted(filter(is_code, files), key=lambda path: _name_rank(path, exercise))
    if not paths:
        held = f"It holds {_listed(sorted(files))}." if files else "It is empty."
        raise Unreadable(f"The submission has no .py or .ipynb file. {held}")
    names = [name.encode() for name in exercise.signatures]
    likely = [
        p for p in paths if _names_it(p, exercise) or any(n in _code(files, p) for n in names)
    ]
    candidates, spent = [], 0
    for path in likely[:_MAX_CANDIDATES] or paths[:1]:
        candidates.append(_assess(files, path, exercise))
        loaded = candidates[-1].loaded
        spent += limits.SOURCE_BYTES // 8 if isinstance(loaded, Unreadable) else loaded[0].size
        if spent > limits.TOTAL_SOURCE_BYTES:
            break
    # max keeps the first of equals, and they are in the order of their names.
    best = max(candidates, key=lambda c: _score(c, exercise))
    if isinstance(best.loaded, Unreadable):
        raise best.loaded
    modules, graph = best.loaded
    used = {module.file for module in modules.by_name.values()}
    rivals = [c for c in candidates if (c.defined or c.written) and c.path not in used]
    notes = [f"Passed over: {c.loaded}" for c in rivals if isinstance(c.loaded, Unreadable)][:3]
    if rivals:
        is_ahead = all(c.written < best.written for c in rivals)
        why = "it has more of the task written" if is_ahead else f"its name fits {exercise.id} best"
        others = _listed([c.path for c in rivals])
        notes.insert(0, f"{best.path} was taken as the answer, not {others}: {why}.")
    return modules, graph, notes


def _load(files: dict[str, bytes], path: str, exercise: Exercise) -> tuple[Modules, Graph]:
    try:
        modules = Modules(files, path, exercise.signatures)
        return modules, Graph(modules, exercise.signatures)
    except (RecursionError, MemoryError):
        raise Unreadable(f"{path}: {TOO_DEEP}.") from None


def _code(files: dict[str, bytes], path: str) -> bytes:
    return files[path].replace(b"\0", b"")  # so that names show in UTF-16 too


def _assess(files: dict[str, bytes], path: str, exercise: Exercise) -> Candidate:
    try:
        modules, graph = _load(files, path, exercise)
    except Unreadable as error:
        data = _code(files, path)
        defined = sum(
            bool(re.search(rb"(def|class) +%b\b" % name.encode(), data))
            for name in exercise.signatures
        )
        written = defined - data.count(b"NotImplementedError")
        # Even with nothing to show, it comes before an untouched stub.
        looks_meant = defined or _names_it(path, exercise)
        return Candidate(path, error, max(written, 0.5 if looks_meant else 0), defined)
    written = sum(is_written(graph, name) and _has_own_code(graph, name) for name in graph.graded)
    return Candidate(path, (modules, graph), written, sum(map(bool, graph.graded.values())))


def _has_own_code(graph: Graph, name: str) -> bool:
    """A demo that merely has a variable or an import of that name has not written it."""
    return any(
        isinstance(s.node, Unparsed) or s.names.aliases or defines_function(s)
        for s in graph.graded[name]
    )


def _score(candidate: Candidate, exercise: Exercise) -> tuple[bool, float, bool]:
    """Exercises share names such as `predict`, so another one's file must have them all."""
    is_foreign = _number(candidate.path, exercise) not in (None, _number(exercise.id, exercise))
    is_complete = candidate.defined == len(exercise.signatures)
    return is_complete or not is_foreign, candidate.written, candidate.defined > 0


def _number(path: str, exercise: Exercise) -> int | None:
    """The 3 of `EX03 (2).py`, if the exercise's id also is `ex` and a number."""
    letters = re.escape(exercise.id.rstrip("0123456789"))
    found = re.search(rf"(?i)(?<![a-z]){letters}[ _-]?(\d{{1,9}})", posixpath.basename(path))
    return int(found[1]) if found else None


def _names_it(path: str, exercise: Exercise) -> bool:
    if (number := _number(exercise.id, exercise)) is None:
        return exercise.id.casefold() in posixpath.basename(path).casefold()
    return _number(path, exercise) == number


def _name_rank(path: str, exercise: Exercise) -> tuple[bool, float, int, bool, str]:
    stem = posixpath.basename(path).casefold().partition(".")[0][:100]
    likeness = difflib.SequenceMatcher(None, stem, exercise.id.casefold()).ratio()
    return not _names_it(path, exercise), -likeness, path.count("/"), not path.endswith(".py"), path


def _listed(paths: list[str]) -> str:
    return ", ".join(paths[:5]) + (f" and {len(paths) - 5} more" if len(paths) > 5 else "")
