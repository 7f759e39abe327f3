"""Real ultralytics and CLIP code with seeded random weights: this checks the adapter, not what it sees."""

import copy
import os
import string
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from PIL import Image
from transformers import CLIPTextConfig, CLIPTextModelWithProjection, CLIPTokenizer

from framescout.errors import UnavailableError
from framescout.settings import Settings
from framescout_keyframes.detection import YoloWorldDetector, detect_in_frames

ultralytics = pytest.importorskip("ultralytics")
tasks = pytest.importorskip("ultralytics.nn.tasks")

IMAGE = np.array(
    Image.fromarray(np.random.default_rng(0).integers(0, 256, (12, 12, 3), np.uint8)).resize((640, 640))
)


@pytest.fixture(scope="module")
def text_model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clip")
    letters = [letter + ending for letter in string.ascii_lowercase for ending in ("", "</w>")]
    vocab = {token: index for index, token in enumerate([*letters, "<|startoftext|>", "<|endoftext|>"])}
    CLIPTokenizer(vocab=vocab, merges=[]).save_pretrained(folder)
    torch.manual_seed(0)
    config = CLIPTextConfig(
        vocab_size=54,
        bos_token_id=52,
        eos_token_id=53,
        hidden_size=32,
        intermediate_size=32,
        num_hidden_layers=1,
    )
    CLIPTextModelWithProjection(config).save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="module", params=["yolov8n-world.yaml", "yolov8n-worldv2.yaml"])
def weights(request, tmp_path_factory):
    torch.manual_seed(0)
    network = tasks.WorldModel(request.param, verbose=False)
    # Fresh weights let the picture fade out layer by layer, and start every confidence near 0.
    for module in network.modules():
        if isinstance(module, torch.nn.BatchNorm2d):
            module.momentum = 1.0
    with torch.no_grad():
        network.train().predict(torch.from_numpy(IMAGE).permute(2, 0, 1)[None] / 255)
        for head in network.model[-1].cv4:
            head.bias.fill_(-2)
    path = tmp_path_factory.mktemp("weights") / "world.pt"
    torch.save({"model": copy.deepcopy(network).half(), "ema": None}, path)
    return path


@pytest.fixture(scope="module")
def detector(weights, text_model):
    return YoloWorldDetector(weights, text_model)


def test_it_agrees_with_the_librarys_own_predictor(detector, weights, text_model):
    objects = ["cat", "red car", "cup"]
    tokens = CLIPTokenizer.from_pretrained(text_model)(objects, padding=True, return_tensors="pt")
    vectors = CLIPTextModelWithProjection.from_pretrained(text_model)(**tokens).text_embeds.detach()
    reference = ultralytics.YOLOWorld(weights)
    reference.model.txt_feats = (vectors / vectors.norm(dim=1, keepdim=True))[None]
    reference.model.model[-1].nc, reference.model.names = 3, dict(enumerate(objects))
    expected = reference.predict(Image.fromarray(IMAGE), conf=0.01, verbose=False)[0].boxes

    found = detector.detect(IMAGE, objects)

    best = found.confidences.argmax()
    assert found.labels[best] == expected.cls[0]
    assert found.confidences[best] == pytest.approx(float(expected.conf[0]), abs=1e-3)
    assert_allclose(found.boxes[best], expected.xyxyn[0].numpy(), atol=1e-3)


def test_questions_at_once_never_see_each_others_objects(detector):
    frames = np.stack([IMAGE[:200, :300], IMAGE[200:400, :300], IMAGE[400:600, :300]])
    questions = [["cat"], ["dog"], ["cup", "a very long name " * 30, "猫"]]
    alone = [detect_in_frames(detector, frames, objects) for objects in questions]
    assert not np.allclose(alone[0], alone[1], atol=1e-3)
    # Holding every call at the head until all have arrived makes sure that they overlap.
    all_there = threading.Barrier(len(questions), timeout=60)

    def wait_at_the_head(module, inputs):
        if isinstance(module, tasks.WorldDetect):
            all_there.wait()

    hook = torch.nn.modules.module.register_module_forward_pre_hook(wait_at_the_head)
    with hook, ThreadPoolExecutor(len(questions)) as threads:
        together = list(threads.map(lambda objects: detect_in_frames(detector, frames, objects), questions))
    for expected, actual in zip(alone, together, strict=True):
        assert_allclose(actual, expected, atol=1e-4)


@pytest.mark.parametrize("content", [b"", b"<html>Not found</html>"])
def test_a_damaged_checkpoint_is_an_outage(tmp_path, content):
    (tmp_path / "world.pt").write_bytes(content)
    with pytest.raises(UnavailableError, match="could not be read"):
        YoloWorldDetector(tmp_path / "world.pt", Settings().yolo_text_model).detect(IMAGE, ["cat"])


def test_another_kind_of_model_is_refused(tmp_path):
    torch.save({"model": torch.nn.Linear(1, 1)}, tmp_path / "other.pt")
    with pytest.raises(UnavailableError, match="holds no YOLO-World model"):
        YoloWorldDetector(tmp_path / "other.pt", Settings().yolo_text_model).detect(IMAGE, ["cat"])


FIRST_IMPORT = """
import os, sys, numpy, torch, PIL.Image
from framescout_keyframes.detection.ultralytics_import import ultralytics_models

def state():
    settings = [item for item in os.environ.items() if item[0].startswith(("OMP", "YOLO", "NUMEXPR"))]
    return settings, PIL.Image.open, torch.save, torch.get_num_threads(), numpy.get_printoptions()

def refuse_the_network(event, arguments):
    if event in ("socket.getaddrinfo", "socket.connect"):
        raise SystemExit(f"{event} {arguments}")

sys.addaudithook(refuse_the_network)
before = state()
ultralytics_models()
assert state() == before, (before, state())

from ultralytics.utils import AUTOINSTALL, ONLINE
from ultralytics.utils.events import events
assert not (AUTOINSTALL or ONLINE or events.enabled)
"""


def test_the_import_stays_offline_and_leaves_the_process_as_it_was(tmp_path):
    environment = {
        name: value for name, value in os.environ.items() if not name.startswith(("OMP", "YOLO", "NUMEXPR"))
    }
    environment["YOLO_CONFIG_DIR"] = str(tmp_path)
    subprocess.run([sys.executable, "-c", FIRST_IMPORT], env=environment, check=True)
