"""Framescout finds the video, then finds the frames."""

from framescout.client import Client
from framescout.errors import FramescoutError

__all__ = ["Client", "FramescoutError"]
