"""Framescout finds the video, then finds the frames."""

from framescout.client import AsyncClient, Client
from framescout.errors import FramescoutError

__all__ = ["AsyncClient", "Client", "FramescoutError"]
