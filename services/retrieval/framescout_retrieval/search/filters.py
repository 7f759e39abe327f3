"""Whether a video passes a search's filter."""

import operator
from collections.abc import Callable, Mapping
from typing import Any

from pydantic import JsonValue

from framescout.schemas.search import Filter, Range, Scalar

_BOUNDS: dict[str, Callable[[Any, Any], bool]] = {
    "gt": operator.gt,
    "gte": operator.ge,
    "lt": operator.lt,
    "lte": operator.le,
}


def passes(conditions: Filter, video_id: str, metadata: Mapping[str, JsonValue]) -> bool:
    """Every condition must hold. One on a list, such as tags, holds if it does for any item."""
    for key, condition in conditions.items():
        value = video_id if key == "id" else _look_up(metadata, key)
        if not any(_holds(condition, item) for item in (value if isinstance(value, list) else [value])):
            return False
    return True


def _look_up(metadata: Mapping[str, JsonValue], key: str) -> JsonValue:
    """Dots lead into nested objects, and `metadata.id` to a field that `id` would hide."""
    if key in metadata:
        return metadata[key]
    head, _, rest = key.partition(".")
    inner = metadata.get(head, dict(metadata) if head == "metadata" else None)
    return _look_up(inner, rest) if isinstance(inner, dict) else None


def _holds(condition: Scalar | list[Scalar] | Range, value: JsonValue) -> bool:
    if isinstance(condition, Range):
        bounds = [(_BOUNDS[name], bound) for name, bound in condition if bound is not None]
        return value is not None and all(
            _alike(value, bound) and test(value, bound) for test, bound in bounds
        )
    options = condition if isinstance(condition, list) else [condition]
    return any(value == option and _alike(value, option) for option in options)


def _alike(a: object, b: object) -> bool:
    """Numbers compare with numbers and text with text; true is not 1."""
    return type(a) is type(b) or {type(a), type(b)} == {int, float}
