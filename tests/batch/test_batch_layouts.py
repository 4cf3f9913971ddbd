"""Who is found in a download, and with which files."""

from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest
from classes import EX01, EX03, write, zipped

from grader.classroom.download.layout import Reader
from grader.classroom.gradebook.model import Person
from grader.core import limits
from grader.core.errors import UsageError
from grader.course.course import load_course
from grader.intake.sorting import Sorter

GRADESCOPE_INDEX = """\
---
submission_9001:
  :submitters:
  - :name: Mira Okafor
    :sid: 0042
    :email: mira@example.edu
  - :name: Tove Berg
    :sid:
    :email: tove@example.edu
  :created_at: 2026-03-01 21:58:11.123456000 -08:00
  :results:
    tests:
    - output: "a: [

        b"
  :history:
  - :created_at: 2026-02-01 00:00:00 Z
...
submission_9002:
  :submitters:
  - :name: Kit Doyle
    :sid: '7'
    :email: kit@example.edu
  :created_at: 2026-03-01 10:00:00.000000000 Z
"""
ONE = ["ex03.py"]
LAYOUTS = {
    "folders": (
        {"alice/ex03.py": EX03, "bob/src/hw.py": EX03, "carol/": "", "notes.pdf": "%PDF"},
        {"alice": ONE, "bob": ["src/hw.py"], "carol": []},
        ["notes.pdf"],
    ),
    "files": (
        {"alice.py": EX03, "bob.ipynb": "{}", "carol.zip": zipped({"ex03.py": EX03})},
        {"alice": ["alice.py"], "bob": ["bob.ipynb"], "carol": ONE},
        [],
    ),
    "mixed, with the template beside them": (
        {"alice/ex03.py": EX03, "m.bob.py": EX03, "m.bob.pdf": "", "ex03.py": EX03, ".git/x": ""},
        {"alice": ONE, "m.bob": ["m.bob.pdf", "m.bob.py"]},
        ["ex03.py"],
    ),
    "a file for each student and exercise": (
        {"alice_ex01.py": EX01, "alice_ex03.py": EX03, "EX3-bob.py": EX03, "alex3.py": EX03},
        {"alice": ["alice_ex01.py", "alice_ex03.py"], "bob": ["EX3-bob.py"], "alex3": ["alex3.py"]},
        [],
    ),
    "numbers for names": (
        {"2026001_ex03.py": EX03, "ex03_7.py": EX03, "ex03 (2).py": EX03},
        {"2026001": ["2026001_ex03.py"], "7": ["ex03_7.py"]},
        ["ex03 (2).py"],
    ),
    "wrapped twice": (
        {"a/b/al/ex03.py": EX03, "a/b/bo/ex01.py": EX01, "a/x.txt": "", "__MACOSX/a/._b": ""},
        {"al": ONE, "bo": ["ex01.py"]},
        ["a/x.txt"],
    ),
    "wrapped files": (
        {"cs101/alice.py": EX03, "cs101/bob.py": EX03},
        {"alice": ["alice.py"], "bob": ["bob.py"]},
        [],
    ),
    "wrapped, and only one is readable": (
        {"cs101/alice/ex03.py": EX03, "cs101/bob/answer.pdf": "%PDF"},
        {"alice": ONE, "bob": ["answer.pdf"]},
        [],
    ),
    "one student": (
        {"alice/hw.py": EX03, "alice/util.py": ""},
        {"alice": ["hw.py", "util.py"]},
        [],
    ),
    "one student with two exercises": (
        {"alice/hw.py": EX03, "alice/作业.py": EX01},
        {"alice": ["hw.py", "作业.py"]},
        [],
    ),
    "one student, wrapped": ({"submissions/alice/ex03.py": EX03}, {"alice": ONE}, []),
    "one student's file, wrapped": ({"ex03/alice.py": EX03}, {"alice": ["alice.py"]}, []),
    "one student's zip": ({"alice.zip": zipped({"ex03.py": EX03})}, {"alice": ONE}, []),
    "one student with a folder an exercise": (
        {"alice/ex01/a.py": EX01, "alice/ex03/a.py": EX03},
        {"alice": ["ex01/a.py", "ex03/a.py"]},
        [],
    ),
    "one student's own folder": ({"ex03.py": EX03, "u.py": ""}, {"given": ["ex03.py", "u.py"]}, []),
    "everyone keeps drafts": (
        {f"{name}/{draft}/ex03.py": EX03 for name in "ab" for draft in ("v1", "v2")},
        {name: ["v1/ex03.py", "v2/ex03.py"] for name in "ab"},
        [],
    ),
    "numbers that are not Canvas's": (
        {"al_2026_03_hw.py": EX03, "bo_2026_03_hw.py": EX03},
        {"al_2026_03_hw": ["al_2026_03_hw.py"], "bo_2026_03_hw": ["bo_2026_03_hw.py"]},
        [],
    ),
    "Canvas": (
        {
            "okaformira_4102_880011_ex03-1.py": EX03,
            "okaformira_4102_880012_utils-2.py": "",
            "okaformira_LATE_4177_880013_2026_ex03.py": EX03,
            "李伟_4103_text.html": "<html>",
            "LATE_anon_q7Rk2_880014_ex03.zip": zipped({"ex03.py": EX03}),
            "emailed.py": EX03,
        },
        {
            "4102": ["ex03.py", "utils.py"],
            "4177": ["2026_ex03.py"],
            "4103": ["text.html"],
            "q7Rk2": ONE,
        },
        ["emailed.py"],
    ),
    "Canvas's zip in a folder": (
        {"d.zip": zipped({"a_1_11_ex03.py": EX03, "b_2_12_ex03.py": EX03})},
        {"1": ONE, "2": ONE},
        [],
    ),
    "Moodle of every age": (
        {
            "Mira Okafor_7301_assignsubmission_file/ex03.py": EX03,
            "Mira Okafor_7301_assignsubmission_onlinetext/onlinetext.html": "",
            "Mira Okafor_7302_assignsubmission_file_/src/ex03.py": EX03,
            "Kit Doyle_7303_assignsubmission_file_my_ex03.py": EX03,
        },
        {"7301": ["ex03.py", "onlinetext.html"], "7302": ["src/ex03.py"], "7303": ["my_ex03.py"]},
        [],
    ),
    "Moodle with one student": ({"A B_7_assignsubmission_file/ex03.py": EX03}, {"7": ONE}, []),
    "an nbgrader course": (
        {"submitted/al/ex03/a.py": EX03, "source/ex03/a.py": EX03, "nbgrader_config.py": ""},
        {"al": ["ex03/a.py"]},
        ["nbgrader_config.py", "source"],
    ),
    "Gradescope": (
        {
            "assignment_1_export/submission_metadata.yml": GRADESCOPE_INDEX,
            **{f"assignment_1_export/submission_900{n}/ex03.py": EX03 for n in (1, 2, 3)},
        },
        {"0042": ONE, "tove@example.edu": ONE, "7": ONE},
        ["assignment_1_export/submission_9003"],
    ),
}


