"""Splits a file's rows into groups that may each be fitted as one, and decides their columns."""

from collections.abc import Iterator

import msgspec
import numpy as np
from msgspec.structs import replace

from framecost import names
from framecost.config.reading import BY_COLUMN, Reading
from framecost.errors import FramecostError, as_argument, at, listed
from framecost.readers import rows
from framecost.readers.columns import clocks, evidence, hints, per_frame, roles, settings, times
from framecost.readers.columns.false_counts import DERIVED
from framecost.readers.columns.label_roles import settle_labels
from framecost.readers.columns.measured import find_methods, find_swept_count
from framecost.readers.columns.shapes import MOST_SWEPT, is_crossed, is_whole, thin
from framecost.readers.columns.time_units import stated_unit
from framecost.readers.long_table import pivot
from framecost.readers.remedies import MissingOptionsError
from framecost.readers.repeats import drop_repeated_frames
from framecost.readers.table import TIMES, Role, Table, Use, ignored, to_ms

_GROUPS_TRIED = 20


class Group(msgspec.Struct, frozen=True):
    """Rows that belong together, and the options by which to read them."""

    table: Table
    reading: Reading
    titles: tuple[str, ...] = ()
    """The values of `by` that the rows share."""
    unsettled: tuple[tuple[str, str], ...] = ()
    """Each label that set these rows apart though no option names it, with its value."""

    @property
    def name(self) -> str | None:
        """What tells the group from the file's others."""
        labels = [
            f"{key}=" * (key != self.table.part) + rows.hide_if_private(key, value)
            for key, value in self.unsettled
        ]
        return ", ".join(filter(None, [*self.titles, *labels])) or None

    def locate(self, error: FramecostError) -> FramecostError:
        """An error in these rows, with the way to leave out the file's other tables."""
        part = self.table.part
        settled = part in set(map(names.fold, self.reading.where))
        if not part or settled or isinstance(error, MissingOptionsError):
            return error
        value = rows.hide_if_private(part, self.table.metadata[part])
        alone = f"--where {as_argument(f'{part}={value}')}"
        return FramecostError(f"{error} This is in the {part} '{value}'; {alone} reads only that.")


def find_groups(tables: list[Table], reading: Reading, *, survey: bool) -> list[Group]:
    """A group for each value of `by`, with a role for each column.

    Rows of different things are refused, unless this is a `survey`: then each is a group.
    """
    if not tables:
        return []
    part = tables[0].part if len({t.metadata.get(t.part or "") for t in tables}) > 1 else None
    part = None if part in {*map(names.fold, reading.by_keys), *rows.pooled_keys(reading)} else part
    groups = [
        Group(table, reading, unsettled=((part, table.metadata[part]),) if part else ())
        for table in tables
    ]
    for key in rows.by_keys(tables[0], reading):
        # A key that only some of the file's tables have divides only those.
        having = [rows.has_key(group.table, key) for group in groups]
        groups = [
            each
            for group, has_key in zip(groups, having, strict=True)
            for each in (_split_by(group, key) if has_key or not any(having) else [group])
        ]
        if len(groups) > rows.MOST_GROUPS:
            raise at(tables[0].name, f"has over {rows.MOST_GROUPS:,} groups (--by), the limit.")
    groups = _keep_timed(groups)
    groups = [replace(group, table=pivot(group.table, group.reading)) for group in groups]
    groups = [each for group in groups for each in _split_unlike(group)]
    free = not (rows.pooled_keys(reading) or any(rows.has_key(t, settings.SWEEP) for t in tables))
    if unlike := [group for group in groups if free and _has_unlike_sweeps(group)]:
        numbered = find_groups(list(map(settings.with_sweep_numbers, tables)), reading, survey=True)
        # Rows in no order would be cut into scraps, of which most have too few counts to fit.
        levels = max(_suitability(group)[1] for group in unlike)
        whole = [
            _suitability(g)[1] >= levels for g in numbered if settings.SWEEP in dict(g.unsettled)
        ]
        groups = numbered if 2 * sum(whole) > len(whole) else groups
    if not survey and any(group.unsettled for group in groups):
        raise _mixed_error(groups, reading)
    return groups


def number_sweeps_if_asked(table: Table, reading: Reading) -> Table:
    """The table with the label `sweep`, if an option names it and the file has no such key."""
    asked = settings.SWEEP in map(names.fold, [*reading.by_keys, *reading.where])
    missing = asked and not rows.has_key(table, settings.SWEEP)
    return settings.with_sweep_numbers(table) if missing else table


def _has_unlike_sweeps(group: Group) -> bool:
    """Whether the time is known, and shows sweeps of different things."""
    if len(table := group.table) > MOST_SWEPT:
        return False
    try:
        found = times.choose_times(_copy(table), group.reading)[:1]
    except FramecostError:
        return False
    columns = table.numeric(found).values()  # Ratios are the same in any unit.
    return any(settings.has_unlike_sweeps(table, np.asarray(values, float)) for values in columns)


def _keep_timed(groups: list[Group]) -> list[Group]:
    """The groups that have values of the time; all, if none has."""

    def is_timed(group: Group) -> bool:
        found = [names.find(time, group.table.columns) for time in group.reading.time[:1]]
        columns = group.table.numeric(filter(None, found)).values()
        if not found:  # Under `--by column`, every group that has a time names it.
            named = [n for n in group.table.columns if hints.role_by_name(n).use in TIMES]
            empty = [not np.nan_to_num(v).any() for v in group.table.numeric(named).values()]
            return not (any(other.reading.time for other in groups) or (empty and all(empty)))
        return all(found) and all(np.nan_to_num(values).any() for values in columns)

    kept = list(filter(is_timed, groups)) if len(groups) > 1 else groups
    for group in kept if len(kept) < len(groups) else ():
        group.table.note("ignored", f"Skipped {len(groups) - len(kept)} of the groups: no time.")
    return kept or groups


