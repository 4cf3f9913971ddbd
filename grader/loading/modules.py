"""The answer and the helper modules that it imports, loaded as one list of statements.

Helpers get names that no library has, and imports of them are rewritten to match.
"""

import ast
import copy
import posixpath
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

from grader.core import limits
from grader.core.errors import Unreadable
from grader.core.record import Source
from grader.loading.finder import ROOT, Finder
from grader.loading.reuse import keep_functions
from grader.loading.statements import Statement, blocks, flatten, seems_to_define
from grader.source.libraries import is_library
from grader.source.parse import Cell, Parsed, parse_cells, parse_file
from grader.source.syntax import assignments, dotted

ANSWER = "student_answer"
_NEVER_SHADOWED = ("torch", "numpy", "random")  # checks seed them and compare their objects


@dataclass
class Module:
    name: str
    file: str  # "" for a folder without an __init__.py
    text: str = ""
    statements: list[Statement] = field(default_factory=list)
    shadows: dict[str, bool] = field(default_factory=dict)


class Modules:
    def __init__(self, files: dict[str, bytes], answer: str, required: Collection[str]) -> None:
        self.files, self.answer, self.required = files, answer, required
        self.by_name: dict[str, Module] = {}
        self.statements: list[Statement] = []  # helpers first
        self.magics: list[tuple[Source, int]] = []
        self.notes: list[str] = []
        self.size = 0
        self._count = 0
        self._folder = posixpath.dirname(answer)
        self._written: dict[str, list[Cell]] = {}
        self._finder = Finder(path for path in files if len(files) > 1)
        self._load(Module(ANSWER, answer))
        for index, statement in enumerate(self.statements):
            statement.index = index

    def _parse(self, module: Module) -> Parsed:
        name = posixpath.relpath(f"/{module.file}", f"/{self._folder}")
        if module.name == ANSWER:
            return parse_file(name, self.files[module.file])
        if module.file in self._written:
            return parse_cells(self._written[module.file])
        try:
            return parse_file(name, self.files.get(module.file, b""), is_helper=True)
        except Unreadable as error:
            self.notes.append(f"{error} The file was skipped.")
            return Parsed()

    def _load(self, module: Module) -> None:
        self.by_name[module.name] = module
        parsed = self._parse(module)
        self.size += parsed.size
        self.magics += parsed.magics
        if self.size > limits.TOTAL_SOURCE_BYTES or len(self.by_name) > limits.MODULES:
            size = limits.megabytes(limits.TOTAL_SOURCE_BYTES)
            raise Unreadable(
                f"{self.answer} imports more than the limit of {limits.MODULES} modules "
                f"or {size} of code."
            )
        module.text = "\n".join({s.name: s.text for s, _ in parsed.statements}.values())
        for source, node in [*self._adopt(parsed), *parsed.statements]:
            body = [node]
            if len(self._finder.files) > 1:
                self._link(node, module)
                self._expand_stars(body)
            found = flatten(module.name, source, body)
            module.statements += found
            self._spend(len(found))
        for statement in module.statements:
            statement.rescan()
        keep_functions(module.statements, self.required, self.by_name)
        self.statements += module.statements

    def _spend(self, statements: int) -> None:
        self._count += statements
        if self._count > limits.STATEMENTS:
            limit = f"{limits.STATEMENTS:,} top-level statements"
            raise Unreadable(f"{self.answer} has more than the limit of {limit}.")

    def _adopt(self, parsed: Parsed) -> Iterator[tuple[Source, ast.stmt]]:
        """Register what %%writefile wrote. Required names in it count as the notebook's own."""
        for name, cells in parsed.written.items():
            name = name.lstrip("./")
            path = posixpath.join(self._folder, name)
            self._written[path] = cells
            self._finder.add(path)
            for cell in cells:
                for defined in sorted(seems_to_define(cell.text) & set(self.required)):
                    node = ast.ImportFrom(name[:-3].replace("/", "."), [ast.alias(defined)], 1)
                    node.lineno = node.end_lineno = cell.offset
                    yield cell.source, ast.fix_missing_locations(node)

    def _module(self, stem: str) -> str:
        """The name of the module at `stem`, loaded along with the packages above it."""
        if stem != ROOT:
            self._module(posixpath.dirname(stem))
        file = self._finder.files[stem]
        if file == self.answer and file not in self._written:
            return ANSWER
        name = stem.replace(".", "_").replace("/", ".")
        if name not in self.by_name:
            self._load(Module(name, file))
        return name

    def _link(self, statement: ast.stmt, module: Module) -> None:
        for node in ast.walk(statement):
            if isinstance(node, ast.ImportFrom):
                if node.level:
                    stem = self._finder.relative(module.file, node.level, node.module or "")
                else:
                    stem = self._find(node.module or "", module)
                if stem:
                    node.module, node.level = self._module(stem), 0
                    for alias in node.names:
                        if f"{stem}/{alias.name}" in self._finder.files:
                            self._module(f"{stem}/{alias.name}")
            elif isinstance(node, ast.Import):
                for alias in node.names:
                    if stem := self._find(alias.name, module):
                        name = self._module(stem)
                        if not alias.asname:  # `import a.b` binds `a`
                            alias.asname, *below = alias.name.split(".")
                            name = self._module(stem.rsplit("/", len(below))[0])
                        alias.name = name

    def _find(self, name: str, importer: Module) -> str | None:
        stem = self._finder.absolute([importer.file, self.answer], name)
        top = name.partition(".")[0]
        if stem is None or not is_library(top):
            return stem
        if name not in importer.shadows:
            file = self._finder.files[stem]
            importer.shadows[name] = (
                top not in _NEVER_SHADOWED
                and file not in (importer.file, self.answer)
                and self._provides(file, name, importer.text)
            )
        return stem if importer.shadows[name] else None

    def _provides(self, file: str, name: str, importer: str) -> bool:
        """A file named like a library is meant only if it defines what is taken from it."""
        text = self.files.get(file, b"")[: limits.SOURCE_BYTES].decode(errors="replace")
        text += "".join(cell.text for cell in self._written.get(file, ()))
        name = re.escape(name)
        spellings = "|".join([name, *re.findall(rf"import {name} as (\w+)", importer)[:4]])
        taken = re.findall(rf"\b(?:(?:{spellings})\.|from {name} import[ (\n]++)(\w+)", importer)
        defined = seems_to_define(text) | set(re.findall(r"(?m)^(\w++) *=", text))
        return bool(taken) and set(taken) - {"py"} <= defined

    def _expand_stars(self, body: list[ast.stmt]) -> None:
        """Spell out `from helper import *`, so that it is sliced like any other import."""
        expanded: list[ast.stmt] = []
        for node in body:
            for block in blocks(node):
                self._expand_stars(block)
            match node:
                case ast.ImportFrom(str(name), [ast.alias("*") as star]) if name in self.by_name:
                    public, stars = _exports(self.by_name[name])
                    self._spend(len(self.by_name[name].statements))
                    for library in stars:
                        expanded.append(ast.copy_location(ast.ImportFrom(library, [star], 0), node))
                    node = copy.copy(node)
                    node.names = [ast.copy_location(ast.alias(each), node) for each in public]
                    node = node if public else ast.copy_location(ast.Pass(), node)
            expanded.append(node)
        body[:] = expanded


def _exports(module: Module) -> tuple[list[str], list[str]]:
    """The names that a star takes from a helper, and the libraries that it starred itself."""
    names: dict[str, None] = {}
    stars: dict[str, None] = {}
    for statement in module.statements:
        names |= statement.names.binds
        if "*" in statement.names.binds and isinstance(statement.node, ast.ImportFrom):
            stars[statement.node.module or ""] = None
        for target, value in assignments(statement.node):
            if dotted(target) == ("__all__",) and isinstance(value, ast.List | ast.Tuple):
                return [str(e.value) for e in value.elts if isinstance(e, ast.Constant)], []
    return [name for name in names if name.isidentifier() and name[0] != "_"], list(stars)
