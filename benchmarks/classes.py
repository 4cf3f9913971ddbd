"""Invented classes, in which no two submissions are the same."""

import base64
import random
from pathlib import Path

import nbformat

from grader.course.course import builtin_root, load_course
from grader.course.exercise import Exercise
from grader.course.mistakes import load_catalogue

COURSE = load_course(builtin_root())
WRONG_SHARE = 0.3


def answers(exercise: Exercise, count: int, wrong_share: float = WRONG_SHARE) -> list[str]:
    """Right answers of every style, with known mistakes spread evenly among them."""
    chance = random.Random(count)
    right = [path.read_text("utf-8") for path in (exercise.reference, *exercise.alternatives)]
    wrong = [known.variant.apply(right[0]) for known in load_catalogue(exercise).variants]
    chosen = [
        chance.choice(wrong)
        if int((n + 1) * wrong_share) > int(n * wrong_share)
        else right[n % len(right)]
        for n in range(count)
    ]
    return [f"{source}\nSTUDENT = {n}\n" for n, source in enumerate(chosen)]


def write_class(folder: Path, exercise: Exercise, sources: list[str]) -> list[Path]:
    paths = [folder / f"student{n:04}" / exercise.stub.name for n in range(len(sources))]
    for path, source in zip(paths, sources, strict=True):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(source, "utf-8")
    return paths


def large_notebook(source: str) -> str:
    """The answer among 300 cells of experiments, with 20 MB of pictures."""
    picture = {"image/png": base64.b64encode(random.randbytes(50_000)).decode()}
    cells = [
        nbformat.v4.new_code_cell(
            f"%%time\nimport torch\ndemo{n} = torch.randn(9, 9)\nwhile True: print(demo{n})",
            outputs=[nbformat.v4.new_output("display_data", picture)],
        )
        for n in range(300)
    ]
    cells.insert(150, nbformat.v4.new_code_cell(source))
    return str(nbformat.writes(nbformat.v4.new_notebook(cells=cells)))
