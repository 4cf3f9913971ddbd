"""No cell changes without a settled grade for that very student."""

import ast
import io
import zipfile

import nbformat
import pytest
from classes import (
    EX01,
    command,
    copy_course,
    export,
    finals,
    pretend_batch,
    scoring,
    set_policy,
    uploaded,
    write,
    zipped,
)
from tiny import notebook

from grader.core.errors import UsageError

CANVAS = """\
Student,ID,Section,Exercise 1 (11),Exercise 3 (13)
    Points Possible,,,10.00,10.00
"Able, Al",1,A,{}
"Best, Bo",2,A,{}
"Cole, Cy",3,A,{}
"""
BLANK = CANVAS.format(",", ",", ",")
WORKSHEETS = {
    "Grade": "Identifier,Full name,Email address,Status,Group,Grade,Maximum Grade|Participant ",
    "Bewertung": "ID,Vollständiger Name,E-Mail-Adresse,Status,Gruppe,"
    "Bewertung,Bestwertung|Teilnehmer/in",
    "Note": "Identifiant,Nom complet,Adresse de courriel,Statut,Groupe,"
    "Note,Note maximale|Participant ",
    "成绩": "编号,全名,电子邮件,状态,分组,成绩,最高成绩|参与者",
}
MEMBERS = [
    ("Al Able", "Team Red"),
    ("Bo Best", "Team Red"),
    ("Cy Cole", "Team Blue"),
    ("Di Dunn", "Team Grey"),
]
TEAMS = {
    "Team Red_3_assignsubmission_file/ex03.py": scoring(10),
    "Team Blue_4_assignsubmission_file/ex03.py": scoring(4),
}


def worksheet(grades=("",) * 4, column="Grade", members=MEMBERS, first=1):
    header, word = WORKSHEETS[column].split("|")
    rows = [
        f"{word}{number},{name},{name[:2]}@example.edu,-,{group},{grade},10.00\n"
        for number, ((name, group), grade) in enumerate(zip(members, grades, strict=True), first)
    ]
    return f"{header}\n{''.join(rows)}"


@pytest.fixture
def course(tmp_path):
    return copy_course(tmp_path / "course")


@pytest.fixture
def add(tmp_path, out, course):
    def add(files, roster=None):
        if roster:
            (tmp_path / "roster.csv").write_text(roster)
        download = write(tmp_path / f"{len(list(tmp_path.iterdir()))}.zip", files)
        return pretend_batch(download, out, course, roster=roster and tmp_path / "roster.csv")

    return add


@pytest.fixture
def early(add):
    """Al has handed in ex03 early, with ex01. Cy has handed in nothing."""
    files = {"ableal_1_5_ex01.py": scoring(9, EX01), "bestbo_2_6_ex01.py": scoring(8, EX01)}
    add(files | {"ableal_1_7_ex03.py": scoring(4)}, BLANK)


def test_missing_work_gets_no_zero_unless_asked(early, out):
    said = export("canvas", BLANK, out).output
    assert uploaded(out, "canvas") == CANVAS.format("9.00,4.00", "8.00,", ",")
    assert "missing ex03 (--zero-missing counts it as 0): Best, Bo (2); Cole, Cy (3)" in said
    export("canvas", BLANK, out, "--zero-missing", "--exercise", "ex01")
    assert uploaded(out, "canvas") == CANVAS.format("9.00,", "8.00,", "0.00,")


def test_no_zero_while_there_is_time_left(early, out, course):
    deadlines = "policy:\n  time_zone: UTC\n  deadline: {ex01: 2026-01-01, ex03: 2226-01-01}\n"
    set_policy(course, f"{deadlines}  extensions: {{3: {{ex01: 2226-01-01}}}}")
    said = export("canvas", BLANK, out, "--zero-missing").output
    assert uploaded(out, "canvas") == CANVAS.format("9.00,4.00", "8.00,", ",")
    assert "the extension still runs: Cole, Cy (3)" in said
    assert "missing, extension still runs" in (out / "grades.csv").read_text()


def test_work_that_was_not_seen_gets_no_zero(add, out):
    add(
        {
            "ableal_1_5_ex03.py": scoring(0),
            "bestbo_2_6_ex03.zip": "PK",
            "colecy_3_7_ex03.py": scoring("slow"),
        }
    )
    export("canvas", BLANK, out)
    assert uploaded(out, "canvas") == CANVAS.format(",0.00", ",", ",")


def test_a_grade_that_someone_else_entered_is_kept(early, out):
    sheet = CANVAS.format("9.50,", "8,", ",")
    said = export("canvas", sheet, out).output
    assert uploaded(out, "canvas") == CANVAS.format("9.50,4.00", "8,", ",")
    assert "Able, Al (1) has 9.50, ours is 9.00" in said
    assert "Able, Al (1): 9.50 -> 9.00" in export("canvas", sheet, out, "--overwrite").output


