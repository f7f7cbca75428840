"""Gives each column the role that its format left open, from its name and its values.

`guess_roles` first judges each column alone, and then runs a few steps that compare columns.
"""

import re
from collections.abc import Collection
from itertools import permutations

import numpy as np
import polars as pl
from msgspec.structs import replace

from framecost import names
from framecost.config.reading import Reading
from framecost.readers.capture import Floats
from framecost.readers.columns import hints
from framecost.readers.columns.shapes import (
    MOST_SWEPT,
    SAMPLE_ROWS,
    comes_and_goes,
    counts_up_by_one,
    is_restless,
    is_rising,
    is_round,
    is_whole,
    thin,
    typical,
)
from framecost.readers.table import MS_IN, SUMMARY_ROWS, TIMES, Column, Role, Table, Use, ignored

DERIVED = "a ratio of other columns"
MOSTLY_EMPTY = "empty in most rows"
_MOST_SETTINGS = 20
"""A column of numbers with more values than this is a measurement, and no label."""
_MOST_SWEEP_ROWS = 1000
_MOST_THREADS = 1024
"""No sweep of threads starts above this. An `Np` that does is a number of particles."""
_LEAST_SCALE = 0.25
_YES_OR_NO = r"(?i)^(true|false|yes|no|pass(ed)?|fail(ed)?|ok|\W+)$"
_MIDDLE = r"\b(med(ian)?|(trim(med)?|geo(metric)?) ?(mean|avg)( \d+)?)\b"
_SHORTEST_STATE = 10
"""The mean number of rows for which a value must last to be a state of the run, such as a map."""
_FEWEST_ASSETS = 20
"""With this many counts that are 0 in most rows, a table is one of assets."""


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
    _drop_false_counts(table, others, time_named=bool(named))
    _find_substitute_counts(table, others)
    _drop_powers(table, others)
    _drop_quotients(table, others)
    _drop_medians(table, others)
    return table


def holds_results(table: Table) -> bool:
    """Whether a table is short and has no frame numbers or clock, as an experiment's results."""
    return len(table) <= MOST_SWEPT and not table.used_as(Use.FRAME_NUMBER, Use.CLOCK)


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
    columns = table.numeric(among if known + len(among) > _FEWEST_ASSETS else ())
    sparse = {name for name, values in columns.items() if comes_and_goes(values)}
    assets = {name for name in sparse if hints.unit_in(name) in (None, "s")}
    return assets if known + sum(columns[n].any() for n in assets) >= _FEWEST_ASSETS else set()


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
    if len(column) > _MOST_SWEEP_ROWS or not 1 < column.n_unique() <= len(column) / 3:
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
    if role.use is Use.MEMORY and _is_running_total(text, values):
        return ignored("a running total of what was allocated, not memory in use")
    if role.use is Use.SCALER and 0 < typical(values) < _LEAST_SCALE:
        return ignored("too small for a scale of the resolution")
    if role.use is not Use.COUNT:
        return role
    ordinal = text.endswith((" number", " no", " nr")) and not hints.has(name, hints.ENTITY)
    if ordinal and counts_up_by_one(values):
        return ignored("an index or id")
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


def _find_total_time(table: Table) -> None:
    """A bare `total` with fractions, which is never less than the timers beside it, is the time."""
    timers = table.numeric(n for n in table.used_as(Use.THREAD, Use.PART) if n in table.guessed)
    for name, values in table.numeric(table.guessed if timers else ()).items():
        named = hints.words(name) in ("total", "sum") and not table.used_as(Use.FRAME_TIME)
        if named and not (is_whole(values) or any((values < own).any() for own in timers.values())):
            table.roles[name] = Role(Use.FRAME_TIME, table.roles[next(iter(timers))].unit)


def _is_every_frame(table: Table) -> bool:
    """Whether a table is a log with a row for each numbered frame."""
    numbers = table.numeric(table.used_as(Use.FRAME_NUMBER) if len(table) > MOST_SWEPT else ())
    return any(hints.has(n, hints.FRAME) and counts_up_by_one(own) for n, own in numbers.items())


