"""What a pytest item says about itself: its title, points and prerequisites."""

import inspect
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

import pytest

from grader.core.errors import AuthorError
from grader.core.wording.checking import Author
from grader.course.exercise import Exercise

MARKERS = [
    "points(n): what a check is worth. Parametrized cases share the points equally.",
    "needs(*checks): run only if these earlier checks, given by name, have passed.",
    "shared_state: the code sees the check's own arguments, random generators and gradient mode.",
]


@dataclass(frozen=True)
class Check:
    item: pytest.Function
    exercise: Exercise
    title: str
    hidden: bool
    hundredths: int  # of a point, so that sums are exact
    needs: tuple[str, ...]
    shares_state: bool
    name: str  # the same for all the cases of a parametrized check

    @property
    def id(self) -> str:
        return self.name + self.item.name.removeprefix(self.item.originalname)

    @property
    def case(self) -> str:
        return self.id.removeprefix(self.name)[1:-1]

    @property
    def place(self) -> str:
        return _place(self.item)


def _place(item: pytest.Function) -> str:
    return f"{item.path}, line {inspect.unwrap(item.function).__code__.co_firstlineno}"


def read_checks(exercise: Exercise, items: Sequence[pytest.Function]) -> list[Check]:
    checks: dict[str, list[Check]] = {}
    for (path, _, name), group in groupby(items, lambda i: (i.path, i.cls, i.originalname)):
        cases = list(group)
        if name in checks and cases[0].cls:  # two classes may each have a `test_shape`
            name = f"{cases[0].cls.__name__}.{name}"
        place = _place(cases[0])
        if name in checks and checks[name][0].item.path != path:
            raise AuthorError(Author.SAME_NAME(place=place, name=name))
        title = " ".join((inspect.getdoc(cases[0].function) or "").partition("\n\n")[0].split())
        if not title:
            raise AuthorError(Author.NO_TITLE(place=place, name=name))
        share, left_over = divmod(_hundredths(cases[0]), len(cases))
        checks.setdefault(name, []).extend(
            Check(
                item=item,
                exercise=exercise,
                title=title,
                hidden=path.name == exercise.hidden_checks.name,
                hundredths=share + (index < left_over),
                needs=tuple(need for mark in item.iter_markers("needs") for need in mark.args),
                shares_state=bool(item.get_closest_marker("shared_state")),
                name=name,
            )
            for index, item in enumerate(cases)
        )
    return [check for cases in checks.values() for check in cases]


def _hundredths(item: pytest.Function) -> int:
    mark = item.get_closest_marker("points")
    match mark:
        case pytest.Mark(args=(int(points) | float(points),)) if points >= 0 and not mark.kwargs:
            return round(points * 100)
    raise AuthorError(Author.NO_POINTS(place=_place(item), name=item.originalname))


def verify_prerequisites(checks: Sequence[Check]) -> None:
    """For the complete list of an exercise's checks, in order."""
    earlier: set[str] = set()
    for check in checks:
        for need in check.needs:
            if need not in earlier or need == check.name:
                raise AuthorError(Author.NOT_EARLIER(place=check.place, name=str(need)))
        earlier.add(check.name)
