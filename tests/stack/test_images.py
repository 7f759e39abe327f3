"""Each image's install lines, in a clean environment, and its app started there. No image is built."""

import shutil
import subprocess
from contextlib import ExitStack, contextmanager, suppress

import grimp
import httpx
import pytest

from benchmarks.servers import free_ports, wait_until
from framescout import Client
from tests.api.films import film
from tests.stack.dockerfile import Image, last
from tests.stack.parts import SERVICES

KEY = "a-key-for-the-images"
PACKAGES = [
    "framescout",
    "framescout_cli",
    "framescout_gateway",
    "framescout_keyframes",
    "framescout_retrieval",
]
FROM_EXTRAS = {"pyarrow", "skimage", "ultralytics"}


@pytest.fixture(scope="module")
def install(tmp_path_factory):
    folder = tmp_path_factory.mktemp("images")
    yield lambda target, **arguments: Image(target, folder / target, **arguments)
    shutil.rmtree(folder)  # gigabytes, which pytest would keep for three runs


@pytest.fixture(scope="module")
def gateway(install):
    return install("gateway")


@pytest.fixture(scope="module")
def cpu(install):
    return install("cpu")


@contextmanager
def running(image, *arguments, **variables):
    (port,) = free_ports(1)
    url = f"http://127.0.0.1:{port}"
    environment = image.environment | variables | {"FRAMESCOUT_HOST": "127.0.0.1", "FRAMESCOUT_API_KEY": KEY}

    def is_ready():
        assert process.poll() is None, "the app exited"
        with suppress(httpx.TransportError):
            return httpx.get(f"{url}/readyz").is_success

    with subprocess.Popen([*image.command(*arguments), f"--port={port}"], env=environment) as process:
        try:
            wait_until(is_ready)
            yield url
        finally:
            process.terminate()


def assert_finds_a_video(url, folder):
    video = film(folder / "mint.mp4", ("horse.png", 2), ("coins.png", 2))
    with Client(url, api_key=KEY) as client:
        client.wait(client.add(video).id)
        assert client.search("old coins").results[0].start_s == 2
        (frame,) = client.keyframes("mint", "a horse", k=1).keyframes
        assert frame.time_s < 2
        assert client.image(frame.image_url).startswith(b"\xff\xd8")


def assert_has_every_import(image):
    """Many are made late, inside functions, so starting the app proves little about them."""
    imported = grimp.build_graph(*PACKAGES, include_external_packages=True, cache_dir=None).modules
    libraries = sorted({name for name in imported if "." not in name} - FROM_EXTRAS)
    assert {"faiss", "torch"} <= set(libraries)
    image.python("-c", f"import {', '.join(libraries)}")


@pytest.mark.parametrize("target", ["gateway", "cpu", "cuda"])
def test_no_image_runs_as_root(target):
    assert int(last(target, "USER")) > 0  # a number, or Kubernetes could not tell


def test_the_gateway_has_no_model_library_and_stays_small(gateway):
    assert not gateway.packages() & {"av", "faiss-cpu", "faiss-gpu", "onnxruntime", "torch", "transformers"}
    assert sum(file.lstat().st_size for file in gateway.venv.rglob("*")) < 250e6


def test_the_cpu_image_is_the_plain_install(cpu):
    assert {"faiss-cpu", "faiss-gpu", "pytest", "ultralytics"} & cpu.packages() == {"faiss-cpu"}
    cpu.python("-m", "pip", "check")
    assert_has_every_import(cpu)


def test_each_role_starts_in_its_image_and_they_answer_together(gateway, cpu, parts, tmp_path):
    library, urls = parts.new_library(), {}
    migrate = cpu.command(*SERVICES["migrate"]["command"])
    subprocess.run(migrate, env=cpu.environment | library("migrate"), check=True)
    with ExitStack() as stack:
        for role in ("worker", "retrieval", "keyframes", "gateway"):
            image = {"cpu": cpu, "gateway": gateway}[SERVICES[role]["build"]["target"]]
            url = stack.enter_context(running(image, *SERVICES[role]["command"], **library(role) | urls))
            urls[f"FRAMESCOUT_{role.upper()}_URL"] = url
        assert_finds_a_video(url, tmp_path)


@pytest.mark.cuda_install
def test_the_cuda_image_with_yolo_installs_and_answers(install, tmp_path):
    # With no local wheels, among which pip would prefer a torch that is built for the CPU.
    cuda = install("cuda", EXTRA="yolo", PIP_FIND_LINKS=str(tmp_path))
    assert {"faiss-cpu", "faiss-gpu"} & cuda.packages() == {"faiss-gpu"}
    assert_has_every_import(cuda)
    cuda.python("-c", "import faiss, torch; assert torch.version.cuda and faiss.StandardGpuResources")
    cuda.python("-c", "import ctypes; ctypes.CDLL('libcublas.so.12')")
    loader = "from framescout_keyframes.detection.ultralytics_import import ultralytics_models"
    cuda.python("-c", f"{loader}; ultralytics_models().WorldModel; import torchvision")
    with running(cuda) as url:
        assert_finds_a_video(url, tmp_path)
