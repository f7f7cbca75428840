"""Counts from a second file: a list of them for each capture, or a log joined by frame or time."""

from functools import reduce
from pathlib import PurePath

import numpy as np
from msgspec.structs import replace

from framecost.config.reading import Reading
from framecost.errors import at
from framecost.readers import limits
from framecost.readers.capture import Floats
from framecost.readers.columns.clocks import DAY_MS, clock_ms
from framecost.readers.columns.roles import guess_roles
from framecost.readers.columns.shapes import is_rising
from framecost.readers.long_table import pivot
from framecost.readers.table import Role, Table, Use

_QPC_TICKS_IN_MS = 10_000
"""Windows 10 and later run the performance counter at 10 MHz."""
_FIRST_MINUTES_MS = 600_000
"""A log whose clock starts within this of zero counts from its own start."""


def _qpc_columns(table: Table) -> list[str]:
    return [name for name in table.numeric(table.used_as(Use.CLOCK)) if "qpc" in name.casefold()]


def convert_qpc(table: Table) -> None:
    """Give a unit to readings of Windows' performance counter: whole ticks, or else seconds."""
    for name in _qpc_columns(table):
        if table.roles[name].unit is None:
            values = table.numeric([name])[name]
            ms = values * 1000 if (values % 1 > 0).any() else values / _QPC_TICKS_IN_MS
            table.columns = table.columns | {name: ms}
            table.assign([name], replace(table.roles[name], unit="ms"))


def _spellings(path: str) -> list[str]:
    """The ways in which a list may name this file, the most exact first."""
    parts = PurePath(path.casefold().replace("\\", "/")).parts
    tails = ["/".join(parts[start:]) for start in range(len(parts))]
    stems = [tail.removesuffix(".gz").rpartition(".")[0] for tail in tails]
    return [*tails, *filter(None, stems), *parts[-2:-1]]


def per_file(
    table: Table, paths: dict[str, str], reading: Reading
) -> dict[str, dict[str, str]] | None:
    """Each capture's counts and labels, if the table lists captures; None if it is a log.

    `paths` gives each capture's full path, by its name.
    """
    table = guess_roles(table)
    spellings = {name: _spellings(path) for name, path in paths.items()}
    every = {spelling for own in spellings.values() for spelling in own}
    for key in filter(table.is_text, table.columns):
        files = (
            table.text(key).str.to_lowercase().str.replace_all(r"\\", "/").str.strip_prefix("./")
        )
        if files.is_in(every).any() or key.casefold() in ("file", "filename", "path", "capture"):
            break
    else:
        return None
    for row in (files.is_duplicated() & files.is_in(every)).arg_true().tail(1):
        raise at(table.name, f"lists '{files[row]}' twice. Keep one row.", int(table.lines[row]))
    rows = {file: row for row, file in enumerate(files)}
    useful = {*table.asked_for(reading, table.columns), *table.used_as(Use.COUNT, Use.LABEL)}
    wanted = [name for name in table.columns if name != key and name in useful]
    fields = {}
    for name, own in spellings.items():
        row = next((rows[spelling] for spelling in own if spelling in rows), None)
        if row is None:
            raise at(table.name, f"has no row for {name}. Add one, or leave that capture out.")
        for count in (n for n in wanted if table.roles[n].use is Use.COUNT):
            if not table.numbers(count)[row] >= 0:
                raise at(table.name, f"gives no '{count}' for {name}.", int(table.lines[row]))
        fields[name] = {column: table.text(column)[row] or "" for column in wanted}
    return fields


