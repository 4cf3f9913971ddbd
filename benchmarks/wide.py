"""Times every exercise through every interface, to show where the worst gap is."""

import subprocess
from collections.abc import Iterator
from pathlib import Path

import nbformat
from classes import COURSE, answers, large_notebook, write_class
from distributed import LocalCluster
from nbclient import NotebookClient
from timing import CORES, GRADE, batch, seconds

CLASS_SIZE = 40
_TIMED_CHECK = """
import os, time
from grader import check
os.environ["GRADER_CACHE_DIR"] = "keys"
assert check({0!r})
start = time.perf_counter()
check({0!r})
print(time.perf_counter() - start)
"""


def _row(name: str, cells: list[float] | list[str]) -> None:
    texts = (cell if isinstance(cell, str) else f"{cell:.2f}" for cell in cells)
    print(f"{name:<8}" + "".join(f"{text:>13}" for text in texts), flush=True)


def _check_seconds(exercise: str, source: str, folder: Path) -> float:
    """A second `check` in a real kernel, after 300 other cells."""
    demos = [f"demo{n} = sum(range({n}))" for n in range(300)]
    cells = map(nbformat.v4.new_code_cell, [*demos, source, _TIMED_CHECK.format(exercise)])
    notebook = nbformat.v4.new_notebook(cells=list(cells))
    resources = {"metadata": {"path": str(folder)}}
    client = NotebookClient(notebook, resources=resources, coalesce_streams=True)
    client.execute(stderr=subprocess.DEVNULL)
    return float(notebook.cells[-1].outputs[-1].text)


def every_answer(folders: Iterator[Path]) -> None:
    _row("seconds", ["right", "first wrong", "wrong", "notebook", "check()", "pytest", "validate"])
    for exercise in COURSE.exercises:
        folder = next(folders)
        sources = [*answers(exercise, 1, 0), *answers(exercise, 1, 1)]
        right, wrong = write_class(folder, exercise, sources)
        (notebook := folder / "large.ipynb").write_text(large_notebook(sources[0]))
        grade = [GRADE, exercise.id]
        pytest = [GRADE.with_name("pytest"), exercise.folder, f"--grader-submission={right}"]
        commands = [[*grade, path] for path in (right, right, wrong, wrong, notebook)]
        commands += [pytest, [GRADE, "validate", exercise.id]]
        taken = [seconds(command, folder, GRADER_DAEMON="on") for command in commands][1:]
        taken.insert(4, _check_seconds(exercise.id, sources[0], folder))
        _row(exercise.id, taken)
    subprocess.run([GRADE, "daemon", "stop"], capture_output=True)


def class_report_seconds(exercise: str, folder: Path) -> float:
    """The whole command, for a class that is graded already and has lost its report."""
    (folder / "out" / "index.html").unlink()
    return seconds(batch(exercise, folder), folder)


def every_class(folders: Iterator[Path]) -> None:
    _row("seconds", ["batch", "Dask", "class report"])
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with LocalCluster(n_workers=CORES, local_directory=next(folders), **options) as cluster:
        for exercise in COURSE.exercises:
            local, remote = next(folders), next(folders)
            for folder in (local, remote):
                write_class(folder / "class", exercise, answers(exercise, CLASS_SIZE))
            on_cluster = [*batch(exercise.id, remote), "--scheduler", cluster.scheduler_address]
            taken = [seconds(batch(exercise.id, local), local), seconds(on_cluster, remote)]
            _row(exercise.id, [*taken, class_report_seconds(exercise.id, local)])