def test_our_own_grade_is_renewed_and_no_stale_upload_stays(early, out, course):
    export("canvas", BLANK, out)
    sheet = uploaded(out, "canvas")
    said = command("adjust", "1", "ex01", "--out", out, "--score", "10", "--reason", "x").output
    assert ("Export again" in said, list(out.glob("canvas-*"))) == (True, [])
    export("canvas", sheet, out)
    assert uploaded(out, "canvas") == CANVAS.format("10.00,4.00", "8.00,", ",")
    assert export("canvas", "no sheet", out).exit_code == 2
    assert list(out.glob("canvas-*")) == []


def test_canvas_feedback_opens_under_the_name_of_the_students_file(add, out):
    files = {
        "ableal_1_5_ex03.py": scoring(4),
        "bestbo_2_6_a.pdf": "%PDF",
        "bestbo_2_7_ex03.ipynb": notebook(scoring(5)).replace('\\n"', ' "'),
        "colecy_3_8_work.zip": zipped({"ex03.py": scoring(6)}),
    }
    add(files)
    export("canvas", BLANK, out)
    with zipfile.ZipFile(out / "canvas-feedback.zip") as archive:
        assert ast.parse(archive.read("ableal_1_5_feedback.py")).body == []
        read = nbformat.reads(archive.read("bestbo_2_7_feedback.ipynb"), 4)
        inner = zipfile.ZipFile(io.BytesIO(archive.read("colecy_3_8_feedback.zip")))
    nbformat.validate(read)
    assert "ex03: 5 / 10" in read.cells[0].source
    assert inner.read("feedback.html") == (out / "feedback/3.html").read_bytes()


@pytest.fixture
def early_in_moodle(add):
    files = {"Al Able_1_assignsubmission_file/ex03.py": scoring(4)}
    for folder, score in [("Al Able_1", 9), ("Bo Best_2", 8)]:
        files[f"{folder}_assignsubmission_file/ex01.py"] = scoring(score, EX01)
    add(files)


@pytest.mark.parametrize("options", [(), ("--scale",)])
def test_moodle_asks_which_exercises_the_assignment_holds(early_in_moodle, out, options):
    said = export("moodle", worksheet(), out, *options).output
    assert ("Which exercises" in said, "--scale" in said) == (True, False)
    said = export("moodle", worksheet(), out, "--exercise", "ex01").output
    assert uploaded(out, "moodle") == worksheet(["9.00", "8.00", "", ""])
    assert "grades first and the feedback zip after" in said
    assert "download a new worksheet" in said


def test_a_worksheet_that_starts_with_its_maximum(early_in_moodle, out):
    sheet = "Maximum Grade,Identifier,Full name,Grade,Status\n20.00,Participant 1,Al Able,{},x\n"
    export("moodle", sheet.format(""), out)
    assert uploaded(out, "moodle") == sheet.format("13.00")


def test_weighted_assignments_in_moodle(early_in_moodle, out, course):
    set_policy(course, "assignments:\n  Homework 1: {ex1: 1, ex03: 3}\n  Homework 10: [ex01, ex03]")
    assert "--assignment" in export("moodle", worksheet(), out).output
    export("moodle", worksheet(), out, name="Grades-ML-Homework 1-77.csv")
    assert uploaded(out, "moodle") == worksheet(["5.25", "", "", ""])
    export("moodle", worksheet(), out, "--assignment", "homework 10", "--scale", "--zero-missing")
    assert uploaded(out, "moodle") == worksheet(["6.50", "4.00", "", ""])


def test_weighted_assignments_in_canvas(early, out, course):
    set_policy(course, "assignments:\n  Lab A: {ex01: 60, ex03: 40}\n  Lab B: [ex03, ex05]")
    sheet = (
        CANVAS.replace("Exercise 1", "Lab A").replace("Exercise 3", "Lab B").replace("10.00", "100")
    )
    assert "ex05 is not graded yet" in export("canvas", sheet.format(",", ",", ","), out).output
    assert uploaded(out, "canvas") == sheet.format("70.00,", ",", ",")
    set_policy(course, "assignments:\n  Lab A: {ex99: 1}")
    assert "`assignments.Lab A`: There is no exercise" in export("canvas", sheet, out).output


