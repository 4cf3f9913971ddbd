import json

import pytest
from support import grade
from tiny import RIGHT, write_course

from grader.authoring.validation.mutants import mutants_of


def test_a_sound_course_is_proved(tiny_course):
    run = grade("validate", "ex01", "--seeds", "2", "--mutate", "-j", "1", cwd=tiny_course)
    assert run.returncode == 0
    assert "squared in double    x  .  .  ." in run.stdout
    assert "Catches no known mistake: test_gradient, test_large" in run.stdout
    assert "0 of 3 mutants survive" in run.stdout
    assert "Faulty line found in 2 of 2 variants tried (100%)" in run.stdout
    assert "Faulty line found in 3 of 3 mutants tried (100%)" in run.stdout


def test_every_kind_of_flaw_is_reported(tmp_path):
    solution = write_course(tmp_path) / "solutions/ex01_tiny"
    (tmp_path / "exercises/ex01_tiny/ex01.py").write_text(RIGHT)
    (solution / "ex01.py").write_text(
        RIGHT.replace("    return -x", "    unused = 1\n    return -x")
    )
    (solution / "alternatives").mkdir()
    (solution / "alternatives/detached.py").write_text(RIGHT.replace("2 * x", "2 * x.detach()"))
    with open(solution / "mistakes.py", "a") as catalogue:
        catalogue.write(
            'MISTAKES += [Mistake("harmless", Variant("double", {"2 * x": "x + x"}), says="."),'
            'Mistake("twin", Variant("double", {"2 * x": "x * x"}), says=".")]'
        )
    run = grade("validate", "ex01", "--json", "--mutate", "-j", "1", cwd=tmp_path)
    [proof] = json.loads(run.stdout)
    problems = " ".join(proof["problems"])
    assert run.returncode == 1
    assert "The stub gets 5 / 5" in problems
    assert "The alternative detached.py gets 4 / 5" in problems
    assert "harmless in double loses no points" in problems
    assert "twin in double is given no name" in problems
    assert "line 9: `unused = 1` -> `pass`" in proof["survivors"]


@pytest.mark.parametrize(
    ("file", "old", "new", "told"),
    [
        ("exercise.yaml", "cpu_seconds: 0.5", "cpu_seconds: soon", "key `limits.cpu_seconds`"),
        ("exercise.yaml", "title:", "titel:", "titel"),
        ("exercise.yaml", "negate(x)", "negate(x", "key `required[1]`"),
        ("exercise.yaml", "title: Tiny", "title: a\ntitle: b", "`title` is given twice"),
        ("ex01.py", "negate(x)", "negate(x, y=1)", "the manifest has `negate(x)`"),
    ],
)
def test_a_bad_file_is_reported_with_its_place(tmp_path, file, old, new, told):
    path = write_course(tmp_path) / "exercises/ex01_tiny" / file
    path.write_text(path.read_text().replace(old, new))
    run = grade("validate", "ex01", cwd=tmp_path)
    assert run.returncode == 1 and str(path) in run.stdout and told in run.stdout


def test_mutants_cover_operators_constants_and_statements():
    labels = {mutant.label for mutant in mutants_of('def f(x):\n    "Doc."\n    x += 2')}
    assert labels == {f"line 3: `x += 2` -> `{new}`" for new in ("x -= 2", "pass", "x += 3")}


def test_statements_that_share_a_line_make_mutants_that_parse():
    mutants = list(mutants_of("def f(x):\n    keep(x); return x * x\n"))
    assert [mutant.source for mutant in mutants] == ["def f(x):\n    keep(x); return x / x\n"]
