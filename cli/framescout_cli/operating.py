"""An operator's commands. They read the server's own settings, and call no server."""

import os
import shutil
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import IO, TYPE_CHECKING, Annotated

from typer import Argument

from framescout.errors import ConflictError, InvalidRequestError
from framescout_cli.options import DataDir
from framescout_cli.terminal import warn

if TYPE_CHECKING:
    from framescout.backups import Summary


def migrate(data_dir: DataDir = None) -> None:
    """Bring the database's tables up to this release."""
    from framescout.catalog.database import Database
    from framescout_cli.opening import read_settings
    from framescout_retrieval.ingest import engine

    settings = read_settings(data_dir=data_dir)
    Database(settings).close()
    engine.migrate(settings)
    warn("The database is up to date.")


def prefetch() -> None:
    """Download and convert every model that the settings name, for a start with no network."""
    from framescout_cli.opening import read_settings
    from framescout_cli.prefetching import prefetch_models

    for name in prefetch_models(read_settings()):
        warn(f"Ready: {name}")


def backup(
    file: Annotated[Path, Argument(help="The ZIP file to write, or - for standard output.")],
    data_dir: DataDir = None,
) -> None:
    """Save the whole library. The server may keep running."""
    from framescout.backups import back_up
    from framescout_cli.opening import read_settings

    settings = read_settings(data_dir=data_dir)
    if str(file) == "-":
        if sys.stdout.isatty():
            raise InvalidRequestError("A backup is not for a terminal. Send it to a file or a pipe.")
        return _report("Saved", back_up(settings, sys.stdout.buffer))
    if file.exists():
        raise ConflictError(f"{file} exists already. Name a new file.")
    # Under its own name there is only ever a whole backup.
    with tempfile.TemporaryDirectory(dir=file.parent) as folder:
        draft = Path(folder, file.name)
        with draft.open("wb") as out:
            summary = back_up(settings, out)
            out.flush()
            os.fsync(out.fileno())
        draft.rename(file)
    return _report("Saved", summary)


def restore(
    file: Annotated[Path, Argument(help="What `backup` wrote, or - for standard input.")],
    data_dir: DataDir = None,
) -> None:
    """Fill an empty library from a backup."""
    from framescout import backups
    from framescout_cli.opening import read_settings, sole_owner

    settings = read_settings(data_dir=data_dir)
    data: IO[bytes]
    with ExitStack() as stack:
        if str(file) == "-":
            settings.data_dir.mkdir(parents=True, exist_ok=True)
            # A ZIP file is read from its end.
            data = stack.enter_context(tempfile.TemporaryFile(dir=settings.data_dir))
            shutil.copyfileobj(sys.stdin.buffer, data)
        else:
            data = stack.enter_context(file.open("rb"))
        stack.enter_context(sole_owner(settings))
        _report("Restored", backups.restore(settings, data))


def _report(done: str, summary: "Summary") -> None:
    warn(f"{done} the library. Videos: {summary.videos}")
    if summary.lost_uploads:
        raise ConflictError(
            f"These uploads were missing at the backup: {', '.join(summary.lost_uploads)}. "
            "All the rest is there. Delete their videos, and add them again."
        )
