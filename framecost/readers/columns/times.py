"""Chooses the time columns. Where it cannot, it says which options would do."""

import re

import numpy as np
from msgspec.structs import replace

from framecost.config.reading import BY_COLUMN, Reading
from framecost.errors import FramecostError, at, listed
from framecost.readers.columns import hints
from framecost.readers.columns.false_counts import holds_results
from framecost.readers.columns.measured import (
    CLEAR_TREND,
    MOST_OFFERED,
    find_methods,
    find_run_lengths,
    find_swept_count,
    measure_trend,
    measured_columns,
)
from framecost.readers.columns.rates import prefer_slower_rate
from framecost.readers.columns.shapes import (
    MOST_SWEPT,
    is_whole,
    thin,
    typical,
)
from framecost.readers.columns.time_units import (
    LONGEST_MS,
    SHORTEST_MS,
    file_name_says_fps,
    infer_unit,
    offer_unit,
    stated_unit,
    typical_ms,
    unit_beside,
)
from framecost.readers.remedies import MissingOptionsError, Options, Way
from framecost.readers.table import MS_IN, SUMMARY_ROWS, TIMES, Role, Table, Use, ignored, to_ms
from framecost.units import duration

OVERRULED = "as --unit says, not in"
_MOST_RESULTS = 200
_LEAST_RUN_FRAMES = 10
"""A time that is this many frames long is the length of a run."""
_LEAST_ITEM_MS = 1e-8
"""No work on an entity is this quick."""
_WHOLES = (Use.FRAME_TIME, Use.THREAD)


def choose_times(table: Table, reading: Reading) -> list[str]:
    """The whole-frame and thread times, the frame's first. Their roles get their units."""
    roles = table.roles
    times = list(dict.fromkeys(table.find(time, "--time") for time in reading.time))
    for name in [n for n in times if roles[n].use is Use.MEMORY and not reading.unit]:
        times.remove(name)
        cause = f"{name} is memory, not a time, so it is fitted in {roles[name].unit}"
        if not (times or table.used_as(*TIMES)):
            raise at(table.name, f"{cause}, beside a frame time. Name that column with --time.")
        table.note("unit", f"{cause}, beside the frame time. It needs no --time.", name)
    if not times:
        _drop_false_times(table)
        times = [frame := prefer_slower_rate(table, _choose_frame_time(table, reading))]
        times += _find_uncapped_rates(table, frame)
        for name in table.used_as(Use.THREAD):
            if name == frame or (roles[frame].unit and not roles[name].unit):
                continue
            if table.is_text(name) or np.isnan(table.columns[name]).all():
                roles[name] = ignored("empty")
            else:
                times.append(name)
    if not reading.time:
        _note_other_times(table, times[0])
    for name in table.used_as(*TIMES):
        if name not in times and (roles[name].use is not Use.PART or roles[name].unit == "fps"):
            known = roles[name].unit or reading.time
            why = f"{times[0]} is the time" if known else "its unit is not stated; see --time"
            roles[name] = replace(roles[name], use=Use.IGNORED, reason=why)
    for name in times:
        stated = stated_unit(table, name)
        unit = stated or reading.unit
        if name != times[0]:
            unit = unit or roles[times[0]].unit
        elif reading.unit and name not in table.units and not unit_beside(table):
            unit = reading.unit
            if stated and stated != unit:
                table.note("unit", f"{name} is read in {unit}, {OVERRULED} {stated}.")
        roles[name] = Role(Use.THREAD, unit or infer_unit(table, name))
    _drop_long_parts(table, times[0])
    _note_whole_run(table, times[0])
    _note_odd_trend(table, times[0])
    return times


def _find_uncapped_rates(table: Table, frame: str) -> list[str]:
    """The rates such as GameMaker's `fps_real`, which leave out the wait for a cap."""
    rates = (n for n in table.used_as(Use.FRAME_TIME) if table.roles[n].unit == "fps")
    named = [n for n in rates if n != frame and hints.has(n, hints.UNSCALED)]
    plain = [n for n in table.used_as(Use.FRAME_TIME) if table.roles[n].unit and n not in named]
    return [
        n for n in named if plain and 0 < 1.25 * typical_ms(table, n) < typical_ms(table, plain[0])
    ]


