"""/ask from request to reply."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

from framescout.arrays import Pixels
from framescout.calls import stop_if_abandoned
from framescout.catalog import videos
from framescout.catalog.records import VideoRecord
from framescout.errors import ConflictError, FramescoutError, NotFoundError, UnavailableError
from framescout.footage import Footage
from framescout.media.frames import read_frames
from framescout.metrics import timed
from framescout.passages import words_between
from framescout.resources import Resources
from framescout.schemas.ask import AskRequest, AskResponse, AskStats, Citation, CitedKeyframe
from framescout.schemas.keyframes import KeyframeResponse
from framescout.schemas.search import SearchResult
from framescout_keyframes.asking import prompts
from framescout_keyframes.asking.library import frames_for_best
from framescout_keyframes.finder import Finder

MODEL_SIDE = 768
NEARBY_S = 5.0  # of subtitles on each side of a frame
MARGIN_S = 10.0  # around a moment that the search found, for what comes just before or after


@dataclass(frozen=True)
class _Evidence:
    """What one video gives."""

    found: KeyframeResponse
    pictures: list[Pixels]
    exhibits: list[prompts.Exhibit]
    citation: Citation


class Answerer:
    def __init__(self, resources: Resources, finder: Finder) -> None:
        self._resources, self._finder = resources, finder

    def about_video(self, video: VideoRecord, options: AskRequest, started: float) -> AskResponse:
        return self._answer([self._gather(video, options)], options, [], started)

    def about_results(
        self, results: Sequence[SearchResult], options: AskRequest, started: float
    ) -> AskResponse:
        """A video that cannot be read just now is passed over, with a notice."""
        playable = [result for result in results if result.thumbnail_url]
        notices = [
            f"{r.video_id} has only vectors, so it was not looked at." for r in results if r not in playable
        ]
        evidence: list[_Evidence] = []
        failure: FramescoutError = NotFoundError(
            "The search found no video with frames to look at. Add and index some, or loosen the `filter`."
        )
        left = options.k
        for place, result in enumerate(playable):
            if not left:
                break
            k = frames_for_best([other.score for other in playable[place:]], left)
            try:
                evidence.append(self._around(result, options.model_copy(update={"k": k})))
                left -= len(evidence[-1].pictures)
            except (ConflictError, NotFoundError, UnavailableError) as error:
                notices.append(f"{result.video_id} was not looked at. {error}")
                failure = error
        if not evidence:
            raise failure
        return self._answer(evidence, options, notices, started)

    def _around(self, result: SearchResult, options: AskRequest) -> _Evidence:
        with self._resources.database.reading() as catalog:
            video = videos.get(catalog, result.video_id)
        around = {"start_s": max(0, result.start_s - MARGIN_S), "end_s": result.end_s + MARGIN_S}
        return self._gather(video, options.model_copy(update=around), result.start_s, result.end_s)

    def _gather(self, video: VideoRecord, options: AskRequest, *cited_s: float) -> _Evidence:
        found, footage = self._finder.find(video, options), Footage(self._resources, video)
        frames = [frame.frame_index for frame in found.keyframes]
        pictures = footage.decode(read_frames, frames, footage.timeline.size_within(MODEL_SIDE)).result()
        cues = track.cues_within(video.duration_s) if (track := footage.track()) else []
        times_s = [frame.time_s for frame in found.keyframes]
        exhibits = [
            prompts.Exhibit(video.id, time_s, words_between(cues, time_s - NEARBY_S, time_s + NEARBY_S))
            for time_s in times_s
        ]
        times_s += cited_s
        citation = Citation(video_id=video.id, name=video.name, start_s=min(times_s), end_s=max(times_s))
        return _Evidence(found, list(pictures), exhibits, citation)

    def _answer(
        self, evidence: Sequence[_Evidence], options: AskRequest, notices: list[str], started: float
    ) -> AskResponse:
        prompt = prompts.prompt(options.query, options.choices, [e for one in evidence for e in one.exhibits])
        pictures = [picture for one in evidence for picture in one.pictures]
        stop_if_abandoned()
        with timed("answer"):
            answer = self._resources.vlm.reply(prompt, pictures, max_tokens=options.max_tokens)
        choice = prompts.chosen(answer, options.choices)
        notices += [notice for one in evidence for notice in one.found.stats.notices]
        if options.choices and choice is None:
            notices.append("The model's reply names none of the choices.")
        return AskResponse(
            answer=answer if choice is None else options.choices[choice],
            choice=choice,
            keyframes=[
                CitedKeyframe(**vars(frame), video_id=one.found.video.id)
                for one in evidence
                for frame in one.found.keyframes
            ],
            citations=[one.citation for one in evidence],
            curves=evidence[0].found.curves,
            stats=AskStats(
                model=self._resources.settings.vlm_model,
                preset=options.preset,
                notices=notices,
                elapsed_s=time.perf_counter() - started,
            ),
        )
