"""A gradebook of format 1 opens whole.

format1.zip has the gradebook and the results.jsonl that release 0.1.0 wrote for invented students
of the tiny course. Its first batch had gone, left and ada, and its second ada, ben and cleo, with a
roster that also has dev. left was adjusted once, and cleo twice.
"""

import json
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import pytest
from classes import command, finals, pretend_batch, results, scoring, write
from tiny import RIGHT, write_course

from grader.classroom.gradebook import migration

POLICY = """\
format: 1
title: Tiny
policy:
  time_zone: America/New_York
  deadline: 2026-03-01 23:59
  late_penalty: {percent_per_day: 10}
"""
LATE = "2026-03-03 12:00:00 UTC"
FINALS = {"ada": 5, "ben": 4, "cleo": 3.5, "dev": 0, "gone": None, "left": 4}


@pytest.fixture
def course(tmp_path):
    return write(write_course(tmp_path / "course"), {"exercises/course.yaml": POLICY})


@pytest.fixture
def out(tmp_path):
    with zipfile.ZipFile(Path(__file__).with_name("format1.zip")) as archive:
        archive.extractall(tmp_path / "out")
    return tmp_path / "out"


def query(out, text):
    with closing(sqlite3.connect(out / "gradebook.sqlite")) as database:
        return database.execute(text).fetchall()


def holds_all_of(new, old):
    if isinstance(old, dict):
        return all(holds_all_of(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds_all_of, new, old))
    return new == old


def hand_in(folder, name, source, time):
    files = {f"{name}/ex01/ex01.py": source, f"{name}/ex01/timestamp.txt": time}
    return write(folder / "submitted", files)


def test_nothing_is_lost(out, course):
    lines = results(out)
    records = query(out, "SELECT student, exercise, record FROM records")
    adjustments = query(out, "SELECT student, exercise, details FROM adjustments")
    seed = query(out, "SELECT value FROM settings WHERE name = 'seed'")

    assert "gone, ex01, 5 / 5" in command("accept", "--out", out, "--course", course).output
    assert query(out, "PRAGMA user_version") == [(2,)]
    assert finals(out, "ex01") == FINALS
    after = results(out)
    assert all(holds_all_of(after[key], line) for key, line in lines.items())
    assert all(holds_all_of(after[s, e], json.loads(text)) for s, e, text in records)
    kept = query(out, "SELECT student, exercise, details FROM adjustments")
    for new, old in zip(kept, adjustments, strict=True):
        assert new[:2] == old[:2]
        assert holds_all_of(json.loads(new[2]), json.loads(old[2]))
    assert query(out, "SELECT value FROM settings WHERE name = 'seed'") == seed
    assert "2 → 5" in (out / "index.html").read_text()
    assert (
        "stored files" in command("export", "files", "ada", "--out", out, "--to", out / "x").output
    )


def test_a_failed_migration_leaves_format_1(out, course, monkeypatch):
    before = query(out, "SELECT * FROM results")
    monkeypatch.setattr(migration._Migration, "_adjustments_and_moves", lambda self: 1 / 0)
    assert command("accept", "--out", out, "--course", course).exit_code == 3
    assert (query(out, "PRAGMA user_version"), query(out, "SELECT * FROM results")) == (
        [(1,)],
        before,
    )


def test_late_work_is_added_and_the_rest_stands(tmp_path, out, course):
    hand_in(tmp_path, "ada", scoring(5, RIGHT), LATE)
    lines = pretend_batch(hand_in(tmp_path, "dev", scoring(5, RIGHT), LATE), out, course)
    assert finals(out, "ex01") == FINALS | {"dev": 4}
    assert lines["dev", "ex01"]["name"] == "Dev Invented"
    assert [(move["from"], move["to"]) for move in lines["dev", "ex01"]["moves"]] == [
        ("missing", "4")
    ]


def test_the_old_download_brings_the_files_and_keeps_its_seed(tmp_path, out, course):
    [(seed,)] = query(out, "SELECT value FROM settings WHERE name = 'seed'")
    hand_in(tmp_path, "gone", RIGHT, LATE)
    lines = pretend_batch(hand_in(tmp_path, "ben", RIGHT, LATE), out, course)
    assert (lines["ben", "ex01"]["seed"], lines["gone", "ex01"]["days_late"]) == (seed, 2)
    assert lines["gone", "ex01"]["held"] is None
    command("export", "files", "ben", "--out", out, "--to", tmp_path / "ben")
    assert (tmp_path / "ben/ex01/ex01.py").read_text() == RIGHT
