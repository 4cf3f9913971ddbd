"""What the source says about a required name: whether it is there, written and callable."""

import ast
import difflib

from grader.course.manifest import Signature
from grader.loading.analysis.graph import Graph
from grader.loading.analysis.locations import Locator
from grader.loading.modules import ANSWER
from grader.loading.statements import Statement
from grader.source.stubs import is_stub
from grader.source.syntax import Def, Function
from grader.worker.program import Problem


def is_written(graph: Graph, name: str) -> bool:
    """A stub counts as written once something completes it, as `Model.forward = ...` does."""
    found = graph.graded[name]
    if not all(is_stub(statement.node) for statement in found):
        return True
    if not found or not isinstance(found[0].node, ast.ClassDef):
        return False
    last = graph.writers[ANSWER, name][-1]
    return name not in last.names.binds and not isinstance(last.node, ast.Expr)


def find_unwritten(graph: Graph, name: str, locate: Locator) -> Problem | None:
    if is_written(graph, name):
        return None
    for statement in graph.graded[name]:
        location = locate(statement.source, statement.node.lineno)
        return Problem("todo", f"`{name}` is not written yet.", location)
    return _find_misspelt(graph, name, locate) or Problem("todo", f"`{name}` is not defined.")


def _find_misspelt(graph: Graph, name: str, locate: Locator) -> Problem | None:
    statements = graph.modules[ANSWER].statements
    candidates = {
        _plain(defined): (defined, statement)
        for statement in statements
        for defined in statement.names.binds
        if defined not in graph.graded and defines_function(statement)
    }
    for close in difflib.get_close_matches(_plain(name), candidates, n=1, cutoff=0.78):
        defined, statement = candidates[close]
        message = f"`{name}` is not defined, but `{defined}` is. Rename it to `{name}`."
        return Problem("misspelt", message, locate(statement.source, statement.node.lineno))
    for statement in statements:
        if isinstance(outer := statement.node, Def):
            for node in ast.walk(outer):
                if isinstance(node, Def) and node is not outer and node.name == name:
                    message = (
                        f"`{name}` is defined inside `{outer.name}`, where the checks cannot "
                        "reach it. Move it to the top level, with no indentation."
                    )
                    return Problem("misspelt", message, locate(statement.source, node.lineno))
    return None


def defines_function(statement: Statement) -> bool:
    node = statement.node
    return isinstance(node, Def) or isinstance(getattr(node, "value", None), ast.Lambda)


def _plain(name: str) -> str:
    return name.casefold().replace("_", "")[:100]


def compare_signature(node: ast.stmt, task: Signature) -> str:
    """A sentence if the definition cannot take every positional call that the task allows."""
    is_class = isinstance(node, ast.ClassDef)
    match node:
        case ast.ClassDef(body=body):
            found = [n for n in body if isinstance(n, Function) and n.name == "__init__"]
            if not found or found[-1].decorator_list:
                return ""
            arguments = found[-1].args
        case ast.FunctionDef(args=arguments, decorator_list=decorators):
            # A decorator may change the signature; torch's gradient modes do not.
            if not all(_keeps_signature(decorator) for decorator in decorators):
                return ""
        case ast.Assign(value=ast.Lambda(args=arguments)):
            pass
        case _:
            return ""
    names = [argument.arg for argument in (*arguments.posonlyargs, *arguments.args)]
    takes = len(names) - is_class
    needs = takes - len(arguments.defaults)
    keywords = zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True)
    named_only = [argument.arg for argument, default in keywords if default is None]
    given = len(task.parameters) - task.defaults
    if takes < len(task.parameters) and not arguments.vararg:
        reason = (
            f"it takes {_count(max(takes, 0))}, and the checks pass up to {len(task.parameters)}"
        )
    elif needs > given:
        reason = f"it needs {_count(needs)}, and the checks may pass only {given}"
    elif set(named_only) - set(task.parameters):
        reason = f"it needs `{named_only[0]}`, which the checks do not pass"
    else:
        return ""
    yours = f"{task.name}({', '.join(_shown(arguments, names)[is_class:])})"
    return f"Yours is `{yours}`, but the task asks for `{task.text}`: {reason}."


def _keeps_signature(decorator: ast.expr) -> bool:
    match decorator:
        case ast.Call(ast.Attribute(attr=name) | ast.Name(name)) | ast.Attribute(attr=name):
            return name in ("no_grad", "inference_mode", "enable_grad")
    return False


def _shown(arguments: ast.arguments, names: list[str]) -> list[str]:
    needed = len(names) - len(arguments.defaults)
    values = [
        repr(d.value)[:20] if isinstance(d, ast.Constant) else "..." for d in arguments.defaults
    ]
    shown = [*names[:needed], *map("{}={}".format, names[needed:], values)]
    if arguments.vararg or arguments.kwonlyargs:
        shown.append(f"*{arguments.vararg.arg if arguments.vararg else ''}")
    return [*shown, *(argument.arg for argument in arguments.kwonlyargs)][:20]


def _count(number: int) -> str:
    return f"{number} argument{'' if number == 1 else 's'}"
