"""One top-level statement of a submission."""

import ast
import copy
from collections.abc import Iterator
from dataclasses import dataclass, field

from grader.core.record import Location, Source
from grader.core.source.parse import Unparsed, locate
from grader.core.source.syntax import Def, dotted
from grader.loading.effects import Effects, Use


@dataclass(slots=True, eq=False)
class Statement:
    module: str
    source: Source
    node: ast.stmt
    in_main: bool = False  # under `if __name__ == "__main__":`
    effects: Effects = field(default_factory=Effects)

    @property
    def location(self) -> Location:
        return locate(self.source, self.node.lineno, getattr(self.node, "column", 0))

    @property
    def binds(self) -> set[str]:
        return self.effects.now.binds

    @property
    def uses(self) -> set[Use]:
        return self.effects.now.uses | self.effects.later.uses

    @property
    def is_reflective(self) -> bool:
        return self.effects.now.is_reflective or self.effects.later.is_reflective

    @property
    def is_import(self) -> bool:
        return isinstance(self.node, ast.Import | ast.ImportFrom)

    @property
    def is_definition(self) -> bool:
        return isinstance(self.node, Def | Unparsed)

    @property
    def does_work(self) -> bool:
        """False for an import, a definition or a plain assignment, which take no time."""
        now = self.effects.now
        if self.is_import or self.is_definition:
            return False
        stores = bool(now.stored_attributes) or any(use.how == "stored" for use in now.uses)
        return now.calls or now.loops or stores or isinstance(self.node, ast.Raise)

    @property
    def own_result(self) -> str | None:
        """The `best` of `best = best(curves)`, which reuses a function's name for its result."""
        match self.node:
            case ast.Assign([ast.Name(name)], ast.Call(callee)) if dotted(callee) == (name,):
                return name
        return None


def statements_in(module: str, source: Source, node: ast.stmt) -> Iterator[Statement]:
    """A top-level node as statements. A main block is opened up, and each import stands alone."""
    if not (isinstance(node, ast.If) and _is_main_test(node.test)):
        yield from (Statement(module, source, part) for part in _parts(node))
        return
    for body, in_main in ((node.body, True), (node.orelse, False)):
        for inner in body:
            yield from (Statement(module, source, part, in_main) for part in _parts(inner))


def _parts(node: ast.stmt) -> Iterator[ast.stmt]:
    """One import a name, so that a missing library costs no other. A docstring gives nothing."""
    if isinstance(node, ast.Import | ast.ImportFrom):
        for alias in node.names:
            part = copy.copy(node)
            part.names = [alias]
            yield part
    elif not (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)):
        yield node


def _is_main_test(test: ast.expr) -> bool:
    match test:
        case ast.Compare(ast.Name("__name__"), [ast.Eq()], [ast.Constant("__main__")]):
            return True
        case ast.Compare(ast.Constant("__main__"), [ast.Eq()], [ast.Name("__name__")]):
            return True
    return False
