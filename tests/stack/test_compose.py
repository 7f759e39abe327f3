"""docker-compose.yml as Compose reads it. Its Framescout commands are run by this folder's other tests."""

import json
import os
import re
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

import httpx
import obstore
import pytest
import redis

from benchmarks.servers import free_ports, wait_until
from framescout.settings import Settings
from framescout_cli.serving import DEFAULT_PORTS
from tests.stack.dockerfile import instructions

ROOT = Path(__file__).parents[2]
CPU, GPU = "docker-compose.yml", "docker-compose.gpu.yml"
MODEL_ROLES = {"retrieval", "keyframes", "worker"}


@pytest.fixture
def clone(tmp_path):
    for name in (CPU, GPU, "Makefile"):
        shutil.copy(ROOT / name, tmp_path)
    return tmp_path


@pytest.fixture
def secrets(clone, program):
    subprocess.run([program("make"), ".env"], cwd=clone, check=True, capture_output=True)
    return dict(line.split("=") for line in (clone / ".env").read_text().splitlines())


@pytest.fixture
def config(clone, program):
    def run(*files):
        command = [
            program("docker-compose"),
            *(f"--file={name}" for name in files),
            "config",
            "--format=json",
        ]
        return subprocess.run(command, cwd=clone, env={"HOME": clone}, capture_output=True, text=True)

    return run


@pytest.fixture
def services(config, secrets):
    def read(*files):
        result = config(CPU, *files)
        assert (result.returncode, result.stderr) == (0, "")
        return json.loads(result.stdout)["services"]

    return read


def test_without_secrets_it_says_how_to_make_them(config):
    result = config(CPU)
    assert result.returncode != 0
    assert "make .env" in result.stderr


def test_secrets_are_random_private_and_made_once(clone, secrets, program):
    assert len(set(secrets.values())) == len(secrets)
    assert min(map(len, secrets.values())) >= 32
    assert (clone / ".env").stat().st_mode & 0o077 == 0
    before = (clone / ".env").read_text()
    subprocess.run([program("make"), ".env"], cwd=clone, check=True, capture_output=True)
    assert (clone / ".env").read_text() == before


def test_every_password_comes_from_those_secrets(services, secrets):
    passwords = {
        value
        for service in services().values()
        for name, value in service["environment"].items()
        if re.search("PASSWORD|SECRET|API_KEY|AUTH", name)
    }
    assert passwords == set(secrets.values())


@pytest.mark.parametrize("override", [(), (GPU,)], ids=["cpu", "gpu"])
def test_only_the_gateway_is_published_and_every_server_is_checked(services, override):
    stack = services(*override)
    published = {(name, port["host_ip"]) for name, one in stack.items() for port in one.get("ports", [])}
    assert published == {("gateway", "127.0.0.1")}
    assert {name for name, one in stack.items() if "healthcheck" not in one} == {"migrate"}
    for role in MODEL_ROLES | {"gateway"}:
        assert stack[role]["healthcheck"]["test"][-1] == f"http://127.0.0.1:{DEFAULT_PORTS[role]}/readyz"
        assert instructions(stack[role]["build"]["target"])
    kept = {name for name, one in stack.items() if one.get("volumes")}
    assert kept >= MODEL_ROLES | {"postgres", "s3"}


def test_the_override_gives_gpus_to_what_runs_models(services):
    def with_gpus(stack):
        return {
            (name, one["build"]["target"])
            for name, one in stack.items()
            for device in one.get("deploy", {})
            .get("resources", {})
            .get("reservations", {})
            .get("devices", [])
            if "gpu" in device["capabilities"]
        }

    assert with_gpus(services()) == set()
    assert with_gpus(services(GPU)) == {(role, "cuda") for role in MODEL_ROLES}


def test_settings_exist_and_the_env_file_adds_to_them(clone, services):
    with (clone / ".env").open("a") as file:
        file.write("FRAMESCOUT_SPEECH_MODEL=off\nEXTRA=yolo\nPUBLISH=0.0.0.0:9000\n")
    stack = services()
    environment = stack["worker"]["environment"]
    names = {name.removeprefix("FRAMESCOUT_").lower() for name in environment if "FRAMESCOUT_" in name}
    assert {"speech_model", "database_url"} <= names <= set(Settings.model_fields)
    assert stack["keyframes"]["build"]["args"] == {"EXTRA": "yolo"}
    assert stack["gateway"]["ports"][0]["published"] == "9000"


@contextmanager
def healthy(service, command, check):
    """Runs a back end until the block ends, which begins once its own health check passes."""
    environment = os.environ | service["environment"]

    def passes():
        return subprocess.run(check, env=environment, capture_output=True).returncode == 0

    assert not passes()
    with subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL) as process:
        try:
            wait_until(passes)
            yield
        finally:
            process.kill()


def test_redis_takes_the_workers_password_and_no_stranger(services, program, tmp_path):
    stack, (port,) = services(), free_ports(1)
    server, *options = stack["redis"]["command"]
    _, client, *check = stack["redis"]["healthcheck"]["test"]
    command = [program(server), *options, "--bind", "127.0.0.1", "--port", str(port), "--dir", tmp_path]
    url = stack["worker"]["environment"]["FRAMESCOUT_REDIS_URL"].replace("redis:6379", f"127.0.0.1:{port}")
    with healthy(stack["redis"], command, [program(client), "-p", str(port), *check]):
        with redis.from_url(url) as worker:
            assert worker.config_get("maxmemory-policy") == {"maxmemory-policy": "allkeys-lru"}
        with redis.Redis("127.0.0.1", port) as stranger, pytest.raises(redis.AuthenticationError):
            stranger.get("anything")


def test_s3_takes_the_workers_key_and_no_stranger(services, program, tmp_path):
    stack = services()
    names = [f"-{part}.port{kind}" for part in ("s3", "master", "volume", "filer") for kind in ("", ".grpc")]
    ports = free_ports(len(names))
    endpoint = f"http://127.0.0.1:{ports[0]}"
    # The last of two options wins.
    command = [program("weed"), *stack["s3"]["command"], f"-dir={tmp_path}", "-s3.ip.bind=127.0.0.1"]
    command += [f"{name}={port}" for name, port in zip(names, ports, strict=True)]
    _, client, *check = (part.replace("8333", str(ports[0])) for part in stack["s3"]["healthcheck"]["test"])
    worker = stack["worker"]["environment"]
    with healthy(stack["s3"], command, [program(client), *check]):
        bucket = obstore.store.from_url(
            worker["FRAMESCOUT_STORAGE_URL"],
            endpoint=endpoint,
            access_key_id=worker["AWS_ACCESS_KEY_ID"],
            secret_access_key=worker["AWS_SECRET_ACCESS_KEY"],
            client_options={"allow_http": True},
        )
        bucket.put("note", b"kept")
        assert bucket.get("note").bytes() == b"kept"
        assert httpx.get(f"{endpoint}/framescout/note").status_code == 403
