"""Reads one source into captures: selects its rows, decides its columns, and checks the values."""

import numpy as np

from framecost import names
from framecost.config.reading import Reading
from framecost.errors import FramecostError, as_argument, at, listed
from framecost.labels import is_private, withhold
from framecost.readers import counts_from, limits, metadata, paths, rows
from framecost.readers.capture import (
    Capture,
    Floats,
    MemoryColumn,
    Refusal,
    rounds_to_zero,
)
from framecost.readers.columns import choices, hints, settings
from framecost.readers.columns.capacities import stack_capacities
from framecost.readers.columns.clocks import clock_ms
from framecost.readers.columns.held_counts import fill_dropouts, hold_counts
from framecost.readers.columns.labelled_counts import (
    add_stated_counts,
    with_counts_of_parts,
    with_labelled_count,
)
from framecost.readers.columns.pauses import drop_pauses
from framecost.readers.columns.per_frame import is_averaged
from framecost.readers.columns.processors import find_processors, find_summed
from framecost.readers.columns.roles import mark_assets
from framecost.readers.columns.scales import apply_scales
from framecost.readers.columns.shapes import is_restless
from framecost.readers.columns.times import choose_times
from framecost.readers.events import find_events, keep_between
from framecost.readers.groups import Group, find_groups, number_sweeps_if_asked
from framecost.readers.metric_log import spread_metrics
from framecost.readers.sources import Source
from framecost.readers.table import (
    LARGEST,
    SUMMARY_ROWS,
    TIMES,
    Role,
    Table,
    Use,
    ignored,
    quote,
)
from framecost.readers.text.wide import narrow
from framecost.readers.timers import sample_timers

_WHY_UNUSED = {
    Use.FRAME_NUMBER: "the frame number",
    Use.CLOCK: "a clock",
    Use.EVENT: "events",
    Use.STATE: "events",
    Use.NOTE: "a label",
    Use.WEIGHT: "the same weight in every row",
    Use.PART: "a part timer with no unit, or with gaps",
    Use.MEMORY: "memory, with a damaged cell",
}

_LARGEST_INTEGERS = tuple(2.0**bits - 1 for bits in (16, 31, 32, 63, 64))


def read_source(source: Source, reading: Reading) -> list[Capture]:
    """One capture, or one for each value of `by`; none where `where` leaves no rows."""
    groups, captures = _select(source, reading, survey=False), []
    for group in groups:
        try:
            captures.append(_to_capture(group, source))
        except FramecostError as error:
            raise group.locate(error) if len(groups) > 1 else error from None
    return captures


def survey_source(source: Source, reading: Reading) -> list[Capture | Refusal]:
    """A capture for each of the different things in a source, or else the reason for none."""
    found: list[Capture | Refusal] = []
    for group in _select(source, reading, survey=True):
        table = group.table
        for time in reading.time:
            table.find(time, "--time")
        try:
            found.append(_to_capture(group, source))
        except FramecostError as error:
            if reading.count or reading.kinds or reading.weight or reading.between:
                raise  # It may be a slip in those options.
            columns = {name: _describe(table, name) for name in table.columns}
            tool, message = table.tool.name, str(error)
            found.append(
                Refusal(table.name, tool, group.name, len(table), columns, table.dropped, message)
            )
    return found


def _describe(table: Table, name: str) -> str:
    """A column's values and role, in words."""
    role = table.roles[name]
    use = role.reason or role.use.name.lower().replace("_", " ")
    # The values of ids and labels may be private.
    if table.is_text(name) or role.tentative or role.use is Use.NOTE:
        return use
    values = np.asarray(table.columns[name])
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    return f"{use}; {low:g} to {high:g}" if low <= high else "empty"


