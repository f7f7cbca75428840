"""Gives each column the role that its format left open, from its name and its values.

`guess_roles` first judges each column alone, and then runs a few steps that compare columns.
"""

import re
from collections.abc import Collection

import numpy as np
import polars as pl
from msgspec.structs import replace

from framecost import names
from framecost.config.reading import Reading
from framecost.readers.capture import Floats
from framecost.readers.columns import hints
from framecost.readers.columns.false_counts import (
    FEWEST_ASSETS,
    drop_false_counts,
    drop_powers,
    drop_quotients,
    holds_results,
    is_every_frame,
)
from framecost.readers.columns.label_roles import MOST_SWEEP_ROWS
from framecost.readers.columns.shapes import (
    MOST_SWEPT,
    SAMPLE_ROWS,
    comes_and_goes,
    counts_up_by_one,
    is_rising,
    is_round,
    is_whole,
    thin,
    typical,
)
from framecost.readers.table import MS_IN, SUMMARY_ROWS, TIMES, Role, Table, Use, ignored

_MOST_THREADS = 1024
"""No sweep of threads starts above this. An `Np` that does is a number of particles."""
_SUM_ERROR = 0.02
_MOST_RESOLUTIONS = 10
_LEAST_SCALE = 0.25
_YES_OR_NO = r"(?i)^(true|false|yes|no|pass(ed)?|fail(ed)?|ok|\W+)$"
_COMPARED = r"(?i)^\W*[\d.,]+ ?[x×%]\W*(slower|faster)"
_MIDDLE = r"\b(med(ian)?|(trim(med)?|geo(metric)?) ?(mean|avg)( \d+)?)\b"


def guess_roles(table: Table, times: Collection[str] = ()) -> Table:
    """A copy of the table in which every column has a role. The user named the `times`."""
    unknown = [name for name in table.columns if name not in table.roles]
    assets = _find_assets(table, unknown)
    guessed = tuple(name for name in unknown if name not in assets)
    table = replace(table, roles=dict(table.roles), guessed=guessed, findings=list(table.findings))
    for name in unknown:
        judge = _text_role if table.is_text(name) else _number_role
        table.roles[name] = Role(Use.COUNT) if name in assets else judge(table, name)
    named = {found for typed in times if (found := names.find(typed, table.roles))}
    others = [name for name in guessed if name not in named]
    _find_scores(table)
    _find_clocks(table)
    _find_total_time(table)
    _doubt_weights(table, others)
    _find_misnamed_methods(table, others)
    drop_false_counts(table, others, time_named=bool(named))
    _find_substitute_counts(table, others)
    drop_powers(table, others)
    drop_quotients(table, others)
    _drop_medians(table, others)
    return table


def mark_assets(table: Table, assets: Collection[str], reading: Reading) -> None:
    """Make a count of each column that a catalogue names, unless it numbers the frames."""
    taken = {*table.roles, *table.asked_for(reading, table.columns)}
    columns = table.numeric(name for name in table.columns if name not in taken)
    found = names.pair(assets, columns).values()
    # An asset may be called `Frame` or `Clock`, as the capture's own columns are.
    own = (Use.FRAME_NUMBER, Use.FRAME_TIME, Use.CLOCK)
    namesakes = {n for n in found if hints.role_by_name(n).use in own}
    namesakes = {n for n in namesakes if is_rising(columns[n]) or not is_whole(columns[n])}
    table.assign((name for name in found if name not in namesakes), Role(Use.COUNT))


def _find_assets(table: Table, among: list[str]) -> set[str]:
    """Where many columns come and go as assets do, each is a count, even `SM_Clock`."""
    known = len(table.used_as(Use.COUNT))
    columns = table.numeric(among if known + len(among) > FEWEST_ASSETS else ())
    sparse = {name for name, values in columns.items() if comes_and_goes(values)}
    assets = {name for name in sparse if hints.unit_in(name) in (None, "s")}
    return assets if known + sum(columns[n].any() for n in assets) >= FEWEST_ASSETS else set()