def _note_other_times(table: Table, time: str) -> None:
    """Name the times that a reader might have chosen instead, which are not fitted."""
    own, results = table.roles[time], table.guessed if len(table) <= MOST_SWEPT else ()
    alike = (n for n in table.used_as(Use.FRAME_TIME) if table.roles[n].unit == own.unit)
    if others := [n for n in alike if n in results and hints.subject(n) != hints.subject(time)]:
        cause = f"Only {time} is fitted, and not {listed(others)}."
        table.note("left-out", f"{cause} To fit each, add {BY_COLUMN} to --by.", *others)
    # A rate is often capped, and a bare time beside it may leave out the wait.
    bare = (n for n in table.used_as(*TIMES) if n in table.guessed and not table.roles[n].unit)
    if own.unit == "fps" and (unused := [n for n in bare if hints.says_time(n)]):
        cause = f"Only {time} is fitted, and not {listed(unused, 5)}, whose unit is not stated."
        table.note("left-out", f"{cause} To fit one, add --time and --unit.", *unused)


def _drop_false_times(table: Table) -> None:
    """Ignore each would-be frame time that is always 0, never changes or is a run's length."""
    roles = table.roles
    columns = table.numeric(name for name in table.used_as(*TIMES) if name in table.guessed)
    if len(table.used_as(*TIMES)) < 2:
        return
    ms = {name: typical_ms(table, name) for name in columns}
    frames = [name for name in columns if roles[name].use is Use.FRAME_TIME and ms[name]]
    changing = [name for name in frames if not table.is_constant(name)]
    lengths = find_run_lengths(table).values()

    def is_frame_of(run: str, name: str) -> bool:
        ratio = ms[run] / ms[name] if ms[name] and roles[name].unit else 0
        fits = name in frames or any(0.8 < ratio / length < 1.25 for length in lengths)
        return ratio > _LEAST_RUN_FRAMES and fits

    for name in [name for name in columns if roles[name].use is not Use.PART]:
        per_frame = hints.has(name, hints.FRAME) or roles[name].unit == "fps"
        may_be_run = name in frames and not per_frame
        if not ms[name] and name not in table.faults and any(ms.values()):
            roles[name] = ignored("never above 0")
        elif name in frames and changing and name not in changing:
            roles[name] = ignored("never changes")
        elif (
            name in frames
            and len(table) <= SUMMARY_ROWS
            and _has_fuller_twin(table, name, changing)
        ):
            roles[name] = ignored("empty in rows that have another time")
        elif _is_time_step(table, name) and any(
            n != name and not table.is_constant(n) for n in columns
        ):
            roles[name] = ignored("the step that was set")
        elif may_be_run and any(is_frame_of(name, other) for other in columns):
            roles[name] = ignored("the length of a whole run")


def _has_fuller_twin(table: Table, name: str, others: list[str]) -> bool:
    """Whether a frame rate gives the same times as this column, and in more of the rows."""
    own = to_ms(table.numeric()[name], table.roles[name].unit or "ms")
    rates = (to_ms(table.numeric()[n], "fps") for n in others if table.roles[n].unit == "fps")
    filled = ~np.isnan(own)
    return not filled.all() and any(
        not np.isnan(ms).any() and np.allclose(ms[filled], own[filled], rtol=0.1) for ms in rates
    )


def _is_time_step(table: Table, name: str) -> bool:
    """Whether a `dt` is fixed, or takes a few values in a table of results, as a setting does."""
    if hints.has(name, hints.DELTA) and table.is_constant(name):
        return True
    few = hints.words(name) == "dt" and 3 * len(np.unique(thin(table.numeric()[name]))) <= len(
        table
    )
    return few and not table.used_as(Use.FRAME_NUMBER, Use.CLOCK) and len(table) < _MOST_RESULTS


def _drop_long_parts(table: Table, time: str) -> None:
    """Ignore the timers that last too long to be parts of the frame, such as rival methods."""
    parts = [n for n in table.used_as(Use.PART) if n in table.guessed and table.roles[n].unit]
    own = typical_ms(table, time) if parts else 0
    method = len(table) <= SUMMARY_ROWS and hints.role_by_name(time).use not in _WHOLES
    rivals = method and any(typical_ms(table, name) > own for name in parts)
    for name in parts:
        if rivals:
            table.roles[name] = ignored("another time column")
        elif 0 < _LEAST_RUN_FRAMES * own < typical_ms(table, name):
            table.roles[name] = ignored(f"far longer than {time}")


