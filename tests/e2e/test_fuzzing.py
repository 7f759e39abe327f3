"""Schemathesis sends what the OpenAPI document allows, and what it forbids, to a real server."""

import socket
import subprocess
import sys
from pathlib import Path

from benchmarks.servers import Server
from framescout import Client
from tests.api.films import film, srt

# A 503 is the right answer from /ask and `preset: paper` here, where the language model is away.
CONFIG = """
[checks.not_a_server_error]
expected-statuses = ["2xx", "4xx", "503"]

[[operations]]
exclude-method = "DELETE"
parameters = { "path.video_id" = "spaceflight", "body.video_id" = "spaceflight" }
"""
CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"


def test_no_call_gives_a_500_or_a_reply_that_the_document_does_not_describe(tmp_path):
    (tmp_path / "schemathesis.toml").write_text(CONFIG)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        away = f"http://127.0.0.1:{closed.getsockname()[1]}"
        with (
            Server(tmp_path / "data", api_key="sesame", vlm_url=away, sources=tmp_path) as server,
            Client(server.url, api_key="sesame") as client,
        ):
            video, subtitles = (
                film(tmp_path / "a.mp4", ("coins.png", 1)),
                srt(tmp_path / "a.srt", (0, 1, "Hi.")),
            )
            client.wait(client.add(video, id="spaceflight", subtitles=subtitles).id)
            command = [Path(sys.executable).with_name("schemathesis"), "run", f"{server.url}/openapi.json"]
            command += ["--header", "Authorization: Bearer sesame", "--checks", CHECKS, "--seed", "0"]
            command += ["--max-examples", "15", "--request-timeout", "300", "--suppress-health-check", "all"]
            command += ["--phases", "examples,coverage,fuzzing", "--generation-database", "none"]
            run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    print(run.stdout)
    assert run.returncode == 0, run.stderr
    assert "Traceback" not in server.log
