"""Removes the markup of every subtitle format, since converters carry one format's tags into another."""

import html
import re
from html.entities import html5

# Only tags that subtitles use: "List<String>" and "a < b > c" are words.
_TAG = re.compile(
    r"""
      </?(?:[bcisup]|font|span|div|em|strong|ruby|rb|rt|rp|v|lang)(?:\.[^\s<>]*)?(?:\s+[\w:-]+\s*=[^<>]*|\s*)>
    | <(?:v|lang)(?:\.[^\s<>]*)?\s[^<>]*>
    | <\d[\d:]*[.,]\d{3}>
    """,
    re.IGNORECASE | re.VERBOSE,
)
_BREAK_TAG = re.compile(r"</?br\s*/?>", re.IGNORECASE)
# Ruby text spells out the word under it; left in, it would split that word from the next.
_RUBY_TEXT = re.compile(r"<r[tp](?:\.[^\s<>]*)?>[^<]*", re.IGNORECASE)
_ENTITY = re.compile(r"&(#\d{1,7};|#[xX][0-9a-fA-F]{1,6};|\w{2,32};)")

_OVERRIDE_BLOCK = re.compile(r"(\{(?:\\|[yY]:)[^{}]*\})")
_ANY_BLOCK = re.compile(r"((?<!\\)\{[^{}]*\})")
_DRAWING_SCALE = re.compile(r"\\p(\d)")
_ESCAPES = {r"\N": "\n", r"\n": "\n", r"\h": " ", r"\{": "{", r"\}": "}"}
_ASS_ESCAPE = re.compile(r"\\[Nnh{}]")
# Outside ASS, "\n" and "C:\New" are more likely spoken of than meant as breaks.
_STRAY_ESCAPE_OR_PATH = re.compile(r"\b[A-Z]:\\\S+|\\[Nh{}]")


def plain_text(raw: str, *, ass: bool = False) -> str:
    """Return the words that a viewer sees, with line breaks as "\\n".

    `ass` says that the text was written as ASS or SSA, which hides whatever stands in braces.
    """
    text = _without_blocks(raw, _ANY_BLOCK if ass else _OVERRIDE_BLOCK)
    escape = _ASS_ESCAPE if ass else _STRAY_ESCAPE_OR_PATH
    text = escape.sub(lambda match: _ESCAPES.get(match[0], match[0]), text)
    text = _TAG.sub("", _RUBY_TEXT.sub("", _BREAK_TAG.sub("\n", text)))
    # Last, so that an escaped tag stays text.
    return _ENTITY.sub(_character, text)


def _without_blocks(text: str, block: re.Pattern[str]) -> str:
    """Drop the blocks in braces, and the vector drawings that they switch on."""
    first, *rest = block.split(text)
    kept, drawing = [first], False
    for overrides, words in zip(rest[::2], rest[1::2], strict=True):
        if scales := _DRAWING_SCALE.findall(overrides):
            drawing = scales[-1] != "0"
        if not drawing:
            kept.append(words)
    return "".join(kept)


def _character(entity: re.Match[str]) -> str:
    # html.unescape alone would also read the "&copy" in "cut&copying;".
    known = entity[1].startswith("#") or entity[1] in html5
    return html.unescape(entity[0]) if known else entity[0]
