import asyncio
import base64
import inspect
import io
import tracemalloc

import httpx
import pytest
from PIL import Image

from framescout import AsyncClient, Client
from framescout.errors import FramescoutError, NotFoundError, OverloadedError, TrainingError
from tests.api.films import film


def test_both_clients_have_the_same_calls():
    def calls(kind):
        public = {name: call for name, call in vars(kind).items() if not name.startswith("_")}
        return {name: list(inspect.signature(call).parameters) for name, call in public.items()}

    assert calls(Client) == calls(AsyncClient)
    assert calls(Client)["wait"][:2] == ["self", "video_id"]


def test_the_async_client_adds_waits_searches_and_raises(single, tmp_path):
    async def use():
        async with AsyncClient(single.gateway.url) as client:
            video = await client.add(film(tmp_path / "mint.mp4", ("coins.png", 2)))
            ready = await client.wait(video.id)
            found = await asyncio.gather(client.search("old coins"), client.search("a cat"))
            with pytest.raises(NotFoundError, match="no video"):
                await client.get("..")
            return ready.status, [reply.results[0].video_id for reply in found]

    assert asyncio.run(use()) == ("ready", ["mint", "slow-morning"])


def test_frames_come_ready_for_each_kind_of_model(single):
    question = "when she says 'training took years'"
    frames = single.client.frames("spaceflight", question, k=2, max_side=160)
    assert [image.size for image in frames.images()] == [(160, 90)] * 2
    assert frames.times_s == pytest.approx([index / frames.fps for index in frames.frame_indices], abs=1e-3)

    openai, anthropic = frames.openai_parts(), frames.anthropic_parts()
    assert [part["type"] for part in openai] == ["text", "image_url", "text", "image_url", "text"]
    assert [part["type"] for part in anthropic] == ["text", "image", "text", "image", "text"]
    assert "Training took years." in openai[0]["text"] + openai[2]["text"]
    assert openai[-1]["text"] == question
    data = anthropic[1]["source"]["data"]
    assert openai[1]["image_url"]["url"] == f"data:image/jpeg;base64,{data}"
    assert Image.open(io.BytesIO(base64.b64decode(data))).format == "JPEG"


def test_an_upload_is_streamed(tmp_path):
    class Sink(httpx.BaseTransport):
        def handle_request(self, request):
            self.received = sum(map(len, request.stream))
            return httpx.Response(502)

    with (file := tmp_path / "big.mp4").open("wb") as out:
        out.truncate(200 * 2**20)
    sink = Sink()
    tracemalloc.start()
    with pytest.raises(FramescoutError, match="answered 502"):
        Client(transport=sink).add(file)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 10 * 2**20 < 200 * 2**20 < sink.received


def test_an_upload_that_met_a_full_queue_is_sent_again_whole(tmp_path, monkeypatch):
    (file := tmp_path / "a.mp4").write_bytes(b"the whole film")
    problem, bodies, pauses_s = {"type": OverloadedError.problem_type(), "detail": "Full."}, [], []
    monkeypatch.setattr("time.sleep", pauses_s.append)

    def refuse(request):
        bodies.append(request.content)
        return httpx.Response(429, json=problem, headers={"content-type": "application/problem+json"})

    with pytest.raises(OverloadedError, match="Full"):
        Client(transport=httpx.MockTransport(refuse)).add(file)
    assert [b"the whole film" in body for body in bodies] == [True] * 4
    assert len(pauses_s) == 3


@pytest.mark.parametrize(
    ("status", "error"),
    [("failed", "The disk is full."), ("queued", "The model is away."), ("cancelled", None)],
)
def test_waiting_for_a_training_that_ends_badly_raises(status, error):
    state = {"id": "t", "status": status, "stage": "", "progress": 0, "error": error, "notices": []}
    state |= {"report": {}, "created_at": 0}
    client = Client(transport=httpx.MockTransport(lambda _: httpx.Response(200, json=state)))
    with pytest.raises(TrainingError, match=error or status):
        client.wait_for_training()


def test_another_kind_of_server_is_named_as_such():
    client = Client(transport=httpx.MockTransport(lambda _: httpx.Response(200, html="<p>Welcome</p>")))
    with pytest.raises(FramescoutError, match="Is the server a Framescout"):
        client.search("a cat")


def test_an_error_in_the_callers_own_callback_stays_the_callers(single):
    with pytest.raises(ValueError, match="invalid literal"):
        single.client.wait("spaceflight", on_progress=lambda video: int(video.id))