def _note_whole_run(table: Table, time: str) -> None:
    """Say so if the time that was chosen may be that of many frames."""
    if time not in table.guessed or table.roles[time].unit == "fps":
        return
    ms = typical_ms(table, time)
    lengths = {n: size for n, size in find_run_lengths(table).items() if ms > SHORTEST_MS * size}
    lengths = {} if hints.has(time, hints.FRAME, hints.MEAN, hints.STEP) else lengths
    # The name itself may say so, as `time for 100 frames` does.
    if own := re.search(r"\b(\d{2,9}) (frames|ticks|steps|iterations)\b", hints.words(time)):
        lengths = {} if hints.has(time, hints.MEAN) else {own[2]: float(own[1])}
    for name, size in list(lengths.items())[:1]:
        length, remedy = f"{size:,.0f} {name}", "divide the costs by that number"
        if name in table.columns and not table.is_constant(name):
            length, remedy = name, f"the costs are wrong: divide it by {name}, and fit that"
        cause = f"{time} ({duration(ms)}) may be the length of a whole run of {length}."
        table.note("whole-run", f"{cause} If so, {remedy}.", time, name)
    if not lengths and ms > LONGEST_MS and hints.is_bare_time(time):
        cause = f"{time} is long for a frame, and may be that of a whole run."
        table.note("whole-run", f"{cause} If so, divide the costs by its number of frames.", time)


def seems_per_item(table: Table, time: str, count: str) -> bool:
    """Whether a time is too short, at the highest count, to be that of all the entities."""
    unit, counts = table.roles[time].unit or "ms", table.numeric()[count]
    most = np.fmax.reduce(counts)
    ms = typical(to_ms(table.numeric()[time][counts == most], unit))
    return unit != "fps" and 0 < ms < _LEAST_ITEM_MS * most


def _note_odd_trend(table: Table, time: str) -> None:
    """Say so if a time is too short to be that of all the entities in a sweep, or falls."""
    count = find_swept_count(table) if time in table.guessed and len(table) <= MOST_SWEPT else None
    if count is None or table.is_text(time):
        return
    rate, values = table.roles[time].unit == "fps", table.numeric()[time]
    trend = measure_trend(table, time) * (-1 if rate else 1)
    others = table.numeric(name for name in table.used_as(Use.COUNT) if name != count)
    alone = all(map(table.is_constant, others))
    if seems_per_item(table, time, count):
        ms, most = typical_ms(table, time), np.nanmax(table.numeric()[count])
        cause = f"{time} ({duration(ms)}) is too short to be that of {most:,.0f} of {count}."
        table.note("unit", f"{cause} If it is the time for each one, it is itself the cost.", time)
    elif alone and trend < -CLEAR_TREND and np.nanmax(values) > 2 * np.nanmin(values):
        other = "a time, add --unit ms" if rate else "a frame rate, add --unit fps"
        table.note("unit", f"{time} gets better as {count} rises. If it is {other}.", time)


def _choose_frame_time(table: Table, reading: Reading) -> str:
    """The best-ranked frame time, else the slowest thread, else a lone part timer."""
    if rivals := _find_rivals(table):
        cause = f"its columns {listed(rivals)} seem to time the same work in different ways."
        raise _choice_error(table, cause, rivals, reading)
    for use in TIMES:
        found = [name for name in table.used_as(use) if name in table.columns]
        best = [name for name in found if table.roles[name].rank == table.roles[found[0]].rank]
        # A total beside a mean is that of the whole run.
        means = [name for name in best if "total" not in hints.words(name)]
        if len(means) == 1 and hints.has(means[0], hints.MEAN, hints.STEP):
            best = means
        framed = [name for name in best if hints.has(name, hints.FRAME)]
        if len(framed) == 1 and all(table.roles[n].unit == "s" for n in best if n not in framed):
            best = framed  # The others are the lengths of runs.
        best = _prefer_plain(table, best)
        if len(best) == 1:
            _check_longer_timer(table, best[0], reading)
            return best[0]
        if best and use is Use.THREAD:
            units = {name: table.roles[name].unit or reading.unit or "ms" for name in best}
            slowest = max(best, key=lambda name: typical(to_ms(table.numbers(name), units[name])))
            message = f"There is no frame time, so the slowest thread, {slowest}, stands for it."
            remedy = f"Choose another with --time, or fit each alone with --by {BY_COLUMN}."
            table.note("no-frame-time", f"{message} {remedy}", slowest)
            return slowest
        if best:
            cause = f"its header has {len(best)} columns that could be the time: {listed(best)}."
            raise _choice_error(table, cause, best, reading)
    if list(table.numeric()) in (["1"], ["1", "2"]) and file_name_says_fps(table):
        return list(table.numeric())[-1]
    measured = measured_columns(table)
    # With no mean time, a percentile of it is likelier than whole numbers or other statistics.
    if all(
        is_whole(v) or hints.has(n, hints.STATISTIC) for n, v in table.numeric(measured).items()
    ):
        measured = _find_statistics(table) or measured
    for name in () if measured else table.used_as(Use.IGNORED):
        if table.roles[name].reason == "empty" and hints.role_by_name(name).use in TIMES:
            raise at(table.name, f"'{name}' is empty in every row. Name another with --time.")
    cause = f"no column is named as a frame time; it has {listed(table.columns)}."
    if clocks := table.used_as(Use.CLOCK):
        cause += f" {clocks[0]} is a running clock."
    raise _choice_error(table, cause, measured, reading)


