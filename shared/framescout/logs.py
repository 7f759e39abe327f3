"""The server's log: lines for a person, or JSON for a collector."""

import json
import logging
import re
from datetime import UTC, datetime

from framescout.calls import request_id
from framescout.settings import Settings

CALLS_LOGGER = "framescout.calls"


def configure_logging(settings: Settings) -> None:
    """Give uvicorn `log_config=None`, so that its lines come here too."""
    as_json = settings.log_format == "json"
    handler = logging.StreamHandler()
    handler.setFormatter(_Json() if as_json else _Text())
    logging.basicConfig(handlers=[handler], force=True)
    logging.captureWarnings(True)
    for package in ("framescout", "framescout_retrieval"):
        logging.getLogger(package).setLevel(logging.INFO)
    # In a terminal, a line for each call would bury the rest.
    logging.getLogger(CALLS_LOGGER).setLevel(logging.INFO if as_json else logging.WARNING)
    # Given none, DBOS adds a handler with a format of its own.
    logging.getLogger("dbos").addHandler(handler)
    logging.getLogger("dbos").propagate = False


class _Text(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:  # noqa: N802
        # A name or a subtitle can neither start a line of its own nor steer the terminal.
        message = re.sub(r"[\x00-\x1f\x7f-\x9f]", lambda found: repr(found[0])[1:-1], record.message.strip())
        call = f" [{request_id()}]" if request_id() else ""
        return f"{self.formatTime(record, '%H:%M:%S')} {record.levelname}{call} {message}"


class _Json(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname,
            "logger": record.name,
            "message": record.getMessage(),
            "request_id": request_id(),
            "exception": self.formatException(record.exc_info) if record.exc_info else None,
            **getattr(record, "fields", {}),
        }
        return json.dumps({name: value for name, value in line.items() if value is not None})