def _text_role(table: Table, name: str) -> Role:
    column, by_name = table.text(name), hints.role_by_name(name)
    example = column.drop_nulls().head(1).to_list() or [""]
    if re.match(r"\[?(\d{1,4}[-./]\d\d?[-./]\d{1,4}[T -])?\d\d?[:.]\d\d[:.]\d\d", example[0]):
        return Role(Use.CLOCK)
    if hints.has(name, hints.EVENT):
        return Role(Use.EVENT)
    if hints.has(name, hints.VARIANT, hints.STATE):
        return Role(Use.LABEL)
    # Whether a row met its budget follows from its time.
    if hints.has(name, hints.VERDICT) and column.head(SAMPLE_ROWS).str.contains(_YES_OR_NO).all():
        return Role(Use.NOTE)
    if column.head(SAMPLE_ROWS).str.contains(_COMPARED).any() and not hints.is_countable(name):
        return Role(Use.NOTE)
    unnamed = "unnamed" in hints.words(name)
    other = by_name.use in (Use.CLOCK, Use.IGNORED, Use.MEMORY, Use.FRAME_NUMBER)
    if (other or (hints.is_no_thing(name) and not hints.is_countable(name))) and not unnamed:
        return Role(Use.LABEL if _names_methods(column) else Use.NOTE)
    numeric = hints.is_countable(name) or by_name.use is Use.FRAME_TIME
    # A mere plural, such as `settings`, may as well head text that starts with a digit.
    sure = hints.is_counted(name) or by_name.use is Use.FRAME_TIME
    if numeric and column.str.contains(r"^\d" if sure else r"^[\d.,\s]+(\D{0,12})$").any():
        return by_name
    return Role(Use.EVENT if 2 * column.count() < len(column) else Use.LABEL)


def _names_methods(column: pl.Series) -> bool:
    """Whether a short column holds a few words, as a `version` of `seq` or `cuda` does."""
    if len(column) > MOST_SWEEP_ROWS or not 1 < column.n_unique() <= len(column) / 3:
        return False
    return column.null_count() == 0 and bool(column.str.contains(r"^[\pL_ +-]+$").all())


def _number_role(table: Table, name: str) -> Role:
    role, text = hints.role_by_name(name, table.units.get(name)), hints.words(name)
    values = np.asarray(table.columns[name])
    if np.isnan(values[:1]).all() and np.isnan(values).all() and name not in table.faults:
        return ignored("empty")
    if hints.SWITCH.search(text) and np.isin(values, (0, 1)).all():
        return Role(Use.LABEL)
    if hints.ends_in(name, hints.PAUSE) and _is_flag(name, values):
        return Role(Use.STATE) if len(values) > SUMMARY_ROWS else Role(Use.LABEL)
    if hints.is_parallelism(name) and is_whole(values) and np.nanmin(values) <= _MOST_THREADS:
        return Role(Use.LABEL, tentative=True)
    if role.use in (Use.FRAME_NUMBER, Use.WEIGHT):
        counting = is_rising(values) and is_whole(values)
        if hints.may_be_weight(name) and not (counting and "frame" in text):
            return Role(Use.WEIGHT)
        if is_whole(values):
            return Role(Use.FRAME_NUMBER)
        return Role(Use.FRAME_TIME) if text == "frame" else Role(Use.PART, rank=-1)
    # A fixed step that changes is the time that the steps took.
    stepping = role.use is Use.IGNORED and hints.has(name, hints.FIXED)
    if stepping and not (hints.has(name, hints.FRAME, hints.STATISTIC) or table.is_constant(name)):
        return Role(Use.PART, unit) if (unit := hints.unit_in(name)) in MS_IN else role
    if role.use is Use.CLOCK and len(values) > SUMMARY_ROWS and _falls_often(values):
        measured = hints.role_by_name(hints.without_clock(name), table.units.get(name))
        return measured if measured.use in TIMES else role  # As pygame's `clock.get_time` is.
    if role.use is Use.MEMORY and _is_running_total(text, values):
        return ignored("a running total of what was allocated, not memory in use")
    rendered = hints.has(name, hints.RENDER_SIZE) and len(values) > MOST_SWEEP_ROWS
    if rendered and len(np.unique(thin(values))) > _MOST_RESOLUTIONS:
        return Role(Use.SCALER)  # Nobody sets so many resolutions.
    if role.use is Use.SCALER and 0 < typical(values) < _LEAST_SCALE:
        return ignored("too small for a scale of the resolution")
    if role.use is not Use.COUNT:
        return role
    ordinal = text.endswith((" number", " no", " nr")) and not hints.has(name, hints.ENTITY)
    if ordinal and counts_up_by_one(values):
        return ignored("an index or id")
    if hints.has(name, hints.FRAME) and len(values) > SUMMARY_ROWS and counts_up_by_one(values):
        return Role(Use.FRAME_NUMBER)
    if text == "ticks" and is_rising(values):
        return Role(Use.CLOCK)
    if not hints.is_countable(name) or text.endswith(("workers", "cores")):
        if hints.ends_in(name, hints.VARIANT, hints.SETTING):
            return Role(Use.LABEL, tentative=True)
        if len(values) > 4 and is_rising(values):
            if values[0] > 1e9:  # A Unix time.
                return Role(Use.CLOCK)
            if name == "1" and len(values) > SUMMARY_ROWS and not is_whole(values):
                return Role(Use.CLOCK)
            if name == "1" and counts_up_by_one(values) and values[0] in (0, 1):
                return Role(Use.FRAME_NUMBER)
    return role


