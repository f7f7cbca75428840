"""Counts from a second file: a list of them for each capture, or a log joined by frame or time."""

from dataclasses import replace
from pathlib import PurePath

import numpy as np
import polars as pl

from framecost.config.reading import Reading
from framecost.errors import at
from framecost.readers import roles
from framecost.readers.capture import Floats
from framecost.readers.clocks import DAY_MS, clock_ms
from framecost.readers.sources import Source
from framecost.readers.table import Kind, Role, Table, named_columns, of_kind, to_ms


def _table(log: Source, reading: Reading) -> Table:
    tables = log.tables(Reading(decimal=reading.decimal, count=reading.count, kinds=reading.kinds))
    if len(tables) != 1 or not len(tables[0]):
        raise at(log.name, "should hold one table with rows of counts (--counts-from).")
    return tables[0]


def _spellings(path: str) -> list[str]:
    """The ways in which a list may name this file, the most exact first."""
    parts = PurePath(path.casefold().replace("\\", "/")).parts
    tails = ["/".join(parts[start:]) for start in range(len(parts))]
    stems = [tail.removesuffix(".gz").rpartition(".")[0] for tail in tails]
    return [*tails, *filter(None, stems), *parts[-2:-1]]


def per_file(
    log: Source, sources: list[Source], reading: Reading
) -> dict[str, dict[str, str]] | None:
    """Each source's counts and labels, if the file lists captures; None if it is a log."""
    table = _table(log, reading)
    spellings = {
        s.name: _spellings(s.content if isinstance(s.content, str) else s.name) for s in sources
    }
    every = {spelling for own in spellings.values() for spelling in own}
    found = roles.guess(table, Reading())
    for key, column in table.columns.items():
        if not isinstance(column, pl.Series):
            continue
        files = (
            column.str.to_lowercase()
            .str.replace_all("\\", "/", literal=True)
            .str.strip_prefix("./")
        )
        if files.is_in(every).any() or key.casefold() in ("file", "filename", "path", "capture"):
            break
    else:
        return None
    for row in (files.is_duplicated() & files.is_in(every)).arg_true().tail(1):
        raise at(log.name, f"lists '{files[row]}' twice. Keep one row.", int(table.lines[row]))
    rows = {file: row for row, file in enumerate(files)}
    asked = named_columns(reading, table.columns)
    wanted = [
        n
        for n in table.columns
        if n != key and (n in asked or found[n].kind in (Kind.COUNT, Kind.LABEL))
    ]
    fields = {}
    for name, own in spellings.items():
        row = next((rows[spelling] for spelling in own if spelling in rows), None)
        if row is None:
            raise at(log.name, f"has no row for {name}. Add one, or leave that capture out.")
        for count in (n for n in wanted if found[n].kind is Kind.COUNT):
            if not table.numbers(count)[row] >= 0:
                raise at(log.name, f"gives no '{count}' for {name}.", int(table.lines[row]))
        fields[name] = {column: table.text(column)[row] or "" for column in wanted}
    return fields


def with_counts(
    table: Table, found: dict[str, Role], time: str, log: Source, reading: Reading
) -> Table:
    """The table with the log's counts, each holding until the log's next row."""
    counts = _table(log, reading)
    theirs = roles.guess(counts, Reading())
    asked = named_columns(reading, counts.columns)
    wanted = [
        n
        for n in counts.columns
        if theirs[n].kind is Kind.COUNT or (n in asked and n not in table.columns)
    ]
    if not wanted:
        raise at(log.name, "has no column of counts (--counts-from). Name one with --count.")
    here, there = _keys(table, found, time, counts, theirs, reading)
    steps = np.diff(there)
    for row in np.flatnonzero(~(steps >= 0))[:1] + 1:
        raise at(
            log.name, "goes back in time here. Give the log of one run.", int(counts.lines[row])
        )
    rows = np.searchsorted(there, here, "right") - 1
    values = {name: counts.numbers(name) for name in wanted}
    covered = rows >= 0
    # A log written at a steady rate has ended with its last row; a log of changes has not.
    repeats = not np.any([np.diff(column) != 0 for column in values.values()], axis=0).all()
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
    found |= dict.fromkeys(wanted, Role(Kind.COUNT))
    columns = table.columns | {name: column[rows] for name, column in values.items()}
    return replace(table, columns=columns, engine_counts=False).keep(
        covered, f"not covered by {counts.file}"
    )


def _keys(
    table: Table,
    ours: dict[str, Role],
    time: str,
    log: Table,
    theirs: dict[str, Role],
    reading: Reading,
) -> tuple[Floats, Floats]:
    """What the two are joined by: frame numbers if both have them, else clocks."""
    own, other = of_kind(ours, Kind.FRAME_NUMBER), of_kind(theirs, Kind.FRAME_NUMBER)
    if own and other:
        return table.numbers(own[0]), log.numbers(other[0])
    frame_ms = to_ms(table.numbers(time), ours[time].unit or "ms")
    # In a log of counts, a column called `time` can only be the clock.
    theirs = theirs | {
        n: replace(theirs[n], kind=Kind.CLOCK)
        for n in of_kind(theirs, Kind.FRAME_TIME)
        if roles.rising(log.numbers(n))
    }
    here, there = clock_ms(table, ours, frame_ms), clock_ms(log, theirs, None)
    if there is None and other:
        table.note("joined", f"{table.file} has no frame numbers, so its first row is frame 0.")
        return (table.lines - table.lines[0]).astype(float), log.numbers(other[0])
    if there is None:
        cause = "has no column to join by (--counts-from)."
        raise at(log.name, f"{cause} Give it 'file', 'frame', or a clock with its unit: 'time_s'.")
    if here is None:
        here = np.nancumsum(frame_ms)
    if min(here[0], there[0]) < DAY_MS:
        table.note(
            "joined",
            f"The counts in {log.file} were joined by time, taking both clocks to start together. "
            "If they did not, give the seconds between them as counts_offset in a config.",
        )
    return here, there + 1000 * reading.counts_offset
