"""Prometheus metrics. Each process serves its own at /metrics."""

from prometheus_client import Counter, Histogram

FRAMES_EMBEDDED = Counter("framescout_frames_embedded", "Frames sent through the visual encoder")
PASSAGES_EMBEDDED = Counter("framescout_passages_embedded", "Subtitle passages sent through their encoder")
BEAM_SEARCHES = Counter("framescout_beam_searches", "Queries for which the indexer generated SemIDs")
REQUEST_SECONDS = Histogram("framescout_request_seconds", "Time to answer", ["app", "method", "status"])
