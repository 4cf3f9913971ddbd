"""Random orders of batches, policy changes, decisions, kills and exports, against a model."""

import csv
import itertools
import os
import random
import signal
import sqlite3
from dataclasses import dataclass, field
from unittest import mock

import pytest
from classes import ReadingJudges, command, export, pretend_batch, results, uploaded, write
from tiny import RIGHT, write_course

from grader.classroom.gradebook.store import Gradebook

STUDENTS = {"al": "1", "bo": "2", "cy": "3", "di": "4"}  # with their numbers
SOURCES = {"ex01": RIGHT, "ex02": "def attempt():\n    return True\n"}
CELLS = list(itertools.product(STUDENTS, SOURCES))
HELD = "sandbox:"


@dataclass
class Model:
    """An attempt is its days late, the word that gives its score, and a serial number."""

    is_timed: bool
    percent: int = 10
    rule: str = "best"
    attempts: dict = field(default_factory=lambda: {cell: [] for cell in CELLS})
    manual: dict = field(default_factory=dict)
    accepted: set = field(default_factory=set)

    def final(self, cell):
        """A score, "held" or "missing"."""
        if cell in self.manual:
            return self.manual[cell]
        settled, ceilings = [], []
        for attempt in self.competing(cell):
            days, word, _ = attempt
            share = max(100 - days * self.percent, 0) / 100
            if word == HELD and attempt not in self.accepted:
                ceilings.append(round(10 * share, 2))
            else:
                settled.append(round((3.5 if word == HELD else word) * share, 2))
        if ceilings and (not settled or max(ceilings) > max(settled)):
            return "held"
        return max(settled, default="missing")

    def competing(self, cell):
        own = self.attempts[cell]
        if not self.is_timed:
            return own[-1:]
        own = sorted(own, key=lambda attempt: (attempt[0], attempt[2]))
        return own if self.rule == "best" else own[-1:]


def killed_at(writes, action):
    """Run `action` in a process that is killed just after its nth write to the gradebook."""
    if pid := os.fork():
        os.waitpid(pid, 0)
        return
    countdown = itertools.count(writes, -1)

    def dying(method):
        def write_and_die(*arguments):
            method(*arguments)
            if not next(countdown):
                os.kill(os.getpid(), signal.SIGKILL)

        return write_and_die

    try:
        with mock.patch.multiple(Gradebook, add=dying(Gradebook.add), note=dying(Gradebook.note)):
            action()
    finally:
        os._exit(0)