def _select(source: Source, reading: Reading, *, survey: bool) -> list[Group]:
    """The groups of the rows that `where` keeps."""
    tables = [
        _add_path_fields(table, source, reading) for table in source.tables(reading) if len(table)
    ]
    if not tables:
        raise at(source.name, "has a header but no whole row. Was the game stopped at once?")
    tables = [apply_scales(spread_metrics(table, reading), reading) for table in tables]
    for table in tables if source.assets else ():
        mark_assets(table, source.assets, reading)
    if not (source.counts or source.counts_log or source.assets):
        tables = tables if reading.time else list(map(stack_capacities, tables))
        tables = [with_labelled_count(t, reading) for t in with_counts_of_parts(tables, reading)]
        for table in () if source.sole or reading.kinds else tables:
            add_stated_counts(table, reading)
        tables = _keep_counted(tables, reading)
    tables = [number_sweeps_if_asked(table, reading) for table in tables]
    chosen = {
        k for key in [*reading.where, *reading.by_keys] for k in names.select(key, source.mixed)
    }
    if not survey and (mixed := {k: v for k, v in source.mixed.items() if k not in chosen}):
        example = {key: source.labels[key] for key in mixed}
        raise rows.mixed_error(source.name, mixed, reading, example, "with captures")
    for key, wanted in reading.where.items():
        if wanted == "*" and not (source.sole or rows.has_key(tables[0], key)):
            continue
        having = [table for table in tables if rows.has_key(table, key)]
        tables = having if having and wanted != "*" else tables
        kept = [some for table in tables if (some := rows.keep_where(table, key, wanted))]
        if not kept and source.sole:
            raise rows.unmatched_error(tables, key, wanted)
        tables = kept
    return find_groups(tables, reading, survey=survey)


def _keep_counted(tables: list[Table], reading: Reading) -> list[Table]:
    """Of a file's tables or sheets, those that could have a count, unless options choose."""
    if tables[0].part not in ("table", "sheet") or reading.where or reading.count or reading.kinds:
        return tables
    kept, others = [], []
    for table in tables:
        uses = {hints.role_by_name(n, table.units.get(n)).use for n in table.numeric()}
        if len(table.numeric()) > 1 and not uses <= {*TIMES, Use.FRAME_NUMBER, Use.CLOCK}:
            kept.append(table)
        else:
            others.append(f"'{quote(table.metadata.get(table.part or ''))}'")
    for table in kept if others else ():
        table.note("ignored", f"Skipped the {table.part} {listed(others, 5)}: no count.")
    return kept or tables


def _add_path_fields(table: Table, source: Source, reading: Reading) -> Table:
    """Add the labels and counts that the table's path, or a list of files, gives it."""
    table.findings[:0] = source.findings
    for name in table.numeric(source.is_count):
        agreed = Role(Use.COUNT) if source.is_count[name] else ignored(choices.OUTVOTED)
        table.assign([name], agreed)
    table.metadata |= {metadata.key_for(key): value for key, value in source.labels.items()}
    file = paths.mask_counts(source.file, source.counts.values())
    asked = set(map(names.fold, [*reading.by_keys, *reading.where]))
    for key, value in ((paths.VARIANT, source.variant), (paths.FILE, file)):
        if key in asked and value and not rows.has_key(table, key):
            table.metadata[key] = value
    if source.guessed or not source.counts:
        return table
    for name, count in source.counts.items():
        if name in table.columns and (table.is_text(name) or (table.columns[name] != count).any()):
            cause = f"has its own column '{name}', which is not the {count:g} given for the file."
            raise at(table.name, f"{cause} Give one of them another name.")
    for name, column in table.numeric(filter(str.isdigit, table.columns)).items():
        if any((column == count).all() for count in source.counts.values()):
            table.roles[name] = ignored("the same as the count in the path")
    if table.engine_counts:
        table.assign(table.used_as(Use.COUNT), ignored("counts were given for the whole file"))
        table.engine_counts = False
    _add_counts(table, source.counts)
    return table


def _add_counts(table: Table, counts: dict[str, float]) -> None:
    table.columns = table.columns | {name: np.full(len(table), n) for name, n in counts.items()}
    table.assign(counts, Role(Use.COUNT))


