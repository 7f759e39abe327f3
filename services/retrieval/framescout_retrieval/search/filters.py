"""Metadata by column, so that a filter costs little however many videos there are."""

import math
import operator
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from pydantic import JsonValue

from framescout.arrays import Mask
from framescout.schemas.search import Filter, Range, Scalar
from framescout_retrieval.search.growing import Growing

Condition = Scalar | list[Scalar] | Range

_BOUNDS: dict[str, Callable[[Any, Any], Any]] = {
    "gt": operator.gt,
    "gte": operator.ge,
    "lt": operator.lt,
    "lte": operator.le,
}


class Column:
    """The values under one key. A list, such as tags, gives its video an entry for each item."""

    def __init__(self) -> None:
        self.slots = Growing(np.empty(0, np.int64))
        self._codes = Growing(np.empty(0, np.int64))
        self._code_of: dict[object, int] = {}
        self._distinct: list[Scalar] = []
        self._numbers = Growing(np.empty(0, np.float64))

    def extend(self, slots: Sequence[int], values: Sequence[Scalar]) -> None:
        known = len(self._distinct)
        codes = [self._code_of.setdefault(_key(value), len(self._code_of)) for value in values]
        self._distinct += {
            code: value for code, value in zip(codes, values, strict=True) if code >= known
        }.values()
        self._numbers.extend([_number(value) for value in self._distinct[known:]])
        self.slots.extend(slots)
        self._codes.extend(codes)

    def values(self) -> list[Scalar]:
        return [self._distinct[code] for code in self._codes.values.tolist()]

    def mark(self, condition: Condition, slots: Mask) -> None:
        holds = np.zeros(len(self._distinct), bool)
        if isinstance(condition, Range):
            holds = _within(condition, self._distinct, self._numbers.values)
        else:
            codes = [self._code_of[key] for key in map(_key, _options(condition)) if key in self._code_of]
            holds[codes] = True
        slots[self.slots.values[holds[self._codes.values]]] = True


class Facets:
    def __init__(self) -> None:
        self.columns: dict[str, Column] = {}

    def add(self, metadata_by_slot: Mapping[int, Mapping[str, JsonValue]]) -> None:
        entries: dict[str, list[tuple[int, Scalar]]] = {}
        for slot, metadata in metadata_by_slot.items():
            for key, value in _flattened(metadata):
                entries.setdefault(key, []).append((slot, value))
        for key, pairs in entries.items():
            self.columns.setdefault(key, Column()).extend(*zip(*pairs, strict=True))

    def passing(self, conditions: Filter, ids: Sequence[str], slot_of: Mapping[str, int]) -> Mask:
        """The slots at which every condition holds. `metadata.id` leads to a field that `id` would hide."""
        passed = np.ones(len(ids), bool)
        for key, condition in conditions.items():
            holds = np.zeros(len(ids), bool)
            if key != "id":
                for name in {key, key.removeprefix("metadata.")} & self.columns.keys():
                    self.columns[name].mark(condition, holds)
            elif isinstance(condition, Range):
                holds = _within(condition, ids, np.full(len(ids), np.nan))
            else:
                holds[[slot_of[i] for i in _options(condition) if isinstance(i, str) and i in slot_of]] = True
            passed &= holds
        return passed


def _flattened(metadata: Mapping[str, JsonValue], prefix: str = "") -> Iterator[tuple[str, Scalar]]:
    for key, value in metadata.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        for item in value if isinstance(value, list) else [value]:
            if isinstance(item, Scalar):
                yield prefix + key, item


def _within(bounds: Range, values: Sequence[Scalar], numbers: Any) -> Mask:
    """Numbers compare with numbers and text with text."""
    holds = np.ones(len(values), bool)
    for name, bound in bounds:
        if isinstance(bound, str):
            holds &= np.array([isinstance(v, str) and _BOUNDS[name](v, bound) for v in values], bool)
        elif bound is not None:
            holds &= _BOUNDS[name](numbers, bound)
    return holds


def _options(condition: Scalar | list[Scalar]) -> list[Scalar]:
    return condition if isinstance(condition, list) else [condition]


def _key(value: Scalar) -> object:
    return (value,) if isinstance(value, bool) else value  # true is not 1


def _number(value: Scalar) -> float:
    if isinstance(value, bool | str):
        return math.nan
    return float(max(-1e308, min(value, 1e308)))  # JSON's integers have no limit
