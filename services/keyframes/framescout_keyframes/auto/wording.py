"""Reads how a question is worded: what it quotes, where that points, and which scenes it describes."""

from collections.abc import Sequence
from itertools import takewhile
from typing import Literal

import regex

from framescout.batching import slices
from framescout.words import Word, words
from framescout_keyframes.auto import lexicon

Span = tuple[int, int]
Direction = Literal["before", "at", "after"]

MAX_SCENES = 6
_MARKS = " '\"‘’‚“”„«»「」『』`"


def marked_quotes(question: str) -> list[Span]:
    return [match.span(match.lastindex or 0) for match in lexicon.QUOTED.finditer(question)]


def is_written(question: str, quote: Span) -> bool:
    """Whether the words before a quotation say that it is in the picture, as on a sign."""
    return bool(lexicon.WRITING.search(_lead(question, quote)))


def is_reported_speech(question: str, quote: Span) -> bool:
    tail = lexicon.CLAUSE_END.split(question[quote[1] :])[0]
    return bool(lexicon.SPEECH.search(f"{_lead(question, quote)} {tail}")) and not is_written(question, quote)


def is_further_moment(question: str, quote: Span) -> bool:
    """Whether the quotation is asked for besides a scene, and not as a part of it."""
    return bool(lexicon.FURTHER_MOMENT.search(_lead(question, quote)))


def direction(question: str, quote: Span) -> Direction:
    """Whether the question is about the time of the quotation, or the time before or after it."""
    governing = lexicon.AT_THE_TIME.split(_lead(question, quote))[-1]
    return _direction(lexicon.SHIFT.search(governing) or lexicon.SHIFT_BEHIND.search(question, quote[1]))


def scene_direction(question: str) -> Direction:
    """The same for a question that quotes nothing, such as "What happens after the door opens?"."""
    for clause in lexicon.CLAUSE_END.split(question):
        shift = lexicon.SHIFT.search(lexicon.AT_THE_TIME.split(clause)[0].strip())
        if shift and (shift.start() == 0 or lexicon.ASKING.match(clause)):
            return _direction(shift)
    return "at"


def without_speech(question: str, quotes: Sequence[Span]) -> str:
    """The question less its quotations, and less the words around them that only report them."""

    def is_framing(word: Word) -> bool:
        return bool(lexicon.FRAMING.fullmatch(word.folded))

    kept, position = [], 0
    for start, end in sorted(quotes):
        lead = _lead(question, (start, end))
        framing = [*takewhile(is_framing, reversed(words(lead)))]
        kept.append(question[position : start - len(lead) + framing[-1].start if framing else start])
        framing = [*takewhile(is_framing, words(lexicon.CLAUSE_END.split(question[end:])[0]))]
        position = max(position, end + (framing[-1].end if framing else 0))
    return ", ".join(piece.strip(_MARKS) for piece in [*kept, question[position:]]) if kept else question


def mentions_summary(question: str) -> bool:
    return bool(lexicon.SUMMARY.search(question))


def names_nothing(question: str) -> bool:
    """As "summarise this video" or "what happens?", and unlike "summarise the part on taxes"."""
    return not _content(lexicon.SUMMARY.sub("", question))


def scenes(question: str) -> list[str]:
    """All that the question describes, then each scene of it if there are several. May be empty."""
    sentences = [
        [
            lexicon.LEADING_FILLER.sub("", part.strip())
            for part in regex.split(r",|: ", text)
            if _content(part)
        ]
        for text in lexicon.SENTENCE_END.split(question)
    ]
    # Where a scene is described at some length, what is then asked about it would only blur the query.
    asked = [part for parts in sentences for part in parts if lexicon.ASKING.match(part)]
    describing = [[part for part in parts if part not in asked] for parts in sentences]
    if sum(_content(part) for parts in describing for part in parts) < max(3, sum(map(_content, asked))):
        describing, asked = sentences, []
    texts = [", ".join(parts) for parts in describing if parts]

    is_list = lexicon.LISTING.search(question) or len(question.split()) <= 9
    border = lexicon.pattern(f"{lexicon.NEXT_SCENE}|{lexicon.NEXT_ITEM}" if is_list else lexicon.NEXT_SCENE)
    parts = [part.strip(" ,") for text in texts for part in border.split(text)]
    parts = [lexicon.LEADING_FILLER.sub("", part) for part in dict.fromkeys(parts) if _content(part)]
    parts = [*(parts if len(parts) > 1 else []), *asked]
    size = max(1, -(-len(parts) // MAX_SCENES))  # each costs a run of the text tower
    groups = [". ".join(parts[group]) for group in slices(len(parts), size)]
    return list(dict.fromkeys(filter(None, [". ".join(texts), *groups])))


def _content(text: str) -> int:
    """The number of words that could describe something."""
    return sum(not lexicon.FILLER.fullmatch(word.folded) for word in words(text))


def _lead(question: str, quote: Span) -> str:
    """The quotation's clause, up to the quotation."""
    before = question[: quote[0]]
    introduction = before.rstrip(f",:{_MARKS}")  # as in: he says, "..."
    unbroken = lexicon.ASIDE.sub(lambda aside: " " * len(aside[0]), introduction)
    return lexicon.CLAUSE_END.split(unbroken)[-1] + before[len(introduction) :]


def _direction(shift: regex.Match[str] | None) -> Direction:
    return "at" if shift is None else "before" if shift["before"] else "after"
