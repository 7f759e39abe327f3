"""Questions with known answers: LongVideoBench's, Video-MME's, or a user's own."""

import ast
import re
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from string import ascii_lowercase, ascii_uppercase
from typing import Any, Self

from pydantic import AliasChoices, Field, field_validator, model_validator

from framescout import Client
from framescout.errors import InvalidRequestError
from framescout.schemas.common import Query
from framescout_cli.evaluation.datasets import Question, Recording
from framescout_cli.evaluation.records import Row, read_rows
from framescout_cli.files import VideoFolder, sidecar
from framescout_keyframes.asking.prompts import mentions


@dataclass(frozen=True)
class AnsweredQuestion(Question):
    choices: list[str]
    answer: str

    def is_answered(self, client: Client, video_id: str, options: Mapping[str, Any]) -> bool:
        reply = client.ask(self.query, video_id, choices=self.choices, **options)
        if self.choices:
            return reply.choice is not None and self.choices[reply.choice] == self.answer
        return mentions(reply.answer, self.answer)


class AnsweredRow(Row):
    question: Query = Field(validation_alias=AliasChoices("question", "query"))
    # Video-MME has a `video_id` and a `videoID`, and its files are named after the second.
    video: list[str] | str = Field(validation_alias=AliasChoices("videopath", "video", "videoid", "file"))
    choices: list[str] = Field(
        [], validation_alias=AliasChoices("choices", "candidates", "options"), max_length=26
    )
    answer: str = ""
    correct_choice: int | None = None
    kind: str = Field("unnamed", validation_alias=AliasChoices("kind", "durationgroup"))
    duration: str = ""
    subtitle_path: str | None = None
    starting_timestamp_for_subtitles: float = 0

    @model_validator(mode="before")
    @classmethod
    def _lettered_columns(cls, record: dict[str, Any]) -> dict[str, Any]:
        lettered = [record[letter] for letter in takewhile(record.__contains__, ascii_lowercase)]
        return {"options": lettered} | record

    @field_validator("choices", mode="before")
    @classmethod
    def _list_in_a_cell(cls, value: object) -> object:
        try:
            return ast.literal_eval(value) if isinstance(value, str) else value
        except (SyntaxError, ValueError) as error:
            raise ValueError(
                'give a list, such as ["red", "blue"], or columns named A, B and so on'
            ) from error

    @model_validator(mode="after")
    def _answer_in_words(self) -> Self:
        letters = list(ascii_uppercase[: len(self.choices)])
        bare = [
            re.sub(rf"^\(?{letter}[.):]\s+", "", c) for letter, c in zip(letters, self.choices, strict=True)
        ]
        written, answer = self.choices, self.answer.strip()
        if all(new != old for new, old in zip(bare, written, strict=True)):
            self.choices = bare
        if not self.choices and not answer:
            raise ValueError("it has no `answer`")
        if self.correct_choice is not None and 0 <= self.correct_choice < len(self.choices):
            self.answer = self.choices[self.correct_choice]
        elif forms := [form for form in (self.choices, written, letters) if answer in form]:
            self.answer = self.choices[forms[0].index(answer)]
        elif len(alike := [c for c in self.choices if mentions(c, answer) and mentions(answer, c)]) == 1:
            self.answer = alike[0]
        elif self.choices:
            raise ValueError(
                "give `answer` as a choice's words or capital letter, or `correct_choice` counted from 0"
            )
        return self


def read_answered(file: Path, folder: Path) -> tuple[list[AnsweredQuestion], int]:
    """The questions whose video is in `folder`, and the number of the others."""
    rows, videos, questions = read_rows(file, AnsweredRow), VideoFolder(folder), []
    for row in rows:
        names = [row.video] if isinstance(row.video, str) else reversed(row.video)
        if video := next(filter(None, map(videos.find, names)), None):
            recording = Recording(video, _subtitles(video, row), -row.starting_timestamp_for_subtitles)
            kind = row.duration if row.duration in ("short", "medium", "long") else row.kind
            questions.append(AnsweredQuestion(recording, row.question, kind, row.choices, row.answer))
    if not questions:
        raise InvalidRequestError(f"None of the videos that {file} names is in {folder}. Pass --videos.")
    return questions, len(rows) - len(questions)


def _subtitles(video: Path, row: AnsweredRow) -> Path | None:
    """Where LongVideoBench keeps them, where Video-MME does, or beside the video."""
    top = video.absolute().parent.parent
    places = top / "subtitles" / (row.subtitle_path or ""), top / "subtitle" / f"{video.stem}.srt"
    return next((place for place in places if place.is_file()), None) or sidecar(video, None)
