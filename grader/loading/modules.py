"""The answer and the helper modules that it imports, as top-level statements.

Helpers get names that no library has, and imports of them are rewritten to match.
"""

import ast
import posixpath
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field

from grader.core import limits
from grader.core.errors import Unreadable
from grader.core.phrase import Message
from grader.core.record import Source
from grader.core.source.libraries import is_library
from grader.core.source.parse import Cell, Parsed, parse_cells, parse_file
from grader.core.source.stubs import seems_to_define
from grader.core.submission import Answer
from grader.core.wording.loading import Loading
from grader.loading.effects import effects_of
from grader.loading.finder import ROOT, Finder
from grader.loading.statement import Statement, statements_in
from grader.worker.program import ANSWER

_NEVER_SHADOWED = ("torch", "numpy", "random")  # checks seed them and compare their objects


@dataclass
class Module:
    name: str
    file: str  # "" for a folder without an __init__.py
    parsed: Parsed = field(default_factory=Parsed)
    statements: list[Statement] = field(default_factory=list)
    shadows: dict[str, bool] = field(default_factory=dict)


class Modules:
    def __init__(
        self, answer: Answer, required: Collection[str], edited: Mapping[str, str]
    ) -> None:
        self.files = answer.files
        self.answer = answer.path
        self.by_name: dict[str, Module] = {}  # the answer may be there under a second name
        self.loaded: list[Module] = []
        self.notes: list[Message] = []
        self._required = required
        self._edited = edited
        self._written: dict[str, list[Cell]] = {}
        self._finder = Finder(path for path in self.files if len(self.files) > 1)
        self._load(Module(ANSWER, answer.path))
        for name, path in answer.elsewhere.items():
            self._import_into_answer(name, path)

    @property
    def statements(self) -> list[Statement]:
        return [statement for module in self.loaded for statement in module.statements]

    def _load(self, module: Module) -> None:
        self.by_name[module.name] = module
        self.loaded.append(module)
        module.parsed = self._parse(module)
        self._check_limits()
        for source, node in [*self._adopt_written(module.parsed), *module.parsed.statements]:
            module.statements += statements_in(module.name, source, node)
        for statement in module.statements:
            if len(self._finder.files) > 1:
                self._link(statement.node, module)
            statement.effects = effects_of(statement.node)

    def _parse(self, module: Module) -> Parsed:
        name = posixpath.relpath(f"/{module.file}", f"/{posixpath.dirname(self.answer)}")
        if module.name == ANSWER:
            return parse_file(name, self.files[module.file], edited=self._edited)
        if module.file in self._written:
            return parse_cells(self._written[module.file])
        try:
            data = self.files.get(module.file, b"")
            return parse_file(name, data, is_helper=True, edited=self._edited)
        except Unreadable as error:
            self.notes.append(Loading.SKIPPED_FILE(reason=error.message))
            return Parsed()

    def _check_limits(self) -> None:
        size = sum(module.parsed.size for module in self.loaded)
        if size > limits.TOTAL_SOURCE_BYTES or len(self.loaded) > limits.MODULES:
            most = limits.megabytes(limits.TOTAL_SOURCE_BYTES)
            message = Loading.TOO_MANY_MODULES(name=self.answer, count=limits.MODULES, size=most)
            raise Unreadable(message)
        if sum(len(module.parsed.statements) for module in self.loaded) > limits.STATEMENTS:
            raise Unreadable(Loading.TOO_MANY_STATEMENTS(name=self.answer, count=limits.STATEMENTS))

    def _adopt_written(self, parsed: Parsed) -> Iterator[tuple[Source, ast.stmt]]:
        """Register what %%writefile wrote. Required names in it count as the notebook's own."""
        for name, cells in parsed.written.items():
            name = name.lstrip("./")
            path = posixpath.join(posixpath.dirname(self.answer), name)
            self._written[path] = cells
            self._finder.add(path)
            for cell in cells:
                for defined in sorted(seems_to_define(cell.text) & set(self._required)):
                    node = _import_node(name[:-3].replace("/", "."), defined, cell.offset)
                    node.level = 1
                    yield cell.source, node

    def _import_into_answer(self, name: str, path: str) -> None:
        """For a required name that lies in another module of the answer's package."""
        home = self.by_name[self._module_at(Finder.stem_of(path))]
        for binder in [statement for statement in home.statements if name in statement.binds][-1:]:
            node = _import_node(home.name, name, binder.node.lineno)
            statement = Statement(ANSWER, binder.source, node, effects=effects_of(node))
            self.by_name[ANSWER].statements.append(statement)

    def _module_at(self, stem: str) -> str:
        """The name of the module at `stem`, loaded along with the packages above it."""
        if stem != ROOT:
            self._module_at(posixpath.dirname(stem))
        file = self._finder.files[stem]
        name = stem.replace(".", "_").replace("/", ".")
        if file == self.answer and file not in self._written:
            self.by_name[name] = self.by_name[ANSWER]
        elif name not in self.by_name:
            self._load(Module(name, file))
        return name

    def _link(self, statement: ast.stmt, module: Module) -> None:
        for node in ast.walk(statement):
            if isinstance(node, ast.ImportFrom):
                self._link_from(node, module)
            elif isinstance(node, ast.Import):
                node.names = [new for old in node.names for new in self._link_alias(old, module)]

    def _link_from(self, node: ast.ImportFrom, module: Module) -> None:
        if node.level:
            stem = self._finder.relative(module.file, node.level, node.module or "")
        else:
            stem = self._find(node.module or "", module)
        if stem is None:
            return
        node.module, node.level = self._module_at(stem), 0
        for alias in node.names:
            if f"{stem}/{alias.name}" in self._finder.files:
                self._module_at(f"{stem}/{alias.name}")

    def _link_alias(self, alias: ast.alias, module: Module) -> list[ast.alias]:
        stem = self._find(alias.name, module)
        if stem is None:
            return [alias]
        top, *below = alias.name.split(".")
        stems = [stem]
        if below and not alias.asname:  # `import a.b` runs `a.b`, and then binds `a`
            stems.append(stem.rsplit("/", len(below))[0])
        linked = [ast.alias(self._module_at(each), alias.asname or top) for each in stems]
        return [ast.copy_location(each, alias) for each in linked]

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
                and self._provides(file, name, importer)
            )
        return stem if importer.shadows[name] else None

    def _provides(self, file: str, name: str, importer: Module) -> bool:
        """A file named like a library is meant only if it defines what is taken from it."""
        text = self.files.get(file, b"")[: limits.SOURCE_BYTES].decode(errors="replace")
        text += "".join(cell.text for cell in self._written.get(file, ()))
        defined = seems_to_define(text) | set(re.findall(r"(?m)^(\w++) *=", text))
        sources = {source.name: source.text for source, _ in importer.parsed.statements}
        code = "\n".join(sources.values())
        name = re.escape(name)
        spellings = "|".join([name, *re.findall(rf"import {name} as (\w+)", code)[:4]])
        taken = re.findall(rf"\b(?:(?:{spellings})\.|from {name} import[ (\n]++)(\w+)", code)
        return bool(taken) and set(taken) - {"py"} <= defined


def _import_node(module: str, name: str, line: int) -> ast.ImportFrom:
    node = ast.ImportFrom(module, [ast.alias(name)], 0)
    node.lineno = node.end_lineno = line
    return ast.fix_missing_locations(node)
