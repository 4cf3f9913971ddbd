"""What a top-level statement can do to global names and to libraries, read from its syntax.

Nothing here knows what any function or method does. It notes how each name is used, and the
worker later looks at whether the value behind that name can be changed by such a use.
"""

import ast
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from grader.core.source.parse import Unparsed
from grader.core.source.stubs import seems_to_bind
from grader.core.source.syntax import Def, Function, Path, dotted, imported_as

How = Literal["read", "called", "passed", "stored"]

# The language's own ways to reach a variable without spelling out its name.
_REFLECTIVE_BUILTINS = {"globals", "locals", "vars", "eval", "exec", "__import__"}
_REFLECTIVE_BUILTINS |= {"__builtins__", "__class__"}
_REFLECTIVE_ATTRIBUTE = re.compile(r"__(?!(init|name|version|doc)__)\w+__|f_globals|f_locals")
_READING_BUILTINS = {"print", "len", "isinstance", "issubclass", "super"}
_TAKE_THE_CLASS = {"__new__", "__init_subclass__", "__class_getitem__"}
_COMPREHENSIONS = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp


class Use(NamedTuple):
    """A dotted name, and what is done with it. "stored" is a store into what it names."""

    path: Path
    how: How
    is_library: bool = False  # `path` starts with a package's name, and not with a variable


class BareCall(NamedTuple):
    """A call whose result is dropped, so that it is made for its effect alone."""

    callee: Path
    global_names: set[str]  # all that it mentions, the callee's too
    has_local_names: bool


@dataclass(slots=True)
class Actions:
    binds: set[str] = field(default_factory=set)
    uses: set[Use] = field(default_factory=set)
    words: set[str] = field(default_factory=set)  # of its strings, which may name files
    bare_calls: list[BareCall] = field(default_factory=list)
    # Those that it sets on anything but a method's own object. "*" stands for any.
    stored_attributes: set[str] = field(default_factory=set)
    calls: bool = False
    loops: bool = False
    is_reflective: bool = False


@dataclass(slots=True)
class Effects:
    now: Actions = field(default_factory=Actions)  # when the statement runs
    later: Actions = field(default_factory=Actions)  # when one of its functions is called
    imports: list[tuple[str, Path]] = field(default_factory=list)  # at any depth


class _Scope(NamedTuple):
    actions: Actions
    local_names: frozenset[str] = frozenset()
    binds_globals: bool = True  # a class's body binds its own attributes
    own_object: str = ""  # a method's `self`


def effects_of(node: ast.stmt) -> Effects:
    effects = Effects()
    if isinstance(node, Unparsed):
        effects.now.binds.update(seems_to_bind(node.text))
        return effects
    try:
        _Scanner(effects).visit(node, _Scope(effects.now))
    except RecursionError:
        effects.now.is_reflective = True  # too deep to read, so it could do anything
    return effects


def bare_call(call: ast.Call, local_names: frozenset[str] = frozenset()) -> BareCall:
    """The callee of `a.b().c()` is `a.b`. It is empty if it is no global's."""
    callee: ast.expr = call
    while not dotted(callee) and isinstance(callee, ast.Call | ast.Attribute):
        callee = callee.func if isinstance(callee, ast.Call) else callee.value
    path = dotted(callee) if local_names.isdisjoint(dotted(callee)[:1]) else ()
    nodes = list(ast.walk(call))
    names = {node.id for node in nodes if isinstance(node, ast.Name)}
    names -= {node.arg for node in nodes if isinstance(node, ast.arg)}  # of a lambda
    return BareCall(path, names - local_names, not local_names.isdisjoint(names))


