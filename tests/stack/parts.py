"""Real PostgreSQL, Redis and S3 on free loopback ports, run with the commands in docker-compose.yml."""

import os
import re
import secrets
import shutil
import signal
import subprocess
import tempfile
from collections import defaultdict
from pathlib import Path

import httpx
import psycopg
import redis
import yaml

from benchmarks.servers import free_ports, wait_until

_SECRETS = defaultdict(lambda: secrets.token_hex(16))
_COMPOSE = (Path(__file__).parents[2] / "docker-compose.yml").read_text()
SERVICES = yaml.safe_load(re.sub(r"\$\{(\w+):\?[^}]*}", lambda name: _SECRETS[name[1]], _COMPOSE))["services"]


class Part:
    """Can be stopped and started again, on the same port and data."""

    stop_signal = signal.SIGKILL

    def __init__(self, command, **options):
        self._command, self._options = [str(word) for word in command], options
        self.process = None

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def start(self):
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        self.process = subprocess.Popen(self._command, **quiet, **self._options)
        try:
            wait_until(self._is_up)
        except BaseException:
            self.stop()
            raise

    def stop(self):
        self.process.send_signal(self.stop_signal)
        self.process.wait(60)

    def _is_up(self):
        assert self.process.poll() is None, f"{self._command[0]} ended"
        try:
            self.ping()
        except (psycopg.OperationalError, redis.ConnectionError, httpx.HTTPError):
            return False
        return True


class Postgres(Part):
    stop_signal = signal.SIGINT  # its fast shutdown

    def __init__(self):
        service, (self.port,) = SERVICES["postgres"], free_ports(1)
        self.user, self._password = (service["environment"][f"POSTGRES_{n}"] for n in ("USER", "PASSWORD"))
        installed = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")) or [shutil.which("initdb")]
        assert installed[-1], "install PostgreSQL"
        programs = Path(installed[-1]).parent
        # It will not run as root, and another user cannot enter pytest's folders.
        self._folder = Path(tempfile.mkdtemp(prefix="framescout-postgres-"))
        owner = {"cwd": self._folder, "user": "nobody" if os.getuid() == 0 else None}
        (self._folder / "password").write_text(self._password)
        if owner["user"]:
            shutil.chown(self._folder, owner["user"])
        # A collation that sorts text otherwise than SQLite does, as most servers' does.
        options = ["--encoding=UTF8", "--locale=C", "--locale-provider=icu", "--icu-locale=en-US"]
        options += [f"--username={self.user}", "--pwfile=password", "--auth=scram-sha-256", "--no-sync"]
        subprocess.run([programs / "initdb", *options, "data"], check=True, capture_output=True, **owner)
        program, *options = service["command"]
        where = ["-D", "data", "-h", "127.0.0.1", "-p", self.port, "-k", ""]
        super().__init__([programs / program, *options, *where], **owner)

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self._folder)

    def ping(self):
        self.execute("SELECT 1")

    def execute(self, statement):
        login = {"user": self.user, "password": self._password, "dbname": "postgres"}
        with psycopg.connect(host="127.0.0.1", port=self.port, autocommit=True, **login) as connection:
            connection.execute(statement)


class Redis(Part):
    def __init__(self, program, folder):
        service, (self.port,) = SERVICES["redis"], free_ports(1)
        server, *options = service["command"]
        password = service["environment"]["REDISCLI_AUTH"]
        self.client = redis.Redis.from_url(f"redis://:{password}@127.0.0.1:{self.port}")
        super().__init__([program(server), *options, "--bind", "127.0.0.1", "--port", self.port], cwd=folder)

    def __exit__(self, *_):
        self.client.close()
        self.stop()

    def ping(self):
        self.client.ping()


class S3(Part):
    def __init__(self, program, folder):
        service = SERVICES["s3"]
        names = [f"-{n}.port{kind}" for n in ("s3", "master", "volume", "filer") for kind in ("", ".grpc")]
        ports = free_ports(len(names))
        self.port = ports[0]
        # The last of two options wins.
        here = [f"-dir={folder}", "-ip.bind=127.0.0.1", "-s3.ip.bind=127.0.0.1", "-master.telemetry=false"]
        here += [f"{name}={port}" for name, port in zip(names, ports, strict=True)]
        environment = os.environ | service["environment"]
        super().__init__([program("weed"), *service["command"], *here], env=environment, cwd=folder)

    def ping(self):
        httpx.get(f"http://127.0.0.1:{self.port}/healthz").raise_for_status()


class Parts:
    def __init__(self, postgres, cache, s3):
        self.postgres, self.redis, self.s3 = postgres, cache, s3

    def new_library(self):
        """Makes an empty database, and returns a function from a service to its environment for it."""
        name = f"library_{secrets.token_hex(4)}"
        self.postgres.execute(f"CREATE DATABASE {name}")
        moves = {
            "postgres:5432/framescout": f"127.0.0.1:{self.postgres.port}/{name}",
            "redis:6379": f"127.0.0.1:{self.redis.port}",
            "s3:8333": f"127.0.0.1:{self.s3.port}",
            "s3://framescout": f"s3://framescout/{name}",
        }

        def environment(service):
            values = SERVICES[service]["environment"]
            moved = {n: re.sub("|".join(moves), lambda old: moves[old[0]], v) for n, v in values.items()}
            # An S3 client that lacked these would look for keys on the network.
            assert moved["AWS_ENDPOINT"].startswith("http://127.0.0.1:")
            assert moved["AWS_ACCESS_KEY_ID"]
            assert moved["AWS_SECRET_ACCESS_KEY"]
            return moved

        return environment


def split(environment):
    """Framescout's settings by their names in Python, and the other variables."""
    ours = {n: v for n, v in environment.items() if n.startswith("FRAMESCOUT_")}
    others = {n: v for n, v in environment.items() if n not in ours}
    return {name.removeprefix("FRAMESCOUT_").lower(): value for name, value in ours.items()}, others
