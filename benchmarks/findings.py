"""How often the faulty line is found, and what that costs. See docs/findings.md.

python benchmarks/findings.py answers benchmarks/findings_answers/held-out.json [--student-copy]
python benchmarks/findings.py programs REFACTORY.json.gz --task 3 --sample 40
"""

import argparse
import contextlib
import difflib
import json
import statistics
import subprocess
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import psutil
from findings_programs import functions_in, write_course

from grader.core.record import Record
from grader.core.submission import Submission
from grader.course.course import builtin_root, load_course
from grader.course.exercise import Exercise
from grader.judging.jobs import Job, Settings
from grader.judging.pool import JudgePool


@dataclass
class Result:
    record: Record
    seconds: float  # of CPU, between the verdict and the whole record
    repaired: str | None  # the source with all the record's fixes, if that gets full marks


def cpu_seconds() -> float:
    """Of all the processes below this one, ended or not."""
    total = 0.0
    for process in psutil.Process().children(recursive=True):
        try:
            total += sum(process.cpu_times()[:4])
        except psutil.NoSuchProcess:
            continue
    return total


def job_for(exercise: Exercise, source: str, *, search: bool) -> Job:
    submission = Submission({f"{exercise.id}.py": source.encode()})
    return Job(exercise=exercise.folder.name, submission=submission, search=search)


def with_fixes(source: str, record: Record) -> str:
    lines = source.splitlines(keepends=True)
    fixes = [finding.fix for finding in record.findings if finding.fix]
    for fix in sorted(fixes, key=lambda fix: -fix.start):
        lines[fix.start - 1 : fix.end] = [fix.text]
    return "".join(lines)


def try_answer(
    pool: JudgePool, judge_of_fixes: JudgePool, exercise: Exercise, source: str
) -> Result:
    at_verdict: list[float] = []
    job = job_for(exercise, source, search=True)
    record = pool.grade(job, on_verdict=lambda _: at_verdict.append(cpu_seconds()))
    seconds = cpu_seconds() - at_verdict[0] if at_verdict else 0.0
    fixed = with_fixes(source, record)
    works = (
        fixed != source and judge_of_fixes.grade(job_for(exercise, fixed, search=False)).all_passed
    )
    return Result(record, seconds, fixed if works else None)


def describe(label: str, verdicts: list[str], result: Result) -> None:
    print(f"{label}: {', '.join(verdicts)} ({result.seconds:.2f} s) {result.record.message}")
    for finding in result.record.findings:
        fix = repr(finding.fix.text.strip()) if finding.fix else ""
        print(f"    {finding.evidence} {finding.location.line}: {finding.location.text}  {fix}")


def report(tallies: dict[str, Counter[str]], seconds: list[float]) -> None:
    for group, tally in tallies.items():
        total = tally.pop("all")
        shares = (f"{verdict} {n} ({n / total:.0%})" for verdict, n in sorted(tally.items()))
        print(f"{group}, of {total}: {'; '.join(shares)}")
    print(f"Added CPU time: median {statistics.median(seconds):.2f} s, most {max(seconds):.2f} s")


def judge_answer(mistakes: list[list[int]], result: Result) -> list[str]:
    lines = [finding.location.line for finding in result.record.findings]
    if len(mistakes) == 1:
        on_line = bool(lines) and lines[0] in mistakes[0]
    else:
        on_line = all(set(lines) & set(faulty) for faulty in mistakes)
    verdicts = ["on the line"] * on_line + ["fix works"] * bool(result.repaired)
    if verdicts:
        return ["found", *verdicts]
    if not lines:
        return ["no finding"]
    is_faulty = any(lines[0] in faulty for faulty in mistakes)
    return ["one found" if is_faulty else "misleading"]


def run_answers(options: argparse.Namespace, folder: Path) -> None:
    course = load_course(builtin_root())
    answers = list(enumerate(json.loads(options.file.read_text("utf-8"))))
    tallies: dict[str, Counter[str]] = {"One mistake": Counter(), "Two mistakes": Counter()}
    seconds = []
    with contextlib.ExitStack() as pools:
        settings = Settings(course_root=str(course.root), cache_folder=options.cache)
        pool = staff = pools.enter_context(JudgePool(settings))
        if options.student_copy:
            grade = Path(sys.executable).with_name("grade")
            subprocess.run([grade, "init", folder / "copy"], check=True, capture_output=True)
            pool = pools.enter_context(JudgePool(Settings(course_root=str(folder / "copy"))))
        for number, answer in answers:
            if options.only and number not in options.only:
                continue
            result = try_answer(pool, staff, course.exercise(answer["exercise"]), answer["source"])
            mistakes = answer.get("mistakes") or [answer["faulty_lines"]]
            verdicts = judge_answer(mistakes, result)
            tallies["One mistake" if len(mistakes) == 1 else "Two mistakes"].update(
                ["all", *verdicts]
            )
            seconds.append(result.seconds)
            if options.verbose:
                describe(
                    f"{number} {answer['exercise']} {mistakes} {answer['what']}", verdicts, result
                )
    report({group: tally for group, tally in tallies.items() if tally}, seconds)


def keeps_half(source: str, repaired: str) -> bool:
    """Whether at least half of the lines of each function stay as they are."""
    after = functions_in(repaired)
    for name, lines in functions_in(source).items():
        matcher = difflib.SequenceMatcher(None, lines, after.get(name, []), autojunk=False)
        if 2 * sum(block.size for block in matcher.get_matching_blocks()) < len(lines):
            return False
    return True


def run_programs(options: argparse.Namespace, folder: Path) -> None:
    sources = write_course(options.file, options.task, folder)
    [exercise] = load_course(folder).exercises
    tally: Counter[str] = Counter()
    seconds = []
    with JudgePool(Settings(course_root=str(folder))) as pool:
        for number, source in enumerate(sources[: options.sample]):
            if options.only and number not in options.only:
                continue
            result = try_answer(pool, pool, exercise, source)
            if result.record.all_passed:  # a few that are listed as wrong
                continue
            verdicts = ["fix works"] if result.repaired else ["no fix"]
            if result.repaired and keeps_half(source, result.repaired):
                verdicts.append("and keeps half")
            tally.update(["all", *verdicts])
            seconds.append(result.seconds)
            if options.verbose:
                describe(str(number), verdicts, result)
                print(source if not result.repaired else "")
    report({f"Task {options.task}": tally}, seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=["answers", "programs"])
    parser.add_argument("file", type=Path)
    parser.add_argument("--student-copy", action="store_true", help="search without solutions")
    parser.add_argument("--task", type=int, default=1)
    parser.add_argument("--sample", type=int, default=40)
    parser.add_argument("--only", type=int, nargs="+", help="the numbers of the answers to try")
    parser.add_argument("--cache", help="a folder that keeps answer keys between runs")
    parser.add_argument("-v", "--verbose", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        run = run_answers if options.kind == "answers" else run_programs
        run(options, Path(folder))


if __name__ == "__main__":
    main()
