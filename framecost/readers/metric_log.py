"""Turns a log of `timestamp, metric, value` rows into one row for each logged frame time."""

import numpy as np
from msgspec.structs import replace

from framecost import names
from framecost.config.reading import Reading
from framecost.errors import listed
from framecost.readers.capture import Floats
from framecost.readers.columns import hints
from framecost.readers.columns.shapes import is_rising
from framecost.readers.table import TIMES, Column, Role, Table, Use, flags

_MOST_METRICS = 200
_STEP = Role(Use.FRAME_TIME, reason="a step's time")


def spread_metrics(table: Table, reading: Reading) -> Table:
    """The table with a column for each metric, if those hold a time and a count. Else as it is."""
    if not (found := _find_columns(table)):
        return table
    stamp, label, value = found
    if any(names.find(key, [label]) for key in [*reading.by_keys, *reading.where]):
        return table
    written = table.text(label).drop_nulls().unique(maintain_order=True).to_list()
    if len(written) > _MOST_METRICS or set(written) & set(table.columns):
        return table
    spellings: dict[str, list[str]] = {}
    for name in written:
        spellings.setdefault(hints.words(names.fold(name)), []).append(name)
    rows = {
        own[0]: np.flatnonzero(flags(table.text(label).is_in(own))) for own in spellings.values()
    }
    metrics, stamps, values = list(rows), table.numbers(stamp), table.numbers(value)
    roles = {name: _role(name, values[own]) for name, own in rows.items()}
    steps = tuple(name for name in metrics if roles[name] == _STEP)
    # Beside `tick`, `tick_jobs` is a part of it.
    metrics = [name for name in metrics if name in steps or not name.startswith(steps)]
    counts = [n for n in metrics if roles[n].use is Use.COUNT and hints.is_countable(n)]
    counts += [name for typed in reading.count for name in names.select(typed, metrics)]
    times = [name for typed in reading.time if (name := names.find(typed, metrics))]
    times += sorted(
        (name for name in metrics if roles[name].use in TIMES and name not in counts),
        key=lambda name: (TIMES.index(roles[name].use), roles[name].rank),
    )
    if not (times and counts):
        return table
    frames = rows[times[0]]
    columns: dict[str, Column] = {
        name: column[frames] for name, column in table.columns.items() if name not in (label, value)
    }
    for name in metrics:
        own = rows[name]
        if name in counts:
            latest = np.searchsorted(stamps[own], stamps[frames], "right") - 1
            columns[name] = np.where(latest >= 0, values[own[latest]], np.nan)
        elif np.array_equal(stamps[own], stamps[frames]):
            columns[name] = values[own]
    wide = replace(table, columns=columns, lines=table.lines[frames], findings=list(table.findings))
    wide.roles = {name: Role(Use.FRAME_TIME) for name in times[:1] if name in steps}
    held = listed(dict.fromkeys(counts))
    cause = f"Each '{label}' is read as a column. A frame has the latest value of {held}."
    if unread := len(set(rows) - set(columns)):
        cause += f" {unread} that are neither counts nor timers of the same moments are left out."
    wide.note("long-table", cause)
    return wide


def _find_columns(table: Table) -> tuple[str, str, str] | None:
    """The columns of stamps, names and values, if no other changes."""
    if table.roles or not 3 <= len(table.columns) <= _MOST_METRICS:
        return None
    values = [name for name in table.numeric() if hints.words(name) in ("value", "val")]
    others = [n for n in table.columns if values and n not in values and not table.is_constant(n)]
    others = [name for name in others if table.text(name).count()]
    labels = list(filter(table.is_text, others))
    stamps = [name for name, column in table.numeric(others).items() if _is_stamp(name, column)]
    if len(values) == len(labels) == len(stamps) == len(others) - 1 == 1:
        return stamps[0], labels[0], values[0]
    return None


def _is_stamp(name: str, values: Floats) -> bool:
    named = hints.role_by_name(name).use in (Use.CLOCK, Use.FRAME_NUMBER) or hints.may_be_clock(
        name
    )
    return named and bool((np.diff(values) >= 0).all())


def _role(metric: str, values: Floats) -> Role:
    """By its name; but a `tick` that does not count up is the time of one."""
    if hints.STEP.fullmatch(metric.lower()) and not is_rising(values):
        return _STEP
    return hints.role_by_name(metric)
