import time

import numpy as np
import pytest
from numpy.testing import assert_allclose

from framescout_keyframes import equations


def floats(*values):
    return np.array(values, dtype=np.float64)


@pytest.mark.parametrize(
    ("count", "n", "expected"),
    [
        (100, 4, [12, 37, 62, 87]),  # stretches of 25, with middles at 12.5, 37.5, 62.5 and 87.5
        (10, 3, [1, 5, 8]),  # middles at 1.67, 5 and 8.33
        (3, 16, [0, 1, 2]),
        (0, 4, []),
        (5, 0, []),
    ],
)
def test_even_sample_takes_the_middle_of_each_stretch(count, n, expected):
    assert equations.even_sample(count, n).tolist() == expected


def test_weighted_sample_follows_the_weights_without_replacement():
    # Chances of 0.1, 0.3 and 0.6, two draws. A pair's chance is the sum over its two orders:
    # {0, 2}: 0.1 * 0.3 / 0.9 + 0.3 * 0.1 / 0.7 = 0.076;  {0, 3}: 0.1 * 0.6 / 0.9 + 0.6 * 0.1 / 0.4 = 0.217
    # {2, 3}: 0.3 * 0.6 / 0.7 + 0.6 * 0.3 / 0.4 = 0.707
    rng = np.random.default_rng(0)
    draws = [tuple(equations.weighted_sample(floats(1, 0, 3, 6), 2, rng)) for _ in range(3000)]
    shares = {pair: draws.count(pair) / len(draws) for pair in set(draws)}
    assert shares == pytest.approx({(0, 2): 0.076, (0, 3): 0.217, (2, 3): 0.707}, abs=0.025)


@pytest.mark.parametrize(("weights", "expected"), [((0, 2, 0, 1e-9), [1, 3]), ((0, 0), []), ((), [])])
def test_weighted_sample_returns_fewer_rather_than_a_zero_weight(weights, expected):
    assert equations.weighted_sample(floats(*weights), 3, np.random.default_rng(0)).tolist() == expected


def test_weighted_sample_repeats_with_its_seed():
    first, second = (equations.weighted_sample(np.ones(500), 16, np.random.default_rng(7)) for _ in range(2))
    assert first.tolist() == second.tolist()


def test_object_score_is_the_best_weighted_confidence():
    # max(0.3 * 1, 0.8 * 0.5) = 0.4;  max(0.6 * 1, 0.9 * 0.5) = 0.6;  nothing seen = 0
    confidences = floats((0.3, 0.8), (0.6, 0.9), (0, 0))
    assert_allclose(equations.object_score(confidences, floats(1, 0.5)), [0.4, 0.6, 0])
    assert equations.object_score(np.zeros((2, 0)), floats()).tolist() == [0, 0]


def test_cosine():
    # |(3, 4)| = 5.  (12 + 12) / 25 = 0.96;  (15 + 48) / (5 * 13) = 0.969231;  -50 / 50 = -1
    cues = floats((4, 3), (5, 12), (-6, -8), (0, 0))
    assert_allclose(equations.cosine(floats(3, 4), cues), [0.96, 0.969231, -1, 0], atol=1e-6)


def test_soft_threshold():
    # 0.6 + 2 * 0.1 = 0.8;  0.7 + 2 * 0.2 = 1.1, capped at 1
    assert_allclose(equations.soft_threshold(floats(-0.2, 0.3, 0.5, 0.6, 0.7)), [-0.2, 0.3, 0.5, 0.8, 1])


def test_propagate_spreads_a_cue_over_its_reach_and_no_further():
    # Centre 12, sigma (4 + 2 * 2) / 4 = 2, reach 8 to 16.  0.8 * e^-0.5 = 0.485225;  0.8 * e^-2 = 0.108268
    curve = equations.propagate(floats(7.9, 8, 10, 12, 16, 16.1), floats(10), floats(14), floats(0.8))
    assert_allclose(curve, [0, 0.108268, 0.485225, 0.8, 0.108268, 0], atol=1e-6)


