"""Uploads that no video owns: those on their way in, and those that are to be removed."""

import logging
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import sqlalchemy as sa

from framescout.catalog import tables
from framescout.errors import UnavailableError
from framescout.failures import OUTAGES
from framescout.resources import Resources

_RENEWALS_PER_LEASE = 4

logger = logging.getLogger(__name__)


@contextmanager
def leased_key(resources: Resources) -> Iterator[str]:
    """A key whose file is safe from clean-up while this process lives, and not for long after."""
    key, loose, done = uuid.uuid4().hex, tables.loose_uploads, threading.Event()
    interval_s = resources.settings.takeover_after_s

    def write(statement: sa.Insert | sa.Update) -> None:
        with resources.database.writing() as catalog:
            catalog.execute(statement.values(remove_after=time.time() + _RENEWALS_PER_LEASE * interval_s))

    def renew() -> None:
        while not done.wait(interval_s):
            with suppress(*OUTAGES):
                write(loose.update().where(_is_leased(key)))

    write(loose.insert().values(key=key))
    threading.Thread(target=renew, daemon=True).start()
    try:
        yield key
    finally:
        done.set()
        remove_loose_uploads(resources, also=key)


def _is_leased(key: str) -> sa.ColumnElement[bool]:
    return (tables.loose_uploads.c.key == key) & (tables.loose_uploads.c.remove_after > 0)


def keep(catalog: sa.Connection, key: str) -> None:
    """End the lease, because a video now owns the file."""
    if not catalog.execute(tables.loose_uploads.delete().where(_is_leased(key))).rowcount:
        raise UnavailableError("The server stalled for so long that the upload was cleared. Send it again.")


def remove_loose_uploads(resources: Resources, also: str | None = None) -> None:
    """Remove the files of deleted videos, of refused ones, and of uploads that a crash cut off."""
    loose = tables.loose_uploads
    due = (loose.c.remove_after <= time.time()) | (loose.c.key == also)
    with resources.database.reading() as catalog:
        rows = catalog.execute(sa.select(loose.c.key, loose.c.remove_after).where(due)).all()
    for key, remove_after in rows:
        # A lease is ended first, in case its holder was only slow. The others need no write, on a full disk.
        if remove_after and key != also:
            with resources.database.writing() as catalog:
                unrenewed = (loose.c.key == key) & (loose.c.remove_after == remove_after)
                if not catalog.execute(loose.update().where(unrenewed).values(remove_after=0)).rowcount:
                    continue
        try:
            resources.storage.delete_upload(key)
        except OSError as error:
            logger.warning("The upload %s cannot be removed, and will be tried again: %s", key, error)
            continue
        with resources.database.writing() as catalog:
            catalog.execute(loose.delete().where(loose.c.key == key))
