"""Loads a submission and plain checks. As a script, it is the baseline."""

import runpy
import sys
from pathlib import Path
from types import SimpleNamespace


def load(path):
    return SimpleNamespace(**runpy.run_path(str(path)))


def checks_of(exercise):
    return load(Path(__file__).with_name(f"{exercise}.py"))


if __name__ == "__main__":
    checks_of(sys.argv[1]).worked_example(load(sys.argv[2]))
