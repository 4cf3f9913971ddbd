"""Digests of the values that right answers compute on their way through a check."""

import time
from collections.abc import Sequence

import numpy as np

from grader.checking.answer_key.solution import Solution
from grader.checking.check import Check
from grader.checking.plugin import ChecksPlugin
from grader.diagnosis.repair.bench import Bench
from grader.diagnosis.repair.budget import Budget
from grader.diagnosis.repair.draft import Draft

_DIGEST = "<f4"
_MAX_ALTERNATIVES = 4
_LARGEST = 1e38


def right_sources(solution: Solution) -> list[str]:
    """The reference and its alternatives. A student's copy has none."""
    if solution.exercise.is_handout:
        return []
    alternatives = solution.exercise.alternatives[:_MAX_ALTERNATIVES]
    return [solution.source, *(path.read_text(encoding="utf-8") for path in alternatives)]


def right_values(
    plugin: ChecksPlugin, solution: Solution, check: Check, budget: Budget
) -> list[float]:
    """Sorted. Empty if the practice key was made without them."""
    start = time.process_time()
    in_workers = _record(plugin, solution, [check])
    budget.worker_seconds += in_workers
    budget.seconds_for_key += in_workers + time.process_time() - start
    stored = solution.key.traces.get(check.id, b"")
    return [float(digest) for digest in np.frombuffer(stored, _DIGEST)]


def record_right_runs(plugin: ChecksPlugin, solution: Solution, checks: Sequence[Check]) -> None:
    """For a practice key, since a student's copy has no right answer to run."""
    _record(plugin, solution, checks)


def _record(plugin: ChecksPlugin, solution: Solution, checks: Sequence[Check]) -> float:
    """Add to the key what it lacks for these checks. Returns the CPU time that workers took."""
    checks = [check for check in checks if check.id not in solution.key.traces]
    if not checks or solution.exercise.is_handout:
        return 0
    digests: dict[str, list[float]] = {check.id: [] for check in checks}
    seconds = 0.0
    for source in right_sources(solution):
        program = solution.program(source, str(solution.exercise.reference))
        with Bench(plugin, solution, program, None, None) as bench:
            for check in checks:
                _, reading = bench.watch(Draft(), check, {}, is_brief=True)
                digests[check.id] += [note.digest for note in reading.notes if note.digest]
        seconds += bench.budget.worker_seconds
    for id, found in digests.items():
        storable = [digest for digest in found if digest < _LARGEST]
        solution.key.traces[id] = np.unique(np.array(storable, _DIGEST)).tobytes()
    solution.changed()
    return seconds