def _doubt_weights(table: Table, among: list[str]) -> None:
    """A single frame is no mean of samples, so its `weights` or `samples` may be things."""
    weights = [n for n in table.used_as(Use.WEIGHT) if n in among and not table.is_constant(n)]
    for name in weights if weights and _is_every_frame(table) else ():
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


def _drop_false_counts(table: Table, among: list[str], *, time_named: bool) -> None:
    """Give another role to each would-be count whose values are not those of a count."""
    roles = table.roles
    counts = [name for name in among if roles[name].use is Use.COUNT]
    plain = dict.fromkeys(filter(hints.is_countable, counts))
    # Neither a log nor a table of many assets has each mix with a setting both on and off.
    swept = not table.used_as(Use.FRAME_NUMBER, Use.CLOCK)
    swept = swept and len(table.used_as(Use.COUNT)) < _FEWEST_ASSETS
    entities = [n for n in table.numeric(plain if swept else ()) if hints.has(n, hints.ENTITY)]
    entities = [n for n in entities if not table.is_constant(n)]
    # Among fractional measurements, a mere plural such as `buffers` is one more.
    fractional = [name for name, values in table.numeric(counts).items() if not is_whole(values)]
    if len(table) > SUMMARY_ROWS and 2 * len(plain.keys() & fractional) < len(fractional):
        plain = {n: None for n in plain if n not in fractional or hints.is_counted(n)}
    for name in fractional:
        if not hints.is_counted(name) and typical(table.numeric()[name]) < 1:
            plain.pop(name, None)
        # Beside whole counts, fractions that jitter from frame to frame are a system's time.
        whole = any(hints.is_counted(n) and n not in fractional for n in counts)
        if whole and _is_every_frame(table) and is_restless(table.numeric()[name]):
            plain.pop(name, None)
    for name, values in table.numeric(counts).items():
        if len(counts) > 1 and 2 * np.count_nonzero(np.isnan(values)) > len(values):
            roles[name] = ignored(MOSTLY_EMPTY)
        elif hints.has(name, hints.INTENDED) and _has_actual(table, name, plain):
            roles[name] = ignored("the count that was aimed at")
        elif hints.has(name, hints.STATISTIC, hints.MEAN) and _is_statistic(table, name):
            roles[name] = ignored("a statistic of other columns")
        elif not swept and (own := _find_summed_up(name, counts)):
            roles[name] = ignored(f"a statistic of {own}")
        elif _is_run_length(table, name):
            framed = any(map(hints.is_per_frame, table.used_as(*TIMES)))
            roles[name] = ignored("the length of each run", tentative=framed)
        elif entities and name in plain and name not in entities and hints.has(name, hints.MEAN):
            roles[name] = ignored(f"seems to be measured at each {entities[0]}")
        elif name in plain or (time_named and len(counts) == 1) or re.fullmatch(r"[xX]\d+", name):
            continue
        elif name.lower() in "xyz" and {"x", "y"} <= {other.lower() for other in counts}:
            roles[name] = ignored("a position")
        elif not is_whole(values) or np.fmin.reduce(values) < 0:
            roles[name] = ignored("fractional or negative, so no count")
        elif len(counts) > 1 and len(values) > SUMMARY_ROWS and counts_up_by_one(values):
            roles[name] = Role(Use.FRAME_NUMBER)
        elif plain and len(values) > 4 and values[0] in (0, 1) and counts_up_by_one(values):
            roles[name] = ignored("an index or id")
        elif plain and swept and _is_switch(values, table.columns[next(iter(plain))]):
            roles[name] = Role(Use.LABEL)


def _is_run_length(table: Table, name: str) -> bool:
    """Whether a column such as `ticks` stands beside entities, in a table of results."""
    if not (holds_results(table) and hints.RUN_LENGTH.fullmatch(hints.words(name))):
        return False
    things = table.numeric(n for n in table.used_as(Use.COUNT) if hints.has(n, hints.ENTITY))
    return not all(map(table.is_constant, things))


