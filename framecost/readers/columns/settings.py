"""Finds, whatever their names, the settings under which an experiment repeated its sweep."""

from itertools import combinations

import numpy as np
import polars as pl
from msgspec.structs import replace

from framecost.errors import as_argument
from framecost.readers.capture import Floats
from framecost.readers.columns import hints
from framecost.readers.columns.roles import guess_roles
from framecost.readers.columns.shapes import (
    MOST_SWEPT,
    choose_swept,
    is_round,
    is_whole,
    number_sweeps,
    thin,
)
from framecost.readers.table import Role, Table, Use, ignored

SWEEP = "sweep"
"""The key that numbers the sweeps of a table in which nothing else tells them apart."""
_LIKE_COUNTS = 0.02
"""Counts within this share of each other are one level, as 900 and 902 are."""
_MOST_COLUMNS, _MOST_VALUES, _MOST_LEVELS, _MOST_SWEEPS = 40, 12, 200, 50
_CLEAR_RATIO, _UNLIKE_RATIO = 1.25, 1.5
"""By these ratios of the times at like counts, a column matters, and bare sweeps are unlike."""


def find_settings(table: Table, ms: Floats, among: list[str]) -> None:
    """Make a label of each column under whose values the same counts take clearly other times.

    One that may be a count stays so, unless it scales the time instead of adding to it.
    """
    columns = table.numeric(table.guessed if len(table.guessed) <= _MOST_COLUMNS else ())
    if (swept := _choose_swept(table)) is None:
        return
    count, ms = thin(table.numeric()[swept]), thin(ms)
    for name in (name for name in among if name in columns and name != swept):
        values, use = thin(columns[name]), table.roles[name].use
        if use is Use.COUNT:
            # A planned recording also visits few levels of each count, in long runs of frames.
            possible = len(table) <= MOST_SWEPT and not hints.is_counted(name) and values.min() > 0
        else:
            possible = use in (Use.IGNORED, Use.WEIGHT) and _may_be_set(name, values)
            possible = possible or hints.words(name) == "dt"
        times = _cross(values, count, ms) if possible else None
        if times is None:
            continue
        # More of a count never saves time, so what does is a setting, as a block size is.
        saves = np.median(np.diff(times, axis=0)) <= 0
        scales = not hints.is_countable(name) and _scales(times)
        if _ratio(times) > _CLEAR_RATIO and (use is not Use.COUNT or saves or scales):
            table.roles[name] = Role(Use.LABEL)
        elif use is Use.COUNT and _ratio(times) < _CLEAR_RATIO and _is_abbreviated(name, values):
            table.roles[name] = ignored("seems to be a setting that matters little")


def _is_abbreviated(name: str, values: Floats) -> bool:
    """Whether a column looks like a tuning parameter: `BS`, in powers of 2."""
    return len(name) <= 3 and not (np.log2(values) % 1).any() and len(np.unique(values)) > 2


def _choose_swept(table: Table) -> str | None:
    """The count that an experiment went through, where the columns were left to be guessed."""
    few = table.guessed and len(table.columns) <= _MOST_COLUMNS
    columns = table.numeric(table.used_as(Use.COUNT) if few else ())
    return choose_swept(dict(sorted(columns.items(), key=lambda c: not hints.is_counted(c[0]))))


def _number_runs(count: Floats) -> Floats:
    """Each row's sweep; or its turn, where every count is measured twice or thrice in a row."""
    sweeps, repeats = number_sweeps(count), np.unique(count, return_counts=True)[1]
    in_turns = not sweeps.any() and len(repeats) > 2 and set(repeats) in ({2}, {3})
    return np.arange(len(count), dtype=float) % repeats[0] if in_turns else sweeps


def with_sweep_numbers(table: Table) -> Table:
    """A copy with the label `sweep`, which is 1 until the count starts again, then 2, and so on."""
    judged = guess_roles(table)
    swept = _choose_swept(judged)
    numbers = _number_runs(judged.numeric()[swept]) if swept else np.zeros(len(table))
    columns = table.columns | {SWEEP: pl.Series(numbers.astype(int) + 1).cast(pl.String)}
    return replace(table, columns=columns, roles=table.roles | {SWEEP: Role(Use.LABEL, rank=1)})


