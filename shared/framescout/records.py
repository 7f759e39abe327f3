"""Files of records as people save them: JSON, JSON lines, CSV and TSV."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from framescout.errors import InvalidRequestError
from framescout.text import decode_text

_DELIMITERS = ",\t;|"
_LINES_BEFORE_HEADER = 20
_FENCE = re.compile(r"^```\w* *$", re.MULTILINE)
_BETWEEN_VALUES = re.compile(r"[\s,]*")


def records_text(data: bytes) -> str:
    """Without the fence that comes along when records are copied from a chat."""
    return _FENCE.sub("", decode_text(data))


def field_name(written: str) -> str:
    """One spelling for `Video ID`, `videoID` and `video_id`."""
    return re.sub(r"[\W_]", "", written).lower()


def by_field_name(fields: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    return _keeping_repeats([(field_name(name), value) for name, value in fields])


def is_json(text: str) -> bool:
    return text.lstrip().startswith(("{", "["))


def json_values(text: str) -> Iterator[Any]:
    """The one value of a JSON file, or each of JSON lines. A key that is repeated gets a list."""
    decoder, position = json.JSONDecoder(object_pairs_hook=_keeping_repeats, strict=False), 0
    while (gap := _BETWEEN_VALUES.match(text, position)) and gap.end() < len(text):
        try:
            value, position = decoder.raw_decode(text, gap.end())
        except ValueError as error:
            raise InvalidRequestError(f"it is not valid JSON: {error}. Correct it there.") from error
        except RecursionError as error:
            raise InvalidRequestError("it is nested too deeply. Make it a list of records.") from error
        yield value


def table_rows(text: str, is_header: Callable[[Sequence[str]], bool]) -> list[dict[str, Any]] | None:
    """The rows under the first line that `is_header`, by `field_name`. None if there is no such line."""
    lines = text.split("\n", _LINES_BEFORE_HEADER)
    for skipped, line in enumerate(lines[:_LINES_BEFORE_HEADER]):
        for delimiter in _DELIMITERS:
            names = [field_name(cell) for cell in line.split(delimiter)]
            if is_header(names):
                return list(_rows("\n".join(lines[skipped + 1 :]), delimiter, names, skipped + 1))
    return None


def _rows(text: str, delimiter: str, names: list[str], lines_before: int) -> Iterator[dict[str, Any]]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells[len(names) :]):
                raise csv.Error(f"{len(cells)} cells under {len(names)} headings")
            cells = [cell.strip() for cell in cells]
            # Files joined end to end repeat their header.
            if any(cells) and [field_name(cell) for cell in cells] != names:
                yield _keeping_repeats(list(zip(names, cells, strict=False)))
    except csv.Error as error:
        raise InvalidRequestError(
            f"line {lines_before + reader.line_num} is not a row of the table ({error}). Put a cell that has "
            f"a {delimiter!r} or a quotation mark in quotation marks, and double those inside it."
        ) from error


def _keeping_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    gathered: dict[str, list[Any]] = {}
    for key, value in pairs:
        gathered.setdefault(key, []).append(value)
    return {key: values if len(values) > 1 else values[0] for key, values in gathered.items()}