def _is_statistic(table: Table, name: str) -> bool:
    """Whether a column such as `Tp min` sums up several that are named alike, and count nothing."""
    stem = hints.subject(name)
    if hints.is_countable(stem) or len(table.columns) > _FEWEST_ASSETS * 2:
        return False
    alike = [other for other in table.numeric() if other != name and hints.subject(other) == stem]
    return len(alike) > 1 or (bool(alike) and not is_whole(table.numeric()[name]))


def _find_summed_up(name: str, counts: list[str]) -> str | None:
    """The count of which a column such as `peak_bullets` is a running mean or maximum."""
    if not hints.has(name, hints.STATISTIC, hints.MEAN) or len(counts) > _FEWEST_ASSETS:
        return None
    plain = (n for n in counts if not hints.has(n, hints.STATISTIC, hints.MEAN))
    stem = hints.subject(name)
    return next((n for n in plain if stem and f" {hints.words(n)}".endswith(f" {stem}")), None)


def _has_actual(table: Table, name: str, counts: Collection[str]) -> bool:
    """Whether another count of a short table is within a tenth of this one in every row."""
    others = table.numeric(n for n in counts if n != name and len(table) <= _MOST_SWEEP_ROWS)
    return any(np.allclose(values, table.numeric()[name], rtol=0.1) for values in others.values())


def _is_switch(values: Floats, count: Column) -> bool:
    """Whether a setting is on or off, and the same counts were measured both ways."""
    if set(np.unique(values[:SAMPLE_ROWS])) != {0, 1}:
        return False
    off, on = (set(np.asarray(count)[values == state]) for state in (0, 1))
    return 2 * len(off & on) >= min(len(off), len(on))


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