@pytest.mark.parametrize("column", WORKSHEETS)
@pytest.mark.parametrize("is_roster", [True, False])
def test_moodle_groups_in_any_language(add, out, column, is_roster):
    add(TEAMS, worksheet(column=column) if is_roster else None)
    export("moodle", worksheet(column=column), out, "--column", column)
    assert uploaded(out, "moodle") == worksheet(["10.00", "10.00", "4.00", ""], column)
    assert not (out / "moodle-feedback.zip").exists()
    if is_roster:
        assert finals(out) == {"1": 10, "2": 10, "3": 4, "4": 0}


def test_groups_that_the_worksheet_does_not_show_are_refused(add, out):
    sheet = worksheet(members=[(name, "") for name, _ in MEMBERS])
    add(TEAMS, sheet)
    assert export("moodle", sheet, out, "--zero-missing").exit_code == 2


def test_a_group_keeps_the_members_that_it_had_for_that_assignment(add, out):
    add(TEAMS, worksheet())
    regrouped = [(name, "Team Red" if name[0] in "AD" else "Team Blue") for name, _ in MEMBERS]
    files = {"Team Red_3_assignsubmission_file/ex01.py": scoring(7, EX01)}
    add(files, worksheet(members=regrouped, first=11))
    assert list(finals(out).values()) == [10, 10, 4, 0]
    assert list(finals(out, "ex01").values()) == [7, 0, 0, 7]


def test_groups_with_one_name_are_refused(add):
    with pytest.raises(UsageError, match="Two groups, 3 and 9"):
        add(TEAMS | {"Team Red_9_assignsubmission_file/ex03.py": scoring(1)}, worksheet())


def test_a_canvas_group_needs_its_members_from_a_roster(add, out):
    files = {"teamred_1_5_ex03.py": scoring(8)}
    add(files, BLANK)
    said = export("canvas", BLANK, out, "--zero-missing").output
    assert uploaded(out, "canvas") == CANVAS.format(",8.00", ",", ",")
    assert "teamred may be a group" in said

    groups = "name,canvas_user_id,user_id,login_id,sections,group_name,canvas_group_id,group_id\n"
    groups += (
        '"Able, Al",1,,al,A,Team Red,3,\n"Best, Bo",2,,bo,A,Team Red,3,\n"Cole, Cy",3,,cy,A,,,\n'
    )
    add(files, groups)
    export("canvas", BLANK, out, "--zero-missing")
    assert uploaded(out, "canvas") == CANVAS.format(",8.00", ",8.00", ",0.00")
    with pytest.raises(UsageError, match="has them in another"):
        add({"teamred_3_9_ex03.py": scoring(1)})


def test_a_folders_number_is_not_a_participants(add, out):
    add({"1/ex03.py": scoring(8), "bo@example.edu/ex03.py": scoring(5)})
    export("moodle", worksheet(), out)
    assert uploaded(out, "moodle") == worksheet(["", "5.00", "", ""])


def test_an_anonymous_canvas_download_gives_nobody_a_zero(add, out):
    add({"anon_q7Rk2_5_ex03.py": scoring(8), "anon_b3Xy9_6_ex03.py": scoring(5)}, BLANK)
    assert export("canvas", BLANK, out, "--zero-missing").exit_code == 2


def test_two_hand_ins_that_only_the_sheet_shows_to_be_one_students(add, out):
    add({"ableal_1_5_ex03.py": scoring(8), "bestbo_2_6_ex03.py": scoring(5)})
    add({"Al Able/ex03.py": scoring(9), "Cy Cole/ex03.py": scoring(1)})
    assert "one row for several hand-ins" in export("canvas", BLANK, out).output
    assert uploaded(out, "canvas") == CANVAS.format(",", ",5.00", ",1.00")


def test_a_group_is_no_participant_who_shares_its_number_and_a_word(add, out):
    members = [("Al Able", "Able and Cole"), ("Bo Cole", "Able and Cole")]
    members += [("Cy Cole", "Team Blue"), ("Di Dunn", "Team Blue")]
    add({"Able and Cole_3_assignsubmission_file/ex03.py": scoring(8)})
    export("moodle", worksheet(members=members), out)
    assert uploaded(out, "moodle") == worksheet(["8.00", "8.00", "", ""], members=members)


@pytest.mark.parametrize("is_roster", [True, False])
def test_moodle_groups_with_anonymous_marking(add, out, is_roster):
    rows = (f"Participant {n},-,{group},{{}},10.00\n" for n, (_, group) in enumerate(MEMBERS, 1))
    sheet = "Identifier,Status,Group,Grade,Maximum Grade\n" + "".join(rows)
    blank = sheet.format("", "", "", "")
    add(TEAMS, blank if is_roster else None)
    export("moodle", blank, out)
    assert uploaded(out, "moodle") == sheet.format("10.00", "10.00", "4.00", "")


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text.replace(",10.00\n", ",10\n"),
        lambda text: text.replace(",10.00\n", ",\n", 1),
        lambda text: text.replace("Participant ", "Peserta "),
    ],
)
def test_groups_in_a_worksheet_that_a_spreadsheet_has_saved_again(add, out, resave):
    add(TEAMS)
    export("moodle", resave(worksheet(column="Note")), out, "--column", "Note")
    assert uploaded(out, "moodle") == resave(worksheet(["10.00", "10.00", "4.00", ""], "Note"))


