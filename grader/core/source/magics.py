"""IPython's syntax, turned into Python line for line."""

import ast
import re
from collections.abc import Iterator
from functools import cache
from typing import Any

PYTHON_MAGICS = ("time", "capture", "prun")  # what they wrap runs as usual, and its names stay

_SPECIAL = re.compile(
    r"""(?P<indent>[ \t]*+)(?P<line>(?:
        [!%?]
      | [\w.,()\[\] ]++=[ \t]*+[!%]
      | [\w.*]++\?\??[ \t]*$
      | (?P<bare>pip3?|conda|cd|ls|mkdir|cat|matplotlib|load_ext)[ ]++(?:[\w~"']|[-./]\S)
    )(?:\\\n|.)*+)""",
    re.VERBOSE | re.MULTILINE,
)
_TOKEN = re.compile(
    r"""(?P<long>\"\"\"|''')(?:\\.|(?!(?P=long)).)*+(?P=long)?
      | (?P<short>["'])(?:\\.|(?!(?P=short))[^\n])*+(?P=short)?
      | \#[^\n]* | \\\n | [][(){}\n]""",
    re.VERBOSE | re.DOTALL,
)
_COLAB_MARK = "# Commented out IPython magic"
_COLAB_CELL = re.compile(
    rf"^({_COLAB_MARK}.*\n)# %%(\w+)(.*)(?=((?:\n(?!{_COLAB_MARK})#.*)*+))", re.MULTILINE
)


@cache
def _ipython() -> Any:
    """Imported only when needed, since that takes longer than all the rest."""
    from IPython.core.inputtransformer2 import TransformerManager

    return TransformerManager()  # type: ignore[no-untyped-call]


def translate(text: str) -> str:
    """Have IPython translate each special line.

    Given a whole cell, it would shift line numbers and take quadratic time.
    """
    pieces, done = [], 0
    for special in _special_lines(text):
        line = ("%" if special["bare"] else "") + special["line"].replace("\\\n", " ")
        line = " ".join(line.splitlines())
        if line.startswith("%%"):
            line = line[1:]  # below the top of a cell it has no body
        python = _ipython().transform_cell(line).strip()
        padding = "\n" * special["line"].count("\n")
        pieces += [text[done : special.start("line")], python, padding]
        done = special.end()
    return "".join([*pieces, text[done:]])


def _special_lines(text: str) -> Iterator[re.Match[str]]:
    """Only the start of a statement counts: not a line within brackets or a string."""
    position = depth = 0
    at_start = True
    while True:
        if at_start and (special := _SPECIAL.match(text, position)):
            yield special
            position = special.end()
        if not (token := _TOKEN.search(text, position)):
            return
        position = token.end()
        depth = max(0, depth + (token[0] in "([{") - (token[0] in ")]}"))
        at_start = token[0] == "\n" and not depth


def without_prompts(text: str) -> str:
    """A cell without its common indentation and pasted `>>>` prompts, as IPython reads it."""
    body = text.lstrip("\n")
    lines = [line + "\n" for line in body.split("\n")]
    for clean in _ipython().cleanup_transforms[1:]:  # the first would drop leading blank lines
        lines = clean(lines)
    return "\n" * (len(text) - len(body)) + "".join(line or "\n" for line in lines)


def restore_colab(text: str) -> str:
    """Colab's export comments magics out, with the whole cell under a cell magic."""
    if _COLAB_MARK not in text:
        return text

    def as_call(cell: re.Match[str]) -> str:
        body = re.sub(r"\n# ?", "\n", cell[4])[1:]
        return f"{cell[1]}get_ipython().run_cell_magic({cell[2]!r}, {cell[3]!r}, {body!r})"

    return re.sub(r"(?m)^# (?=%time )", "", _COLAB_CELL.sub(as_call, text))


def magic_call(node: ast.AST) -> tuple[str, list[str]] | None:
    """The method and arguments of `get_ipython().method("...")`."""
    match node:
        case ast.Call(ast.Attribute(ast.Call(ast.Name("get_ipython")), method), args):
            return method, [str(arg.value) for arg in args if isinstance(arg, ast.Constant)]
    return None


class MagicRemover(ast.NodeTransformer):
    """Keeps the statement under `%time`, and drops other magics and shell lines at any depth."""

    def __init__(self) -> None:
        self.lines: list[int] = []

    def visit_Expr(self, node: ast.Expr) -> ast.AST | list[ast.stmt]:
        if not magic_call(node.value):
            return self.generic_visit(node)
        return self._timed(node.value) or ast.copy_location(ast.Pass(), node)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        if not magic_call(node):
            return self.generic_visit(node)
        match self._timed(node):
            case [ast.Expr(value)]:
                return value
        return ast.copy_location(ast.List([], ast.Load()), node)

    def _timed(self, call: ast.expr) -> list[ast.stmt]:
        method, arguments = magic_call(call) or ("", [])
        name, _, code = " ".join(arguments).partition(" ")
        if method.endswith("magic") and name == "time":
            try:
                tree = ast.parse(code.strip())
            except (SyntaxError, ValueError):
                pass
            else:
                for node in ast.walk(tree):
                    ast.copy_location(node, call)
                return tree.body
        self.lines.append(call.lineno)
        return []
