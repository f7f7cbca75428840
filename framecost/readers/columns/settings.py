"""Finds, whatever their names, the settings under which an experiment repeated its sweep."""

import numpy as np

from framecost.readers.capture import Floats
from framecost.readers.columns import hints
from framecost.readers.columns.shapes import is_round, is_whole, thin
from framecost.readers.table import Role, Table, Use

_MOST_COLUMNS, _MOST_VALUES, _MOST_LEVELS = 40, 12, 200
_CLEAR_RATIO, _UNLIKE_RATIO = 1.25, 1.5
"""By these ratios of the times at like counts, a column matters, and bare sweeps are unlike."""


def find_settings(table: Table, ms: Floats, among: list[str]) -> None:
    """Make a label of each column under whose values the same counts take clearly other times.

    One that may be a count stays so, unless it scales the time instead of adding to it.
    """
    columns = table.numeric(table.guessed if len(table.guessed) <= _MOST_COLUMNS else ())
    counts = [name for name in columns if table.roles[name].use is Use.COUNT]
    counts.sort(key=lambda name: not hints.is_counted(name))
    swept = next((name for name in counts if is_round(columns[name])), None)
    if swept is None:
        return
    count, ms = thin(columns[swept]), thin(ms)
    for name in (name for name in among if name in columns and name != swept):
        values, use = thin(columns[name]), table.roles[name].use
        if use is Use.COUNT:
            possible = not hints.is_countable(name) and values.min() > 0
        else:
            possible = use in (Use.IGNORED, Use.WEIGHT) and _may_be_set(name, values)
            possible = possible or hints.words(name) == "dt"
        times = _cross(values, count, ms) if possible else None
        if (
            times is not None
            and _ratio(times) > _CLEAR_RATIO
            and (use is not Use.COUNT or _scales(times))
        ):
            table.roles[name] = Role(Use.LABEL)
    if len(table) <= _MOST_LEVELS and all(table.is_constant(n) for n in counts if n != swept):
        _note_unlike_sweeps(table, count, ms)


def _may_be_set(name: str, values: Floats) -> bool:
    """Whether a column is a run's length or a parameter, and no index, share or statistic."""
    if hints.RUN_LENGTH.fullmatch(hints.words(name)):
        return True
    return not (
        is_whole(values) or hints.states_other_unit(name) or hints.has(name, hints.STATISTIC)
    )


def _note_unlike_sweeps(table: Table, count: Floats, ms: Floats) -> None:
    """Say so if the count starts again with clearly other times, and nothing tells why."""
    sweeps = np.cumsum(np.diff(count, prepend=count[0]) < 0).astype(float)
    times = _cross(sweeps, count, ms)
    if times is not None and (ratio := _ratio(times)) > _UNLIKE_RATIO:
        cause = f"{len(times)} sweeps of the same counts are pooled, but differ {ratio:.1f} times."
        table.note("pooled", f"{cause} If they are of different things, put a title above each.")


def _cross(values: Floats, count: Floats, ms: Floats) -> Floats | None:
    """The median times, (values, counts), at the counts that were measured under every value."""
    settings, levels = np.unique(values), np.unique(count)
    if not 1 < len(settings) <= _MOST_VALUES or len(levels) > _MOST_LEVELS:
        return None
    rows = ((values == setting) & (ms > 0) for setting in settings)
    cells = [[ms[own & (count == level)] for level in levels] for own in rows]
    times = np.array([[np.median(cell) if len(cell) else np.nan for cell in row] for row in cells])
    shared = ~np.isnan(times).any(axis=0)
    return times[:, shared] if shared.sum() >= max(2, len(levels) / 2) else None


def _ratio(times: Floats) -> float:
    """Of the slowest row to the fastest, at most of the counts."""
    logs = np.log(times)
    return float(np.exp(np.ptp(np.median(logs - logs.mean(axis=0), axis=1))))


def _scales(times: Floats) -> bool:
    """Whether the rows are far nearer to being multiples of each other than a constant apart."""

    def interaction(table: Floats) -> Floats:
        return table - table.mean(axis=0) - table.mean(axis=1, keepdims=True) + table.mean()

    return bool(3 * interaction(np.log(times)).std() < (interaction(times) / times).std())
