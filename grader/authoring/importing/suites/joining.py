"""The tests' files, joined with their helper modules. `student` stands for the solution."""

import ast
import re
from dataclasses import replace

from grader.authoring.importing.assignment import unused
from grader.authoring.importing.python.context import Statement
from grader.authoring.importing.python.editing import Code, literal
from grader.authoring.importing.python.names import REFERENCE, STUDENT, respelled
from grader.authoring.importing.suites.cases import is_test, statements_of
from grader.authoring.importing.suites.layout import Layout, imported_modules
from grader.authoring.importing.suites.linking import Target, linked
from grader.authoring.importing.suites.solution import Solution
from grader.authoring.importing.support_files import PRIVATE_NAME


class JoinedTests:
    def __init__(self, layout: Layout, solution: Solution) -> None:
        self._layout = layout
        self._solution = solution
        self._statements: dict[str, list[Statement]] = {}
        self._spellings: dict[str, dict[str, str]] = {}
        self._imports: dict[str, list[str]] = {}
        self._texts: dict[str, str] = {}  # by name, the statement that has it in the joined file
        self.names: set[str] = set()
        self._is_oracle = self._students_have_a_module_of_their_own()

    def _students_have_a_module_of_their_own(self) -> bool:
        """Then a test that imports the solution as well compares the two."""
        trees = map(self._layout.tree, self._layout.tests)
        modules = (module for tree in trees for module in imported_modules(tree))
        return any(self._solution.is_students(module) for module in modules)

    def context(self, file: str) -> list[Statement]:
        files: list[str] = []

        def add(name: str) -> None:
            if name not in files:
                files.append(name)
                self.statements(name)
                for imported in self._imports[name]:
                    add(imported)
                files.append(files.pop(files.index(name)))

        for name in (*self._layout.conftests(file), file):
            add(name)
        own = [statement for name in files for statement in self._statements[name]]
        return [*self._solution.imports, *own]

    def statements(self, file: str) -> list[Statement]:
        if file not in self._statements:
            self._statements[file], self._spellings[file], self._imports[file] = [], {}, []
            self._layout.tree(file)  # reports a syntax error
            text = linked(self._freed(file), lambda module: self._target(module, file))
            # As where the file would lie among the assignment's own.
            text = re.sub(r"(?<![.\w])__file__\b", f"str(FILES / {literal(file)})", text)
            statements = statements_of(self._with_own_names(file, text))
            is_private = bool(PRIVATE_NAME.search(file)) and file not in self._layout.tests
            self._statements[file] = [
                replace(statement, is_hidden=is_private and not statement.is_import)
                for statement in statements
            ]
        return self._statements[file]

    def _freed(self, file: str) -> str:
        """The file's text, in which the names of the grader's fixtures mean nothing else."""
        text = self._layout.text(file)
        if "import annotations" in text:  # they were never evaluated, and may name what is absent
            text = _without_annotations(text)
        for name in (STUDENT, REFERENCE):
            if not re.search(rf"(?m)^\s*(import|from) .*\b{name}\b", text):
                text = respelled(text, name, f"{name}_")
        return text

    def _target(self, module: str, importer: str) -> Target | None:
        file = self._layout.resolve(module, importer)
        exported = {name: name for name in self._solution.names}
        if self._solution.is_students(module):
            return Target(exported, STUDENT)
        if file in self._solution.files:
            return Target(exported, REFERENCE if self._is_oracle else STUDENT)
        if file is None or file in self._solution.provided:
            return None
        self._imports[importer].append(file)
        self.statements(file)
        return Target(self._spellings[file])

    def _with_own_names(self, file: str, text: str) -> str:
        """Renames what another file defines otherwise under the same name."""
        is_helper = file not in self._layout.tests and not file.endswith("conftest.py")
        statements = statements_of(text)
        for index in range(len(statements)):
            statement = statements[index]
            if statement.is_import or is_test(statement):
                continue
            for name in sorted(statement.binds - {*self._spellings[file].values(), "pytestmark"}):
                is_taken = self._texts.setdefault(name, statement.text) != statement.text
                new = name
                if name.isidentifier() and (is_taken or (is_helper and self._is_shadowed(name))):
                    new = unused(name, self.names | {name})
                    text = respelled(text, name, new)
                    statements = statements_of(text)
                self._spellings[file][name] = new
                self.names.add(new)
        return text

    def _is_shadowed(self, name: str) -> bool:
        """As by `data = helpers.data`."""
        texts = map(self._layout.text, self._layout.tests)
        return any(re.search(rf"(?<![.\w]){name}\b[\w, ]* = ", text) for text in texts)


def _without_annotations(text: str) -> str:
    code = Code(text)
    edits: dict[ast.AST, str] = {}
    for node in ast.walk(code.tree):
        if isinstance(node, ast.arg):
            edits[node] = node.arg
        elif isinstance(node, ast.FunctionDef) and node.returns:
            edits[node.returns] = "..."
    return code.replaced(edits).replace(" -> ...:", ":")