class _Scanner:
    def __init__(self, effects: Effects) -> None:
        self._effects = effects

    def visit_all(
        self, nodes: Iterable[ast.AST | None], scope: _Scope, how: How = "passed"
    ) -> None:
        for node in filter(None, nodes):
            self.visit(node, scope, how)

    def visit(self, node: ast.AST, scope: _Scope, how: How = "passed") -> None:
        actions = scope.actions
        match node:
            case ast.Constant(str(text)):
                actions.words.update(re.findall(r"[^\W\d_]+", text[:200]))
            case ast.Constant() | ast.Expr(ast.Constant()):
                pass
            case ast.Name(name, ast.Store() | ast.Del()):
                self._bind(name, scope)
            case ast.Name() | ast.Attribute(ctx=ast.Load()):
                self._visit_chain(node, scope, how)
            case ast.Subscript(value, index, ast.Load()):
                self.visit(value, scope, "stored" if how == "stored" else "read")
                self.visit(index, scope, "read")
            case ast.Attribute() | ast.Subscript():
                self._visit_store(node, scope)
            case ast.Call():
                self._visit_call(node, scope, how)
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                self._visit_definition(node, scope)
            case ast.Lambda(arguments, body):
                self._visit_function(arguments, [body], scope)
            case ast.Import() | ast.ImportFrom():
                self._visit_import(node, scope)
            case ast.Compare() | ast.FormattedValue() | ast.Starred() | ast.keyword(None):
                self.visit_all(ast.iter_child_nodes(node), scope, "read")
            case ast.AnnAssign(target, annotation, value):
                self.visit(annotation, scope, "read")
                self.visit_all([target, value] if value else [], scope)
            case ast.Nonlocal():
                actions.is_reflective = True  # state that no global name shows
            case ast.Global() if not scope.binds_globals:
                actions.is_reflective = True  # in a class's body, which then binds a global
            case _ if isinstance(node, _COMPREHENSIONS):
                self._visit_comprehension(node, scope)
            case _:
                self._visit_other(node, scope)

    def _visit_other(self, node: ast.AST, scope: _Scope) -> None:
        match node:
            case ast.For() | ast.While():
                scope.actions.loops = True
            case ast.AugAssign(ast.Name(name)) if name not in scope.local_names:
                scope.actions.uses.add(Use((name,), "passed"))
            case ast.Expr(ast.Call() as call):
                scope.actions.bare_calls.append(bare_call(call, scope.local_names))
        if captured := _captured_name(node):
            self._bind(captured, scope)
        self.visit_all(ast.iter_child_nodes(node), scope)

    def _bind(self, name: str, scope: _Scope) -> None:
        if scope.binds_globals and name not in scope.local_names:
            scope.actions.binds.add(name)

    def _visit_chain(self, node: ast.expr, scope: _Scope, how: How) -> None:
        attributes: list[str] = []
        while isinstance(node, ast.Attribute):
            attributes.insert(0, node.attr)
            node = node.value
        if attributes[-1:] == ["__name__"] and how != "stored":
            how = "read"
        elif any(map(_REFLECTIVE_ATTRIBUTE.fullmatch, attributes)):
            scope.actions.is_reflective = True
        if not isinstance(node, ast.Name):
            self.visit(node, scope, "passed" if how == "called" else how)
        elif node.id not in scope.local_names:
            scope.actions.uses.add(Use((node.id, *attributes), how))
            scope.actions.is_reflective |= node.id in _REFLECTIVE_BUILTINS
            if node.id in ("setattr", "delattr"):
                scope.actions.stored_attributes.add("*")

    def _visit_store(self, target: ast.Attribute | ast.Subscript, scope: _Scope) -> None:
        if isinstance(target, ast.Subscript):
            self.visit(target.value, scope, "stored")
            self.visit(target.slice, scope)
            return
        if dotted(target.value) != (scope.own_object,):
            scope.actions.stored_attributes.add(target.attr)
        self._visit_chain(target, scope, "stored")

    def _visit_call(self, call: ast.Call, scope: _Scope, how: How) -> None:
        scope.actions.calls = True
        name = call.func.id if isinstance(call.func, ast.Name) else ""
        if name == "type" and how != "read":
            scope.actions.is_reflective = True  # an object's class, to do with as it likes
        self.visit(call.func, scope, "stored" if how == "stored" else "called")
        self.visit_all(call.args, scope, "read" if name in _READING_BUILTINS else "passed")
        self.visit_all(call.keywords, scope)

    def _visit_import(self, node: ast.Import | ast.ImportFrom, scope: _Scope) -> None:
        for alias in node.names:
            name, path = imported_as(node, alias)
            self._effects.imports.append((name, path))
            if scope.actions is self._effects.now:
                self._bind(name, scope)

    def _visit_definition(self, node: Def, scope: _Scope) -> None:
        self._bind(node.name, scope)
        self.visit_all(node.decorator_list, scope, "called")
        scope.actions.calls |= bool(node.decorator_list)
        if isinstance(node, ast.ClassDef):
            self.visit_all([*node.bases, *node.keywords], scope, "called")
            self.visit_all(node.body, scope._replace(binds_globals=False))
            return
        self.visit(node.returns or ast.Pass(), scope, "read")
        is_method = not scope.binds_globals and _takes_an_instance(node)
        self._visit_function(node.args, node.body, scope, is_method)

    def _visit_function(
        self,
        arguments: ast.arguments,
        body: Iterable[ast.AST],
        outer: _Scope,
        is_method: bool = False,
    ) -> None:
        listed = [*arguments.posonlyargs, *arguments.args, *arguments.kwonlyargs]
        parameters = [*listed, *filter(None, [arguments.vararg, arguments.kwarg])]
        self.visit_all([*arguments.defaults, *arguments.kw_defaults], outer)
        self.visit_all([parameter.annotation for parameter in parameters], outer, "read")
        local_names = {*outer.local_names, *(parameter.arg for parameter in parameters)}
        declared_global: set[str] = set()
        for node in _nodes_of_one_scope(body):
            if isinstance(node, ast.Global):
                declared_global.update(node.names)
            elif isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
                local_names.add(node.id)
            elif captured := _captured_name(node):
                local_names.add(captured)
        own_object = listed[0].arg if is_method and listed else ""
        local_names -= declared_global
        inner = _Scope(self._effects.later, frozenset(local_names), own_object=own_object)
        self.visit_all(body, inner)

    def _visit_comprehension(self, node: _COMPREHENSIONS, scope: _Scope) -> None:
        scope.actions.loops = True
        self.visit(node.generators[0].iter, scope)
        targets = [part for loop in node.generators for part in ast.walk(loop.target)]
        names = {part.id for part in targets if isinstance(part, ast.Name)}
        inner = scope._replace(local_names=scope.local_names | names)
        self.visit_all(ast.iter_child_nodes(node), inner)


def _nodes_of_one_scope(body: Iterable[ast.AST]) -> Iterator[ast.AST]:
    pending = list(body)
    while pending:
        node = pending.pop()
        yield node
        if isinstance(node, ast.comprehension):
            pending += [node.iter, *node.ifs]
        elif not isinstance(node, Def | ast.Lambda):
            pending += ast.iter_child_nodes(node)


def _captured_name(node: ast.AST) -> str | None:
    """Definitions, exception handlers and patterns hold the name that they bind as a string."""
    if isinstance(node, ast.alias):
        return None
    return getattr(node, "name", None) or getattr(node, "rest", None)


def _takes_an_instance(method: Function) -> bool:
    decorators = {dotted(decorator) for decorator in method.decorator_list}
    is_special = decorators & {("classmethod",), ("staticmethod",)}
    return not is_special and method.name not in _TAKE_THE_CLASS
