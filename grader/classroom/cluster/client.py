"""Hands jobs to a Dask cluster, a few more at a time than it has threads."""

import importlib
import logging
import secrets
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from grader.classroom.cluster import remote
from grader.core.codec import from_msgpack, to_msgpack
from grader.core.errors import GraderFault, UsageError
from grader.core.record import Record
from grader.course.exercise import Exercise
from grader.judging.jobs import Job, Settings, Started
from grader.judging.pool import lost_record

try:
    distributed: Any = importlib.import_module("distributed")  # most of it has no types
except ImportError:
    raise UsageError(
        "--scheduler needs Dask. In torch-grader's folder, run `pip install '.[cluster]'`."
    ) from None

Tag = TypeVar("Tag")
_JOBS_PER_THREAD = 3


class Cluster:
    def __init__(
        self, client: Any, settings: Settings, resource: str | None, workers: list[str]
    ) -> None:
        self._client = client
        self._course = Path(settings.course_root)
        self._resources = {resource: 1} if resource else None
        self._batch_id = secrets.token_hex(8)
        # The result of a task, unlike scattered data, is made again if its workers die.
        self._bundle = self._submit(bytes, remote.pack(settings))
        # Dask offers a job only to workers that hold its bundle; the rest would idle until they
        # steal one. Nothing waits for these tasks, since their workers may die.
        self._warm_ups = [
            self._submit(remote.environment, self._batch_id, self._bundle, worker=address)
            for address in workers
        ]

    def _submit(
        self, function: Callable[..., bytes], *arguments: object, worker: str | None = None
    ) -> Any:
        return self._client.submit(
            function, *arguments, pure=False, resources=self._resources, workers=worker
        )

    def environment(self) -> Started:
        reply = self._submit(remote.environment, self._batch_id, self._bundle).result()
        return from_msgpack(reply, Started)

    def grade_all(self, jobs: Iterable[tuple[Tag, Job]]) -> Iterator[tuple[Tag, Record]]:
        waiting = iter(jobs)
        running: dict[str, tuple[Tag, str]] = {}
        finished = distributed.as_completed(loop=self._client.loop)
        while True:
            threads = max(sum(self._client.nthreads().values()), 1)
            room = _JOBS_PER_THREAD * threads - len(running)
            for tag, job in islice(waiting, max(room, 0)):
                message = to_msgpack(job)
                future = self._submit(remote.grade, self._batch_id, self._bundle, message)
                running[future.key] = tag, job.exercise
                finished.add(future)
            if not running:
                return
            for future in finished.next_batch():
                tag, exercise = running.pop(future.key)
                yield tag, self._record(future, Exercise(self._course / "exercises" / exercise))

    def _record(self, future: Any, exercise: Exercise) -> Record:
        try:
            return from_msgpack(future.result(), Record)
        except (distributed.KilledWorker, GraderFault) as error:
            return lost_record(exercise, f"The cluster could not grade this. {error}")

    def release(self) -> None:
        with suppress(Exception):  # a worker also lets go by itself, once it is idle
            self._client.cancel(self._warm_ups)
            self._client.run(remote.release, self._batch_id, on_error="ignore")


@contextmanager
def open_cluster(
    address: str, settings: Settings, resource: str | None, tell: Callable[[str], None]
) -> Iterator[Cluster]:
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)  # we say it ourselves
    warnings.filterwarnings("ignore", "Sending large graph")  # a notebook, which has to travel
    try:
        client = distributed.Client(address, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise UsageError(f"The scheduler at {address} cannot be reached: {error}") from None
    with client:
        try:
            workers = _grading_workers(client, resource, tell)
            _verify_versions(client, workers)
            cluster = Cluster(client, settings, resource, workers)
            try:
                yield cluster
            finally:
                cluster.release()
        except (CancelledError, distributed.comm.CommClosedError, ConnectionError) as error:
            raise GraderFault(
                f"The scheduler at {address} was lost. What was graded is kept: run the same "
                "command again."
            ) from error


def _grading_workers(client: Any, resource: str | None, tell: Callable[[str], None]) -> list[str]:
    """The addresses of the workers that are there to grade."""
    workers = client.scheduler_info(n_workers=-1)["workers"]
    if not workers:
        tell("Waiting for a worker to join the cluster.")
    if not (workers and resource):
        return list(workers)
    chosen = [address for address, worker in workers.items() if resource in worker["resources"]]
    if not chosen:
        raise UsageError(f"No worker has {resource}. Start one with `--resources {resource}=1`.")
    return chosen


def _verify_versions(client: Any, workers: list[str]) -> None:
    """Refuse other software than ours. Workers that join later compare with the bundle instead."""

    def versions() -> dict[str, str]:
        """Sent as code, so that it also runs where the grader is not installed."""
        import sys
        from importlib.metadata import distributions

        found = {
            name: next((d.version for d in distributions(name=name)), "not installed")
            for name in ("torch-grader", "torch", "distributed")
        }
        return found | {"Python": "{}.{}".format(*sys.version_info)}

    here = versions()
    try:
        hosts = client.run(versions, workers=workers) if workers else {}
        hosts = {f"The worker {address}": found for address, found in hosts.items()}
        scheduler = client.run_on_scheduler(versions)
    except Exception as error:
        raise UsageError(
            f"The cluster cannot run our code, so its Python or Dask differs from ours: {error}"
        ) from None
    hosts["The scheduler"] = scheduler | {"torch": here["torch"]}  # it grades nothing
    for host, there in hosts.items():
        for name in here:
            if there[name] != here[name]:
                raise UsageError(
                    f"{host} has another version of {name}: {there[name]}, and here it is "
                    f"{here[name]}. Install the same on both."
                )
