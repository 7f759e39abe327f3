"""A change of models: the library is indexed again beside the old vectors, and search switches at the end."""

import logging
import uuid
from typing import Any

import sqlalchemy as sa

from framescout.catalog import moments, tables, trainings, videos
from framescout.resources import Resources

_VIDEOS = tables.videos.c

logger = logging.getLogger(__name__)


def queued(wanted: bool) -> dict[str, Any]:
    """A new job id also calls off any job that is running on the video."""
    return {"status": "queued", "progress": 0, "error": None, "job_id": uuid.uuid4().hex} if wanted else {}


def begin(resources: Resources) -> None:
    """Queue whatever was indexed with other models than the settings name. Its old vectors are kept."""
    settings = resources.settings
    with resources.database.writing() as catalog:
        wanted = {"visual_model": settings.visual_model, "subtitle_model": settings.subtitle_model}
        catalog.execute(
            tables.library.update().where(tables.library.c.visual_model.is_(None)).values(**wanted)
        )
        is_outdated = (_VIDEOS.visual_model != settings.visual_model) | (
            _VIDEOS.subtitle_model != settings.subtitle_model
        )
        job = queued(True)
        job["job_id"] = sa.literal(job["job_id"]) + _VIDEOS.id
        catalog.execute(
            tables.videos.update()
            .where(_VIDEOS.status == "ready", is_outdated, videos.HAS_FILE | videos.HAS_WORDS)
            .values(job)
        )
    switch_if_ready(resources)


def switch_if_ready(resources: Resources) -> None:
    """Once no video that search holds is still waiting for the new models."""
    visual, sentences = resources.settings.visual_model, resources.settings.subtitle_model
    with resources.database.reading() as catalog:
        if trainings.serving(catalog).models == (visual, sentences):
            return
    with resources.database.writing() as catalog:
        serving = trainings.serving(catalog)
        is_outdated = (_VIDEOS.visual_model != visual) | (_VIDEOS.subtitle_model != sentences)
        # Imported vectors cannot be made again here, so the switch waits for the user to import new ones.
        is_lacking = videos.IS_INDEXED & ~moments.exist(_VIDEOS.content_id, visual)
        is_awaited = (is_outdated & _VIDEOS.job_id.is_not(None)) | is_lacking
        if awaited := videos.select(catalog, is_awaited, limit=1):
            if awaited[0].job_id is None:
                logger.warning(
                    "Search stays on %s, since %s has no vectors of %s. Index it, import them, or delete it.",
                    *(serving.visual_model, awaited[0].id, visual),
                )
            return
        values = {"visual_model": visual, "subtitle_model": sentences}
        retired = {} if serving.visual_model == visual else {"training_id": None}
        catalog.execute(tables.library.update().values(values | retired))
        logger.info("Search switches to %s and %s", visual, sentences)
