"""Tests the columns that may be counts against the frame time, so that values outrank names.

A count is a cause of the time. A timer, a rate or a share of the budget is an effect of it, and
shows that by following the time's jitter from row to row. Whatever a name only makes doubtful
is a count if it explains the time.
"""

import re

import msgspec
import numpy as np
import polars as pl

from framecost.readers.capture import Floats
from framecost.readers.columns import hints
from framecost.readers.columns.nanoseconds import find_sparse_timers
from framecost.readers.columns.shapes import (
    MOST_SWEPT,
    SAMPLE_ROWS,
    is_rising,
    is_round,
    is_whole,
    thin,
)
from framecost.readers.table import MS_IN, SUMMARY_ROWS, Mask, Role, Table, Use, ignored

_BLOCKS, _BLOCK_ROWS = 200, 16
"""The sample: evenly spread blocks of adjacent rows, which show both jitter and slow change."""
_MOST_CONTROLS = 20
"""The other counts that each regression allows for: those most correlated with the time."""
_CLEAR_T = 5.0
"""The t statistic of a clear effect. It is high since rows are seldom independent."""
_LEAST_SHARE = 0.01
"""Of the typical time: the least standard deviation that a column must account for."""
_UNRELATED, _FOLLOWS = 0.1, 0.5
"""Row-to-row changes are unrelated to the time's below the first correlation, and follow them from
the second."""
_WHITE = -0.25
"""Changes of pure jitter have an autocorrelation of -0.5, and those of a population 0 or more."""
_IDLE_SHARE = 0.25
"""Of the typical time. No entity saves so much, even by hiding others."""
_UNLIKE = 1.25
"""A ratio of two runs' costs."""
_LIKE_TIME = 2.0
_FEW_VALUES = 8
"""A column that is named as a setting, and has no more values than this, is one."""


class _Slope(msgspec.Struct, frozen=True):
    """A simple regression of one residual on another."""

    slope: float
    r: float
    t: float


