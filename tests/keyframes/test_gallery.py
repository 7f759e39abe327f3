import numpy as np
import pytest

from framescout.arrays import unit
from framescout_keyframes.auto.gallery import _in_context

FRONT, SIDE, OTHER, BLANK = unit(np.array([[1, 0, 0], [0.8, 0.6, 0], [0, 0, 1], [0, 0, 0]]))


def test_a_frame_leans_only_on_related_frames_nearby_and_stays_itself():
    frames = np.array([FRONT, SIDE, OTHER, BLANK, FRONT])
    judged = _in_context(frames, np.array([0.0, 2, 4, 6, 100]))
    assert judged[0] @ FRONT > judged[0] @ SIDE > FRONT @ SIDE + 0.05
    assert judged[2:] == pytest.approx(frames[2:], abs=1e-6)
