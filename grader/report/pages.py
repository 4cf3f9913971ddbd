"""The Jinja environment that every HTML page is rendered in."""

from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from grader.report.text import code_spans, format_points, printable, shorten


def render_page(template: str, **context: object) -> str:
    """Render a template of `templates/`. Strings come out escaped and free of controls."""
    return _environment().get_template(template).render(context)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("grader.report"),
        autoescape=True,
        finalize=_finalize,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters.update(prose=_prose, points=format_points, shorten=shorten)
    return environment


def _finalize(value: object) -> object:
    return printable(value) if type(value) is str else value  # Markup is finished already


def _prose(message: str) -> Markup:
    return Markup().join(
        Markup("<code>%s</code>") % piece if is_code else piece
        for piece, is_code in code_spans(printable(message))
    )