def _falls_often(values: Floats) -> bool:
    steps = np.diff(values[:SAMPLE_ROWS])
    return bool(np.count_nonzero(steps < 0) > max(np.count_nonzero(steps) / 4, SUMMARY_ROWS / 3))


def _runs_from_zero(table: Table, values: Floats) -> bool:
    """Whether a log's column climbs from nothing on nearly every row, while no kind is ramped."""
    climbs = len(table) > MOST_SWEPT and np.mean(np.diff(values[:SAMPLE_ROWS]) > 0) > 0.95
    counts = table.numeric(table.used_as(Use.COUNT) if climbs else ()).values()
    ramped = any(is_rising(own) and not counts_up_by_one(own) for own in counts)
    return bool(climbs and not ramped and np.fmin.reduce(values) < 0.01 * np.fmax.reduce(values))


def _is_flag(name: str, values: Floats) -> bool:
    return not hints.is_counted(name) and bool(np.isin(values, (0, 1)).all())


def _is_running_total(words: str, values: Floats) -> bool:
    """.NET's "total allocated" counts all there ever was, and Unity's what is in use now."""
    if "total" not in words or "alloc" not in words:
        return False
    steps = np.diff(values[values > 0])
    return bool(np.count_nonzero(steps) > SUMMARY_ROWS and steps.min() >= 0)


def unit_held(table: Table, name: str) -> str | None:
    """The unit of time that a column of text holds throughout. Operations a second are a rate."""
    if not (table.is_text(name) and table.is_constant(name)):
        return None
    return hints.unit_of_suffix(table.text(name)[0] or "")


def _find_scores(table: Table) -> None:
    """`score` or `median` is the time if `scoreUnit` or `unit` beside it holds a unit of time."""
    for name in table.guessed:
        stem = re.sub(r"(?i)[ _]?units?$", "", name)
        if not (stem != name or hints.is_unit_column(name)) or not (unit := unit_held(table, name)):
            continue
        if stem != name and stem in table.guessed:
            table.roles[stem] = Role(Use.FRAME_TIME, unit)
        elif hints.is_unit_column(name) and not table.used_as(*TIMES):
            for result in filter(hints.is_result, table.numeric(table.guessed)):
                role = hints.role_by_name(result, unit)
                table.roles[result] = role if role.use in TIMES else ignored("a statistic")


def _find_clocks(table: Table) -> None:
    """A column called `time` or `seconds` that only ever climbs is the clock."""
    numbered, long = bool(table.used_as(Use.FRAME_NUMBER)), len(table) > SUMMARY_ROWS
    for name, values in table.numeric(table.guessed).items():
        role = table.roles[name]
        timed = role.use in TIMES and role.unit != "fps" and not hints.has(name, hints.FRAME)
        if not timed or not is_rising(values):
            continue
        if others := len(table.used_as(*TIMES)) > 1:
            # In a sweep, times rise too. A clock stands first, or beside a frame's time.
            frames = filter(hints.is_per_frame, table.used_as(*TIMES))
            framed = any(hints.words(n) != "dt" or not table.is_constant(n) for n in frames)
            placed = (framed or name == table.guessed[0]) and not hints.has(name, hints.MEAN)
            clock = long or numbered or (role.unit in (None, "s") and placed)
        else:
            # The only time may just be rising with the count, and is then written after it.
            before = table.guessed[: table.guessed.index(name)]
            counts = table.numeric(n for n in table.used_as(Use.COUNT) if n in before)
            # Results may also be sorted by their time, as numbered frames are not.
            clock = long and not any(is_rising(own) or not numbered for own in counts.values())
            clock = clock and hints.words(name) != "ms"
        if clock and hints.may_be_clock(name):
            table.roles[name] = Role(Use.CLOCK, role.unit)
        elif long and others and "total" in hints.words(name):
            table.roles[name] = ignored("a running total")
        elif hints.words(name) != "ms" and _runs_from_zero(table, values):
            restarts = (np.diff(values) < 0).any()
            table.roles[name] = ignored("a stopwatch") if restarts else Role(Use.CLOCK, role.unit)


