"""Which global names a statement binds, reads and changes, by Python's rules of scope."""

import ast
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

from grader.source.syntax import Def, Path, assignments, dotted, imported_as, split_chain

Role = Literal["read", "call", "change", "operand", "annotation"]

_IN_PLACE_METHOD = re.compile(
    r"append|appendleft|extend|insert|update|add|pop|popitem|remove|discard|clear|sort|reverse"
    r"|set[a-z_A-Z]*|register\w*|load_state_dict|add_module|add_argument|__setitem__|\w*[^\W_]_"
)
_IN_PLACE_FUNCTION = re.compile(r"setattr|delattr|shuffle|heappush|heapify|insort|\w*[^\W_]_")
MAX_ALIASES = 32  # followed for one use; real code has two or three


@dataclass(slots=True, eq=False)
class Use:
    path: Path
    node: ast.Name
    role: Role
    call: ast.Call | None = None
    late: bool = False  # in a function's body, so looked up only when that is called
    imported: bool = False  # `path` starts with a module's full name, not with a variable


@dataclass(slots=True)
class Names:
    binds: dict[str, None] = field(default_factory=dict)  # an ordered set
    stores: list[ast.Name] = field(default_factory=list)
    uses: list[Use] = field(default_factory=list)
    sets: list[str] = field(default_factory=list)  # what its functions bind through `global`
    changed_parameters: set[str] = field(default_factory=set)
    imports: list[ast.Import | ast.ImportFrom] = field(default_factory=list)
    aliases: dict[str, Path] = field(default_factory=dict)  # from `name = a.b.c`
    has_call: bool = False  # outside function bodies


@dataclass(slots=True, eq=False)
class _Scope:
    kind: Literal["module", "class", "function", "comprehension"]
    parent: "_Scope | None" = None
    late: bool = False
    bound: dict[str, int] = field(default_factory=dict)  # after which line; 0 for a parameter
    declared: dict[str, bool] = field(default_factory=dict)  # True for global, False for nonlocal
    aliases: "dict[str, list[tuple[Path, _Scope | None]]]" = field(default_factory=dict)
    owner: "_Scope | None" = None  # the class that `self` belongs to

    def resolve(self, name: str, line: int) -> "_Scope | None":
        """The scope that holds `name`, or None for a global."""
        scope = self
        while scope.parent and not scope.declared.get(name):
            is_bound = name in scope.bound and name not in scope.declared
            if is_bound and (scope.kind != "class" or (scope is self and line > scope.bound[name])):
                return scope
            scope = scope.parent
        return None


def scan(nodes: Iterable[ast.AST]) -> Names:
    return _Scanner().scan(nodes)


