import shutil
from pathlib import Path

import pexpect
from support import GRADE, mistaken_source, reference_source

from grader.course.course import load_course


def test_watch_regrades_on_save_and_moves_on(workspace):
    shutil.unpack_archive(Path(__file__).with_name("format1.zip"), workspace)
    first, second = load_course(workspace).exercises
    checks = second.public_checks.read_text()
    with pexpect.spawn(GRADE, ["watch"], cwd=workspace, timeout=120, encoding="utf-8") as watch:
        watch.expect(r"(?s)Not started yet.*grade show ex01.*Watching")

        first.stub.write_text("def center(x): return x - x.mean(")
        watch.expect("could not be read")

        # As editors save that put a new file in the old one's place.
        saved = first.stub.with_name("ex01.py.tmp")
        saved.write_text("def center(x): return x - x.mean(0)")
        first.stub.rename(first.stub.with_name("ex01.py~"))
        saved.rename(first.stub)
        watch.expect("ex01 passed")
        watch.expect(r"Watching \S+ex03.py")

        second.stub.write_text(mistaken_source("ex03", "wrong-sign"))
        watch.expect("Mistake: wrong-sign")

        second.public_checks.write_text(f"{checks}\noops(")
        watch.expect("test_ex03.py was edited")
        second.public_checks.write_text(checks)
        second.stub.write_text(reference_source("ex03"))
        watch.expect("Every exercise has passed")
        watch.expect(pexpect.EOF)
    assert watch.exitstatus == 0


def test_watch_needs_something_to_watch(run, tmp_path):
    done = run("watch", cwd=tmp_path)
    assert done.exit_code == 2
    assert "grade init" in done.output
