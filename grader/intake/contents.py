"""What a student's files define, found without running them."""

import ast
import hashlib
import re
from collections.abc import Collection, Iterable, Iterator

from msgspec import Struct

from grader.core.errors import Unreadable
from grader.core.submission import Submission

_DEFINITION = re.compile(rb"(?:def|class) +(\w+)")
_IMPORT_LINE = re.compile(rb"\b(?:from|import) [\w., (]+")
_UNFINISHED = "NotImplementedError"


class CodeFile(Struct, frozen=True, array_like=True):
    defined: frozenset[str]  # of the names that the course requires
    written: frozenset[str]  # those of them that are more than a stub
    imports: frozenset[str]  # every word of its import lines
    is_broken: bool


class Contents(Struct, frozen=True, array_like=True):
    digests: dict[str, str] = {}  # of every file, by path
    code: dict[str, CodeFile] = {}
    notes: tuple[str, ...] = ()  # on files that were left out
    problem: str = ""  # why none of it can be read


def digests_of(submission: Submission) -> dict[str, str]:
    return {path: hashlib.sha256(data).hexdigest()[:32] for path, data in submission.files.items()}


def describe(
    path: str, data: bytes, required: Collection[str], starts: Collection[str]
) -> CodeFile:
    """`starts` are the definitions that the stubs come with, from `starting_points`."""
    from grader.source.parse import Unparsed, parse_file
    from grader.source.stubs import is_stub

    flat = data.replace(b"\0", b"")  # so that names show in UTF-16 too
    words = re.findall(r"\w+", b" ".join(_IMPORT_LINE.findall(flat)).decode())
    imports = frozenset(words[:2000])
    try:
        parsed = parse_file(path, data)
    except Unreadable:
        names = frozenset(name for name in _seemingly_defined(flat) if name in required)
        return CodeFile(names, names, imports, is_broken=True)
    defined, written = set(), set()
    texts = [cell.text for cells in parsed.written.values() for cell in cells]
    may_be_unfinished = _UNFINISHED.encode() in flat
    for node in _top_level(node for _, node in parsed.statements):
        if isinstance(node, Unparsed):
            texts.append(node.text)
        elif (name := _name_bound(node)) in required:
            defined.add(name)
            if not (is_stub(node) or (may_be_unfinished and _shape(node) in starts)):
                written.add(name)
    written.update(n for n in _seemingly_defined("\n".join(texts).encode()) if n in required)
    return CodeFile(frozenset(defined | written), frozenset(written), imports, is_broken=False)


def starting_points(stub: bytes) -> set[str]:
    """A stub may come partly written, and is still no work of the student's."""
    try:
        shapes = map(_shape, ast.parse(stub).body)
    except (SyntaxError, ValueError):
        return set()
    return {shape for shape in shapes if _UNFINISHED in shape}


def _shape(node: ast.AST) -> str:
    try:
        return ast.dump(node)
    except RecursionError:
        return ""


def _seemingly_defined(text: bytes) -> Iterator[str]:
    return (found[1].decode() for found in _DEFINITION.finditer(text))


def _top_level(nodes: Iterable[ast.AST]) -> Iterator[ast.stmt]:
    """Also what stands under `if`, `try` or `with`."""
    pending = list(nodes)
    while pending:
        node = pending.pop()
        if isinstance(node, ast.stmt):
            yield node
        if not isinstance(node, ast.FunctionDef | ast.ClassDef | ast.expr):
            pending.extend(ast.iter_child_nodes(node))


def _name_bound(node: ast.stmt) -> str:
    match node:
        case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
            return name
        case ast.Assign(
            [ast.Name(name) | ast.Attribute(ast.Name(name)), *_],
            ast.Lambda() | ast.Name() | ast.Attribute() | ast.Call(),
        ):
            return name
    return ""
