"""From the bytes of a user's file to its text."""

import re

import chardet

from framescout.errors import InvalidRequestError

# Left free, chardet takes some short Windows files for Mac, DOS or mainframe ones.
_ENCODINGS = chardet.EncodingEra.MODERN_WEB | chardet.EncodingEra.LEGACY_ISO
# CR CR LF is what a CR LF file becomes when it is written again in text mode on Windows.
_LINE_END = re.compile(r"\r{1,2}\n|\r")


def decode_text(data: bytes) -> str:
    """Lines end in LF. An error's message is worded to follow "Cannot read NAME: "."""
    # All of it is examined, since the first accent may come late.
    guess = chardet.detect(data, max_bytes=len(data) + 1, encoding_era=_ENCODINGS, prefer_superset=True)
    encoding = guess["encoding"]
    if encoding is None:
        raise InvalidRequestError(
            "it is not text. Unpack an archive, save a workbook as CSV, or put pictures through OCR first."
        )
    try:
        text = data.decode(encoding)
    except UnicodeError as error:
        raise InvalidRequestError(f"its text is damaged ({error}). Save it again as UTF-8.") from error
    # Files joined end to end have byte order marks in the middle too.
    return _LINE_END.sub("\n", text.replace("\ufeff", "")).rstrip("\x00\x1a")
