"""Reads one source into captures."""

import re

import numpy as np
import polars as pl

from framecost.config.reading import Reading
from framecost.errors import at, listed
from framecost.labels import KNOWN, is_private, withhold
from framecost.readers import choices, metadata, names, roles, rows, unreal_stats
from framecost.readers.capture import Capture, Floats, PartTimers
from framecost.readers.clocks import clock_ms
from framecost.readers.sources import Source
from framecost.readers.table import (
    Kind,
    Role,
    Table,
    constant,
    ignored,
    matching,
    named_columns,
    of_kind,
    to_ms,
)

Roles = dict[str, Role]
_REASONS = {
    Kind.FRAME_NUMBER: "the frame number",
    Kind.CLOCK: "a clock",
    Kind.EVENT: "events",
    Kind.NOTE: "a label",
    Kind.WEIGHT: "the same weight in every row",
    Kind.PART: "a part timer with no unit",
}


def read_source(source: Source, reading: Reading, *, survey: bool = False) -> list[Capture]:
    """One capture, or one for each value of `by`; none where `where` leaves no rows.

    Rows of different things are refused, unless this is a `survey`: then each is a capture.
    """
    tables = [_with_fields(table, source) for table in source.tables(reading)]
    if not any(map(len, tables)):
        raise at(source.name, "has a header but no whole row. Was the game stopped at once?")
    tables = [table for table in tables if len(table)]
    for key, wanted in reading.where.items():
        kept = [some for table in tables if (some := rows.where(table, key, wanted))]
        if tables and not kept and source.sole:
            hint = rows.value_hint(tables, key, wanted)
            raise at(source.name, f"has no rows where {key} is '{wanted}' (--where). {hint}")
        tables = kept
    if source.mixed and not survey:
        raise rows.mixed_error(source.name, *source.mixed, what="with captures")
    part = tables[0].part if len(tables) > 1 else None
    apart = part is not None and (reading.by or "").casefold() != part
    if part and apart and not survey:
        raise rows.mixed_error(source.name, part, [table.metadata[part] for table in tables])
    captures = []
    for table in tables:
        whole = rows.public(part, table.metadata[part]) if part and apart else None
        for value, group in rows.groups(table, reading.by) if reading.by else [(None, table)]:
            captures += _captures(group, _joined(whole, value), source, reading, survey)
    return captures


def _joined(*labels: str | None) -> str | None:
    return ", ".join(filter(None, labels)) or None


def _with_fields(table: Table, source: Source) -> Table:
    """The table with what its path or a table of files says of it."""
    table.findings[:0] = source.findings
    table.metadata |= {metadata.key_for(key): value for key, value in source.labels.items()}
    if not source.guessed:
        _add_counts(table, source.counts)
    return table


def _add_counts(table: Table, counts: dict[str, float]) -> None:
    for name, count in counts.items():
        own = table.columns.get(name)
        if own is not None and (isinstance(own, pl.Series) or (own != count).any()):
            cause = f"has its own column '{name}', which is not the {count:g} given for the file."
            raise at(table.name, f"{cause} Give one of them another name.")
    if counts:
        # A column that only repeats the path's number is the same count.
        for name, column in list(table.columns.items()):
            if name.isdigit() and any(np.all(np.asarray(column) == n) for n in counts.values()):
                table.roles[name] = ignored("the same as the count in the path")
        if table.engine_counts:
            given = ignored("counts were given for the whole file")
            table.roles |= dict.fromkeys(of_kind(table.roles, Kind.COUNT), given)
            table.engine_counts = False
    table.columns |= {name: np.full(len(table), count) for name, count in counts.items()}
    table.roles = table.roles | dict.fromkeys(counts, Role(Kind.COUNT))


