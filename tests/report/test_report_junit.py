from xml.etree.ElementTree import fromstring

import pytest
import sample_records as samples
from sample_records import check, record

from grader.report.junit import render_junit


def parse(*records):
    return fromstring(render_junit(records))


def test_every_status_that_loses_points_is_a_failure():
    losing = ["failed", "error", "timeout", "memory", "blocked", "todo"]
    root = parse(record(*(check(status, status) for status in ["passed", "skipped", *losing])))
    assert [failure.get("type") for failure in root.iter("failure")] == losing
    for group in (root, root[0]):
        counts = [group.get(key) for key in ("tests", "failures", "errors", "skipped")]
        assert counts == ["8", "6", "0", "1"]


def test_a_failure_carries_its_evidence_and_mistake():
    text = parse(samples.failing()).findtext(".//failure")
    for part in ("0 of 2 points", "expected: 6.9796", "zero_grad()", "ex03.py, line 16"):
        assert part in text


@pytest.mark.parametrize(
    ("status", "score"), [("unreadable", 0), ("missing", 0), ("ungraded", None)]
)
def test_a_record_that_was_not_graded_is_an_error(status, score):
    root = parse(record(status=status, score=score, message="The cause."))
    assert root.get("errors") == "1"
    assert "The cause." in root.findtext(".//error")
    assert (root.find(".//property[@name='score']") is None) == (score is None)


def test_names_are_unique_within_and_across_records():
    result = record(*(check(title=title) for title in ("a", "a (2)", "a", "a", "a (3)")))
    cases = parse(result, result).iter("testcase")
    assert len({(case.get("classname"), case.get("name")) for case in cases}) == 10


def test_characters_that_xml_forbids_are_spelt_out():
    root = parse(samples.hostile())
    assert r"\x1b[2J\x9b\x00\x07\u202e\ud800\uffff" in root.findtext(".//failure")
    assert root.find(".//script") is None
