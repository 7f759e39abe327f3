"""Equation 3 of VSI: a vision-language model names the objects that the detector should look for."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from framescout.arrays import Pixels
from framescout.errors import UnavailableError
from framescout.metrics import timed
from framescout.models.vlm import VisionLanguageModel
from framescout_keyframes.auto.lexicon import QUOTED
from framescout_keyframes.detection.grid import tile

MAX_OBJECTS = 4  # of each kind
MAX_NAME_WORDS = 5
MAX_NAME_CHARACTERS = 48
MAX_REPLY_TOKENS = 64

# Asked for JSON or headings, or shown examples, a small model copies the format or answers the question.
PROMPT = """Sentence: "{question}"
List the nouns in the sentence, separated by commas. End with three objects usually found near them."""

_DETERMINERS = "a|an|the|this|that|these|those|his|her|its|their|my|your|our|some"
_GRAMMAR = (
    f"{_DETERMINERS}|what|which|who|whom|whose|when|where|why|how|many|much|is|are|was|were|be|been|do|does|did"
    "|has|have|had|will|would|i|he|she|it|we|you|they|there|something|and|or|but|not|no|if|as|while|then|of|in|on|at"
    "|to|for|from|with|by|into|onto|over|under|near|behind|beside|before|after|during|about|out|up|down"
)
# Nouns of questions about videos that no detector can draw a box around.
_UNSEEN = (
    "(?:video|clip|frame|scene|screen|subtitle|caption|moment|time|color|colour|object|thing|item|kind|type"
    "|front|side|background|sentence|question|noun|answer)s?|first|last|same|none|null|json"
)
_NO_OBJECT = re.compile(rf"\b(?:{_GRAMMAR}|{_UNSEEN})\b")
_HEADING = re.compile(r"\b(target|cue)s?(?:[ _]objects?)?[\"'* ]*:")
_SEPARATOR = re.compile(r"[,;.\n\[\]{}()、，]|\band\b")
_BETWEEN_WORDS = re.compile(r"[\s,;:.!?\"“”*`_]+")


@dataclass(frozen=True)
class Grounding:
    targets: list[str]  # what answers the question
    cues: list[str]  # what tends to be near the targets
    problem: str | None = None  # why the targets come from the question and not from the model


@timed("name_objects")
def name_objects(vlm: VisionLanguageModel, question: str, frames: Pixels) -> Grounding:
    """Ask `vlm` about `question` and evenly spaced `frames` of one size, which it gets as one picture."""
    try:
        reply = vlm.reply(PROMPT.format(question=question), [tile(frames)], max_tokens=MAX_REPLY_TOKENS)
    except UnavailableError as error:
        return _from_question(question, str(error))
    targets, cues = _read_reply(reply.lower(), question.lower())
    if not targets:
        return _from_question(question, f"The model's reply named no target object: {reply[:120]!r}.")
    return Grounding(targets, cues)


def _read_reply(reply: str, question: str) -> tuple[list[str], list[str]]:
    """Read a plain list, or lists under headings in JSON or in lines, even if they are cut short."""
    opening, *sections = _HEADING.split(reply)
    listed: dict[str, list[str]] = {"target": [], "cue": []}
    for kind, text in zip(sections[::2], sections[1::2], strict=True):
        listed[kind] += _names_in(text)
    if not listed["target"]:
        # A plain list mixes what was asked about with what the model added, or saw in the frames.
        asked = {_stem(word) for word in _words(_without_quotations(question))}
        for name in _names_in(opening):
            listed["target" if _stem(name.split()[-1]) in asked else "cue"].append(name)
    targets = _first_distinct(listed["target"])
    return targets, _first_distinct(name for name in listed["cue"] if name not in targets)


def _names_in(text: str) -> list[str]:
    # What comes before a colon introduces a name: "the nouns are: dog", or "name": "dog".
    pieces = (piece.rpartition(":")[2] for piece in _SEPARATOR.split(text))
    names = (re.sub(rf"^(?:{_DETERMINERS}) ", "", " ".join(_words(piece))) for piece in pieces)
    return [name for name in names if _could_be_object(name)]


def _could_be_object(name: str) -> bool:
    has_content = bool(_NO_OBJECT.sub("", name).strip())
    return has_content and name == _shortened(name) and not re.fullmatch(_GRAMMAR, name.split()[-1])


def _from_question(question: str, cause: str) -> Grounding:
    """Take runs of content words for the targets: those after a determiner are most likely nouns."""
    text = _without_quotations(question.lower())
    after_determiners = re.findall(rf"\b(?:{_DETERMINERS}) (?=([^,;:.!?]+))", text)
    nouns = _phrases(_NO_OBJECT.split(rest)[0] for rest in after_determiners)
    targets = nouns or _phrases(_NO_OBJECT.split(text)) or _phrases([question.lower()])
    return Grounding(targets, [], f"{cause} The targets were taken from the question's words.")


def _without_quotations(question: str) -> str:
    """Quoted words are said, not seen."""
    return QUOTED.sub(",", question)


def _words(text: str) -> list[str]:
    """The words without the bullets, numbering and quotation marks around them."""
    return [word.strip("'‘’-") for word in _BETWEEN_WORDS.split(text) if any(map(str.isalpha, word))]


def _stem(word: str) -> str:
    return re.sub(r"['’]?s$", "", word)


def _phrases(runs: Iterable[str]) -> list[str]:
    return _first_distinct(_shortened(" ".join(_words(run))) for run in runs)


def _shortened(name: str) -> str:
    return " ".join(name.split()[:MAX_NAME_WORDS])[:MAX_NAME_CHARACTERS].rstrip()


def _first_distinct(names: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, names)))[:MAX_OBJECTS]
