"""Unreal's CSV Profiler: rows that grow wider, the full header and the metadata at the end."""

import re
from collections import defaultdict
from functools import partial
from io import BytesIO
from itertools import islice
from pathlib import Path
from typing import BinaryIO

import numpy as np
import polars as pl
from msgspec.structs import replace

from framecost.readers import limits, metadata
from framecost.readers.formats.base import CaptureFile, Format, Layout, Tables
from framecost.readers.formats.delimited import parse, read_table
from framecost.readers.formats.unreal_stats import UNREAL, finish, is_unreal, roles_of
from framecost.readers.table import (
    CUT_OR_MERGED,
    PART_ROWS,
    Column,
    Mask,
    Role,
    Rows,
    Table,
    Use,
    quote,
)
from framecost.readers.text import wide
from framecost.readers.text.cells import trim
from framecost.readers.text.dialect import Dialect, split
from framecost.readers.text.encoding import count_line_ends
from framecost.regression.robust import thinning

_LAYOUT = Layout(UNREAL, is_unreal, finish=finish)
_LONG_BYTES = 500_000
_MOST_SLOW_ROWS = 1500
"""With their neighbours, about as many as the even sample of the part timers."""
_LEVEL_ROWS = 48
_SLOW_SHARE = 0.2
"""Above the mean of `_LEVEL_ROWS` rows. It is well under the least that a hitch takes."""
_NO_LABEL = re.compile("hasheaderrowatend|csvbench_|hasgtstalls", re.IGNORECASE)
"""Metadata about the file, or that the profiler measures anew in each capture."""


def _read_path(file: CaptureFile, path: Path) -> Tables:
    """Read a long capture straight from the disk, since most of its columns are not needed."""
    with path.open("rb", 1 << 16) as stream:
        start = stream.read(_LONG_BYTES) if path.stat().st_size > _LONG_BYTES else b""
        if not _is_as_written(start.decode("latin-1").split("\n", 3)):
            return None
        stream.seek(0)
        return [_read_as_written(file, stream)]


def _read_text(file: CaptureFile) -> Tables:
    if _is_as_written(file.lines):
        return [_read_as_written(file, BytesIO(file.data))]
    if file.dialect and file.dialect.header and is_unreal(file.dialect.header):
        return [_read_resaved(file, file.dialect)]
    return None


def _refuse_binary(file: CaptureFile) -> None:
    if file.data.startswith(b"\x06CSVBIN"):
        raise file.error("is Unreal's binary CSV. Use the .csv, or convert it with CSVConvert.")


def _is_as_written(lines: list[str]) -> bool:
    """Whether these are the first lines of a capture as the engine wrote it, with no quoting."""
    header = lines[0].rstrip("\r").split(",")
    if "EVENTS" not in (header[0], header[-1]) or not is_unreal(header):
        return False
    return not any(re.match(r'"[^"]*",|.*,"[\d.,]+"', line) for line in lines[1:3])


