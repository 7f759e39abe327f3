"""Subtitles as the encoder reads them: each cue with its neighbours, since a cue is often half a sentence."""

from collections.abc import Sequence

from framescout.arrays import Vectors
from framescout.catalog import vectors
from framescout.catalog.records import Track
from framescout.metrics import count_lookup
from framescout.models.encoders import SentenceEncoder
from framescout.resources import Resources
from framescout.subtitles.cues import Cue

ALONE, WITH_NEIGHBOURS = 0, 1
_PAUSE_S = 4.0  # a cue beyond this is about something else


def passage(cues: Sequence[Cue], index: int, context: int = WITH_NEIGHBOURS) -> Sequence[Cue]:
    first = last = index
    while first > max(0, index - context) and cues[first].start_s - cues[first - 1].end_s < _PAUSE_S:
        first -= 1
    while last < min(len(cues) - 1, index + context) and cues[last + 1].start_s - cues[last].end_s < _PAUSE_S:
        last += 1
    return cues[first : last + 1]


def passage_texts(cues: Sequence[Cue], context: int) -> list[str]:
    return [" ".join(cue.text for cue in passage(cues, index, context)) for index in range(len(cues))]


def passage_vectors(resources: Resources, encoder: SentenceEncoder, track: Track, context: int) -> Vectors:
    """One vector for each cue of the track, embedded at most once."""
    key = f"passages:{track.id}:{encoder.model_name}:{context}"
    cached = resources.shared_cache.get(key, owner=track.content_id)
    count_lookup("passages", hit=cached is not None)
    with resources.database.reading() as catalog:
        # Search reads the catalog, so an entry that has outlived its row there does not count.
        width = vectors.passage_width(catalog, track.id, encoder.model_name, context)
        if cached and width and len(cached) == len(track.cues) * width * vectors.STORED.itemsize:
            return vectors.decode(cached).reshape(-1, width)
        found = vectors.find_passages(catalog, track.id, encoder.model_name, context)
    if found is None:
        found = vectors.as_stored(encoder.embed_passages(passage_texts(track.cues, context)))
        with resources.database.writing() as catalog:
            vectors.put_passages(catalog, track.id, encoder.model_name, context, found)
    resources.shared_cache.put(key, found.astype(vectors.STORED).tobytes(), owner=track.content_id)
    return found


def words_between(cues: Sequence[Cue], start_s: float, end_s: float) -> str | None:
    return " ".join(cue.text for cue in cues if cue.start_s <= end_s and cue.end_s > start_s) or None
