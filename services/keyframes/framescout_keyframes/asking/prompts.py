"""What the model is told, and which choice its reply names."""

import re
from collections.abc import Sequence
from string import ascii_uppercase
from typing import NamedTuple

from framescout.labels import frame_label
from framescout.words import words

SUBTITLE_CHARACTERS = 6000  # for all frames together, so that a small model's context holds them

# In order of how sure they are. A bare "A" before a word is more often an article than a choice.
_LETTER_PATTERNS = (
    r"(?i:answer)(?: is)?\W*\b([A-Z])\b(?:(?<![AI])|(?! [a-z])|(?= (?:because|is|since)\b))",
    r"\A\W*([A-Za-z])(?:[.):\n]| [-–—] |\W*\Z)",
    r"(?i:option|choice)(?: is)?\W*\b([A-Z])\b",
    r"\(([A-Z])\)",
)


class Exhibit(NamedTuple):
    video_id: str
    time_s: float
    words: str | None


def prompt(question: str, choices: Sequence[str], exhibits: Sequence[Exhibit]) -> str:
    """It follows the pictures, one for each exhibit."""
    several = len({exhibit.video_id for exhibit in exhibits}) > 1
    lines = [f"These are frames from {'several videos' if several else 'a video'}."]
    said: set[str | None] = set()
    for number, (name, time_s, nearby) in enumerate(exhibits, 1):
        new = _middle(nearby, SUBTITLE_CHARACTERS // len(exhibits)) if nearby and nearby not in said else None
        lines.append(f"Frame {number} {f'from {name} ' if several else ''}{frame_label(time_s, new)}")
        said.add(nearby)
    lines.append(f"Question: {question}")
    if not choices:
        return "\n".join([*lines, "Answer briefly."])
    lettered = (f"{letter}. {choice}" for letter, choice in zip(ascii_uppercase, choices, strict=False))
    return "\n".join([*lines, "Choices:", *lettered, "Answer with the letter."])


def chosen(reply: str, choices: Sequence[str]) -> int | None:
    """By its letter, or else by its words if those of only one choice are in the reply."""
    for pattern in _LETTER_PATTERNS:
        if (found := re.search(pattern, reply)) and found[1].upper() in ascii_uppercase[: len(choices)]:
            return ascii_uppercase.index(found[1].upper())
    named = [choice for choice in choices if mentions(reply, choice)]
    if not named and len(abridged := [choice for choice in choices if mentions(choice, reply)]) == 1:
        named = abridged  # "Cat." for "a cat"
    # "Dark red" in the reply names "red" too.
    longest = max(named, key=len, default="")
    return choices.index(longest) if named and all(mentions(longest, other) for other in named) else None


def mentions(text: str, phrase: str) -> bool:
    """Whether the phrase's words come in the text, one after another."""
    wanted = _spaced_words(phrase)
    return bool(wanted.strip()) and wanted in _spaced_words(text)


def _middle(text: str, length: int) -> str:
    """What is said at the frame itself lies there."""
    return text[max(0, (len(text) - length) // 2) :][:length]


def _spaced_words(text: str) -> str:
    return " ".join(["", *(word.folded for word in words(text)), ""])
