"""What the server and the command both need to know of file names."""

import unicodedata
from pathlib import PurePosixPath

VIDEO_SUFFIXES = (
    *(".3g2", ".3gp", ".asf", ".avi", ".divx", ".dv", ".flv", ".m2t", ".m2ts", ".m4v", ".mkv", ".mov"),
    *(".mp4", ".mpeg", ".mpg", ".mts", ".mxf", ".ogv", ".qt", ".ts", ".vob", ".webm", ".wmv"),
)


def shown_name(name: str) -> str:
    """For showing only; it never becomes a path."""
    base = unicodedata.normalize("NFC", PurePosixPath(name.replace("\\", "/")).name)
    return "".join(c for c in base if unicodedata.category(c) not in ("Cc", "Cs"))[-255:] or "video"
