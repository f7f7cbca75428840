"""Decides what each column is: by the format's word, else by its name and its values."""

import re

import numpy as np
import polars as pl

from framecost.config.reading import Reading
from framecost.readers import names
from framecost.readers.capture import Floats
from framecost.readers.table import (
    Column,
    Kind,
    Role,
    Table,
    constant,
    ignored,
    matching,
    of_kind,
)
from framecost.readers.tools import TIMES

SUMMARY_ROWS = 30
"""A table of more rows than this is taken to be a log."""
_SAMPLE = 20_000


def guess(table: Table, reading: Reading) -> dict[str, Role]:
    """Every column's role, before the frame time is chosen."""
    roles = dict(table.roles)
    for name, column in table.columns.items():
        if name in roles:
            continue
        if isinstance(column, pl.Series):
            roles[name] = _text_role(name, column)
        else:
            roles[name] = _number_role(table, name, column)
    free = [name for name in table.columns if name not in table.roles]
    _find_clocks(table, roles, free)
    timed = {name for time in reading.time for name in matching(time, roles, globs=False)}
    _weed_counts(table, roles, [name for name in free if name not in timed], bool(timed))
    return roles


def rising(values: Floats) -> bool:
    """Whether values climb, never falling but for the rare restart."""
    steps = np.diff(values[:_SAMPLE])
    return bool(np.count_nonzero(steps > 0) > 20 * np.count_nonzero(steps < 0))


def _whole(values: Floats) -> bool:
    some = values[:: len(values) // _SAMPLE + 1]
    return not (np.abs(some - np.round(some)) > 0).any()


def _text_role(name: str, column: pl.Series) -> Role:
    text, by_name = names.words(name), names.role_by_name(name)
    example = column.drop_nulls().head(1).to_list() or [""]
    if re.match(r"\[?(\d{1,4}[-./]\d\d?[-./]\d{1,4}[T -])?\d\d?[:.]\d\d[:.]\d\d", example[0]):
        return Role(Kind.CLOCK)
    if names.EVENT.search(text):
        return Role(Kind.EVENT)
    if names.VARIANT.search(text) or names.STATE.search(text):
        return Role(Kind.LABEL)
    if by_name.kind in (Kind.CLOCK, Kind.IGNORED, Kind.FRAME_NUMBER) and "unnamed" not in text:
        return Role(Kind.NOTE)
    numeric = names.countable(name) or by_name.kind is Kind.FRAME_TIME
    if numeric and column.str.contains(r"^\d").any():
        return by_name
    return Role(Kind.EVENT if 2 * column.count() < len(column) else Kind.LABEL)


def _number_role(table: Table, name: str, values: Floats) -> Role:
    role, text = names.role_by_name(name, table.units.get(name)), names.words(name)
    if np.isnan(values[:1]).all() and np.isnan(values).all() and name not in table.faults:
        return ignored("empty")
    if role.kind in (Kind.FRAME_NUMBER, Kind.WEIGHT):
        counting = rising(values) and _whole(values)
        if names.may_be_weight(name) and not (counting and "frame" in text):
            return Role(Kind.WEIGHT)
        if text == "frame" and not counting and not _whole(values):
            return Role(Kind.FRAME_TIME)
        return Role(Kind.FRAME_NUMBER)
    if role.kind is not Kind.COUNT:
        return role
    if names.TALLY.search(text) and rising(values):
        return ignored("a running total")
    if text == "ticks" and rising(values):
        return Role(Kind.CLOCK)
    if not names.countable(name) or text == "threads" or text.endswith(("workers", "cores")):
        if names.VARIANT.search(text) or names.SETTING.search(text):
            return Role(Kind.LABEL)
        if len(values) > 4 and rising(values):
            if values[0] > 1e9:
                return Role(Kind.CLOCK)
            if name == "1" and _numbers_rows(values) and values[0] in (0, 1):
                return Role(Kind.FRAME_NUMBER)
    return role


def _find_clocks(table: Table, roles: dict[str, Role], free: list[str]) -> None:
    """A column called `time` or `seconds` that only ever climbs is the clock."""
    numbered = bool(of_kind(roles, Kind.FRAME_NUMBER))
    for name in free:
        role = roles[name]
        if role.kind not in TIMES or role.unit == "fps" or names.names_a_frame(name):
            continue
        values = table.columns[name]
        if isinstance(values, pl.Series) or not rising(values):
            continue
        others = len(of_kind(roles, *TIMES)) > 1
        long = len(table) > SUMMARY_ROWS
        if others:
            clock = long or numbered or role.unit in (None, "s")
        else:
            # The only time may just be rising with the count, and is then written after it.
            counts = of_kind(roles, Kind.COUNT)
            clock = long and all(free.index(name) < free.index(n) for n in counts if n in free)
            clock = clock and names.words(name) != "ms"
        if clock and names.may_be_clock(name):
            roles[name] = Role(Kind.CLOCK, role.unit)
        elif long and others and "total" in names.words(name):
            roles[name] = ignored("a running total")


def _weed_counts(table: Table, roles: dict[str, Role], free: list[str], timed: bool) -> None:
    """Take out what cannot be counts; then, if none is left, take what else could be one."""
    counts = [name for name in free if roles[name].kind is Kind.COUNT]
    plain = [name for name in counts if names.countable(name)]
    logged = bool(of_kind(roles, Kind.FRAME_NUMBER, Kind.CLOCK))
    for name in counts:
        values = table.columns[name]
        if isinstance(values, pl.Series):
            continue
        if len(counts) > 1 and 2 * np.count_nonzero(np.isnan(values)) > len(values):
            roles[name] = ignored("empty in most rows")
            table.note(
                "sparse", f"{name} is empty in most rows, so it is not used as a count.", name
            )
        elif name in plain or (timed and len(counts) == 1) or re.fullmatch(r"[xX]\d+", name):
            continue
        elif name.lower() in "xyz" and {"x", "y"} <= {other.lower() for other in counts}:
            roles[name] = ignored("a position")
        elif not _whole(values) or np.fmin.reduce(values) < 0:
            roles[name] = ignored("fractional or negative, so no count")
        elif len(counts) > 1 and len(values) > SUMMARY_ROWS and _numbers_rows(values):
            roles[name] = Role(Kind.FRAME_NUMBER)
        elif plain and not logged and _is_switch(values, table.columns[plain[0]]):
            roles[name] = Role(Kind.LABEL)
    if not any(not constant(table.columns[name]) for name in of_kind(roles, Kind.COUNT)):
        spare = [
            name
            for kind in (Kind.LOAD, Kind.LABEL, Kind.WEIGHT)
            for name in free
            if roles[name].kind is kind and not isinstance(table.columns[name], pl.Series)
            if not constant(table.columns[name]) and (kind is Kind.LOAD or _is_size(name))
        ]
        if not of_kind(roles, Kind.COUNT):
            first = [name for name in spare if roles[name].kind is roles[spare[0]].kind]
            roles |= dict.fromkeys(first, Role(Kind.COUNT))


def _numbers_rows(values: Floats) -> bool:
    return bool((np.diff(values[:_SAMPLE]) == 1).all())


def _is_switch(values: Floats, count: Column) -> bool:
    """Whether a setting is on or off, and the same counts were measured both ways."""
    if set(np.unique(values[:_SAMPLE])) != {0, 1}:
        return False
    off, on = (set(np.asarray(count)[values == state]) for state in (0, 1))
    return 2 * len(off & on) >= min(len(off), len(on))


def _is_size(name: str) -> bool:
    return names.words(name).endswith(("size", "samples"))
