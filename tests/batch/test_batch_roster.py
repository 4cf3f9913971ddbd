"""Reading a roster, and telling who is who."""

import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grader.classroom.gradebook.enrolment import holders_of
from grader.classroom.gradebook.model import CANVAS, MOODLE, Account, Person, Student
from grader.classroom.gradebook.people import Directory
from grader.classroom.sheets.roster import read_roster
from grader.core.errors import UsageError

CLEAN = 'id,name\n007,"Núñez, José"\n8,Tove Berg\n'


@pytest.mark.parametrize(
    "data",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace(",", "\t").replace("\t ", ", ").encode("utf-16"),
        "sep=;\r\nStudent ID;Full Name;\r\n007;Núñez, José;\r\n;;\r\n8;Tove Berg".encode("cp1252"),
        f"Spring, 2026\n\n{CLEAN}\n\n".encode(),
        CLEAN.replace(',"', ', "').replace("\n", "\r").encode(),
        f"{CLEAN}id,name\n8,Tove Berg\n".encode(),
    ],
)
def test_a_roster_however_it_was_saved(tmp_path, data):
    (tmp_path / "r.csv").write_bytes(data)
    expected = [Person(("007",), "Núñez, José"), Person(("8",), "Tove Berg")]
    assert read_roster(tmp_path / "r.csv")[0] == expected


def test_a_roster_from_chinese_excel(tmp_path):
    (tmp_path / "r.csv").write_bytes("序号,学号,姓名\n1,2026001,李伟\n".encode("gbk"))
    assert read_roster(tmp_path / "r.csv")[0] == [Person(("2026001",), "李伟")]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1,Al\n2,Bo\n", "no header row"),
        ("id,name\n", "lists no student"),
        ("id,name\n1,Al\n1,Bo\n", "lines 2 and 3"),
        ("id,name\n1,Al\n,Bo\n", "line 3: Bo has no id"),
        ('id,name\n1,"Al\n2,Bo\n', "never closed"),
        ("id,name\n2.02601E+11,Al\n", "line 2: .* rounded"),
        ("PK\x03\x04", "Save the sheet as CSV"),
    ],
)
def test_an_unusable_roster_names_the_cause(tmp_path, text, cause):
    (tmp_path / "r.csv").write_text(text)
    with pytest.raises(UsageError, match=cause):
        read_roster(tmp_path / "r.csv")


def rows(roster, *accounts):
    """The row of each account, by its id."""
    accounts = [Account(own, name, (), platform, own + name) for own, name, platform in accounts]
    return {a.id: holder.row for holder in holders_of(accounts, roster) for a in holder.accounts}


def test_ids_match_despite_case_and_lost_zeros():
    roster = [Person(("7", "al"), "Al"), Person(("8", "bo"), "Bo"), Person(("9", "cy"), "Cy")]
    found = rows(roster, *((own, "", "") for own in ("007", "BO", "zed", "al")))
    assert found == {"007": 0, "al": 0, "BO": 1, "zed": None}


def test_a_namesake_with_another_id_is_someone_else():
    roster = [Person(("1",), "Li Wei"), Person(("2",), "Tove Berg")]
    assert rows(roster, ("3", "weili", CANVAS), ("2", "bergtove", CANVAS)) == {"3": None, "2": 1}


def test_names_serve_where_ids_are_of_another_kind_unless_they_repeat():
    roster = [Person(("2",), "Berg, Tove"), Person(("5",), "Kit Doyle")]
    roster += [Person(("6",), "Li Wei"), Person(("7",), "Li Wei")]
    names = {"1": "Tove Berg", "2": "Kit Doyle", "3": "Li Wei", "5": "Team Red"}
    found = rows(roster, *((own, name, MOODLE) for own, name in names.items()))
    assert found == {"1": 0, "2": 1, "3": None, "5": None}


def test_a_repeated_name_asks_for_the_id():
    directory = Directory([Student("1", "Li Wei"), Student("2", "Li Wei", ("lw@example.edu",))])
    assert directory.find("LW@example.edu").id == "2"
    with pytest.raises(UsageError, match="Give the id"):
        directory.find("wei li")


@settings(derandomize=True, deadline=None)
@given(st.text(min_size=1) | st.sampled_from(["..", "a/../b", "con", "Al", "é" * 300, ".draft"]))
def test_page_names_are_safe_and_never_collide(text):
    ids = {text, text.upper(), text.lower(), f"{text}.", unicodedata.normalize("NFD", text)}
    pages = [Student(own).page for own in ids]
    assert len({unicodedata.normalize("NFC", page).casefold() for page in pages}) == len(ids)
    for page in pages:
        assert not set(page) & set('/\\:*?"<>|\0\n')
        assert len(page.encode()) < 255
        assert page.partition(".")[0] not in ("", "con")