def _captures(
    table: Table, group: str | None, source: Source, reading: Reading, survey: bool
) -> list[Capture]:
    found = roles.guess(table, reading)
    asked = named_columns(reading, table.columns) - set(reading.where)
    if reading.count or reading.kinds:
        found |= {n: Role(Kind.COUNT) for n in of_kind(found, Kind.LABEL) if n in asked}
    if mixed := rows.settle_labels(table, found):
        if not survey:
            raise rows.mixed_error(table.name, mixed, rows.values_of(table, mixed))
        return [
            capture
            for value, some in rows.groups(table, mixed)
            for capture in _captures(
                some, _joined(group, f"{mixed}={rows.public(mixed, value)}"), source, reading, True
            )
        ]
    table.findings = list(table.findings)
    times = choices.choose_times(table, found, reading)
    if reading.between:
        table = rows.between(table, found, *reading.between)
    if source.counts_log:
        from framecost.readers.joined import with_counts

        table = with_counts(table, found, times[0], source.counts_log, reading)
    elif source.guessed:
        _guess_count(table, found, source, reading)
    return [_capture(table, found, times, group, source, reading)]


def _guess_count(table: Table, found: Roles, source: Source, reading: Reading) -> None:
    """Use the one number that varies among the paths, unless the file counts for itself."""
    [(name, count)] = source.counts.items()
    own = [table.numbers(column) for column in of_kind(found, Kind.COUNT)]
    doubtful = table.engine_counts or name == "count" or not names.countable(name)
    if (own and doubtful) or any(not constant(n) or n[0] == count for n in own):
        return
    if name in table.columns or ((reading.count or reading.kinds) and name not in reading.count):
        return
    table.columns = table.columns | {name: np.full(len(table), count)}
    found[name] = Role(Kind.COUNT)
    message = f"The count '{name}' is the one number that differs between the files' paths."
    table.note("from-path", f"{message} If it is no count, or to rename it, use --from-path.", name)


def _capture(
    table: Table,
    found: Roles,
    times: list[str],
    group: str | None,
    source: Source,
    reading: Reading,
) -> Capture:
    kinds = choices.named_counts(table, reading, times, sole=source.sole)
    named = bool(reading.count or reading.kinds)
    used = {name for columns in kinds.values() for name in columns}
    for name in of_kind(found, Kind.COUNT):
        if not named or (name in source.counts and name not in used):
            kinds[name] = [name]
        else:
            found[name] = ignored("not among the counts that were named")
    found |= {name: Role(Kind.COUNT) for columns in kinds.values() for name in columns}
    weight = _weight(table, found, reading)
    table = _usable(table, found, times[0], weight, reading)

    def numbers(kind: Kind) -> dict[str, Floats]:
        columns = {name: table.columns.get(name) for name in of_kind(found, kind)}
        return {
            name: column
            for name, column in columns.items()
            if isinstance(column, np.ndarray) and name not in table.faults
        }

    ms = {name: to_ms(table.numbers(name), found[name].unit or "ms") for name in times}
    parts = _parts(table, found, numbers(Kind.PART))
    notes = [name for name in of_kind(found, Kind.NOTE) if name in table.columns]
    labels = [(n, table.text(n).drop_nulls().first()) for n in notes if constant(table.columns[n])]
    in_use = {*times, *of_kind(found, Kind.COUNT, Kind.LOAD, Kind.SCALER), weight}
    in_use.update(parts.ms if parts else ())
    facts = metadata.normalised(labels) | table.metadata
    run_id = facts.pop("csvid", None)
    shown, withheld = withhold(facts, _named_labels(table, facts, source, reading))
    for key in filter(KNOWN.__contains__, withheld):
        cause = f"The label '{key}' looks like a credential, an address or a folder"
        table.note(
            "withheld", f"{cause}, and is not stored. Give one with --label {key}=NAME.", key
        )
    unreal = table.reader == unreal_stats.READER
    return Capture(
        name=table.name,
        reader=table.reader,
        time=times[0],
        times=ms,
        counts={kind: _sum(table, columns) for kind, columns in kinds.items()},
        engine_counts=table.engine_counts and not named,
        counts_named=named,
        count_facts=unreal_stats.count_facts(kinds) if unreal else {},
        remedies=unreal_stats.REMEDIES if unreal else {},
        run_id=None if run_id is None or is_private("", run_id) else run_id,
        loads={
            name: values
            for name, values in numbers(Kind.LOAD).items()
            if not np.isnan(values).any()
        },
        scalers=numbers(Kind.SCALER),
        parts=parts,
        weights=table.numbers(weight) if weight else None,
        frame_numbers=next(
            (n for n in numbers(Kind.FRAME_NUMBER).values() if not np.isnan(n).any()), None
        ),
        clock_ms=clock_ms(table, found, ms[times[0]]),
        events=tuple(rows.events(table, found)),
        metadata=shown,
        withheld=withheld,
        group=group,
        dropped=table.dropped,
        ignored={
            name: _REASONS.get(role.kind, role.reason)
            for name, role in found.items()
            if name not in in_use
        },
        findings=tuple(dict.fromkeys(table.findings)),
    )


