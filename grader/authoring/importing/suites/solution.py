"""The files of a solution as one reference, and the modules that it was given."""

import re

from grader.authoring.importing.suites.cases import statements_of
from grader.authoring.importing.suites.layout import Layout, imported_modules
from grader.authoring.importing.suites.linking import Target, linked
from grader.course.solution_marks import bound_names


class Solution:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self.files: list[str] = []  # each after those that it imports
        self.provided: dict[str, str] = {}  # where each file goes, so that its import works
        self.notes: list[str] = []
        self._starters = {name: layout.starter_of(name) for name in layout.solutions}
        self._twins = [twin for name in layout.solutions for twin in layout.twins_of(name)]
        self._seen: set[str] = set()
        for name in layout.solutions:
            self._add(name)
        self.text = self._joined(self.files)
        starters = [name for name in self._starters.values() if name]
        self.starter = self._joined(starters) if len(starters) == len(self._starters) else ""
        statements = statements_of(self.text)
        self.imports = [statement for statement in statements if statement.is_import]
        own = [statement.node for statement in statements if not statement.is_import]
        self.names = [name for node in own for name in bound_names(node)]
        if len(self.files) > 1:
            self.notes.append(f"{', '.join(self.files)} were joined into one reference.")

    def is_students(self, module: str) -> bool:
        """Whether a test's import is of a file that students hand in, and not of the solution."""
        files = self._layout.candidates(module)
        if files:
            return set(files).isdisjoint(self.files) and files[0] in self._twins
        return "." not in module and self._layout.is_absent(module) and self._is_used_so(module)

    def _is_used_so(self, module: str) -> bool:
        """A missing module is the student's if tests take a name of the solution from it."""
        for test in self._layout.modules:
            if module in self._layout.text(test):
                marked = linked(self._layout.text(test), {module: Target({}, "its")}.get)
                is_star = f"from {module} import *" in self._layout.text(test)
                if is_star or any(f"its.{name}" in marked for name in self.names):
                    return True
        return False

    def _add(self, name: str) -> None:
        if name in self._seen:
            return
        self._seen.add(name)
        for module in imported_modules(self._layout.tree(name)):
            file = self._layout.resolve(module, name)
            if file and self._is_given(file, module):
                self._provide(file, module)
            elif file and self._layout.tree(file).body:
                self._add(file)
        self.files.append(name)

    def _is_given(self, file: str, module: str) -> bool:
        """A module that the solution imports is part of it, unless students plainly had it."""
        layout = self._layout
        if file in layout.solutions or layout.is_marked(file):
            return False
        starters = (layout.tree(name) for name in self._starters.values() if name)
        is_in_starter = any(module in imported_modules(tree) for tree in starters)
        has_marks = any(map(layout.is_marked, layout.solutions))
        packages = {layout.package_of(name) for name in layout.solutions}
        is_apart = not layout.package_of(file) or layout.package_of(file) not in packages
        return is_apart and (is_in_starter or has_marks or layout.is_helper(file))

    def _provide(self, file: str, module: str) -> None:
        if file in self.provided:
            return
        top = self._layout.package_of(file) or module.partition(".")[0]
        self.provided[file] = re.sub(rf"^.*/(?={re.escape(top)}[/.])", "", file)
        for imported in imported_modules(self._layout.tree(file)):
            other = self._layout.resolve(imported, file)
            if other and other not in self._layout.solutions:
                self._provide(other, imported)

    def _joined(self, files: list[str]) -> str:
        texts = []
        for file in files:

            def target_of(module: str, importer: str = file) -> Target | None:
                is_joined = self._layout.resolve(module, importer) in self.files
                return Target() if is_joined else None

            texts.append(linked(self._layout.text(file), target_of).strip("\n"))
        future = "from __future__ import annotations\n"
        text = "\n\n\n".join(filter(None, texts)) + "\n"
        if len(files) > 1 and future in text:
            text = future + text.replace(future, "")
        return text
