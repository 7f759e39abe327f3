import itertools
import os

import pytest

from framescout.settings import Settings
from tests.stack.parts import S3, Parts, Postgres, Redis, split


@pytest.fixture(scope="session")
def parts(program, tmp_path_factory):
    folder = tmp_path_factory.mktemp
    with Postgres() as postgres, Redis(program, folder("redis")) as cache, S3(program, folder("s3")) as s3:
        yield Parts(postgres, cache, s3)


@pytest.fixture(scope="module")
def access(parts):
    """The database's password and the bucket's endpoint and keys, in this process's environment."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(("AWS_", "PG"))]:
            patch.delenv(name)
        for name, value in split(parts.new_library()("worker"))[1].items():
            patch.setenv(name, value)
        yield


@pytest.fixture
def new_library(parts, access, tmp_path):
    """Each call gives the settings of another empty library on the real back ends."""
    folders = (tmp_path / f"scratch-{n}" for n in itertools.count())
    return lambda: Settings(**split(parts.new_library()("worker"))[0], data_dir=next(folders))
