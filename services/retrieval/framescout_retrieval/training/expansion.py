"""Multi-view query expansion (section 3.2): a vision-language model writes queries for each video."""

import heapq
import math
import re
import time
from collections.abc import Callable

import sqlalchemy as sa

from framescout.catalog import tables, texts, videos
from framescout.catalog.texts import Text
from framescout.errors import FramescoutError, UnavailableError
from framescout.footage import Footage
from framescout.models.devices import has_cuda
from framescout.resources import Resources
from framescout_retrieval.moments import LONGEST_MOMENT_S

MOST_QUERIES = 50
QUERIES_A_FRAME = 5
# Worded so that a small model answers with a sentence. Asked "Where is this?", it says one word.
VIEWS = (
    "Provide a short caption for this image.",
    "Describe the action briefly.",
    "Briefly describe the setting.",
    "Describe what this video is about.",
    "Describe this picture in one short sentence.",
    "Describe the main subject briefly.",
    "What is happening here? Answer in one short sentence.",
    "Briefly describe the colors and details.",
    "Summarize this scene in a sentence.",
    "Write a brief caption.",
)
_FAILURES_IN_A_ROW, _NOTICES = 10, 3
_SIDE = 512
_MAX_TOKENS = 20
_PREAMBLE = re.compile(
    r"^(in )?(this|the) (image|picture),? ((we|i) can see|shows|depicts|is( of)?|there (is|are))\s+",
    re.I,
)


def expand(
    resources: Resources, queries_per_video: int | None, budget_s: float, report: Callable[[float], None]
) -> list[str]:
    """Each frame's queries are kept, so a later run goes on from there. Returns notices."""
    waiting, started = _waiting(resources, queries_per_video), time.monotonic()
    total, failures = sum(len(turns) for *_, turns in waiting), 0
    left, passed_over = total, list[str]()
    while waiting and failures < _FAILURES_IN_A_ROW:
        spent = 0 if queries_per_video else (time.monotonic() - started) / budget_s
        if spent >= 1:
            return [f"Time ran out with {left} queries still to generate.", *passed_over[:_NOTICES]]
        report(max(1 - left / total, spent))
        text_count, video_id, turns = heapq.heappop(waiting)
        try:
            _describe(resources, video_id, turns[:QUERIES_A_FRAME])
        except FramescoutError as error:
            passed_over.append(f"No more queries for {video_id}: {error}")
            left, failures = left - len(turns), failures + isinstance(error, UnavailableError)
            continue
        left, failures = left - len(turns[:QUERIES_A_FRAME]), 0
        if rest := turns[QUERIES_A_FRAME:]:
            heapq.heappush(waiting, (text_count + QUERIES_A_FRAME, video_id, rest))
    gave_up = [f"Generating stopped after {failures} failures in a row."] if waiting else []
    return gave_up + passed_over[:_NOTICES]


def as_query(reply: str) -> str:
    """The reply's first sentence, or nothing if that is a mere word."""
    sentence = _PREAMBLE.sub("", re.split(r"(?<=[.!?])\s", " ".join(reply.replace("\0", "").split()))[0])
    return sentence.strip(' ."*')[:300] if len(sentence) > 8 else ""


def _waiting(resources: Resources, queries_per_video: int | None) -> list[tuple[int, str, range]]:
    """Each video's number of texts, its id and the queries that it lacks, those with the least text first."""
    columns = tables.videos.c.content_id, tables.videos.c.id, tables.contents.c.duration_s
    with resources.database.reading() as catalog:
        query = sa.select(*columns).join(tables.contents).where(videos.IS_INDEXED, videos.HAS_FILE)
        files = {content_id: rest for content_id, *rest in catalog.execute(query)}
        generated, captions = (texts.counts(catalog, generated=kind) for kind in (True, False))
    is_fast, waiting = bool(resources.settings.vlm_url) or has_cuda(), []
    for content_id, (video_id, duration_s) in files.items():
        few = QUERIES_A_FRAME * math.ceil(duration_s / LONGEST_MOMENT_S) - captions[content_id]
        wanted = MOST_QUERIES if is_fast else min(few, MOST_QUERIES)
        if turns := range(generated[content_id], wanted if queries_per_video is None else queries_per_video):
            waiting.append((turns.start + captions[content_id], video_id, turns))
    return sorted(waiting)


def _describe(resources: Resources, video_id: str, turns: range) -> None:
    with resources.database.reading() as catalog:
        video = videos.get(catalog, video_id)
    footage = Footage(resources, video)
    time_s = video.duration_s * _spread_out(turns.start // QUERIES_A_FRAME)
    picture = footage.pictures(footage.timeline.frames_at([time_s]), _SIDE)[0]
    replies = resources.vlm.replies([VIEWS[n % len(VIEWS)] for n in turns], picture, max_tokens=_MAX_TOKENS)
    written = zip(turns, map(as_query, replies), strict=True)
    with resources.database.writing() as catalog:
        texts.put(catalog, [Text.generated(video.content_id, n, time_s, text) for n, text in written])


def _spread_out(number: int) -> float:
    """Shares of a video that cover it evenly however many are taken, starting from its middle."""
    return (0.5 + number * (math.sqrt(5) - 1) / 2) % 1
