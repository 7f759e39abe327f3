"""The two jobs on a video: indexing its picture and subtitles, and then transcribing it if it has none.

Each can stop anywhere and run again: whatever it stored is found and not made twice.
"""

import logging
import threading
import uuid
from collections.abc import Callable
from contextlib import closing, suppress
from functools import partial
from typing import Any

import numpy as np
import sqlalchemy as sa

from framescout.arrays import Vectors
from framescout.catalog import moments, tables, texts, trainings, vectors, videos
from framescout.catalog.records import Track, VideoRecord
from framescout.errors import ConflictError, UnavailableError
from framescout.failures import explained, is_bug, is_outage
from framescout.footage import Footage
from framescout.models.encoders import SentenceEncoder, VisualEncoder
from framescout.passages import ALONE, WITH_NEIGHBOURS, passage_vectors
from framescout.resources import Resources
from framescout_retrieval.attempts import CalledOffError, attempt
from framescout_retrieval.ingest.switching import switch_if_ready
from framescout_retrieval.ingest.windows import Scan, scan, windows
from framescout_retrieval.moments import moment_edges
from framescout_retrieval.text_vectors import text_vectors

logger = logging.getLogger(__name__)


class Job:
    def __init__(self, resources: Resources, job_id: str, stopping: threading.Event) -> None:
        self._resources = resources
        self._id = job_id
        self._stopping = stopping

    def index(self) -> None:
        self._run(self._index)

    def transcribe(self) -> None:
        self._run(self._transcribe)

    def give_up(self, reason: str) -> None:
        with suppress(CalledOffError):
            self._fail(ConflictError(reason))

    def video(self) -> VideoRecord | None:
        """The video, for as long as this job's work is owed."""
        with self._resources.database.reading() as catalog:
            return self._video(catalog)

    def _run(self, work: Callable[[VideoRecord], None]) -> None:
        attempt(lambda: work(self._checkpoint()), self._fail)

    def _index(self, video: VideoRecord) -> None:
        self._report(status="indexing", error=None)
        visual, sentences = self._with_each_model(partial(self._embed_video, video))
        wants_transcript = video.has_audio and not video.track_id and self._resources.transcriber
        # A new id, or a second worker that is still on this job could set the video back.
        job_id = uuid.uuid4().hex if wants_transcript else None
        with self._resources.database.writing() as catalog:
            if trainings.serving(catalog).wanted_models != (visual, sentences):
                raise CalledOffError  # the work stays owed, and is done again with the new ones
            self._update(
                catalog,
                status="ready",
                progress=1,
                job_id=job_id,
                visual_model=visual,
                subtitle_model=sentences,
            )
        switch_if_ready(self._resources)

    def _with_each_model(self, embed: Callable[[VisualEncoder, SentenceEncoder], None]) -> tuple[str, str]:
        """While the library changes models, a video needs both pairs. Returns the new one."""
        resources = self._resources
        with resources.database.reading() as catalog:
            serving = trainings.serving(catalog)
        if not serving.wanted_visual_model:
            raise CalledOffError  # until a retrieval service has started and named the models
        embed(
            resources.visual_named(serving.wanted_visual_model),
            resources.sentences_named(serving.wanted_subtitle_model),
        )
        if serving.models != serving.wanted_models:
            with suppress(UnavailableError):  # an old model that is gone must not hold up the change
                embed(
                    resources.visual_named(serving.visual_model),
                    resources.sentences_named(serving.subtitle_model),
                )
        return serving.wanted_models

    def _embed_video(self, video: VideoRecord, visual: VisualEncoder, sentences: SentenceEncoder) -> None:
        with self._resources.database.reading() as catalog:
            has_moments = catalog.scalar(sa.select(moments.exist(video.content_id, visual.model_name)))
            track = videos.find_track(catalog, video.track_id)
            written = texts.select(catalog, tables.texts.c.content_id == video.content_id)
        if not has_moments and video.has_file:
            self._index_picture(Footage(self._resources, video, visual))
        self._embed_track(track, sentences)
        text_vectors(
            self._resources, sentences, [(t.id, t.text) for t in written], lambda _: self._checkpoint()
        )
        visual.reference()  # so that no search has to wait for the text tower's first preparation

    def _index_picture(self, footage: Footage) -> None:
        encoder, video = footage.encoder, footage.video
        todo = windows(footage.timeline, from_s=float(footage.stretches().ends_s.max(initial=0)))
        device = self._resources.settings.hardware_decoder
        tasks = (footage.decode(scan, start_s, end_s, encoder.image_side, device) for start_s, end_s in todo)
        with closing(footage.overlapped(tasks)) as scans:
            for found in scans:
                self._checkpoint()
                embedded = self._embed(footage, found)[found.picture_of]
                stretches = vectors.Stretches(found.frames, found.edges_s[:-1], found.edges_s[1:])
                with self._resources.database.writing() as catalog:
                    # First, so that a job that was called off leaves no window behind a hole.
                    self._update(catalog, progress=0.99 * found.edges_s[-1] / video.duration_s)
                    vectors.put_frames(catalog, video.content_id, encoder.model_name, found.frames, embedded)
                    vectors.put_stretches(catalog, video.content_id, encoder.model_name, stretches)
        self._store_moments(footage)

    def _store_moments(self, footage: Footage) -> None:
        stretches = footage.stretches()
        frames, stored = footage.stored_vectors(stretches.frames)
        seen = stored[np.searchsorted(frames, stretches.frames)]
        edges = moment_edges(seen, stretches.starts_s, stretches.ends_s)
        rows = moments.as_rows(footage.video.content_id, footage.encoder.model_name, edges, stretches, seen)
        with self._resources.database.writing() as catalog:
            self._update(catalog, progress=0.99)
            moments.put(catalog, rows)

    def _embed(self, footage: Footage, found: Scan) -> Vectors:
        """A vector for each picture, taking those that a question has stored already."""
        known = dict(zip(*footage.stored_vectors(found.picture_frames), strict=True))
        missing = np.array([frame not in known for frame in found.picture_frames])
        fresh = footage.encoder.embed_frames(found.pictures[missing])
        known.update(zip(found.picture_frames[missing], fresh, strict=True))
        return np.stack([known[frame] for frame in found.picture_frames])

    def _transcribe(self, video: VideoRecord) -> None:
        footage = Footage(self._resources, video)
        track = footage.track()
        if track is None and self._resources.transcriber:
            track = footage.transcribe(self._checkpoint)
        self._with_each_model(lambda _, sentences: self._embed_track(track, sentences))
        spoken = {"track_id": track.id, "subtitles": "transcript"} if track and track.cues else {}
        self._report(job_id=None, error=None, **spoken)

    def _embed_track(self, track: Track | None, sentences: SentenceEncoder) -> None:
        if track and track.cues:
            for context in (WITH_NEIGHBOURS, ALONE):
                passage_vectors(self._resources, sentences, track, context)
            sentences.reference()

    def _fail(self, error: Exception) -> None:
        """An outage leaves the work owed, to be tried again. A failed transcript leaves the picture ready."""
        video = self._checkpoint()  # pulling the video from under a job makes it fail in many ways
        logger.warning("Video %s: %s", video.id, error, exc_info=is_bug(error))
        status = "ready" if video.status == "ready" else "queued" if is_outage(error) else "failed"
        self._report(
            status=status, error=str(explained(error)), job_id=self._id if is_outage(error) else None
        )

    def _checkpoint(self) -> VideoRecord:
        if self._stopping.is_set() or not (video := self.video()):
            raise CalledOffError
        return video

    def _report(self, **values: Any) -> None:
        with self._resources.database.writing() as catalog:
            self._update(catalog, **values)

    def _update(self, catalog: sa.Connection, **values: Any) -> None:
        if not (video := self._video(catalog)):
            raise CalledOffError
        videos.update(catalog, video, values)

    def _video(self, catalog: sa.Connection) -> VideoRecord | None:
        return next(iter(videos.select(catalog, tables.videos.c.job_id == self._id)), None)
