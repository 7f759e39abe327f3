"""Times on videos that are looped to a length."""

import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.servers import Server
from benchmarks.speed.bench import Bench
from benchmarks.speed.questions import warm_server
from benchmarks.timing import median_seconds, seconds
from framescout import Client

LENGTHS_S = (10, 600, 7200)


def growth(bench: Bench) -> None:
    """Each call on grainy 720p, in milliseconds."""
    with warm_server(bench) as (server, client), TemporaryDirectory() as folder:
        for name in ("grain", "grain-fixed-gop"):
            for length_s in LENGTHS_S:
                video = _looped(bench.haystacks / name / "video.mp4", length_s, Path(folder))
                times = {call: round(1000 * s) for call, s in _times(server, client, video).items()}
                print(f"{name}, {length_s} s, {video.stat().st_size / 1e6:.0f} MB:", times, flush=True)


def _looped(video: Path, length_s: int, folder: Path) -> Path:
    loop = "-stream_loop", "-1", "-i", str(video), "-t", str(length_s), "-c", "copy"
    subprocess.run(["ffmpeg", "-v", "error", "-y", *loop, folder / "video.mp4"], check=True)
    return folder / "video.mp4"


def _times(server: Server, client: Client, video: Path) -> dict[str, float]:
    times = {"add, client": seconds(client.add, video, index=False)}
    frames = np.random.default_rng(0).integers(client.get("video").frame_count, size=15)
    times["image"] = median_seconds(client.image, [f"/videos/video/frames/{frame}.jpg" for frame in frames])
    times["keyframes, budget 16"] = seconds(client.keyframes, "video", f"{frames[0]} dogs", budget=16)
    times["list, client"] = median_seconds(lambda _: client.videos(), range(9))
    times["list, CLI"] = seconds(server.run, "list")
    times["delete"] = seconds(client.delete, "video")
    times["add, CLI"] = seconds(server.run, "add", video, "--no-index")
    client.delete("video")
    return times