class Term:
    """Does each step to a real gradebook and to the model."""

    def __init__(self, folder, seed):
        self.random = random.Random(seed)
        self.folder, self.out = folder, folder / "out"
        self.course = write_course(folder / "course")
        self.model = Model(is_timed=bool(seed % 2))
        self.serial = itertools.count(1)
        self.downloads = []
        self.canvas = dict.fromkeys(CELLS, "")
        self.ours = {cell: set() for cell in CELLS}
        self.shown, self.events, self.upload_is_for = {}, [], None
        rows = "".join(f"{name},{number}\n" for name, number in STUDENTS.items())
        write(folder, {"roster.csv": f"login,id\n{rows}"})
        self.write_policy()
        self.new_download(roster=folder / "roster.csv")

    def batch(self, download, **options):
        if self.model.is_timed:
            options |= {"pattern": "{student}_{time}_{file}", "time_zone": "UTC"}

        def run():
            pretend_batch(
                download, self.out, self.course, SOURCES, judges=ReadingJudges(), **options
            )

        if self.random.random() < 0.4:
            killed_at(self.random.randrange(25), run)
            self.check_upload_after_a_kill()
        run()

    def new_download(self, **options):
        files = {}
        for student in self.random.sample(list(STUDENTS), self.random.randint(1, 3)):
            known_as = self.random.choice([student, student.upper(), STUDENTS[student]])
            serial = next(self.serial)
            days = self.random.randrange(4) if self.model.is_timed else 0
            start = f"{known_as}/"
            if self.model.is_timed:
                start = f"{known_as}_2026-03-{1 + days:02}-12-{serial // 60:02}-{serial % 60:02}_"
            for exercise in self.random.sample(list(SOURCES), self.random.randint(1, 2)):
                word = self.random.choice([0, 2, 5, 7, 10, HELD])
                files[f"{start}{exercise}.py"] = f"{SOURCES[exercise]}# {serial}\n# score: {word}\n"
                self.model.attempts[student, exercise].append((days, word, (serial, exercise)))
        self.downloads.append(write(self.folder / f"submissions {len(self.downloads)}", files))
        self.batch(self.downloads[-1], **options)

    def old_download(self):
        self.batch(self.random.choice(self.downloads))

    def mistaken_download(self):
        students = [*self.random.sample(list(STUDENTS), 2), "stranger"]
        start = "{}_2026-03-01-11-00-00_" if self.model.is_timed else "{}/"
        serial = next(self.serial)
        work = f"{RIGHT}# {serial}\n# score: 9\n"
        files = {f"{start.format(student)}ex01.py": work for student in students}
        mistake = write(self.folder / f"mistaken submissions {serial}", files)
        self.batch(mistake)
        self.batch(None, take_back=str(mistake))

    def regrade(self):
        self.batch(None, seed=next(self.serial))

    def write_policy(self):
        policy = f"deadline: 2026-03-01, time_zone: UTC, attempts: {self.model.rule}"
        penalty = f"late_penalty: {{percent_per_day: {self.model.percent}}}"
        text = f"format: 1\ntitle: Tiny\npolicy: {{{policy}, {penalty}}}\n"
        write(self.course, {"exercises/course.yaml": text})

    def change_policy(self):
        self.model.percent = self.random.choice([0, 10, 20, 50])
        self.model.rule = self.random.choice(["best", "last"])
        self.write_policy()
        command("accept", "--out", self.out)  # any command brings the reports up to date

    def adjust(self):
        cell = self.random.choice(CELLS)
        if cell in self.model.manual:
            options = ["--clear"]
            del self.model.manual[cell]
        else:
            self.model.manual[cell] = self.random.randrange(11)
            options = ["--score", self.model.manual[cell]]

        def run():
            assert not command(
                "adjust", *cell, "--out", self.out, "--reason", "x", *options
            ).exit_code

        if self.random.random() < 0.3:
            killed_at(self.random.randrange(6), run)
        run()

    def accept(self):
        for cell in CELLS:
            if self.model.final(cell) == "held":
                assert not command("accept", *cell, "--out", self.out).exit_code
                self.model.accepted.update(self.model.competing(cell))
                return

    def enter_by_hand(self):
        self.canvas[self.random.choice(CELLS)] = "9.99"

    def export(self):
        options = self.random.sample(["--zero-missing", "--overwrite"], self.random.randint(0, 2))
        rows = [
            [name, number, "A", *(self.canvas[name, e] for e in SOURCES)]
            for name, number in STUDENTS.items()
        ]
        sheet = "Student,ID,Section,ex01 (1),ex02 (2)\n" + "\n".join(map(",".join, rows))
        said = export("canvas", sheet, self.out, *options)
        assert said.exit_code == 0, said.output
        for cell in CELLS:
            final = self.model.final(cell)
            may_overwrite = "--overwrite" in options and final != "missing"
            if final == "missing" and "--zero-missing" in options:
                final = 0
            is_free = self.canvas[cell] in {"", *self.ours[cell]} or may_overwrite
            if is_free and not isinstance(final, str):
                self.canvas[cell] = f"{final:.2f}"
                self.ours[cell].add(self.canvas[cell])
        filled = list(csv.reader(uploaded(self.out, "canvas").splitlines()))[1:]
        assert [cell for row in filled for cell in row[3:]] == list(self.canvas.values())
        self.upload_is_for = list(map(self.model.final, CELLS))

    def check_upload_after_a_kill(self):
        """An upload that is still there holds grades that still stand."""
        if (self.out / "canvas-upload.csv").exists():
            command("accept", "--out", self.out)
            if (self.out / "canvas-upload.csv").exists():
                assert list(self.grades().values()) == self.upload_is_for

    def lines(self):
        logins = {number: name for name, number in STUDENTS.items()}
        lines = results(self.out).items()
        by_cell = {(logins.get(own, own.lower()), e): line for (own, e), line in lines}
        assert len(by_cell) == len(lines) == len(CELLS)
        return {cell: by_cell[cell] for cell in CELLS}

    def grades(self):
        grades = {}
        for cell, line in self.lines().items():
            grades[cell] = "held" if line["held"] else line["final_score"]
            if line["status"] == "missing" and not line["adjustment"]:
                grades[cell] = "missing"
        return grades

    def check(self):
        grades = self.grades()
        assert grades == {cell: self.model.final(cell) for cell in CELLS}
        for cell, line in self.lines().items():
            now = grades[cell] if isinstance(grades[cell], str) else f"{grades[cell]:g}"
            then, known = self.shown.get(cell, (now, 0))
            for move in line["moves"][known:]:
                assert (move["from"], bool(move["causes"])) == (then, True)
                then = move["to"]
            assert then == now
            self.shown[cell] = now, len(line["moves"])
        if (self.out / "canvas-upload.csv").exists():
            assert list(grades.values()) == self.upload_is_for
        database = sqlite3.connect(self.out / "gradebook.sqlite")
        events = database.execute("SELECT * FROM events").fetchall()
        database.close()
        assert events[: len(self.events)] == self.events
        self.events = events


@pytest.mark.skipif(not hasattr(os, "fork"), reason="a kill needs a process of its own")
@pytest.mark.filterwarnings("ignore:This process .* is multi-threaded")
@pytest.mark.parametrize("seed", range(int(os.environ.get("GRADEBOOK_TERMS", 4))))
def test_no_grade_is_lost_misplaced_or_moved_without_a_cause(tmp_path, seed):
    term = Term(tmp_path, seed)
    steps = [term.new_download] * 3 + [term.export] * 2 + [term.old_download, term.regrade]
    steps += [term.change_policy, term.adjust, term.accept, term.enter_by_hand]
    steps += [term.mistaken_download]
    term.check()
    for _ in range(25):
        term.random.choice(steps)()
        term.check()