@pytest.fixture(scope="module")
def sorter(course):
    return Sorter(load_course(course).exercises)


@pytest.fixture(params=["given", "given.zip"])
def read(request, tmp_path, sorter):
    def read(files, **options):
        path = write(tmp_path / request.param, files)
        with Reader(sorter, **options).open(path) as download:
            download.by_id = {own.account.id: own for own in download.hand_ins}
            download.files = {name: _files(own) for name, own in download.by_id.items()}
        return download

    return read


def _files(hand_in):
    submission = hand_in.read()
    return sorted(submission.files) or " ".join(submission.notes) or []


@pytest.mark.parametrize("name", LAYOUTS)
def test_layout(read, name):
    files, students, strays = LAYOUTS[name]
    download = read(files)
    assert download.files == students
    assert sorted(stray.path for stray in download.strays) == strays


@pytest.mark.parametrize(
    "paths",
    [
        ["monday/al/ex03.py", "monday/bo/ex03.py", "friday/cy/ex03.py", "friday/di/ex03.py"],
        ["ex01/al.py", "ex01/bo.py", "ex03/al.py", "ex03/bo.py"],
    ],
)
def test_sections_are_not_taken_for_students(read, paths):
    files = dict.fromkeys(paths, EX03)
    with pytest.raises(UsageError, match=r"--pattern '\*/\{student\}'"):
        read(files)
    found = read(files, pattern="*/{student}").files
    assert sorted(path for own in found.values() for path in own) == sorted(paths)
    assert {"al", "bo"} <= found.keys()


def test_the_roster_settles_what_names_cannot(read):
    files = {"cs101/alice/ex03.py": EX03}
    assert [*read(files, roster=[Person(("alice",), "")]).files] == ["alice"]
    assert [*read(files, roster=[Person(("cs101",), "")]).files] == ["cs101"]


def test_drafts_and_classmates_look_alike_without_a_roster(read):
    files = {f"alice/ex03{ending}.py": EX03 for ending in ("", "_old", "_new")}
    with pytest.raises(UsageError, match="--pattern"):
        read(files)
    assert [*read(files, pattern="{student}").files] == ["alice"]
    assert [*read(files, roster=[Person(("alice",), "")]).files] == ["alice"]


def test_canvas_late_marks(read):
    hand_ins = read(LAYOUTS["Canvas"][0]).hand_ins
    assert {own.account.id for own in hand_ins if own.marked_late} == {"4177", "q7Rk2"}


