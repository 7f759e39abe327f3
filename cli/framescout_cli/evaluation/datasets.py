"""Folders of labelled questions: haystacks, and LongVideoBench."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from framescout import Client
from framescout.errors import InvalidRequestError
from framescout.schemas.common import Query
from framescout_cli.evaluation.records import Row, read_rows
from framescout_cli.files import sidecar, video_files
from framescout_keyframes.equations import is_valid_search

# LongVideoBench's `position` counts frames of this clock, whatever the video's own rate.
LONGVIDEOBENCH_FPS = 24


@dataclass(frozen=True)
class Recording:
    video: Path
    subtitles: Path | None
    subtitle_offset_s: float = 0


@dataclass(frozen=True)
class Question(ABC):
    recording: Recording
    query: str
    kind: str

    @abstractmethod
    def is_answered(self, client: Client, video_id: str, options: Mapping[str, Any]) -> bool:
        """Ask it, and judge the reply."""


@dataclass(frozen=True)
class LocatedQuestion(Question):
    is_hit: Callable[[Sequence[float]], bool]
    """Takes the times of the returned frames."""

    def is_answered(self, client: Client, video_id: str, options: Mapping[str, Any]) -> bool:
        reply = client.keyframes(video_id, self.query, **options)
        return self.is_hit([frame.time_s for frame in reply.keyframes])


class HaystackRow(Row):
    query: Query
    span: tuple[float, float]
    kind: str = "unnamed"


class LongVideoBenchRow(Row):
    question: Query
    position: list[int]
    question_category: str
    video_path: str
    subtitle_path: str
    starting_timestamp_for_subtitles: float


def read_questions(path: Path) -> list[Question]:
    """From a haystack's folder, or from LongVideoBench's folder or question file."""
    if path.is_file() and path.suffix == ".json":
        return _longvideobench(path)
    if (path / "lvb_val.json").is_file():
        return _longvideobench(path / "lvb_val.json")
    if (path / "questions.jsonl").is_file():
        return _haystack(path)
    raise InvalidRequestError(
        f"{path} has neither a haystack's questions.jsonl nor LongVideoBench's lvb_val.json."
    )


def _haystack(folder: Path) -> list[Question]:
    videos = list(video_files([folder]))
    if len(videos) != 1:
        raise InvalidRequestError(
            f"A haystack is one video with its questions, but {folder} has {len(videos)}."
        )
    recording = Recording(videos[0], sidecar(videos[0], None))
    rows = read_rows(folder / "questions.jsonl", HaystackRow)
    return [LocatedQuestion(recording, row.query, row.kind, partial(_in_span, row.span)) for row in rows]


def _longvideobench(file: Path) -> list[Question]:
    """Questions whose video is missing are left out, so that a part of the set can be scored."""
    questions: list[Question] = []
    for row in read_rows(file, LongVideoBenchRow):
        video, subtitles = (
            file.parent / "videos" / row.video_path,
            file.parent / "subtitles" / row.subtitle_path,
        )
        if video.is_file():
            recording = Recording(
                video, subtitles if subtitles.is_file() else None, -row.starting_timestamp_for_subtitles
            )
            kind = "text" if "T" in row.question_category else "image"
            questions.append(
                LocatedQuestion(recording, row.question, kind, partial(_near_position, row.position))
            )
    if not questions:
        raise InvalidRequestError(f"None of the videos that {file} names is in {file.parent / 'videos'}.")
    return questions


def _in_span(span: tuple[float, float], times_s: Sequence[float]) -> bool:
    return any(span[0] <= time_s <= span[1] for time_s in times_s)


def _near_position(positions: Sequence[int], times_s: Sequence[float]) -> bool:
    return is_valid_search([time_s * LONGVIDEOBENCH_FPS for time_s in times_s], positions)
