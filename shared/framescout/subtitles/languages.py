"""Compares languages as containers, file names and users spell them."""

from functools import lru_cache

# File names often spell the language out. langcodes knows names only with a very large extra package.
_CODE_OF_NAME = {
    "arabic": "ar", "bengali": "bn", "bulgarian": "bg", "chinese": "zh", "croatian": "hr", "czech": "cs",
    "danish": "da", "dutch": "nl", "english": "en", "finnish": "fi", "french": "fr", "german": "de",
    "greek": "el", "hebrew": "he", "hindi": "hi", "hungarian": "hu", "indonesian": "id", "italian": "it",
    "japanese": "ja", "korean": "ko", "norwegian": "no", "persian": "fa", "polish": "pl",
    "portuguese": "pt", "romanian": "ro", "russian": "ru", "serbian": "sr", "spanish": "es",
    "swedish": "sv", "thai": "th", "turkish": "tr", "ukrainian": "uk", "vietnamese": "vi",
}  # fmt: skip
# Tracks in Bokmål are tagged either way, and so are Chinese ones in fan releases.
_ALIASES = {"nb": "no", "chs": "zh", "cht": "zh"}


def same_language(a: str, b: str) -> bool:
    """Whether two tags name one language, whatever its region or script: de, ger, deu, de-DE, German.

    An empty, undetermined or unknown tag matches nothing.
    """
    code = language_code(a)
    return code is not None and code == language_code(b)


@lru_cache(maxsize=1024)
def language_code(tag: str) -> str | None:
    """The shortest ISO 639 code for the tag's language, or None if it names none."""
    import langcodes  # Takes 50 ms, and most videos never need it.

    primary = tag.strip().lower().replace("_", "-").partition("-")[0]
    primary = _CODE_OF_NAME.get(primary, primary)
    if primary not in _ALIASES and not langcodes.tag_is_valid(primary):
        return None
    code = langcodes.Language.get(primary).prefer_macrolanguage().language
    return _ALIASES.get(code, code) if code else None
