"""Videos that are asked about without joining the library."""

import secrets
import time

from framescout import intake
from framescout.catalog.records import VideoRecord
from framescout.resources import Resources


def register_one_off(resources: Resources, arrival: intake.Arrival, kept_s: float) -> VideoRecord:
    """It stays a while, because a reply links to its frames. No library id has a tilde."""
    with resources.database.writing() as catalog:
        return intake.register(catalog, arrival, f"~{secrets.token_hex(16)}", expires_at=time.time() + kept_s)
