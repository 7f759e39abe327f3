"""Tells a client whether a file need be uploaded at all."""

from contextlib import suppress
from pathlib import PurePosixPath
from typing import Annotated

from fastapi import FastAPI, Query

from framescout.catalog import tables, videos
from framescout.catalog.database import Database
from framescout.errors import InvalidRequestError, UnavailableError
from framescout.fingerprints import content_id_of
from framescout.schemas.lookup import Lookup
from framescout.settings import Settings
from framescout.storage import Storage
from framescout.web.links import Links

_DEEPEST_KEY = 32


def add_lookup(app: FastAPI, settings: Settings, database: Database, storage: Storage) -> None:
    links = Links(settings)

    @app.get("/lookup")
    def lookup(
        sha256: Annotated[str, Query(pattern="^[0-9a-f]{64}$")],
        size_bytes: Annotated[int, Query(ge=0)],
        path: Annotated[str, Query(max_length=4096)] = "",
    ) -> Lookup:
        """Whether the library or a source has a file that lies at `path` on the caller's machine."""
        with database.reading() as catalog:
            twins = videos.select(catalog, videos.IN_LIBRARY, tables.videos.c.content_id == sha256)
        known = [twin.source for twin in twins if twin.source]

        def holds_it(key: str) -> bool:
            # There may be no sources, or one may be away; the file can still be uploaded.
            with suppress(InvalidRequestError, UnavailableError, OSError):
                if (file := storage.find_source(key)) and file.size == size_bytes:
                    if key in known:
                        return True
                    with file.open() as data:
                        return content_id_of(data) == sha256
            return False

        # The server may see the same share under another name, so every tail of the path is tried.
        parts = PurePosixPath(path.lstrip("/")).parts[-_DEEPEST_KEY:]
        # A copy elsewhere on the share must not draw a video away from where it still lies.
        namesakes = [key for key in known if PurePosixPath(key).parts[-1:] == parts[-1:]]
        keys = namesakes + ["/".join(parts[first:]) for first in range(len(parts))] + known
        return Lookup(videos=[links.video(twin) for twin in twins], source=next(filter(holds_it, keys), None))
