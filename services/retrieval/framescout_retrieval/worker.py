"""A worker: it runs the jobs that retrieval queues, and answers only probes."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import FastAPI
from fastapi.concurrency import run_in_threadpool

from framescout.resources import Resources
from framescout.web.apps import new_app
from framescout_retrieval.ingest.jobs import Jobs


def create_app(resources: Resources) -> FastAPI:
    jobs = Jobs(resources)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        await run_in_threadpool(jobs.start)
        yield
        await run_in_threadpool(jobs.stop)

    return new_app("worker", resources.settings, lifespan)
