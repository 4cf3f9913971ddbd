"""The templates of a class, which extend and include those of a report."""

from functools import cache

from jinja2 import ChoiceLoader, Environment, PackageLoader

from grader.core.wording.classroom import Graded
from grader.report import pages


def render(template: str, **context: object) -> str:
    return _environment().get_template(template).render(context, Graded=Graded)


@cache
def _environment() -> Environment:
    loaders = [PackageLoader("grader.classroom.pages"), PackageLoader("grader.report")]
    return pages.environment().overlay(loader=ChoiceLoader(loaders))