def _named_labels(
    table: Table, facts: dict[str, str], source: Source, reading: Reading
) -> set[str]:
    """The labels that the user asked for. One that a glob or a list matched must look harmless."""

    def key_of(typed: str) -> str:
        return metadata.key_for([*matching(typed, table.columns, globs=False), typed][0])

    typed = [key for key, value in reading.where.items() if not re.search(r"[*?[]", value)]
    matched = {key_of(key) for key in [*reading.where, *source.labels]} & set(facts)
    return {key_of(key) for key in [*typed, reading.by or ""]} | {
        key for key in matched if not is_private(key, facts[key])
    }


def _sum(table: Table, columns: list[str]) -> Floats:
    first, *more = [table.numbers(name) for name in columns] or [np.zeros(len(table))]
    return sum(more, first)


def _weight(table: Table, found: Roles, reading: Reading) -> str | None:
    if reading.weight:
        name = table.find(reading.weight, "--weight")
        if found[name].kind is Kind.THREAD or name in reading.count:
            raise at(table.name, f"'{name}' cannot be both the weight and a time or a count.")
        found[name] = Role(Kind.WEIGHT)
        return name
    return next((n for n in of_kind(found, Kind.WEIGHT) if not constant(table.columns[n])), None)


def _usable(table: Table, found: Roles, time: str, weight: str | None, reading: Reading) -> Table:
    """The rows that have a time, every count and a weight."""
    if weight:
        found[weight] = Role(Kind.WEIGHT)
    counts = of_kind(found, Kind.COUNT)
    for name in (time, *counts):
        table.numbers(name)
    table = table.keep(~np.isnan(table.numbers(time)), f"no {time}")
    if found[time].unit == "fps":
        table = table.keep(table.numbers(time) > 1e-100, "stall (0 FPS)")
    elif not reading.time:
        table = table.keep(table.numbers(time) > 0, f"{time} is not above 0")
    for name in counts:
        values = table.numbers(name)
        if len(values) and not values.min() >= 0:
            table = table.keep(~np.isnan(values), f"no {name}")
            if names.countable(name) and not (reading.count or reading.kinds):
                table = table.keep(table.numbers(name) >= 0, f"{name} is negative")
    if weight:
        table = table.keep(table.numbers(weight) > 0, f"{weight} is not above 0")
    if not len(table):
        reasons = listed(f"{reason} ({count:,})" for reason, count in table.dropped.items())
        raise at(
            table.name, f"has no usable row: {reasons}. Choose columns with --time and --count."
        )
    return table


def _parts(table: Table, found: Roles, loaded: dict[str, Floats]) -> PartTimers | None:
    if table.sampled is not None:
        _, here, there = np.intersect1d(table.lines, table.sampled.lines, True, True)
        ms = {name: table.sampled.numbers(name)[there] for name in table.sampled.columns}
    else:
        here = np.arange(0, len(table), len(table) // 4000 + 1)
        ms = {
            name: to_ms(values[here], unit)
            for name, values in loaded.items()
            if (unit := found[name].unit) and not np.isnan(values[here]).any()
        }
    return PartTimers(here, ms) if ms and len(here) else None