def _to_capture(group: Group, source: Source) -> Capture:
    table, reading = group.table, group.reading
    times = choose_times(table, reading)
    hold_counts(table, times[0])
    fill_dropouts(table, times[0])
    table = drop_pauses(table, times[0])
    if reading.between:
        table = keep_between(table, *reading.between)
    if source.counts_log:
        table = counts_from.join(table, times[0], source.counts_log.counts_table(reading), reading)
    for name in source.counts if source.guessed else ():
        _add_guessed_count(table, name, source, reading)
    if source.stray and not table.used_as(Use.COUNT):
        cause = "has no count in its path, as most of the files do."
        raise at(table.name, f"{cause} Rename it, or give the counts with --counts-from.")
    if source.path_pattern and not table.used_as(Use.COUNT):
        option = f"--from-path {as_argument(source.path_pattern)}"
        table.note("from-path", f"If the number in the paths is the count, add {option}.")
    kinds = choices.choose_counts(table, reading, times, source.counts, sole=source.sole)
    weight = choices.choose_weight(table, reading)
    choices.note_left_out(table, times[0])
    named = bool(reading.count or reading.kinds)
    if not named:
        choices.note_tuning(table, list(kinds))
    table = _drop_unusable_rows(table, times[0], weight, reading)

    ms = {name: table.ms(name) for name in times}
    if not rows.pooled_keys(reading):
        settings.note_unlike_repeats(table, ms[times[0]])
    for name in (summed := find_summed(ms)):
        cause = f"{name} mostly exceeds {times[0]}, so it is taken as the sum over several cores."
        table.note(
            "summed", f"{cause} It has costs of its own, but does not decide the frame.", name
        )
    parts = sample_timers(table, ms[times[0]], _sound_columns(table, Use.PART, gaps=True))
    shown, withheld, run_id = _split_metadata(table, source, reading)
    guessed = [name for name in times[1:] if name in table.guessed and not reading.time]
    used = {*times, *table.used_as(Use.COUNT, Use.LOAD, Use.SCALER), weight}
    memory = {
        name: MemoryColumn(table.roles[name].unit or "B", values)
        for name, values in _sound_columns(table, Use.MEMORY, gaps=True).items()
    }
    used.update(parts.ms if parts else (), memory)
    numbers = next(filter(np.ptp, _sound_columns(table, Use.FRAME_NUMBER).values()), None)
    is_long = len(table) > limits.LONG_ROWS
    return Capture(
        name=table.name,
        reader=table.tool.name,
        time=times[0],
        times=ms,
        counts=_collect_counts(table, kinds),
        engine_counts=table.engine_counts and not named,
        counts_named=named,
        counts_at_start=table.tool.counts_at_start,
        count_facts=table.tool.count_facts(kinds) if table.tool.count_facts else {},
        processors=find_processors(name for name in times if name not in summed),
        summed=tuple(summed),
        guessed_threads=tuple(n for n in guessed if not hints.has(n, hints.SURE_THREAD)),
        timer_facts=table.tool.timer_facts(parts.ms) if parts and table.tool.timer_facts else {},
        remedies=dict(table.tool.remedies),
        run_id=run_id,
        loads=_sound_columns(table, Use.LOAD),
        scalers=_sound_columns(table, Use.SCALER, gaps=True),
        memory=memory,
        parts=parts,
        weights=table.numbers(weight) if weight else None,
        averaged=is_averaged(table, times[0]),
        frame_numbers=narrow(numbers) if numbers is not None and is_long else numbers,
        clock_ms=clock_ms(table, ms[times[0]]),
        events=tuple(find_events(table)),
        metadata=shown,
        withheld=withheld,
        pooled=rows.pooled_keys(reading),
        group=group.name,
        dropped=table.dropped,
        ignored={name: _why_unused(role) for name, role in table.roles.items() if name not in used},
        doubted=tuple(n for n, role in table.roles.items() if role.tentative and n not in used),
        findings=tuple(dict.fromkeys(table.findings)),
    )


def _why_unused(role: Role) -> str:
    return role.reason or _WHY_UNUSED.get(role.use, "")


def _add_guessed_count(table: Table, name: str, source: Source, reading: Reading) -> None:
    """Use a number that varies among the paths, unless the file has counts that may be it."""
    count = source.counts[name]
    own = {n: table.stored(n) for n in table.used_as(Use.COUNT) if n not in source.counts}
    doubtful = table.engine_counts or name == "count" or not hints.is_countable(name)
    if not doubtful and len(table) > SUMMARY_ROWS:
        # What flickers from frame to frame, as `raycasts` do, is not what the path counts.
        own = {n: own[n] for n in own if hints.is_counted(n) or not is_restless(own[n])}
    if any(doubtful or not table.is_constant(n) or own[n][0] == count for n in own):
        reached = any(np.isclose(np.nanmax(n), count, rtol=0.1) for n in own.values())
        if not (doubtful or reached or name in table.columns or reading.count or reading.kinds):
            option = f"--from-path {as_argument(source.path_pattern)}"
            table.note("from-path", f"If '{name}' in the paths is a further count, add {option}.")
        return
    if name in table.columns or ((reading.count or reading.kinds) and name not in reading.count):
        return
    _add_counts(table, {name: count})
    message = f"The count '{name}' is a number that differs between the files' paths."
    table.note("from-path", f"{message} If it is no count, or to rename it, use --from-path.", name)


