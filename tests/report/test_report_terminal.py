import io
import re

import pytest
import sample_records as samples
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace
from rich.cells import cell_len
from rich.console import Console
from sample_records import check, record

from grader.core.record import Finding, Hold, Location
from grader.core.student_view import for_student
from grader.core.wording.loading import Loading
from grader.report.terminal import TerminalReport
from grader.report.text import abridge, printable, shorten


def shown(result, width=80, encoding="utf-8", verbose=False, **options):
    stream = io.TextIOWrapper(io.BytesIO(), encoding=encoding)
    console = Console(file=stream, width=width, **{"force_terminal": False} | options)
    TerminalReport(console, verbose).show(result, samples.DIRECTIONS)
    stream.seek(0)
    return stream.read()


def test_one_mistake_fits_one_screen_with_its_line_and_evidence():
    text = shown(for_student(samples.located()))
    assert len(text.splitlines()) < 24
    in_order = [
        "Score: 2 / 12  1 of 6 checks passed.",
        "Mistake: zero-grad-missing",
        "ex03.py, line 16: Something is missing",
        "> 16 | loss.backward()",
        "failed  Every step matches the reference [small]",
        "expected  6.9796",
        "got       5.6911",
        "grade hint ex03",
    ]
    places = [text.index(part) for part in in_order]
    assert places == sorted(places)
    assert "one loss a step" not in text


def test_inputs_are_shapes_unless_everything_is_asked_for():
    failure = check(status="failed", inputs={"x": "tensor([0.73])"}, shapes={"x": "tensor (1,)"})
    short, whole = shown(record(failure)), shown(record(failure), verbose=True)
    assert "x = tensor (1,)" in short and "0.73" not in short
    assert "x = tensor([0.73])" in whole


def test_verbose_gives_every_check_and_ends_with_the_cause_and_the_score():
    text = shown(for_student(samples.located()), verbose=True)
    assert re.search(r"passed +2/2 +`train` returns one loss a step", text)
    for evidence in (
        "epoch 1",
        "with noise",
        "Step 4 differs.",
        "The gradient differs.",
        "plt.show",
    ):
        assert evidence in text
    *_, cause, ending = text.split("\n\n")
    assert cause.startswith("Mistake: zero-grad-missing")
    assert ending.startswith("Score: 2 / 12")


def test_the_verdict_is_out_before_the_findings_and_is_not_repeated():
    stream = io.StringIO()
    report = TerminalReport(Console(file=stream, width=80))
    report.show_verdict(samples.failing())
    assert stream.getvalue().endswith("Score: 2 / 12  1 of 6 checks passed.\n")
    report.show(samples.located(), samples.DIRECTIONS)
    assert stream.getvalue() == shown(samples.located())


def test_a_verdict_that_did_not_hold_is_corrected():
    stream = io.StringIO()
    report = TerminalReport(Console(file=stream, width=80))
    report.show_verdict(samples.failing())
    report.show(record(status="ungraded", score=None))
    assert "Score: not graded" in stream.getvalue()


@pytest.mark.parametrize("mistakes", [[], [samples.MISTAKE]])
def test_two_cases_that_fail_differently_show_both_errors(mistakes):
    common = {"title": "One title", "mistake": mistakes[0].id if mistakes else None}
    cases = [
        check("a[1]", "error", case="1", message="Your code raised KeyError.", **common),
        check("a[2]", "error", case="2", message="Your code raised IndexError.", **common),
        check("a[3]", "error", case="3", message="Your code raised KeyError.", **common),
    ]
    text = shown(record(*cases, mistakes=mistakes))
    assert (text.count("KeyError"), text.count("[2] Your code raised IndexError")) == (1, 1)
    assert "1 more check did not pass." in text


def test_the_first_finding_stands_with_its_check_and_the_second_follows_in_brief():
    def finding(line, check):
        place = Location("ex03.py", line, "")
        return Finding(location=place, evidence="repair", message="Here.", check=check)

    checks = [check(name, "failed", actual=f"from {name}") for name in ("a", "b")]
    text = shown(record(*checks, findings=[finding(18, "b"), finding(12, "a")]))
    assert re.findall(r"> \d+|from \w", text) == ["> 18", "from b", "> 12"]