def has_unlike_sweeps(table: Table, ms: Floats) -> bool:
    """Whether the only count starts again, and takes clearly other times at like values."""
    swept = _choose_swept(table)
    others = (name for name in table.numeric(table.used_as(Use.COUNT)) if name != swept)
    if swept is None or not all(map(table.is_constant, others)):
        return False
    count = table.numeric()[swept]
    usable = (count > 0) & (ms > 0)
    sweeps, logs, ms = _number_runs(count)[usable], np.log(count[usable]), ms[usable]
    if len(np.unique(sweeps)) < 2:
        return False
    levels = np.unique(logs)
    levels = levels[np.diff(levels, prepend=-np.inf) > _LIKE_COUNTS]
    level = np.searchsorted(levels, logs, "right")
    medians = [
        {at: np.median(ms[own & (level == at)]) for at in set(level[own])}
        for own in (sweeps == sweep for sweep in np.unique(sweeps)[:_MOST_SWEEPS])
    ]
    for one, other in combinations(medians, 2):
        ratios = [np.log(one[at] / other[at]) for at in one.keys() & other.keys()]
        shared = len(ratios) >= max(2, min(len(one), len(other)) / 2)
        if shared and abs(np.median(ratios)) > np.log(_UNLIKE_RATIO):
            return True
    return False


def note_unlike_repeats(table: Table, ms: Floats) -> None:
    """Say so if the same counts were measured several times, and mostly with unlike results.

    In a short table each row is one measurement, and in a log each stretch of steady counts.
    """
    if (swept := _choose_swept(table)) is None:
        return
    rows = pl.DataFrame([thin(n) for n in table.numeric(table.used_as(Use.COUNT)).values()])
    rows = rows.select(mix=pl.struct(pl.all()), ms=thin(ms))
    visit = pl.col("mix").rle_id() if len(table) > MOST_SWEPT else pl.int_range(pl.len())
    visits = rows.group_by("mix", visit=visit).agg(pl.median("ms"), pl.len())
    spread = pl.quantile("ms", 0.75, "higher") / pl.quantile("ms", 0.25, "lower")
    ratio = visits.group_by("mix").agg(spread)["ms"].to_numpy()
    steady = len(table) <= MOST_SWEPT or (
        len(visits) <= MOST_SWEPT and not table.used_as(Use.STATE)
    )
    worst, remedy = np.median(ratio), "add a column that says which is which"
    unlike = steady and worst >= _UNLIKE_RATIO
    count = thin(table.numeric()[swept])
    for name in table.used_as(Use.IGNORED, Use.NOTE) if len(table) <= MOST_SWEPT else ():
        if name in table.columns and (table.is_text(name) or is_whole(table.numeric()[name])):
            times = _cross(table.text(name).fill_null("").rank("dense").to_numpy(), count, ms)
            # At light loads the overhead hides what differs.
            if (
                times is not None
                and (by := max(map(_ratio, (times, times[:, -2:])))) > _CLEAR_RATIO
            ):
                unlike, worst, remedy = True, by, f"use --by {as_argument(name)}"
                break
    if unlike:
        cause = f"Rows whose times differ by {worst:.1f} times at like counts are pooled."
        table.note("pooled", f"{cause} If they are not repeats of one test, {remedy}.")


def _may_be_set(name: str, values: Floats) -> bool:
    """Whether a column is a run's length or a parameter, and no index, share or statistic."""
    if hints.RUN_LENGTH.fullmatch(hints.words(name)):
        return True
    if is_whole(values):  # A size in bytes may be chosen, where a seed only numbers the runs.
        return hints.states_other_unit(name) and is_round(values)
    return not (hints.states_other_unit(name) or hints.has(name, hints.STATISTIC))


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
