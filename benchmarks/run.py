"""Times torch-grader beside a baseline and other graders, and prints ratios. Linux only."""

import argparse
import itertools
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median

import peers
from classes import COURSE, answers, write_class
from own_code import own_seconds
from timing import (
    CORES,
    GRADE,
    baseline,
    batch,
    seconds,
    seconds_and_megabytes,
    seconds_on_all_cores,
)
from wide import class_report_seconds, every_answer, every_class

SAMPLE = 5 * CORES  # graders that start afresh for each submission are timed on this many
REPEATS = 5


def report(what: str, ratio: float, goal: str = "", detail: str = "") -> None:
    print(f"{what:<58} {ratio:>6.2f}x  {goal and f'(goal {goal})':<16} {detail}", flush=True)


def classes(folders: Iterator[Path], with_peers: bool = True) -> None:
    for name, size, goal in (("ex01", 200, "20x"), ("ex03", 80, "6x")):
        exercise, folder = COURSE.exercise(name), next(folders)
        sample = write_class(folder / "class", exercise, answers(exercise, size))[:SAMPLE]
        ours = seconds(batch(name, folder), folder) / size
        taken = seconds_on_all_cores([baseline(name, path) for path in sample], folder) / SAMPLE
        detail = f"{ours * size:.1f} s; {1 / ours:.1f} against {1 / taken:.2f} a second"
        report(f"batch of {size}, {name}: throughput / baseline's", taken / ours, goal, detail)
        right = next(folders)
        write_class(right / "class", exercise, answers(exercise, size, wrong_share=0))
        all_right = seconds(batch(name, right), right)
        report("  ... with right answers only", taken * size / all_right, "", f"{all_right:.1f} s")
        for peer, grade in peers.PEERS.items() if with_peers else ():
            theirs = grade(name, sample, next(folders)) / SAMPLE
            report(f"  ... / {peer}'s", theirs / ours, "", f"{1 / theirs:.2f} a second")


def single(folders: Iterator[Path]) -> None:
    for name, goal in (("ex01", "10x"), ("ex03", "4x")):
        exercise, folder = COURSE.exercise(name), next(folders)
        edits = write_class(folder, exercise, answers(exercise, 1, 0) * REPEATS)
        alone = median(seconds(baseline(name, path), folder) for path in edits)
        subprocess.run([GRADE, "daemon", "stop"], capture_output=True)
        first = seconds([GRADE, name, edits[0]], folder, GRADER_DAEMON="on")
        again = median(
            seconds([GRADE, name, _edited(path)], folder, GRADER_DAEMON="on") for path in edits
        )
        subprocess.run([GRADE, "daemon", "stop"], capture_output=True)
        plain = median(peers.pytest(name, edits[:1], next(folders)) for _ in range(3))
        report(f"grade {name} again: baseline / ours", alone / again, goal, _pair(alone, again))
        report(f"first grade {name}: plain pytest / ours", plain / first, "1x", _pair(plain, first))


def _edited(path: Path) -> Path:
    path.write_text(f"{path.read_text()}\nEDITED = {time.time_ns()}\n")
    return path


def _pair(first: float, second: float) -> str:
    return f"{first:.3g} s against {second:.3g} s"


def watch(folders: Iterator[Path]) -> None:
    folder, exercise = next(folders), COURSE.exercise("ex03")
    # One hidden check fails, so that all the work is done and `watch` stays on this exercise.
    source = exercise.reference.read_text().replace("> target", ">= target")
    (path := folder / "ex03.py").write_text(source)
    own = own_seconds("ex03", source, next(folders))
    waits = []
    with subprocess.Popen([GRADE, "watch", "ex03"], cwd=folder, stdout=subprocess.PIPE) as watcher:
        verdicts = (line for line in watcher.stdout or () if line.startswith(b"Score:"))
        next(verdicts)
        for _ in range(REPEATS):
            time.sleep(1)
            start = time.perf_counter()
            _edited(path)
            next(verdicts)
            waits.append(time.perf_counter() - start)
        watcher.terminate()
    wait = median(waits)
    report(
        "watch ex03, save to verdict / own code", wait / own, "1.3x + debounce", _pair(wait, own)
    )


def scale(folders: Iterator[Path]) -> None:
    exercise, results = COURSE.exercise("ex01"), {}
    for size in (300, 1000, 3000):
        folder = next(folders)
        paths = write_class(folder / "class", exercise, answers(exercise, size))
        results[size] = seconds_and_megabytes(batch("ex01", folder), folder)
        if size == 1000:
            graded, again = results[size][0], seconds(batch("ex01", folder), folder)
            report("1,000 unchanged: grading / rerun", graded / again, "50x", _pair(graded, again))
    (small, small_peak), (large, large_peak) = results[300], results[3000]
    report("3,000 / 300 students: time", large / small, "10.5x at most", _pair(large, small))
    peaks = f"{large_peak:.0f} MB against {small_peak:.0f} MB"
    report("3,000 / 300 students: peak memory", large_peak / small_peak, "1.2x at most", peaks)
    again = class_report_seconds("ex01", folder)
    report("3,000 students: grading / the class report", large / again, "", _pair(large, again))
    own = own_seconds("ex01", exercise.reference.read_text(), next(folders))
    cost = (large - small) * CORES / 2700 - own
    alone = median(seconds(baseline("ex01", path), folder) for path in paths[:REPEATS])
    report("baseline / our own cost for one more ex01", alone / cost, "30x", _pair(alone, cost))


def main() -> None:
    parts = {
        part.__name__: part for part in (classes, single, watch, scale, every_answer, every_class)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}; default: all")
    parser.add_argument("--no-peers", action="store_true", help="compare with the baseline only")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - parts.keys():
        parser.error(f"there is no part {unknown.pop()!r}")
    with tempfile.TemporaryDirectory() as scratch:
        folders = (Path(tempfile.mkdtemp(dir=scratch)) for _ in itertools.count())
        for name in arguments.parts or parts:
            if name == "classes":
                if not arguments.no_peers:
                    peers.install()
                classes(folders, not arguments.no_peers)
            else:
                parts[name](folders)


if __name__ == "__main__":
    main()
