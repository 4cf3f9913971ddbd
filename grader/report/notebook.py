"""The record under a notebook's cell."""

import base64

from msgspec.structs import replace

from grader.core.record import Record
from grader.report.html import render_report, view_of
from grader.report.pages import render_page
from grader.report.terminal import as_text


def notebook_views(record: Record) -> dict[str, str]:
    """The report by MIME type, for IPython's `display(..., raw=True)`."""
    # Output is saved with the notebook, and travels with it. So a fix stays out.
    record = replace(record, findings=[replace(f, fix=None) for f in record.findings])
    page = base64.b64encode(render_report(record).encode()).decode()
    return {
        "text/plain": as_text(record),
        "text/html": render_page("notebook.html", view=view_of(record), page=page),
    }
