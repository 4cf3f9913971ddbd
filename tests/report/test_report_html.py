import os
import subprocess
import sys

import pytest
import sample_records as samples
from sample_records import check, record

from grader.core.record import Hold, Location, Source
from grader.core.student_view import for_student
from grader.report.html import render_report


@pytest.fixture
def show(page, tmp_path):
    def show(result, width=1100):
        path = tmp_path / "report.html"
        path.write_text(render_report(result, samples.DIRECTIONS), encoding="utf-8")
        page.set_viewport_size({"width": width, "height": 800})
        page.goto(path.as_uri())
        return page

    return show


def huge():
    source = Source("big.py", "x = '" + "a" * 10_000 + "'\n" + "y = f(1)\n" * 120_000)
    failure = check(status="error", location=Location("big.py", 100_000, "y = f(1)"))
    return record(failure, sources=[source])


def test_the_page_asks_for_nothing(page, show):
    requests, complaints = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))
    show(samples.failing())
    assert requests == [page.url]
    assert complaints == []


@pytest.mark.parametrize(("width", "height"), [(1280, 800), (390, 720)])
def test_the_first_screen_has_the_score_the_cause_the_line_and_the_chart(show, width, height):
    page = show(for_student(samples.located()), width)
    assert page.inner_text(".score") == "2 / 12"
    assert page.inner_text(".cause h2") == "Mistake: zero-grad-missing"
    assert page.inner_text(".excerpt .marked").strip() == "loss.backward()"
    assert page.locator(".problem .plot").bounding_box()["y"] < height - 100


def test_other_failures_and_passed_checks_are_folded(show):
    page = show(samples.located())
    assert page.locator(".problem").count() == 1
    for summary, text in [(".passed-checks", "returns one loss a step"), (".check", "0.73, -0.20")]:
        assert not page.get_by_text(text).is_visible()
        page.locator(f"{summary} > summary").first.click()
        assert page.get_by_text(text).is_visible()
    page.get_by_text("Title of test_gradient").click()
    assert page.locator("tr.differs:visible").count() == 3


@pytest.mark.parametrize(
    ("feedback", "has_change", "has_fix"),
    [("line", False, False), ("kind", True, False), ("fix", True, True)],
)
def test_the_source_of_a_page_holds_no_more_than_the_student_may_see(feedback, has_change, has_fix):
    html = render_report(for_student(samples.located(), feedback))
    assert ("A call has to be added" in html, "set_to_none" in html) == (has_change, has_fix)


def test_a_fix_is_shown_on_request(show):
    page = show(samples.located())
    assert not page.locator(".added").is_visible()
    page.get_by_text("Show a fix").click()
    assert page.inner_text(".added").strip() == "optimizer.zero_grad(set_to_none=True)"


def test_an_untouched_stub_gets_its_path_and_the_next_command(show):
    steps = show(samples.untouched()).inner_text(".steps")
    for part in ("exercises/ex03_batched_training/ex03.py", "grade show ex03", "grade ex03"):
        assert part in steps


def test_a_syntax_error_gets_a_caret_and_the_listing(show):
    page = show(samples.syntax_error())
    assert page.locator(".excerpt .marked, .caret").all_text_contents() == [
        "def train(model)",
        "                ^",
    ]
    assert page.inner_text(".listing .marked") == "def train(model)"
    assert page.locator(".reason").count() == 0


def test_what_a_passing_answer_printed_can_be_seen(show):
    assert show(record(check(output="x is 3"))).get_by_text("x is 3").is_visible()


def test_a_held_result_says_why(show):
    page = show(record(check(status="error"), holds=[Hold("library", "tqdm", "No `tqdm` here.")]))
    assert "A person has to look" in page.inner_text(".held")
    assert "No tqdm here." in page.inner_text(".held")


def test_a_failure_links_to_its_marked_line(show):
    page = show(samples.failing())
    page.click(".problem .place")
    assert page.inner_text(".marked:target").strip() == "loss.backward()"
    assert page.locator(".listing .row").all_text_contents() == samples.CODE.splitlines()
    assert page.locator(".listing .k").first.inner_text() == "import"


