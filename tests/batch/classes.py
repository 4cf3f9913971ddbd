"""Downloads to test with, and a batch whose judges are replaced by a look at the source."""

import io
import json
import re
import shutil
import sqlite3
import time
import zipfile
from contextlib import closing, nullcontext
from unittest import mock

from click.testing import CliRunner
from support import ROOT, reference_source

from grader.classroom.batch.run import run_batch
from grader.classroom.batch.update import Order
from grader.classroom.gradebook.opening import open_gradebook
from grader.classroom.sheets.roster import read_roster
from grader.cli.main import main
from grader.core.phrase import verbatim
from grader.core.record import Hold, Record
from grader.course.course import load_course
from grader.judging.jobs import Settings, Started

EX01, EX03 = reference_source("ex01"), reference_source("ex03")


def scoring(points, source=EX03):
    return f"{source}# score: {points}\n"


def zipped(files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


def write(path, files):
    """A folder, or a zip if `path` is named like one. A name that ends in / is a folder."""
    if path.suffix == ".zip":
        path.write_bytes(zipped(files))
        return path
    for name, content in files.items():
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        if name.endswith("/"):
            (path / name).mkdir(exist_ok=True)
        else:
            (path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def copy_course(root, policy=""):
    """ex01, ex03, and ex05, which also asks for a `predict`."""
    for part in ("exercises", "solutions"):
        for folder in (ROOT / part).glob("ex0[135]_*"):
            shutil.copytree(folder, root / part / folder.name)
    set_policy(root, policy)
    return root


def set_policy(root, policy):
    (root / "exercises/course.yaml").write_text(f"format: 1\ntitle: Course\n{policy}")


class ReadingJudges:
    """Gives what a `# score:` line asks for, or what `records` has under that word.

    A word such as `library:einops` gives 3.5 and a hold.
    """

    def __init__(self, records=None):
        self.jobs = []
        self.installed = set()
        self.records = records or {}

    def environment(self):
        return Started("cpu", "sandbox")

    def grade_all(self, jobs):
        for tag, job in jobs:
            self.jobs.append(job)
            yield tag, self._record(job)

    def _record(self, job):
        common = {"exercise": job.exercise[:4], "title": "Title", "max_score": 10.0}
        if not job.submission:
            status = "unreadable" if job.unreadable else "missing"
            message = job.unreadable or "Nothing was handed in."
            return Record(status=status, score=0.0, message=message, **common)
        asked = re.search(rb"# score: (\S+)", b"".join(job.submission.files.values()))
        word = asked[1].decode() if asked else "10"
        if word in self.records:
            return self.records[word]
        if word == "fault":
            return Record(status="ungraded", score=None, message="/staff/x.py broke", **common)
        if word == "slow":
            return Record(status="graded", score=1.0, repeatable=False, **common)
        if ":" in word:
            cause, subject = word.split(":")
            if subject in self.installed:
                return Record(status="graded", score=10.0, **common)
            hold = Hold(cause, subject, verbatim(f"Held for {subject}."))
            return Record(status="graded", score=3.5, holds=[hold], **common)
        return Record(status="graded", score=float(word), **common)


def pretend_batch(path, out, course, exercises=(), roster=None, judges=None, seed=None, **reading):
    """Returns the lines of results.jsonl, by student and exercise."""
    course, judges = load_course(course), judges or ReadingJudges()
    settings = Settings(
        course_root=str(course.root), sandbox="required", private=(str(out), str(roster))
    )
    order = Order(
        course=course,
        settings=settings,
        path=path,
        exercises=[course.exercise(name).id for name in exercises],
        roster=read_roster(roster)[0] if roster else (),
        seed=seed,
        **reading,
    )
    with open_gradebook(out, create=True) as book:
        run_batch(order, book, lambda: nullcontext(judges), lambda done, total: None)
    return results(out)


def batch_command(*arguments, judges=None):
    """`grade batch` in this process, with judges that only read."""
    pool = nullcontext(judges or ReadingJudges())
    with mock.patch("grader.judging.pool.JudgePool", return_value=pool):
        return command("batch", *arguments)


def finals(out, exercise="ex03"):
    lines = results(out).items()
    return {student: line["final_score"] for (student, e), line in lines if e == exercise}


def export(platform, text, out, *options, encoding="utf-8", name="sheet.csv"):
    sheet = out.parent / name
    sheet.write_bytes(text.encode(encoding))
    return command("export", platform, sheet, "--out", out, *options)


def uploaded(out, platform):
    return (out / f"{platform}-upload.csv").read_text(encoding="utf-8-sig")


def results(out):
    lines = map(json.loads, (out / "results.jsonl").read_text(encoding="utf-8").splitlines())
    return {(line["student"], line["exercise"]): line for line in lines}


def command(*arguments):
    """`grade`, in this process, for what starts no judge."""
    return CliRunner().invoke(main, list(map(str, arguments)))


def stored(out):
    query = "SELECT count(*) FROM events WHERE kind = 'result'"
    try:
        with closing(sqlite3.connect(f"file:{out}/gradebook.sqlite?mode=ro", uri=True)) as database:
            return database.execute(query).fetchone()[0]
    except sqlite3.OperationalError:
        return 0


def wait_for_results(process, out, count):
    while stored(out) < count:
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.02)
