"""The retrieval service's routes."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Annotated

from fastapi import FastAPI, Query, Request
from fastapi.concurrency import run_in_threadpool

from framescout import intake
from framescout.errors import InvalidRequestError, UnavailableError
from framescout.resources import Resources
from framescout.schemas.search import SearchRequest, SearchResponse
from framescout.schemas.training import Training, TrainRequest
from framescout.schemas.videos import (
    ImportReport,
    NewVectors,
    NewVideo,
    Status,
    Video,
    VideoChange,
    VideoPage,
)
from framescout.web.apps import new_app
from framescout.web.bodies import Body, documented, read_body
from framescout_retrieval import importing
from framescout_retrieval.ingest import switching
from framescout_retrieval.ingest.jobs import Jobs
from framescout_retrieval.library import Library
from framescout_retrieval.search.keeper import Keeper
from framescout_retrieval.search.searcher import Searcher
from framescout_retrieval.training import requests

logger = logging.getLogger(__name__)


def create_app(resources: Resources) -> FastAPI:
    jobs = Jobs(resources)
    library, keeper, show = Library(resources, jobs), Keeper(resources), resources.links.video
    searcher = Searcher(resources, keeper)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        await run_in_threadpool(switching.begin, resources)
        await run_in_threadpool(keeper.start)
        await run_in_threadpool(jobs.start)
        housekeeping = asyncio.create_task(_keep_house(library, resources.settings.retry_interval_s))
        yield
        housekeeping.cancel()
        keeper.stop()
        await run_in_threadpool(jobs.stop)

    async def is_caught_up(_: Request) -> None:
        if not keeper.has_caught_up:
            raise UnavailableError("Search has not caught up with the catalog. The log says what it lacks.")

    app = new_app("retrieval", resources.settings, lifespan, [is_caught_up])

    def add(body: Body[NewVideo]) -> Video:
        fields, file, cues = body.fields, body.files.get("file"), body.cues(body.fields.subtitle_offset_s)
        if file and not fields.source:
            with intake.uploaded(resources, file.file, file.filename, cues, fields.language) as arrival:
                return show(library.add(arrival, fields.id, fields.metadata, fields.index))
        if fields.source and not file:
            arrival = intake.from_source(
                resources, fields.source, cues, fields.language, sidecars=fields.sidecars
            )
            return show(library.add(arrival, fields.id, fields.metadata, fields.index))
        raise InvalidRequestError("Send either a `file` or a `source`.")

    def change(video_id: str, body: Body[VideoChange]) -> Video:
        return show(library.change(video_id, body.fields, body.cues(body.fields.subtitle_offset_s)))

    @app.post("/videos", status_code=202, openapi_extra=documented(NewVideo, "file", "subtitles"))
    async def add_video(request: Request) -> Video:
        async with read_body(request, NewVideo, "file", "subtitles") as body:
            return await run_in_threadpool(add, body)

    @app.get("/videos")
    def list_videos(
        status: Status | None = None,
        limit: Annotated[int, Query(ge=1, le=1000)] = 100,
        offset: Annotated[int, Query(ge=0, le=2**40)] = 0,
    ) -> VideoPage:
        return library.page(status, limit, offset)

    @app.get("/videos/{video_id}")
    def get_video(video_id: str) -> Video:
        return show(library.get(video_id))

    @app.patch("/videos/{video_id}", openapi_extra=documented(VideoChange, "subtitles"))
    async def change_video(video_id: str, request: Request) -> Video:
        async with read_body(request, VideoChange, "subtitles") as body:
            return await run_in_threadpool(change, video_id, body)

    @app.delete("/videos/{video_id}", status_code=204)
    def delete_video(video_id: str) -> None:
        library.delete(video_id)

    @app.post("/search", openapi_extra=documented(SearchRequest, "image"))
    async def search(request: Request) -> SearchResponse:
        async with read_body(request, SearchRequest, "image") as body:
            image = body.files.get("image")
            return await run_in_threadpool(searcher.search, body.fields, image.file if image else None)

    def take_vectors(body: Body[NewVectors]) -> ImportReport:
        if "file" not in body.files:
            raise InvalidRequestError("Send the .npz as `file` (curl -F file=@vectors.npz).")
        report = importing.import_vectors(resources, body.files["file"].file, body.fields.model)
        jobs.catch_up()  # for the videos that were only stored
        return report

    @app.post("/vectors", openapi_extra=documented(NewVectors, "file", needs_file=True))
    async def import_vectors(request: Request) -> ImportReport:
        async with read_body(request, NewVectors, "file") as body:
            return await run_in_threadpool(take_vectors, body)

    def start_training(body: Body[TrainRequest]) -> Training:
        part = body.files.get("captions")
        training = requests.start(
            resources, body.fields, requests.captions_of(part.file, part.filename) if part else {}
        )
        jobs.enqueue_training(training.id)
        return training

    @app.post("/train", status_code=202, openapi_extra=documented(TrainRequest, "captions"))
    async def train(request: Request) -> Training:
        async with read_body(request, TrainRequest, "captions") as body:
            return await run_in_threadpool(start_training, body)

    @app.get("/train")
    def get_training() -> Training:
        training = requests.latest(resources)
        if training.status == "done":
            keeper.refresh()  # so that whoever sees it done is served by it
        return training

    @app.delete("/train", status_code=204)
    def cancel_training() -> None:
        requests.cancel(resources)

    return app


async def _keep_house(library: Library, interval_s: float) -> None:
    while True:
        try:
            await run_in_threadpool(library.keep_house)
        except Exception:
            logger.exception("Housekeeping failed, and will be tried again")
        await asyncio.sleep(interval_s)