def _drop_unusable_rows(table: Table, time: str, weight: str | None, reading: Reading) -> Table:
    """The rows that have a time, every count and a weight."""
    counts = table.used_as(Use.COUNT)
    # A damaged cell is an error even in a row that is about to be dropped.
    for name in (time, *counts):
        table.stored(name)
    table = table.keep(~np.isnan(table.numbers(time)), f"no {time}")
    if table.roles[time].unit == "fps":
        table = table.keep(table.numbers(time) >= 0, f"{time} is negative")
        table = table.keep(table.numbers(time) > 1 / LARGEST, "stall (0 FPS)")
    elif not (reading.time or rounds_to_zero(table.ms(time))):
        table = table.keep(table.numbers(time) > 0, f"{time} is not above 0")
    for name in counts:
        table = _drop_placeholders(table, name)
        values = table.stored(name)
        if len(values) and not values.min() >= 0:
            table = table.keep(~np.isnan(values), f"no {name}")
            if hints.is_countable(name) and not (reading.count or reading.kinds):
                table = table.keep(table.numbers(name) >= 0, f"{name} is negative")
    if weight:
        table = table.keep(table.numbers(weight) > 0, f"{weight} is not above 0")
    if len(table) and not table.numbers(time).any():
        raise at(table.name, f"'{time}' is 0 in every row. Name another column with --time.")
    if not len(table):
        reasons = listed(f"{reason} ({count:,})" for reason, count in table.dropped.items())
        raise at(
            table.name, f"has no usable row: {reasons}. Choose columns with --time and --count."
        )
    return table


def _drop_placeholders(table: Table, name: str) -> Table:
    """Without the rows in which a count is an integer type's largest, as an unsigned -1 is."""
    values = table.stored(name)
    if (top := np.fmax.reduce(values, initial=0)) not in _LARGEST_INTEGERS:
        return table
    others = values[values < top]
    far = len(others) and 0 < others.max() < top / 10
    return table.keep(values != top, f"{name} is {top:,.0f}") if far else table


def _split_metadata(
    table: Table, source: Source, reading: Reading
) -> tuple[dict[str, str], dict[str, str], str | None]:
    """The labels that may be shown, digests of the others, and the run's id.

    A label that the user groups by, or whose value they typed, is shown. One that a glob matched,
    or that came from a path or a list, is shown unless its key names something private.
    """
    notes = [n for n in table.used_as(Use.NOTE) if n in table.columns and table.is_constant(n)]
    labels = metadata.normalise((n, table.text(n).drop_nulls().first()) for n in notes)
    labels |= table.metadata
    run_id = labels.pop("csvid", None)

    def key_of(typed: str) -> str:
        return metadata.key_for(
            rows.locate(table, typed)[0] if rows.has_key(table, typed) else typed
        )

    typed = [key for key in reading.where if metadata.key_for(key) not in rows.pooled_keys(reading)]
    typed += [key for key in rows.by_keys(table, reading) if rows.has_key(table, key)]
    named = set(map(key_of, typed))
    matched = {*map(key_of, reading.where), *map(metadata.key_for, source.labels)}
    shown, withheld = withhold(labels, named | {key for key in matched if not is_private(key)})
    for key in (key for key in shown if shown[key] != labels[key]):
        cause = f"Part of the label '{key}' may be private, so it is stored as '{shown[key]}'."
        option = f"--label {as_argument(f'{key}=NAME')}"
        table.note("withheld", f"{cause} To name it yourself, use {option}.", key)
    return shown, withheld, None if is_private("", run_id or "") else run_id


def _collect_counts(table: Table, kinds: dict[str, list[str]]) -> dict[str, Floats]:
    if len(kinds) <= limits.WIDE_COLUMNS and len(table) <= limits.LONG_ROWS:
        return {kind: _sum_columns(table, columns) for kind, columns in kinds.items()}
    return {
        kind: narrow(table.stored(own[0]) if len(own) == 1 else _sum_columns(table, own))
        for kind, own in kinds.items()
    }


def _sum_columns(table: Table, columns: list[str]) -> Floats:
    first, *more = [table.numbers(name) for name in columns] or [np.zeros(len(table))]
    return sum(more, first)


def _sound_columns(table: Table, use: Use, *, gaps: bool = False) -> dict[str, Floats]:
    """The numeric columns of this use that have no damaged cell, nor, unless allowed, `gaps`."""
    columns = table.numeric(name for name in table.used_as(use) if name not in table.faults)
    return {
        name: table.numbers(name) for name in columns if gaps or not np.isnan(columns[name]).any()
    }
