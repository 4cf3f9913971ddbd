"""Which files of a folder are tests, which are the solution, and which only help."""

import ast
import importlib.util
import re
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path, PurePosixPath

from grader.authoring.importing.python.editing import Code, called
from grader.authoring.importing.support_files import files_below
from grader.core.errors import UsageError
from grader.core.source.cells import python_text
from grader.course.solution_marks import solution_lines

_TEST_FILE = re.compile(r"test.*|.*_tests?")
_SOLVED = re.compile(r"(?i)solution|soln|(?<![a-z])(sol|ref|key)(?![a-z])|reference|answer")
_STARTER = re.compile(r"(?i)starter|stub|skeleton|template|handout|student|release|submission")
_HELPER = re.compile(r"(?i)util|helper|common|provided|given|support|config|constant|^data")
_ATTEMPT = re.compile(r"(?i)incomplete|incorrect|partial|wrong|bug")
_TO_DO = re.compile(r"(?im)NotImplemented|todo|your code|code here|^\s*pass\b|\.\.\.\s*(#|$)")
GRADERS = ("gradescope_utils", "autogradescope", "parameterized", "timeout_decorator")


class Layout:
    """Files go by their POSIX paths from the folder."""

    def __init__(self, source: Path, solutions: Sequence[Path]) -> None:
        self.folder = source if source.is_dir() else source.parent
        if source.is_file() and self.folder.resolve().name in ("test", "tests"):
            self.folder = self.folder.resolve().parent
        self.paths = files_below(self.folder)
        self.modules = [name for name in self.paths if name.endswith(".py")]
        self.text = cache(self._text)
        self.tests = [name for name in self.modules if self._holds_tests(name)]
        chosen = [self._name(path) for path in solutions]
        if source.is_file() and self._name(source) in self.tests:
            self.tests = [self._name(source)]
        elif source.is_file():
            chosen.append(self._name(source))
        if not self.tests:
            raise UsageError(
                f"{source} holds no notebook of nbgrader or Otter, and no pytest or unittest tests."
            )
        self.solutions = chosen or self._find_solutions()

    def _name(self, path: Path) -> str:
        for name in self.modules:
            if self.paths[name].samefile(path):
                return name
        raise UsageError(f"{path} is not one of the Python files in {self.folder}.")

    def _text(self, name: str) -> str:
        return python_text(str(self.paths[name]), self.paths[name].read_bytes())

    def tree(self, name: str) -> ast.Module:
        try:
            return ast.parse(self.text(name))
        except SyntaxError as error:
            raise UsageError(f"{self.paths[name]}, line {error.lineno}: {error.msg}") from error

    def _holds_tests(self, name: str) -> bool:
        content = self.paths[name].read_bytes()
        is_named_so = _TEST_FILE.fullmatch(PurePosixPath(name).stem)
        return bool(re.search(rb"def test", content) and (is_named_so or b"TestCase)" in content))

    def conftests(self, test: str) -> list[str]:
        above = [(folder / "conftest.py").as_posix() for folder in PurePosixPath(test).parents]
        return [name for name in reversed(above) if name in self.paths]

    def candidates(self, module: str) -> list[str]:
        """The files that an import of `module` could mean, since tests often extend the path."""
        path = module.replace(".", "/")
        endings = (f"/{path}.py", f"/{path}/__init__.py")
        return [name for name in self.modules if f"/{name}".endswith(endings)]

    def resolve(self, module: str, importer: str) -> str | None:
        """The one that is meant: a solution, else the nearest."""
        folder = PurePosixPath(importer).parent

        def distance(name: str) -> tuple[bool, bool, int]:
            return name not in self.solutions, PurePosixPath(name).parent != folder, name.count("/")

        return min(self.candidates(module), key=distance, default=None)

    def is_absent(self, module: str) -> bool:
        """Whether it is neither here nor installed, as the file that students hand in may be."""
        top = module.partition(".")[0]
        is_here = any(top in PurePosixPath(name.removesuffix(".py")).parts for name in self.modules)
        return not (is_here or top in GRADERS or importlib.util.find_spec(top))

    def is_helper(self, name: str) -> bool:
        path = PurePosixPath(name)
        among_tests = any(part in ("test", "tests") for part in path.parts)
        top = self.package_of(name) or path.stem  # `pkg/utils.py` is as much work as its package
        is_named_so = _HELPER.search(top) or _TEST_FILE.fullmatch(top)
        return not self.is_marked(name) and bool(among_tests or is_named_so)

    def package_of(self, name: str) -> str:
        """The name of the outermost package that holds it, if any does."""
        folders = reversed(PurePosixPath(name).parents[:-1])
        return next((f.name for f in folders if f"{f}/__init__.py" in self.paths), "")

    def is_marked(self, name: str) -> bool:
        return bool(solution_lines(self.text(name), str(self.paths[name])))

    def defined(self, name: str) -> set[str]:
        definitions = (ast.FunctionDef, ast.ClassDef)
        return {node.name for node in self.tree(name).body if isinstance(node, definitions)}

    def twins_of(self, solution: str) -> list[str]:
        """Other versions of it, such as a starter or a wrong answer."""
        return [
            name
            for name in self.modules
            if name not in (*self.solutions, *self.tests) and not _SOLVED.search(name)
            if _STARTER.search(name) or _stem(name) == _stem(solution) or name in self.imported()
            if not self.is_helper(name) and self.defined(name) & self.defined(solution)
        ]

    def starter_of(self, solution: str) -> str | None:
        """The twin that students started from: wherever it differs, it has work left to do."""
        solved = set(map(ast.dump, self.tree(solution).body))
        for name in sorted(self.twins_of(solution), key=lambda name: not _STARTER.search(name)):
            code = Code(self.text(name))
            own = [node for node in code.tree.body if ast.dump(node) not in solved]
            own = [node for node in own if getattr(node, "name", "") in self.defined(solution)]
            is_open = own and all(_TO_DO.search(code.statement(node)) for node in own)
            if is_open and not _ATTEMPT.search(name):
                return name
        return None

    def imported(self) -> list[str]:
        """The files that tests import, by themselves or through their helpers."""
        reached = [file for test in self.tests for file in (*self.conftests(test), test)]
        own = set(reached)
        for name in reached:
            if name in own or self.is_helper(name):
                found = (f for m in imported_modules(self.tree(name)) for f in self.candidates(m))
                reached += [file for file in dict.fromkeys(found) if file not in reached]
        return [name for name in reached if name not in own]

    def _find_solutions(self) -> list[str]:
        used = [name for name in self.imported() if self.tree(name).body]
        others = [name for name in self.modules if name not in self.tests]
        evident = [name for name in used if _SOLVED.search(name) or self.is_marked(name)]
        unused = [name for name in others if _SOLVED.search(name) and name not in used]
        plain = [name for name in used if not self.is_helper(name)]
        for found in (evident, unused, plain, used):
            found = [name for name in found if not self.is_helper(name)] or found
            homes = {self.package_of(name) or name.rpartition("/")[0] for name in found}
            belong_together = (len(homes) == 1 and all(homes)) or all(map(self.is_marked, found))
            if found and (len(found) == 1 or belong_together):
                return found
            if found:
                raise UsageError(
                    f"Which of {', '.join(found)} do students write? Name each such file with "
                    "--solution FILE."
                )
        raise UsageError(
            f"The tests in {self.folder} import no file that is there. Put your solution beside "
            "them, and name it with --solution FILE."
        )


def _stem(name: str) -> str:
    """The `hw1` of `hw1_solution.py`."""
    return _SOLVED.sub("", PurePosixPath(name).stem).strip("s_-")


def imported_modules(tree: ast.AST) -> Iterator[str]:
    """Every dotted name that an import in `tree` may refer to."""
    for node in ast.walk(tree):
        match node:
            case ast.Import(names):
                yield from (alias.name for alias in names)
            case ast.ImportFrom(module, names):
                yield from [module] if module else []
                yield from (f"{module or ''}.{alias.name}".lstrip(".") for alias in names)
            case ast.Call(_, [ast.Constant(str(module)), *_]) if is_import_call(node):
                yield module


def is_import_call(node: ast.AST) -> bool:
    return called(node) in ("import_module", "importorskip", "__import__")
