"""Runs jobs on DBOS. The catalog says which are owed, so the queue can lose any of them without harm."""

import threading
import weakref
from collections.abc import Callable

import sqlalchemy as sa
from dbos import DBOS, DBOSPortableJSONSerializer, SetWorkflowID

from framescout.catalog import tables, videos
from framescout.catalog.records import VideoRecord
from framescout.resources import Resources, ingest_slots
from framescout_retrieval.ingest.indexing import Job

INDEXING, SPEECH = "indexing", "speech"
MAX_CRASHES = 20  # of the server during one job; an orderly stop is not counted


class Jobs:
    def __init__(self, resources: Resources) -> None:
        self._resources = resources
        self._stopping = threading.Event()
        self._content_locks: weakref.WeakValueDictionary[str, threading.Lock] = weakref.WeakValueDictionary()
        self._registry_lock = threading.Lock()
        self._workflows: dict[str, Callable[[str], None]] = {}

    def start(self) -> None:
        settings = self._resources.settings
        url = sa.URL.create("sqlite", database=str(settings.data_dir.resolve() / "jobs.sqlite"))
        # DBOS resumes only jobs of the same executor and version, and would otherwise pickle arguments.
        DBOS(
            config={
                "name": "framescout",
                "system_database_url": url.render_as_string(),
                "executor_id": "embedded",
                "application_version": "1",
                "serializer": DBOSPortableJSONSerializer(),
                "log_level": "WARNING",
            }
        )

        def index(job_id: str) -> None:
            self._index(Job(self._resources, job_id, self._stopping))

        def transcribe(job_id: str) -> None:
            Job(self._resources, job_id, self._stopping).transcribe()
            DBOS.wake_queue(SPEECH)

        for queue, function in ((INDEXING, index), (SPEECH, transcribe)):
            self._workflows[queue] = DBOS.workflow(name=queue, max_recovery_attempts=MAX_CRASHES)(function)
        DBOS.launch()
        # Speech has a queue of its own, so that no picture waits for a transcript.
        for queue, slots in ((INDEXING, ingest_slots(settings)), (SPEECH, 1)):
            DBOS.register_queue(queue, worker_concurrency=slots, polling_interval_sec=0.25)

    def stop(self) -> None:
        self._stopping.set()
        self._resources.decoders.close()
        DBOS.destroy(destroy_registry=True, workflow_completion_timeout_sec=10)

    def enqueue(self, video: VideoRecord) -> None:
        """Queue the work that is owed on this video, if any, unless it is queued already."""
        if video.job_id:
            queue = _queue_for(video)
            with SetWorkflowID(f"{queue}-{video.job_id}"):
                DBOS.enqueue_workflow(queue, self._workflows[queue], video.job_id)
            DBOS.wake_queue(queue)

    def catch_up(self) -> None:
        """Queue again what an outage, a stop or a crash left undone, and forget finished jobs."""
        states = {
            job.workflow_id: job.status for job in DBOS.list_workflows(load_input=False, load_output=False)
        }
        DBOS.delete_workflows(
            [name for name, state in states.items() if state not in ("PENDING", "ENQUEUED")]
        )
        with self._resources.database.reading() as catalog:
            owed = videos.select(catalog, tables.videos.c.job_id.is_not(None))
        for video in owed:
            state = states.get(f"{_queue_for(video)}-{video.job_id}")
            if state == "MAX_RECOVERY_ATTEMPTS_EXCEEDED":
                reason = (
                    f"The server died {MAX_CRASHES} times on this video. Check its memory, then add it again."
                )
                Job(self._resources, str(video.job_id), self._stopping).give_up(reason)
            elif state not in ("PENDING", "ENQUEUED"):
                self.enqueue(video)

    def _index(self, job: Job) -> None:
        if video := job.video():
            # Two ids for the same bytes take turns, so that the second finds the first one's vectors.
            with self._registry_lock:
                turn = self._content_locks.setdefault(video.content_id, threading.Lock())
            with turn:
                job.index()
        if (video := job.video()) and _queue_for(video) == SPEECH:
            self.enqueue(video)
        DBOS.wake_queue(INDEXING)


def _queue_for(video: VideoRecord) -> str:
    return SPEECH if video.status == "ready" else INDEXING
