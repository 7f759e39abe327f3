"""`framescout mcp`."""

from framescout_cli.options import Url


def mcp(url: Url = None) -> None:
    """Offer a running server's library to an AI assistant, over MCP on standard input and output."""
    import asyncio

    from framescout_cli.mcp_server import serve

    asyncio.run(serve(url))
