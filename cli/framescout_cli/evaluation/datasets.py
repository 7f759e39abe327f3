"""Folders of labelled questions: haystacks, and LongVideoBench."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, FiniteFloat, TypeAdapter, ValidationError

from framescout.errors import InvalidRequestError
from framescout.schemas.common import Query
from framescout.subtitles.reading import read_subtitles
from framescout_cli.adding import sidecar, video_files
from framescout_keyframes.equations import is_valid_search

# LongVideoBench's `position` counts frames of this clock, whatever the video's own rate.
LONGVIDEOBENCH_FPS = 24

T = TypeVar("T")


@dataclass(frozen=True)
class Recording:
    video: Path
    subtitles: Path | None
    subtitle_offset_s: float = 0

    def subtitles_as_json(self) -> str | None:
        if self.subtitles is None:
            return None
        cues = read_subtitles(
            self.subtitles.read_bytes(), self.subtitles.name, offset_s=self.subtitle_offset_s
        )
        return json.dumps({"segments": [{"start": c.start_s, "end": c.end_s, "text": c.text} for c in cues]})


@dataclass(frozen=True)
class Question:
    recording: Recording
    query: str
    kind: str
    is_hit: Callable[[Sequence[float]], bool]
    """Takes the times of the returned frames."""


class HaystackRow(BaseModel):
    query: Query
    span: tuple[FiniteFloat, FiniteFloat]
    kind: str = "unnamed"


class LongVideoBenchRow(BaseModel):
    question: Query
    position: list[int]
    question_category: str
    video_path: str
    subtitle_path: str
    starting_timestamp_for_subtitles: FiniteFloat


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
    file = folder / "questions.jsonl"
    lines = enumerate(file.read_bytes().splitlines(), 1)
    rows = [
        _parsed(TypeAdapter(HaystackRow), line, f"{file}, line {number}")
        for number, line in lines
        if line.strip()
    ]
    if not rows:
        raise InvalidRequestError(f"{file} has no questions.")
    return [Question(recording, row.query, row.kind, partial(_in_span, row.span)) for row in rows]


def _longvideobench(file: Path) -> list[Question]:
    """Questions whose video is missing are left out, so that a part of the set can be scored."""
    questions = []
    for row in _parsed(TypeAdapter(list[LongVideoBenchRow]), file.read_bytes(), str(file)):
        video, subtitles = (
            file.parent / "videos" / row.video_path,
            file.parent / "subtitles" / row.subtitle_path,
        )
        if video.is_file():
            recording = Recording(
                video, subtitles if subtitles.is_file() else None, -row.starting_timestamp_for_subtitles
            )
            kind = "text" if "T" in row.question_category else "image"
            questions.append(Question(recording, row.question, kind, partial(_near_position, row.position)))
    if not questions:
        raise InvalidRequestError(f"None of the videos that {file} names is in {file.parent / 'videos'}.")
    return questions


def _parsed(adapter: TypeAdapter[T], data: bytes, where: str) -> T:
    try:
        return adapter.validate_python(json.loads(data))
    except ValidationError as error:
        first = error.errors()[0]
        raise InvalidRequestError(f"{where}: {'.'.join(map(str, first['loc']))}: {first['msg']}.") from error
    except ValueError as error:
        raise InvalidRequestError(f"{where} is not JSON in UTF-8: {error}.") from error


def _in_span(span: tuple[float, float], times_s: Sequence[float]) -> bool:
    return any(span[0] <= time_s <= span[1] for time_s in times_s)


def _near_position(positions: Sequence[int], times_s: Sequence[float]) -> bool:
    return is_valid_search([time_s * LONGVIDEOBENCH_FPS for time_s in times_s], positions)
