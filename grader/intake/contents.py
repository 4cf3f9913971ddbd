"""What a student's files define, found without running them."""

import ast
import hashlib
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache

from msgspec import Struct

from grader.core import limits
from grader.core.errors import Unreadable, UsageError
from grader.core.phrase import Message
from grader.core.source.parse import Unparsed, parse_file
from grader.core.source.stubs import is_stub
from grader.core.source.syntax import Def, assignments, dotted
from grader.core.submission import Submission
from grader.course.exercise import Exercise
from grader.course.reference import stub_source
from grader.intake.imports import Import, ModuleIndex, code_text, imports_in

_DEFINITION = re.compile(r"(?:def|class) +(\w++) *+(?=[(:\n（]|$)")


class CodeFile(Struct, frozen=True, array_like=True):
    defined: frozenset[str] = frozenset()  # of the names that the course requires
    written: frozenset[str] = frozenset()  # those of them that are more than a stub
    imports: tuple[Import, ...] = ()
    is_broken: bool = False
    has_definitions: bool = False  # under any name

    @property
    def is_worked_on(self) -> bool:
        return bool(self.written) or self.is_broken or not self.defined


class Contents(Struct, frozen=True, array_like=True, dict=True):
    """All that sorting needs to know of a submission. It is small enough to keep."""

    digests: dict[str, str] = {}  # of every file, by path
    code: dict[str, CodeFile] = {}
    notes: tuple[Message, ...] = ()  # on files that were left out

    @cached_property
    def modules(self) -> ModuleIndex:
        return ModuleIndex(self.code)

    @cached_property
    def _imported_by(self) -> dict[str, set[str]]:
        return {
            path: {
                module for found in file.imports for module in self.modules.files_of(found, path)
            }
            for path, file in self.code.items()
        }

    def with_imports(self, paths: Iterable[str]) -> set[str]:
        """These files and all that they import, directly or not."""
        reached = set(paths)
        pending = list(reached)
        while pending:
            new = self._imported_by.get(pending.pop(), set()) - reached
            reached |= new
            pending += new
        return reached


def digests_of(submission: Submission) -> dict[str, str]:
    return {path: _digest(data) for path, data in submission.files.items()}


def code_digest(path: str, data: bytes) -> str:
    """The same for a script, its copy with other comments, and a notebook of the same code."""
    try:
        nodes = [node for _, node in parse_file(path, data).statements]
    except Unreadable:
        return _digest(data)
    if b"writefile" in data or any(isinstance(node, Unparsed) for node in nodes):
        return _digest(data)
    return _digest("\n".join(map(_shape, nodes)).encode())


class Describer:
    """Describes files by the names that a course requires."""

    def __init__(self, exercises: Sequence[Exercise]) -> None:
        signatures = [s for exercise in exercises for s in exercise.signatures.values()]
        self.vocabulary = frozenset(signature.name for signature in signatures)
        self._variables = {s.name for s in signatures if "(" not in s.text}
        self._exercises = exercises

    def describe(self, path: str, data: bytes, may_parse: bool) -> tuple[CodeFile, int]:
        """Returns the description, and how much code was parsed for it."""
        try:
            text = code_text(path, data)
        except Unreadable:
            flat = data[: limits.SOURCE_BYTES].replace(b"\0", b"")  # names show in UTF-16 too
            text = flat.decode(errors="replace")
            return self._skim(text, is_broken=True), 0
        if not may_parse or not any(name in text for name in self.vocabulary):
            return self._skim(text, is_broken=False), 0
        try:
            return self._parse(path, data, text), len(text)
        except Unreadable:
            return self._skim(text, is_broken=True), len(text)

    def _skim(self, text: str, is_broken: bool) -> CodeFile:
        """What text seems to define, without parsing it."""
        pieces = _DEFINITION.split(text)
        bodies = dict(zip(pieces[1::2], pieces[2::2], strict=True))
        defined = self.vocabulary.intersection(bodies)
        written = frozenset(name for name in defined if "NotImplementedError" not in bodies[name])
        return CodeFile(defined, written, imports_in(text), is_broken, bool(bodies))

    def _parse(self, path: str, data: bytes, text: str) -> CodeFile:
        parsed = parse_file(path, data)
        nodes = [node for _, node in parsed.statements]
        unparsed = [cell.text for saved in parsed.written.values() for cell in saved]
        unparsed += [node.text for node in nodes if isinstance(node, Unparsed)]
        skimmed = self._skim("\n".join(unparsed), is_broken=False)
        defined, written = set(skimmed.defined), set(skimmed.written)
        for node in _top_level(nodes):
            for name, is_work in self._bindings(node):
                if name in self.vocabulary:
                    defined.add(name)
                    if is_work and not self._is_given(node):
                        written.add(name)
        has_definitions = bool(_DEFINITION.search(text))
        imports = imports_in(text)
        return CodeFile(frozenset(defined), frozenset(written), imports, False, has_definitions)

    def _bindings(self, node: ast.stmt) -> Iterator[tuple[str, bool]]:
        """Each name that a statement defines, and whether that could be a finished answer."""
        if isinstance(node, Def):
            yield node.name, not is_stub(node)
        for target, value in assignments(node):
            for part in target.elts if isinstance(target, ast.Tuple) else [target]:
                name = "".join(dotted(part)[:1])
                if name in self._variables:
                    is_blank = isinstance(value, ast.Constant) and value.value in (None, ...)
                    yield name, not is_blank
                elif _may_be_function(value):
                    yield name, True

    def _is_given(self, node: ast.stmt) -> bool:
        """A stub may come partly written, and is still no work of the student's."""
        shapes = self._given_shapes.get(_outline(node))
        return shapes is not None and _shape(node) in shapes

    @cached_property
    def _given_shapes(self) -> dict[str, set[str]]:
        shapes: dict[str, set[str]] = {}
        for exercise in self._exercises:
            with suppress(UsageError):  # `grade validate` reports a stub that cannot be made
                for outline, shape in _shapes_of(stub_source(exercise) or b""):
                    shapes.setdefault(outline, set()).add(shape)
        return shapes


def _may_be_function(value: ast.expr) -> bool:
    """False for a demo's `train = load("train.csv")`, which merely has a required name."""
    if isinstance(value, ast.Call):
        return any(map(_may_be_function, value.args))  # such as a partial
    return isinstance(value, ast.Lambda | ast.Name | ast.Attribute)


@lru_cache(maxsize=256)
def _shapes_of(stub: bytes) -> list[tuple[str, str]]:
    try:
        return [(_outline(node), _shape(node)) for node in ast.parse(stub).body]
    except (SyntaxError, ValueError):
        return []


def _outline(node: ast.stmt) -> str:
    """Much quicker to make than its shape, and most often enough to tell two statements apart."""
    return " ".join(type(child).__name__ for child in ast.iter_child_nodes(node))


def _shape(node: ast.AST) -> str:
    try:
        return ast.dump(node)
    except (RecursionError, ValueError):
        return "too large to compare"


def _top_level(nodes: Iterable[ast.AST]) -> Iterator[ast.stmt]:
    """Also what stands under `if`, `try` or `with`."""
    pending = list(nodes)
    while pending:
        node = pending.pop()
        if isinstance(node, ast.stmt):
            yield node
        if not isinstance(node, Def | ast.expr):
            pending.extend(ast.iter_child_nodes(node))


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]
