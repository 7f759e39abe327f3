"""How people word questions: what marks a quotation, and which parts describe a scene.

Quotation marks work in any script. The word lists only add evidence or remove filler, so a language that
they lack still works, on the bare text.
"""

from collections.abc import Sequence
from typing import Literal

import regex

Span = tuple[int, int]
Direction = Literal["before", "at", "after"]

MAX_SCENES = 6

_ALPHABETIC = r"[\p{Latin}\p{Cyrillic}\p{Greek}\p{N}]"
_QUOTED = regex.compile(
    rf"""["“„«»「『]([^"“”„«»「」『』]+)["”“»«」』]|(?<!{_ALPHABETIC})['‘‚`](.+?)['’‘`](?!{_ALPHABETIC})"""
)
_SPEECH = regex.compile(
    r"\b(?:sa(?:ys?|id|ying)|subtitles?|captions?|mention\w*|narrat\w+|lyrics?|s[iau]ng(?:s|ing)?|sp(?:eak|oke)\w*"
    r"|hear[sd]?|asks?|shouts?|phrase|voice\w*|(?:ge)?sag[et]\w*|untertitel\w*|di[ts]|dicen?|dijo|diz|säger"
    r"|sous-titres?|subtítulos?|говор\w+|сказа\w+|субтитр\w*)\b|言|字幕|セリフ|说|說|말|자막|يقول",
    regex.IGNORECASE,
)
_BEFORE = r"\b(?:before|prior to|until|bevor|vor|avant|antes|innan|före|перед|прежде|до того|قبل)\b|之前|以前|[のる直]前|전에"
_AFTER = r"\b(?:after|following|nachdem|nach|après|después|depois|dopo|efter|после|بعد)\b|之后|之後|以后|[のた直]後|후에"
_SHIFT = regex.compile(f"(?P<before>{_BEFORE})|(?P<after>{_AFTER})", regex.IGNORECASE)
_LINK = regex.compile(r"\b(?:when(?:ever)?|while|as|where|once|before|after|until)\b", regex.IGNORECASE)
_CLAUSE_END = regex.compile(r"[,.;?!，、。；？！]")
_SENTENCE_END = regex.compile(r"(?<=[.;?!])\s+|[。；？！]")
_NEXT_SCENE = regex.compile(
    r"\b(?:(?:and )?then|after(?:wards)?|before|followed by|later|versus|vs|compared (?:to|with)"
    r"|(?:and|or)(?= (?:an?|the|where|when) ))\b|,(?= (?:an?|the) )",
    regex.IGNORECASE,
)
_ASKING = regex.compile(r"\W*(?:and )?(?:what|which|who|whose|how|why)\b", regex.IGNORECASE)
# Words about the video or the asking, which describe nothing in the picture.
_FILLER = (
    r"(?:a|an|the|this|that|in|on|at|of|to|is|are|was|were|be|can|could|do|does|did|there|i|me|we|us|you|it|they"
    r"|please|what|which|when|where|while|show(?:s|n|ing)?|find|see|seen|visible|appear(?:s|ed)?|happen(?:s|ed|ing)?"
    r"|first|video|clip|scene|shot|frames?|screen|moment|part|point|time|with)"
)
_LEADING_FILLER = regex.compile(
    rf"^(?:{_FILLER}\b\W*)*\b(?:when|where|while|which|with|me|find)\b\W*", regex.IGNORECASE
)
_ONLY_FILLER = regex.compile(rf"\W*(?:{_FILLER}\b\W*)*", regex.IGNORECASE)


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
    return "at" if shift is None else "before" if shift["before"] else "after"


def without_speech(question: str, quotes: Sequence[Span]) -> str:
    """The question less its quotations, and less the clauses that only report them."""
    for start, end in sorted(quotes, reverse=True):
        lead, tail = _surroundings(question, (start, end))
        opening = max((match.start() for match in _LINK.finditer(lead)), default=None)
        if opening is None:
            opening = next((match.start() for match in _SPEECH.finditer(lead)), len(lead))
        kept_tail = tail if len(tail.split()) > 3 else ""
        before = question[: start - len(lead) + opening].rstrip(" '\"‘“„«「『")
        question = f"{before}, {kept_tail.lstrip(_CLOSERS)}{question[end + len(tail) :].lstrip(_CLOSERS)}"
    return question


_CLOSERS = " '\"’”“»」』"


def scenes(question: str) -> list[str]:
    """All that the question describes, then each scene of it if there are several. Empty if it describes none."""
    sentences = [[part.strip() for part in sentence.split(",")] for sentence in _SENTENCE_END.split(question)]
    sentences = [[_LEADING_FILLER.sub("", part) for part in parts] for parts in sentences]
    sentences = [[part for part in parts if not _ONLY_FILLER.fullmatch(part)] for parts in sentences]
    # Where a scene is described, what is then asked about it is not in the picture yet.
    describing = [[part for part in parts if not _ASKING.match(part)] for parts in sentences]
    if sum(len(part.split()) for parts in describing for part in parts) >= 3:
        sentences = describing
    texts = [", ".join(parts).strip(" .;?!") for parts in sentences if parts]
    parts = [part.strip(" ,") for text in texts for part in _NEXT_SCENE.split(text)]
    parts = [_LEADING_FILLER.sub("", part) for part in parts if not _ONLY_FILLER.fullmatch(part)]
    return list(
        dict.fromkeys(filter(None, [". ".join(texts), *(parts[:MAX_SCENES] if len(parts) > 1 else [])]))
    )


def _surroundings(question: str, quote: Span) -> tuple[str, str]:
    """The rest of the quotation's clause, before it and after it."""
    before, after = question[: quote[0]], question[quote[1] :]
    introduction = before.rstrip(" ,:'\"‘“„«「『")  # as in: he says, "..."
    lead = _CLAUSE_END.split(introduction)[-1] + before[len(introduction) :]
    ends_itself = _CLAUSE_END.match(question[quote[1] - 1])
    return lead, "" if ends_itself else _CLAUSE_END.split(after)[0]
