"""`preset: uniform`: evenly spaced frames, the baseline that most video pipelines use."""

import numpy as np

from framescout.media.timeline import Timeline
from framescout_keyframes.loop import Outcome, Scores, candidate_times


def evenly_spaced(timeline: Timeline, k: int) -> Outcome:
    times_s = candidate_times(timeline.duration_s, timeline.duration_s, k)
    scores = Scores(times_s, timeline.frames_at(times_s), *np.zeros((3, k)))
    return Outcome(scores, np.unique(scores.frames, return_index=True)[1], 0, 0, "no_search", {})
