"""Unreal's CSV Profiler: rows that grow wider, the full header and the metadata at the end."""

import re
from collections import defaultdict
from dataclasses import replace
from io import BytesIO
from itertools import accumulate
from pathlib import Path
from typing import BinaryIO

import numpy as np
import polars as pl

from framecost.config.reading import Reading
from framecost.errors import at
from framecost.readers import metadata
from framecost.readers.capture import Floats
from framecost.readers.cells import floats, trimmed
from framecost.readers.content import MAX_LINE_BYTES, check_width
from framecost.readers.delimited import parse, read_table
from framecost.readers.dialect import Dialect, split
from framecost.readers.table import (
    Column,
    Kind,
    Mask,
    Role,
    Table,
    counted,
    named_columns,
    shown,
)
from framecost.readers.unreal_stats import READER, declared, roles_of

_SAMPLED_ROWS = 4000


def read(name: str, data: bytes | Path, reading: Reading) -> Table:
    """The frames of a capture as the engine wrote it, whether or not it ended well."""
    with data.open("rb", 1 << 16) if isinstance(data, Path) else BytesIO(data) as stream:
        return _read(name, data, stream, reading)


def _read(name: str, data: bytes | Path, stream: BinaryIO, reading: Reading) -> Table:
    starts = [0, *accumulate(map(len, stream))]

    def raw(index: int) -> bytes:
        stream.seek(starts[index])
        return stream.read(starts[index + 1] - starts[index])

    def line(index: int) -> str:
        return raw(index).decode(errors="replace").rstrip("\r\n\0")

    first = header = _names(line(0))
    last = len(starts) - 2
    while last and not line(last).strip(", "):
        last -= 1
    facts: dict[str, str] = {}
    ended = False
    if last and re.match(r"\[(HasHeaderRowAtEnd|Platform)\],", line(last), re.IGNORECASE):
        facts, ended, last = _metadata(line(last)), True, last - 1
    for back in (0, 1):
        if last > back and (again := _names(line(last - back)))[: len(first)] == first:
            header, ended, last = again, True, last - back - 1
            break
    cut = bool(last) and not ended and last == len(starts) - 2 and not raw(last).endswith(b"\n")
    cut = cut and (header[0] == "EVENTS" or line(last).count(",") < len(header) - 1)
    last -= cut
    check_width(name, len(header))

    places = defaultdict(list)
    spelling: dict[str, str] = {}
    for place, stat in enumerate(header):
        places[spelling.setdefault(stat.casefold(), stat)].append(place)
    roles, stock = roles_of(list(places))
    asked = named_columns(reading, places)
    wanted = [n for n in places if roles[n].kind not in (Kind.IGNORED, Kind.PART) or n in asked]
    table = Table(name, READER, {}, np.arange(2, last + 2), roles, metadata=facts)
    table.engine_counts, table.dropped = stock, counted(cut_last_line=cut)
    if not last:
        return table
    stats = _Stats(name, header, places, len(first))
    table.columns, whole = stats.read(data, 1, last, wanted, closed=ended)
    for row in np.flatnonzero(~whole)[:1000]:
        if line(row + 1).strip(", "):
            raise at(name, stats.fault(line(row + 1), wanted), int(row) + 2)
    table.columns["frame"], roles["frame"] = np.arange(float(last)), Role(Kind.FRAME_NUMBER)
    if parts := [n for n in places if roles[n].kind is Kind.PART and n not in asked]:
        rows = np.unique(np.linspace(1, last, min(last, _SAMPLED_ROWS)).round().astype(np.intp))
        some = b"".join(map(raw, rows))
        table.sampled = Table(name, READER, stats.read(some, 0, len(rows), parts)[0], rows + 1)
    if not ended and (unnamed := line(last).count(",") + 1 - len(header)) > 0:
        table.note(
            "unfinished",
            f"{table.file} has no closing header, so the game was killed or is still running, and "
            f"{unnamed} stats that began late have no names and are left out. If kinds are "
            "missing, end the capture with 'csvprofile stop'.",
        )
    if facts.get("csvmaxfilebytesreached") == "1":
        table.note(
            "unfinished", f"{table.file} stops early, at the size that csv.MaxFileSizeMB allows."
        )
    return table.keep(whole)


