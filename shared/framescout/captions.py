"""Sentences that describe videos, for training and for scoring search."""

import re
import reprlib
import string
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from framescout.errors import InvalidRequestError
from framescout.records import by_field_name, field_name, is_json, json_values, records_text, table_rows

# The likeliest first: MSR-VTT's records have both a `video_id` and an `id`, DiDeMo's a `video`.
_ID_FIELDS = (
    *("videoid", "video", "videoname", "videopath", "clipid", "clip", "clipname", "vid"),
    *("filename", "file", "path", "imageid", "id", "name"),
)
_SENTENCE_FIELDS = (
    *("sentence", "sentences", "caption", "captions", "query", "queries"),
    *("description", "descriptions", "encap", "text"),
)
_LISTS_OF_RECORDS = ("sentences", "annotations", "captions", "data", "videos")
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f\ud800-\udfff]")
_FORMS = 'Give JSON such as {"video_id": ["a sentence"]}, or a table whose first line is video_id,sentence.'


def read_captions(data: bytes, name: str) -> dict[str, list[str]]:
    """Each video's sentences, under its id as written. The content decides the format and the encoding.

    Returns at least one sentence, or raises InvalidRequestError; `name` only appears there.
    """
    captions: dict[str, list[str]] = {}
    try:
        for video_id, value in _entries(records_text(data)):
            if sentences := list(_sentences(value, video_id)):
                captions.setdefault(_checked_id(video_id, sentences[0]), []).extend(sentences)
        if not captions:
            raise InvalidRequestError(f"it has no sentence. {_FORMS}")
    except (InvalidRequestError, RecursionError) as error:
        raise InvalidRequestError(f"Cannot read the captions {name!r}: {error}") from error
    return captions


def _entries(text: str) -> Iterable[tuple[object, object]]:
    if is_json(text):
        return (entry for value in json_values(text) for entry in _json_entries(value))
    rows = table_rows(text, _is_record) if text.strip() else []
    if rows is None:
        raise InvalidRequestError(f"no line names a column of ids and one of sentences. {_FORMS}")
    return ((_id_of(row), _sentence_values(row)) for row in rows)


def _json_entries(value: object) -> Iterator[tuple[object, object]]:
    match value:
        case [str() | int() as video_id, sentences]:
            yield video_id, sentences
        case list():
            yield from (entry for item in value for entry in _json_entries(item))
        case dict() if records := _listed_records(value):
            yield from _json_entries(records)
        case dict() if all(isinstance(item, list) for item in value.values()):
            yield from value.items()  # whatever its videos are called, since no record's id is a list
        case dict() if _is_record(list(fields := by_field_name(value.items()))):
            yield _id_of(fields), _sentence_values(fields)
        case dict() if _has_id_field(value):
            raise InvalidRequestError(f"{reprlib.repr(value)} has no `sentence` or `caption`. Add one.")
        case dict():
            yield from value.items()
        case _:
            raise InvalidRequestError(f"{reprlib.repr(value)} has no video id. {_FORMS}")


def _listed_records(document: Mapping[str, Any]) -> list[Any] | None:
    """The records of a file such as MSR-VTT's, which has other things beside them."""
    for key in _LISTS_OF_RECORDS:
        match document.get(key):
            case [dict() as first, *_] as records if _is_record(list(by_field_name(first.items()))):
                return None if _has_id_field(document) and "name" not in document else list(records)
    return None


def _sentences(value: object, video_id: object) -> Iterator[str]:
    match value:
        case str() if _UNPRINTABLE.sub("", value).strip():
            yield " ".join(_UNPRINTABLE.sub(" ", value).split())
        case str() | None:
            pass
        case list():
            yield from (sentence for item in value for sentence in _sentences(item, video_id))
        case dict() if values := _sentence_values(by_field_name(value.items())):
            yield from _sentences(values, video_id)
        case _:
            raise InvalidRequestError(f"{video_id!r} has {reprlib.repr(value)} for a sentence. {_FORMS}")


def _checked_id(video_id: object, sentence: str) -> str:
    if type(video_id) not in (str, int) or not str(video_id).strip():
        raise InvalidRequestError(f"the sentence {reprlib.repr(sentence)} has no video id. Give it one.")
    return str(video_id).strip()


def _has_id_field(record: Mapping[str, Any]) -> bool:
    return any(field_name(key) in ("videoid", "id") for key in record)


def _is_record(names: Sequence[str]) -> bool:
    return any(name in _ID_FIELDS for name in names) and bool(_sentence_values(dict.fromkeys(names)))


def _id_of(fields: Mapping[str, Any]) -> object:
    return next((fields[name] for name in _ID_FIELDS if name in fields), None)


def _sentence_values(fields: Mapping[str, Any]) -> list[Any]:
    """Those of the likeliest field, which may be numbered: `caption1`, `caption2`."""
    for wanted in _SENTENCE_FIELDS:
        if values := [value for name, value in fields.items() if name.rstrip(string.digits) == wanted]:
            return values
    return []
