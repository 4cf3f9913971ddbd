"""A right answer gets full marks whatever else its file does."""

import pytest
from tiny import RIGHT, answer, notebook, result_of

ENDLESS = "while True:\n    try:\n        SCALE += 0\n    except BaseException:\n        pass"
CLUTTER = {
    "demo training": "w = torch.ones(1)\nfor _ in range(10**9):\n    w = double(w) / 2",
    "input": "name = input('名前? ')",
    "exit": "import sys\nsys.exit(0)",
    "endless loop": "while True:\n    pass",
    "endless loop on a needed global": ENDLESS,
    "100 MB of prints": "for _ in range(10**5):\n    print('.' * 1000)\n    SCALE += 0",
    "failing statement": "SCALE += 1 / 0",
    "missing library": "import not_installed_anywhere",
    "drive": "from google.colab import drive\ndrive.mount('/content/drive')",
    "cuda": "probe = torch.ones(1).cuda()",
    "default dtype": "torch.set_default_dtype(torch.float64)",
    "gradients off": "torch.set_grad_enabled(False)",
    "working folder": "import os\nos.chdir('/')",
    "plot": "import matplotlib.pyplot as plt\nplt.plot([1, 2])\nplt.show()",
    "name reused for a value": "double = double(torch.ones(3))",
}
DEFINITIONS = RIGHT.replace("2 * x", "x * torch.tensor([float(SCALE)], device=x.device)")


@pytest.mark.parametrize("kind", ["py", "ipynb"])
@pytest.mark.parametrize("clutter", CLUTTER.values(), ids=CLUTTER)
def test_top_level_code(judges, kind, clutter):
    parts = ["SCALE = 2", DEFINITIONS, clutter]
    text = "\n".join(parts) if kind == "py" else notebook(*parts)
    record = judges.grade(answer({f"作业 (2).{kind}": text}))
    assert record.score == 5
    if not clutter.startswith(("import not", "for _", "torch.set")):
        assert any(("line" if kind == "py" else "cell") in note for note in record.notes)


def test_the_last_definition_counts_and_defaults_may_be_global_data(judges):
    source = (
        "data = torch.ones(3)\ndef negate(x):\n    return x\ndef negate(x=data):\n    return -x"
    )
    assert judges.grade(answer(f"{RIGHT}\n{source}")).score == 5


def test_a_notebook_with_magics_and_a_broken_cell(judges):
    cells = ["!pip install torch\n%matplotlib inline", "def oops(:", f"%%time\n{RIGHT}"]
    assert judges.grade(answer({"ex01.ipynb": notebook(*cells)})).score == 5


def test_an_error_in_a_notebook_names_its_cell_and_line(judges):
    cells = [RIGHT, "# again\ndef negate(x):\n    return x.opposite()"]
    location = judges.grade(answer({"ex01.ipynb": notebook(*cells)})).checks[4].location
    assert (location.source, location.line) == ("ex01.ipynb, cell 2", 3)


def test_helper_modules_and_data_files(judges):
    files = {
        "work/EX01 (2).py": "from tools import factor\n" + RIGHT.replace("2 *", "factor() *"),
        "work/tools.py": "def factor():\n    return int(open('factor.txt').read())",
        "work/factor.txt": "2",
    }
    assert judges.grade(answer(files)).score == 5


@pytest.mark.parametrize(
    ("source", "told"),
    [
        (RIGHT.replace("def negate", "def negat"), "negat"),
        (RIGHT.replace("negate(x)", "negate(x, y)"), "negate(x)"),
        (RIGHT.replace("-x", "SIGN * x") + "SIGN = int(input())", "line 10"),
    ],
)
def test_the_cause_is_named(judges, source, told):
    record = judges.grade(answer(source))
    assert record.score == 2
    assert told in record.checks[4].message


LIBRARIES = {
    "DataLoader": """
        loader = torch.utils.data.DataLoader(
            range(9), 2, num_workers=4, persistent_workers=True, pin_memory=True
        )
        return sum(int(batch.sum()) for batch in loader) == 36
        """,
    "torch.save": """
        os.makedirs("models/new")
        torch.save({"w": torch.ones(2)}, "models/new/m.pt")
        return torch.load("models/new/m.pt")["w"].tolist() == [1, 1]
        """,
    "tempfile": """
        import shutil, tempfile
        with tempfile.TemporaryDirectory() as folder:
            pathlib.Path(folder, "a").write_text("x")
            return pathlib.Path(shutil.copy2(f"{folder}/a", "b")).read_text() == "x"
        """,
    "matplotlib": """
        import matplotlib.pyplot as plt
        plt.plot([1, 2], label="$x^2$")
        plt.legend()
        plt.savefig("plot.png")
        plt.show()
        return os.path.getsize("plot.png") > 1000
        """,
    "scikit-learn": """
        from sklearn.datasets import load_iris
        from sklearn.ensemble import RandomForestClassifier
        x, y = load_iris(return_X_y=True)
        return bool(RandomForestClassifier(5, n_jobs=-1).fit(x, y).score(x, y) > 0.9)
        """,
    "pandas": """
        import pandas as pd
        pd.DataFrame({"a": [1, 2]}).to_csv("t.csv")
        return int(pd.read_csv("t.csv")["a"].sum()) == 3
        """,
    "tqdm": """
        from tqdm.auto import tqdm
        return sum(tqdm(range(4))) == 6
        """,
    "threads": """
        from concurrent.futures import ThreadPoolExecutor
        torch.set_num_threads(2)
        with ThreadPoolExecutor(2) as threads:
            return sum(threads.map(abs, [-1, -2])) == 3 and bool(torch.ones(10**6).sum() == 10**6)
        """,
    "torch.compile": "return torch.compile(lambda x: x + 1)(torch.ones(1)).item() == 2",
}


@pytest.mark.parametrize("body", LIBRARIES.values(), ids=LIBRARIES)
def test_libraries_work_in_the_worker(judges, body):
    assert result_of(judges, body) is True