def test_a_worksheet_whose_columns_cannot_be_told_is_refused(add, out):
    add(TEAMS)
    result = export("moodle", worksheet(column="Note") + "Moyenne\n", out, "--column", "Note")
    assert (result.exit_code, "as Moodle wrote it" in result.output) == (2, True)


def test_no_grade_for_someone_whom_the_worksheet_has_in_another_group(add, out):
    add(TEAMS, worksheet())
    members = [MEMBERS[0], ("Bo Best", "Team Grey"), MEMBERS[2], ("Di Dunn", "Team Red")]
    said = export("moodle", worksheet(members=members), out, "--zero-missing").output
    assert uploaded(out, "moodle") == worksheet(["10.00", "", "4.00", ""], members=members)
    assert "another group" in said
    add(TEAMS, worksheet(members=members))
    export("moodle", worksheet(members=members), out, "--zero-missing")
    expected = worksheet(["10.00", "0.00", "4.00", "10.00"], members=members)
    assert uploaded(out, "moodle") == expected


def test_no_zero_while_the_roster_lacks_one_of_the_groups(add, out):
    roster = 'id,name,group\n1,"Able, Al",Team Red\n2,"Best, Bo",\n3,"Cole, Cy",\n'
    add({"teamred_1_5_ex03.py": scoring(8), "teamblue_2_6_ex03.py": scoring(5)}, roster)
    assert "teamblue may be a group" in export("canvas", BLANK, out, "--zero-missing").output
    assert uploaded(out, "canvas") == CANVAS.format(",8.00", ",5.00", ",")
    command("adjust", "2", "--out", out, "--score", "5", "--reason", "A group of one")
    export("canvas", BLANK, out, "--zero-missing")
    assert uploaded(out, "canvas") == CANVAS.format(",8.00", ",5.00", ",0.00")


def test_a_senders_adjustment_for_their_own_work_does_not_spread_to_the_group(add, out):
    add({"teamred_1_5_ex03.py": scoring(8)}, BLANK)
    add({"ableal_1_6_ex01.py": scoring(2, EX01), "bestbo_2_7_ex01.py": scoring(3, EX01)})
    command("adjust", "1", "ex01", "--out", out, "--score", "10", "--reason", "Appeal")
    command("adjust", "1", "ex03", "--out", out, "--score", "9", "--reason", "Appeal")
    roster = 'id,name,group\n1,"Able, Al",Team Red\n2,"Best, Bo",Team Red\n'
    add({"teamred_1_5_ex03.py": scoring(8)}, roster)
    assert (finals(out, "ex01"), finals(out)) == ({"1": 10, "2": 3}, {"1": 9, "2": 9})


@pytest.mark.parametrize(
    ("extension", "cell"),
    [
        ("cy@example.edu: 2226-01-01", ""),
        ("cy@example.edu: 2026-01-02", "0.00"),
        ("3: {ex03: 2226-01-01}", ""),
    ],
)
def test_no_zero_while_an_extension_may_be_theirs(early, out, course, extension, cell):
    deadline = "policy:\n  time_zone: UTC\n  deadline: {ex01: 2026-01-01}\n"
    set_policy(course, f"{deadline}  extensions: {{{extension}}}")
    export("canvas", BLANK, out, "--zero-missing", "--exercise", "ex03")
    assert uploaded(out, "canvas").endswith(f"3,A,,{cell}\n")


def test_a_cell_that_is_left_says_what_it_holds(early, add, out):
    export("canvas", BLANK, out)
    sheet = uploaded(out, "canvas")
    add({"ableal_1_9_ex03.py": scoring("library:einops")})
    assert "lists them): Able, Al (1) has 4.00" in export("canvas", sheet, out).output


@pytest.mark.parametrize("folders", ["3", "124"])
def test_folders_that_could_be_students_or_groups_are_refused(add, out, folders):
    roster = "id,group\n1,2\n2,2\n3,1\n4,1\n5,3\n"
    with pytest.raises(UsageError, match="both a student and a group"):
        add({f"{number}/ex03.py": scoring(number) for number in folders}, roster)
    add({f"{number}/ex03.py": scoring(number) for number in "1245"}, roster)
    assert finals(out) == {"1": 1, "2": 2, "3": 0, "4": 4, "5": 5}
