"""The assertions of unittest and nose, written as pytest's."""

import ast

from grader.authoring.importing.python.editing import Code, called, indented, rewritten

# By name in small letters, without underscores: nose's are unittest's in another spelling.
_CONDITIONS = {
    "asserttrue ok assert": "{alone}",
    "assertfalse": "not {0}",
    "assertequal assertequals eq assertlistequal asserttupleequal assertdictequal "
    "assertsetequal assertmultilineequal": "{0} == {1}",
    "assertsequenceequal": "list({0}) == list({1})",
    "assertnotequal assertnotequals": "{0} != {1}",
    "assertis": "{0} is {1}",
    "assertisnot": "{0} is not {1}",
    "assertisnone": "{0} is None",
    "assertisnotnone": "{0} is not None",
    "assertin": "{0} in {1}",
    "assertnotin": "{0} not in {1}",
    "assertless": "{0} < {1}",
    "assertlessequal": "{0} <= {1}",
    "assertgreater": "{0} > {1}",
    "assertgreaterequal": "{0} >= {1}",
    "assertisinstance": "isinstance({0}, {1})",
    "assertnotisinstance": "not isinstance({0}, {1})",
    "assertregex": "re.search({1}, {0})",
    "assertnotregex": "not re.search({1}, {0})",
}
_TEMPLATES = {name: text for names, text in _CONDITIONS.items() for name in names.split()}
_CONTEXTS = {
    "assertraises": "pytest.raises({0})",
    "assertraisesregex": "pytest.raises({0}, match={1})",
    "assertraisesregexp": "pytest.raises({0}, match={1})",
    "assertwarns": "pytest.warns({0})",
}
_CALLS = {"fail": "pytest.fail", "skiptest": "pytest.skip"}
_NEARLY = ("assertalmostequal", "assertalmostequals", "assertnotalmostequal")


def as_plain_asserts(text: str, owners: set[str], functions: dict[str, str]) -> str:
    """`owners` have the assertions as methods, as `self` has. `functions` are nose's, by alias."""

    def method(node: ast.AST) -> str:
        match node:
            case ast.Call(ast.Attribute(owner, name)) if ast.unparse(owner) in owners:
                return name
            case ast.Call(ast.Name(alias)):
                return functions.get(alias, "")
        return ""

    def change(code: Code, node: ast.AST) -> str | None:
        if isinstance(node, ast.With) and method(node.items[0].context_expr) == "subTest":
            return code.block(node.body)
        call = node.value if isinstance(node, ast.Expr) else node
        if not (isinstance(call, ast.Call) and method(call)):
            return None
        return _translated(code, call, method(call), is_statement=call is not node)

    text = rewritten(text, change)
    return rewritten(text, _caught_value) if "pytest.raises" in text else text


def is_known(name: str) -> bool:
    return _key(name) in (*_TEMPLATES, *_CONTEXTS, *_NEARLY)


def _key(name: str) -> str:
    return name.lower().replace("_", "")


def _translated(code: Code, call: ast.Call, name: str, is_statement: bool) -> str | None:
    key = _key(name)
    keywords = {keyword.arg: keyword.value for keyword in call.keywords}
    message = keywords.pop("msg", None)
    if any(isinstance(argument, ast.Starred) for argument in call.args):
        return _by_unittest(code, call, name)
    if key in _CONTEXTS:
        return _raising(code, call, _CONTEXTS[key], is_statement)
    if key in _CALLS:
        return _CALLS[key] + code.of(call).removeprefix(code.of(call.func)).replace("msg=", "")
    if is_statement and key in _NEARLY and len(call.args) >= 2:
        return _nearly(code, call, keywords, message, is_negated="not" in key)
    count = 2 if "{1}" in _TEMPLATES.get(key, "") else 1
    if not (is_statement and key in _TEMPLATES) or keywords or len(call.args) < count:
        return _by_unittest(code, call, name)
    operands = map(code.operand, call.args)
    condition = _TEMPLATES[key].format(*operands, alone=code.alone(call.args[0]))
    return _assert(code, condition, next(iter(call.args[count:]), message))


def _by_unittest(code: Code, call: ast.Call, name: str) -> str | None:
    """One that pytest has no words for is still there to call."""
    import unittest

    known = {_key(method): method for method in dir(unittest.TestCase)}
    if not name.startswith("assert") or _key(name) not in known:
        return None
    arguments = code.of(call).removeprefix(code.of(call.func))
    return f"unittest.TestCase().{known[_key(name)]}{arguments}"


def _assert(code: Code, condition: str, message: ast.expr | None) -> str:
    return f"assert {condition}, {code.alone(message)}" if message else f"assert {condition}"


def _nearly(
    code: Code,
    call: ast.Call,
    keywords: dict[str | None, ast.expr],
    message: ast.expr | None,
    is_negated: bool,
) -> str:
    """unittest rounds the difference to some places, so half of the last place is allowed."""
    first, second, *rest = call.args
    places = next(iter(rest), keywords.get("places", ast.Constant(7)))
    if "delta" in keywords:
        tolerance = code.of(keywords["delta"])
    elif isinstance(places, ast.Constant) and isinstance(places.value, int):
        tolerance = f"5e{-places.value - 1}"
    else:
        tolerance = f"0.5 * 10 ** -{code.operand(places)}"
    sign = "!=" if is_negated else "=="
    condition = f"{code.operand(first)} {sign} pytest.approx({code.of(second)}, abs={tolerance})"
    return _assert(code, condition, next(iter(rest[1:]), message))


def _raising(code: Code, call: ast.Call, template: str, is_statement: bool) -> str:
    count = template.count("{")
    context = template.format(*map(code.of, call.args[:count]))
    if not is_statement or len(call.args) <= count:
        return context
    target, *arguments = map(code.of, [*call.args[count:], *call.keywords])
    target = target if target.replace(".", "").isidentifier() else f"({target})"
    return f"with {context}:\n{indented(target + '(' + ', '.join(arguments) + ')')}"


def _caught_value(code: Code, node: ast.AST) -> str | None:
    match node:
        case ast.Attribute(ast.Name(caught), "exception") if f") as {caught}:" in code.text:
            return f"{caught}.value"
    return None


def is_assertion(node: ast.AST) -> bool:
    """Whether a statement is there to pass or fail a test."""
    match node:
        case ast.Assert():
            return True
        case ast.Raise(error) if error:
            return called(error) == "AssertionError"
        case ast.Expr(ast.Call()):
            return called(node).startswith("assert") or called(node) == "fail"
        case ast.With(items):
            return called(items[0].context_expr) == "raises"
    return False


def holds_assertion(node: ast.AST) -> bool:
    return any(map(is_assertion, ast.walk(node)))