def test_gradescope_gives_each_submitter_the_time(read):
    hand_ins = read(LAYOUTS["Gradescope"][0]).by_id
    moment = datetime(2026, 3, 2, 5, 58, 11, 123456, UTC)
    assert hand_ins["0042"].times == hand_ins["tove@example.edu"].times == {"": moment}


def test_a_number_that_two_gradescope_students_typed_merges_nobody(read):
    files = dict(LAYOUTS["Gradescope"][0])
    files["assignment_1_export/submission_metadata.yml"] = GRADESCOPE_INDEX.replace("'7'", "0042")
    assert set(read(files).files) == {f"{name}@example.edu" for name in ("mira", "tove", "kit")}


def test_a_students_own_timestamp_is_not_believed(read):
    stamp = "2026-03-02 02:58:11.123456 UTC"
    files = {"al/ex03/a.py": EX03, "al/ex03/timestamp.txt": stamp, "bo/ex03/a.py": EX03}
    assert read(files).by_id["al"].times == {}


def test_blackboard_by_pattern_keeps_each_attempt(read):
    first, last = (f"Ex 3_m_ok_attempt_2026-03-0{day}-21-58-11" for day in (1, 2))
    download = read(
        {f"{first}_old.py": EX03, f"{last}_ex03.py": EX03, f"{last}.txt": "Name:"},
        pattern="Ex 3_{student}_attempt_{time}_{file}",
    )
    assert download.files == {"m_ok": ONE}
    assert [stray.path for stray in download.strays] == [f"{last}.txt"]
    assert [own.times[""].day for own in download.hand_ins] == [1, 2]
    assert "--time-zone" in download.notices[0]


@pytest.mark.parametrize("joint", [" - ", "/"])
def test_brightspace_by_pattern(read, joint):
    start = "52011-90417 - Mira Okafor - Mar 1, 2026"
    download = read(
        {
            f"{start} 958 PM{joint}a - b.py": EX03,
            f"{start} 1002 AM{joint}x.py": "",
            "index.html": "",
        },
        pattern=f"{{student}}-* - {{name}} - {{time}}{joint}{{file}}",
        zone=ZoneInfo("America/Toronto"),
    )
    assert download.files == {"52011": ["a - b.py"]}
    times = [own.times[""] for own in download.hand_ins]
    assert times == [datetime(2026, 3, 1, 10, 2), datetime(2026, 3, 1, 21, 58)]


@pytest.mark.parametrize(("pattern", "cause"), [("{id}", "needs"), ("x{student}", "holds a")])
def test_a_useless_pattern_is_refused(read, pattern, cause):
    with pytest.raises(UsageError, match=cause):
        read({"a/ex03.py": EX03, "b/ex03.py": EX03}, pattern=pattern)


def test_bad_files_cost_only_their_student(read, monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 5000)
    found = read(
        {
            "al/ex03.py": EX03,
            "al/data.bin": "x" * 6000,
            "bo.zip": b"PK\x03\x04 cut short",
            "cy/ex03.py": "#" * 6000,
            "di.zip": zipped({"../../ex03.py": EX03}),
        }
    ).files
    assert found["al"] == ONE
    assert "damaged" in found["bo"]
    assert "larger than the limit" in found["cy"]
    assert "leads outside" in found["di"]


def test_links_and_neighbours_are_not_read(tmp_path, sorter):
    path = write(tmp_path, {"al.py": "from bo import *", "bo.py": EX03, "cy/notes.txt": ""})
    (path / "cy/ex03.py").symlink_to(path / "bo.py")
    (path / "di").symlink_to(path / "cy")
    with Reader(sorter).open(path) as download:
        found = {own.account.id: own.read() for own in download.hand_ins}
    assert [list(own.files) for own in found.values()] == [["al.py"], ["bo.py"], ["notes.txt"], []]
    assert "ex03.py is a link" in found["cy"].notes[0]
    assert "di is a link" in found["di"].notes[0]


@pytest.mark.parametrize(
    ("names", "written", "given"),
    [
        (["李伟", "张芳", "王喆"], "gbk", None),
        (["李伟", "José"], "utf-8", None),
        (["José", "Müller"], "cp437", None),
        (["表能", "ソ田"], "cp932", "cp932"),  # their second bytes are backslashes
    ],
)
def test_zip_names_without_the_unicode_mark(tmp_path, sorter, names, written, given):
    raw = {chr(ord("Q") + n) * len(name.encode(written)): name for n, name in enumerate(names)}
    data = zipped({f"{stand_in}/ex03.py": EX03 for stand_in in raw})
    for stand_in, name in raw.items():
        data = data.replace(f"{stand_in}/".encode(), f"{name}/".encode(written))
    (tmp_path / "class.zip").write_bytes(data)
    with Reader(sorter, encoding=given).open(tmp_path / "class.zip") as download:
        assert sorted(own.account.id for own in download.hand_ins) == sorted(names)
