"""The keyframes service's routes."""

import secrets
import time
from typing import Annotated

from fastapi import FastAPI, Query, Request, Response
from fastapi.concurrency import run_in_threadpool

from framescout import intake
from framescout.catalog import videos
from framescout.catalog.records import VideoRecord
from framescout.errors import InvalidRequestError
from framescout.footage import Footage
from framescout.resources import Resources
from framescout.schemas.keyframes import KeyframeRequest, KeyframeResponse
from framescout.web.apps import new_app
from framescout.web.bodies import Body, documented, read_body
from framescout_keyframes.finder import Finder


def create_app(resources: Resources) -> FastAPI:
    app = new_app("keyframes", resources.settings)
    finder = Finder(resources)

    @app.post("/keyframes", openapi_extra=documented(KeyframeRequest, "file", "subtitles"))
    async def keyframes(request: Request) -> KeyframeResponse:
        async with read_body(request, KeyframeRequest, "file", "subtitles") as body:
            return await run_in_threadpool(lambda: finder.find(_video_of(resources, body), body.fields))

    @app.get("/videos/{video_id}/frames/{frame_index}.jpg", response_class=Response)
    def frame(
        video_id: str, frame_index: int, max_side: Annotated[int | None, Query(ge=16, le=8192)] = None
    ) -> Response:
        jpeg = Footage(resources, _known_video(resources, video_id)).jpeg(frame_index, max_side)
        return Response(jpeg, media_type="image/jpeg")

    return app


def _known_video(resources: Resources, video_id: str) -> VideoRecord:
    with resources.database.reading() as catalog:
        return videos.get(catalog, video_id, one_offs=True)


def _video_of(resources: Resources, body: Body[KeyframeRequest]) -> VideoRecord:
    fields, file = body.fields, body.files.get("file")
    if fields.video_id and not body.files and not fields.language:
        return _known_video(resources, fields.video_id)
    if fields.video_id or not file:
        raise InvalidRequestError(
            "Send either a `video_id`, or a `file` with its `subtitles` and `language`."
        )
    with (
        intake.uploaded(resources, file.file, file.filename, body.cues(), fields.language) as arrival,
        resources.database.writing() as catalog,
    ):
        # No library id has a tilde. The video stays a while, because the reply links to its frames.
        expires_at = time.time() + resources.settings.one_off_ttl_s
        return intake.register(catalog, arrival, f"~{secrets.token_hex(16)}", expires_at=expires_at)
