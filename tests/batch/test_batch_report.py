"""The class report, in a browser."""

import pytest
from classes import ReadingJudges, pretend_batch, scoring, write

from grader.core.record import CheckResult, NamedMistake, Record

HOSTILE = "<img src=x onerror=alert(1)> #1?"


def failing(score, actual, mistake=None):
    common = {"hidden": False, "max_points": 5.0}
    return Record(
        exercise="ex03",
        title="Title",
        status="graded",
        score=score,
        max_score=10.0,
        mistakes=[NamedMistake(mistake, "Clear the gradients.")] if mistake else [],
        checks=[
            CheckResult(id="a", title="Predicts.", status="passed", points=5, **common),
            CheckResult(
                id="b",
                title="Steps.",
                status="failed",
                points=0,
                actual=actual,
                mistake=mistake,
                **common,
            ),
        ],
    )


@pytest.fixture(scope="module")
def report(tmp_path_factory, course):
    folder = tmp_path_factory.mktemp("report")
    kinds = {"al": "named", "José": "named", "bo": "odd", HOSTILE: "odd", "cy": "lone"}
    kinds |= {"di": "10", "ed": "fault", "flo": "slow"}
    files = {f"{name}/ex03.py": scoring(kind) for name, kind in kinds.items()}
    records = {
        "named": failing(5.0, "1.0", "zero-grad-missing"),
        "odd": failing(6.0, "2.0"),
        "lone": failing(9.5, "3.0"),
    }
    download = write(folder / "in", files | {"gus/": "", "hal.zip": "PK", "memo.txt": ""})
    pretend_batch(download, folder / "out", course, judges=ReadingJudges(records))
    return (folder / "out/index.html").as_uri()


def test_what_the_class_got_wrong(page, report):
    page.goto(report)
    assert page.locator(".mistakes summary").inner_text().split()[:2] == ["2", "zero-grad-missing"]
    assert page.locator(".mistakes a").all_inner_texts() == ["al", "José"]
    assert page.locator(".alike a").all_inner_texts() == [HOSTILE, "bo"]
    assert page.locator(".rate > :last-child").all_inner_texts() == ["100%", "0%"]
    counts = [text.strip() for text in page.locator(".histogram .column").all_inner_texts()]
    assert counts == ["1", "", "", "", "", "2", "2", "", "", "1", "1"]
    assert page.locator("#attention a").all_inner_texts() == ["flo", "ed", "hal", "gus"]
    assert "memo.txt" in page.locator("#attention").inner_text()


def test_the_table_sorts_searches_and_leads_to_the_staff_view(page, report):
    complaints = []
    page.on("console", lambda message: complaints.append(message.text))
    page.set_viewport_size({"width": 375, "height": 700})
    page.goto(report)
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    shown = page.locator("#students tbody tr:visible a")
    page.get_by_role("button", name="ex03").click()
    assert shown.all_inner_texts()[0] == "ed"
    page.get_by_role("button", name="ex03").click()
    assert shown.all_inner_texts()[:2] == ["di", "cy"]
    for words, found in [("jose", ["José"]), ("zero-grad", ["al", "José"]), ("img", [HOSTILE])]:
        page.get_by_role("searchbox").fill(words)
        assert shown.all_inner_texts() == found
    shown.click()
    assert page.locator("main > header h1").inner_text() == HOSTILE
    assert complaints == []
