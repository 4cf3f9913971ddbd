"""Takes the imports of an assignment's own modules out of a file, so that files can be joined."""

import ast
import re
from collections.abc import Callable
from dataclasses import dataclass, field

from grader.authoring.importing.python.editing import Code, called, literal, rewritten
from grader.authoring.importing.python.names import STUDENT, global_uses, renamed
from grader.authoring.importing.suites.layout import is_import_call
from grader.course.solution_marks import bound_names

_Import = ast.Import | ast.ImportFrom


@dataclass(frozen=True)
class Target:
    """What becomes of an imported module."""

    names: dict[str, str] = field(default_factory=dict)  # how each of its names is now written
    stand_in: str = ""  # what stands for the module as a whole, such as `student`

    def name(self, name: str) -> str:
        return f"{self.stand_in}.{name}" if self.stand_in else self.names.get(name, name)


def linked(text: str, target_of: Callable[[str], Target | None]) -> str:
    """`target_of` gives None for a module that is still to be imported."""
    code = Code(text)
    names: dict[str, str] = {}
    modules: dict[str, str] = {}  # the dotted name of each, by its spelling in this file
    edits: dict[ast.AST, str] = {}
    for top in code.tree.body:
        inner: dict[ast.AST, str] = {}
        for node in (part for part in ast.walk(top) if isinstance(part, _Import)):
            kept = [a for a in node.names if not _taken(node, a, target_of, names, modules)]
            if len(kept) < len(node.names):
                inner[node] = ast.unparse(type(node)(**{**vars(node), "names": kept}))
                inner[node] = inner[node] if kept else "pass"
        # `try: import solution`, with its `except`, goes as a whole.
        is_all_import = isinstance(top, ast.Try | _Import) and set(inner.values()) == {"pass"}
        edits |= {top: ""} if is_all_import else inner
    text = _with_modules_replaced(code.replaced(edits), modules, target_of)
    own = {name for node in ast.parse(text).body for name in bound_names(node)}
    return renamed(text, {name: new for name, new in names.items() if name not in own})


def _taken(
    node: _Import,
    alias: ast.alias,
    target_of: Callable[[str], Target | None],
    names: dict[str, str],
    modules: dict[str, str],
) -> bool:
    """Notes what an import brings, if it is of one of the assignment's modules."""
    package = getattr(node, "module", None) or ""
    spelling = alias.asname or alias.name
    outer = target_of(package) if package else None
    dotted = f"{package}.{alias.name}".lstrip(".")
    whole = target_of(dotted) if alias.name != "*" else None
    if whole and not (outer and alias.name in outer.names):
        modules[spelling] = dotted
    elif outer and alias.name == "*":
        names |= {name: outer.name(name) for name in outer.names}
    elif outer:
        names[spelling] = outer.name(alias.name)
    return bool(whole or outer)


def _with_modules_replaced(
    text: str, modules: dict[str, str], target_of: Callable[[str], Target | None]
) -> str:
    def by_string(code: Code, node: ast.AST) -> str | None:
        match node:
            case ast.Call(_, [ast.Constant(str(module)), *_]) if is_import_call(node):
                return (target_of(module) or Target()).stand_in or None
            case ast.Call() if called(node) == "module_from_spec":
                return STUDENT
            case ast.Expr() if called(node) == "exec_module":
                return "pass"
            case ast.Call(patch, [ast.Constant(str(path)) as first, *_]) if called(node) == "patch":
                module, _, name = path.rpartition(".")
                if re.fullmatch(r"[\w.]+", module) and (owner := target_of(module)):
                    rest = code.of(node).partition(code.of(first))[2]
                    return f"{code.of(patch)}.object({owner.stand_in}, {literal(name)}{rest}"
        return None

    def module_at(node: ast.expr) -> Target | None:
        written = ast.unparse(node)
        for spelling, dotted in modules.items():
            if re.fullmatch(rf"{re.escape(spelling)}(\.\w+)*", written):
                return target_of(dotted + written.removeprefix(spelling))
        return None

    code = Code(rewritten(text, by_string))
    roots = set(global_uses(code.tree))
    edits: dict[ast.AST, str] = {}
    inside: set[ast.AST] = set()
    for node in ast.walk(code.tree):  # from the outside in
        if (
            node in inside
            or not isinstance(node, ast.Attribute)
            or roots.isdisjoint(ast.walk(node))
        ):
            continue
        target = module_at(node.value)
        # A plain name for `student` is left to `renamed`, which can also do it in an f-string.
        if target and not (target.stand_in and isinstance(node.value, ast.Name)):
            edits[node] = target.name(node.attr)
            inside.update(ast.walk(node))
    targets = {spelling: target_of(dotted) for spelling, dotted in modules.items()}
    stand_ins = {
        name: target.stand_in for name, target in targets.items() if target and target.stand_in
    }
    return renamed(code.replaced(edits), stand_ins)
