"""/keyframes from request to reply."""

import time

import numpy as np

from framescout.catalog.records import VideoRecord
from framescout.footage import Footage
from framescout.passages import words_between
from framescout.resources import Resources
from framescout.schemas.common import SubtitleOrigin
from framescout.schemas.keyframes import Curves, Keyframe, KeyframeRequest, KeyframeResponse, KeyframeStats
from framescout_keyframes.auto.strategy import AutoStrategy
from framescout_keyframes.equations import even_sample
from framescout_keyframes.excerpt import Excerpt
from framescout_keyframes.loop import Outcome, search
from framescout_keyframes.models import Models
from framescout_keyframes.paper import PaperStrategy
from framescout_keyframes.subtitles import Subtitles
from framescout_keyframes.uniform import evenly_spaced


class Finder:
    def __init__(self, resources: Resources) -> None:
        self._resources = resources
        self._models = Models(resources)

    def find(self, video: VideoRecord, options: KeyframeRequest) -> KeyframeResponse:
        started = time.perf_counter()
        footage = Footage(self._resources, video)
        excerpt = Excerpt(footage, options.start_s, options.end_s)
        subtitles, origin = self._subtitles(footage, excerpt, options.transcribe)
        outcome = self._search(excerpt, subtitles, options)
        keyframes = self._keyframes(footage, excerpt, subtitles, outcome, options)
        stats = KeyframeStats(
            preset=options.preset,
            subtitles=origin,
            frames_examined=outcome.frames_examined,
            rounds=outcome.rounds,
            stop_reason=outcome.stop_reason,
            elapsed_s=time.perf_counter() - started,
            **outcome.explanation,
        )
        scores = outcome.scores
        curves = None
        if options.curves:
            rows = np.round(
                [scores.times_s + excerpt.start_s, scores.visual, scores.subtitle, scores.fused], 5
            ).tolist()
            curves = Curves(**dict(zip(Curves.model_fields, rows, strict=True)))
        shown = self._resources.links.video(video)
        if shown.transcribing and not subtitles:
            stats.notices.append("The transcript is not ready yet, so only the picture was used.")
        return KeyframeResponse(keyframes=keyframes, video=shown, stats=stats, curves=curves)

    def _subtitles(
        self, footage: Footage, excerpt: Excerpt, transcribe: bool
    ) -> tuple[Subtitles | None, SubtitleOrigin]:
        track = footage.track() or (footage.transcribe() if transcribe else None)
        if track is None:
            return None, "none"
        subtitles = Subtitles.cached(self._resources, track, excerpt.start_s, excerpt.end_s)
        if not subtitles.cues:
            return None, "none"
        return subtitles, "transcript" if track.is_transcript else footage.video.subtitles

    def _search(self, excerpt: Excerpt, subtitles: Subtitles | None, options: KeyframeRequest) -> Outcome:
        if options.preset == "uniform":
            return evenly_spaced(excerpt.timeline, options.k)
        preset = PaperStrategy if options.preset == "paper" else AutoStrategy
        strategy = preset(self._models, excerpt, subtitles, options)
        return search(strategy, options.k, options.budget, np.random.default_rng(options.seed))

    def _keyframes(
        self,
        footage: Footage,
        excerpt: Excerpt,
        subtitles: Subtitles | None,
        outcome: Outcome,
        options: KeyframeRequest,
    ) -> list[Keyframe]:
        timeline, scores, k = excerpt.timeline, outcome.scores, options.k
        candidate_of: dict[int, int] = dict(
            zip(scores.frames[outcome.chosen].tolist(), outcome.chosen.tolist(), strict=True)
        )
        if len(candidate_of) < k:
            # Candidates are spaced by time, so they can miss frames that come in bursts.
            spare = np.setdiff1d(np.arange(timeline.frame_count), list(candidate_of))
            for frame in spare[even_sample(len(spare), k - len(candidate_of))].tolist():
                candidate_of[frame] = int(np.abs(scores.times_s - timeline.times_s[frame]).argmin())

        def keyframe(rank: int, frame: int) -> Keyframe:
            candidate, time_s = candidate_of[frame], float(timeline.times_s[frame])
            # A slide show holds one frame for long, and the words that matter come while it is up.
            spoken_s = max(time_s, scores.times_s[candidate]) if timeline.fps < 1 else time_s
            frame_index = excerpt.first_frame + frame
            return Keyframe(
                time_s=round(float(footage.timeline.times_s[frame_index]), 3),
                frame_index=frame_index,
                rank=rank,
                score=round(scores.fused[candidate], 6),
                visual_score=round(scores.visual[candidate], 6),
                subtitle_score=round(scores.subtitle[candidate], 6),
                subtitle=words_between(subtitles.cues, spoken_s, spoken_s) if subtitles else None,
                image_url=self._resources.links.frame(footage.video.id, frame_index, options.max_side),
            )

        ranked = [keyframe(rank, frame) for rank, frame in enumerate(candidate_of, 1)]
        return sorted(ranked, key=lambda one: one.frame_index)
