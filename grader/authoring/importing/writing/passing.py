"""Hands the `student` and `reference` fixtures on to the helpers that use them."""

import ast
import re
from dataclasses import replace

from grader.authoring.importing.assignment import Case
from grader.authoring.importing.python.context import Statement
from grader.authoring.importing.python.editing import Code
from grader.authoring.importing.python.names import REFERENCE, STUDENT, global_uses, needs

CODES = (STUDENT, REFERENCE)
_CALL = "\0"  # stands, for a moment, where arguments are to be added


def with_codes_passed(case: Case) -> Case:
    while helper := next(filter(_lacks_codes, case.steps_before()), None):
        name = min(helper.binds)
        codes = ", ".join(code for code in CODES if code in needs([helper.node]))
        text = re.sub(rf"(?m)^def {name}\(", f"def {name}{_CALL}(", helper.text)
        context = list(case.context)
        context[context.index(helper)] = replace(helper, text=_filled(text, codes))
        case = replace(case, context=context)
        if not helper.is_fixture:
            case.body = _passing(case.body, name, codes)
            for index, step in enumerate(context):
                if name in step.reads:
                    context[index] = replace(step, text=_passing(step.text, name, codes))
    return case


def _lacks_codes(statement: Statement) -> bool:
    """Not if its defaults or decorators use them: those need an answer when it is defined."""
    node = statement.node
    if not isinstance(node, ast.FunctionDef):
        return False
    header = ast.FunctionDef(**{**vars(node), "body": [ast.Pass()]})
    return not needs([node]).isdisjoint(CODES) and needs([header]).isdisjoint(CODES)


def _passing(text: str, name: str, codes: str) -> str:
    """`text`, with the codes as the first arguments wherever it uses the function `name`."""
    code = Code(text)
    callees = {node.func for node in ast.walk(code.tree) if isinstance(node, ast.Call)}
    edits = {
        use: name + _CALL if use in callees else f"functools.partial({name}, {codes})"
        for use in global_uses(code.tree)
        if use.id == name
    }
    return _filled(code.replaced(edits), codes)


def _filled(text: str, codes: str) -> str:
    text = re.sub(rf"{_CALL}\s*\(\s*\)", f"({codes})", text)
    text = re.sub(rf"{_CALL}\s*\((\n\s*)", rf"(\1{codes},\1", text)
    return re.sub(rf"{_CALL}\s*\(", f"({codes}, ", text)
