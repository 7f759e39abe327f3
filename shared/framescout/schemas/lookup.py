"""/lookup."""

from pydantic import BaseModel

from framescout.schemas.videos import Video


class Lookup(BaseModel):
    videos: list[Video]
    """The library's videos that have these bytes."""
    source: str | None
    """The key under which the server can read them where they lie."""
