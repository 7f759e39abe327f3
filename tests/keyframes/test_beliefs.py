import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from framescout_keyframes.auto.beliefs import InTime, choose

TIMES_S = np.arange(0.25, 300, 0.5)
FRAMES = np.arange(len(TIMES_S))


def chosen_s(chances_at, k, worth=None):
    chances = np.zeros(len(TIMES_S))
    for time_s, chance in chances_at.items():
        chances[int(2 * time_s)] = chance
    worth = np.ones(len(TIMES_S)) if worth is None else worth
    return TIMES_S[choose([InTime(TIMES_S, chances, 3)], TIMES_S, FRAMES, worth, k)].astype(int).tolist()


def test_picks_go_to_separate_peaks_in_order_of_their_chance():
    assert chosen_s({50: 0.1, 100: 0.8, 200: 0.07, 250: 0.03}, 3) == [100, 50, 200]


def test_two_small_chances_close_together_beat_a_larger_one_alone():
    assert chosen_s({50: 0.3, 52: 0.3, 200: 0.4}, 2) == [51, 200]


def test_a_pick_steps_aside_from_a_worthless_frame():
    assert chosen_s({100: 1}, 1, worth=np.where((TIMES_S > 98) & (TIMES_S < 101), 0.02, 1)) == [101]


@given(st.integers(1, 40), st.integers(1, 30), st.integers(0, 2**32 - 1))
def test_there_are_k_different_frames_or_all_there_are(k, frame_count, seed):
    rng = np.random.default_rng(seed)
    frames = np.sort(rng.integers(frame_count, size=len(TIMES_S)))
    belief = InTime(TIMES_S, rng.dirichlet(np.full(len(TIMES_S), 0.01)), 3)
    picked = frames[choose([belief], TIMES_S, frames, np.ones(len(TIMES_S)), k)]
    assert len(set(picked)) == len(picked) == min(k, len(set(frames)))