def test_propagate_takes_the_highest_cue_in_any_order():
    # The cue above, and one with centre 16, sigma 1.5, reach 13 to 19 and score 0.5.
    # At 15: max(0.8 * e^(-9/8) = 0.259722, 0.5 * e^(-1/4.5) = 0.400369)
    # At 13: max(0.8 * e^(-1/8) = 0.705998, 0.5 * e^-2 = 0.067668)
    curve = equations.propagate(floats(15, 19, 13), floats(15, 10), floats(17, 14), floats(0.5, 0.8))
    assert_allclose(curve, [0.400369, 0.067668, 0.705998], atol=1e-6)


def test_propagate_is_zero_without_a_cue_above_the_floor():
    assert equations.propagate(floats(12), floats(10), floats(14), floats(0.2)).tolist() == [0]
    assert equations.propagate(floats(12), floats(), floats(), floats()).tolist() == [0]


def test_propagate_is_fast_on_hours_of_subtitles():
    starts_s = np.arange(6000) * 2.5
    began = time.process_time()
    curve = equations.propagate(np.arange(15000.0), starts_s, starts_s + 2, np.full(6000, 0.9))
    assert time.process_time() - began < 0.5
    assert curve[14996] == pytest.approx(0.9)  # the centre of the cue from 14,995 to 14,997


def test_z_score():
    # The mean is 5 and the standard deviation sqrt(32 / 8) = 2.
    scores = equations.z_score(floats(2, 4, 4, 4, 5, 5, 7, 9))
    assert_allclose(scores, [-1.5, -0.5, -0.5, -0.5, 0, 0, 1, 2], atol=1e-5)
    assert equations.z_score(floats(3, 3, 3)).tolist() == [0, 0, 0]


def test_fuse():
    # The z-scores are (-1, -1, 1, 1) and (-1, 1, -1, 1), weighted 0.3 and 0.7.
    fused = equations.fuse(floats(0, 0, 1, 1), floats(0.2, 0.6, 0.2, 0.6), 0.3)
    assert_allclose(fused, [-1, 0.4, -0.4, 1], atol=1e-5)


@pytest.mark.parametrize(
    ("visited", "scores", "expected"),
    [
        ((), (), [0, 0, 0, 0, 0]),
        ((10,), (0.4,), [0.4, 0.4, 0.4, 0.4, 0.4]),
        ((10, 10), (0.9, 0.4), [0.4, 0.4, 0.4, 0.4, 0.4]),
        ((20, 0), (1, 0.2), [0.2, 0.4, 0.6, 0.8, 1]),
        # The slope is 0 at the peak and (3 * 0.1 + 0.1) / 2 = 0.2 at the start. Halfway along, a Hermite
        # cubic is (y0 + y1) / 2 + width * (slope0 - slope1) / 8 = 0.5 + 10 * 0.2 / 8 = 0.75.
        ((0, 10, 20), (0, 1, 0), [0, 0.75, 1, 0.75, 0]),
    ],
)
def test_spline_with_few_points(visited, scores, expected):
    curve = equations.spline(floats(*visited), floats(*scores), floats(-1000, 5, 10, 15, 1000))
    assert_allclose(curve, expected, atol=1e-12)


def test_spline_invents_no_peak_beside_a_sharp_step():
    curve = equations.spline(floats(0, 100, 101, 200), floats(0, 0, 1, 0), np.arange(300.0))
    assert_allclose([curve.min(), curve.max(), curve.argmax()], [0, 1, 101], atol=1e-12)


def test_sampling_distribution():
    # The floor is 1/4. The sigmoids are 0.562177 twice, 0.731059 and 0.880797, which sum to 2.736209.
    chances = equations.sampling_distribution(floats(-3, 0.1, 1, 2))
    assert_allclose(chances, [0.205458, 0.205458, 0.267179, 0.321904], atol=1e-6)


@pytest.mark.parametrize(
    ("frames", "truths", "valid"),
    [
        ([5, 800], [1000], True),
        ([1200], [1000], True),
        ([799, 1201], [1000], False),
        ([3100], [1000, 3000], True),
        ([], [1000], False),
    ],
)
def test_a_search_is_valid_within_200_frames(frames, truths, valid):
    assert equations.is_valid_search(frames, truths) is valid


def test_accuracy():
    assert equations.accuracy([True, False, True, True]) == 0.75
    assert equations.accuracy([]) == 0
