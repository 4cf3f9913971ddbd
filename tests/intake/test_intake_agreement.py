"""`grade`, a batch, Gradescope and Dask take the same answer from the same files."""

import json
import random
import shutil
import sys
import zipfile

import pytest
from support import exercise, grade, reference_source
from tiny import RIGHT, notebook

from grader.core.codec import from_msgpack, to_msgpack
from grader.core.errors import Unreadable
from grader.core.submission import Submission
from grader.course.bundle import course_files
from grader.course.course import load_course
from grader.course.files import write_whole
from grader.intake.choose import choose_answer
from grader.intake.contents import Contents
from grader.intake.read import read_parts, read_submission
from grader.intake.sorting import Sorter
from grader.intake.tree import open_path
from grader.judging.jobs import Settings, job_for
from grader.judging.pool import JudgePool

FOLDERS = ["", "", "", "pkg/", "pkg/", "old/", "ex05/"]
STEMS = ["{id}", "{id}", "{id} (1)", "{id}_final", "hw", "layers", "train", "ex05", "test_{id}"]


def hand_in(folder, random, id, sources):
    """Some files of code under likely names, among the things that students leave beside them."""
    for _ in range(random.randint(1, 4)):
        text, stem = random.choice(sources), random.choice(STEMS).format(id=id)
        path = folder / random.choice(FOLDERS) / stem
        if random.random() < 0.2:
            write_whole(path.with_suffix(".ipynb"), notebook(text).encode())
        else:
            write_whole(path.with_suffix(".py"), text.encode())
    for name in random.sample(["data.zip", "notes.pdf", ".DS_Store", "runs", f"{id}_v2.py"], 2):
        if name in ("runs", f"{id}_v2.py"):
            (folder / name).symlink_to("elsewhere")
        else:
            (folder / name).write_bytes(b"PK")
    return folder


def zip_of(folder):
    with zipfile.ZipFile(folder.with_suffix(".zip"), "w") as archive:
        for path in folder.rglob("*"):
            member = zipfile.ZipInfo(path.relative_to(folder).as_posix())
            member.external_attr = path.lstat().st_mode << 16
            if not path.is_dir():
                archive.writestr(member, b"" if path.is_symlink() else path.read_bytes())
    return folder.with_suffix(".zip")


def unpacked_bundle(course, exercise, root):
    for name, content in course_files(course, [exercise]).items():
        write_whole(root / name, content)
    return load_course(root).exercise(exercise.id)


def choice(submission, exercise):
    try:
        answer = choose_answer(submission, exercise)
    except Unreadable as error:
        return error.message
    return answer.path, answer.elsewhere, answer.rivals


def test_every_door_chooses_alike(tmp_path):
    ex03, right = exercise("ex03"), reference_source("ex03")
    course = load_course(ex03.course_root)
    bundled = unpacked_bundle(course, ex03, tmp_path / "bundle")
    sorter = Sorter(course.exercises)
    first, _, last = right.partition("def train_batched")
    sources = [right, right + "K = 1", right + "(", first, "def train_batched" + last]
    sources += [ex03.stub.read_text(), reference_source("ex05"), "from layers import *", "x = 1"]
    for seed in range(80):
        folder = hand_in(tmp_path / str(seed), random.Random(seed), "ex03", sources)
        submission = read_submission(folder)
        assert read_submission(zip_of(folder)) == submission
        expected = choice(submission, ex03)
        assert choice(submission, bundled) == expected

        whole = read_parts([("", open_path(folder))])
        contents = from_msgpack(to_msgpack(sorter.contents(whole)), Contents)
        work = sorter.work_for("ex03", contents, sorter.claims(contents))
        share = Submission({path: whole.files[path] for path in work.files}, notes=whole.notes)
        sent = from_msgpack(to_msgpack(share), Submission)
        assert (choice(sent, ex03) if work.files else work.message) == expected


@pytest.mark.skipif(sys.platform != "linux", reason="a batch needs the sandbox")
def test_every_door_gives_one_score(tmp_path, tiny_course, cache_folder):
    distributed = pytest.importorskip("distributed")
    course = load_course(tiny_course)
    ex01 = course.exercise("ex01")
    first, _, last = RIGHT.partition("def negate")
    sources = [RIGHT, RIGHT.replace("-x", "x"), RIGHT + "(", first, "def negate" + last]
    sources += [ex01.stub.read_text(), "def attempt():\n    return True"]
    folders = [
        hand_in(tmp_path / "class" / f"s{seed}", random.Random(seed), "ex01", sources)
        for seed in range(12)
    ]

    def alone(exercise, paths):
        """As `grade` and Gradescope's entry do, with one judge for all."""
        settings = Settings(course_root=str(exercise.course_root), cache_folder=str(cache_folder))
        with JudgePool(settings) as pool:
            return {path.stem: pool.grade(job_for(exercise, path)).score for path in paths}

    def batch(*options):
        shutil.rmtree(tmp_path / "out", ignore_errors=True)
        words = ["batch", "class", "--pattern", "{student}", "--exercise", "ex01", "--out", "out"]
        grade(*words, "--course", tiny_course, *options, cwd=tmp_path)
        lines = map(json.loads, (tmp_path / "out/results.jsonl").read_text().splitlines())
        return {line["student"]: line["score"] for line in lines}

    expected = alone(ex01, folders)
    assert len(set(expected.values())) > 2
    assert alone(unpacked_bundle(course, ex01, tmp_path / "bundle"), folders) == expected
    assert batch("-j", 1) == expected
    local = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": tmp_path / "dask"}
    with distributed.LocalCluster(n_workers=1, threads_per_worker=1, **local) as cluster:
        assert batch("--scheduler", cluster.scheduler_address) == expected