def _split_by(group: Group, key: str) -> list[Group]:
    if names.fold(key) == BY_COLUMN and not rows.has_key(group.table, key):
        return _split_by_column(group)
    parts = rows.split_by(group.table, key)
    return [replace(group, table=table, titles=(*group.titles, value)) for value, table in parts]


def _split_by_column(group: Group) -> list[Group]:
    """A group for each time column, in which the others play no part."""
    table, reading = pivot(group.table, group.reading), group.reading
    judged = roles.guess_roles(table, reading.time)
    methods = [table.find(time, "--time") for time in reading.time] or find_methods(judged)
    if not methods:
        return [group]  # It is refused for having no time.
    given = table.roles | {n: r for n, r in judged.roles.items() if r.reason == DERIVED}
    if (count := find_swept_count(judged)) and count not in methods:
        given[count] = Role(Use.COUNT)
        # Beside methods that state no unit, a column that is not named as things is one more.
        if not any(stated_unit(judged, name) for name in methods):
            unsure = (n for n in judged.used_as(Use.COUNT) if n not in (*given, *methods))
            unsure = (n for n in unsure if not is_crossed(*judged.numeric([n, count]).values()))
            unsure = (n for n in unsure if not (hints.is_countable(n) or n in reading.count))
            whole = any(map(is_whole, judged.numeric(methods).values()))
            rivals = [n for n, own in judged.numeric(unsure).items() if whole or not is_whole(own)]
            given |= dict.fromkeys(rivals, ignored("may be another time column"))
            if changing := [name for name in rivals if not judged.is_constant(name)]:
                table = replace(table, findings=list(table.findings))
                cause = f"Left out, as they may be times too: {listed(changing)}."
                table.note("left-out", f"{cause} To fit one, name it with --count.", *changing)
    # One --unit serves many columns here, so it yields to a unit that a column states.
    units = {name: None if stated_unit(judged, name) else reading.unit for name in methods}
    other = ignored("another time column")
    return [
        Group(
            replace(
                table,
                roles=given | {name: other for name in methods if name != method},
                dropped=dict(table.dropped),
            ),
            replace(reading, time=(method,), unit=units[method]),
            (*group.titles, method),
        )
        for method in methods
    ]


def _split_unlike(group: Group) -> Iterator[Group]:
    """The group with its roles; or each part of it, where labels tell different things apart."""
    judged = _decide_roles(group.table, group.reading)
    mixed = settle_labels(judged)
    if mixed is None:
        yield replace(group, table=judged)
    elif len(rows.values_of(judged, mixed)) > rows.MOST_GROUPS:
        table = replace(group.table, findings=list(group.table.findings))
        table.assign([mixed], Role(Use.NOTE))
        cause = f"'{mixed}' has too many values to fit each, so its rows are pooled."
        table.note("pooled", f"{cause} To keep some of them, use --where.", mixed)
        yield from _split_unlike(replace(group, table=table))
    else:
        for value, table in rows.split_by(replace(group.table), mixed):
            unsettled = (*group.unsettled, (mixed, value))
            yield from _split_unlike(replace(group, table=table, unsettled=unsettled))


def _decide_roles(table: Table, reading: Reading) -> Table:
    """A copy of the table with the roles that the names, the values and the options give."""
    judged = drop_repeated_frames(roles.guess_roles(table, reading.time))
    asked = table.asked_for(reading, table.columns) - set(reading.where)
    if reading.count or reading.kinds:
        judged.assign(asked.intersection(judged.used_as(Use.LABEL)), Role(Use.COUNT))
    pooled = [n for key in rows.pooled_keys(reading) if (n := names.find(key, judged.columns))]
    judged.assign(set(pooled) & set(judged.used_as(Use.LABEL)), Role(Use.NOTE))
    per_frame.convert_times(judged)
    if not reading.time:
        clocks.add_frame_time(judged)
    trial = _copy(judged)
    try:
        time = times.choose_times(trial, reading)[0]
    except FramecostError:
        return judged  # The error comes again when the capture is made.
    unit = trial.roles[time].unit or "ms"
    for values in trial.numeric([time]).values():
        among = [name for name in judged.guessed if name not in asked]
        ms = to_ms(values, unit)
        evidence.weigh_columns(judged, time, ms, unit, among)
        settings.find_settings(judged, ms, [n for n in among if n not in (time, *pooled)])
    return judged


def _copy(table: Table) -> Table:
    return replace(table, roles=dict(table.roles), findings=[])


def _suitability(group: Group) -> tuple[bool, int]:
    """How good an example a group makes: it is the game's, and its count takes several values."""
    table = group.table
    unfit = any(value in ("(empty)", *table.tool.bystanders) for _, value in group.unsettled)
    counts = table.numeric([*table.used_as(Use.COUNT)[:1], find_swept_count(table) or ""])
    return not unfit, min(max((len(np.unique(thin(n))) for n in counts.values()), default=0), 3)


def _mixed_error(groups: list[Group], reading: Reading) -> FramecostError:
    """The refusal that names every label which sets some of the groups apart."""
    values: dict[str, list[str]] = {}
    for key, value in (pair for group in groups for pair in group.unsettled):
        if value not in values.setdefault(key, []):
            values[key].append(value)
    best = max(groups[:_GROUPS_TRIED], key=_suitability)
    # A setting that showed itself only in other groups is one in this group too.
    varying = [k for k in values if k in best.table.columns and not best.table.is_constant(k)]
    example = dict(best.unsettled) | {k: rows.values_of(best.table, k)[0] for k in varying}
    return rows.mixed_error(best.table.name, values, reading, example)
