"""Makes a course of one task of Refactory's data, which is not part of this project.

The file is gzipped JSON: a list of tasks, each with `question`, `prelude`, `reference`, `tests`
(pairs of a call and its result), and students' `wrong` and `right` programs.
"""

import ast
import gzip
import json
import random
from pathlib import Path

ALTERNATIVES = 3
CHECKS = '''
import pytest

from grader import expect


@pytest.mark.points({count})
@pytest.mark.parametrize(("arguments", "expected"), {cases!r})
def test_case(student, arguments, expected):
    """Gives the right result."""
    result = student.{name}(*arguments)
    expect(result == expected, "The result is wrong.", expected=expected, actual=result)
'''


def write_course(data: Path, number: int, root: Path) -> list[str]:
    """Returns the task's wrong programs, in a shuffled order that is the same each time."""
    task = next(
        t for t in json.loads(gzip.decompress(data.read_bytes())) if t["question"] == number
    )
    chance = random.Random(number)
    function = ast.parse(task["reference"]).body[0]
    signature = f"{function.name}({ast.unparse(function.args)})"
    cases = [
        (
            [ast.literal_eval(a) for a in ast.parse(call).body[0].value.args],
            ast.literal_eval(result),
        )
        for call, result in task["tests"]
    ]
    files = {
        "exercises/course.yaml": "format: 1\ntitle: Programs\n",
        "exercises/ex01_task/README.md": "A task.\n",
        "exercises/ex01_task/exercise.yaml": (
            f"title: Task\nrequired:\n  - {signature}\nlimits:\n  cpu_seconds: 0.5\n"
        ),
        "exercises/ex01_task/ex01.py": f"def {signature}:\n    raise NotImplementedError\n",
        "exercises/ex01_task/test_ex01.py": CHECKS.format(
            count=len(cases), cases=cases, name=function.name
        ),
        "solutions/ex01_task/ex01.py": task["prelude"] + task["reference"],
    }
    for index, source in enumerate(chance.sample(task["right"], ALTERNATIVES)):
        files[f"solutions/ex01_task/alternatives/right{index}.py"] = task["prelude"] + source
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text, "utf-8")
    return [task["prelude"] + source for source in chance.sample(task["wrong"], len(task["wrong"]))]


def functions_in(source: str) -> dict[str, list[str]]:
    """The lines of each top-level function, without their indentation."""
    return {
        node.name: [line.strip() for line in ast.unparse(node).split("\n")]
        for node in ast.parse(source).body
        if isinstance(node, ast.FunctionDef)
    }