def test_a_finding_whose_check_is_blocked_follows_the_one_that_shows():
    later = replace(samples.FINDING, location=Location("ex03.py", 11, ""), mistake=None)
    findings = [replace(later, check="test_converges"), samples.FINDING]
    text = shown(samples.failing(findings=findings))
    assert re.findall(r"> \d+|expected", text) == ["> 16", "expected", "> 11"]


def test_the_start_of_a_function_is_not_marked_as_the_fault():
    text = shown(record(check(status="failed", location=Location("ex03.py", 6, "def train("))))
    assert "your code ex03.py, line 6: def train(" in text
    assert ">" not in text


def test_failed_hidden_checks_are_named():
    result = record(check(), *(check(name, "failed", hidden=True) for name in "ab"))
    text = shown(for_student(result))
    assert "Title of a (hidden)" in text and "Title of b (hidden)" in text
    assert "rerun" not in text


@pytest.mark.parametrize(
    "line",
    ["x = f（1)", "\tx = '学生' + f（1)", "x = " + "1 + " * 60 + "f（1)", "'学' + " * 30 + "f（1)"],
)
def test_the_caret_stands_under_the_faulty_character(line):
    lines = shown(samples.syntax_error(line, line.index("（") + 1)).splitlines()
    [marked] = [number for number, text in enumerate(lines) if text.startswith("  > 2 |")]
    assert cell_len(lines[marked].partition("（")[0]) == lines[marked + 1].index("^")


def test_what_a_passing_answer_printed_is_shown():
    assert "x is 3" in shown(record(check(output="x is 3")))
    assert "x is 3" in shown(record(check(output="x is 3"), check("b", "failed")))


def test_routine_notes_are_left_for_verbose():
    notes = [Loading.SKIPPED_LINES(source=f"cell {n}", lines="1-2") for n in range(9)]
    perfect = record(check(), notes=notes, hidden_remain=True)
    assert "Done!" in shown(perfect) and "Note" not in shown(perfect)
    assert shown(perfect, verbose=True).count("Note:") == 9


def test_a_held_result_says_why():
    text = shown(record(check(status="error"), holds=[Hold("library", "tqdm", "No `tqdm` here.")]))
    assert "before it counts as a grade. No `tqdm` here." in " ".join(text.split())


def test_a_mistake_is_explained_once():
    failure = check(status="failed", message=samples.MISTAKE.message)
    assert shown(record(failure, mistakes=[samples.MISTAKE] * 2)).count("adds to the") == 1


def test_an_untouched_stub_gets_its_path_and_the_next_command():
    text = shown(samples.untouched())
    assert "Not started yet." in text
    assert text.count("`train` is not written.") == 1
    assert re.search(r"grade show ex03\n.* exercises/\S+/ex03.py\n.* grade ex03\n", text)


def test_a_perfect_answer_is_done_and_hears_of_hidden_checks():
    text = shown(samples.passing())
    assert "Done! The public checks passed. The hidden checks did not run." in text
    assert "grade show ex04" in text
    assert "did not run" in shown(record(check(status="failed"), hidden_remain=True))
    assert "Done! All checks passed.\n" in shown(record(check()))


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
@pytest.mark.parametrize("verbose", [False, True])
def test_hostile_text_stays_text(encoding, verbose):
    text = shown(samples.hostile(), width=60, encoding=encoding, verbose=verbose)
    assert all(line.isprintable() for line in text.split("\n"))
    assert all(cell_len(line) <= 60 for line in text.split("\n") if "--check" not in line)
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
    assert len(text.splitlines()) < 24


@settings(derandomize=True, deadline=None)
@given(st.text(st.characters(max_codepoint=0x3000)))
def test_cleaning_twice_changes_nothing_and_shortening_is_bounded(text):
    assert printable(printable(text)) == printable(text)
    assert len(shorten(text, 2, 10)) <= 17
    assert len(abridge(text, 12)) <= 12


def test_many_notes_do_not_push_the_checks_off_the_screen():
    text = shown(record(check(), notes=[f"line {n} was skipped" for n in range(500)]))
    assert text.count("was skipped") == 3
    assert "497 more notes" in text
