"""What a process holds once, however many services run in it."""

import functools

from threadpoolctl import threadpool_limits

from framescout.cache import Cache
from framescout.catalog.database import Database
from framescout.catalog.records import VideoRecord
from framescout.media.pool import DecoderPool
from framescout.models.encoders import SentenceEncoder, VisualEncoder
from framescout.models.speech import Transcriber
from framescout.models.vlm import open_vlm
from framescout.objects import Objects
from framescout.priority import ByUrgency
from framescout.settings import Settings
from framescout.shared_cache import open_shared_cache
from framescout.storage import Storage
from framescout.web.links import Links

CACHE_BYTES = 256 * 2**20


class Resources:
    def __init__(self, settings: Settings) -> None:
        # NumPy's products are small here, and its idle threads would spin on the models' cores.
        threadpool_limits(1, user_api="blas")
        self.settings = settings
        self.database = Database(settings)
        self.storage = Storage(settings)
        self.objects = Objects(settings)
        self.links = Links(settings)
        self.cache = Cache(CACHE_BYTES)
        self.shared_cache = open_shared_cache(settings)
        self.decoders = ByUrgency(
            lambda is_job: DecoderPool(ingest_slots(settings), settings.decode_deadline_s, for_jobs=is_job)
        )
        # By name, because search keeps the old models until the library is indexed with the new ones.
        self.visual_named = functools.cache(lambda name: VisualEncoder(name, settings))
        self.sentences_named = functools.cache(lambda name: SentenceEncoder(name, settings))
        self.visual = self.visual_named(settings.visual_model)
        self.sentences = self.sentences_named(settings.subtitle_model)
        self.vlm = open_vlm(settings)
        self.transcriber = None
        if settings.speech_model != "off":
            self.transcriber = Transcriber(settings.speech_model, settings.model_dir, settings.threads)

    def forget(self, video: VideoRecord) -> None:
        """Drop what the caches hold of a video that was deleted."""
        self.shared_cache.forget(video.content_id)
        for part in filter(None, (video.content_id, video.track_id)):
            self.cache.forget(part)

    def close(self) -> None:
        self.decoders.for_calls.close()
        self.decoders.for_jobs.close()
        self.shared_cache.close()
        self.database.close()


def ingest_slots(settings: Settings) -> int:
    """Videos indexed at once: enough that some are embedded while others decode."""
    return min(settings.threads + 1, 12)
