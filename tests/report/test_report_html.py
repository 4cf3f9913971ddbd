import os
import subprocess
import sys

import pytest
import sample_records as samples
from sample_records import check, record

from grader.core.record import Location, Source
from grader.core.student_view import for_student
from grader.report.html import render_report


@pytest.fixture
def show(page, tmp_path):
    def show(result, width=1100):
        path = tmp_path / "report.html"
        path.write_text(render_report(result), encoding="utf-8")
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


def test_score_mistake_and_failures_come_first(show):
    page = show(samples.failing())
    assert page.inner_text(".score") == "2 / 12"
    headings = [" ".join(text.split()) for text in page.locator("h2").all_inner_texts()]
    assert headings[:4] == ["Mistake zero-grad-missing", "To fix 4", "Still to do 1", "Passed 1"]
    assert page.get_by_text("Your run leaves the reference at step 3").is_visible()
    assert page.locator("tr.differs:visible").count() == 3
    assert not page.get_by_text("Step 4 differs.").is_visible()
    page.click("#check-3 summary")
    assert page.get_by_text("Step 4 differs.").is_visible()


def test_a_failure_links_to_its_marked_line(show):
    page = show(samples.failing())
    page.click("#check-2 .quote a")
    assert page.inner_text(".marked:target").strip() == "loss.backward()"
    assert page.locator(".row").all_text_contents() == samples.CODE.splitlines()
    assert page.locator(".row .k").first.inner_text() == "import"


def test_lines_are_numbered_as_python_numbers_them(show):
    source = Source("a.ipynb, cell 2", "\n\na = 1\x0c\r\nb = '\u2028'\rboom()\n")
    failure = check(status="error", location=Location(source.name, 5, "boom()"))
    assert show(record(failure, sources=[source])).inner_text(".marked") == "boom()"


def test_hostile_text_stays_text(show):
    page = show(samples.hostile())
    assert page.locator("script, img, i, [onerror]").count() == 0
    assert page.evaluate("window.hacked") is None
    assert page.inner_text(".got pre").startswith(samples.HOSTILE.partition("\x1b")[0] + r"\x1b")
    assert not set(page.content()) & set("\x1b\x9b\x07\u202e")


@pytest.mark.parametrize(
    "make",
    [
        samples.failing,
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
