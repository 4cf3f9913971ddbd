"""Finds copies of what lies in solutions/ among files that are meant for students."""

import ast
import codecs
import contextlib
import gzip
import io
import json
import re
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath

from grader.core.source.syntax import Def
from grader.course.course import Course
from grader.course.exercise import Exercise
from grader.course.files import Files, read_tree
from grader.course.receipt import digest
from grader.course.reference import cleared_reference, reference_source
from grader.course.solution_marks import regions

_SHARE = 0.8  # of a passage's text, so that an older or retouched copy is found too
_TELLING = 150  # characters; a shorter passage could be anyone's, unless it has the same name
_WORD = re.compile(r"[A-Za-z_]\w*")
_LAYOUT = re.compile(r"""[\s(),'"\\#]+""")
_ARCHIVE_DEPTH = 3


@dataclass(frozen=True)
class _Passage:
    what: str
    lines: list[str]
    header: str = ""  # `def name`, if the passage counts only beside that

    @cached_property
    def words(self) -> set[str]:
        return set(_WORD.findall("\n".join(self.lines)))

    @cached_property
    def squeezed(self) -> list[str]:
        return [_LAYOUT.sub("", line) for line in self.lines]


class _Text:
    def __init__(self, text: str) -> None:
        self._text = text
        self._words = set(_WORD.findall(text))

    @cached_property
    def _squeezed(self) -> str:
        return _LAYOUT.sub("", self._text)

    def holds(self, passage: _Passage, share: float) -> bool:
        # First what is quick, since a data file can be large.
        if len(passage.words & self._words) < len(passage.words) / 2:
            return False
        if passage.header and not re.search(rf"{passage.header}\b", self._text):
            return False
        found = sum(len(line) for line in passage.squeezed if line in self._squeezed)
        return found > 0 and found >= share * sum(map(len, passage.squeezed))


def find_copies(course: Course, files: Files, root: Path) -> Iterator[str]:
    """A sentence for each of `files`, which lie below `root`, that gives something away."""
    private = read_tree(course.root, "solutions")
    copies = {digest(content): name for name, content in private.items() if content.strip()}
    passages = list(_passages(course, private))
    stubs = {exercise.stub.relative_to(course.root).as_posix() for exercise in course.exercises}
    for name, content in files.items():
        path = root / name
        if path.resolve().is_relative_to((course.root / "solutions").resolve()):
            yield f"{path} is a link into solutions/."
        elif path.suffix == ".pyc":
            if not _is_compiled_from_public(path, content):
                yield f"{path} was not compiled from the file beside it, and may hold a solution."
        else:
            # A stub may give all of a function but one line.
            share = 1.0 if name in stubs else _SHARE
            for part in _parts(content, _ARCHIVE_DEPTH):
                text = _Text(_as_text(part))
                held = (passage.what for passage in passages if text.holds(passage, share))
                if what := copies.get(digest(part)) or next(held, None):
                    yield f"{path} holds {what}."
                    break


def _passages(course: Course, private: Files) -> Iterator[_Passage]:
    exercises = {exercise.folder.name: exercise for exercise in course.exercises}
    for name, content in private.items():
        path = PurePosixPath(name)
        exercise = exercises.get(path.parts[1])
        # Of a file that does not parse, only an exact copy is found.
        with contextlib.suppress(SyntaxError, ValueError):
            if exercise and course.root / name == exercise.reference:
                yield from _answer_passages(name, reference_source(exercise), exercise)
            elif path.suffix != ".py":
                continue
            elif exercise and "alternatives" in path.parts:
                yield from _answer_passages(name, _as_text(content), exercise)
            else:
                yield from _module_passages(name, ast.parse(content))


def _answer_passages(name: str, source: str, exercise: Exercise) -> Iterator[_Passage]:
    """The required definitions and the marked blocks, but for what the stub is meant to show."""
    definitions = [node for node in ast.parse(source).body if isinstance(node, Def)]
    passages = [_definition(name, node) for node in definitions if node.name in exercise.signatures]
    for region in regions(source, name):
        lines = [
            line.strip() for line in source.split("\n")[region.lines.start : region.lines.stop]
        ]
        code = [line for line in lines if line and not line.startswith("#")]
        if len("".join(code)) > _TELLING:
            passages.append(_Passage(f"a marked block of {name}", code))
    shown = _Text(cleared_reference(exercise))
    yield from (passage for passage in passages if not shown.holds(passage, _SHARE))


def _module_passages(name: str, tree: ast.Module) -> Iterator[_Passage]:
    if PurePosixPath(name).name.startswith("test_"):
        for node in ast.walk(tree):
            if isinstance(node, Def) and node.name.startswith("test_"):
                yield _definition(name, node)
    elif len("".join(lines := _lines(tree.body))) > _TELLING:
        yield _Passage(f"the source of {name}", lines)


def _definition(name: str, node: Def) -> _Passage:
    lines = _lines(node.body)
    # A hidden check can be much like a public one, but never has its name.
    needs_name = len("".join(lines)) < _TELLING or node.name.startswith("test_")
    header = rf"(def|class)\s+{node.name}" if needs_name else ""
    return _Passage(f"`{node.name}` of {name}", lines, header)


def _lines(body: list[ast.stmt]) -> list[str]:
    """The code, a statement a line, without imports, comments and docstrings."""
    code = [
        node
        for node in body
        if not isinstance(node, ast.Import | ast.ImportFrom)
        and not (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant))
    ]
    text = ast.unparse(ast.Module(code, []))
    # Cut at commas too, so that one edit does not hide a long list.
    return [piece for line in re.split(r"\n|, (?=\w+\()|\\n", text) if (piece := line.strip())]


def _parts(content: bytes, depth: int) -> Iterator[bytes]:
    """The file, and what is packed in it."""
    yield content
    with contextlib.suppress(zipfile.BadZipFile, OSError, EOFError, RuntimeError, zlib.error):
        if depth and content.startswith(b"\x1f\x8b"):
            yield from _parts(gzip.decompress(content), depth - 1)
        elif depth and content.startswith(b"PK\x03\x04"):
            with zipfile.ZipFile(io.BytesIO(content)) as archive:
                for member in archive.infolist():
                    yield from _parts(archive.read(member), depth - 1)


def _as_text(content: bytes) -> str:
    is_wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = content.decode("utf-16" if is_wide else "utf-8-sig", "replace")
    with contextlib.suppress(ValueError, RecursionError):
        return "".join(_strings(json.loads(text)))  # a notebook, with its outputs
    return text


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _strings(part)
        yield "\n"


def _is_compiled_from_public(path: Path, content: bytes) -> bool:
    """Bytecode cannot be searched, but its header holds the size of its source."""
    stem = path.name.partition(".")[0]
    source = path.parent.parent / f"{stem}.py"
    if path.parent.name != "__pycache__" or not source.is_file():
        return False
    return stem.startswith("test_") or content[12:16] == source.stat().st_size.to_bytes(4, "little")
