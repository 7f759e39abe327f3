import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image
from skimage import data

from framescout.errors import UnavailableError
from framescout.settings import Settings
from framescout_keyframes.detection import (
    Detections,
    OwlVitDetector,
    YoloWorldDetector,
    cell_side,
    detect_in_frames,
)
from framescout_keyframes.detection.grid import tile
from framescout_keyframes.detection.ultralytics_import import ultralytics_models


class ScriptedDetector:
    image_side, threshold = 768, 0.5

    def __init__(self, *sightings):
        self.sightings = sightings

    def detect(self, image, objects):
        return Detections(*(np.array(column) for column in zip(*self.sightings, strict=True)))


def shaded_frames(count):
    return np.stack([np.full((2, 3, 3), shade + 1, np.uint8) for shade in range(count)])


@pytest.fixture(scope="module")
def owl():
    return OwlVitDetector(Settings().detector_model)


@pytest.mark.parametrize(("count", "side"), [(1, 768), (2, 384), (4, 384), (5, 256), (16, 192), (17, 153)])
def test_cells_fill_the_detectors_input(count, side):
    assert cell_side(ScriptedDetector(), count) == side


def test_frames_are_tiled_row_by_row():
    grid = tile(shaded_frames(5))
    assert grid.shape == (6, 9, 3)
    assert grid[::2, ::3, 0].tolist() == [[1, 2, 3], [4, 5, 0], [0, 0, 0]]


def test_each_frame_gets_its_best_box_for_each_object():
    detector = ScriptedDetector(
        ((0.6, 0.1, 0.9, 0.4), 0, 0.8),
        ((0.5, 0.0, 1.0, 0.5), 0, 0.3),
        ((0.1, 0.6, 0.55, 1.0), 1, 0.6),  # spills a little into its neighbour
    )
    assert detect_in_frames(detector, shaded_frames(3), ["cat", "cup"]).tolist() == [
        [0, 0],
        [0.8, 0],
        [0, 0.6],
    ]


@pytest.mark.parametrize(
    "box",
    [(0, 0, 1, 1), (0, 0, 0.98, 0.5), (0.3, 0.3, 0.6, 0.6), (0.6, 0.6, 0.9, 0.9), (1.0, 1.0, 1.0, 1.0)],
    ids=["whole grid", "two cells", "four corners", "spare cell", "far corner"],
)
def test_a_box_that_belongs_to_no_one_frame_credits_none(box):
    assert not detect_in_frames(ScriptedDetector((box, 0, 0.9)), shaded_frames(3), ["cat"]).any()


def test_a_single_frame_owns_every_box():
    assert detect_in_frames(ScriptedDetector(((0, 0, 1, 1), 0, 0.9)), shaded_frames(1), ["cat"]).tolist() == [
        [0.9]
    ]


def test_nothing_to_look_at_or_for_needs_no_model(tmp_path):
    detector = OwlVitDetector(str(tmp_path))
    assert detect_in_frames(detector, shaded_frames(2), []).shape == (2, 0)
    assert detect_in_frames(detector, shaded_frames(2)[:0], ["cat"]).shape == (0, 1)


def test_candidates_become_clipped_corners_with_every_likely_label():
    centred = np.array([[0.5, 0.1, 0.2, 0.4], [0.5, 0.5, 1, 1]])
    found = Detections.from_candidates(centred, np.array([[0.9, 0.4], [0, 0.0001]]))
    assert_allclose(found.boxes, [[0.4, 0, 0.6, 0.3]] * 2)
    assert (found.labels.tolist(), found.confidences.tolist()) == ([0, 1], [0.9, 0.4])


def test_owl_vit_finds_each_object_in_its_own_frame(owl):
    size = (cell_side(owl, 4),) * 2
    pictures = [data.rocket(), data.chelsea(), data.coffee(), data.astronaut()]
    frames = np.stack([Image.fromarray(picture).resize(size) for picture in pictures])
    confidences = detect_in_frames(owl, frames, ["cat", "cup", "human face"])
    assert confidences.argmax(axis=0).tolist() == [1, 2, 3]


def test_owl_vit_tells_present_from_absent_for_two_callers_at_once(owl):
    long_name = "spoon " + "that is made of shiny steel " * 10
    with ThreadPoolExecutor(2) as threads:
        coffee = threads.submit(
            detect_in_frames, owl, data.coffee()[None], ["cup", "cat", long_name, "猫", ""]
        )
        cat = threads.submit(detect_in_frames, owl, data.chelsea()[None], ["cup", "cat"])
    assert (coffee.result()[0, :2] >= owl.threshold).tolist() == [True, False]
    assert (cat.result()[0] >= owl.threshold).tolist() == [False, True]


def test_a_model_that_cannot_be_loaded_is_an_outage(tmp_path):
    with pytest.raises(UnavailableError, match="could not be loaded"):
        OwlVitDetector(str(tmp_path)).detect(data.coffee(), ["cup"])


def test_missing_yolo_weights_are_named(tmp_path):
    with pytest.raises(UnavailableError, match=r"no YOLO-World weights at .*absent\.pt"):
        YoloWorldDetector(tmp_path / "absent.pt", Settings().yolo_text_model).detect(data.coffee(), ["cup"])


def test_missing_ultralytics_names_the_extra(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "ultralytics.nn.tasks", None)
    monkeypatch.setattr(ultralytics_models, "_made", [])
    (tmp_path / "world.pt").touch()
    with pytest.raises(UnavailableError, match=r"framescout\[yolo\]"):
        YoloWorldDetector(tmp_path / "world.pt", Settings().yolo_text_model).detect(data.coffee(), ["cup"])


def test_importing_loads_no_heavy_library():
    script = (
        "import sys, framescout_keyframes.detection, framescout_keyframes.grounding;"
        "assert not {'torch', 'transformers', 'ultralytics'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
