"""/ask through a real OpenAI-compatible server, from a keyframes service that runs apart and has keys."""

import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import httpx
import openai
import pytest
from huggingface_hub import snapshot_download

from benchmarks.servers import Server, wait_until
from framescout import Client
from framescout.errors import UnauthorizedError
from framescout.settings import Settings


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    """The default model, but for its splitting of each picture into 17, which is too slow on a CPU."""
    folder = tmp_path_factory.mktemp("model")
    for file in Path(snapshot_download(Settings().vlm_model, ignore_patterns="onnx/*")).iterdir():
        if file.name == "preprocessor_config.json":
            (folder / file.name).write_text(file.read_text().replace('splitting": true', 'splitting": false'))
        else:
            (folder / file.name).symlink_to(file)
    return str(folder)


@pytest.fixture(scope="module")
def endpoint(model, tmp_path_factory):
    log = tmp_path_factory.mktemp("endpoint") / "log"
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    command = [Path(sys.executable).with_name("transformers"), "serve", model, "--dtype", "float32"]
    with log.open("w") as out:
        process = subprocess.Popen(
            [*command, "--host", "127.0.0.1", "--port", str(port)], stdout=out, stderr=out
        )

    def is_up():
        assert process.poll() is None, log.read_text()
        with suppress(httpx.TransportError):
            return httpx.get(f"http://127.0.0.1:{port}/health").is_success

    try:
        wait_until(is_up, 600)
        yield f"http://127.0.0.1:{port}/v1"
    finally:
        process.kill()
        process.wait()


def test_a_read_only_caller_asks_the_library_and_the_endpoint_answers(endpoint, model, samples, tmp_path):
    keys = {"api_key": "owner-key", "read_only_keys": "guest-key"}
    vlm = {"vlm_url": endpoint, "vlm_model": model, "vlm_timeout_s": 600}
    with (
        Server(tmp_path, "retrieval", **keys) as retrieval,
        Server(tmp_path, "keyframes", **keys, **vlm, retrieval_url=retrieval.url) as keyframes,
        Client(retrieval.url, api_key=keys["api_key"]) as owner,
        Client(keyframes.url, api_key=keys["read_only_keys"]) as guest,
        Client(keyframes.url, api_key="guess") as stranger,
    ):
        for name in ("spaceflight", "slow-morning"):
            owner.wait(owner.add(samples[name]).id, timeout_s=600)
        reply = guest.ask("Which animal looks at the camera?", choices=["a horse", "a dog", "a cat"], k=1)
        assert (reply.answer, reply.citations[0].video_id) == ("a cat", "slow-morning")
        assert reply.stats.model == model
        with pytest.raises(UnauthorizedError):
            stranger.ask("Which animal?")


def test_the_openai_sdk_takes_the_frames_as_they_come(endpoint, model, single):
    frames = single.client.frames("slow-morning", "Which animal is this?", k=1, start_s=10)
    with openai.OpenAI(base_url=endpoint, api_key="unused") as sdk:
        messages = [{"role": "user", "content": frames.openai_parts()}]
        reply = sdk.chat.completions.create(model=model, messages=messages, max_tokens=16, temperature=0)
    assert "cat" in reply.choices[0].message.content.lower()
