"""A class of tests as plain functions, with a fixture in the place of `self`."""

import ast
import re
from collections.abc import Iterable, Iterator

from grader.authoring.importing.python.assertions import as_plain_asserts
from grader.authoring.importing.python.editing import Code, called, function
from grader.authoring.importing.python.names import renamed, respelled
from grader.course.solution_marks import bound_names

_ONCE = ("setUpClass", "setup_class")
_BEFORE = ("setUp", "setup_method", "setup")
_AFTER = ("tearDown", "teardown_method", "teardown")
_AT_END = ("tearDownClass", "teardown_class")
_SUPER = re.compile(r"super\(.*\)\.(\w+)\(.*\)")
_Member = tuple[Code, ast.stmt]


class ClassOfTests:
    def __init__(self, text: str, classes: dict[str, str], fixture: str) -> None:
        """`classes` holds the text of each class that it may inherit from."""
        self.fixture = fixture
        self._members: dict[str, list[_Member]] = {}  # the definitions of each name, own first
        self.decorators: list[str] = []
        self.is_unittest = False
        self._add(text, classes)

    def _add(self, text: str, classes: dict[str, str]) -> None:
        for name in re.findall(r"@property\s+def (\w+)", text):
            text = re.sub(rf"\bself\.{name}\b", f"self.{name}()", text)
        code = Code(as_plain_asserts(text, {"self"}, {}))
        node = code.tree.body[0]
        assert isinstance(node, ast.ClassDef)
        self.decorators += map(code.of, node.decorator_list)
        for member in reversed(node.body):
            for name in bound_names(member):
                self._members.setdefault(name, []).append((code, member))
        for base in map(called, node.bases):
            self.is_unittest |= base.endswith("TestCase")
            if base in classes:
                self._add(classes[base], {n: t for n, t in classes.items() if n != base})

    def _all(self) -> Iterator[tuple[str, Code, ast.stmt]]:
        for name, definitions in reversed(self._members.items()):
            yield name, *definitions[0]

    def tests(self) -> list[str]:
        names = [name for name, _, node in self._all() if _is_test(name, node)]
        return [self._as_function(name) for name in (sorted(names) if self.is_unittest else names)]

    def own_fixtures(self) -> dict[str, str]:
        return {name: self._as_function(name) for name, _, node in self._all() if _is_fixture(node)}

    def _as_function(self, name: str) -> str:
        code, node = self._members[name][0]
        assert isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
        text = code.statement(node).replace("@staticmethod\n", "")
        if len(re.findall(r"\bself\b", text)) == 1:
            return re.sub(r"\bself\b,? ?", "", text)
        return respelled(text, "self", self.fixture)

    def setting_up(self, users: Iterable[str]) -> list[str]:
        """The fixtures for these tests. What they do not use is left out: it may be secret."""
        attributes = [self._attribute(name, code, node) for name, code, node in self._all()]
        once, before = self._steps(_ONCE), self._steps(_BEFORE)
        used = self._used([*attributes, *once, *before], "\n".join(users))
        attributes, once, before = (
            [step for step in steps if step in used] for steps in (attributes, once, before)
        )
        start, parameters, fixtures = "types.SimpleNamespace()", [], []
        if once:
            shared = f"{self.fixture}_once"
            body = self._body(start, attributes + once, self._steps(_AT_END))
            fixtures.append(function(shared, [], body, ['pytest.fixture(scope="module")']))
            start, parameters = f"copy.copy({shared})", [shared]
            attributes = [step for step in attributes if step.startswith("def ")]
        body = self._body(start, attributes + before, self._steps(_AFTER))
        return [*fixtures, function(self.fixture, parameters, body, ["pytest.fixture"])]

    def _body(self, start: str, before: list[str], after: list[str]) -> str:
        handing_over = f"{'yield' if after else 'return'} {self.fixture}"
        return "\n".join([f"{self.fixture} = {start}", *before, handing_over, *after])

    def _used(self, steps: list[str], users: str) -> set[str]:
        used: set[str] = set()
        while True:
            text = "\n".join([users, *used])
            more = {
                step for step in steps if step and step not in used and self._is_for(step, text)
            }
            if not more:
                return used
            used |= more

    def _is_for(self, step: str, text: str) -> bool:
        attribute = re.match(rf"{self.fixture}\.(\w+) = ", ast.unparse(ast.parse(step).body[-1]))
        return not attribute or bool(re.search(rf"[.'\"]{attribute[1]}\b", text))

    def _attribute(self, name: str, code: Code, node: ast.stmt) -> str:
        """A statement that puts a value or a helper method of the class on the fixture."""
        own = f"{self.fixture}.{name}"
        if isinstance(node, ast.Assign | ast.AnnAssign):
            spellings = {other: f"{self.fixture}.{other}" for other in self._members}
            return renamed(code.statement(node), spellings)
        is_step = name in (*_ONCE, *_BEFORE, *_AFTER, *_AT_END)
        if is_step or _is_test(name, node) or _is_fixture(node):
            return ""
        if not isinstance(node, ast.FunctionDef):
            return f"{code.statement(node)}\n{own} = {name}"
        text = re.sub(r"@(staticmethod|classmethod|property)\n", "", code.statement(node))
        text = re.sub(rf"def {name}\(\s*((self|cls)\b,?\s*)?", f"def _{name}(", text, count=1)
        return f"{self._with_fixture(text)}\n{own} = _{name}"

    def _steps(self, names: tuple[str, ...], depth: int = 0) -> list[str]:
        """The statements of a method such as `setUp`, with those that it inherits."""
        definitions = [member for name in names for member in self._members.get(name, [])]
        if depth >= len(definitions):
            return []
        code, node = definitions[depth]
        steps = []
        for statement in getattr(node, "body", []):
            if _SUPER.fullmatch(ast.unparse(statement)):
                steps += self._steps(names, depth + 1)
            elif not re.match(r"pass$|['\"]", ast.unparse(statement)):
                steps.append(self._with_fixture(code.statement(statement)))
        return steps

    def _with_fixture(self, text: str) -> str:
        return renamed(text, {"self": self.fixture, "cls": self.fixture})


def _is_test(name: str, node: ast.stmt) -> bool:
    is_function = isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
    return name.startswith("test") and is_function and not _is_fixture(node)


def _is_fixture(node: ast.stmt) -> bool:
    return "fixture" in map(called, getattr(node, "decorator_list", []))