def _drop_powers(table: Table, among: list[str]) -> None:
    """Of a side and its square or cube, keep the one that is named as a count, else the latter."""
    counts = [name for name in among if table.roles[name].use is Use.COUNT]
    few = table.numeric(counts if len(counts) < _FEWEST_ASSETS else ())
    columns = {name: values[:: len(values) // 200 + 1] * 1.0 for name, values in few.items()}
    for side, whole in permutations(columns, 2):
        exact = any(np.array_equal(columns[side] ** k, columns[whole]) for k in (2, 3))
        if exact and len(np.unique(columns[side])) > 2:
            first = counts.index(side) < counts.index(whole) or not hints.is_countable(whole)
            if first and hints.has(side, hints.ENTITY) and not hints.has(whole, hints.ENTITY):
                side, whole = whole, side
            table.roles[side] = ignored(f"follows from {whole}")


def _drop_quotients(table: Table, among: list[str]) -> None:
    """In a table of results, leave out a column that is one to its left divided by another.

    That is a speedup, or a time for each entity. So is a measurement that starts at exactly 1.
    """
    few = 2 < len(table) <= MOST_SWEPT and len(table.columns) <= _FEWEST_ASSETS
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


def _drop_medians(table: Table, among: list[str]) -> None:
    """Of a timer's mean and its median or trimmed mean, keep the first: only means add up."""
    timers = {hints.words(name): name for name in table.used_as(Use.THREAD, Use.PART)}
    for text, name in timers.items():
        twins = (re.sub(_MIDDLE, word, text) for word in ("mean", "avg", "average", ""))
        mean = next(filter(None, (timers.get(" ".join(twin.split())) for twin in twins)), name)
        if mean != name and name in among:
            table.roles[name] = ignored(f"another average of what {mean} times")


def settle_labels(table: Table) -> str | None:
    """Make each label a note or a state if it is one. Returns the first that tells things apart."""
    for name in table.used_as(Use.LABEL):
        if name not in table.columns or table.is_constant(name):
            table.roles[name] = Role(Use.NOTE)
        elif name in table.guessed and _is_measurement(table, name):
            table.roles[name] = Role(Use.NOTE, reason="named as a setting, but has too many values")
        elif name in table.guessed and not hints.has(name, hints.VARIANT):
            table.roles[name] = Role(_label_use(table, name))
        if table.roles[name].use is Use.LABEL:
            return name
    return None


def _is_measurement(table: Table, name: str) -> bool:
    """Whether a column of numbers has too many values to be a setting or a state."""
    if table.is_text(name):
        return False
    values = np.asarray(table.columns[name])[:SAMPLE_ROWS]
    distinct, changes = len(np.unique(values)), np.count_nonzero(np.diff(values))
    lasting = changes * _SHORTEST_STATE < len(values)
    typed = np.allclose(values, values.round(4), rtol=0, atol=1e-7, equal_nan=True)
    many = distinct > (_MOST_SETTINGS if typed else 5) and not is_round(values)
    return not lasting and (many or distinct > max(3, 0.75 * len(values)))


def _label_use(table: Table, name: str) -> Use:
    """What a column of labels that varies is, judged by how it changes."""
    labels = table.text(name)
    lasts = len(table) / (int(labels.rle_id()[-1]) + 1)
    numbers = table.used_as(Use.FRAME_NUMBER)
    order = [table.columns.get(column) for column in numbers or table.used_as(Use.CLOCK)]
    state = hints.has(name, hints.STATE)
    if order and order[0] is not None:
        steps = pl.Series(order[0])
        # In runs of different things, the frames start again whenever the label changes.
        onward = (steps >= steps.shift()).filter(labels.ne_missing(labels.shift()))
        one_run = 2 * onward.sum() >= onward.count()
        lasting = one_run and lasts >= (3 if state else _SHORTEST_STATE)
        played = state and len(table) > _MOST_SWEEP_ROWS
        if lasting and (played or not _repeats_sweep(table, labels)):
            return Use.STATE
        # One row for each frame, so a label that flickers is a remark on that frame.
        per_frame = numbers and len(table) > SUMMARY_ROWS and steps.is_unique().all()
        if one_run and per_frame and not lasting:
            return Use.NOTE
    elif state and lasts >= SUMMARY_ROWS:
        return Use.STATE
    if not table.is_text(name) and _rises_with_count(table, name):
        return Use.NOTE
    # A name for each mix of counts, such as "small" and "large", hides nothing.
    if counts := {f"n{i}": table.columns[n] for i, n in enumerate(table.used_as(Use.COUNT))}:
        mixes = pl.DataFrame(counts)
        if mixes.n_unique() == labels.n_unique() == mixes.with_columns(label=labels).n_unique():
            return Use.NOTE
    if not table.is_text(name) or labels.n_unique() < len(table) or hints.has(name, hints.SETTING):
        return Use.LABEL
    loads = table.numeric(table.used_as(Use.LOAD))
    if counts and len(table) <= MOST_SWEPT and all(map(table.is_constant, loads)):
        cause = f"Rows with the same counts differ in '{name}', and are pooled."
        table.note("pooled", f"{cause} To keep some of them, use --where with a glob.", name)
    return Use.NOTE


def _repeats_sweep(table: Table, labels: pl.Series) -> bool:
    """Whether an experiment went through the same chosen counts under each label."""
    counts = table.numeric(table.used_as(Use.COUNT))
    things = [
        own for n, own in counts.items() if hints.is_countable(n) and not table.is_constant(n)
    ]
    if (count := next(filter(is_round, things or counts.values()), None)) is None:
        return False
    pairs = pl.DataFrame({"label": labels, "count": count}).n_unique()
    return pairs > 0.8 * labels.n_unique() * len(np.unique(count))


def _rises_with_count(table: Table, name: str) -> bool:
    """Whether a setting only sized the scene: the higher it was, the more there were of a kind."""
    setting = thin(np.asarray(table.columns[name]))
    for count in table.numeric(table.used_as(Use.COUNT)).values():
        ranges = pl.DataFrame({"setting": setting, "n": thin(count)}).group_by("setting")
        means = ranges.agg(pl.median("n")).sort("setting")["n"]
        if len(means) > 3 and (means[1:] > means[:-1]).all() and means[-1] > 2 * means[0]:
            return True
    return False
