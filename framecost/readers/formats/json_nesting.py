"""Finds the rows of a JSON document, however its results are nested."""

import re
from collections.abc import Iterator
from itertools import count
from typing import Any

from framecost.readers import limits
from framecost.readers.columns.hints import is_counted, role_by_name
from framecost.readers.columns.labelled_counts import find_counts
from framecost.readers.table import TIMES, Use

Record = dict[str, Any]

MAX_DEPTH = 32
_MOST_CASES = 200
"""A longer list or object is a log of frames, whose records are taken as they stand."""
_PERCENTILES = {"95", "99"}


def flatten(record: Record, prefix: str = "", depth: int = 0) -> Iterator[tuple[str, Any]]:
    """A record's fields. The keys of an inner object are joined to its own with a point."""
    if depth > MAX_DEPTH:
        raise RecursionError
    for key, value in record.items():
        if isinstance(value, dict):
            yield from flatten(value, f"{prefix}{key}.", depth + 1)
        else:
            yield prefix + key, value


def unfold(value: Any, name: str = "value", depth: int = 0, *, listed: bool = False) -> Any:
    """The value with a list of records for each object whose keys are data: methods or counts.

    Within a record that is `listed`, only counts are: its other objects are groups of columns.
    A bare number is called by the nearest key above it that names a time, or else `name`.
    """
    if depth > MAX_DEPTH:
        raise RecursionError
    if isinstance(value, dict) and not listed and (numbered := _find_numbered(value)):
        rest = {key: each for key, each in value.items() if key not in numbered}
        return rest | {"cases": [value[key] for key in numbered]}
    if not isinstance(value, list | dict) or len(value) > _MOST_CASES:
        return value
    if isinstance(value, list):
        return [unfold(each, name, depth + 1, listed=True) for each in value]
    counted = 1 < len(value) == len(find_counts(value)) and _PERCENTILES.isdisjoint(value)
    timed = {key: key for key in value if role_by_name(key).use in TIMES and not counted}
    value = {k: unfold(v, timed.get(k, name), depth + 1, listed=listed) for k, v in value.items()}
    keys = [key for key, each in value.items() if counted or _is_case(each, listed=listed)]
    cases = {key: rows for key in keys if (rows := _as_records(value[key], name))}
    shapes = [set(rows[0]) for rows in cases.values()]
    alike = len(cases) > 1 and 2 * len(set.intersection(*shapes)) > max(map(len, shapes))
    if not (counted or alike):
        return value
    labels = ("case" if place == 1 else f"case {place}" for place in count(1))
    label = next(each for each in labels if not any(each in shape for shape in shapes))
    rows = [{label: key} | row for key, own in cases.items() for row in own]
    rest = {key: each for key, each in value.items() if key not in keys}
    return rest | {"cases": rows} if rest else rows


def _find_numbered(value: Record) -> list[str]:
    """The keys of records that are only numbered, as `frame_1` and `frame_2` are, in order."""
    keys = [key for key, each in value.items() if isinstance(each, dict)]
    parts = [re.fullmatch(r"(\D*)(\d{1,9})", key) for key in keys]
    numbers = {found[0]: int(found[2]) for found in parts if found}
    alike = len(numbers) == len(keys) > 2 and len({found[1] for found in parts if found}) == 1
    counting = alike and min(numbers.values()) <= 1 and max(numbers.values()) <= len(keys)
    return sorted(keys, key=numbers.__getitem__) if counting and not is_counted(keys[0]) else []


def expand(file: str, records: list[Any]) -> list[Any]:
    """Where each record holds a list of rows, as a run holds samples, those with its fields."""
    if isinstance(records[0], list):
        return _as_records(records, "value")
    if not isinstance(records[0], dict):
        return records
    for key, first in flatten(records[0]):
        if not (isinstance(first, list) and first):
            continue
        # A frame may hold a list too, as of its threads. It stays the row if it tells more.
        outer, inner = _holds(records[0]), _holds(expand(file, _as_records(first[:1], key))[0])
        if inner > outer or (any(inner) and not outer[0]):
            flat = [dict(flatten(each)) for each in records if isinstance(each, dict)]
            lists = [_as_records(each.pop(key, None) or [], key) for each in flat]
            limits.check_table(file, sum(map(len, lists)), len(flat[0]))
            pairs = zip(flat, lists, strict=True)
            return expand(file, [each | one for each, own in pairs for one in own])
    return records


def choose_rows(lists: dict[str, list[Any]]) -> tuple[str, list[str]]:
    """The key of the list that holds the rows, and those of the other lists that hold times.

    It is the longest, of those with both a time and a count if any has.
    """
    best = max(lists, key=lambda key: (all(_holds(lists[key][0])), len(lists[key])))
    return best, [key for key in lists if key != best and _holds(lists[key][0])[0]]


def _holds(record: Any) -> tuple[bool, bool]:
    """Whether a record has a number that is named as a time, and one that is named as a count."""
    fields = flatten(record) if isinstance(record, dict) else ()
    uses = {key: role_by_name(key).use for key, value in fields if type(value) in (int, float)}
    counted = any(use is Use.COUNT and is_counted(key) for key, use in uses.items())
    return any(use in TIMES for use in uses.values()), counted


def _is_case(value: Any, *, listed: bool) -> bool:
    """Whether a value could be all the results of one method."""
    if isinstance(value, dict):
        logs = (each for each in value.values() if isinstance(each, list) and each)
        logged = any(_holds(log[0])[0] for log in logs)
        return not listed and (logged or len(_as_records(value, "")) > 1 or _holds(value)[1])
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict | list)


def _as_records(value: Any, name: str) -> list[Record]:
    """The rows in a value: a record, an object of columns, a list, or a number called `name`."""
    if not isinstance(value, dict):
        return [_as_record(each, name) for each in (value if isinstance(value, list) else [value])]
    columns = {key: each for key, each in value.items() if isinstance(each, list) and each}
    nested = any(isinstance(column[0], dict | list) for column in columns.values())
    if len(columns) < 2 or nested or len(set(map(len, columns.values()))) > 1:
        return [value]
    rows = zip(*columns.values(), strict=True)
    return [value | dict(zip(columns, row, strict=True)) for row in rows]


def _as_record(value: Any, name: str) -> Record:
    if isinstance(value, list):
        return {str(place): cell for place, cell in enumerate(value, 1)}
    return value if isinstance(value, dict) else {name: value}
