import asyncio
import base64
import io
import os
import sys

from mcp import Client, StdioServerParameters
from PIL import Image


def test_an_assistant_searches_looks_and_asks(single):
    arguments = ["-m", "framescout_cli", "mcp", "--url", single.gateway.url]
    command = StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))
    cat = {"video_id": "slow-morning", "query": "Which animal is shown?"}
    calls = [
        ("list_videos", {"limit": 1}),
        ("search", {"query": "a cat", "k": 1}),
        ("keyframes", cat | {"k": 2, "start_s": 12, "max_side": 64}),
        ("ask", cat | {"choices": ["a cat", "a fish"], "k": 1}),
        ("keyframes", cat | {"video_id": "nowhere"}),
    ]

    async def converse():
        async with Client(command) as assistant:
            return (await assistant.list_tools()).tools, [await assistant.call_tool(*call) for call in calls]

    tools, (listed, found, frames, answer, missing) = asyncio.run(converse())
    assert {tool.name for tool in tools if tool.annotations.read_only_hint} == {name for name, _ in calls}
    assert listed.structured_content["videos"][0]["id"] == "spaceflight"
    assert found.structured_content["results"][0]["video_id"] == "slow-morning"
    assert [part.type for part in frames.content] == ["text", "image"] * 2
    assert frames.content[0].text.startswith("Frame at 0:1")
    assert Image.open(io.BytesIO(base64.b64decode(frames.content[1].data))).size == (64, 36)
    assert answer.structured_content["answer"] == "a cat"
    assert missing.is_error
    assert "no video with the id 'nowhere'" in missing.content[0].text
