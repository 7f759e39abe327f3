"""The keyframes service's routes."""

import time

import httpx
from fastapi import FastAPI, Request, Response
from fastapi.concurrency import run_in_threadpool

from framescout import intake
from framescout.catalog import videos
from framescout.catalog.records import VideoRecord
from framescout.errors import InvalidRequestError
from framescout.footage import Footage
from framescout.resources import Resources
from framescout.schemas.ask import AskRequest, AskResponse
from framescout.schemas.keyframes import KeyframeRequest, KeyframeResponse, MaxSide
from framescout.web.apps import new_app
from framescout.web.bodies import Body, documented, read_body
from framescout_keyframes.asking.answerer import Answerer
from framescout_keyframes.asking.library import search_library
from framescout_keyframes.finder import Finder
from framescout_keyframes.one_offs import register_one_off


def create_app(resources: Resources, retrieval: httpx.AsyncBaseTransport) -> FastAPI:
    """`retrieval` carries the search that a question to the whole library starts with."""
    app = new_app("keyframes", resources.settings)
    finder = Finder(resources)
    answerer = Answerer(resources, finder)

    @app.post("/keyframes", openapi_extra=documented(KeyframeRequest, "file", "subtitles"))
    async def keyframes(request: Request) -> KeyframeResponse:
        async with read_body(request, KeyframeRequest, "file", "subtitles") as body:
            return await run_in_threadpool(lambda: finder.find(_video_of(resources, body), body.fields))

    @app.post("/ask", openapi_extra=documented(AskRequest, "file", "subtitles"))
    async def ask(request: Request) -> AskResponse:
        async with read_body(request, AskRequest, "file", "subtitles") as body:
            fields, started = body.fields, time.perf_counter()
            is_about_one = bool(fields.video_id is not None or body.files)
            _check_scope(fields, is_about_one)
            if is_about_one:
                return await run_in_threadpool(
                    lambda: answerer.about_video(_video_of(resources, body), fields, started)
                )
            found = await search_library(retrieval, fields, request.headers.get("authorization"))
            return await run_in_threadpool(answerer.about_results, found, fields, started)

    @app.get("/videos/{video_id}/frames/{frame_index}.jpg", response_class=Response)
    def frame(video_id: str, frame_index: int, max_side: MaxSide | None = None) -> Response:
        jpeg = Footage(resources, _known_video(resources, video_id)).jpeg(frame_index, max_side)
        return Response(jpeg, media_type="image/jpeg")

    return app


def _check_scope(fields: AskRequest, is_about_one: bool) -> None:
    given = fields.model_dump(exclude_defaults=True).keys()
    if is_about_one and (names := given & {"filter", "videos"}):
        raise InvalidRequestError(
            f"`{min(names)}` is for a question to the whole library. Leave out the video."
        )
    if not is_about_one and (names := given & {"start_s", "end_s", "curves", "language"}):
        raise InvalidRequestError(f"`{min(names)}` is for a question about one video. Send its `video_id`.")


def _known_video(resources: Resources, video_id: str) -> VideoRecord:
    with resources.database.reading() as catalog:
        return videos.get(catalog, video_id, one_offs=True)


def _video_of(resources: Resources, body: Body[KeyframeRequest] | Body[AskRequest]) -> VideoRecord:
    fields, file = body.fields, body.files.get("file")
    if fields.video_id and not body.files and not fields.language:
        return _known_video(resources, fields.video_id)
    if fields.video_id or not file:
        raise InvalidRequestError(
            "Send either a `video_id`, or a `file` with its `subtitles` and `language`."
        )
    with intake.uploaded(resources, file.file, file.filename, body.cues(), fields.language) as arrival:
        return register_one_off(resources, arrival, resources.settings.one_off_ttl_s)