def test_lines_are_numbered_as_python_numbers_them(show):
    source = Source("a.ipynb, cell 2", "\n\na = 1\x0c\r\nb = '\u2028'\rboom()\n")
    failure = check(status="error", location=Location(source.name, 5, "boom()"))
    assert show(record(failure, sources=[source])).inner_text(".listing .marked") == "boom()"


def test_hostile_text_stays_text(show):
    page = show(samples.hostile())
    assert page.locator("script, img, i, [onerror]").count() == 0
    assert page.evaluate("window.hacked") is None
    assert page.inner_text(".got pre").startswith(samples.HOSTILE.partition("\x1b")[0] + r"\x1b")
    assert not set(page.content()) & set("\x1b\x9b\x07\u202e")


@pytest.mark.parametrize(
    "make",
    [
        samples.located,
        samples.diverging,
        samples.untouched,
        samples.passing,
        samples.unreadable,
        huge,
        lambda: samples.hostile("w" * 10_000),
    ],
)
def test_nothing_overflows_a_phone(show, make):
    page = show(make(), width=360)
    spills = "all => all.filter(e => e.scrollWidth > e.clientWidth).map(e => e.className)"
    assert page.eval_on_selector_all("html, .card, figure", spills) == []


def test_a_passed_checks_chart_is_legible_on_a_phone_without_colour(show):
    page = show(samples.passing(), width=360)
    assert page.locator(".plot text").first.bounding_box()["height"] >= 12
    looks = page.eval_on_selector_all(
        ".legend svg",
        """all => all.map(e => getComputedStyle(e.firstChild).strokeDasharray
                               + e.lastChild.getAttribute('d'))""",
    )
    assert len(set(looks)) == 9


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_the_colour_scheme_is_followed(show, scheme):
    page = show(samples.failing())
    page.emulate_media(color_scheme=scheme)
    red = "key => +getComputedStyle(document.body)[key].match(/\\d+/)[0]"
    contrast = page.evaluate(red, "backgroundColor") - page.evaluate(red, "color")
    assert contrast > 180 if scheme == "light" else contrast < -180


def test_a_huge_source_is_cut_around_the_failing_line():
    html = render_report(huge())
    assert len(html) < 400_000
    assert 'id="source-1-line-100000"' in html
    assert "more characters]" in html
    assert "leaves out 118,484 of its lines" in html


def test_hidden_details_reach_staff_only():
    result = record(check(status="failed", hidden=True, expected="SECRET"))
    assert "SECRET" in render_report(result)
    assert "SECRET" not in render_report(for_student(result))
    assert ">hidden<" in render_report(result)


def test_ungraded_shows_the_reason_and_no_score(show):
    page = show(record(status="ungraded", score=None, message="The worker did not start."))
    assert page.inner_text(".score") == "Not graded"
    assert page.inner_text(".reason") == "The worker did not start."


def test_the_views_import_no_numerical_library():
    script = (
        "import sys, grader.report.html, grader.report.junit, grader.report.terminal;"
        "print(*{'torch', 'numpy', 'matplotlib'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == ""


def test_a_damaged_or_unwritable_cache_of_templates_changes_nothing(tmp_path):
    program = (
        "from grader.report.html import render_report; from grader.core.record import Record;"
        "record = Record(exercise='e', title='<', status='graded', score=0, max_score=1);"
        "print(render_report(record))"
    )

    def page(cache):
        environment = os.environ | {"GRADER_CACHE_DIR": str(cache), "PYTHONUTF8": "1"}
        return subprocess.check_output([sys.executable, "-c", program], env=environment)

    first = page(tmp_path)
    assert page(tmp_path) == first
    compiled = list((tmp_path / "templates").iterdir())
    for path in compiled:
        path.write_bytes(path.read_bytes()[:30])
    assert page(tmp_path) == page(compiled[0] / "no folder") == first
