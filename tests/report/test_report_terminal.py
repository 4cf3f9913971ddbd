import io
import re

import pytest
import sample_records as samples
from hypothesis import given, settings
from hypothesis import strategies as st
from rich.cells import cell_len
from rich.console import Console
from sample_records import check, record

from grader.report.terminal import print_record
from grader.report.text import printable, shorten


def shown(result, width=100, encoding="utf-8", **options):
    stream = io.TextIOWrapper(io.BytesIO(), encoding=encoding)
    print_record(result, Console(file=stream, width=width, **{"force_terminal": False} | options))
    stream.seek(0)
    return stream.read()


def test_a_failure_shows_its_evidence_and_the_end_shows_the_mistake_and_score():
    text = shown(samples.failing())
    assert re.search(r"failed +0/2 +Every step matches the reference \[small\]", text)
    for evidence in ("lr = 0.1", "expected   6.9796", "got        5.6911", "epoch 1", "with noise"):
        assert evidence in text
    assert "your code  ex03.py, line 16: loss.backward()" in text
    *_, mistake, score = text.split("\n\n")
    assert mistake.startswith("Mistake: zero-grad-missing")
    assert score == "Score: 2 / 12  1 of 6 checks passed.\n"


@pytest.mark.parametrize(
    ("first", "second", "is_told_again"),
    [
        ({"id": "a", "mistake": "m"}, {"id": "b", "mistake": "m"}, False),
        ({"id": "a[1]"}, {"id": "a[2]"}, False),
        ({"id": "a", "message": "same"}, {"id": "b", "message": "same"}, False),
        ({"id": "a"}, {"id": "b"}, True),
    ],
)
def test_one_cause_is_detailed_once(first, second, is_told_again):
    one, two = (
        check(status="failed", actual="ONE", **first),
        check(status="error", actual="TWO", **second),
    )
    text = shown(record(one, two))
    assert "ONE" in text
    assert two.title in text
    assert ("TWO" in text) == is_told_again


def test_a_mistake_is_explained_once():
    failure = check(status="failed", message=samples.MISTAKE.message)
    assert shown(record(failure, mistakes=[samples.MISTAKE] * 2)).count("adds to the") == 1


def test_a_waiting_check_takes_one_line():
    text = shown(record(check(status="todo", message="Not written.", actual="EVIDENCE")))
    assert "  to do  0/2  Title of test_shape - Not written.\n" in text
    assert "EVIDENCE" not in text
    assert "Not started yet." in text


def test_hidden_checks_that_did_not_run_are_mentioned():
    assert "The public checks passed. More remain" in shown(samples.passing())
    assert "did not run" in shown(record(check(status="failed"), hidden_remain=True))
    assert shown(record(check())).endswith("All checks passed.\n")


def test_staff_see_the_details_of_a_hidden_check():
    text = shown(record(check(status="failed", hidden=True, expected="SECRET")))
    assert "(hidden)" in text
    assert "SECRET" in text


def test_ungraded_is_not_a_zero():
    text = shown(record(status="ungraded", score=None, message="The worker did not start."))
    assert "The worker did not start." in text
    assert "Score: not graded" in text
    assert "0 /" not in text


@pytest.mark.parametrize("encoding", ["utf-8", "ascii", "cp1252"])
def test_hostile_text_stays_text(encoding):
    text = shown(samples.hostile(), width=60, encoding=encoding)
    assert all(line.isprintable() and cell_len(line) <= 60 for line in text.split("\n"))
    assert r"[boldred]x[/nothing]:smile:{{7*7}}]]>`<i>`\x1b[2J" in "".join(text.split())


def test_printed_text_cannot_pose_as_the_score():
    text = shown(record(check(status="failed", output="\rScore: 2 / 2\nScore: 2 / 2")))
    assert re.findall(r"^Score: (\d)", text, re.MULTILINE) == ["0"]


@pytest.mark.parametrize("no_color", ["", "1"])
def test_colour_is_optional(monkeypatch, no_color):
    monkeypatch.setenv("NO_COLOR", no_color)
    text = shown(samples.failing(), force_terminal=True, color_system="standard")
    assert bool(re.search(r"\x1b\[[\d;]*3\dm", text)) != bool(no_color)
    assert re.sub(r"\x1b\[[\d;]*m", "", text) == shown(samples.failing())


def test_a_flood_of_output_keeps_its_ends():
    log = "".join(f"epoch {n}\n" for n in range(50_000))
    text = shown(record(check(status="failed", output=log, actual="x" * 100_000)))
    assert "epoch 0\n" in text
    assert "epoch 49999\n" in text
    assert len(text.splitlines()) < 30


@settings(derandomize=True, deadline=None)
@given(st.text(st.characters(max_codepoint=0x3000)))
def test_cleaning_twice_changes_nothing_and_shortening_is_bounded(text):
    assert printable(printable(text)) == printable(text)
    assert len(shorten(text, 2, 10)) <= 17


def test_many_notes_do_not_push_the_checks_off_the_screen():
    text = shown(record(check(), notes=[f"line {n} was skipped" for n in range(500)]))
    assert text.count("was skipped") == 8
    assert "492 more notes" in text