class _Sample(msgspec.Struct, frozen=True):
    """The time and the whole-numbered columns that change, on the sampled rows."""

    ms: Floats
    columns: dict[str, Floats]
    adjacent: Mask
    """For each row but the first, whether it follows the one before it in the file."""
    is_log: bool
    """The rows are numbered or have a clock."""

    @property
    def is_long(self) -> bool:
        return len(self.ms) > SUMMARY_ROWS

    def changes(self, values: Floats) -> Floats:
        return np.diff(values, axis=0)[self.adjacent]

    def block_means(self, values: Floats) -> Floats:
        width = max(1, len(values) // _BLOCKS)
        blocks = values[: len(values) // width * width].reshape(-1, width, *values.shape[1:])
        return np.asarray(blocks.mean(axis=1))

    def controls(self, names: list[str]) -> Floats:
        """A column for each of those counts that are most correlated with the time."""
        if len(names) > _MOST_CONTROLS:
            names = sorted(names, key=lambda n: -abs(_regress(self.ms, self.columns[n]).r))
        chosen = [self.columns[name] for name in names[:_MOST_CONTROLS]]
        return np.column_stack([np.ones(len(self.ms)), *chosen])


def weigh_columns(table: Table, time: str, ms: Floats, unit: str, among: list[str]) -> None:
    """Revise the roles of the columns `among`, by the frame time `ms` that was logged in `unit`."""
    among = [name for name in among if name != time and not re.fullmatch(r"[xX]\d+", name)]
    find_sparse_timers(table, among if unit == "ns" else [], ms)
    doubted = [name for name in among if table.roles[name].tentative]
    unsure = [n for n in among if table.roles[n].use is Use.COUNT and not hints.is_counted(n)]
    is_log = bool(table.used_as(Use.FRAME_NUMBER, Use.CLOCK))
    _drop_tallies(table, among if len(table) > SUMMARY_ROWS else [], ms)
    _promote_load(table, among, ms)
    unsure = [name for name in unsure if table.roles[name].use is Use.COUNT]
    if not (doubted or unsure) and (is_log or len(table.used_as(Use.COUNT)) < 2):
        return
    candidates = [name for name in table.used_as(Use.COUNT) if name != time] + doubted
    sample = _take_sample(table, ms, candidates, is_log=is_log)

    def counts() -> list[str]:
        return [name for name in sample.columns if table.roles[name].use is Use.COUNT]

    known = counts()
    promoted = [n for n in doubted if n in sample.columns and _is_count(sample, table, n, known)]
    table.assign(promoted, Role(Use.COUNT))
    unsure = [name for name in (*unsure, *promoted) if name in sample.columns]
    _find_flags(sample, table, unsure, counts())
    _drop_clocks(sample, table, unsure, counts())
    _drop_like_time(sample, table, time, [name for name in unsure if name in counts()], counts())
    rates = [name for name in counts() if name in among and _counts_frames(sample, name)]
    table.assign(rates, ignored("falls in step with the time, as a number of frames does"))
    _drop_effects(sample, table, unsure, counts(), unit)
    if not sample.is_log:
        _drop_outcomes(sample, table, among, counts(), rates=unit == "fps" != hints.unit_in(time))
    for name in set(promoted).intersection(counts()):
        cause = f"{name} is not named as a count, but is fitted as one since it explains the time."
        table.note("guessed-count", f"{cause} If it is none, name the counts with --count.", name)
    for name in table.used_as(Use.LABEL):
        if name in sample.columns and _is_idle_flicker(sample, name, counts()):
            table.roles[name] = Role(Use.NOTE)


def _drop_tallies(table: Table, among: list[str], ms: Floats) -> None:
    """Leave out the counts of events since the start, such as `collision_count`.

    They never fall, and rise by uneven steps on most rows. A population that is spawned so is told
    by its name; or, where no other count changes, by a time that rises with it.
    """
    counts = [name for name in table.used_as(Use.COUNT) if name in among]
    for name, values in table.numeric(counts if len(counts) <= _MOST_CONTROLS else ()).items():
        steps = np.diff(values[:SAMPLE_ROWS])
        rises = steps[steps > 0]
        if 2 * len(rises) < len(steps) or not is_rising(values) or hints.has(name, hints.ENTITY):
            continue
        if is_round(values) or np.quantile(rises, 0.9) < 1.5 * np.quantile(rises, 0.1):
            continue
        others = [n for n in counts if n != name and not table.is_constant(n)]
        level, times = thin(values), thin(ms)
        followed = _regress(_ranks(np.nan_to_num(times)), _ranks(np.nan_to_num(level))).r > _FOLLOWS
        named = hints.has(name, hints.TALLY) or any(hints.has(n, hints.ENTITY) for n in others)
        if named or not (others or followed):
            table.roles[name] = ignored("never falls, as a running total", tentative=True)


def _promote_load(table: Table, among: list[str], ms: Floats) -> None:
    """Fit a load such as triangles, if no count is of entities and the counts explain far less."""
    loads = [name for name in table.used_as(Use.LOAD) if name in among]
    counts = table.used_as(Use.COUNT)
    if not loads or len(table) > MOST_SWEPT or any(hints.has(n, hints.ENTITY) for n in counts):
        return
    sample = _take_sample(table, ms, [*counts, *loads], is_log=False)
    controls = sample.controls([name for name in counts if name in sample.columns])
    if not (loads := [name for name in loads if name in sample.columns]):
        return
    slopes = {name: _regress(sample.ms, sample.columns[name], controls) for name in loads}
    best = max(loads, key=lambda name: slopes[name].t)
    own, theirs = (_residuals(x, sample.ms).var() for x in (sample.columns[best], controls))
    if slopes[best].t > _CLEAR_T and own < theirs:
        table.roles[best] = Role(Use.COUNT)
        cause = f"{best} is fitted as a count, since it explains the time better than the counts."
        table.note("guessed-count", f"{cause} To leave it out, name them with --count.", best)


def _take_sample(table: Table, ms: Floats, names: list[str], *, is_log: bool) -> _Sample:
    rows = np.arange(min(len(ms), _BLOCKS * _BLOCK_ROWS))
    if len(rows) < len(ms):
        starts = np.linspace(0, len(ms) - _BLOCK_ROWS, _BLOCKS).astype(int)
        rows = np.add.outer(starts, rows[:_BLOCK_ROWS]).ravel()
    rows = rows[ms[rows] > 0]
    columns = {}
    for name, column in table.numeric(names if len(rows) > 2 else ()).items():
        values = np.asarray(column[rows], float)
        if 0 <= np.fmin.reduce(values) < np.fmax.reduce(values):
            gaps = np.isnan(values)
            columns[name] = np.where(gaps, np.nanmedian(values), values) if gaps.any() else values
    return _Sample(ms[rows], columns, np.diff(rows) == 1, is_log)


def _residuals(controls: Floats, *columns: Floats) -> Floats:
    """A row for each column: what its regression on the controls and a constant leaves."""
    design, targets = np.column_stack([np.ones(len(controls)), controls]), np.column_stack(columns)
    design = design / np.maximum(np.abs(design).max(axis=0, initial=0), 1e-300)
    left = targets - design @ np.linalg.lstsq(design, targets, rcond=None)[0]
    left[:, np.linalg.norm(left, axis=0) <= 1e-9 * np.linalg.norm(targets, axis=0)] = 0
    return np.asarray(left.T)


def _regress(y: Floats, x: Floats, controls: Floats | None = None) -> _Slope:
    """The slope of y on x, and their correlation, both given the controls."""
    if (df_resid := len(y) - 1 - (1 if controls is None else controls.shape[1])) < 1:
        return _Slope(0, 0, 0)
    y, x = (y - y.mean(), x - x.mean()) if controls is None else _residuals(controls, y, x)
    if not (x.any() and y.any()):
        return _Slope(0, 0, 0)
    r = float(x @ y / np.linalg.norm(x) / np.linalg.norm(y))
    return _Slope(float(x @ y / (x @ x)), r, r * (df_resid / max(1 - r * r, 1e-12)) ** 0.5)


def _explains_time(sample: _Sample, name: str, others: list[str], *, by_steps: bool) -> bool:
    """Whether more of a column clearly takes more time, beyond what the other counts explain.

    `by_steps` asks that the time changes when the column does, which mere drift would not do.
    """
    values = sample.columns[name]
    series = [sample.block_means(each) for each in (sample.ms, values, sample.controls(others))]
    found = _regress(*(np.diff(each, axis=0) if by_steps else each for each in series))
    return found.t > _CLEAR_T and found.slope * values.std() > _LEAST_SHARE * np.median(sample.ms)


def clearly_raises(
    ms: Floats, count: Floats, others: list[Floats], *, by_steps: bool = True
) -> bool:
    """Whether the time goes up and down with a count, beyond what the other counts explain."""
    columns = {str(place): values for place, values in enumerate([count, *others])}
    sample = _Sample(ms, columns, np.ones(len(ms), bool)[1:], is_log=True)
    return sample.is_long and _explains_time(sample, "0", list(columns)[1:], by_steps=by_steps)


def _jitters(sample: _Sample, name: str) -> bool:
    """Whether a column turns back at once after many of its changes, as a measurement does."""
    changes = sample.changes(sample.columns[name])
    return bool(4 * np.count_nonzero(changes[1:] * changes[:-1] < 0) > np.count_nonzero(changes))


def _changes_often(sample: _Sample, name: str) -> bool:
    return bool(2 * np.count_nonzero(sample.changes(sample.columns[name])) > sample.adjacent.sum())


def _is_count(sample: _Sample, table: Table, name: str, counts: list[str]) -> bool:
    """Whether a column with a doubtful name behaves like a count, and explains the time."""
    values = sample.columns[name]
    swept = is_round(values)
    whole = is_whole(values) or (hints.has(name, hints.MEAN) and hints.is_countable(name))
    if not whole or (is_rising(values) and not swept):
        return False
    setting = table.roles[name].use is Use.LABEL and len(np.unique(values)) <= _FEW_VALUES
    if setting and (counts or not swept):
        return False
    # In a log too, `iterations` in round steps is no index. Ranks are safe from its stalls.
    stepped = swept and hints.RUN_LENGTH.fullmatch(hints.words(name))
    if not counts and (stepped or not sample.is_long):
        follows = _regress(_ranks(sample.ms), _ranks(values)).r > 0.8
        if follows or not sample.is_long:
            return swept and follows
    # Where rows are in no order, every count jitters.
    shuffled = bool(counts) and all(_jitters(sample, count) for count in counts)
    role, plural = table.roles[name], hints.is_countable(name)
    in_play = role.reason == hints.PLAY
    if sample.is_long and _jitters(sample, name) and not (shuffled or (in_play and plural)):
        return False
    if role.use is Use.LABEL and plural and sample.is_log and sample.is_long:
        return True  # No number of threads wanders through many values, as `workers` in a game do.
    # A sensor follows the machine's drift, so only its steps can speak for it.
    scales = {sample.is_long} | ({False} if in_play or role.use is Use.LABEL else set())
    return any(_explains_time(sample, name, counts, by_steps=each) for each in scales)


def _find_flags(sample: _Sample, table: Table, unsure: list[str], counts: list[str]) -> None:
    """A column of 0 and 1 is a state if it saves much time, and a label if it scales whole runs."""
    flags = [n for n in unsure if sample.columns[n].max() == 1 and not hints.is_countable(n)]
    numbers = table.numeric(table.used_as(Use.FRAME_NUMBER)[:1])
    for name in flags if sample.is_long and 1 < len(counts) <= _MOST_CONTROLS else ():
        changes = np.flatnonzero(np.diff(table.numeric()[name]))
        controls = sample.controls([other for other in counts if other != name])
        saved_ms = -_regress(sample.ms, sample.columns[name], controls).slope
        marks_runs = any((own[changes + 1] < own[changes]).all() for own in numbers.values())
        if marks_runs and _scales_costs(sample, name, controls):
            table.roles[name] = Role(Use.LABEL)
        elif saved_ms > _IDLE_SHARE * np.median(sample.ms) and not _jitters(sample, name):
            table.roles[name] = Role(Use.STATE)


def _scales_costs(sample: _Sample, flag: str, controls: Floats) -> bool:
    """Whether the other counts cost clearly more or less under a flag, where a boss only adds."""
    on = sample.columns[flag] > 0
    work = controls @ np.linalg.lstsq(controls[~on], sample.ms[~on])[0]
    found = _regress(sample.ms[on], work[on])
    return found.t > _CLEAR_T and not 1 / _UNLIKE < found.slope < _UNLIKE


def _drop_like_time(
    sample: _Sample, table: Table, time: str, unsure: list[str], counts: list[str]
) -> None:
    """In a sweep, a column whose numbers are near the time's own is another method's result."""
    times = None if sample.is_long else table.numeric().get(time)
    if times is None or not np.nanmax(times) > _LIKE_TIME**3 * np.nanmin(times) > 0:
        return
    ratios = {name: table.numeric()[name] / times for name in unsure}
    alike = [
        n for n, own in ratios.items() if 1 / _LIKE_TIME <= own.min() <= own.max() <= _LIKE_TIME
    ]
    if len(alike) < len(counts):
        table.assign(alike, ignored(f"seems to be another result like {time}"))


def _drop_clocks(sample: _Sample, table: Table, unsure: list[str], counts: list[str]) -> None:
    """A column that rises all the time, and is not named as things, must explain the time."""
    for name in unsure if sample.is_long and len(counts) > 1 else ():
        values = sample.columns[name]
        if not is_rising(values) or is_round(values) or len(np.unique(values)) <= SUMMARY_ROWS:
            continue
        if values[-len(values) // 4] == values[-1]:  # A clock does not stop.
            continue
        others = [n for n in counts if n != name]
        if _is_running_total(sample, name, others):
            table.roles[name] = ignored("adds up, as a running total does", tentative=True)
            counts.remove(name)
        elif hints.is_countable(name):
            continue
        elif _explains_time(sample, name, others, by_steps=False):
            cause = f"{name} only rises, as a clock does. The time rises with it, so it is fitted."
            table.note("guessed-count", f"{cause} If it is no count, use --count.", name)
        else:
            table.roles[name] = ignored("only rises, as a clock does", tentative=True)
            counts.remove(name)


def _is_running_total(sample: _Sample, name: str, counts: list[str]) -> bool:
    """Whether a column never falls, and rises on each row by as much as another count is high."""
    if (rises := sample.changes(sample.columns[name])).min() < 0:
        return False
    levels = (sample.columns[count][1:][sample.adjacent] for count in counts[:_MOST_CONTROLS])
    return any(_regress(*map(sample.block_means, (rises, each))).r > 0.9 for each in levels)


def _counts_frames(sample: _Sample, name: str) -> bool:
    """Whether a column times the frame time is constant: it counts the frames of a fixed span."""
    if (values := sample.columns[name]).min() == 0:
        return False
    return np.log(values * sample.ms).std() < 0.1 * np.log(sample.ms).std() and not is_round(values)


def _drop_effects(
    sample: _Sample, table: Table, unsure: list[str], counts: list[str], unit: str
) -> None:
    """Take timers, rates and other effects of the time out of the counts."""
    restless = {n for n in unsure if _jitters(sample, n) or _changes_often(sample, n)}
    if not sample.is_long:  # A few values that recur were set.
        restless = {n for n in restless if 3 * len(np.unique(sample.columns[n])) > len(sample.ms)}
    steady = sample.controls([name for name in counts if name not in restless])
    countable = list(filter(hints.is_countable, counts))[: _MOST_CONTROLS + 1]
    changes = sample.changes(np.log(sample.ms))
    for name in [name for name in counts if name in restless]:
        # A quick test first, which nearly all the counts of a wide capture end at.
        unrelated = abs(_regress(changes, sample.changes(sample.columns[name])).r) < _UNRELATED
        if unrelated and unit not in ("ns", "us"):
            continue
        others = [other for other in countable if other != name and other in counts]
        controls = steady if steady.shape[1] > 1 else sample.controls(others[:_MOST_CONTROLS])
        spare = len(counts) > 1 or not name.isdigit()  # A log with no header keeps its last count.
        if spare and (timer_unit := _find_timer_unit(sample, name, controls, unit)):
            table.roles[name] = Role(Use.PART, timer_unit, "follows the time's jitter, as a timer")
        elif _is_effect(sample, name, controls):
            table.roles[name] = ignored("follows the time, as its effect", tentative=True)
        else:
            continue
        counts.remove(name)


def _find_timer_unit(sample: _Sample, name: str, controls: Floats, unit: str) -> str | None:
    """The unit in which a column is a timer: it jitters in most rows, and fits within the frame."""
    values = sample.columns[name]
    if not (sample.is_long and _changes_often(sample, name) and np.median(values) > 100):
        return None
    for own in sorted(("ns", "us"), key=lambda each: each != unit):
        ms = values * MS_IN[own]
        low, high = np.quantile(ms / sample.ms, (0.5, 0.95))
        if low < 0.001 or high > 1.05 or not _is_white(sample, ms, controls):
            continue
        found = _regress(sample.changes(sample.ms), sample.changes(ms), sample.changes(controls))
        # Thousands of things may jitter too, but seldom cost just one unit of time each.
        adds_up = found.t > _CLEAR_T and (0.7 < found.slope < 1.5 or (own == "ns" and low > 0.01))
        if adds_up or (own == unit and (own == "ns" or not hints.is_countable(name))):
            return own
    return None


def _is_white(sample: _Sample, values: Floats, controls: Floats) -> bool:
    [jitter] = _residuals(sample.changes(controls), sample.changes(values))
    return _regress(jitter[1:], jitter[:-1]).r < _WHITE


def _is_effect(sample: _Sample, name: str, controls: Floats) -> bool:
    """Whether a column is a function of the time: it follows its jitter, and no count adds to that.

    On logarithms, where a copy in another unit has a slope of 1, and a rate one of -1.
    """
    values, log_ms = sample.columns[name], np.log(sample.ms)
    logs, log_controls = np.log(values + (values.min() == 0)), np.log1p(controls)
    found = _regress(sample.changes(logs), sample.changes(log_ms), sample.changes(log_controls))
    if abs(found.r) < _FOLLOWS or abs(found.t) < _CLEAR_T:
        return False
    if sample.is_long and not _is_white(sample, logs, log_controls):
        return False
    if found.r < 0:
        return -1.5 < found.slope < -0.5
    is_copy = 0.9 < found.slope < 1.1
    [unexplained] = _residuals(log_controls, log_ms)
    if unexplained.var() > 0.8 * log_ms.var():  # No other count can bear witness.
        return is_copy and found.r > 0.9 and (sample.is_log or log_ms.std() < 0.25)
    by_time, by_both = (
        _residuals(np.column_stack(given), logs).var()
        for given in ([log_ms], [log_ms, log_controls])
    )
    return by_time - by_both < 0.02 * logs.var() and (is_copy or not hints.is_countable(name))


def _drop_outcomes(
    sample: _Sample, table: Table, among: list[str], counts: list[str], *, rates: bool
) -> None:
    """In a sweep of a count, other numbers that move with it were measured, not set.

    With `rates`, the time is an unlabelled frame rate, and such numbers are other methods' rates.
    """
    columns = sample.columns
    chosen = {name for name in counts if is_round(columns[name])}
    named = set() if sample.is_long else set(filter(hints.is_counted, counts))
    leading = chosen | named
    swept = [name for name in counts if name in leading and is_whole(columns[name])]
    ranks = {name: _ranks(columns[name]) for name in swept[:_MOST_CONTROLS]}
    entities = [name for name in ranks if name in chosen and hints.ends_in(name, hints.ENTITY)]
    outputs: dict[str, float] = {}
    set_counts = [name for name in ranks if name in chosen and not hints.has(name, hints.STATISTIC)]
    for name in set(counts).intersection(among) - set(set_counts) if ranks else ():
        whole, own = is_whole(columns[name]), _ranks(columns[name])
        if set_counts and not sample.is_long and hints.has(name, hints.STATISTIC, hints.HITCH):
            table.roles[name] = ignored(
                f"seems to be measured at each {set_counts[0]}", tentative=True
            )
            continue
        if name in chosen:
            continue
        if whole and hints.is_counted(name):
            if not sample.is_long and not hints.ends_in(name, hints.ENTITY):
                outputs[name] = _measure_dependence(columns[name], [columns[c] for c in entities])
            continue
        if (
            whole
            and hints.is_countable(name)
            and any(_is_set_with(columns[name], columns[c]) for c in ranks)
        ):
            continue
        is_rate = rates and not hints.is_countable(name)
        for count in ranks:
            telling = count in chosen or not (whole and hints.is_countable(name))
            if telling and (is_rate or abs(_regress(own, ranks[count]).r) > 0.9):
                table.roles[name] = ignored(f"seems to be measured at each {count}", tentative=True)
                break
    # Beside one clear output, such as `collision_count`, looser ones are outputs too.
    if max(outputs.values(), default=0) > 0.9:
        reason = f"seems to be measured at each {entities[0]}"
        table.assign([n for n in outputs if outputs[n] > 0.3], ignored(reason, tentative=True))


def _measure_dependence(values: Floats, counts: list[Floats]) -> float:
    """The highest rank correlation with a count; 0 for a column that was set in step with one."""
    if any(_regress(values, count).r > 0.9999 for count in counts):
        return 0.0
    return max((_regress(_ranks(values), _ranks(count)).r for count in counts), default=0.0)


def _is_set_with(values: Floats, count: Floats) -> bool:
    """Whether a column is the same in each repeat of a count, and in proportion to it."""
    return len(np.unique(count)) < len(count) and bool(
        np.allclose(values * count.max(), count * values.max())
    )


def _ranks(values: Floats) -> Floats:
    return pl.Series(values).rank().to_numpy()


def _is_idle_flicker(sample: _Sample, name: str, counts: list[str]) -> bool:
    """Whether a would-be setting flickers within a log, and makes no difference to the time."""
    if not (sample.is_log and sample.is_long and _jitters(sample, name)):
        return False
    series = (sample.ms, sample.columns[name], sample.controls(counts))
    return abs(_regress(*map(sample.changes, series)).t) < _CLEAR_T
