"""Asks a server sentences whose videos are known, and finds where those videos rank."""

import statistics
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from framescout import Client
from framescout.errors import FramescoutError, InvalidRequestError
from framescout_cli.adding import Sender
from framescout_cli.files import VideoFolder

CANDIDATES = 256
RECALL_AT = (1, 5, 10)
_PAGE = 1000


def measure_search(
    client: Client,
    pairs: Iterable[tuple[str, str]],
    *,
    index: Any = "auto",
    candidates: int | None = None,
    beams: int | None = None,
    among: Sequence[str] | None = None,
) -> dict[str, Any]:
    """Score (video id, sentence) pairs. Recalls are in per cent; times are of a call for ten results."""
    # The first stage gets a fixed size, so that a longer page of results shows the same candidates.
    candidates = candidates or (None if beams else CANDIDATES)
    only = None if among is None else {"id": list(among)}
    search = partial(client.search, index=index, candidates=candidates, beams=beams, filter=only)
    ranks, counts, seconds, ran = [], [], [], set()
    for video_id, sentence in pairs:
        started = time.perf_counter()
        reply = search(sentence, k=max(RECALL_AT))
        seconds.append(time.perf_counter() - started)
        counts.append(reply.stats.candidates)
        ran.add(reply.stats.index)
        found, asked = [result.video_id for result in reply.results], max(RECALL_AT)
        while video_id not in found and len(found) == asked:
            found += [result.video_id for result in search(sentence, k=_PAGE, offset=asked).results]
            asked += _PAGE
        if video_id in found:
            ranks.append(found.index(video_id) + 1)

    def per_cent(hits: int) -> float:
        return round(100 * hits / len(seconds), 1)

    return {
        "index": f"auto ({', '.join(sorted(ran))})" if index == "auto" else index,
        "asked_for": f"{beams} beams" if beams else candidates,
        **{f"R@{k}": per_cent(sum(rank <= k for rank in ranks)) for k in RECALL_AT},
        "stage_1": per_cent(len(ranks)),
        "candidates": round(statistics.mean(counts), 1),
        "queries": len(seconds),
        "median_s": round(statistics.median(seconds), 4),
    }


def settings(indexes: Sequence[str], candidates: Sequence[int] | None, beams: int | None) -> list[Any]:
    """The options of each run of `measure_search`."""
    if beams and "semid" not in indexes:
        raise InvalidRequestError("--beams goes with --index semid.")
    sizes: list[dict[str, int | None]] = [{"candidates": count} for count in candidates or [CANDIDATES]]
    by_beams = [{"beams": beams}, *(sizes if candidates else [])]
    return [
        {"index": index, **size}
        for index in indexes
        for size in (by_beams if beams and index == "semid" else sizes)
    ]


def sentences_by_file(
    captions: Mapping[str, Sequence[str]], folder: VideoFolder
) -> tuple[list[tuple[Path, str]], list[str]]:
    """Each sentence with the file that its id names, and the ids that name none."""
    files = {video_id: folder.find(video_id) for video_id in captions}
    pairs = [(file, sentence) for video_id, file in files.items() if file for sentence in captions[video_id]]
    missing = [video_id for video_id, file in files.items() if not file]
    if not pairs:
        raise InvalidRequestError(
            f"No id of the captions, such as {missing[0]!r}, names a video in {folder.path}."
        )
    return pairs, missing


@contextmanager
def in_library(client: Client, files: Sequence[Path], *, keep: bool) -> Iterator[dict[Path, str]]:
    """The files' ids, once they can be searched. Those that were new are deleted afterwards, unless kept."""
    sender = Sender(client)
    try:
        added = sender.add_all(files, wait=True)
        if failed := len(files) - len(added):
            raise FramescoutError(f"{failed} of the videos could not be indexed. Mend or remove them.")
        yield {file: client.wait(added[str(file)].id, transcript=True).id for file in files}
    finally:
        for video_id in () if keep else sender.new_ids:
            client.delete(video_id)
