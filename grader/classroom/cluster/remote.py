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
from grader.course.course import load_course
from grader.course.fingerprint import fingerprint
from grader.judging.jobs import Job, Settings
from grader.judging.pool import JudgePool

_IDLE_SECONDS = 300  # after which a batch is taken to have been killed


class _Parcel(Struct):
    settings: Settings
    files: dict[str, bytes]
    fingerprints: list[str]


def pack(settings: Settings) -> bytes:
    course = load_course(Path(settings.course_root))
    files = course_files(course, course.exercises)
    return to_msgpack(_Parcel(settings, files, [*map(fingerprint, course.exercises)]))


class _Site:
    """One batch on one worker."""

    def __init__(self, packed: bytes) -> None:
        from distributed import get_worker

        parcel, worker = from_msgpack(packed, _Parcel), get_worker()
        # Dask clears its own folder even after a worker that was killed.
        self.root = Path(tempfile.mkdtemp(prefix="course-", dir=worker.local_directory))
        self.idle: list[JudgePool] = []
        self.busy = 0
        self.is_released = False
        self.timer: threading.Timer | None = None
        for name, data in parcel.files.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_bytes(data)
        if [*map(fingerprint, load_course(self.root).exercises)] != parcel.fingerprints:
            self.close()
            raise UsageError(
                f"The worker {worker.address} has another version of torch-grader or torch. "
                "Install the same as here, and start it again."
            )
        self.settings = replace(
            parcel.settings, course_root=str(self.root), cache_folder=str(self.root / "keys")
        )

    def stop_timer(self) -> None:
        if self.timer:
            self.timer.cancel()

    def close(self) -> None:
        self.stop_timer()
        while self.idle:
            self.idle.pop().__exit__()
        shutil.rmtree(self.root, ignore_errors=True)


_sites: dict[str, _Site] = {}
_lock = threading.RLock()


@contextmanager
def _judges(token: str, parcel: bytes) -> Iterator[JudgePool]:
    """A pool serves one thread at a time."""
    with _lock:
        site = _sites[token] = _sites.get(token) or _Site(parcel)
        pool = site.idle.pop() if site.idle else JudgePool(site.settings)
        site.busy += 1
        site.stop_timer()
    is_sound = False
    try:
        yield pool
        is_sound = True
    finally:
        if not is_sound:
            pool.__exit__()
        with _lock:
            site.idle += [pool] * is_sound
            site.busy -= 1
            if site.is_released:
                release(token)
            elif not site.busy:
                site.timer = threading.Timer(_IDLE_SECONDS, release, [token])
                site.timer.daemon = True
                site.timer.start()


def environment(token: str, parcel: bytes) -> bytes:
    with _judges(token, parcel) as pool:
        return to_msgpack(pool.environment())


def grade(token: str, parcel: bytes, job: bytes) -> bytes:
    with _judges(token, parcel) as pool:
        return to_msgpack(pool.grade(from_msgpack(job, Job)))


def release(token: str) -> None:
    """Delete the batch's copy of the course, now or as soon as its last task ends."""
    with _lock:
        if site := _sites.get(token):
            site.is_released = True
            if not site.busy:
                _sites.pop(token).close()
