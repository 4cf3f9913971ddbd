"""Looks for a required name that was written, but not where Python would find it."""

import ast
import difflib
from collections.abc import Collection

from grader.core.source.parse import COMPILE_ERRORS, Unparsed, locate
from grader.core.source.stubs import is_stub, seems_to_define
from grader.core.source.syntax import Def, definitions_in, makes_function
from grader.core.wording.loading import Loading
from grader.loading.modules import Module
from grader.worker.program import Problem


def in_text_cell(name: str, answer: Module) -> Problem | None:
    """A task may show the signature in a text cell, so a body has to follow it."""
    for source in answer.parsed.prose:
        if name not in source.text or name not in seems_to_define(source.text):
            continue
        code = [("" if line.startswith("```") else line) for line in source.text.split("\n")]
        try:
            nodes = ast.parse("\n".join(code)).body
        except COMPILE_ERRORS:
            continue
        for node in nodes:
            if isinstance(node, Def) and node.name == name and not is_stub(node):
                message = Loading.IN_TEXT_CELL(name=name, source=source.name)
                return Problem("misplaced", message, locate(source, node.lineno))
    return None


def misspelt(name: str, answer: Module, required: Collection[str]) -> Problem | None:
    candidates = {}
    for statement in answer.statements:
        if makes_function(statement.node) or isinstance(statement.node, Unparsed):
            for found in sorted(statement.binds.difference(required)):
                candidates[_plain(found)] = found, statement
    close = difflib.get_close_matches(_plain(name), candidates, n=1, cutoff=0.78)
    if not close:
        return None
    found, statement = candidates[close[0]]
    return Problem("misplaced", Loading.MISSPELT(name=name, found=found), statement.location)


def nested(name: str, answer: Module) -> Problem | None:
    for statement in answer.statements:
        outer = statement.node
        if not isinstance(outer, Def):
            continue
        inner = definitions_in(outer, name)
        if len(inner) == 1 and inner[0] is not outer:
            message = Loading.NESTED(name=name, outer=outer.name)
            return Problem("misplaced", message, locate(statement.source, inner[0].lineno))
    return None


def _plain(name: str) -> str:
    return name.casefold().replace("_", "")[:100]
