"""Multi-view query expansion (section 3.2): a vision-language model writes queries for each video."""

import math
import re
import time
from collections import Counter
from collections.abc import Callable

import numpy as np

from framescout.catalog import tables, texts, videos
from framescout.catalog.records import VideoRecord
from framescout.catalog.texts import Text
from framescout.errors import FramescoutError, UnavailableError
from framescout.footage import Footage
from framescout.models.devices import has_cuda
from framescout.resources import Resources
from framescout_retrieval.search.moments import LONGEST_MOMENT_S

MOST_QUERIES = 50
QUERIES_A_FRAME = 5
VIEWS = (
    "Describe this picture in one short sentence.",
    "What is happening here? Answer in one short sentence.",
    "Who or what is the main subject, and what does it look like? Answer in one short sentence.",
    "Where is this? Describe the place in one short sentence.",
    "What kind of video is this from, and what is it about? Answer in one short sentence.",
    "Write a short caption for this picture.",
    "What is being done, and with what? Answer in one short sentence.",
    "Name the things that can be seen, in one short sentence.",
    "What colours and details stand out? Answer in one short sentence.",
    "Write a short title for this scene.",
)
_SIDE = 512
_MAX_TOKENS = 24
_PREAMBLE = re.compile(
    r"^(in )?(this|the) (image|picture),? ((we|i) can see|shows|depicts|is of|there (is|are))\s+",
    re.I,
)


def expand(
    resources: Resources, queries_per_video: int | None, budget_s: float, report: Callable[[float], None]
) -> list[str]:
    """Each frame's queries are kept, so a later run goes on from there. Returns notices."""
    visits, started = _visits(resources, queries_per_video), time.monotonic()
    passed_over: dict[str, str] = {}
    for done, (video, turns) in enumerate(visits):
        spent = 0 if queries_per_video else (time.monotonic() - started) / max(budget_s, 1e-9)
        if spent >= 1:
            return [f"Time ran out with {len(visits) - done} frames still to describe."]
        report(max(done / len(visits), spent))
        try:
            footage = Footage(resources, video)
            time_s = video.duration_s * _spread_out(turns.start // QUERIES_A_FRAME)
            picture = footage.pictures(footage.timeline.frames_at([time_s]), _SIDE).result()[0]
        except FramescoutError as error:
            passed_over[video.id] = str(error)
            continue
        try:
            prompts = [VIEWS[turn % len(VIEWS)] for turn in turns]
            replies = resources.vlm.replies(prompts, picture, max_tokens=_MAX_TOKENS)
        except UnavailableError as error:
            return [f"Queries stopped being generated: {error}"]
        with resources.database.writing() as catalog:
            if videos.count(catalog, tables.videos.c.content_id == video.content_id):
                written = zip(turns, map(as_query, replies), strict=True)
                texts.put(catalog, [Text.generated(video.content_id, n, time_s, text) for n, text in written])
    return [f"No queries for {video_id}: {cause}" for video_id, cause in list(passed_over.items())[:5]]


def as_query(reply: str) -> str:
    """The reply's first sentence, or nothing if that is a mere word."""
    sentence = _PREAMBLE.sub("", re.split(r"(?<=[.!?])\s", " ".join(reply.replace("\0", "").split()))[0])
    return sentence.strip(' ."*')[:300] if len(sentence) > 8 else ""


def _visits(resources: Resources, queries_per_video: int | None) -> list[tuple[VideoRecord, range]]:
    """A frame's worth of queries at a time, the videos with the least text first."""
    with resources.database.reading() as catalog:
        found = videos.select(catalog, videos.IS_INDEXED, videos.HAS_FILE)
        generated = texts.count_generated(catalog)
        captions = Counter(text.content_id for text in texts.select(catalog, tables.texts.c.time_s.is_(None)))
    is_fast = bool(resources.settings.vlm_url) or has_cuda()
    visits = []
    for content_id, video in {video.content_id: video for video in found}.items():
        few = QUERIES_A_FRAME * math.ceil(video.duration_s / LONGEST_MOMENT_S) - captions[content_id]
        wanted = MOST_QUERIES if is_fast else min(few, MOST_QUERIES)
        wanted = wanted if queries_per_video is None else queries_per_video
        for first in range(generated.get(content_id, 0), wanted, QUERIES_A_FRAME):
            visits.append(
                (first + captions[content_id], video, range(first, min(first + QUERIES_A_FRAME, wanted)))
            )
    return [(video, turns) for _, video, turns in sorted(visits, key=lambda visit: visit[0])]


def _spread_out(number: int) -> float:
    """Shares of a video that cover it evenly however many are taken, starting from its middle."""
    return float((0.5 + number * (np.sqrt(5) - 1) / 2) % 1)
