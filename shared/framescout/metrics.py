"""Prometheus metrics. Each process serves its own at /metrics."""

from prometheus_client import Counter, Gauge, Histogram
from prometheus_client.context_managers import Timer

_BUCKETS_S = (0.001, 0.005, 0.025, 0.1, 0.25, 0.5, 1, 2.5, 10, 30, 120, 600)

FRAMES_EMBEDDED = Counter("framescout_frames_embedded", "Frames sent through the visual encoder")
PASSAGES_EMBEDDED = Counter("framescout_passages_embedded", "Subtitle passages sent through their encoder")
BEAM_SEARCHES = Counter("framescout_beam_searches", "Queries for which the indexer generated SemIDs")
CALLS_ABANDONED = Counter("framescout_calls_abandoned", "Calls whose caller hung up", ["app"])
QUEUE_DEPTH = Gauge("framescout_queue_depth", "Calls or jobs that are waiting or running", ["queue"])
REQUEST_SECONDS = Histogram(
    "framescout_request_seconds", "Time to answer", ["app", "method", "status"], buckets=_BUCKETS_S
)
_STAGE_SECONDS = Histogram("framescout_stage_seconds", "Time by stage of work", ["stage"], buckets=_BUCKETS_S)
_CACHE_HITS = Counter("framescout_cache_hits", "Lookups that a cache answered", ["cache"])
_CACHE_MISSES = Counter("framescout_cache_misses", "Lookups that a cache could not answer", ["cache"])


def timed(stage: str) -> Timer:
    """Times a `with` block, or each call of the function that it decorates."""
    return _STAGE_SECONDS.labels(stage).time()


def count_lookup(cache: str, *, hit: bool) -> None:
    _CACHE_HITS.labels(cache).inc(hit)
    _CACHE_MISSES.labels(cache).inc(not hit)
