"""Subtitles as the encoder reads them: each cue with its neighbours, since a cue is often half a sentence."""

from collections.abc import Sequence

from framescout.arrays import Vectors
from framescout.catalog import vectors
from framescout.catalog.records import Track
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
    with resources.database.reading() as catalog:
        found = vectors.find_passages(catalog, track.id, encoder.model_name, context)
    if found is None:
        found = vectors.as_stored(encoder.embed_passages(passage_texts(track.cues, context)))
        with resources.database.writing() as catalog:
            vectors.put_passages(catalog, track.id, encoder.model_name, context, found)
    return found


def words_between(cues: Sequence[Cue], start_s: float, end_s: float) -> str | None:
    return " ".join(cue.text for cue in cues if cue.start_s <= end_s and cue.end_s > start_s) or None
