"""Finding uses of library names that an exercise forbids. It reads the source: best effort."""

from collections.abc import Collection, Iterable, Iterator
from fnmatch import fnmatchcase

from grader.course.manifest import Forbidden
from grader.loading.analysis.graph import Graph, Trail
from grader.loading.analysis.locations import Locator
from grader.loading.analysis.slicing import Slice, SpareDefaults
from grader.loading.modules import ANSWER
from grader.loading.statements import Statement
from grader.worker.program import Problem


def find_forbidden(
    graph: Graph, name: str, rules: Iterable[Forbidden], spare: SpareDefaults, locate: Locator
) -> Problem | None:
    for rule in rules:
        bound = rule.functions or tuple(graph.graded)
        if name not in bound:
            continue
        # Another required name answers for itself, unless the rule leaves it free.
        others = {statement for other in bound for statement in graph.graded[other]}
        statements = Slice(graph, name, spare, others - set(graph.graded[name])).statements
        for statement, line, trail in _uses(graph, name, statements):
            if used := _match(rule, trail):
                message = f"`{name}` uses `{used}`, which this exercise forbids. {rule.reason}"
                return Problem("forbidden", message, locate(statement.source, line))
    return None


def _uses(
    graph: Graph, name: str, statements: Collection[Statement]
) -> Iterator[tuple[Statement, int, Trail]]:
    for statement in statements:
        for use in statement.names.uses:
            if use.role != "annotation":
                trail = graph.follow(statement.module, use.path, use.imported, statements)
                yield statement, use.node.lineno, trail
    for statement in graph.graded[name][:1]:  # as in `from torch.nn.functional import mse_loss`
        yield statement, statement.node.lineno, graph.follow(ANSWER, (name,), False, statements)


def _match(rule: Forbidden, trail: Trail) -> str | None:
    hits = [used for used in trail.starred if _is_forbidden(rule, used)]
    if len(hits) < len(trail.starred):
        # With several star imports, a name is not known to come from a module forbidden whole.
        hits = [used for used in hits if not _covers(rule.names, _starred_module(used, trail))]
    return next((used for used in (*trail.libraries, *hits) if _is_forbidden(rule, used)), None)


def _starred_module(used: str, trail: Trail) -> str:
    return used.rpartition(f".{trail.variables[-1][1]}")[0]


def _is_forbidden(rule: Forbidden, used: str) -> bool:
    on_the_way = any(allowed.startswith(f"{used}.") for allowed in rule.allowed)
    return _covers(rule.names, used) and not _covers(rule.allowed, used) and not on_the_way


def _covers(patterns: Iterable[str], used: str) -> bool:
    return any(fnmatchcase(used, p) or fnmatchcase(used, f"{p}.*") for p in patterns)
