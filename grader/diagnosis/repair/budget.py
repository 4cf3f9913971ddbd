"""How much a search may do."""

import time

# Work is counted, so that a record does not depend on the machine. A unit is about a microsecond.
TOTAL = 2_300_000
FOR_A_SMALLER_REPAIR = 200_000
PER_RUN = 1_800  # of a check, before any of the student's code
PER_LOOK = 20_000  # at a failure
PER_CANDIDATE_LISTED = 100
PER_CONFIRMATION = 100_000
PER_STOPPED_WORKER = 1_000_000
PER_LIBRARY_CALL = 2
PER_LINE = 0.5
PER_LINE_WITH_TENSORS = 30

# The backstop, for what counting cannot see: one operation can take any time.
CALL_SECONDS = 1.0
_SEARCH_SECONDS = 3.3
_LAST_SECONDS = 3.9  # for confirming what was found in time


class OutOfBudget(Exception):
    pass


class Budget:
    def __init__(self, is_bounded: bool = True) -> None:
        self._is_bounded = is_bounded
        self.left: float = TOTAL
        self.worker_seconds = 0.0
        self.seconds_for_key = 0.0  # spent once for a whole class, so they end no search
        self._start = time.process_time()

    def allows_search(self, reserve: float) -> bool:
        return self.left > reserve and self._seconds() - self.seconds_for_key < _SEARCH_SECONDS

    def require_time(self) -> None:
        if self._is_bounded and self._seconds() > _LAST_SECONDS:
            raise OutOfBudget

    def _seconds(self) -> float:
        return time.process_time() - self._start + self.worker_seconds
