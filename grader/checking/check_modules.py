"""Imports files of checks, and the course's own modules that they import."""

import ast
import importlib.machinery
import importlib.util
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType

import cloudpickle

from grader.checking.assertions import keeping_operands
from grader.course.exercise import Exercise


class CheckLoader(SourceFileLoader):
    """For code that no worker can import. What it needs of it is sent to it by value."""

    def get_code(self, fullname: str) -> CodeType | None:
        source = self.get_data(self.path)
        if b"assert " not in source and b"assert(" not in source:
            return super().get_code(fullname)  # which is cached
        tree = keeping_operands(ast.parse(source, self.path))
        return compile(tree, self.path, "exec", dont_inherit=True, optimize=0)

    def exec_module(self, module: ModuleType) -> None:
        cloudpickle.register_pickle_by_value(module)
        super().exec_module(module)


def is_check_code(module: ModuleType) -> bool:
    package = sys.modules.get(module.__name__.partition(".")[0], module)
    is_courses = isinstance(getattr(package, "__loader__", None), CheckLoader)
    return is_courses or package.__name__.startswith("test_")


class CheckModules:
    """A finder of last resort for one exercise at a time, since two may each have a `helpers.py`.

    Putting the folders on sys.path would also expose the working copy and the reference.
    """

    def __init__(self) -> None:
        self._exercise: Exercise | None = None
        self._sees_solutions = False
        self._found: set[str] = set()
        self._set_aside: dict[Exercise, dict[str, ModuleType]] = {}

    def turn_to(self, exercise: Exercise, *, hidden: bool) -> None:
        """Public checks cannot import from solutions/, which a student's copy lacks."""
        self._sees_solutions = hidden
        if exercise == self._exercise:
            return
        if self._exercise is None:
            sys.meta_path.append(self)
        else:
            own = [name for name in sys.modules if name.partition(".")[0] in self._found]
            self._set_aside[self._exercise] = {name: sys.modules.pop(name) for name in own}
        self._exercise = exercise
        modules = self._set_aside.pop(exercise, {})
        sys.modules.update(modules)
        self._found = set(modules)

    def close(self) -> None:
        if self in sys.meta_path:
            sys.meta_path.remove(self)

    def import_checks(self, exercise: Exercise, path: Path) -> ModuleType:
        self.turn_to(exercise, hidden=path == exercise.hidden_checks)
        name = _module_name(path)
        # Not by `import`, since a module of that name elsewhere would take its place.
        if name not in self._found or name not in sys.modules:
            spec = self._find_check_code(exercise, name)
            assert spec is not None and spec.loader is not None
            module = sys.modules[name] = importlib.util.module_from_spec(spec)
            try:
                spec.loader.exec_module(module)
            except BaseException:
                del sys.modules[name]
                raise
            self._found.add(name)
        return sys.modules[name]

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: object = None
    ) -> ModuleSpec | None:
        exercise = self._exercise
        if exercise is None or path is not None or name == exercise.id:
            return None
        spec = importlib.machinery.PathFinder.find_spec(name, [str(exercise.provided)])
        if spec is None:
            spec = self._find_check_code(exercise, name)
        if spec:
            self._found.add(name)
        return spec

    def _find_check_code(self, exercise: Exercise, name: str) -> ModuleSpec | None:
        folders = [exercise.folder, exercise.folder.parent]
        files = [exercise.public_checks]
        if self._sees_solutions:
            folders += [exercise.solution_folder, exercise.solution_folder.parent]
            files.append(exercise.hidden_checks)
        files = [path for path in files if _module_name(path) == name]
        for folder in folders:
            files += [folder / name / "__init__.py", folder / f"{name}.py"]
        for path in filter(Path.is_file, files):
            loader = CheckLoader(name, str(path))
            return importlib.util.spec_from_file_location(name, path, loader=loader)
        return None


def _module_name(path: Path) -> str:
    return path.stem.replace("-", "_").replace(".", "_")
