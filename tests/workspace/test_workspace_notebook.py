"""`check` in a real kernel."""

import nbformat
import pytest
from nbclient import NotebookClient
from support import mistaken_source, reference_source

from grader.authoring.release.starter import starter_notebook
from grader.course.course import load_course

# The fork server, and its first child, which is the judge.
SERVERS = """
import psutil
[server] = psutil.Process().children()
print(server.pid, min(server.children(), key=lambda child: (child.create_time(), child.pid)).pid)
"""


@pytest.fixture(scope="module")
def outputs(pristine, tmp_path_factory):
    """The starter is run, then cells as a student would. Outputs are found by a cell's label."""
    folder = tmp_path_factory.mktemp("kernel")
    starter = starter_notebook(load_course(pristine).exercise("ex03"))
    notebook = nbformat.reads(starter.decode(), as_version=4)
    labels = {"starter": notebook.cells[-1]}
    for label, source in {
        "wrong code": "%%time\n" + mistaken_source("ex03", "zero-grad-missing"),
        "demo": "!echo hello\nprint(predict(torch.ones(1, 1), torch.ones(1, 1), 0))",
        "wrong": "check('ex3')",
        "processes before": SERVERS,
        "right code": reference_source("ex03"),
        "right": "result = check('ex03')\nprint(bool(result), result.record.score)",
        "processes after": SERVERS,
        "mistyped": "check('xe03')",
        "in a workspace": f"check('ex03', course={str(pristine)!r})",
    }.items():
        notebook.cells.append(labels.setdefault(label, nbformat.v4.new_code_cell(source)))
    resources = {"metadata": {"path": folder}}
    # A kernel may send one print in several pieces.
    NotebookClient(
        notebook, timeout=180, allow_errors=True, resources=resources, coalesce_streams=True
    ).execute()
    assert not list(folder.iterdir())
    return labels


def text(cell):
    return " ".join(cell.outputs[0].data["text/plain"].split())


def test_the_starter_has_not_been_started(outputs):
    assert "Not started yet" in text(outputs["starter"])


def test_a_mistake_is_named_with_its_cell(outputs):
    assert len(outputs["wrong"].outputs) == 1
    assert "Mistake: zero-grad-missing" in text(outputs["wrong"])
    assert f"cell {outputs['wrong code'].execution_count}, line " in text(outputs["wrong"])
    assert "Note:" not in text(outputs["wrong"])


def test_the_last_definitions_that_ran_are_graded(outputs):
    assert outputs["right"].outputs[1].text == "True 10.0\n"
    assert "The public checks passed" in text(outputs["in a workspace"])


def test_the_judge_stays_warm(outputs):
    assert outputs["processes before"].outputs == outputs["processes after"].outputs
    assert outputs["processes after"].outputs[0].output_type == "stream"


def test_a_wrong_call_shows_its_cause_and_no_frames(outputs):
    [line] = outputs["mistyped"].outputs[0].traceback
    assert "Did you mean ex03?" in line


def test_the_report_shows_inline(outputs, page):
    page.set_content(outputs["wrong"].outputs[0].data["text/html"])
    assert "zero-grad-missing" in page.inner_text(".torch-grader")
