"""Which statements write each global name, and which mention it.

Names are not told apart by module. That can only make more statements seem to matter.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

from grader.core.source.syntax import Path
from grader.loading.effects import Actions, Use
from grader.loading.modules import Modules
from grader.loading.statement import Statement

_MAX_MEANINGS = 32  # of one imported name; real code has two or three
# Whoever uses these can reach a variable without spelling out its name.
_REFLECTIVE_LIBRARIES = (
    ("sys", "modules"),
    ("sys", "_getframe"),
    ("unittest", "mock"),
    ("inspect",),
    ("importlib",),
    ("runpy",),
    ("builtins",),
    ("__main__",),
)


class Imports:
    """What the imported names of each module stand for."""

    def __init__(self, modules: Modules) -> None:
        self._modules = modules.by_name
        self._targets: dict[tuple[str, str], set[Path]] = defaultdict(set)
        for statement in modules.statements:
            for name, path in statement.effects.imports:
                if name != "*" or self.is_own(path):
                    self._targets[statement.module, name].add(path)

    def is_own(self, path: Path) -> bool:
        return path[0] in self._modules

    def library_name(self, module: str, path: Path) -> Path:
        """The full name of what `path` spells, or () if it does not come from a library."""
        uses = self.follow(module, Use(path, "read"))
        return next((use.path for use in uses if use.is_library), ())

    def follow(self, module: str, use: Use) -> Iterator[Use]:
        """`use`, then the same under each name that it was imported from.

        An empty path stands for a helper module as a whole, or for too many names to follow.
        """
        pending = [(module, use.path)]
        for module, path in pending:
            yield Use(path, use.how)
            if not path:
                continue
            named = self._targets.get((module, path[0]), ())
            stars = self._targets.get((module, "*"), ())
            if len(pending) + len(named) + len(stars) > _MAX_MEANINGS:
                yield Use((), use.how)
                return
            targets = [target + path[1:] for target in named]
            targets += [star[:-1] + path for star in stars]
            for target in sorted(targets):
                if self.is_own(target):
                    pending.append(self._split(target))
                else:
                    yield Use(target, use.how, is_library=True)

    def _split(self, path: Path) -> tuple[str, Path]:
        """The innermost helper module on `path`, and the rest of the path."""
        lengths = range(len(path), 0, -1)
        length = next(n for n in lengths if ".".join(path[:n]) in self._modules)
        return self._modules[".".join(path[:length])].name, path[length:]

    def resolve(self, statement: Statement) -> None:
        """Add to a statement's uses what its imported names stand for."""
        for actions in (statement.effects.now, statement.effects.later):
            uses = {found for use in actions.uses for found in self.follow(statement.module, use)}
            actions.uses = {use for use in uses if use.path}
            actions.is_reflective |= any(map(_is_reflective, uses))


def _is_reflective(use: Use) -> bool:
    if not use.path:
        return True
    return use.is_library and any(use.path[: len(door)] == door for door in _REFLECTIVE_LIBRARIES)


def stored_names(actions: Actions) -> set[str]:
    return {use.path[0] for use in actions.uses if use.how == "stored" and not use.is_library}


def mentioned_names(uses: Iterable[Use]) -> set[str]:
    return {use.path[0] for use in uses if not use.is_library}


class NameGraph:
    def __init__(self, statements: list[Statement]) -> None:
        self.statements = statements
        self.writers: dict[str, list[Statement]] = defaultdict(list)  # they bind it or store in it
        self._mentioners: dict[str, list[Statement]] = defaultdict(list)
        self._imported = {name for s in statements if s.is_import for name in s.binds}
        self._assigned = {name for s in statements if not s.is_import for name in s.binds}
        for statement in statements:
            for name in statement.binds | stored_names(statement.effects.now):
                self.writers[name].append(statement)
            for name in mentioned_names(statement.uses):
                self._mentioners[name].append(statement)

    def is_mentioned(self, name: str) -> bool:
        return name in self._mentioners

    def is_imported_only(self, name: str) -> bool:
        return name in self._imported and name not in self._assigned

    def reach(
        self, names: Iterable[str], writers_of: Callable[[str], list[Statement]] | None = None
    ) -> tuple[set[str], set[Statement]]:
        """`names` with all the names that they rest on, and the statements that write those."""
        reached = set(names)
        statements: set[Statement] = set()
        pending = list(reached)
        while pending:
            name = pending.pop()
            writers = writers_of(name) if writers_of else self.writers.get(name, [])
            for writer in set(writers) - statements:
                statements.add(writer)
                new_names = mentioned_names(writer.uses) - reached
                reached |= new_names
                pending += new_names
        return reached, statements

    def with_callers(self, statements: Iterable[Statement]) -> set[Statement]:
        """`statements`, and all that lead to one of them by way of functions and classes."""
        found = set(statements)
        seen: set[str] = set()
        pending = list(found)
        while pending:
            statement = pending.pop()
            if not (statement.is_definition or statement.effects.later.uses):
                continue
            for name in statement.binds - seen:
                seen.add(name)
                callers = set(self._mentioners.get(name, ())) - found
                found |= callers
                pending += callers
        return found
