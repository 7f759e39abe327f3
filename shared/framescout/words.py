"""Text as comparable words, in any script."""

import unicodedata
from typing import NamedTuple

import regex

# Scripts written without spaces count character by character.
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
_LETTER = rf"(?:(?!{_UNSPACED})[\p{{L}}\p{{N}}\p{{M}}])"
_WORD = regex.compile(rf"{_UNSPACED}\p{{M}}*|{_LETTER}+(?:['’]{_LETTER}+)*")
_IS_UNSPACED = regex.compile(_UNSPACED)
# What people leave out when they type: apostrophes, accents, and Arabic and Hebrew vowel signs.
_OPTIONAL = regex.compile(r"['’\u0300-\u036f\u0591-\u05c7\u064b-\u065f]")


class Word(NamedTuple):
    folded: str
    start: int
    end: int


def words(text: str) -> list[Word]:
    return [Word(_fold(match[0]), *match.span()) for match in _WORD.finditer(text)]


def is_character(folded: str) -> bool:
    """Whether this is one character of an unspaced script, which says less than a word."""
    return bool(_IS_UNSPACED.match(folded))


def fragments(text: str) -> list[str]:
    """Overlapping pieces of words, which match across inflections with no stemmer for the language."""
    folded = [word.folded for word in words(text)]
    found = []
    for position, word in enumerate(folded):
        if is_character(word):
            found.append("".join(folded[position : position + 2]))
        else:
            found += [f" {word} "[first : first + 4] for first in range(max(1, len(word) - 1))]
    return found


def _fold(word: str) -> str:
    if word.isascii():
        return word.lower().replace("'", "")
    return unicodedata.normalize("NFC", _OPTIONAL.sub("", unicodedata.normalize("NFKD", word.casefold())))