def resaved(name: str, data: bytes, dialect: Dialect, reading: Reading) -> Table:
    """A capture that a spreadsheet or a script has saved as an ordinary table."""
    *_, closing, last = [b"", *data[-MAX_LINE_BYTES:].rstrip().split(b"\n")[-2:]]
    facts = {}
    if last.lstrip(b'"').startswith(b"[HasHeaderRowAtEnd]"):
        facts = _metadata(",".join(split(last.decode(errors="replace"), dialect.separator)))
        dialect = replace(
            dialect, header=split(closing.decode(errors="replace"), dialect.separator)
        )
        data = data[: data.rfind(closing)]
    table = read_table(name, data, dialect, reading)
    table.metadata |= facts
    return declared(table, late=bool(facts))


def _names(line: str) -> list[str]:
    return [name.strip() for name in line.rstrip(", ").split(",")]


def _metadata(line: str) -> dict[str, str]:
    # The command line comes last, and may hold anything.
    line = re.split(r"\[commandline\]", line, maxsplit=1, flags=re.IGNORECASE)[0]
    pairs = re.findall(r"(?:^|,)\[([^],]+)\],([^,]*)", line)
    facts = metadata.normalised(pair for pair in pairs if pair[0] != "HasHeaderRowAtEnd")
    if facts.get("deviceprofile", "").endswith("Editor"):
        facts["editor"] = "1"
    return facts


class _Stats:
    """Reads stats by name. One that several threads wrote has a column for each, to be summed."""

    def __init__(self, name: str, header: list[str], places: dict[str, list[int]], early: int):
        self.name, self.header, self.places = name, header, places
        self.events = places.get("EVENTS", [-1])[0]
        # Early versions end a row before its events, where it has none.
        self.narrowest = early - (self.events == early - 1)

    def read(
        self, data: bytes | Path, start: int, rows: int, stats: list[str], *, closed: bool = False
    ) -> tuple[dict[str, Column], Mask]:
        """The stats, and which rows are whole. No row of a `closed` file outgrows its header."""
        width = len(self.header)
        types: dict[str, pl.DataType] = {
            str(place): pl.String() if place in (self.events, width) else pl.Float64()
            for place in range(width + 1)
        }
        needed = {place for stat in stats for place in self.places[stat]} | {self.narrowest - 1}
        closed = closed and self.events < width - 1
        wanted = [str(place) for place in sorted(needed | ({width} if closed else set()))]
        frame = parse(data, start, types, wanted, lenient=True).head(rows)
        whole = np.ones(rows, bool)
        if closed:
            whole &= trimmed(frame.drop_in_place(str(width))).is_null().to_numpy()
        values: dict[int, Floats] = {}
        for place in needed - {self.events}:
            column = floats(frame.drop_in_place(str(place)))
            if (absent := np.isnan(column)).any():
                begun = np.maximum.accumulate(~absent) | (place < self.narrowest)
                whole &= ~(absent & begun)
                column = np.where(absent, 0.0, column)
            values[place] = column
        columns: dict[str, Column] = {}
        for stat in stats:
            one, *more = self.places[stat]
            if one == self.events:
                columns[stat] = trimmed(frame[str(one)].str.replace_all(r"##[\d.]+", ""))
            else:
                columns[stat] = sum((values[place] for place in more), values[one])
        return columns, whole

    def fault(self, line: str, stats: list[str]) -> str:
        """What is wrong with a row that is not whole."""
        cells = line.split(",")
        cause = f"has {len(cells)} cells, which fits neither the header nor the rows above."
        for place in (p for stat in stats for p in self.places[stat] if p != self.events):
            if place < len(cells) and not re.fullmatch(r"-?[\d.]+", cells[place]):
                cause = f"'{self.header[place]}' is '{shown(cells[place])}', not a number."
                break
        return f"{cause} Is the file cut or merged here?"
