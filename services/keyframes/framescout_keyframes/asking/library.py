"""Which videos a question to the whole library is about."""

from collections.abc import Sequence

import httpx

from framescout.calls import request_id_header
from framescout.client.steps import checked
from framescout.errors import UnavailableError
from framescout.schemas.ask import AskRequest
from framescout.schemas.search import SearchResponse, SearchResult


async def search_library(
    retrieval: httpx.AsyncBaseTransport, fields: AskRequest, authorization: str | None
) -> list[SearchResult]:
    """The search is made with the caller's own key."""
    body = {"k": fields.videos} | fields.model_dump(
        mode="json", include={"query", "filter"}, exclude_none=True
    )
    headers = request_id_header() | ({"authorization": authorization} if authorization else {})
    # Never closed, since that would close the transport, which it only borrows.
    http = httpx.AsyncClient(transport=retrieval, timeout=httpx.Timeout(None, connect=5))
    try:
        reply = await http.post(
            "http://localhost/search", json=body, headers=httpx.Headers(headers, encoding="latin-1")
        )
    except httpx.TransportError as error:
        raise UnavailableError(
            "The retrieval service does not answer. Check FRAMESCOUT_RETRIEVAL_URL, or send a `video_id`."
        ) from error
    return SearchResponse.model_validate_json(checked(reply)).results


def frames_for_best(scores: Sequence[float], k: int) -> int:
    """The first score's share of k frames, dealt as seats are to parties: a poor match gets none."""
    quotients = [
        (-max(score, 1e-9) / n, place) for place, score in enumerate(scores) for n in range(1, k + 1)
    ]
    return max(1, sum(place == 0 for _, place in sorted(quotients)[:k]))
