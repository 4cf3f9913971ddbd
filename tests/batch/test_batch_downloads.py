"""Downloads that are given again, copied, out of date or a mistake."""

import shutil

import pytest
from classes import EX01, batch_command, command, finals, pretend_batch, results, scoring, write


@pytest.fixture
def first(tmp_path, out, course):
    download = write(tmp_path / "first", {"al.py": scoring(7), "bo.py": scoring(8)})
    pretend_batch(download, out, course)
    return download


def take_back(download, out, *more):
    return batch_command(*more, "--out", out, "--take-back", download)


def test_a_copy_of_an_earlier_download_undoes_no_later_work(first, tmp_path, out, course):
    pretend_batch(write(tmp_path / "late", {"al.py": scoring(9)}), out, course)
    moved = first.rename(tmp_path / "moved")
    assert "newer work counts" in batch_command(moved, "--out", out).output
    pretend_batch(write(moved, {"cy.py": scoring(1)}), out, course)
    assert finals(out) == {"al": 9, "bo": 8, "cy": 1}


def test_going_back_to_earlier_files_is_pointed_out(first, tmp_path, out, course):
    pretend_batch(write(tmp_path / "late", {"al.py": scoring(9)}), out, course)
    stale = write(tmp_path / "stale", {"al.py": scoring(7), "cy.py": scoring(1)})
    assert "goes back to files" in batch_command(stale, "--out", out).output
    take_back(stale, out)
    assert finals(out) == {"al": 9, "bo": 8}


def test_a_mistaken_download_is_taken_back_and_can_be_given_again(first, tmp_path, out, course):
    before = results(out)
    files = {"al.py": scoring(1), "zed.py": scoring(2, EX01), "notes.txt": ""}
    wrong = write(tmp_path / "wrong", files)
    pretend_batch(wrong, out, course)
    (out / "canvas-upload.csv").touch()
    shutil.rmtree(wrong)

    said = take_back(wrong, out).output
    assert "al, ex03: 1 -> 7 (download taken back)" in said
    assert ("2 of its hand-ins" in said, "notes.txt" in said) == (True, False)
    assert (results(out).keys(), finals(out)) == (before.keys(), {"al": 7, "bo": 8})
    assert sorted(page.name for page in (out / "feedback").iterdir()) == ["al.html", "bo.html"]
    assert not (out / "canvas-upload.csv").exists()
    assert "taken back already" in take_back(wrong, out).output

    pretend_batch(write(wrong, files), out, course)
    assert (finals(out)["al"], finals(out, "ex01")["zed"]) == (1, 2)


def test_what_another_download_holds_too_stays(first, tmp_path, out, course):
    wrong = write(tmp_path / "wrong", {"cy.py": scoring(3), "zed.py": scoring(2)})
    pretend_batch(wrong, out, course)
    pretend_batch(write(tmp_path / "right", {"cy.py": scoring(3)}), out, course)
    take_back(wrong, out)
    assert finals(out) == {"al": 7, "bo": 8, "cy": 3}


def test_of_several_from_one_path_the_user_chooses(first, out, course):
    pretend_batch(write(first, {"al.py": scoring(1)}), out, course)
    refusal = take_back(first, out)
    assert (refusal.exit_code, "1 of its 2 hand-ins were new" in refusal.output) == (2, True)
    assert take_back("nowhere", out).exit_code == 2
    for _ in range(2):
        take_back(2, out)
        assert finals(out) == {"al": 7, "bo": 8}


def test_the_only_download_is_replaced_and_an_adjustment_outlives_it(first, tmp_path, out):
    assert "No work would be left" in take_back(first, out).output
    command("adjust", "bo", "--out", out, "--score", "5", "--reason", "On paper")
    take_back(first, out, write(tmp_path / "right", {"cy.py": scoring(3), "di.py": scoring(4)}))
    assert finals(out) == {"bo": 5, "cy": 3, "di": 4}


def test_a_groups_mistaken_work_leaves_its_members(tmp_path, out, course):
    write(tmp_path, {"roster.csv": "id,group\nal,red\nbo,red\ncy,blue\n"})
    right = write(tmp_path / "right", {"blue.py": scoring(7)})
    pretend_batch(right, out, course, roster=tmp_path / "roster.csv")
    pretend_batch(write(tmp_path / "wrong", {"red.py": scoring(2)}), out, course)
    said = take_back(tmp_path / "wrong", out).output
    assert "bo, ex03: 2 -> missing (download taken back)" in said
    assert finals(out) == {"al": 0, "bo": 0, "cy": 7}


def test_the_summary_names_the_exercise_and_why_it_is_ungraded(first, tmp_path, out):
    late = write(tmp_path / "late", {"al.py": scoring("fault", EX01)})
    said = batch_command(late, "--out", out).output
    for line in ("ungraded, ex01: al.", "/staff/x.py broke", "missing, ex01: bo."):
        assert line in said
    assert "ex01: /staff/x.py broke" in (out / "index.html").read_text()