class _Scanner:
    """Walks with a stack of its own, so that deep expressions cannot exhaust Python's."""

    def __init__(self) -> None:
        self.names = Names()
        self.stack: list[tuple[ast.AST, _Scope, Role]] = []
        self.found: list[tuple[Use, _Scope]] = []
        self.statement_end = 1

    def scan(self, nodes: Iterable[ast.AST]) -> Names:
        self.push(nodes, _Scope("module"))
        while self.stack:
            node, scope, role = self.stack.pop()
            if isinstance(node, ast.stmt):
                self.statement_end = node.end_lineno or 1
                self.statement(node, scope)
            elif not isinstance(node, ast.Constant):
                self.expression(node, scope, role)
        for use, scope in self.found:
            self.resolve(use, scope)
        return self.names

    def push(self, nodes: Iterable[ast.AST | None], scope: _Scope, role: Role = "read") -> None:
        self.stack += reversed([(node, scope, role) for node in nodes if node])

    def bind(self, name: str, scope: _Scope) -> None:
        scope.bound.setdefault(name, self.statement_end)
        if scope.kind == "module":
            self.names.binds[name] = None
        elif scope.declared.get(name):
            self.names.sets.append(name)

    def statement(self, node: ast.stmt, scope: _Scope) -> None:
        match node:
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                self.push(node.body, self.function(node.args, scope))
                if node.decorator_list:  # such as torch.jit.script, which reads annotations
                    written = [argument.annotation for argument in node.args.args]
                    self.push([*written, node.returns], scope, "annotation")
                self.define(node, scope)
            case ast.ClassDef():
                self.push(node.body, _Scope("class", scope, scope.late))
                self.push([*node.bases, *node.keywords], scope, "call")  # __init_subclass__
                self.define(node, scope)
            case ast.Import() | ast.ImportFrom():
                self.names.imports.append(node)
                for name, path in (imported_as(node, alias) for alias in node.names):
                    self.bind(name, scope)
                    scope.aliases.setdefault(name, []).append((path, None))
            case ast.Global(names) | ast.Nonlocal(names):
                if scope.parent:
                    scope.declared |= dict.fromkeys(names, isinstance(node, ast.Global))
            case ast.AugAssign(ast.Name(name) as variable, _, operand):
                self.push([variable, operand], scope)
                self.found.append((Use((name,), variable, "operand"), scope))
            case ast.AnnAssign(annotation=annotation):
                if node.value or scope.kind == "function":
                    self.push([node.target, node.value], scope)
                if scope.kind == "class":  # dataclasses look for ClassVar
                    self.push([annotation], scope, "annotation")
            case ast.Delete(targets) if scope.kind == "module":  # `del name` is never run
                self.push([t for t in targets if not isinstance(t, ast.Name)], scope)
            case _:
                self.push(ast.iter_child_nodes(node), scope)
        for target, value in assignments(node):
            if path := dotted(value):
                match dotted(target):
                    case (name,) if scope.kind == "module":
                        self.names.aliases[name] = path
                    case (name,) if name != path[0]:
                        scope.aliases.setdefault(name, []).append((path, scope))
                    case ("self", name) if scope.owner:
                        scope.owner.aliases.setdefault(name, []).append((path, scope))

    def function(self, arguments: ast.arguments, scope: _Scope) -> _Scope:
        self.push([*arguments.defaults, *arguments.kw_defaults], scope)
        inner = _Scope("function", scope, True)
        inner.owner = scope if scope.kind == "class" else scope.owner
        named = [*arguments.posonlyargs, *arguments.args, *arguments.kwonlyargs]
        inner.bound = {a.arg: 0 for a in (*named, arguments.vararg, arguments.kwarg) if a}
        return inner

    def define(self, node: Def, scope: _Scope) -> None:
        self.bind(node.name, scope)
        for decorator in node.decorator_list:
            self.names.has_call |= not scope.late
            self.push([decorator], scope, "call")
            # `@registry.add` and `@add_to(Model)` are there to change what they name.
            if isinstance(decorator, ast.Call):
                self.push([a for a in decorator.args if dotted(a)], scope, "change")
                decorator = decorator.func
            if len(dotted(decorator)) > 1:
                self.push([decorator], scope, "change")

    def expression(self, node: ast.AST, scope: _Scope, role: Role) -> None:
        inherited: Role = "annotation" if role == "annotation" else "read"
        match node:
            case ast.Name(name, context):
                if isinstance(context, ast.Load):
                    self.found.append((Use((name,), node, role), scope))
                elif isinstance(context, ast.Store) or scope.kind == "function":
                    self.bind(name, scope)
                    if scope.kind == "module":
                        self.names.stores.append(node)
            case ast.Attribute(ctx=context):
                self.chain(node, scope, role if isinstance(context, ast.Load) else "change")
            case ast.Subscript(value, index, context):
                changes = role == "change" or not isinstance(context, ast.Load)
                plain: Role = "annotation" if role == "annotation" else "operand"
                self.push([value], scope, "change" if changes else plain)
                self.push([index], scope, inherited)
            case ast.Call(ast.Name("getattr"), [_, ast.Constant(str()), *default]):
                self.chain(node, scope, role)
                self.push(default, scope)
            case ast.Call():
                self.call(node, scope)
            case ast.BinOp(left, _, right) if role != "annotation":
                self.push([left, right], scope, "operand")
            case ast.Lambda(arguments, body):
                self.push([body], self.function(arguments, scope))
            case ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp():
                inner = _Scope("comprehension", scope, scope.late, owner=scope.owner)
                first, *others = node.generators
                results = [n for n in ast.iter_child_nodes(node) if isinstance(n, ast.expr)]
                self.push([first.target, *first.ifs, *others, *results], inner)
                self.push([first.iter], scope)
            case ast.NamedExpr(target, value):
                self.push([value], scope)
                while scope.kind == "comprehension" and scope.parent:
                    scope = scope.parent
                self.push([target], scope)
            case _:
                # Exception handlers and patterns hold the names that they bind as strings.
                if captured := getattr(node, "name", None) or getattr(node, "rest", None):
                    self.bind(captured, scope)
                self.push(ast.iter_child_nodes(node), scope, inherited)

    def call(self, node: ast.Call, scope: _Scope) -> None:
        self.names.has_call |= not scope.late
        self.push([*node.args, *node.keywords], scope)
        root, attributes = split_chain(node.func)
        name = attributes[-1] if attributes else getattr(root, "id", "")
        if _IN_PLACE_FUNCTION.fullmatch(name) and _takes_target(root, attributes):
            self.push([a for a in node.args[:1] if dotted(a)], scope, "change")
        in_place = attributes and _IN_PLACE_METHOD.fullmatch(name)
        self.chain(node.func, scope, "change" if in_place else "call", node)

    def chain(
        self, node: ast.expr, scope: _Scope, role: Role, call: ast.Call | None = None
    ) -> None:
        root, attributes = split_chain(node)
        if isinstance(root, ast.Name):
            self.found.append((Use((root.id, *attributes), root, role, call), scope))
        else:
            self.push([root], scope, role if role == "change" else "read")

    def resolve(self, use: Use, scope: _Scope) -> None:
        """Keep the use if it reaches a global or an import, itself or through local aliases."""
        pending: list[tuple[Path, _Scope | None, Role]] = [(use.path, scope, use.role)]
        for _ in range(MAX_ALIASES):
            if not pending:
                return
            path, origin, role = pending.pop()
            home = origin and origin.resolve(path[0], use.node.lineno)
            if home is None:
                self.names.uses.append(Use(path, use.node, role, use.call, scope.late, not origin))
                continue
            if role == "change" and home.bound[path[0]] == 0:
                self.names.changed_parameters.add(path[0])
            if path[0] == "self" and len(path) > 2 and home.owner:
                home, path, role = home.owner, path[1:], "read"
            for target, place in home.aliases.get(path[0], [])[:MAX_ALIASES]:
                pending.append((target + path[1:], place, role))


def _takes_target(root: ast.expr, attributes: Path) -> bool:
    """`init.zeros_(w)` changes its argument, whereas `w.copy_(other)` does not."""
    owner = attributes[-2] if len(attributes) > 1 else getattr(root, "id", "")
    return not attributes or not attributes[-1].endswith("_") or owner == "init"
