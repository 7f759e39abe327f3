"""The Python client. It imports nothing heavier than httpx and pydantic.

Each call is written once, as a generator of the requests that it needs. `Client` and `AsyncClient` send them.
"""

from framescout.client.clients import AsyncClient, Client

__all__ = ["AsyncClient", "Client"]
