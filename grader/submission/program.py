"""From a submission to the program that a worker loads."""

import ast
import marshal
from importlib.util import decode_source

from grader.course.exercise import Exercise
from grader.errors import Unreadable
from grader.result.record import Location, Source
from grader.submission.model import Definition, Problem, Program, Step, Submission


def prepare(submission: Submission, exercise: Exercise) -> Program:
    answer = submission.answer or min(submission.files)
    text = decode_source(submission.files[answer])
    try:
        tree = ast.parse(text, answer)
    except SyntaxError as error:
        raise Unreadable(f"{answer}, line {error.lineno}: {error.msg}") from None
    lines = text.split("\n")
    steps, nodes = [], {}
    for node in tree.body:
        if isinstance(node, ast.Expr | ast.If | ast.For | ast.While):
            continue
        code = compile(ast.Module([node], []), answer, "exec", dont_inherit=True)
        location = Location(answer, node.lineno, lines[node.lineno - 1].strip())
        binds = frozenset([node.name] if isinstance(node, ast.FunctionDef | ast.ClassDef) else [])
        steps.append(Step("student_answer", marshal.dumps(code), location, binds))
        nodes.update(dict.fromkeys(binds, (node, location)))
    definitions = {}
    for name in exercise.signatures:
        if name not in nodes or "raise NotImplementedError" in ast.unparse(nodes[name][0]):
            definitions[name] = Definition(None, Problem("todo", f"`{name}` is not written yet."))
            continue
        used = {n.id for n in ast.walk(nodes[name][0]) if isinstance(n, ast.Name)} - {name}
        calls = frozenset(used & set(exercise.signatures))
        definitions[name] = Definition(
            nodes[name][1], None, "", calls, frozenset(range(len(steps)))
        )
    return Program(
        answer,
        "student_answer",
        {"student_answer": answer},
        tuple(steps),
        definitions,
        (Source(answer, text),),
        submission.files,
        frozenset(),
        submission.notes,
    )
