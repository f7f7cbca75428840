"""Unreal's CSV Profiler: rows that grow wider, the full header and the metadata at the end."""

import re
from collections import defaultdict
from dataclasses import replace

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
from framecost.readers.names import countable, role_by_name
from framecost.readers.table import (
    Column,
    Kind,
    Mask,
    Role,
    Table,
    counted,
    ignored,
    named_columns,
    shown,
)

READER = "Unreal CSV Profiler"
_SAMPLED_ROWS = 4000
_UNKNOWN = ignored("an engine statistic")
_RULES = [
    (re.compile(pattern, re.IGNORECASE), role)
    for pattern, role in {
        r"EVENTS": Role(Kind.EVENT),
        r"FrameTime": Role(Kind.FRAME_TIME, "ms"),
        r"(GameThread|RenderThread|RHIThread|GPU)Time": Role(Kind.THREAD, "ms"),
        r"FrameCost/(?!GameThread/).+": Role(Kind.COUNT),
        r".*(EventWait|Idle).*": ignored("idle time"),
        r"Exclusive/.+|GPU/.+": Role(Kind.PART, "ms"),
        r"(.*/)?(\w+Thread|AllWorkers|[\w ]*Worker[\w #]*)/.+": ignored("a nested timer"),
        r"(ActorCount|Ticks)/.+|Replication/(Num)?Connections": Role(Kind.COUNT),
        r"LightCount/All": Role(Kind.COUNT),
        r"RHI/DrawCalls": Role(Kind.LOAD),
        r"RHI/PrimitivesDrawn": Role(Kind.LOAD, rank=1),
        r"DrawCall/.+|GPUSceneInstanceCount|LightCount/.+": ignored("an effect of what is drawn"),
        r".*(DynamicRes|DynRes|ScreenPercentage)(?!.*(Max|Min)).*": Role(Kind.SCALER),
        r"MaxFrameTime": ignored("a target, not a measured time"),
        r".*Time(_CriticalPath)?": ignored("another timer"),
        r"(?-i:.*[MK]B)|\w*(Profiler|Mem|Pool|Streaming)\w*(/.*)?": ignored("memory or profiling"),
    }.items()
]
_STOCK = re.compile(
    r"(Basic|ChaosPhysics\w*|Chaos\w*|FileIO|NavTasks\w*|Navigation\w*|Scheduler|PSO|RDG\w*|Shaders"
    r"|Lumen\w*|Nanite\w*|RayTracing\w*|DistanceField|HttpManager|IoDispatcher|FMsgLogf|GC|COUNTS"
    r"|SceneCulling|Slate|RHI|Audio|View|VSM|Replication\w*|Networking|LevelStreaming\w*|Animation"
    r"|UObject\w*|AsyncLoading|Transient\w*|CPUUsage\w*|RenderTarget\w*|GPU\w*|Light\w*)(/.*)?",
    re.IGNORECASE,
)


def is_unreal(header: list[str]) -> bool:
    """Whether these are Unreal's columns, also after a spreadsheet or a script has had them."""
    stock = ("Exclusive/", "ActorCount/", "Ticks/", "RHI/", "FrameCost/", "GameThreadTime")
    return any(name.startswith(stock) for name in header) or (
        "EVENTS" in (header[0], header[-1]) and "FrameTime" in header
    )


def roles_of(names: list[str]) -> tuple[dict[str, Role], bool]:
    """Each column's role, and whether the counts are the engine's own."""
    roles = {name: _role(name) for name in names}
    counts = [name for name in names if roles[name].kind is Kind.COUNT]
    own = {name for name in counts if name.casefold().startswith("framecost/")}
    if own:
        roles |= dict.fromkeys(set(counts) - own, ignored("the FrameCost counts are used instead"))
    return roles, not own


def _role(name: str) -> Role:
    for pattern, role in _RULES:
        if pattern.fullmatch(name):
            return role
    # What is left is a game's own stat, or one of the engine's many.
    stat = name.rpartition("/")[2]
    if not _STOCK.fullmatch(name) and countable(stat) and role_by_name(stat).kind is Kind.COUNT:
        return Role(Kind.COUNT)
    return _UNKNOWN


def read(name: str, data: bytes, reading: Reading) -> Table:
    """The frames of a capture as the engine wrote it, whether or not it ended well."""
    ends = _line_ends(data)

    def line(index: int) -> str:
        return data[ends[index] : ends[index + 1]].decode(errors="replace").rstrip("\r\n")

    first = header = _names(line(0))
    last = len(ends) - 2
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
    cut = bool(last) and not ended and last == len(ends) - 2 and not data.endswith(b"\n")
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
        some = b"".join(data[ends[row] : ends[row + 1]] for row in rows)
        table.sampled = Table(name, READER, stats.read(some, 0, len(rows), parts)[0], rows + 1)
    if not ended and (unnamed := line(last).count(",") + 1 - len(header)) > 0:
        table.note(
            "unfinished",
            f"{name} has no closing header, so the game was killed or is still running, and "
            f"{unnamed} stats that began late have no names and are left out. If kinds are "
            "missing, end the capture with 'csvprofile stop'.",
        )
    if facts.get("csvmaxfilebytesreached") == "1":
        table.note("unfinished", f"{name} stops early, at the size that csv.MaxFileSizeMB allows.")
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


def declared(table: Table, *, late: bool = False) -> Table:
    """A table of Unreal's columns with their roles. `late` stats are zero until they begin."""
    spelling: dict[str, str] = {}
    for stat, column in list(table.columns.items()):
        if isinstance(column, pl.Series):
            continue
        if late or stat.startswith(("ActorCount/", "Ticks/")):
            column = np.where(np.maximum.accumulate(~np.isnan(column)), column, 0.0)
            table.columns[stat] = column
        first = spelling.setdefault(re.sub(r" \(\d+\)$", "", stat).casefold(), stat)
        if first != stat:
            table.columns[first] = table.numbers(first) + column
            del table.columns[stat]
    roles, table.engine_counts = roles_of(list(table.columns))
    # Columns that a user added keep the roles that their names and values give them.
    added = {n for n in roles if roles[n] is _UNKNOWN and "/" not in n and not _STOCK.fullmatch(n)}
    added = {n for n in added if isinstance(table.columns[n], pl.Series) or n.lower() == "frame"}
    table.roles = {stat: role for stat, role in roles.items() if stat not in added} | table.roles
    table.reader = READER
    return table


def _names(line: str) -> list[str]:
    return [name.strip() for name in line.rstrip(", ").split(",")]


def _line_ends(data: bytes) -> list[int]:
    ends = [0]
    while ends[-1] < len(data):
        ends.append(data.find(b"\n", ends[-1]) + 1 or len(data))
    return ends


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
        self, data: bytes, start: int, rows: int, stats: list[str], *, closed: bool = False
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
