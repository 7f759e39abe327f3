"""Starting, showing and cancelling trainings, and clearing away what they leave."""

import time
import unicodedata
import uuid
from collections.abc import Mapping
from pathlib import PurePosixPath
from typing import BinaryIO

import sqlalchemy as sa

from framescout.batching import slices
from framescout.captions import read_captions
from framescout.catalog import tables, texts, trainings, videos
from framescout.errors import ConflictError, InvalidRequestError, NotFoundError
from framescout.file_names import VIDEO_SUFFIXES
from framescout.intake import read_at_most
from framescout.objects import TRAINED, checkpoint_key, indexer_key
from framescout.resources import Resources
from framescout.schemas.training import Training, TrainRequest

MAX_CAPTION_BYTES = 128 * 2**20
_VIDEOS_AT_ONCE = 200


def captions_of(file: BinaryIO, name: str | None) -> dict[str, list[str]]:
    return read_captions(read_at_most(file, MAX_CAPTION_BYTES, "Captions"), name or "captions")


def start(resources: Resources, options: TrainRequest, captions: Mapping[str, list[str]]) -> Training:
    """The captions replace those that their videos had, and stay even if the training fails."""
    with resources.database.reading() as catalog:
        _refuse_a_second(catalog)
        if not videos.select(catalog, videos.IS_INDEXED, limit=1):
            raise ConflictError("No video is indexed yet. Add some, and wait until they are ready.")
        owners = _owners(catalog, list(captions))
    notices = []
    if strays := [name for name in captions if name not in owners]:
        notices.append(
            f"{len(strays)} of {len(captions)} ids name no single video, such as {strays[0][:130]!r}."
        )
        if not owners:
            raise InvalidRequestError(f"{notices[0]} Use the ids or file names that GET /videos shows.")
    sentences: dict[str, list[str]] = {}
    for name, video_id in owners.items():
        sentences.setdefault(video_id, []).extend(captions[name])
    ids = list(sentences)
    for part in slices(len(ids), _VIDEOS_AT_ONCE):
        with resources.database.writing() as catalog:
            found = videos.select(catalog, tables.videos.c.id.in_(ids[part]))
            for video in found:
                texts.replace_captions(catalog, video, sentences[video.id])
            videos.record_changes(catalog, [video.id for video in found])
    with resources.database.writing() as catalog:
        _refuse_a_second(catalog)
        catalog.execute(tables.trainings.delete())
        row: dict[str, object] = {
            "id": uuid.uuid4().hex,
            "options": options.model_dump(),
            "status": "queued",
            "stage": "",
        }
        row |= {"progress": 0, "notices": notices, "report": {}, "created_at": time.time()}
        catalog.execute(tables.trainings.insert().values(row))
    return latest(resources)


def latest(resources: Resources) -> Training:
    with resources.database.reading() as catalog:
        if found := trainings.latest(catalog):
            return found
    raise NotFoundError("Nothing has been trained yet. Run `framescout train`.")


def cancel(resources: Resources) -> None:
    with resources.database.writing() as catalog:
        catalog.execute(
            tables.trainings.update().where(trainings.IS_OWED).values(status="cancelled", stage="")
        )


def remove_leftovers(resources: Resources) -> None:
    """Indexers that were replaced, and the checkpoints of trainings that have ended."""
    keys = resources.objects.keys(TRAINED)  # first, so that a training that starts meanwhile loses nothing
    with resources.database.reading() as catalog:
        owed, serving = trainings.owed(catalog), trainings.serving(catalog).training_id
    needed = {*map(checkpoint_key, owed), *map(indexer_key, [*owed, str(serving)])}
    for key in set(keys) - needed:
        resources.objects.delete(key)


def _refuse_a_second(catalog: sa.Connection) -> None:
    if trainings.owed(catalog):
        raise ConflictError("A training is running. Wait for it, or cancel it with DELETE /train.")


def _owners(catalog: sa.Connection, names: list[str]) -> dict[str, str]:
    """The id for each name that is one, or that is one video's file name, with or without its extension."""
    columns, owners = tables.videos.c, dict[str, str]()
    for part in slices(len(names), 10_000):
        known = sa.select(columns.id).where(videos.IN_LIBRARY, columns.id.in_(names[part]))
        owners |= {video_id: video_id for video_id in catalog.scalars(known)}
    if len(owners) < len(names):
        by_name: dict[str, set[str]] = {}
        for video_id, name in catalog.execute(sa.select(columns.id, columns.name).where(videos.IN_LIBRARY)):
            for alias in {name, PurePosixPath(name).stem}:
                by_name.setdefault(alias, set()).add(video_id)
        for name in set(names) - owners.keys():
            file = PurePosixPath(unicodedata.normalize("NFC", name).replace("\\", "/"))
            stem = file.stem if file.suffix.lower() in VIDEO_SUFFIXES else file.name  # talk.2 is not talk
            if len(found := by_name.get(file.name) or by_name.get(stem, set())) == 1:
                (owners[name],) = found
    return owners
