"""`check` in a real kernel, while cells are edited, deleted and run out of order."""

import json
import time

import pytest
from jupyter_client.manager import start_new_kernel
from tiny import notebook

DOUBLE, NEGATE = "def double(x):\n    return 2 * x", "def negate(x):\n    return -x"
HELPER = "def twice(x):\n    return 2 * x"
WITH_HELPER = "def double(x):\n    return twice(x)"
SHOW = "print(bool(checked), *checked.record.notes, *(c.message for c in checked.record.checks))"


class Session:
    """Sends what JupyterLab sends, or without `has_ids` what a plainer front end does."""

    def __init__(self, manager, client, course):
        self.manager, self.client, self.has_ids = manager, client, True
        self.call = f"from grader import check\nchecked = check('ex01', course={str(course)!r})"

    def send(self, text, cell="", deleted=()):
        metadata = {"cellId": cell, "deletedCells": list(deleted)} if self.has_ids else {}
        content = {"code": text, "silent": False, "store_history": bool(cell)}
        content["stop_on_error"] = False
        request = self.client.session.msg("execute_request", content, metadata=metadata)
        self.client.shell_channel.send(request)
        return request["header"]["msg_id"]

    def output_of(self, request):
        output = []
        while True:
            message = self.client.get_iopub_msg(timeout=180)
            content = message["content"]
            if message["parent_header"].get("msg_id") != request:
                continue
            if content.get("execution_state") == "idle":
                return "".join(output)
            output += [content.get("text", ""), *content.get("traceback", [])]

    def run(self, **cells):
        for cell, text in cells.items():
            self.output_of(self.send(text, cell))

    def check(self, deleted=()):
        said = self.output_of(self.send(self.call, "check", deleted))
        return said or self.output_of(self.send(SHOW)).strip()


@pytest.fixture(scope="module")
def kernel(tiny_course, tmp_path_factory):
    folder = tmp_path_factory.mktemp("kernel")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("JPY_SESSION_NAME", "courses/work.ipynb")
        manager, client = start_new_kernel(cwd=str(folder))
    yield Session(manager, client, tiny_course), folder / "work.ipynb"
    client.stop_channels()
    manager.shutdown_kernel()


@pytest.fixture
def session(kernel):
    session, saved = kernel
    saved.unlink(missing_ok=True)
    session.has_ids = True
    session.output_of(session.send("import grader; grader.check; get_ipython().reset()"))
    return session


@pytest.fixture(params=[True, False], ids=["with ids", "without"])
def any_session(session, request):
    session.has_ids = request.param
    return session


def test_a_syntax_error_is_reported_until_it_is_mended(any_session):
    any_session.run(a=DOUBLE, b=NEGATE)
    any_session.run(a=DOUBLE.replace(":", ""))
    said = any_session.check()
    assert said.startswith("False")
    assert "cell 3, line 1" in said
    any_session.run(a=DOUBLE)
    assert any_session.check() == "True"


def test_an_old_version_leaves_no_note(any_session):
    any_session.run(a="import math\nimport numpyy", b="TWO = math.floor(2.5)")
    any_session.run(a="import math\nimport numpy", c=DOUBLE.replace("2", "TWO"), d=NEGATE)
    said = any_session.check()
    assert said.startswith("True")
    assert "numpyy" not in said


def test_a_renamed_helper_is_never_passed_in_silence(any_session):
    any_session.run(a=HELPER, b=WITH_HELPER, c=NEGATE)
    any_session.run(a=HELPER.replace("twice", "times_two"))
    said = any_session.check()
    expected = "False `twice` came from cell 1" if any_session.has_ids else "True These cells may"
    assert said.startswith(expected)
    assert "name 'twice' is not defined" in said


def test_a_demos_variable_is_not_missed(session):
    session.run(a="x = 3", b=DOUBLE)
    session.run(a="print('no demo')")
    assert "came from" not in session.check()


def test_a_deleted_cell_does_not_count(session):
    session.run(helper=HELPER, b=WITH_HELPER, c=NEGATE)
    assert session.check(deleted=["helper"]).startswith("False `twice` came from cell 1")


def test_cells_that_pass_only_out_of_order(any_session):
    any_session.run(a="K = 2", b="K = 300", c=DOUBLE.replace("2", "K"), d=NEGATE)
    any_session.run(a="K = 2")
    assert any_session.check().startswith("True These cells may fail")


def test_a_cell_that_ran_twice_counts_once(any_session):
    any_session.run(a="K = 0", b="K += 1", c=DOUBLE.replace("2", "K"), d=NEGATE)
    any_session.run(b="K += 1")
    assert any_session.check().startswith("False")


def test_the_saved_file_is_graded_too(kernel, session):
    session.run(a=DOUBLE, b=NEGATE)
    kernel[1].write_text(notebook(DOUBLE, NEGATE, "def negate(x):\n    return x"))
    assert session.check().startswith("True The saved file work.ipynb does not pass")
    kernel[1].write_text(notebook(DOUBLE, NEGATE, session.call))
    assert session.check() == "True"


def test_the_saved_file_tells_the_cells_of_runs_without_an_id(kernel, session):
    cells = {"a": "TWO = 2", "b": DOUBLE.replace("2", "TWO"), "c": NEGATE, "check": session.call}
    saved = [{"cell_type": "code", "id": id, "source": text} for id, text in cells.items()]
    kernel[1].write_text(json.dumps({"cells": saved}))
    session.has_ids = False
    session.run(a=cells["a"], b=cells["b"], c=cells["c"])
    session.has_ids = True
    session.run(a="FACTOR = 2")
    assert session.check().startswith("False `TWO` came from cell 1")


def test_an_interrupt_gives_a_sentence_and_the_next_check_works(session):
    session.run(a="import time\ndef double(x):\n    time.sleep(60)", b=NEGATE)
    request = session.send(session.call, "check")
    while session.client.get_iopub_msg(timeout=60)["msg_type"] != "execute_input":
        pass
    time.sleep(1)
    session.manager.interrupt_kernel()
    assert session.output_of(request).startswith("Error: The check was interrupted.")
    session.run(a=DOUBLE)
    assert session.check() == "True"
