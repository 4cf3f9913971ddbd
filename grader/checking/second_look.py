"""Runs the checks, and runs them again wherever the way the program was loaded may be to blame."""

from collections.abc import Callable, Sequence

from grader.checking.attempt import Attempt
from grader.checking.check import Check
from grader.checking.outcome import Outcome
from grader.checking.plugin import ChecksPlugin


def run_checks(
    plugin: ChecksPlugin, attempt: Attempt, checks: Sequence[Check], stop_at_failure: bool = False
) -> Attempt:
    """Returns the attempt that counts, which is `attempt` or a later one."""

    def run(candidate: Attempt) -> Attempt:
        _run_until(plugin, candidate, checks, lambda o: stop_at_failure and bool(o.failure))
        return candidate

    run(attempt)
    if attempt.running.top_level.skipped and _skips_matter(plugin, attempt):
        attempt = run(attempt.again("whole", keeps_settings=True))
        attempt.running.top_level.every_step_may_matter = True
    if _settings_may_be_to_blame(attempt):
        extent = attempt.running.top_level.extent
        if _compare(plugin, attempt, attempt.again(extent, keeps_settings=False), _earns_more):
            attempt = run(attempt.again(extent, keeps_settings=False))
    return attempt


def _skips_matter(plugin: ChecksPlugin, attempt: Attempt) -> bool:
    if attempt.running.missed_a_file and _skipped_work(attempt):
        return True
    if not _is_in_doubt(attempt):
        return False
    return _compare(plugin, attempt, attempt.again("glance", keeps_settings=True), _gets_further)


def _run_until(
    plugin: ChecksPlugin, attempt: Attempt, checks: Sequence[Check], ends: Callable[[Outcome], bool]
) -> bool:
    """Whether a check's outcome ended the run."""
    try:
        return any(ends(plugin.run(attempt, check)) for check in checks)
    finally:
        plugin.finish(attempt)


def _doubtful(attempt: Attempt) -> list[Outcome]:
    """The failures that the top level could have a part in. A timeout is too dear to repeat."""
    return [
        outcome
        for outcome in attempt.outcomes.values()
        if outcome.calls and outcome.failure and not outcome.failure.is_forbidden
        if outcome.status in ("failed", "error", "todo")
    ]


def _skipped_work(attempt: Attempt) -> bool:
    return any(step.is_work for step in attempt.running.top_level.skipped)


def _is_in_doubt(attempt: Attempt) -> bool:
    """An import or a definition that was skipped can be missed only by an exception."""
    failures = [outcome for outcome in _doubtful(attempt) if outcome.status != "todo"]
    if _skipped_work(attempt):
        return bool(failures)
    kinds = {o.failure.raised.kind for o in failures if o.failure and o.failure.raised}
    return not kinds.isdisjoint({"AttributeError", "NameError", "ImportError", "KeyError"})


def _settings_may_be_to_blame(attempt: Attempt) -> bool:
    """The checks' own tensors and paths go by the usual settings. Wrong numbers stay wrong."""
    loaded = attempt.running.top_level.loaded
    if not (loaded and loaded.changed_settings and attempt.running.top_level.keeps_settings):
        return False
    return any(o.failure and not o.failure.symptom.values for o in _doubtful(attempt))


def _compare(
    plugin: ChecksPlugin,
    first: Attempt,
    second: Attempt,
    is_better: Callable[[Outcome, Outcome], bool],
) -> bool:
    """Whether a check that failed in `first` does better in `second`."""
    before = {outcome.check.id: outcome for outcome in _doubtful(first)}
    checks = [outcome.check for outcome in before.values()]
    return _run_until(plugin, second, checks, lambda now: is_better(now, before[now.check.id]))


def _earns_more(now: Outcome, before: Outcome) -> bool:
    return not now.failure or now.hundredths > before.hundredths


def _gets_further(now: Outcome, before: Outcome) -> bool:
    """An exception that the whole file does not raise would hide the answer's real mistake."""
    return _earns_more(now, before) or (before.status, now.status) == ("error", "failed")
