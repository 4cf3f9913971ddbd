"""Whether a definition can take the calls that the task allows."""

import ast

from grader.core.phrase import Message
from grader.core.source.syntax import Function, dotted
from grader.core.wording.loading import Loading
from grader.course.manifest import Signature

_GRADIENT_MODES = ("no_grad", "inference_mode", "enable_grad")


def compare_signature(node: ast.stmt, task: Signature) -> Message | None:
    """Say what stands in the way of a positional call, if anything plainly does."""
    arguments = _arguments_of(node)
    if arguments is None:
        return None
    own_object = 1 if isinstance(node, ast.ClassDef) else 0
    takes = len(arguments.posonlyargs) + len(arguments.args) - own_object
    needs = takes - len(arguments.defaults)
    most = len(task.parameters)
    fewest = most - task.defaults
    yours = f"{task.name}({', '.join(_shown(arguments)[own_object:])})"
    if takes < most and not arguments.vararg:
        return Loading.TAKES_TOO_FEW(yours=yours, task=task.text, takes=max(takes, 0), passed=most)
    if needs > fewest:
        return Loading.NEEDS_TOO_MANY(yours=yours, task=task.text, needs=needs, passed=fewest)
    for keyword, default in zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True):
        if default is None and keyword.arg not in task.parameters:
            return Loading.NEEDS_KEYWORD(yours=yours, task=task.text, keyword=keyword.arg)
    return None


def _arguments_of(node: ast.stmt) -> ast.arguments | None:
    """None where the source does not show them, as behind a decorator."""
    match node:
        case ast.ClassDef(body=body):
            found = [
                part for part in body if isinstance(part, Function) and part.name == "__init__"
            ]
            return _arguments_of(found[-1]) if found else None
        case ast.FunctionDef(args=arguments, decorator_list=decorators):
            return arguments if all(map(_keeps_signature, decorators)) else None
        case ast.Assign(value=ast.Lambda(args=arguments)):
            return arguments
    return None


def _keeps_signature(decorator: ast.expr) -> bool:
    path = dotted(decorator.func if isinstance(decorator, ast.Call) else decorator)
    return bool(path) and path[-1] in _GRADIENT_MODES


def _shown(arguments: ast.arguments) -> list[str]:
    names = [argument.arg for argument in (*arguments.posonlyargs, *arguments.args)]
    needed = len(names) - len(arguments.defaults)
    shown = names[:needed]
    for name, default in zip(names[needed:], arguments.defaults, strict=True):
        value = repr(default.value)[:20] if isinstance(default, ast.Constant) else "..."
        shown.append(f"{name}={value}")
    if arguments.vararg:
        shown.append(f"*{arguments.vararg.arg}")
    elif arguments.kwonlyargs:
        shown.append("*")
    shown += [argument.arg for argument in arguments.kwonlyargs]
    return shown[:20]
