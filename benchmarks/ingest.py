"""Times `framescout add` on 100 clips, from upload to ready, against the plain recipe on the same clips."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.servers import Server
from benchmarks.stock import Stock

CLIPS = 100


def add(server: Server, paths: list[Path]) -> float:
    """The seconds that the command takes, its own start included."""
    started = time.perf_counter()
    command = [sys.executable, "-m", "framescout_cli", "add", "--url", server.url, *map(str, paths)]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - started


def main(data: Path) -> None:
    every = sorted((data / "msrvtt/clips").glob("*.mp4"))
    warm_up, clips = every[0], every[1 :: len(every) // CLIPS]
    with tempfile.TemporaryDirectory() as folder, Server(Path(folder)) as server:
        add(server, [warm_up])
        before = server.count("frames_embedded")
        ours_s = add(server, clips)
        frames = server.count("frames_embedded") - before

    stock = Stock()
    stock.embed_clip(warm_up)
    started = time.perf_counter()
    for clip in clips:
        stock.embed_clip(clip)
    stock_s = time.perf_counter() - started
    print(
        f"{len(clips)} clips: Framescout {ours_s:.1f} s ({frames / len(clips):.2f} frames a clip),", end=" "
    )
    print(f"plain recipe {stock_s:.1f} s, {stock_s / ours_s:.2f} times as fast")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