def _prefer_plain(table: Table, times: list[str]) -> list[str]:
    """In a log, leave out the smoothed or scaled copies of a time that is there too."""
    if len({hints.bare(name) for name in times}) > 1 or holds_results(table):
        return times
    plain = [name for name in times if not hints.has(name, hints.SMOOTHED)] or times
    return [name for name in plain if hints.has(name, hints.UNSCALED)] or plain


def _find_statistics(table: Table) -> list[str]:
    """The columns such as `frame_time_p95_ms`."""
    named = (n for n in table.guessed if hints.is_per_frame(n) and hints.unit_in(n))
    found = table.numeric(name for name in named if hints.has(name, hints.STATISTIC))
    return [n for n in found if not (table.is_constant(n) or hints.has(n, hints.SPREAD))]


def _find_rivals(table: Table) -> list[str]:
    """In results with no frame time, the timers that a name or a speedup shows to compete."""
    if len(table) > MOST_SWEPT or table.used_as(Use.FRAME_TIME, Use.FRAME_NUMBER):
        return []
    timers = list(table.numeric(n for n in table.used_as(*TIMES) if n in table.guessed))
    compared = any(re.search(r"speed ?up", hints.words(name)) for name in table.columns)
    named = any(hints.has(name, hints.METHOD) for name in timers)
    rivals = find_methods(table) if len(timers) > 1 and (compared or named) else []
    return rivals if len(set(rivals) & set(timers)) > 1 else []


def _check_longer_timer(table: Table, time: str, reading: Reading) -> None:
    """Say so if a thread or a step stands for the frame, though another timer is longer.

    In a table of results there is no other use for the timers, so each is offered.
    """
    timers = [name for name in table.used_as(Use.PART) if table.roles[name].unit in MS_IN]
    if table.roles[time].use is Use.FRAME_TIME or time not in table.guessed or not timers:
        return
    longest = max(timers, key=lambda name: typical_ms(table, name))
    if 1 < typical_ms(table, longest) / (typical_ms(table, time) or np.inf) < _LEAST_RUN_FRAMES:
        if len(table) <= SUMMARY_ROWS and len(methods := find_methods(table)) > 1:
            cause = (
                f"its header has {len(methods)} columns that could be the time: {listed(methods)}."
            )
            raise _choice_error(table, cause, [longest, time], reading)
        cause = f"There is no frame time, so {time} stands for it, though {longest} is longer."
        table.note("no-frame-time", f"{cause} Choose another with --time.", time)


def _choice_error(
    table: Table, cause: str, candidates: list[str], reading: Reading
) -> FramecostError:
    """The refusal that offers these columns as times: each of them, or the likeliest."""
    candidates = [name for name, values in table.numeric(candidates).items() if typical(values)]
    if len(candidates) > MOST_OFFERED:
        candidates = [n for n in candidates if not is_whole(np.asarray(table.columns[n]))]
        candidates = candidates[:MOST_OFFERED]
    if not candidates:
        remedy = "Log the frame time, or name its column with --time and its unit with --unit."
        return at(table.name, f"{cause} {remedy}")

    def unit(names: list[str]) -> Options:
        known = reading.unit or all(stated_unit(table, name) for name in names)
        return () if known else (("unit", offer_unit(table, names)),)

    trends = {name: measure_trend(table, name) for name in candidates}
    fine = {name for name, values in table.numeric(candidates).items() if not is_whole(values)}
    best = max(
        candidates, key=lambda n: (hints.has(n, hints.MEAN), n in fine, abs(trends[n]) > 0.5)
    )
    ways: dict[Way, Options] = {Way.ONE: (("time", best), *unit([best]))}
    methods = methods if len(methods := find_methods(table)) <= MOST_OFFERED else []
    # A log's other whole numbers are its counts, and no rival methods.
    lone = len(fine) < 2 and table.roles[best].use not in TIMES and not holds_results(table)
    unnamed_log = (best.isdigit() or lone) and len(table) > SUMMARY_ROWS
    unlike = min(trends.values()) < -CLEAR_TREND < CLEAR_TREND < max(trends.values())
    unlike = (unlike or not any(trends.values())) and not all(
        stated_unit(table, n) for n in methods
    )
    if min(len(candidates), len(methods)) > 1 and not (unnamed_log or unlike):
        ways = {Way.EACH: (("by", ",".join([*reading.by_keys, BY_COLUMN])), *unit(methods)), **ways}
    return MissingOptionsError(table.name, cause, ways)
