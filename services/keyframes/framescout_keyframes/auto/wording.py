"""How people word questions: what marks a quotation, and which parts describe a scene.

Quotation marks work in any script. The word lists only add evidence or remove filler, so a language that
they lack still works, on the bare text.
"""

from collections.abc import Sequence
from functools import partial
from typing import Literal

import regex

Span = tuple[int, int]
Direction = Literal["before", "at", "after"]

MAX_SCENES = 6

_pattern = partial(regex.compile, flags=regex.IGNORECASE)

_ALPHABETIC = r"[\p{Latin}\p{Cyrillic}\p{Greek}\p{N}]"
_QUOTED = regex.compile(
    rf"""["“„«»「『]([^"“”„«»「」『』]+)["”“»«」』]|(?<!{_ALPHABETIC})['‘‚`](.+?)['’‘`](?!{_ALPHABETIC})"""
)
_CLOSERS = " '\"’”“»」』"
_OPENERS = " '\"‘“„«「『"
_SPEECH = _pattern(
    r"\b(?:sa(?:ys?|id|ying)|subtitles?|captions?|mention\w*|narrat\w+|lyrics?|s[iau]ngs?|singing|hear[sd]?"
    r"|sp(?:eak|oke)\w*|asks?|shouts?|phrase|voice\w*|(?:ge)?sag[et]\w*|untertitel\w*|dit|dicen?|dijo|diz"
    r"|säger|sous-titres?|subtítulos?|говор\w+|сказа\w+|субтитр\w*)\b|言|字幕|セリフ|说|說|말|자막|يقول"
)
_SHIFT = _pattern(
    r"(?P<before>\b(?:before|prior to|until|bevor|vor|avant|antes|innan|före|перед|прежде|до того|قبل)\b"
    r"|之前|以前|[のうる直]前|전에)"
    r"|\b(?:after|following|nachdem|nach|après|después|depois|dopo|efter|после|بعد)\b"
    r"|之后|之後|以后|[のた直]後|후에"
)
_AFTERWARDS = _pattern(r"\b(?:after (?:this|that)|afterwards?|next(?! to))\b")
_SUMMARY = _pattern(
    r"\b(?:summar[iy]\w*|overview|gist|recap|synopsis|tl;?dr|(?:main|key|overall) (?:topic|idea|point)s?"
    r"|(?:video|clip|film|movie|it|this) (?:all |mainly )?about|zusammen(?=\W*$)|zusammenfass\w*|worum geht"
    r"|résum\w+|resum(?:en|ir|o)|sammanfatt\w*|кратко|о ч[её]м|لخص)\b|要約|あらすじ|概要|总结|總結|概括|요약"
)
_LINK = _pattern(r"\b(?:when(?:ever)?|while|as|where|once|before|after|until)\b")
_CLAUSE_END = regex.compile(r"[,.;?!，、。；？！]")
_SENTENCE_END = regex.compile(r"(?<=[.;?!])\s+|[。；？！]")
_NEXT_SCENE = r"\b(?:(?:and )?then|after(?:wards)?|before|followed by|later|versus|vs|compared (?:to|with))\b"
_NEXT_ITEM = r"(?:,|\band|\bor)(?= (?:an?|the|where|when) )"
# Without these, "a hat and a scarf" is one scene.
_LISTS_SCENES = _pattern(r"\b(?:comes? first|order|sequence|both|compare|or|scenes|moments|show me|find)\b")
_ASKING = _pattern(r"\W*(?:and )?(?:what|which|who|whose|how|why)\b")
# Words about the video or the asking, which describe nothing in the picture.
_FILLER = (
    r"(?:a|an|the|this|that|in|on|at|of|to|is|are|was|were|be|can|could|do|does|did|there|i|me|we|us|you|it"
    r"|they|please|what|which|when|where|while|show(?:s|n|ing)?|find|see|seen|visible|appear(?:s|ed)?|with"
    r"|happen(?:s|ed|ing)?|give|describe|going|here|whole|first|video|clip|scene|shot|frames?|screen|moment"
    r"|part|point|time|comes?|last)"
)
_LEADING_FILLER = _pattern(
    rf"^(?:{_FILLER}\b\W*)*"
    r"\b(?:when|where|while|in which|(?<=\w )with|me|find)\b(?! (?:to|is|are|was|do|does|did|can)\b)\W*"
)
_ONLY_FILLER = _pattern(rf"\W*(?:{_FILLER}\b\W*)*")


