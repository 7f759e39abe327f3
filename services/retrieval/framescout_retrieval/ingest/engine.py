"""Queues of job ids on DBOS, which any number of processes fill and empty."""

import logging
import threading
import time
import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import sqlalchemy as sa
from dbos import DBOS, DBOSPortableJSONSerializer, SetWorkflowID

from framescout.catalog.engines import POSTGRES_OPTIONS, postgres_url
from framescout.settings import Settings

MAX_CRASHES = 20  # of the server during one job; an orderly stop is not counted
_LIVE = ["PENDING", "ENQUEUED"]
_BEATS_PER_TAKEOVER = 5

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Queue:
    name: str
    run: Callable[[str], None]
    slots_per_worker: int
    slots_in_all: int | None = None


class Engine:
    """A job runs at least once. A worker that only seemed dead may still be at it when another begins."""

    def __init__(self, settings: Settings, queues: Sequence[Queue]) -> None:
        self._settings = settings
        self._queues = queues
        # A data folder has one owner at a time, who takes up its predecessor's jobs as it starts.
        self._executor_id = uuid.uuid4().hex if settings.database_url else "embedded"
        self._workflows: dict[str, Callable[[str], None]] = {}
        self._running: set[str] = set()
        self._stopped = threading.Event()
        self._last_seen: dict[tuple[str, int | None], float] = {}

    def start(self) -> None:
        is_postgres = self._settings.database_url is not None
        DBOS(
            config={
                "name": "framescout",
                "system_database_url": _url(self._settings),
                "db_engine_kwargs": {"connect_args": dict(POSTGRES_OPTIONS)} if is_postgres else None,
                "sys_db_pool_size": 5 if is_postgres else None,
                "executor_id": self._executor_id,
                # A job is only an id, so any release can run it. DBOS would tie it to a hash of the code.
                "application_version": "1",
                "serializer": DBOSPortableJSONSerializer(),  # the default is pickle
                "log_level": "WARNING",
            }
        )
        self._workflows = {queue.name: self._register(queue) for queue in self._queues}
        DBOS.listen_queues(list(self._workflows) if self._settings.run_jobs else [])
        DBOS.launch()
        if self._settings.run_jobs:
            for queue in self._queues:
                DBOS.register_queue(
                    queue.name,
                    worker_concurrency=queue.slots_per_worker,
                    global_concurrency=queue.slots_in_all,
                    polling_interval_sec=0.25,
                )
            threading.Thread(target=self._keep_watch, name="watch", daemon=True).start()

    def stop(self) -> None:
        self._stopped.set()
        DBOS.destroy(destroy_registry=True, workflow_completion_timeout_sec=10)

    def enqueue(self, queue: str, job_id: str) -> None:
        """Does nothing if the queue has this job, or has run it since the last `catch_up`."""
        with SetWorkflowID(f"{queue}-{job_id}"):
            DBOS.enqueue_workflow(queue, self._workflows[queue], job_id)
        self._wake(queue)

    def catch_up(self, owed: Sequence[tuple[str, str]]) -> list[tuple[str, str]]:
        """Forget finished jobs, and queue each (queue, id) that is owed. Returns those that kill workers."""
        jobs = DBOS.list_workflows(load_input=False, load_output=False)
        states = {job.workflow_id: job.status for job in jobs}
        DBOS.delete_workflows([name for name, state in states.items() if state not in _LIVE])
        hopeless = []
        for queue, job_id in owed:
            state = states.get(f"{queue}-{job_id}")
            if state == "MAX_RECOVERY_ATTEMPTS_EXCEEDED":
                hopeless.append((queue, job_id))
            elif state not in _LIVE:
                self.enqueue(queue, job_id)
        return hopeless

    def _register(self, queue: Queue) -> Callable[[str], None]:
        def run(job_id: str) -> None:
            self._running.add(name := f"{queue.name}-{job_id}")
            try:
                queue.run(job_id)
            finally:
                self._running.discard(name)
            self._wake(queue.name)

        # The first run is not a recovery.
        return DBOS.workflow(name=queue.name, max_recovery_attempts=MAX_CRASHES - 1)(run)

    def _wake(self, queue: str) -> None:
        if self._settings.run_jobs and not self._stopped.is_set():
            DBOS.wake_queue(queue)

    def _keep_watch(self) -> None:
        while not self._stopped.wait(self._settings.takeover_after_s / _BEATS_PER_TAKEOVER):
            try:
                self._beat_and_take_over()
            except Exception as error:
                self._last_seen = {}  # the others may have been cut off too
                logger.warning("Running jobs could not be checked, and will be again: %s", error)

    def _beat_and_take_over(self) -> None:
        """DBOS does not notice a dead worker, so each touches its jobs and watches the others' do the same.

        Silence is timed on this process's own clock, so no two clocks have to agree.
        """
        now, seen, silent = time.monotonic(), {}, set()
        for job in DBOS.list_workflows(status="PENDING", load_input=False, load_output=False):
            is_own = job.executor_id == self._executor_id
            if is_own and job.workflow_id in self._running:
                DBOS.update_workflow_attributes(job.workflow_id, None)
                continue
            beat = job.workflow_id, job.updated_at
            seen[beat] = self._last_seen.get(beat, now)
            if now - seen[beat] < self._settings.takeover_after_s:
                continue
            if is_own:  # it ended when that could not be written down, as on a full disk
                DBOS.delete_workflow(job.workflow_id)  # `catch_up` queues it again if it is still owed
            else:
                silent.add(str(job.executor_id))
        self._last_seen = seen
        if silent:
            taken = DBOS.recover_workflows(sorted(silent))
            logger.warning("A worker has gone silent. Jobs that are queued again: %d", len(taken))


def migrate(settings: Settings) -> None:
    DBOS.migrate(_url(settings))


def _url(settings: Settings) -> str:
    url = sa.URL.create("sqlite", database=str(settings.data_dir.resolve() / "jobs.sqlite"))
    if settings.database_url:
        url = postgres_url(settings.database_url)
    return url.render_as_string(hide_password=False)
