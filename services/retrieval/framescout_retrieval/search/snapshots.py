"""A large index as objects, so that a replica starts without reading the whole catalog."""

import json
import logging
import time
import uuid

import faiss
import numpy as np
import safetensors.numpy

from framescout.catalog import trainings
from framescout.catalog.trainings import Serving
from framescout.objects import SNAPSHOTS, Objects
from framescout.resources import Resources
from framescout_retrieval.search.compression import Measure
from framescout_retrieval.search.filters import Column
from framescout_retrieval.search.growing import Growing
from framescout_retrieval.search.index import SearchIndex
from framescout_retrieval.search.table import VectorTable

_CONTENTS = "contents-2.json"  # written last; the number is the format's

logger = logging.getLogger(__name__)


def save(index: SearchIndex, objects: Objects) -> None:
    """Searches wait only while the small parts are copied, since full blocks never change."""
    parts: dict[str, bytes] = {}
    with index.lock:
        folder = f"{SNAPSHOTS}/{index.version:020}-{time.time_ns()}-{uuid.uuid4().hex}"
        columns = index.facets.columns.items()
        contents = {
            "version": index.version,
            "models": index.models,
            "ids": list(index.ids),
            "live": list(index.slot_of.values()),
            "stills": index.stills.values.tolist(),
            "track_ids": list(index.track_ids.items()),
            "facets": {key: [column.slots.values.tolist(), column.values()] for key, column in columns},
            "measures": index.measures,
            "first_removal_at": index.first_removal_at,
        }
        full_blocks = {name: table.blocks[:-1] for name, table in index.tables.items()}
        for name, table in index.tables.items():
            parts |= _changing_parts(name, table)
    try:
        for name, blocks in full_blocks.items():
            for number, block in enumerate(blocks):
                objects.put(f"{folder}/{name}-{number}.faiss", _serialized(block))
        for name, data in parts.items():
            objects.put(f"{folder}/{name}", data)
        objects.put(f"{folder}/{_CONTENTS}", json.dumps(contents).encode())
    except OSError:
        for key in objects.keys(folder):  # or each try would take more of a disk that is full
            objects.delete(key)
        raise
    _remove_before(objects, folder)  # of two for one version, the one with the later name stays


def remove(objects: Objects, up_to_version: int) -> None:
    _remove_before(objects, f"{SNAPSHOTS}/{up_to_version + 1:020}")


def _remove_before(objects: Objects, folder: str) -> None:
    for key in objects.keys(SNAPSHOTS):
        if key < folder:
            objects.delete(key)


def load(resources: Resources, serving: Serving) -> SearchIndex | None:
    """The newest snapshot, if there is one that fits the catalog."""
    objects = resources.objects
    newest = max((key for key in objects.keys(SNAPSHOTS) if key.endswith(_CONTENTS)), default=None)
    if newest is None:
        return None
    try:
        contents = json.loads(objects.get(newest))
        index = SearchIndex(resources, serving.visual_model, serving.subtitle_model)
        if tuple(contents["models"]) != index.models:
            return None
        with resources.database.reading() as catalog:
            is_ahead = contents["version"] > trainings.serving(catalog).version
        if is_ahead:  # the catalog was restored, and would in time reach that version by other changes
            remove(objects, contents["version"])
            return None
        for name, table in index.tables.items():
            _fill(table, objects, newest.removesuffix(_CONTENTS) + name)
    except (OSError, ValueError, RuntimeError, safetensors.SafetensorError) as error:
        logger.warning("The search snapshot cannot be read, so the catalog is read instead: %s", error)
        return None
    index.version, index.ids = contents["version"], contents["ids"]
    index.slot_of = {index.ids[slot]: slot for slot in contents["live"]}
    index.stills.extend(contents["stills"])
    index.track_ids = dict(contents["track_ids"])
    for key, (slots, values) in contents["facets"].items():
        index.facets.columns.setdefault(key, Column()).extend(slots, values)
    index.measures = {name: Measure(*values) for name, values in contents["measures"].items()}
    index.first_removal_at = contents["first_removal_at"]
    return index


def _changing_parts(name: str, table: VectorTable) -> dict[str, bytes]:
    with table.lock:
        arrays = {"slots": table.slots.values, "keys": table.keys.values, "alive": table.alive.values}
        arrays["counts"] = np.array([len(table.blocks), table.compressed is not None])
        parts = {f"{name}.safetensors": safetensors.numpy.save(arrays)}
        if table.blocks:
            parts[f"{name}-{len(table.blocks) - 1}.faiss"] = _serialized(table.blocks[-1])
        if table.compressed:
            parts[f"{name}-compressed.faiss"] = _serialized(table.compressed)
    return parts


def _fill(table: VectorTable, objects: Objects, stem: str) -> None:
    def read(part: object) -> faiss.Index:
        return faiss.deserialize_index(np.frombuffer(objects.get(f"{stem}-{part}.faiss"), np.uint8))

    arrays = safetensors.numpy.load(objects.get(f"{stem}.safetensors"))
    table.slots, table.keys, table.alive = (Growing(arrays[name]) for name in ("slots", "keys", "alive"))
    table.live_rows = int(arrays["alive"].sum())
    blocks, is_compressed = arrays["counts"]
    table.compressed = read("compressed") if is_compressed else None  # type: ignore[assignment]
    table.blocks = [read(number) for number in range(blocks)]


def _serialized(index: faiss.Index) -> bytes:
    return faiss.serialize_index(index).tobytes()
