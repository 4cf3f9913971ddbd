"""Filling in Canvas's gradebook and Moodle's worksheet."""

import csv
import zipfile

import pytest
from classes import EX01, command, export, pretend_batch, scoring, uploaded, write

CANVAS = """\
Student,ID,SIS Login ID,Section,Exercise 1 (5149),Exercise 3 (5150),Final Score
,,,,,Manual Posting,
    Points Possible,,,,10.00,10.00,(read only)
"Li, Wei",1,lw1,A,3.00,{},30
"Li, Wei",2,lw2,A,,{},
"Fault, Fay",3,fay,A,,4.00,
"Excused, Ed",4,ed,A,,EX,
"Absent, Abe",5,abe,A,,{},
"Paper, Pia",6,pia,A,,9.00,
"Student, Test",99,,A,,,
"""
CANVAS_FILES = {
    "liwei_1_11_ex03.py": scoring(7.25),
    "liwei_LATE_2_12_ex03.py": scoring(10),
    "faultfay_3_13_ex03.py": scoring("fault"),
    "excuseded_4_14_ex03.py": scoring(1),
    "dropped_8_15_ex03.py": scoring(2),
}
MOODLE = """\
Identifier,Full name,Status,Group,Grade,Maximum Grade,Last modified (grade),Feedback comments
Participant 1,李伟,Submitted,Red,{},100.00,-,"Good,
thanks"
Participant 2,Fay Fault,Submitted,Red,{},100.00,-,
Participant 3,Abe Absent,No submission,Blue,{},100.00,-,
"""


@pytest.fixture
def canvas_batch(tmp_path, out, course):
    (tmp_path / "roster.csv").write_text(CANVAS.format("", "", ""))
    download = write(tmp_path / "in.zip", CANVAS_FILES)
    pretend_batch(download, out, course, roster=tmp_path / "roster.csv")


def test_canvas_changes_only_the_cells_of_those_with_a_grade(canvas_batch, out):
    result = export("canvas", CANVAS.format("", "2.00", ""), out, "--zero-missing", "--overwrite")
    assert uploaded(out, "canvas") == CANVAS.format("7.25", "10.00", "0.00")
    for told in ("ungraded: Fault, Fay (3)", "sheet: dropped (8)", "already: Paper, Pia (6)"):
        assert told in result.output
    with zipfile.ZipFile(out / "canvas-feedback.zip") as archive:
        assert archive.namelist() == ["liwei_1_11_feedback.py", "liwei_LATE_2_12_feedback.py"]
        assert b"# Your grade for ex03: 7.25 / 10" in archive.read("liwei_1_11_feedback.py")


def test_canvas_with_semicolons_and_decimal_commas(canvas_batch, out):
    def localised(text):
        return "".join(";".join(row) + "\n" for row in csv.reader(text.splitlines())).replace(
            ".", ","
        )

    export("canvas", localised(CANVAS.format("", "", "")), out, encoding="utf-16")
    assert uploaded(out, "canvas") == localised(CANVAS.format("7.25", "10.00", ""))


def test_canvas_asks_rather_than_guess_a_column_or_a_scale(canvas_batch, out):
    blank = CANVAS.format("", "", "").replace("Exercise 3", "Lab 2").replace(",10.00,(", ",20.00,(")
    assert "--column" in export("canvas", blank, out).output
    assert "--scale" in export("canvas", blank, out, "--column", "lab 2").output
    assert not (out / "canvas-upload.csv").exists()
    export("canvas", blank, out, "--column", "5150", "--scale")
    assert "lw1,A,3.00,14.50,30" in uploaded(out, "canvas")


def test_canvas_from_folders_named_by_login_with_a_column_each(tmp_path, out, course):
    files = {"LW2/ex01.py": scoring(6, EX01), "LW2/ex03.py": scoring(5), "abe/ex03.py": scoring(2)}
    pretend_batch(write(tmp_path / "in", files), out, course)
    command("adjust", "abe", "ex03", "--out", out, "--score", "2.5", "--reason", "Appeal")
    result = export("canvas", CANVAS.format("", "", ""), out, "--zero-missing")
    assert "No feedback zip" in result.output
    assert "lw2,A,6.00,5.00," in uploaded(out, "canvas")
    assert "abe,A,0.00,2.50," in uploaded(out, "canvas")


def test_no_zero_for_someone_whose_work_may_lie_under_a_mistyped_name(tmp_path, out, course):
    (tmp_path / "roster.csv").write_text("login\nlw1\nabe\n")
    download = write(tmp_path / "in", {"lw1.py": scoring(5), "abee.py": scoring(9)})
    pretend_batch(download, out, course, roster=tmp_path / "roster.csv")
    result = export("canvas", CANVAS.format("", "", ""), out, "--zero-missing")
    assert "the work of abee has found no row" in result.output
    assert uploaded(out, "canvas") == CANVAS.format("5.00", "", "")
    command("adjust", "abee", "--out", out, "--score", "0", "--reason", "Not in this class")
    export("canvas", CANVAS.format("", "", ""), out, "--zero-missing")
    assert uploaded(out, "canvas") == CANVAS.format("5.00", "", "0.00")


@pytest.fixture
def moodle_batch(tmp_path, out, course):
    files = {
        "李伟_1_assignsubmission_file_/ex03.py": scoring(7.25),
        "Fay Fault_2_assignsubmission_file/ex03.py": scoring("fault"),
    }
    pretend_batch(write(tmp_path / "in.zip", files), out, course)


def test_moodle(moodle_batch, out):
    assert export("moodle", MOODLE.format("", "", ""), out).exit_code == 2
    export("moodle", MOODLE.format("", "", ""), out, "--scale", encoding="utf-8-sig")
    assert uploaded(out, "moodle") == MOODLE.format("72.50", "", "")
    with zipfile.ZipFile(out / "moodle-feedback.zip") as archive:
        assert archive.namelist() == ["李伟_1_assignsubmission_file_/feedback.html"]


def test_a_row_without_a_maximum_is_scaled_like_the_rest(moodle_batch, out):
    sheet = MOODLE.replace("100.00", "", 1)
    assert export("moodle", sheet.format("", "", ""), out).exit_code == 2
    export("moodle", sheet.format("", "", ""), out, "--scale")
    assert uploaded(out, "moodle") == sheet.format("72.50", "", "")


def test_moodle_in_german(moodle_batch, out):
    sheet = 'ID,Name,Status,Bewertung,Bestwertung\nTeilnehmer/in1,李伟,,{},"10,00"\n'
    assert "--column" in export("moodle", sheet.format(""), out).output
    export("moodle", sheet.format(""), out, "--column", "Bewertung")
    assert uploaded(out, "moodle") == sheet.format('"7,25"')


def test_another_assignments_worksheet_is_refused(moodle_batch, out):
    sheet = MOODLE.format("", "", "").replace("Participant ", "Participant 5")
    assert "same assignment" in export("moodle", sheet, out, "--scale").output


def test_a_groups_number_is_not_a_participants(tmp_path, out, course):
    files = {"Red_3_assignsubmission_file/ex03.py": scoring(8)}
    pretend_batch(write(tmp_path / "in", files), out, course)
    export("moodle", MOODLE.format("", "", ""), out, "--scale")
    assert uploaded(out, "moodle") == MOODLE.format("80.00", "80.00", "")
