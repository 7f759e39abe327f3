"""A question file's records, checked."""

from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from framescout.errors import InvalidRequestError
from framescout.records import by_field_name, field_name, is_json, json_values, records_text, table_rows


class Row(BaseModel):
    model_config = ConfigDict(alias_generator=field_name, coerce_numbers_to_str=True, allow_inf_nan=False)


SomeRow = TypeVar("SomeRow", bound=Row)


def read_rows(file: Path, kind: type[SomeRow]) -> list[SomeRow]:
    """From JSON, JSON lines, CSV, TSV or Parquet. There is at least one."""
    rows = []
    try:
        for number, record in enumerate(_records(file), 1):
            try:
                rows.append(kind.model_validate(record))
            except ValidationError as error:
                first = error.errors()[0]
                where = "".join(f", `{part}`" for part in first["loc"][:1])
                cause = first["msg"].removeprefix("Value error, ")
                raise InvalidRequestError(f"question {number}{where}: {cause}.") from error
        if not rows:
            raise InvalidRequestError("it has no questions. A table needs a column named `question`.")
    except InvalidRequestError as error:
        raise InvalidRequestError(f"Cannot read {file}: {error}") from error
    return rows


def _records(file: Path) -> list[Any]:
    if file.suffix == ".parquet":
        return _flattened(_parquet_rows(file))
    if is_json(text := records_text(file.read_bytes())):
        return _flattened(list(json_values(text)))
    rows = table_rows(text, lambda names: len(names) > 1 and bool({"question", "query"} & set(names)))
    return [{name: cell for name, cell in row.items() if cell} for row in rows or []]


def _flattened(value: Any) -> list[Any]:
    """Video-MME's JSON has a record for each video, with its questions inside."""
    match value:
        case list():
            return [record for item in value for record in _flattened(item)]
        case {"questions": [*questions], **shared}:
            return _flattened([shared | one if isinstance(one, dict) else one for one in questions])
        case dict():
            return [by_field_name((key, item) for key, item in value.items() if item is not None)]
    raise InvalidRequestError(f"it has {value!r:.40} where a question's object belongs.")


def _parquet_rows(file: Path) -> list[Any]:
    try:
        from pyarrow import ArrowException, parquet
    except ImportError as error:
        raise InvalidRequestError("Parquet needs pyarrow. Install the extra `parquet`.") from error
    try:
        return list(parquet.read_table(file).to_pylist())
    except ArrowException as error:
        raise InvalidRequestError(f"{error} Download it again.") from error
