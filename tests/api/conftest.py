from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

import httpx
import pytest

from benchmarks.servers import Server
from framescout import Client
from framescout.errors import NotFoundError
from framescout_cli.samples import write_samples


@dataclass
class Stack:
    client: Client
    http: httpx.Client
    gateway: Server
    retrieval: Server
    keyframes: Server
    source: Path

    def uploads(self):
        return sorted(path.name for path in (self.gateway.data_dir / "uploads").iterdir())


@pytest.fixture(scope="session")
def samples(tmp_path_factory):
    return {path.stem: path for path in write_samples(tmp_path_factory.mktemp("samples"))}


def _running(folder, samples, *, apart):
    source, data = folder / "share", folder / "data"
    source.mkdir()
    settings = {"sources": source, "retry_interval_s": 1, "takeover_after_s": 5}
    with ExitStack() as exits:
        if apart:
            retrieval = exits.enter_context(Server(data, "retrieval", **settings))
            keyframes = exits.enter_context(
                Server(data, "keyframes", **settings, retrieval_url=retrieval.url)
            )
            urls = {"retrieval_url": retrieval.url, "keyframes_url": keyframes.url}
            gateway = exits.enter_context(Server(data, "gateway", **settings, **urls))
        else:
            gateway = retrieval = keyframes = exits.enter_context(Server(data, **settings))
        client = exits.enter_context(Client(gateway.url))
        http = exits.enter_context(httpx.Client(base_url=gateway.url, timeout=600))
        for year, path in enumerate(samples.values(), 2020):
            metadata = {"year": year, "tags": ["sample", path.stem[0]]}
            client.add(path, subtitles=path.with_suffix(".srt"), metadata=metadata)
        for name in samples:
            client.wait(name, timeout_s=600)
        yield Stack(client, http, gateway, retrieval, keyframes, source)


@pytest.fixture(scope="session")
def one_process(tmp_path_factory, samples):
    yield from _running(tmp_path_factory.mktemp("one"), samples, apart=False)


@pytest.fixture(scope="session")
def three_processes(tmp_path_factory, samples):
    yield from _running(tmp_path_factory.mktemp("three"), samples, apart=True)


def _left_as_found(stack, samples):
    yield stack
    for video in list(stack.client.videos()):
        if video.id not in samples:
            with suppress(NotFoundError):
                stack.client.delete(video.id)


@pytest.fixture(params=["one_process", "three_processes"])
def stack(request, samples):
    """A server with the sample library, in each of its two shapes. What a test adds is deleted after it."""
    yield from _left_as_found(request.getfixturevalue(request.param), samples)


@pytest.fixture
def single(one_process, samples):
    """The same in one process only, for what does not depend on the shape."""
    yield from _left_as_found(one_process, samples)
