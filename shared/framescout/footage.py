"""One catalogued video, opened for work: its frames, its sound and its subtitles."""

import functools
from collections import deque
from collections.abc import Callable, Generator, Iterable
from contextlib import closing
from itertools import islice
from typing import TypeVar, TypeVarTuple

import numpy as np

from framescout.arrays import Indices, Pixels, Vectors
from framescout.catalog import vectors, videos
from framescout.catalog.records import Track, VideoRecord, key_of
from framescout.errors import InvalidRequestError, NotFoundError
from framescout.media.audio import read_audio
from framescout.media.container import Opener
from framescout.media.frames import read_frames, render_jpeg
from framescout.media.pool import Task
from framescout.media.timeline import Timeline
from framescout.metrics import timed
from framescout.models.encoders import VisualEncoder
from framescout.resources import Resources, ingest_slots
from framescout.storage import open_upload
from framescout.subtitles.cues import Cue

T = TypeVar("T")
Args = TypeVarTuple("Args")

_DECODE_BATCH = 16
_TIMELINE_BYTES_PER_FRAME = 32


class Footage:
    """The file is touched only when something has to be decoded, so the rest works while a share is away."""

    def __init__(
        self, resources: Resources, video: VideoRecord, encoder: VisualEncoder | None = None
    ) -> None:
        self._resources = resources
        self.video, self.encoder = video, encoder or resources.visual
        self._decoders = ingest_slots(resources.settings) - 1  # one stays free
        size_bytes = _TIMELINE_BYTES_PER_FRAME * video.frame_count + 2048
        self.timeline = resources.cache.get(("timeline", video.content_id), self._read_timeline, size_bytes)

    def decode(self, work: Callable[[Opener, Timeline, *Args], T], *args: *Args) -> Task[T]:
        """Start `work` on this video in a decoder process."""
        return self._resources.decoders().submit(work, self._opener, self.timeline, *args)

    def overlapped(self, tasks: Iterable[Task[T]]) -> Generator[T, None, None]:
        """Results in order, from a lazy iterable: the next tasks decode while the caller embeds the last."""
        remaining = iter(tasks)
        running = deque(islice(remaining, self._decoders))
        try:
            while running:
                result = running.popleft().result()
                running.extend(islice(remaining, 1))
                yield result
        finally:
            for task in running:
                task.cancel()

    def pictures(self, frames: Indices, side: int) -> Pixels:
        return np.concatenate(
            list(self._pictures(np.array_split(frames, min(self._decoders, len(frames))), side))
        )

    def jpeg(self, frame: int, max_side: int | None) -> bytes:
        if not 0 <= frame < self.timeline.frame_count:
            raise NotFoundError(f"This video's frames are numbered 0 to {self.timeline.frame_count - 1}.")
        return self.decode(render_jpeg, frame, max_side).result()

    def stored_vectors(self, among: Iterable[int] | None = None) -> tuple[Indices, Vectors]:
        with self._resources.database.reading() as catalog:
            return vectors.get_frames(catalog, self.video.content_id, self.encoder.model_name, among)

    def stretches(self) -> vectors.Stretches:
        with self._resources.database.reading() as catalog:
            return vectors.get_stretches(catalog, self.video.content_id, self.encoder.model_name)

    def embed(self, frames: Indices) -> Vectors:
        """Embed ascending frames and keep their vectors for every later question."""
        encoder = self.encoder
        batches = np.array_split(frames, -(-len(frames) // _DECODE_BATCH))
        found = []
        with closing(self._pictures(batches, encoder.image_side)) as decoded:
            for batch, pictures in zip(batches, decoded, strict=True):
                found.append(vectors.as_stored(encoder.embed_frames(pictures)))
                with self._resources.database.writing() as catalog:
                    vectors.put_frames(catalog, self.video.content_id, encoder.model_name, batch, found[-1])
        return np.concatenate(found)

    def track(self) -> Track | None:
        """The video's subtitles, or else a transcript that was made earlier."""
        with self._resources.database.reading() as catalog:
            return videos.find_track(catalog, self.video.track_id or self._transcript_id)

    @timed("transcribe")
    def transcribe(self, checkpoint: Callable[[], object] = lambda: None) -> Track:
        """Make and keep a transcript. `checkpoint` is called between pieces, and may raise to stop."""
        transcriber = self._resources.transcriber
        if transcriber is None:
            raise InvalidRequestError("Transcription is off on this server. Set FRAMESCOUT_SPEECH_MODEL.")

        def listen(start_s: float, end_s: float) -> Vectors:
            checkpoint()
            return self.decode(read_audio, start_s, end_s).result()

        cues: list[Cue] = []
        if self.video.has_audio:
            for cue in transcriber.transcribe(listen, self.video.duration_s, self.video.language):
                cues.append(cue)
                checkpoint()
        track = Track(self._transcript_id, self.video.content_id, cues, is_transcript=True)
        with self._resources.database.writing() as catalog:
            videos.put_track(catalog, track)
        return track

    def _pictures(self, batches: list[Indices], side: int) -> Generator[Pixels, None, None]:
        return self.overlapped(self.decode(read_frames, batch.tolist(), (side, side)) for batch in batches)

    @property
    def _transcript_id(self) -> str:
        return key_of(self.video.content_id, self._resources.settings.speech_model, self.video.language)

    @functools.cached_property
    def _opener(self) -> Opener:
        file = self._resources.storage.locate(self.video)
        return file.open if self.video.source else functools.partial(open_upload, file)

    def _read_timeline(self) -> Timeline:
        with self._resources.database.reading() as catalog:
            return videos.get_timeline(catalog, self.video.content_id)
