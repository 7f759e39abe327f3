"""A change of models: the library is indexed again beside the old vectors, and search switches at the end."""

import logging
import uuid
from typing import Any

import sqlalchemy as sa

from framescout.catalog import moments, tables, trainings, videos
from framescout.catalog.trainings import Serving
from framescout.resources import Resources

_VIDEOS = tables.videos.c

logger = logging.getLogger(__name__)


def queued(wanted: bool) -> dict[str, Any]:
    """A new job id also calls off any job that is running on the video."""
    return {"status": "queued", "progress": 0, "error": None, "job_id": uuid.uuid4().hex} if wanted else {}


def begin(resources: Resources) -> None:
    """Queue whatever was indexed with other models than the settings name. Its old vectors are kept."""
    visual, sentences = resources.settings.visual_model, resources.settings.subtitle_model
    library, job = tables.library, queued(True)
    job["job_id"] = sa.literal(job["job_id"]) + _VIDEOS.id
    is_due = _is_outdated(visual, sentences) & (videos.HAS_FILE | videos.HAS_WORDS)
    with resources.database.writing() as catalog:
        catalog.execute(library.update().values(wanted_visual_model=visual, wanted_subtitle_model=sentences))
        first_start = library.update().where(library.c.visual_model.is_(None))
        catalog.execute(first_start.values(visual_model=visual, subtitle_model=sentences))
        catalog.execute(tables.videos.update().where(_VIDEOS.status == "ready", is_due).values(job))
    switch_if_ready(resources)


def switch_if_ready(resources: Resources) -> None:
    """Once no video that search holds is still waiting for the new models."""
    with resources.database.reading() as catalog:
        serving = trainings.serving(catalog)
        if serving.models == serving.wanted_models or _is_awaited(catalog, serving):
            return
    with resources.database.writing() as catalog:
        if _is_awaited(catalog, serving := trainings.serving(catalog)):
            return
        visual, sentences = serving.wanted_models
        retired = {} if serving.visual_model == visual else {"training_id": None}
        catalog.execute(
            tables.library.update().values(visual_model=visual, subtitle_model=sentences, **retired)
        )
    logger.info("Search switches to %s and %s", visual, sentences)


def _is_awaited(catalog: sa.Connection, serving: Serving) -> bool:
    # The jobs first: an index finds them, while the second question reads every video.
    if catalog.scalar(
        sa.select(sa.exists().where(_VIDEOS.job_id > "", _is_outdated(*serving.wanted_models)))
    ):
        return True
    is_lacking = videos.IS_INDEXED & ~moments.exist(_VIDEOS.content_id, serving.wanted_visual_model)
    if lacking := catalog.scalar(sa.select(_VIDEOS.id).where(is_lacking).limit(1)):
        logger.warning(
            "Search stays on %s, since %s has no vectors of %s. Index it, import them, or delete it.",
            *(serving.visual_model, lacking, serving.wanted_visual_model),
        )
    return lacking is not None


def _is_outdated(visual: str, sentences: str) -> sa.ColumnElement[bool]:
    return (_VIDEOS.visual_model != visual) | (_VIDEOS.subtitle_model != sentences)
