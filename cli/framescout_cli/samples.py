"""A small library to try Framescout on, filmed from pictures that scikit-image ships.

The astronaut and the deep field are NASA's and the launch pad is SpaceX's, all in the public domain. The
rest are CC0: the coffee by Rachel Michetti, the cat by Stefan van der Walt, the photographer by Lav Varshney,
the retina by Mikael Häggström, the grass by linolafett, and the bricks and gravel from CC0Textures. The
subtitles are model-written.
"""

import json
import shlex
import tempfile
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from importlib.resources import files
from pathlib import Path

import av
import numpy as np
from PIL import Image, ImageOps

from framescout import Client
from framescout.errors import NotFoundError
from framescout_cli.terminal import out

SIZE, FPS, SCENE_S = (640, 360), 12, 10
ZOOM = 0.12

# For each video, its scenes: a picture, and the two lines that are said over it.
SAMPLES = {
    "spaceflight": [
        (
            "astronaut.png",
            "She learned to fly long before anyone offered her a seat.",
            "Training took years.",
        ),
        ("rocket.jpg", "The weather held, and the countdown went on.", "Nobody in the control room spoke."),
        ("hubble_deep_field.jpg", "This light set out before the Earth existed.", "We only had to look."),
    ],
    "slow-morning": [
        ("coffee.png", "Sunday starts when the kettle boils.", "Grind the beans just before you brew."),
        ("chelsea.png", "Somebody has been waiting for breakfast.", "She will not ask twice."),
    ],
    "garden-path": [
        ("brick.png", "We began at the old wall.", "The whole job cost four hundred pounds."),
        ("grass.png", "Cut it short before you mark the edges.", "Water it in the evening, never at noon."),
        ("gravel.png", "Two tonnes arrived on Tuesday.", "Rake it level and you are done."),
    ],
    "ways-of-seeing": [
        ("camera.png", "A lens bends light onto a sensor.", "Keep it steady and wait."),
        ("retina.jpg", "The eye does much the same.", "Its blind spot is where the nerve leaves."),
    ],
}
EXAMPLE_CALLS = {
    "/search": {"query": "a cat looks at the camera", "k": 1},
    "/keyframes": {
        "video_id": "spaceflight",
        "query": "Which comes first, the rocket or the galaxies?",
        "k": 2,
    },
}


def write_samples(folder: Path) -> list[Path]:
    """Write each video with its .srt beside it."""
    for name, scenes in SAMPLES.items():
        write_video(
            folder / f"{name}.mp4", (frame for picture, *_ in scenes for frame in _slow_zoom(picture))
        )
        lines = [line for _, *said in scenes for line in said]
        cues = ((n * SCENE_S / 2 + 1, (n + 1) * SCENE_S / 2, line) for n, line in enumerate(lines))
        write_srt(folder / f"{name}.srt", *cues)
    return [folder / f"{name}.mp4" for name in SAMPLES]


def write_video(path: Path, frames: Iterable[Image.Image], fps: int = FPS) -> None:
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", fps, {"preset": "veryfast"})
        stream.width, stream.height = SIZE
        for frame in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(np.asarray(frame), "rgb24")))
        container.mux(stream.encode())


def write_srt(path: Path, *cues: tuple[float, float, str]) -> Path:
    def stamp(seconds: float) -> str:
        return (datetime.min + timedelta(seconds=seconds)).time().isoformat("milliseconds").replace(".", ",")

    blocks = (f"{n}\n{stamp(a)} --> {stamp(b)}\n{text}\n" for n, (a, b, text) in enumerate(cues, 1))
    path.write_text("\n".join(blocks), encoding="utf-8")
    return path


def picture(name: str) -> Image.Image:
    with files("skimage.data").joinpath(name).open("rb") as file:
        return ImageOps.fit(Image.open(file).convert("RGB"), SIZE, centering=(0.5, 0.3))


def introduce(url: str, api_key: str | None, marker: Path) -> None:
    """Add the samples unless `marker` says that it was done, then print two calls to try."""
    with Client(url, api_key=api_key) as client:
        if not marker.exists():
            out.print("Adding the sample library. A first start downloads about 3 GB of models.")
            with tempfile.TemporaryDirectory() as folder:
                for video in write_samples(Path(folder)):
                    client.add(video, subtitles=video.with_suffix(".srt"), metadata={"sample": True})
            marker.touch()
        samples = [client.wait(video.id) for video in client.videos() if video.id in SAMPLES]
    if len(samples) == len(SAMPLES):
        key = ' -H "Authorization: Bearer $FRAMESCOUT_API_KEY"' if api_key else ""
        out.print("\nReady. Paste these into another terminal:\n")
        for path, body in EXAMPLE_CALLS.items():
            data = shlex.quote(json.dumps(body))
            call = f"curl -s {url}{path}{key} -H 'Content-Type: application/json' -d {data}"
            out.print(call + "\n", soft_wrap=True)
        with Client(url, api_key=api_key) as client:
            _train_once(client)


def _train_once(client: Client) -> None:
    try:
        client.training()
    except NotFoundError:
        # A user's own library is theirs to train.
        if all(video.id in SAMPLES for video in client.page().videos):
            out.print("Training the generative index on the samples, in the background.")
            client.train(minutes=5)
            client.wait_for_training()
            out.print('Trained. Add "index": "semid" to the first call to try it.')


def _slow_zoom(name: str) -> Iterator[Image.Image]:
    whole, (width, height) = picture(name), SIZE
    for frame in range(SCENE_S * FPS):
        inset = ZOOM / 2 * frame / (SCENE_S * FPS)
        box = inset * width, inset * height, (1 - inset) * width, (1 - inset) * height
        yield whole.resize(SIZE, Image.Resampling.BILINEAR, box)
