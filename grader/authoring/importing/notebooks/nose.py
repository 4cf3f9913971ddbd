"""Takes nose out of a notebook's tests. nbgrader once advised it, and it no longer runs."""

import ast

from grader.authoring.importing.python.assertions import as_plain_asserts, is_known
from grader.authoring.importing.python.editing import Code
from grader.authoring.importing.python.names import needs


class Nose:
    """Remembers what earlier cells have imported of it."""

    def __init__(self) -> None:
        self._functions: dict[str, str] = {}  # by their spelling in the notebook
        self._modules: set[str] = set()

    def removed(self, text: str) -> str:
        code = Code(text)
        imports = [node for node in code.tree.body if self._note_import(node)]
        text = code.replaced(dict.fromkeys(imports, "")).strip("\n")
        if "*" in self._functions:
            self._functions |= {name: name for name in needs(code.tree.body) if is_known(name)}
        return as_plain_asserts(text, self._modules, self._functions)

    def _note_import(self, node: ast.stmt) -> bool:
        match node:
            case ast.ImportFrom("nose.tools", names):
                self._functions |= {alias.asname or alias.name: alias.name for alias in names}
            case ast.ImportFrom("nose", [alias]) | ast.Import(
                [ast.alias("nose" | "nose.tools") as alias]
            ):
                self._modules |= {"nose.tools", alias.asname or alias.name}
            case _:
                return False
        return True
