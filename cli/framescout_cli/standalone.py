"""The keyframes service inside the command itself, for a question about a file when no server runs."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import httpx
import platformdirs

from framescout import AsyncClient, intake
from framescout.catalog import videos
from framescout.resources import Resources
from framescout_cli.opening import apart, read_settings
from framescout_keyframes.app import create_app
from framescout_keyframes.one_offs import register_one_off

KEPT_S = 30 * 24 * 3600  # a file's frame vectors stay this long, so that further questions are quick


@contextmanager
def alone_with(file: Path, subtitles: Path | None, language: str | None) -> Iterator[tuple[AsyncClient, str]]:
    """A client that needs no socket, and the id under which it knows the file. Nothing is copied."""
    file, folder = file.resolve(), platformdirs.user_cache_path("framescout") / "standalone"
    cues = None
    if subtitles:
        with subtitles.open("rb") as data:
            cues = intake.cues_of(data, subtitles.name)
    settings = apart(read_settings(sources=[str(file.parent)]), folder)
    with closing(Resources(settings)) as resources:
        arrival = intake.from_source(resources, file.name, cues, language, sidecars=False)
        video = register_one_off(resources, arrival, KEPT_S)
        with resources.database.writing() as catalog:
            videos.delete_expired(catalog)
        app = create_app(resources, httpx.AsyncBaseTransport())  # there is no library to search
        yield AsyncClient("http://localhost", transport=httpx.ASGITransport(app)), video.id
