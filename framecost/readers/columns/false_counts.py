"""Takes out of the counts each column whose own values, or a neighbour, show it to be none."""

import re
from collections.abc import Collection
from itertools import permutations

import numpy as np
import polars as pl

from framecost.readers.capture import Floats
from framecost.readers.columns import hints
from framecost.readers.columns.label_roles import MOST_SWEEP_ROWS
from framecost.readers.columns.shapes import (
    MOST_SWEPT,
    SAMPLE_ROWS,
    counts_up_by_one,
    is_restless,
    is_whole,
    typical,
)
from framecost.readers.table import SUMMARY_ROWS, TIMES, Column, Role, Table, Use, ignored

DERIVED = "a ratio of other columns"
MOSTLY_EMPTY = "empty in most rows"
FEWEST_ASSETS = 20
"""With this many counts that are 0 in most rows, a table is one of assets."""


def holds_results(table: Table) -> bool:
    """Whether a table is short and has no frame numbers or clock, as an experiment's results."""
    return len(table) <= MOST_SWEPT and not table.used_as(Use.FRAME_NUMBER, Use.CLOCK)


def is_every_frame(table: Table) -> bool:
    """Whether a table is a log with a row for each numbered frame."""
    numbers = table.numeric(table.used_as(Use.FRAME_NUMBER) if len(table) > MOST_SWEPT else ())
    return any(hints.has(n, hints.FRAME) and counts_up_by_one(own) for n, own in numbers.items())


def drop_false_counts(table: Table, among: list[str], *, time_named: bool) -> None:
    """Give another role to each would-be count whose values are not those of a count."""
    roles = table.roles
    counts = [name for name in among if roles[name].use is Use.COUNT]
    plain = dict.fromkeys(filter(hints.is_countable, counts))
    # Neither a log nor a table of many assets has each mix with a setting both on and off.
    swept = not table.used_as(Use.FRAME_NUMBER, Use.CLOCK)
    swept = swept and len(table.used_as(Use.COUNT)) < FEWEST_ASSETS
    entities = [n for n in table.numeric(plain if swept else ()) if hints.has(n, hints.ENTITY)]
    entities = [n for n in entities if not table.is_constant(n)]
    # Among fractional measurements, a mere plural such as `buffers` is one more.
    fractional = [name for name, values in table.numeric(counts).items() if not is_whole(values)]
    if len(table) > SUMMARY_ROWS and 2 * len(plain.keys() & fractional) < len(fractional):
        plain = {n: None for n in plain if n not in fractional or hints.is_counted(n)}
    # Beside whole counts, fractions that jitter from frame to frame are a system's time.
    whole = (hints.is_counted(name) and name not in fractional for name in counts)
    may_be_timers = bool(fractional) and any(whole) and is_every_frame(table)
    for name in fractional:
        if not hints.is_counted(name) and typical(table.numeric()[name]) < 1:
            plain.pop(name, None)
        if may_be_timers and is_restless(table.numeric()[name]):
            plain.pop(name, None)
    for name, values in table.numeric(counts).items():
        if len(counts) > 1 and 2 * np.count_nonzero(np.isnan(values)) > len(values):
            roles[name] = ignored(MOSTLY_EMPTY)
        elif hints.has(name, hints.INTENDED) and _has_actual(table, name, plain):
            roles[name] = ignored("the count that was aimed at")
        elif hints.ends_in(name, hints.CAPACITY) and (own := _find_held(table, name, plain)):
            roles[name] = ignored(f"the room for {own}")
        elif hints.has(name, hints.STATISTIC, hints.MEAN) and _is_statistic(table, name):
            roles[name] = ignored("a statistic of other columns")
        elif not swept and (own := _find_summed_up(name, counts)):
            roles[name] = ignored(f"a statistic of {own}")
        elif _is_run_length(table, name):
            framed = any(map(hints.is_per_frame, table.used_as(*TIMES)))
            roles[name] = ignored("the length of each run", tentative=framed)
        elif entities and name in plain and name not in entities and hints.has(name, hints.MEAN):
            roles[name] = ignored(f"seems to be measured at each {entities[0]}")
        elif _numbers_rows(table, name, counts):
            roles[name] = Role(Use.FRAME_NUMBER)
        elif name in plain or (time_named and len(counts) == 1) or re.fullmatch(r"[xX]\d+", name):
            continue
        elif name.lower() in "xyz" and {"x", "y"} <= {other.lower() for other in counts}:
            roles[name] = ignored("a position")
        elif plain and _numbers_names(table, name):
            roles[name] = Role(Use.LABEL)
        elif not is_whole(values) or np.fmin.reduce(values) < 0:
            roles[name] = ignored("fractional or negative, so no count")
        elif len(counts) > 1 and len(values) > SUMMARY_ROWS and counts_up_by_one(values):
            roles[name] = Role(Use.FRAME_NUMBER)
        elif plain and len(values) > 4 and values[0] in (0, 1) and counts_up_by_one(values):
            roles[name] = ignored("an index or id")
        elif plain and swept and _is_switch(values, table.columns[next(iter(plain))]):
            roles[name] = Role(Use.LABEL)


def _numbers_rows(table: Table, name: str, counts: list[str]) -> bool:
    """Whether a log's bare `n` counts up by one from the start, beside kinds that have names."""
    values = table.numeric()[name] if name.lower() == "n" and len(table) > MOST_SWEPT else None
    if values is None or values[0] > 1 or not counts_up_by_one(values):
        return False
    return any(hints.has(other, hints.ENTITY) and not table.is_constant(other) for other in counts)


