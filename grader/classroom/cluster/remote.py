"""What runs in a Dask worker: a private copy of the course, and judges that stay warm."""

import shutil
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from grader.core.codec import from_msgpack, to_msgpack
from grader.core.errors import UsageError
from grader.course.bundle import course_files
from grader.course.course import Course, load_course
from grader.course.files import write_whole
from grader.course.fingerprint import fingerprint
from grader.judging.jobs import Job, Settings
from grader.judging.pool import JudgePool

_IDLE_SECONDS = 300  # after which a batch is taken to have been killed


class _CourseBundle(Struct):
    """All that a worker needs for one batch, besides the jobs."""

    settings: Settings
    files: dict[str, bytes]
    fingerprints: list[str]


def pack(settings: Settings) -> bytes:
    course = load_course(Path(settings.course_root))
    files = course_files(course, course.exercises)
    return to_msgpack(_CourseBundle(settings, files, _fingerprints(course)))


def _fingerprints(course: Course) -> list[str]:
    return [fingerprint(exercise) for exercise in course.exercises]


class _BatchOnWorker:
    """This worker's copy of a batch's course, and the judges that use it."""

    def __init__(self, packed: bytes) -> None:
        from distributed import get_worker

        bundle = from_msgpack(packed, _CourseBundle)
        worker = get_worker()
        # Dask clears its own folder even after a worker that was killed.
        self.root = Path(tempfile.mkdtemp(prefix="course-", dir=worker.local_directory))
        self.idle_pools: list[JudgePool] = []
        self.running_tasks = 0
        self.is_released = False
        self._idle_timer: threading.Timer | None = None
        for name, data in bundle.files.items():
            write_whole(self.root / name, data)
        if _fingerprints(load_course(self.root)) != bundle.fingerprints:
            self.close()
            raise UsageError(
                f"The worker {worker.address} has another version of torch-grader or torch. "
                "Install the same as here, and start it again."
            )
        self._settings = replace(
            bundle.settings, course_root=str(self.root), cache_folder=str(self.root / "keys")
        )

    def take_pool(self) -> JudgePool:
        self._stop_timer()
        pool = self.idle_pools.pop() if self.idle_pools else JudgePool(self._settings)
        self.running_tasks += 1
        return pool

    def release_when_idle(self, batch_id: str) -> None:
        self._idle_timer = threading.Timer(_IDLE_SECONDS, release, [batch_id])
        self._idle_timer.daemon = True
        self._idle_timer.start()

    def _stop_timer(self) -> None:
        if self._idle_timer:
            self._idle_timer.cancel()

    def close(self) -> None:
        self._stop_timer()
        while self.idle_pools:
            self.idle_pools.pop().__exit__()
        shutil.rmtree(self.root, ignore_errors=True)


_batches: dict[str, _BatchOnWorker] = {}
_lock = threading.RLock()


@contextmanager
def _judges(batch_id: str, bundle: bytes) -> Iterator[JudgePool]:
    """Lend a pool to one task. A pool serves one thread at a time."""
    with _lock:
        if batch_id not in _batches:
            _batches[batch_id] = _BatchOnWorker(bundle)
        batch = _batches[batch_id]
        pool = batch.take_pool()
    try:
        yield pool
    except BaseException:
        pool.__exit__()
        raise
    else:
        with _lock:
            batch.idle_pools.append(pool)
    finally:
        with _lock:
            batch.running_tasks -= 1
            if batch.is_released:
                release(batch_id)
            elif not batch.running_tasks:
                batch.release_when_idle(batch_id)


def environment(batch_id: str, bundle: bytes) -> bytes:
    with _judges(batch_id, bundle) as pool:
        return to_msgpack(pool.environment())


def grade(batch_id: str, bundle: bytes, job: bytes) -> bytes:
    with _judges(batch_id, bundle) as pool:
        return to_msgpack(pool.grade(from_msgpack(job, Job)))


def release(batch_id: str) -> None:
    """Delete the batch's copy of the course, now or as soon as its last task ends."""
    with _lock:
        batch = _batches.get(batch_id)
        if batch is None:
            return
        batch.is_released = True
        if not batch.running_tasks:
            del _batches[batch_id]
            batch.close()
