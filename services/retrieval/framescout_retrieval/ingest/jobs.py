"""Which jobs there are. The catalog says which are owed, so the queues can lose any of them without harm."""

import math
import threading
import weakref
from functools import partial

import sqlalchemy as sa

from framescout.catalog import tables, trainings, videos
from framescout.catalog.records import VideoRecord
from framescout.failures import OUTAGES
from framescout.metrics import QUEUE_DEPTH
from framescout.resources import Resources, ingest_slots
from framescout_retrieval.ingest.engine import MAX_CRASHES, Engine, Queue
from framescout_retrieval.ingest.indexing import Job
from framescout_retrieval.training.job import TrainingJob

INDEXING, SPEECH, TRAINING = "indexing", "speech", "training"

_VIDEOS = tables.videos.c
# Worded so that only the index of job ids fits. SQLite would take another, and read every video.
_WITH_JOB = sa.select(_VIDEOS.job_id).where(_VIDEOS.job_id > "").order_by(_VIDEOS.created_at + 0)
_OWED = {
    INDEXING: _WITH_JOB.where(_VIDEOS.status + "" != "ready"),
    SPEECH: _WITH_JOB.where(_VIDEOS.status + "" == "ready"),
    TRAINING: sa.select(tables.trainings.c.id).where(trainings.IS_OWED).order_by("created_at"),
}


class Jobs:
    def __init__(self, resources: Resources) -> None:
        self._resources = resources
        self._stopping = threading.Event()
        self._content_locks: weakref.WeakValueDictionary[str, threading.Lock] = weakref.WeakValueDictionary()
        self._registry_lock = threading.Lock()
        queues = [
            Queue(INDEXING, self._index, ingest_slots(resources.settings)),
            # Speech has a queue of its own, so that no picture waits for a transcript.
            Queue(SPEECH, lambda job_id: self._job(job_id).transcribe(), 1),
            Queue(TRAINING, lambda job_id: self._training(job_id).run(), 1, slots_in_all=1),
        ]
        self._engine = Engine(resources.settings, queues)

    def start(self) -> None:
        self._engine.start()
        for queue in _OWED:
            QUEUE_DEPTH.labels(queue).set_function(partial(self._depth, queue))

    def stop(self) -> None:
        self._stopping.set()
        self._resources.decoders.for_jobs.close()
        self._engine.stop()

    def enqueue(self, video: VideoRecord) -> None:
        """Queue the work that is owed on this video, if any, unless it is queued already."""
        if video.job_id:
            self._engine.enqueue(SPEECH if video.status == "ready" else INDEXING, video.job_id)

    def enqueue_training(self, training_id: str) -> None:
        self._engine.enqueue(TRAINING, training_id)

    def catch_up(self) -> None:
        """Queue again what an outage, a stop or a crash left undone, and forget finished jobs."""
        with self._resources.database.reading() as catalog:
            owed = [(queue, job_id) for queue, query in _OWED.items() for job_id in catalog.scalars(query)]
        died = f"The server died {MAX_CRASHES} times on this"
        for queue, job_id in self._engine.catch_up(owed):
            if queue == TRAINING:
                self._training(job_id).give_up(f"{died} training. Check its memory, then train again.")
            else:
                self._job(job_id).give_up(f"{died} video. Check its memory, then add it again.")

    def _job(self, job_id: str) -> Job:
        return Job(self._resources, job_id, self._stopping)

    def _training(self, training_id: str) -> TrainingJob:
        return TrainingJob(self._resources, training_id, self._stopping)

    def _index(self, job_id: str) -> None:
        job = self._job(job_id)
        if video := job.video():
            # Two ids for the same bytes take turns, so that the second finds the first one's vectors.
            with self._registry_lock:
                turn = self._content_locks.setdefault(video.content_id, threading.Lock())
            with turn:
                job.index()
            with self._resources.database.reading() as catalog:
                indexed = videos.find(catalog, video.id, _VIDEOS.status == "ready")
            if indexed:
                self.enqueue(indexed)

    def _depth(self, queue: str) -> float:
        try:
            with self._resources.database.reading() as catalog:
                return catalog.execute(
                    _OWED[queue].with_only_columns(sa.func.count()).order_by(None)
                ).scalar_one()
        except OUTAGES:
            return math.nan
