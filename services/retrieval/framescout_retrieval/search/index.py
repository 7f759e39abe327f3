"""The library as search sees it. It follows the catalog's changes, and so can be thrown away at any time."""

import threading
import time
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np
import sqlalchemy as sa

from framescout.arrays import Mask, Vectors
from framescout.catalog import moments, tables, texts, vectors, videos
from framescout.catalog.moments import Moments
from framescout.catalog.records import VideoRecord
from framescout.models.reference import Reference
from framescout.passages import WITH_NEIGHBOURS
from framescout.resources import Resources
from framescout.schemas.search import Filter, IndexName
from framescout_retrieval.search.compression import Measure
from framescout_retrieval.search.filters import Facets
from framescout_retrieval.search.growing import Growing
from framescout_retrieval.search.table import VectorTable

_CHANGES_AT_ONCE = 500


class SearchIndex:
    """Holds the vectors of one pair of models. A video has a slot, and a new one at each change."""

    def __init__(self, resources: Resources, visual_model: str, subtitle_model: str) -> None:
        self._database = resources.database
        self.visual, self.sentences = (
            resources.visual_named(visual_model),
            resources.sentences_named(subtitle_model),
        )
        self.lock = threading.RLock()
        self.version = 0
        self.ids: list[str] = []
        self.slot_of: dict[str, int] = {}
        self.track_ids: dict[int, str] = {}
        self.stills = Growing(np.empty(0, np.bool_))
        """For each slot, whether the video is one vector and no words, as imported ones often are."""
        self.facets = Facets()
        self.pictures, self.speech, self.captions = VectorTable(), VectorTable(), VectorTable()
        self.measures: dict[IndexName, Measure] = {}
        """Of the first stage for pictures, in a library that is large enough for it to matter."""
        self.first_removal_at: float | None = None

    @property
    def models(self) -> tuple[str, str]:
        return self.visual.model_name, self.sentences.model_name

    @property
    def tables(self) -> dict[str, VectorTable]:
        return {"pictures": self.pictures, "speech": self.speech, "captions": self.captions}

    def catch_up(self) -> None:
        """Apply every change that was committed before this call, whichever process made it."""
        while True:
            # In this order, since searches ask for the lock while they hold a connection.
            with self._database.reading() as catalog, self.lock:
                if not (changes := videos.changed_since(catalog, self.version, _CHANGES_AT_ONCE)):
                    return
                self._apply(catalog, [video_id for video_id, _ in changes])
                self.version = changes[-1][1]

    def passing(self, conditions: Filter) -> Mask:
        with self.lock:
            return self.facets.passing(conditions, self.ids, self.slot_of)

    def _apply(self, catalog: sa.Connection, video_ids: Sequence[str]) -> None:
        found = videos.select(catalog, tables.videos.c.id.in_(video_ids), videos.IS_INDEXED)
        slotted = dict(enumerate(found, len(self.ids)))
        # All that can fail comes first, so that a failure leaves the index as it was.
        seen = moments.of_contents(catalog, {video.content_id for video in found}, self.visual.model_name)
        additions = [
            (self.pictures, self._pictures(seen, slotted)),
            (self.speech, self._speech(catalog, slotted)),
            (self.captions, self._captions(catalog, slotted)),
        ]
        gone = [self.slot_of.pop(video_id) for video_id in self.slot_of.keys() & video_ids]
        if gone and self.first_removal_at is None:
            self.first_removal_at = time.time()
        self.ids += [video.id for video in found]
        self.stills.extend(_are_stills(found, seen))
        self.slot_of |= {video.id: slot for slot, video in slotted.items()}
        self.track_ids |= {slot: video.track_id for slot, video in slotted.items() if video.track_id}
        self.facets.add({slot: video.metadata for slot, video in slotted.items()})
        for table, rows in additions:
            with table.lock:  # so that no scan finds a changed video missing
                for slot in gone:
                    table.remove(slot)
                rows.add_to(table)

    def _pictures(self, found: Moments, slotted: dict[int, VideoRecord]) -> "_Rows":
        places = defaultdict(list)
        for place, content_id in enumerate(found.content_ids):
            places[content_id].append(place)
        rows = _Rows()
        for slot, video in slotted.items():
            for place in places[video.content_id]:
                rows.append(slot, found.ids[place], found.pooled[place])
        return rows.judged_by(self.visual.reference()) if rows.slots else rows

    def _speech(self, catalog: sa.Connection, slotted: dict[int, VideoRecord]) -> "_Rows":
        rows = _Rows()
        for slot, video in slotted.items():
            if video.track_id and (track := videos.find_track(catalog, video.track_id)):
                passages = vectors.find_passages(
                    catalog, track.id, self.sentences.model_name, WITH_NEIGHBOURS
                )
                if passages is not None:
                    for cue, vector in enumerate(passages[: len(track.cues_within(video.duration_s))]):
                        rows.append(slot, cue, vector)
        return rows.judged_by(self.sentences.reference()) if rows.slots else rows

    def _captions(self, catalog: sa.Connection, slotted: dict[int, VideoRecord]) -> "_Rows":
        described = defaultdict(list)
        content_ids = {video.content_id for video in slotted.values()}
        for text, vector in texts.with_vectors(catalog, content_ids, self.sentences.model_name):
            described[text.content_id].append((text, vector))
        rows = _Rows()
        for slot, video in slotted.items():
            for text, vector in described[video.content_id]:
                if text.video_id in (None, video.id):
                    rows.append(slot, text.time_s is None, vector)
        return rows.judged_by(self.sentences.reference()) if rows.slots else rows


def _are_stills(found: Sequence[VideoRecord], seen: Moments) -> list[bool]:
    frames = Counter(seen.content_ids[place] for place in seen.owners)
    shown = {seen.content_ids[place] for place in seen.owners[seen.vectors.any(axis=1)]}
    return [frames[v.content_id] == 1 and v.content_id in shown and not v.track_id for v in found]


class _Rows:
    def __init__(self) -> None:
        self.slots: list[int] = []
        self._keys: list[int] = []
        self._vectors: list[Vectors] = []
        self._baselines = np.empty(0, np.float32)

    def append(self, slot: int, key: int, vector: Vectors) -> None:
        self.slots.append(slot)
        self._keys.append(key)
        self._vectors.append(vector)

    def judged_by(self, reference: Reference) -> "_Rows":
        self._baselines = reference.baseline(np.array(self._vectors))
        return self

    def add_to(self, table: VectorTable) -> None:
        if self.slots:
            table.add(np.array(self.slots), np.array(self._keys), np.array(self._vectors), self._baselines)
