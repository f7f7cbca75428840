"""Fills in the counts that a log writes only when they change."""

import numpy as np

from framecost.errors import listed
from framecost.readers.capture import Floats
from framecost.readers.columns.evidence import clearly_raises
from framecost.readers.columns.false_counts import MOSTLY_EMPTY
from framecost.readers.columns.shapes import SAMPLE_ROWS
from framecost.readers.table import SUMMARY_ROWS, Mask, Role, Table, Use
from framecost.regression.robust import median

_MOST_COUNTS = 50
"""More counts than this are assets, whose tables have rules of their own for empty cells."""
_FEWEST_DROPS, _LONGEST_DROP, _LEAST_DROPPED = 10, 10, 10
"""A count may truly fall to 0 a few times, for more rows than this, or from a few entities."""
_UNEXPLAINED_JUMP = 0.25
"""Of the time that a count adds while it is written."""
_STILL_PAID = 0.9
"""The share of a count's time that must remain while it is logged as 0."""


def hold_counts(table: Table, time: str) -> None:
    """Carry a mostly empty count forward, if the time in its empty rows follows its last value.

    It does not where an empty cell stands for 0. Counts that are sampled at even steps are left
    as they are, since their own rows are exact and the rows between are not.
    """
    names = [
        name
        for name, role in table.roles.items()
        if role.use is Use.COUNT or role.reason == MOSTLY_EMPTY
    ]
    if len(table) <= SUMMARY_ROWS or len(names) > _MOST_COUNTS:
        return
    columns = table.numeric(name for name in names if name not in table.faults)
    gaps = {name: np.isnan(values) for name, values in columns.items() if np.isnan(values.sum())}
    sparse = [name for name, empty in gaps.items() if _is_written_now_and_then(empty)]
    filled = columns | {name: _fill_forward(columns[name]) for name in gaps if sparse}
    held = []
    for name in sparse:
        rows = np.flatnonzero(gaps[name] & ~np.isnan(filled[name]) & (table.ms(time) > 0))
        others = [np.nan_to_num(values[rows]) for n, values in filled.items() if n != name]
        if clearly_raises(table.ms(time)[rows], filled[name][rows], others):
            held.append(name)
    if held:
        table.columns = table.columns | {name: filled[name] for name in held}
        table.assign(held, Role(Use.COUNT))
        cause = f"Empty cells of {listed(held)} are taken to repeat the value above"
        table.note("guessed-count", f"{cause}, since the time follows that value.", *held)
    _fill_absences(table, time, {name: filled[name] for name in columns})


def _fill_absences(table: Table, time: str, columns: dict[str, Floats]) -> None:
    """Read empty cells as 0, where a count is written only in long spells and the time agrees."""
    for name in [name for name in columns if table.roles[name].reason == MOSTLY_EMPTY]:
        values, ms = np.asarray(table.columns[name]), table.ms(time)
        written, rows = ~np.isnan(values), ms > 0
        if written.sum() < SUMMARY_ROWS * np.count_nonzero(np.diff(written)):
            continue
        others = [np.nan_to_num(own[rows]) for other, own in columns.items() if other != name]
        zeroed = np.nan_to_num(values[rows])
        absent = _jumps_with_spells(ms[rows], zeroed, written[rows], others)
        if absent and clearly_raises(ms[rows], zeroed, others, by_steps=False):
            table.columns = table.columns | {name: np.nan_to_num(values)}
            table.assign([name], Role(Use.COUNT))
            cause = f"{name} is written only for some spells, and is taken to be 0 between them"
            table.note("guessed-count", f"{cause}, since the time then follows it.", name)


def _jumps_with_spells(ms: Floats, count: Floats, written: Mask, others: list[Floats]) -> bool:
    """Whether a count's time comes and goes with its spells, as it would not if only unlogged."""
    design = np.column_stack([count, written, np.ones(len(ms)), *others])
    coefs = np.linalg.lstsq(design, ms)[0]
    resid = ms - design[:, 2:] @ coefs[2:] - coefs[0] * count
    edges, near = np.flatnonzero(np.diff(written)) + 1, SUMMARY_ROWS // 2
    jumps = [median(resid[at : at + near]) - median(resid[max(at - near, 0) : at]) for at in edges]
    return bool(
        jumps and np.abs(jumps).mean() < _UNEXPLAINED_JUMP * coefs[0] * count[written].mean()
    )


def fill_dropouts(table: Table, time: str) -> None:
    """Carry a count over its brief drops to 0, if the time goes on following the value before."""
    names = table.used_as(Use.COUNT)
    if len(table) <= SUMMARY_ROWS or len(names) > _MOST_COUNTS:
        return
    columns = table.numeric(name for name in names if name not in table.faults)
    filled = {}
    for name, values in columns.items():
        if _drops_out(np.asarray(values[:SAMPLE_ROWS], float), table, time):
            held = _fill_forward(np.where(values == 0, np.nan, values))
            filled[name] = np.where(values == 0, np.nan_to_num(held), values)
    if filled:
        table.columns = table.columns | filled
        cause = f"Brief drops of {listed(filled)} to 0 do not show in the time"
        taken = "so they are taken as missed readings, and repeat the value before."
        table.note("guessed-count", f"{cause}, {taken}", *filled)


def _drops_out(values: Floats, table: Table, time: str) -> bool:
    zero = values == 0
    drops = np.flatnonzero(zero[1:] & ~zero[:-1])
    if len(drops) < _FEWEST_DROPS or zero.sum() > _LONGEST_DROP * len(drops):
        return False
    if not np.median(values[drops]) >= _LEAST_DROPPED:
        return False
    ms, held = table.ms(time)[: len(values)], _fill_forward(np.where(zero, np.nan, values))
    usable = (ms > 0) & np.isfinite(ms + held + values)
    read, missed = usable & ~zero, usable & zero
    if not (missed.any() and clearly_raises(ms[read], values[read], [])):
        return False
    slope, overhead = np.polyfit(values[read], ms[read], 1)
    work = slope * held[missed]
    return bool(np.median((ms[missed] - overhead) / work) > _STILL_PAID)


def _is_written_now_and_then(empty: Mask) -> bool:
    steps = np.diff(np.flatnonzero(~empty))
    in_spells = len(steps) > SUMMARY_ROWS * np.count_nonzero(steps > 1)
    return bool(
        2 < len(steps) < len(empty) / 2 and steps.std() > steps.mean() / 2 and not in_spells
    )


def _fill_forward(values: Floats) -> Floats:
    return values[np.maximum.accumulate(np.where(np.isnan(values), 0, np.arange(len(values))))]
