"""SRT, WebVTT and SBV: cues as blocks of text, each under a line with its times."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain

from framescout.errors import UnreadableSubtitlesError
from framescout.subtitles.cues import Cue
from framescout.subtitles.markup import plain_text
from framescout.subtitles.timestamps import clock_seconds

# Loose on purpose: a damaged line of times must be reported, not taken for words.
_CLOCK = r"-?\d++:[^\s>–—-]++"
_ARROW = r"[ \t]*+(?:[-–—]++ ?>|→)[ \t]*+"
ARROW_TIMES = re.compile(
    rf"^[ \t]*+(?P<start>{_CLOCK}|(?=--> *\d+:\d)|\S++(?= --> \d+:\d+:\d)){_ARROW}(?P<end>\S*)", re.MULTILINE
)
SBV_TIMES = re.compile(
    r"^[ \t]*+(?P<start>-?\d++:\d++:\d++\.\d++), ?(?P<end>-?\d++:\S++|)[ \t]*$", re.MULTILINE
)
_BROKEN_TIMES = re.compile(r"\d++:\d\d:\d\d[.,]\d++\D{1,8}\d++:\d\d")
_SETTINGS = re.compile(r"\A(?:\s++[A-Za-z]\w*+:\S++)++")
_WEBVTT_ASIDE = re.compile(r"(?:NOTE|STYLE|REGION|WEBVTT)(?:\s|$)")


@dataclass(frozen=True)
class _Line:
    number: int
    text: str


@dataclass
class _Block:
    """A line of times, and the paragraphs between it and the next one."""

    line_number: int
    start: str
    end: str
    paragraphs: list[list[_Line]] = field(default_factory=list)

    def add(self, line: _Line) -> None:
        if self.paragraphs and self.paragraphs[-1][-1].number == line.number - 1:
            self.paragraphs[-1].append(line)
        else:
            self.paragraphs.append([line])

    def is_set_apart(self, paragraph: list[_Line]) -> bool:
        return paragraph[0].number > self.line_number + 1

    def drop_label(self, next_times_number: int | None, *, named: bool) -> None:
        """Drop the next cue's counter, or its name if cues may be `named`, from above that cue's times."""
        if not self.paragraphs:
            return
        last = self.paragraphs[-1]
        touches_times = last[-1].number + 1 == next_times_number
        stands_alone = len(last) == 1 and self.is_set_apart(last)
        if last[-1].text.isdecimal():
            is_label = touches_times or (stands_alone and len(self.paragraphs) > 1)
        else:
            is_label = named and touches_times and stands_alone
        if is_label:
            last.pop()
        if not last:
            self.paragraphs.pop()

    def cue(self, paragraphs: list[list[_Line]]) -> Cue:
        where = f"line {self.line_number}"
        start_s = clock_seconds(self.start, where)
        end_s = clock_seconds(self.end, where) if self.end else start_s
        return Cue(start_s, end_s, plain_text("\n".join(line.text for line in chain(*paragraphs))))


def parse_srt(text: str) -> Iterator[Cue]:
    for block in _blocks(text, ARROW_TIMES):
        # Players allow a blank line among the words, so only a counter marks a cue that lost its times.
        _refuse_counted(block.paragraphs[1:])
        yield block.cue(block.paragraphs)


def parse_webvtt(text: str) -> Iterator[Cue]:
    for block in _blocks(text, ARROW_TIMES, named=True):
        spoken = [
            paragraph
            for paragraph in block.paragraphs
            if not (block.is_set_apart(paragraph) and _WEBVTT_ASIDE.match(paragraph[0].text))
        ]
        yield block.cue(_at_most_one(spoken))


def parse_sbv(text: str) -> Iterator[Cue]:
    for block in _blocks(text, SBV_TIMES):
        yield block.cue(_at_most_one(block.paragraphs))


def _blocks(text: str, times_pattern: re.Pattern[str], *, named: bool = False) -> Iterator[_Block]:
    block = header = _Block(0, "", "")
    for number, content in enumerate(text.split("\n"), start=1):
        line = _Line(number, content.strip())
        if times := times_pattern.match(line.text):
            block.drop_label(number, named=named)
            if block is header:
                _refuse_counted(header.paragraphs)
            else:
                yield block
            block = _Block(number, times["start"], times["end"])
            # Settings may follow the times. Anything else there is words that lost their line break.
            line = _Line(number, _SETTINGS.sub("", line.text[times.end() :]).strip())
        elif _BROKEN_TIMES.match(line.text):
            raise UnreadableSubtitlesError(
                f"line {number} has damaged times, {line.text!r:.60}. Write them as the other cues do."
            )
        if line.text:
            block.add(line)
    if block is not header:
        # A file that was cut short may end in a counter.
        block.drop_label(None, named=named)
        yield block


def _refuse_counted(paragraphs: list[list[_Line]]) -> None:
    for first, *rest in paragraphs:
        if rest and first.text.isdecimal():
            raise _untimed(rest[0])


def _at_most_one(paragraphs: list[list[_Line]]) -> list[list[_Line]]:
    if len(paragraphs) > 1:
        raise _untimed(paragraphs[1][0])
    return paragraphs


def _untimed(line: _Line) -> UnreadableSubtitlesError:
    return UnreadableSubtitlesError(
        f"line {line.number}, {line.text!r:.60}, has no times. Put a line of times above it, or delete it."
    )