def _numbers_names(table: Table, name: str) -> bool:
    """Whether a column runs 0, 1, 2, ..., and a column of text has one value for each."""
    levels = np.unique(table.numeric()[name][:SAMPLE_ROWS])
    if not (2 < len(levels) < len(table) and counts_up_by_one(levels) and levels[0] in (0, 1)):
        return False
    for other in filter(table.is_text, table.columns):
        pairs = pl.DataFrame({"number": table.numeric()[name], "text": table.text(other)})
        if pairs.n_unique() == pairs["text"].n_unique() == len(levels):
            return True
    return False


def _is_run_length(table: Table, name: str) -> bool:
    """Whether a column such as `ticks` stands beside entities, in a table of results."""
    if not (holds_results(table) and hints.RUN_LENGTH.fullmatch(hints.words(name))):
        return False
    things = table.numeric(n for n in table.used_as(Use.COUNT) if hints.has(n, hints.ENTITY))
    return not all(map(table.is_constant, things))


def _is_statistic(table: Table, name: str) -> bool:
    """Whether a column such as `Tp min` sums up several that are named alike, and count nothing."""
    stem = hints.subject(name)
    if hints.is_countable(stem) or len(table.columns) > FEWEST_ASSETS * 2:
        return False
    alike = [other for other in table.numeric() if other != name and hints.subject(other) == stem]
    return len(alike) > 1 or (bool(alike) and not is_whole(table.numeric()[name]))


def _find_summed_up(name: str, counts: list[str]) -> str | None:
    """The count of which a column such as `peak_bullets` is a running mean or maximum."""
    if not hints.has(name, hints.STATISTIC, hints.MEAN) or len(counts) > FEWEST_ASSETS:
        return None
    plain = (n for n in counts if not hints.has(n, hints.STATISTIC, hints.MEAN))
    stem = hints.subject(name)
    return next((n for n in plain if stem and f" {hints.words(n)}".endswith(f" {stem}")), None)


def _has_actual(table: Table, name: str, counts: Collection[str]) -> bool:
    """Whether another count of a short table is within a tenth of this one in every row."""
    others = table.numeric(n for n in counts if n != name and len(table) <= MOST_SWEEP_ROWS)
    return any(np.allclose(values, table.numeric()[name], rtol=0.1) for values in others.values())


def _find_held(table: Table, name: str, counts: Collection[str]) -> str | None:
    """A count that changes, and never exceeds a column such as `pool_capacity`."""
    others = table.numeric(n for n in counts if n != name and not table.is_constant(n))
    return next((n for n, own in others.items() if not (own > table.numeric()[name]).any()), None)


def _is_switch(values: Floats, count: Column) -> bool:
    """Whether a setting is on or off, and the same counts were measured both ways."""
    if set(np.unique(values[:SAMPLE_ROWS])) != {0, 1}:
        return False
    off, on = (set(np.asarray(count)[values == state]) for state in (0, 1))
    return 2 * len(off & on) >= min(len(off), len(on))


def drop_powers(table: Table, among: list[str]) -> None:
    """Of a side and its square or cube, keep the one that is named as a count, else the latter."""
    counts = [name for name in among if table.roles[name].use is Use.COUNT]
    few = table.numeric(counts if len(counts) < FEWEST_ASSETS else ())
    columns = {name: values[:: len(values) // 200 + 1] * 1.0 for name, values in few.items()}
    for side, whole in permutations(columns, 2):
        exact = any(np.array_equal(columns[side] ** k, columns[whole]) for k in (2, 3))
        if exact and len(np.unique(columns[side])) > 2:
            first = counts.index(side) < counts.index(whole) or not hints.is_countable(whole)
            if first and hints.has(side, hints.ENTITY) and not hints.has(whole, hints.ENTITY):
                side, whole = whole, side
            table.roles[side] = ignored(f"follows from {whole}")


def drop_quotients(table: Table, among: list[str]) -> None:
    """In a table of results, leave out a column that is one to its left divided by another.

    That is a speedup, or a time for each entity. So is a measurement that starts at exactly 1.
    """
    few = 2 < len(table) <= MOST_SWEPT and len(table.columns) <= FEWEST_ASSETS
    columns = table.numeric(n for n in table.columns if few and not table.is_constant(n))
    logs = {name: np.log(np.where(own > 0, own, np.nan)) for name, own in columns.items()}
    for place, name in enumerate(columns):
        role = table.roles[name]
        if name not in among or hints.is_per_frame(name) or is_whole(columns[name]):
            continue
        if role.use is Use.IGNORED and columns[name][0] == 1 and place > 1:
            table.roles[name] = ignored(DERIVED)
        for top, bottom in permutations(list(columns)[:place], 2):
            # Dividing a run's time by its frames gives the frame time, which is the one to fit.
            fair = not (role.unit or is_whole(columns[bottom])) or hints.is_counted(bottom)
            gap = (logs[top] - logs[bottom] - logs[name]) / np.log(1000)
            exact = np.abs(gap - np.round(gap[0])).max() < 0.002 < logs[bottom].std() / 100
            if exact and fair and role.unit != "fps" and table.roles[bottom].use is not Use.WEIGHT:
                table.roles[name] = ignored(DERIVED)
