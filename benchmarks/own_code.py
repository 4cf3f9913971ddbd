"""How long a submission's own code takes, for the calls that our checks make to it."""

import pickle
import re
import runpy
import time
from pathlib import Path

import torch
from timing import GRADE, seconds

_RECORDER = """
import functools, pickle, sys

def recorded(function):
    @functools.wraps(function)
    def record(*args, **kwargs):
        if sys._getframe(1).f_globals is not globals():
            with open({log!r}, "ab") as log:
                pickle.dump((function.__name__, args, kwargs), log)
        return function(*args, **kwargs)
    return record
"""


def own_seconds(exercise: str, source: str, folder: Path) -> float:
    """The calls are recorded in one grading, and replayed in this process: the best of five."""
    log, answer = folder / "calls", folder / f"{exercise}.py"
    answer.write_text(
        _RECORDER.format(log=str(log)) + re.sub("(?m)^def ", "@recorded\ndef ", source)
    )
    seconds([GRADE, exercise, answer, "--no-sandbox"], folder)
    answer.write_text(source)
    code = runpy.run_path(str(answer))
    torch.set_num_threads(1)

    def replay() -> float:
        calls = []
        with log.open("rb") as file:
            while file.peek():
                calls.append(pickle.load(file))
        start = time.perf_counter()
        for name, args, kwargs in calls:
            code[name](*args, **kwargs)
        return time.perf_counter() - start

    return min(replay() for _ in range(5))