def _read_as_written(file: CaptureFile, stream: BinaryIO) -> Table:
    """The frames of a capture, whether or not it ended well."""
    lengths = np.fromiter(map(len, islice(stream, limits.MAX_ROWS + 2)), np.int64)
    limits.check_table(file.name, len(lengths) + count_line_ends(stream) - 1, 0)
    starts = np.append(0, lengths.cumsum())

    def raw(index: int) -> bytes:
        stream.seek(starts[index])
        return stream.read(lengths[index])

    def line(index: int) -> str:
        return raw(index).decode(errors="replace").rstrip("\r\n\0")

    first = header = _split_header(line(0))
    last = len(lengths) - 1
    while last and not line(last).strip(", "):
        last -= 1
    facts: dict[str, str] = {}
    ended = False
    if last and re.match(r"\[(HasHeaderRowAtEnd|Platform)\],", line(last), re.IGNORECASE):
        facts, ended, last = _read_metadata(line(last)), True, last - 1
    for back in (0, 1):
        if last > back and (again := _split_header(line(last - back)))[: len(first)] == first:
            header, ended, last = again, True, last - back - 1
            break
    cut = bool(last) and not ended and last == len(lengths) - 1 and not raw(last).endswith(b"\n")
    cut = cut and (header[0] == "EVENTS" or line(last).count(",") < len(header) - 1)
    last -= cut
    limits.check_table(file.name, 0, len(header))

    places = defaultdict(list)
    spelling: dict[str, str] = {}
    for place, stat in enumerate(header):
        places[spelling.setdefault(stat.casefold(), stat)].append(place)
    roles, stock = roles_of(list(places))
    table = Table(file.name, UNREAL, {}, np.arange(2, last + 2), roles, metadata=facts)
    table.engine_counts = stock
    table.count_dropped("cut last line", cut)
    asked = table.asked_for(file.reading, places)
    wanted = [n for n in places if roles[n].use not in (Use.IGNORED, Use.PART) or n in asked]
    if not last:
        return table
    stats = _StatReader(file.name, header, places, len(first))
    table.columns, whole = stats.read(stream, 1, last, wanted, closed=ended)
    for row in np.flatnonzero(~whole)[:1000]:
        if line(row + 1).strip(", "):
            raise file.error(stats.explain(line(row + 1), wanted), int(row) + 2)
    table.columns["frame"], roles["frame"] = np.arange(float(last)), Role(Use.FRAME_NUMBER)
    if parts := [n for n in places if roles[n].use is Use.PART and n not in asked]:
        even = np.arange(1, last + 1)[thinning(last, PART_ROWS)]
        slow = np.setdiff1d(_find_slow_rows(table, whole) + 1, even)
        rows, table.slow_lines = np.union1d(even, slow), slow + 1
        some = BytesIO(b"".join(map(raw, rows)))
        table.sampled = Table(file.name, UNREAL, stats.read(some, 0, len(rows), parts)[0], rows + 1)
    if not ended and (unnamed := line(last).count(",") + 1 - len(header)) > 0:
        table.note(
            "unfinished",
            f"{table.file} has no closing header, so the game was killed or is still running, and "
            f"{unnamed} stats that began late have no names and are left out. If kinds are "
            "missing, end the capture with 'csvprofile stop'.",
        )
    if facts.get("csvmaxfilebytesreached") == "1":
        cause = "stops early, at the size that csv.MaxFileSizeMB allows."
        table.note("unfinished", f"{table.file} {cause}")
    return table.keep(whole)


def _find_slow_rows(table: Table, whole: Mask) -> Rows:
    """The rows on which a time stands out most, and those beside them, whose timers may lag."""
    times = table.numeric(table.used_as(Use.FRAME_TIME, Use.THREAD)).values()
    starts = np.arange(0, len(whole), _LEVEL_ROWS)
    excess, level = np.zeros((2, len(whole)))
    for ms in times:
        means = np.add.reduceat(ms, starts) / np.diff(starts, append=len(ms))
        own = means.repeat(_LEVEL_ROWS)[: len(ms)]
        excess, level = np.maximum(excess, ms - own), np.maximum(level, own)
    slow = np.flatnonzero(excess > _SLOW_SHARE * level)
    slow = slow[np.argsort(-excess[slow], kind="stable")[:_MOST_SLOW_ROWS]]
    rows = np.concatenate([slow - 1, slow, slow + 1]).clip(0, len(whole) - 1)
    return rows[whole[rows]]


def _read_resaved(file: CaptureFile, dialect: Dialect) -> Table:
    """A capture that a spreadsheet or a script has saved as an ordinary table."""
    *_, closing, last = [b"", *file.data[-limits.MAX_LINE_BYTES :].rstrip().split(b"\n")[-2:]]
    if not last.lstrip(b'"').startswith(b"[HasHeaderRowAtEnd]"):
        return read_table(file, dialect, _LAYOUT)
    header, pairs = (split(s.decode(errors="replace"), dialect.separator) for s in (closing, last))
    facts = _read_metadata(",".join(pairs))
    table = read_table(
        replace(file, data=file.data[: file.data.rfind(closing)]),
        replace(dialect, header=header),
        replace(_LAYOUT, finish=partial(finish, late=bool(facts))),
    )
    table.metadata |= facts
    return table