def marked_quotes(question: str) -> list[Span]:
    return [match.span(match.lastindex or 0) for match in _QUOTED.finditer(question)]


def is_reported_speech(question: str, quote: Span) -> bool:
    """Whether the words around a quotation say that it is spoken, and not written in the picture."""
    return any(_SPEECH.search(side) for side in _surroundings(question, quote))


def direction(question: str, quote: Span) -> Direction:
    """Whether the question is about the time of the quotation, or the time before or after it."""
    lead, tail = _surroundings(question, quote)
    links = [match.start() for match in _LINK.finditer(lead)]
    # The nearest link word governs the quotation. Japanese, Chinese and Korean put theirs after it.
    shift = _SHIFT.search(lead[max(links, default=0) :]) or (None if links else _SHIFT.search(tail))
    if shift:
        return "before" if shift["before"] else "after"
    return "after" if _AFTERWARDS.search(question, quote[1]) else "at"


def without_speech(question: str, quotes: Sequence[Span]) -> str:
    """The question less its quotations, and less the clauses that only report them."""
    for start, end in sorted(quotes, reverse=True):
        lead, tail = _surroundings(question, (start, end))
        opening = max((match.start() for match in _LINK.finditer(lead)), default=None)
        if opening is None:
            opening = next((match.start() for match in _SPEECH.finditer(lead)), len(lead))
        kept_tail = tail if len(tail.split()) > 3 else ""
        before = question[: start - len(lead) + opening].rstrip(_OPENERS)
        question = f"{before}, {kept_tail.lstrip(_CLOSERS)}{question[end + len(tail) :].lstrip(_CLOSERS)}"
    return question


def mentions_summary(question: str) -> bool:
    return bool(_SUMMARY.search(question))


def names_nothing(question: str) -> bool:
    """As "summarise this video" or "what happens?", and unlike "summarise the part on taxes"."""
    return bool(_ONLY_FILLER.fullmatch(_SUMMARY.sub("", question)))


def scenes(question: str) -> list[str]:
    """All that the question describes, then each scene of it if there are several. May be empty."""
    sentences = [
        [part.strip() for part in regex.split(r",|: ", sentence)]
        for sentence in _SENTENCE_END.split(question)
    ]
    sentences = [[_LEADING_FILLER.sub("", part) for part in parts] for parts in sentences]
    sentences = [[part for part in parts if not _ONLY_FILLER.fullmatch(part)] for parts in sentences]
    # Where a scene is described, what is then asked about it is not in the picture yet.
    describing = [[part for part in parts if not _ASKING.match(part)] for parts in sentences]
    if sum(len(part.split()) for parts in describing for part in parts) >= 3:
        sentences = describing
    texts = [", ".join(parts).strip(" .;?!") for parts in sentences if parts]
    is_list = _LISTS_SCENES.search(question) or len(question.split()) <= 8
    border = _pattern(f"{_NEXT_SCENE}|{_NEXT_ITEM}" if is_list else _NEXT_SCENE)
    parts = [part.strip(" ,") for text in texts for part in border.split(text)]
    parts = [
        _LEADING_FILLER.sub("", part) for part in dict.fromkeys(parts) if not _ONLY_FILLER.fullmatch(part)
    ]
    size = max(1, -(-len(parts) // MAX_SCENES))  # each costs a run of the text tower
    groups = [". ".join(parts[first : first + size]) for first in range(0, len(parts), size)]
    return list(dict.fromkeys(filter(None, [". ".join(texts), *(groups if len(groups) > 1 else [])])))


def _surroundings(question: str, quote: Span) -> tuple[str, str]:
    """The rest of the quotation's clause, before it and after it."""
    before, after = question[: quote[0]], question[quote[1] :]
    introduction = before.rstrip(f",:{_OPENERS}")  # as in: he says, "..."
    lead = _CLAUSE_END.split(introduction)[-1] + before[len(introduction) :]
    ends_itself = _CLAUSE_END.match(question[quote[1] - 1])
    return lead, "" if ends_itself else _CLAUSE_END.split(after)[0]
