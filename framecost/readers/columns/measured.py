"""Finds an experiment's swept count, and the columns that may hold its results."""

from collections import Counter

import numpy as np
import polars as pl

from framecost.readers.columns import hints
from framecost.readers.columns.false_counts import DERIVED
from framecost.readers.columns.shapes import (
    counts_up_by_one,
    is_rising,
    is_round,
    is_swept,
    is_whole,
    thin,
    typical,
)
from framecost.readers.table import SUMMARY_ROWS, TIMES, Table, Use

MOST_OFFERED = 50
"""Of more columns than this, not each is tried as the time, since that takes quadratic work."""
CLEAR_TREND = 0.7
"""The rank correlation from which a column clearly rises or falls with the count."""


def find_methods(table: Table) -> list[str]:
    """The columns of `--by column`: the times in the commonest unit, else all measured columns."""
    timed = table.numeric(table.used_as(*TIMES))
    changing = [name for name in timed if len(table) == 1 or not table.is_constant(name)]
    timed = {n: timed[n] for n in timed if n in changing or table.roles[n].unit == "fps"}
    units = {n: unit for n in timed if (unit := table.roles[n].unit) and typical(timed[n])}
    for unit, _ in Counter(units.values()).most_common(1):
        alike = [name for name in table.columns if units.get(name) == unit]
        framed = list(filter(hints.is_per_frame, alike))
        # Beside each method's time for a frame, its bare time is that of the whole run.
        return framed if len(framed) > 1 and find_run_lengths(table) else alike
    measured = measured_columns(table)
    named = [name for name in measured if name in timed and hints.says_time(name)]
    return named if len(named) > 1 else measured


def find_swept_count(table: Table) -> str | None:
    """The column that an experiment varied: the first that is named as a count, or could be one."""
    counts = [name for name in table.numeric(table.used_as(Use.COUNT)) if hints.is_counted(name)]
    for name, values in table.numeric([*counts, *table.columns]).items():
        role = table.roles[name]
        possible = role.use is Use.COUNT or (role.tentative and is_round(values))
        if possible and not table.is_constant(name) and (name in counts or is_whole(values)):
            return name
    return None


def measured_columns(table: Table) -> list[str]:
    """The columns that could be times by their values: no counts, settings, clocks or ids."""
    count, found = find_swept_count(table), []
    if list(table.numeric()) == ["1"]:  # A lone column with no header is no count.
        return ["1"]
    repeated = count is not None and len(np.unique(table.numeric()[count])) < len(table)
    repeated = repeated and len(table.columns) <= MOST_OFFERED
    for name, values in table.numeric(table.guessed).items():
        role = table.roles[name]
        other = role.use in (Use.CLOCK, Use.FRAME_NUMBER, Use.WEIGHT, Use.MEMORY, Use.SCALER)
        other = other or (role.use not in TIMES and hints.states_other_unit(name))
        other = other or (role.use not in TIMES and _is_no_time(name))
        signed = np.count_nonzero(values < 0) > 1 + len(values) // 100  # One may be a placeholder.
        other = other or role.reason in (DERIVED, hints.COMPARISON)
        copy = count is not None and np.array_equal(values, table.columns[count])
        if other or signed or name == count or (copy and role.use not in TIMES):
            continue
        if table.is_constant(name):
            continue
        clock = len(values) > SUMMARY_ROWS and is_rising(values)
        # A time may rise with a count that only rises; a clock rises whatever the count does.
        if clock and (count is None or not is_rising(table.numeric()[count]) or name == "1"):
            continue
        if count is None and role.use not in TIMES and hints.is_no_thing(name):
            continue
        crossed = repeated and is_round(values) and abs(measure_trend(table, name)) < 0.5
        chosen = crossed or role.use is Use.LABEL or hints.is_counted(name)
        index = counts_up_by_one(values) or np.fmax.reduce(values) < 10
        if role.use in TIMES or not (is_whole(values) and (chosen or index)):
            found.append(name)
    # Beside measurements with decimals, whole numbers that only rise were chosen.
    if not all(map(is_whole, table.numeric(found).values())):
        swept = (n for n, own in table.numeric(found).items() if is_whole(own) and is_swept(own))
        chosen_too = {name for name in swept if name.isdigit() and measure_trend(table, name) > 0}
        found = [name for name in found if name not in chosen_too]
    means = [name for name in found if not hints.has(name, hints.STATISTIC)]
    return means or found


def _is_no_time(name: str) -> bool:
    """Whether a name is that of a number of repeats, or of a throughput."""
    length = hints.RUN_LENGTH.fullmatch(hints.words(name))
    return bool(length) or hints.ends_in(name, hints.REPEATS) or hints.is_rate(name)


def measure_trend(table: Table, name: str) -> float:
    """The rank correlation of a column with the swept count; 0 where there is none."""
    if (count := find_swept_count(table)) in (None, name):
        return 0.0
    pairs = pl.DataFrame([thin(column) for column in table.numeric([str(count), name]).values()])
    pairs = pairs.drop_nans().filter(pl.last() >= 0)
    found = pairs.select(pl.corr(pl.first(), pl.last(), method="spearman")).item()
    return float(np.nan_to_num(found or 0.0))


def find_run_lengths(table: Table) -> dict[str, float]:
    """The typical value of each column that says for how many frames a row's run lasted."""
    named = [name for name in table.guessed if hints.RUN_LENGTH.fullmatch(hints.words(name))]
    columns = table.numeric(n for n in named if table.roles[n].use is not Use.FRAME_NUMBER)
    return {n: size for n, values in columns.items() if (size := typical(values)) > 1}
