"""The Jinja environment that every HTML page is rendered in."""

import contextlib
import os
from functools import cache
from pathlib import Path

import jinja2
from jinja2 import Environment, FileSystemBytecodeCache, PackageLoader, StrictUndefined
from jinja2.bccache import Bucket
from markupsafe import Markup

from grader.core.cache import user_cache_folder
from grader.core.wording.report import Chart, Label, Report
from grader.report import summary
from grader.report.problems import has_details
from grader.report.text import code_spans, format_points, printable, shorten

_OWN_SOURCE = Path(__file__).read_bytes()


def render_page(template: str, **context: object) -> str:
    """Render a template of `templates/`. Strings come out escaped and free of controls."""
    return environment().get_template(template).render(context)


class _CompiledTemplates(FileSystemBytecodeCache):
    """Compiling takes ten times as long as rendering. A cache that fails only costs that time."""

    def get_source_checksum(self, source: str) -> str:
        # Jinja itself would not notice a change in its version or in the options below.
        return super().get_source_checksum(f"{jinja2.__version__}{_OWN_SOURCE!r}{source}")

    def load_bytecode(self, bucket: Bucket) -> None:
        with contextlib.suppress(Exception):
            super().load_bytecode(bucket)

    def dump_bytecode(self, bucket: Bucket) -> None:
        with contextlib.suppress(OSError):
            os.makedirs(self.directory, mode=0o700, exist_ok=True)
            super().dump_bytecode(bucket)


@cache
def environment() -> Environment:
    shared = Environment(
        loader=PackageLoader("grader.report"),
        bytecode_cache=_CompiledTemplates(os.path.join(user_cache_folder(), "templates")),
        autoescape=True,
        finalize=_finalize,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    shared.filters.update(prose=_prose, points=format_points, shorten=shorten)
    shared.globals.update(Chart=Chart, Label=Label, Report=Report)
    shared.globals.update(summary=summary, has_details=has_details)
    return shared


def _finalize(value: object) -> object:
    is_plain_text = isinstance(value, str) and not isinstance(value, Markup)
    return printable(str(value)) if is_plain_text else value


def _prose(message: str) -> Markup:
    return Markup().join(
        Markup("<code>%s</code>") % piece if is_code else piece
        for piece, is_code in code_spans(printable(message))
    )
