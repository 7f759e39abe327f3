"""An operator's commands and mistakes."""

import socket
from pathlib import Path

import pytest
from huggingface_hub.constants import HF_HUB_CACHE

from framescout.objects import Objects
from framescout.settings import Settings
from framescout_cli.opening import sole_owner
from tests.stack.cluster import framescout


@pytest.mark.parametrize(
    ("command", "environment", "message"),
    [
        (["serve", "worker"], {}, "Set FRAMESCOUT_DATABASE_URL"),
        (["serve"], {"FRAMESCOUT_RUN_JOBS": "false"}, "Set FRAMESCOUT_DATABASE_URL"),
        (["serve"], {"FRAMESCOUT_REDIS_URL": "redis://:hunter2/x@127.0.0.1"}, "percent-encoded"),
        (["migrate"], {"FRAMESCOUT_DATABASE_URL": "mysql://me:hunter2@127.0.0.1/db"}, "postgresql://"),
        (["backup", "new.zip"], {}, "There is no library"),
        (["backup", "old.zip"], {}, "exists already"),
        (["restore", "old.zip"], {}, "no whole backup"),
    ],
)
def test_a_mistake_is_named_and_harms_nothing(tmp_path, command, environment, message):
    (tmp_path / "old.zip").write_text("precious")
    result = framescout(*command, "--data-dir", "data", environment=environment, cwd=tmp_path, text=True)
    assert (result.returncode, message in result.stderr) == (1, True), result.stderr
    assert "hunter2" not in result.stderr
    assert {path.name: path.read_text() for path in tmp_path.glob("*.zip")} == {"old.zip": "precious"}


def test_a_port_that_is_taken_is_named(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = framescout("serve", "--port", taken.getsockname()[1], "--data-dir", tmp_path, text=True)
    assert (result.returncode, "Pass another --port" in result.stderr) == (1, True)


def test_a_folders_next_owner_removes_a_half_written_object(tmp_path):
    settings = Settings(data_dir=tmp_path)
    Objects(settings).put("trained/whole", b"kept")
    (tmp_path / "objects/trained/half#1").touch()
    with sole_owner(settings):
        assert [path.name for path in (tmp_path / "objects/trained").iterdir()] == ["whole"]


def test_prefetch_loads_every_model_and_names_one_that_it_cannot(tmp_path):
    # The downloads that this machine has, without the marks of an earlier prefetch.
    for model in Path(HF_HUB_CACHE).glob("models--*"):
        (tmp_path / model.name).symlink_to(model)
    cache = {"HF_HUB_CACHE": str(tmp_path)}
    models = [value for name, value in Settings() if name.endswith("_model") and "yolo" not in name]
    log = framescout("prefetch", environment=cache, text=True, check=True).stderr
    assert [name for name in models if f"Ready: {name}" not in log] == []

    unknown = {"HF_HUB_OFFLINE": "1", "FRAMESCOUT_INDEXER_MODEL": "no-such/t5"}
    result = framescout("prefetch", environment=cache | unknown, text=True)
    assert (result.returncode, "no-such/t5 could not be loaded" in result.stderr) == (1, True)
