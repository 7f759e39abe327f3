"""Framescout's services as processes, with the commands and settings in docker-compose.yml."""

import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

from benchmarks.servers import Server
from framescout import Client
from tests.stack.parts import SERVICES, split

# So that the tests need not wait for a takeover as long as a real cluster would.
IMPATIENT = {"takeover_after_s": 10, "retry_interval_s": 2}


def framescout(*arguments, environment=(), **options):
    command = [sys.executable, "-m", "framescout_cli", *map(str, arguments)]
    return subprocess.run(command, env=os.environ | dict(environment), capture_output=True, **options)


class Cluster:
    """Each process has a data folder of its own, so they share nothing but the back ends."""

    def __init__(self, environment_of, folder):
        self.environment_of, self._folder = environment_of, folder
        self.api_key = environment_of("gateway")["FRAMESCOUT_API_KEY"]
        self._started = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for server in self._started:
            server.stop(signal.SIGKILL)

    def run(self, *arguments, **options):
        """As `docker compose run worker ...` would."""
        environment = self.environment_of("worker") | {"FRAMESCOUT_DATA_DIR": str(self._folder / "run")}
        return framescout(*arguments, environment=environment, **options)

    def start(self, service, replicas=1, **callees):
        """`callees` gives the replicas behind a service's name, for which Docker would be the resolver."""
        verb, *arguments = SERVICES[service]["command"]
        assert verb == "serve"
        settings = split(self.environment_of(service))[0] | IMPATIENT
        settings |= {f"{name}_url": ",".join(one.url for one in servers) for name, servers in callees.items()}

        def start_one(number):
            server = Server(self._folder / f"{service}-{number}", *arguments, **settings)
            self._started.append(server)
            return server

        with ThreadPoolExecutor(replicas) as pool:
            return list(pool.map(start_one, range(len(self._started), len(self._started) + replicas)))

    def client(self, server):
        return Client(server.url, api_key=self.api_key)