def _find_total_time(table: Table) -> None:
    """A bare `total` with fractions, which is never less than the timers beside it, is the time.

    So is a timer that is named as a total, and is the sum of all the others.
    """
    timers = table.numeric(n for n in table.used_as(Use.THREAD, Use.PART) if n in table.guessed)
    totals = [name for name in timers if "total" in hints.words(name).split()]
    if len(timers) > 2 and len(totals) == 1 and not table.used_as(Use.FRAME_TIME):
        all_ms, whole_ms = sum(map(thin, timers.values())), thin(timers[totals[0]])
        if np.allclose(all_ms - whole_ms, whole_ms, rtol=_SUM_ERROR):
            table.roles[totals[0]] = Role(Use.FRAME_TIME, table.roles[totals[0]].unit)
    for name, values in table.numeric(table.guessed if timers else ()).items():
        named = hints.words(name) in ("total", "sum") and not table.used_as(Use.FRAME_TIME)
        if named and not (is_whole(values) or any((values < own).any() for own in timers.values())):
            table.roles[name] = Role(Use.FRAME_TIME, table.roles[next(iter(timers))].unit)


def _doubt_weights(table: Table, among: list[str]) -> None:
    """A single frame is no mean of samples, so its `weights` or `samples` may be things."""
    weights = [n for n in table.used_as(Use.WEIGHT) if n in among and not table.is_constant(n)]
    for name in weights if weights and is_every_frame(table) else ():
        if hints.is_countable(name):
            table.roles[name] = Role(Use.COUNT)


def _find_misnamed_methods(table: Table, among: list[str]) -> None:
    """Among rival times, `low poly ms` is one more, since it sums up no other column."""
    times = [table.roles[name] for name in table.used_as(*TIMES)]
    if len(times) < 2 or len(set(times)) > 1 or not holds_results(table):
        return
    subjects = {name: " ".join(hints.subject(name).split()) for name in table.columns}
    for name in (
        n for n in among if hints.has(n, hints.STATISTIC) and not hints.has(n, hints.SPREAD)
    ):
        alone = list(subjects.values()).count(subjects[name]) == 1
        if alone and hints.role_by_name(subjects[name], table.units.get(name)) == times[0]:
            table.roles[name] = times[0]


def _find_substitute_counts(table: Table, among: list[str]) -> None:
    """Where there is no count, take the loads that vary, or else a size or a number of samples."""
    # A swept size is the count, unless one is named as such. What moves with it was measured.
    for place, (name, values) in enumerate(table.numeric(among).items()):
        leading = not (place or table.used_as(*TIMES)) and hints.words(name).endswith("size")
        if (leading or hints.is_problem_size(name)) and is_round(values):
            if all(
                map(
                    table.is_constant,
                    table.numeric(filter(hints.is_counted, table.used_as(Use.COUNT))),
                )
            ):
                table.roles[name] = Role(Use.COUNT)
            break
    if _is_ramp(table) and "1" in among:
        table.roles["1"] = Role(Use.COUNT)
        cause = "Column 1 counts up by one, and is fitted as a count since the time rises with it."
        table.note("guessed-count", f"{cause} If it numbers the frames, add a header.", "1")
    for use in (Use.LOAD, Use.LABEL, Use.WEIGHT):
        if table.used_as(Use.COUNT):
            return
        for name in table.numeric(name for name in among if table.roles[name].use is use):
            fits = use is Use.LOAD or hints.words(name).endswith(("size", "samples"))
            if fits and not table.is_constant(name):
                table.roles[name] = Role(Use.COUNT)


def _is_ramp(table: Table) -> bool:
    """Whether of two nameless columns, the first numbers the rows and the second doubles with it.

    A clock would too, but never falls.
    """
    if list(table.numeric()) != ["1", "2"] or table.roles["1"].use is not Use.FRAME_NUMBER:
        return False
    values = thin(table.numeric()["2"])
    fifths = np.array([np.median(part) for part in np.array_split(values, 5)])
    climbs = (np.diff(fifths) > 0).all() and fifths[-1] > 2 * fifths[0]
    return bool(climbs and not is_rising(values))


def _drop_medians(table: Table, among: list[str]) -> None:
    """Of a timer's mean and its median or trimmed mean, keep the first: only means add up."""
    timers = {hints.words(name): name for name in table.used_as(Use.THREAD, Use.PART)}
    for text, name in timers.items():
        twins = (re.sub(_MIDDLE, word, text) for word in ("mean", "avg", "average", ""))
        mean = next(filter(None, (timers.get(" ".join(twin.split())) for twin in twins)), name)
        if mean != name and name in among:
            table.roles[name] = ignored(f"another average of what {mean} times")