def join(table: Table, time: str, log: Table, reading: Reading) -> Table:
    """The table with the log's counts, each holding until the log's next row."""
    log = pivot(log, reading, timed=False)
    table.findings += log.findings
    log = guess_roles(log)
    asked = log.asked_for(reading, log.columns) - set(table.columns)
    wanted = [name for name in log.columns if log.roles[name].use is Use.COUNT or name in asked]
    if not wanted:
        raise at(log.name, "has no column of counts (--counts-from). Name one with --count.")
    values = {name: log.stored(name) for name in wanted}
    floats = len(table.columns) + sum(column.dtype == float for column in values.values())
    both = f"{table.name} with {log.name}"
    limits.check_table(both, len(table), floats)
    limits.check_counts(both, len(table), sum(column.itemsize for column in values.values()))
    here, there = _join_keys(table, time, log, reading.counts_offset)
    steps = np.diff(there)
    for row in np.flatnonzero(~(steps >= 0))[:1] + 1:
        raise at(log.name, "goes back in time here. Give the log of one run.", int(log.lines[row]))
    rows = np.searchsorted(there, here, "right") - 1
    covered = rows >= 0
    # A log written at a steady rate has ended with its last row; a log of changes has not.
    repeats = not reduce(np.logical_or, (np.diff(column) != 0 for column in values.values())).all()
    if len(steps) and repeats:
        covered &= here <= there[-1] + steps.max() * (1 if steps.max() > 1 else 0)
    if not covered.any() or (here[0] > there[-1] and len(there) > 1):
        raise at(
            log.name,
            f"runs from {there[0]:,.0f} to {there[-1]:,.0f} and {table.name} from {here[0]:,.0f} "
            f"to {here[-1]:,.0f} (frames or ms), so they cannot be joined. If their clocks "
            "start apart, give the seconds between them as counts_offset in a config.",
        )
    for name in set(wanted) & set(table.columns):
        raise at(log.name, f"has a column '{name}', and so has {table.name}. Rename one.")
    columns = table.columns | {name: column[rows] for name, column in values.items()}
    table = replace(table, columns=columns, engine_counts=False)
    table.assign(wanted, Role(Use.COUNT))
    return table.keep(covered, f"not covered by {log.file}")


def _join_keys(table: Table, time: str, log: Table, offset_s: float) -> tuple[Floats, Floats]:
    """What the two are joined by: frame numbers if both have them, else clocks."""
    own, other = table.used_as(Use.FRAME_NUMBER), log.used_as(Use.FRAME_NUMBER)
    if own and other:
        return table.numbers(own[0]), log.numbers(other[0])
    convert_qpc(log)
    own_qpc, other_qpc = _qpc_columns(table), _qpc_columns(log)
    if own_qpc and other_qpc:
        return table.ms(own_qpc[0]), log.ms(other_qpc[0]) + 1000 * offset_s
    frame_ms = table.ms(time)
    # In a log of counts, a column called `time` can only be the clock.
    for name in log.used_as(Use.FRAME_TIME):
        if is_rising(log.numbers(name)):
            log.roles[name] = replace(log.roles[name], use=Use.CLOCK)
    here, there = clock_ms(table, frame_ms), clock_ms(log, None)
    if there is None and other:
        table.note("joined", f"{table.file} has no frame numbers, so its first row is frame 0.")
        return (table.lines - table.lines[0]).astype(float), log.numbers(other[0])
    if there is None:
        cause = "has no column to join by (--counts-from)."
        raise at(log.name, f"{cause} Give it 'file', 'frame', or a clock with its unit: 'time_s'.")
    if here is None:
        here = np.nancumsum(frame_ms)
    elif abs(there[0] + 1000 * offset_s) < _FIRST_MINUTES_MS and _is_absolute(table, log):
        here = here - here[0]
    if min(here[0], there[0]) < DAY_MS:
        table.note(
            "joined",
            f"The counts in {log.file} were joined by time, taking both clocks to start together. "
            "If they did not, give the seconds between them as counts_offset in a config.",
        )
    return here, there + 1000 * offset_s


def _is_absolute(table: Table, log: Table) -> bool:
    """Whether the capture's clock is a date or counts from boot, while the log's is a number."""
    own, other = (next(n for n in t.used_as(Use.CLOCK) if n in t.columns) for t in (table, log))
    return (table.is_text(own) or own in _qpc_columns(table)) and not log.is_text(other)
