"""Runs a program's top-level statements as Python would, going on after one that fails."""

import importlib
import marshal
import os
import sys
from collections import defaultdict
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from torch import nn

from grader.worker.assumptions import ValueInspector
from grader.worker.file_watch import files_in
from grader.worker.messages import Load, Statement
from grader.worker.program import ANSWER
from grader.worker.surroundings import random_states

_ABSENT = object()


class TopLevel:
    """It is also the importer of the program's modules, so helpers run when they are imported."""

    def __init__(
        self,
        load: Load,
        on_step: Callable[[int], None],
        on_error: Callable[[int, BaseException], None],
    ) -> None:
        self.assumptions_hold = True
        self.lenient_steps: list[int] = []
        self.kept_functions: list[str] = []
        self._load = load
        self._on_step = on_step
        self._on_error = on_error
        self._folder = os.getcwd()
        self._running: list[int] = []  # a step, and those that import its module
        self._inspector = load.assumptions and ValueInspector(load.assumptions, load.modules)
        self._statements: dict[str, list[Statement]] = defaultdict(list)
        # An import that is made by name, or by pickle, asks for a helper by its file's name.
        self._aliases = dict.fromkeys(load.answer_aliases, ANSWER)
        for name, file in load.modules.items():
            stem = file.removesuffix(".py")
            if stem.isidentifier() and stem not in load.modules:
                self._aliases[stem] = name
        for statement in load.statements:
            self._statements[statement.module].append(statement)

    def run(self) -> ModuleType:
        """Import the answer, and then the helpers that it would import only within a call."""
        for name in (*self._load.modules, *self._aliases):
            sys.modules.pop(name, None)
        others = [finder for finder in sys.meta_path if not isinstance(finder, TopLevel)]
        sys.meta_path[:] = [self, *others]
        may_skip_writes = self._load.assumptions and self._load.assumptions.words
        files = files_in(self._folder) if may_skip_writes else None
        answer = importlib.import_module(ANSWER)
        for name in self._load.late_modules:
            importlib.import_module(name)
        for name in self._load.modules.keys() & sys.modules.keys():
            self._inspect(sys.modules[name], list(vars(sys.modules[name])))
        if self._inspector:
            self.assumptions_hold &= self._inspector.libraries_are_safe()
        if files is not None and files != files_in(self._folder):
            self.assumptions_hold = False  # a skipped statement may go on to change a new file
        self._on_step = lambda index: None  # the judge no longer listens
        return answer

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        names = (*self._load.modules, *self._aliases)
        if name not in names:
            return None
        is_package = any(other.startswith(f"{name}.") for other in names)
        return ModuleSpec(name, self, is_package=is_package)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> ModuleType | None:
        if spec.name not in self._aliases:
            return None
        return importlib.import_module(self._aliases[spec.name])

    def exec_module(self, module: ModuleType) -> None:
        if module.__spec__ and module.__spec__.name in self._aliases:
            return
        module.__file__ = os.path.join(self._folder, self._load.modules[module.__name__])
        keeper = _FunctionKeeper(module, self._load.functions)
        for statement in self._statements[module.__name__]:
            self._run(statement, module)
            keeper.look_after(statement)
            self._inspect(module, statement.binds)
        self.kept_functions += keeper.restore()

    def _run(self, statement: Statement, module: ModuleType) -> None:
        # What it draws depends on what skipped statements would have drawn before it.
        may_draw = self._inspector and statement.binds and statement.follows_skipped_work
        states = random_states() if may_draw else None
        self._running.append(statement.index)
        self._on_step(statement.index)
        has_failed = not self._succeeds(statement.index, statement.code, module)
        is_undefined = has_failed and vars(module).keys().isdisjoint(statement.binds)
        has_second_try = is_undefined and statement.lenient_code
        if has_second_try and self._succeeds(statement.index, statement.lenient_code, module):
            self.lenient_steps.append(statement.index)
        self._running.pop()
        if self._running:
            self._on_step(self._running[-1])
        if may_draw and states != random_states():
            self.assumptions_hold = False

    def _succeeds(self, index: int, code: bytes, module: ModuleType) -> bool:
        try:
            exec(marshal.loads(code), vars(module))
        except BaseException as error:
            self._on_error(index, error)
            return False
        return True

    def _inspect(self, module: ModuleType, names: list[str]) -> None:
        if not (self._inspector and self.assumptions_hold):
            return
        try:
            self.assumptions_hold = self._inspector.variables_are_safe(module, names)
        except Exception:  # an object that resists being looked at
            self.assumptions_hold = False


class _FunctionKeeper:
    """Gives a function its name back if the module went on to reuse that for a value."""

    def __init__(self, module: ModuleType, names: dict[str, bool]) -> None:
        self._variables = vars(module)
        self._resists_imports = names
        self._functions: dict[str, Any] = {}
        self._last_seen: dict[str, object] = {}

    def look_after(self, statement: Statement) -> None:
        names = self._resists_imports if "*" in statement.binds else statement.binds
        for name in names:
            if name in self._resists_imports:
                self._look_at(name, statement)

    def _look_at(self, name: str, statement: Statement) -> None:
        before = self._last_seen.get(name, _ABSENT)
        value = self._last_seen[name] = self._variables.get(name, _ABSENT)
        if value is not before and self._replaces(name, value, statement):
            self._functions[name] = value

    def _replaces(self, name: str, value: object, statement: Statement) -> bool:
        earlier = self._functions.get(name)
        if not callable(value) or earlier is None:
            return callable(value)
        if statement.kind == "own result" or type(value) is earlier:
            return False
        is_library_object = statement.kind == "library import" or isinstance(value, nn.Module)
        is_written = self._resists_imports[name] and _is_defined_in(earlier, self._variables)
        return not (is_library_object and is_written)

    def restore(self) -> list[str]:
        """Returns the names that it gave back."""
        lost = []
        for name, function in self._functions.items():
            value = self._variables.get(name, _ABSENT)
            # A function that no statement binds by name, as `global` does in a call, stands.
            is_replaced = callable(value) and value is not self._last_seen[name]
            if value is not function and not is_replaced:
                self._variables[name] = function
                lost.append(name)
        return lost


def _is_defined_in(function: object, variables: dict[str, Any]) -> bool:
    return bool(getattr(function, "__module__", None) == variables.get("__name__"))
