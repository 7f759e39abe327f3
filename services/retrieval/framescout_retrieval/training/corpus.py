"""The training text: captions, generated queries and subtitles, each with the moment that it is about."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Literal

import numpy as np
import sqlalchemy as sa

from framescout.arrays import Indices, Vectors
from framescout.catalog import moments, tables, texts, videos
from framescout.catalog.moments import Moments
from framescout.catalog.texts import Text
from framescout.models.encoders import Encoder, VisualEncoder
from framescout.passages import WITH_NEIGHBOURS, passage_texts
from framescout.resources import Resources
from framescout_retrieval.search.second_stage import query_weighted
from framescout_retrieval.text_vectors import text_vectors

MOST_EXAMPLES = 250_000
FEWEST_TO_JUDGE = 100  # held-out captions, below which a win may well be luck
_MOST_HELD_OUT_MOMENTS = 500
_VIDEOS_AT_ONCE = 200


@dataclass(frozen=True)
class Example:
    text: str
    origin: Literal["caption", "generated", "subtitle"]
    moment: int
    """Its place in the corpus."""
    text_id: str = ""


@dataclass(frozen=True)
class Corpus:
    training: list[Example]
    held_out: list[Example]
    moment_ids: Indices
    pooled: Vectors

    @property
    def can_judge(self) -> bool:
        return sum(example.origin == "caption" for example in self.held_out) >= FEWEST_TO_JUDGE


def gather(resources: Resources, visual: VisualEncoder, seed: int, checkpoint: Callable[[], None]) -> Corpus:
    columns = tables.videos.c
    query = sa.select(columns.content_id, columns.id).where(
        videos.IN_LIBRARY, videos.HAS_WORDS, moments.exist(columns.content_id, visual.model_name)
    )
    with resources.database.reading() as catalog:
        # Of several ids for one file, one with subtitles.
        found = dict(catalog.execute(query.order_by(columns.track_id.is_not(None))).tuples().all())
    remaining = (found[content_id] for content_id in sorted(found, key=partial(_lot, seed)))
    examples: list[Example] = []
    ids, pooled = list[int](), list[Vectors]()
    while len(examples) < MOST_EXAMPLES and (batch := list(islice(remaining, _VIDEOS_AT_ONCE))):
        for own, described in _examples_of(resources, visual, batch, checkpoint):
            examples += [Example(e.text, e.origin, len(ids) + e.moment, e.text_id) for e in described]
            ids += own.ids.tolist()
            pooled += list(own.pooled)
    return Corpus(*_split(examples, ids, seed), np.array(ids, np.int64), np.array(pooled))


def vectors_of(
    resources: Resources,
    encoder: Encoder,
    examples: Sequence[Example],
    report: Callable[[float], None],
) -> Vectors:
    return text_vectors(resources, encoder, [(e.text_id, e.text) for e in examples], report)


def _examples_of(
    resources: Resources, visual: VisualEncoder, video_ids: list[str], checkpoint: Callable[[], None]
) -> list[tuple[Moments, list[Example]]]:
    checkpoint()
    written: dict[str, list[Text]] = defaultdict(list)
    with resources.database.reading() as catalog:
        found = {v.id: v for v in videos.select(catalog, tables.videos.c.id.in_(video_ids))}
        batch = [found[video_id] for video_id in video_ids if video_id in found]
        for text in texts.select(catalog, tables.texts.c.content_id.in_([v.content_id for v in batch])):
            written[text.content_id].append(text)
        read = [
            (
                v,
                moments.of_contents(catalog, [v.content_id], visual.model_name),
                videos.find_track(catalog, v.track_id),
            )
            for v in batch
        ]
    described = []
    for video, own, track in filter(lambda parts: parts[1], read):
        examples = []
        for text in written[video.content_id]:
            if text.time_s is not None:
                examples.append(Example(text.text, "generated", _moment_at(own, text.time_s), text.id))
            elif len(own) == 1:
                examples.append(Example(text.text, "caption", 0, text.id))
            else:  # a caption has no time, so it goes to the moment that looks most like it
                look = text_vectors(resources, visual, [(text.id, text.text)], lambda _: checkpoint())[0]
                examples.append(
                    Example(text.text, "caption", int(query_weighted(own, look).argmax()), text.id)
                )
        cues = track.cues_within(video.duration_s) if track else []
        for cue, words in zip(cues, passage_texts(cues, WITH_NEIGHBOURS), strict=True):
            examples.append(Example(words, "subtitle", _moment_at(own, cue.start_s)))
        described.append((own, examples))
    return described


def _split(examples: list[Example], moment_ids: list[int], seed: int) -> tuple[list[Example], list[Example]]:
    """Whole moments are held out where captions allow, so that what is judged is the gain on new videos."""
    captioned = sorted(
        {e.moment for e in examples if e.origin == "caption"}, key=lambda m: _lot(seed, moment_ids[m])
    )
    held = set(captioned[: min(len(captioned) // 10, _MOST_HELD_OUT_MOMENTS)])
    is_held = [example.moment in held for example in examples]
    if sum(e.origin == "caption" and e.moment in held for e in examples) < FEWEST_TO_JUDGE:
        is_held = [len(examples) >= 200 and _lot(seed, example.text) < 0.05 for example in examples]
    pairs = list(zip(examples, is_held, strict=True))
    if all(is_held):
        return examples, []
    return [e for e, out in pairs if not out], [e for e, out in pairs if out]


def _moment_at(own: Moments, time_s: float) -> int:
    return int(np.searchsorted(own.starts_s[1:], time_s, side="right"))


def _lot(seed: int, name: object) -> float:
    """Random, yet the same after a restart whatever else has changed."""
    return int.from_bytes(hashlib.sha256(f"{seed} {name}".encode()).digest()[:6]) / 2**48
