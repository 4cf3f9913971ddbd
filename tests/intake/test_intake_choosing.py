"""Which file is the answer, which modules complete it, and which files rival it."""

import pytest
import yaml
from tiny import notebook

from grader.core.errors import Unreadable
from grader.core.submission import Submission
from grader.course.exercise import Exercise
from grader.intake import contents
from grader.intake.choose import choose_answer
from grader.intake.sorting import Sorter

F, G, H = (f"def {name}(x):\n    return x + 1\n" for name in "fgh")
NO_F, NO_G, NO_H = (f"def {name}(x):\n    raise NotImplementedError\n" for name in "fgh")
ALL, STUB = F + G + H, NO_F + NO_G + NO_H
OTHER = ALL.replace("+ 1", "+ 2")
LAB = F + "def p(x): return 1\ndef q(x): return 2\n"
REQUIRED = {"ex03": "fgh", "lab-2": "fpq", "attention": ["attend"]}


@pytest.fixture(scope="module")
def exercises(tmp_path_factory):
    root = tmp_path_factory.mktemp("course")
    for id, names in REQUIRED.items():
        (root / id).mkdir()
        manifest = {"title": id, "required": [f"{name}(x)" for name in names]}
        (root / id / "exercise.yaml").write_text(yaml.safe_dump(manifest))
    return {id: Exercise(root / id) for id in REQUIRED}


def submitted(files, answer=None):
    return Submission({path: text.encode() for path, text in files.items()}, answer)


# The first file is the answer. Then come the names that are elsewhere, and the rivals.
CASES = {
    "beside a demo": ({"作业.py": ALL, "plot.py": "f = load('a')\ng = 1"}, {}, []),
    "beside the stub": ({"EX03 (2).py": ALL, "ex03.py": STUB}, {}, []),
    "begun, beside the stub": ({"mine.py": F, "ex03.py": STUB}, {}, []),
    "copies": ({"ex03.py": ALL, "a.py": "# mine\n" + ALL, "ex03.ipynb": notebook(ALL)}, {}, []),
    "final": ({"ex03.py": ALL, "ex03_final.py": OTHER}, {}, ["ex03_final.py"]),
    "downloaded again": ({"ex03.py": ALL, "ex03 (1).py": F + NO_G}, {}, ["ex03 (1).py"]),
    "a notebook too": ({"ex03.py": ALL, "ex03.ipynb": notebook(OTHER)}, {}, ["ex03.ipynb"]),
    "a lesser scratch file": ({"ex03.py": ALL, "try.py": F, "old.py": ALL + "("}, {}, []),
    "broken": ({"ex03.py": ALL + "(", "b.py": ALL}, {}, ["b.py"]),
    "broken, beside the stub": ({"ex03.ipynb": "{", "ex03.py": STUB}, {}, []),
    "imports it all": ({"ex03.py": "from lib.impl import *", "lib/impl.py": ALL}, {}, []),
    "imports a part": ({"hw.py": "from a import (\n f, # and\n k as g)\n" + H, "a.py": F}, {}, []),
    "a driver": ({"work.py": ALL, "main.py": "from work import f, g, h"}, {}, []),
    "package": ({"p/layers.py": F + G, "p/train.py": H}, {"h": "p/train.py"}, []),
    "deep package": (
        {"p/nn/layers.py": F + G, "p/__init__.py": "", "p/optim/a.py": H},
        {"h": "p/optim/a.py"},
        [],
    ),
    "a stub of it": ({"ex03.py": F + G + NO_H, "more.py": H}, {"h": "more.py"}, []),
    "a library's namesake": ({"a.py": "from x import h\n" + F + G, "b.py": H}, {"h": "b.py"}, []),
    "a module named as an exercise": (
        {"p/a.py": F + G, "p/attention.py": H},
        {"h": "p/attention.py"},
        [],
    ),
    "two versions of a module": (
        {"a.py": F + G, "b.py": H, "c.py": H.replace("1", "2")},
        {"h": "b.py"},
        ["c.py"],
    ),
    "drafts": ({"a.py": F + G + NO_H, "b.py": NO_F + NO_G + H}, {}, ["b.py"]),
    "drafts by name": ({"ex03.py": F + G, "ex03_2.py": H}, {}, ["ex03_2.py"]),
    "parts by name": ({"ex03_a.py": F + G, "ex03_b.py": H}, {"h": "ex03_b.py"}, []),
    "an old folder": ({"a.py": F + G, "old/b.py": H}, {}, ["old/b.py"]),
    "another exercise by name": ({"ex03.py": G + H, "Lab02.py": F}, {}, []),
    "another exercise by code": ({"ex03.py": G + H, "hw.py": LAB}, {}, []),
    "an exercise that is not here": ({"ex03.py": STUB, "ex05.py": F + G}, {}, []),
    "other helpers": (
        {"a/ex03.py": "import k\n" + ALL, "b/ex03.py": "import k\n" + ALL}
        | {"a/k.py": "K = 1", "b/k.py": "K = 2"},
        {},
        ["b/ex03.py"],
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_the_choice_is_the_same_among_what_a_batch_passes_on(exercises, case):
    files, elsewhere, rivals = CASES[case]
    sorter = Sorter(list(exercises.values()))
    whole = submitted(files)
    described = sorter.contents(whole)
    work = sorter.work_for("ex03", described, sorter.claims(described))
    for submission in (whole, submitted({path: files[path] for path in work.files})):
        answer = choose_answer(submission, exercises["ex03"])
        assert (answer.path, answer.elsewhere) == (next(iter(files)), elsewhere)
        assert list(answer.rivals) == rivals


def test_a_named_file_is_the_answer_and_its_package_completes_it(exercises):
    files = {"a.py": F, "b.py": G + H, "ex03.py": OTHER}
    answer = choose_answer(submitted(files, "a.py"), exercises["ex03"])
    assert (answer.path, answer.elsewhere, answer.rivals) == (
        "a.py",
        {"g": "b.py", "h": "b.py"},
        (),
    )


def test_a_lone_file_is_not_parsed(exercises, monkeypatch):
    monkeypatch.delattr(contents, "parse_file")
    assert choose_answer(submitted({"hw.py": ALL, "a.csv": ""}), exercises["ex03"]).path == "hw.py"


def test_the_note_says_what_was_passed_over(exercises):
    [note] = choose_answer(submitted({"ex03.py": STUB, "b.py": ALL}), exercises["ex03"]).notes
    assert note == "b.py was taken as the answer, not ex03.py: it has more of the task written."


@pytest.mark.parametrize(
    ("files", "said"),
    [({}, "It is empty"), ({"a.pdf": ""}, "It holds a.pdf"), ({"hw.py": LAB}, "Nothing was")],
)
def test_without_an_answer_the_cause_is_named(exercises, files, said):
    with pytest.raises(Unreadable, match=said):
        choose_answer(submitted(files), exercises["ex03"])


@pytest.mark.parametrize(
    ("name", "ids", "rest"),
    [
        ("alice_Lab 02", {"lab-2"}, "alice"),
        ("Attention (1)", {"attention"}, ""),
        ("bo-Exercise 3", {"ex03"}, "bo"),
        ("lab-21 inattention", set(), "lab-21 inattention"),
    ],
)
def test_an_id_is_any_word(exercises, name, ids, rest):
    names = Sorter(list(exercises.values())).names
    assert (names.named_in(name), names.without_exercise(name)) == (ids, rest)