def _split_header(line: str) -> list[str]:
    return [name.strip() for name in line.rstrip(", ").split(",")]


def _read_metadata(line: str) -> dict[str, str]:
    # The command line comes last, and may hold anything.
    line = re.split(r"\[commandline\]", line, maxsplit=1, flags=re.IGNORECASE)[0]
    pairs = re.findall(r"(?:^|,)\[([^],]+)\],([^,]*)", line)
    facts = metadata.normalise(pair for pair in pairs if not _NO_LABEL.match(pair[0]))
    if facts.get("deviceprofile", "").endswith("Editor"):
        facts["editor"] = "1"
    return facts


class _StatReader:
    """Reads stats by name. One that several threads wrote has a column for each, to be summed."""

    def __init__(self, name: str, header: list[str], places: dict[str, list[int]], early: int):
        self.name, self.header, self.places = name, header, places
        self.events = places.get("EVENTS", [-1])[0]
        # Early versions end a row before its events, where it has none.
        self.narrowest = early - (self.events == early - 1)

    def read(
        self, stream: BinaryIO, start: int, rows: int, stats: list[str], *, closed: bool = False
    ) -> tuple[dict[str, Column], Mask]:
        """The stats, and which rows are whole. If `closed`, one wider than the header is not."""
        width = len(self.header)
        types: dict[str, pl.DataType] = {
            str(place): pl.String() if place in (self.events, width) else pl.Float64()
            for place in range(width + 1)
        }
        needed = {place for stat in stats for place in self.places[stat]} | {self.narrowest - 1}
        closed = closed and self.events < width - 1
        wanted = [str(place) for place in sorted(needed | ({width} if closed else set()))]
        limits.check_table(self.name, rows, len(needed))
        narrow = wide.NarrowColumns(rows, {place: types[place] for place in wanted})
        begun = np.array(sorted(needed - {self.events})) < self.narrowest
        whole, done = np.ones(rows, bool), 0
        for text in wide.cut_pieces(stream, start):
            piece = parse(text, 0, types, wanted, lenient=True).head(rows - done)
            numbers = wide.to_matrix(piece)
            if (absent := np.isnan(numbers)).any():
                gaps = absent & (np.logical_or.accumulate(~absent) | begun)
                whole[done : done + len(piece)] = ~gaps.any(axis=1)
                numbers[absent] = 0
            begun |= ~absent.all(axis=0)
            narrow.append(piece, numbers)
            done += len(piece)
        cells = Table(self.name, UNREAL, narrow.finish(), np.arange(rows))
        if closed:
            whole &= trim(cells.text(str(width))).is_null().to_numpy()
        columns: dict[str, Column] = {}
        for stat in stats:
            one, *more = map(str, self.places[stat])
            if one == str(self.events):
                columns[stat] = trim(cells.text(one).str.replace_all(r"##[\d.]+", ""))
            else:
                columns[stat] = sum(map(cells.numbers, more), cells.stored(one))
        return columns, whole

    def explain(self, line: str, stats: list[str]) -> str:
        """What is wrong with a row that is not whole."""
        cells = line.split(",")
        cause = f"has {len(cells)} cells, which fits neither the header nor the rows above."
        for place in (p for stat in stats for p in self.places[stat] if p != self.events):
            if place < len(cells) and not re.fullmatch(r"-?[\d.]+", cells[place]):
                cause = f"'{self.header[place]}' is '{quote(cells[place])}', not a number."
                break
        return f"{cause} {CUT_OR_MERGED}"


FORMAT = Format(_read_text, _refuse_binary, _read_path, _LAYOUT)
