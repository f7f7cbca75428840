"""Reads a table whose cells say how many entities each method holds at a given frame rate."""

import re
from itertools import pairwise

import numpy as np
import polars as pl
from msgspec.structs import replace

from framecost.readers.columns import hints
from framecost.readers.columns.shapes import is_whole
from framecost.readers.table import SUMMARY_ROWS, TIMES, Column, Role, Table, Use

_TARGET = re.compile(r"(?i)(?<![\d.])(15|2[045]|[3-69]0|45|7[25]|120|144|240) ?fps\b")


def stack_capacities(table: Table) -> Table:
    """The table as rows of `fps` and `count`, if its labels or its header hold the rates."""
    if table.roles or len(table) > SUMMARY_ROWS or not 1 < len(table.columns) <= SUMMARY_ROWS:
        return table
    first, *rest = table.columns
    labels = table.text(first).fill_null("") + " fps" * (table.units.get(first) == "fps")
    cells = table.numeric(rest)
    down, across = _find_rates(labels.to_list()), _find_rates(list(cells))
    if not (down or across) or not all(map(is_whole, cells.values())):
        return table
    # Each rate may have its own ranking of the methods beside it.
    for beside, name in pairwise(rest[:] if across else ()):
        if name in cells and table.is_text(beside) and set(table.text(beside)) == set(labels):
            cells[name] = cells[name][list(map(table.text(beside).to_list().index, labels))]
            rest.remove(beside)
    if len(cells) < len(rest):
        return table
    timed = any(hints.role_by_name(name, table.units.get(name)).use in TIMES for name in rest)
    if down and (timed or (not table.is_text(first) and any(map(hints.is_countable, rest)))):
        return table
    if not down and not table.is_text(first):
        return table
    counts = np.array(list(cells.values()), float)  # (columns, rows)
    rates = np.broadcast_to(down or np.array(across)[:, None], counts.shape)
    # A higher rate leaves room for fewer entities.
    steps = np.diff(counts, axis=int(bool(down))) * np.diff(rates, axis=int(bool(down)))
    if np.count_nonzero(steps > 0) > np.count_nonzero(steps < 0):
        return table
    cases = np.repeat(rest, len(table)) if down else np.tile(labels.to_numpy(), len(rest))
    columns: dict[str, Column] = {"case": pl.Series(cases.tolist())}
    columns |= {"count": counts.ravel(), "fps": rates.ravel()}
    lines, roles = np.tile(table.lines, len(rest)), {"case": Role(Use.LABEL)}
    table = replace(table, columns=columns, lines=lines, roles=roles, units={}, faults={})
    table.note("guessed-count", "Each cell is read as the count at which a frame rate is reached.")
    return table


def _find_rates(labels: list[str]) -> list[float]:
    """The frame rate in each of several labels that differ only in that. Else nothing."""
    rates = [float(found[1]) for label in labels if (found := _TARGET.search(label))]
    alike = len({_TARGET.sub("", label) for label in labels}) == 1
    return rates if alike and 1 < len(set(rates)) == len(labels) else []
