"""The `Table` that every format loads: named columns, and the role of each once it is known."""

from collections.abc import Callable, Collection, Iterable, Mapping
from enum import Enum, auto
from pathlib import PurePath

import msgspec
import numpy as np
import polars as pl
from msgspec.structs import replace
from numpy.typing import NDArray

from framecost import names
from framecost.config.reading import Reading
from framecost.errors import at, nearest, printable
from framecost.findings import Finding
from framecost.labels import redact
from framecost.readers.capture import CountFacts, Floats, TimerFacts
from framecost.readers.metadata import key_for

Column = Floats | pl.Series
"""Numbers, with NaN for an empty cell, or text. A wide table's counts may be int8 or int16."""
Mask = NDArray[np.bool_]
Rows = NDArray[np.intp]

MS_IN = {"ms": 1.0, "us": 1e-3, "ns": 1e-6, "s": 1e3}
LARGEST = 1e100
"""Beyond this a value is a placeholder, and its square would overflow."""
PART_ROWS = 4000
"""The number of evenly spread rows on which a very wide format reads its part timers."""
SUMMARY_ROWS = 30
"""A table of more rows than this is taken to be a log of frames, and not a typed summary."""
CUT_OR_MERGED = "Is the file cut or merged here?"


class Use(Enum):
    """What a column is used for. `docs/formats.md` gives examples."""

    FRAME_TIME = auto()
    THREAD = auto()
    PART = auto()
    COUNT = auto()
    LOAD = auto()
    MEMORY = auto()
    """Memory in use, in the unit of its role."""
    SCALER = auto()
    WEIGHT = auto()
    FRAME_NUMBER = auto()
    CLOCK = auto()
    LABEL = auto()
    """Tells apart things that must not be pooled, such as methods."""
    EVENT = auto()
    STATE = auto()
    """Changes now and then within one run, as a map's name does. Each change is an event."""
    NOTE = auto()
    """Becomes metadata if it holds one value, and is otherwise ignored."""
    IGNORED = auto()


TIMES = (Use.FRAME_TIME, Use.THREAD, Use.PART)


class Role(msgspec.Struct, frozen=True):
    """A column's use, with the unit of a time or the reason for ignoring it."""

    use: Use
    unit: str | None = None
    reason: str = ""
    rank: int = 0
    """Of several frame times, or several loads, the lowest is taken first."""
    tentative: bool = False
    """The column may yet prove to be a count: by its values, or by those of other captures."""


def ignored(reason: str, *, tentative: bool = False) -> Role:
    """The role of a column that plays no part."""
    return Role(Use.IGNORED, reason=reason, tentative=tentative)


class Tool(msgspec.Struct, frozen=True):
    """What a format knows of the engine or tool that wrote a table, beyond its columns' roles."""

    name: str
    count_facts: Callable[[Collection[str]], dict[str, CountFacts]] | None = None
    """Gives `Capture.count_facts` for the counts that were chosen."""
    timer_facts: Callable[[Collection[str]], dict[str, TimerFacts]] | None = None
    """Gives `Capture.timer_facts` for the system timers."""
    remedies: Mapping[str, str] = msgspec.field(default_factory=dict)
    counts_at_start: bool = False
    """Gives `Capture.counts_at_start`."""
    omitted_if_zero: tuple[str, ...] = ()
    """Lower-case prefixes of the counts that get no column while they are zero."""
    bystanders: tuple[str, ...] = ()
    """Values of a label that are never the game's, and so make a bad example in a message."""


class Table(msgspec.Struct):
    """One file's rows, or those of one sheet or benchmark in it."""

    name: str
    tool: Tool
    columns: dict[str, Column]
    lines: Rows
    """Each row's line in the file, or its place where the file has no lines."""
    roles: dict[str, Role] = msgspec.field(default_factory=dict)
    """A format gives those that it knows, also of columns that it did not load."""
    guessed: tuple[str, ...] = ()
    """The columns whose roles the format left to `columns.roles`."""
    units: dict[str, str] = msgspec.field(default_factory=dict)
    """Units that stood in the cells."""
    faults: dict[str, tuple[Rows, list[str]]] = msgspec.field(default_factory=dict)
    """The lines on which a column cannot be read, and why: errors only if it is used."""
    sampled: "Table | None" = None
    """Part timers, where the format loaded them on only some of the lines."""
    slow_lines: Rows | None = None
    """Those of them that are no part of the even sample, but were loaded to explain hitches."""
    engine_counts: bool = False
    metadata: dict[str, str] = msgspec.field(default_factory=dict)
    """All of it, private values too: it is not fit to be printed."""
    part: str | None = None
    """The metadata key that tells this table from the file's others, such as `sheet`."""
    titles: tuple[str, ...] = ()
    """The headings above it, the nearest last. They may tell the unit of its times."""
    says_per_item: bool = False
    """Its document speaks of times for each entity."""
    dropped: dict[str, int] = msgspec.field(default_factory=dict)
    findings: list[Finding] = msgspec.field(default_factory=list)

    def __len__(self) -> int:
        return len(self.lines)

    @property
    def file(self) -> str:
        """The name without its folders, for findings, which are saved and passed on."""
        return PurePath(self.name).name

    def keep(self, rows: Mask, reason: str | None = None) -> "Table":
        """A table of these rows. With a reason, the others are counted as dropped."""
        if not (lost := len(self) - int(np.count_nonzero(rows))):
            return self
        kept = replace(
            self,
            columns={
                name: column.filter(rows) if isinstance(column, pl.Series) else column[rows]
                for name, column in self.columns.items()
            },
            lines=self.lines[rows],
            metadata=dict(self.metadata),
            dropped=dict(self.dropped),
            findings=list(self.findings),
        )
        if reason:
            kept.count_dropped(reason, lost)
        return kept

    def count_dropped(self, reason: str, rows: int) -> None:
        """Record that some rows of the file are not in the table."""
        if rows:
            self.dropped[reason] = self.dropped.get(reason, 0) + int(rows)

    def note(self, code: str, message: str, *about: str) -> None:
        """Tell the user of a choice that was made for this file."""
        self.findings.append(Finding(code, message, about))

    def used_as(self, *uses: Use) -> list[str]:
        """The columns that have one of these uses, the lowest rank first."""
        found = [name for name, role in self.roles.items() if role.use in uses]
        return sorted(found, key=lambda name: self.roles[name].rank)

    def assign(self, columns: Iterable[str], role: Role) -> None:
        """Give columns a role, here and not in the table from which this one was cut."""
        self.roles = self.roles | dict.fromkeys(columns, role)

    def find(self, typed: str, option: str) -> str:
        """The column that the user means in this option."""
        if (found := names.find(typed, self.columns)) is None:
            hint = nearest(typed, self.roles | self.columns)
            raise at(self.name, f"has no column '{typed}' ({option}). {hint}")
        return found

    def asked_for(self, reading: Reading, among: Collection[str]) -> set[str]:
        """The columns that the options name, which must be loaded whatever their role."""
        keys = [
            key
            for key in (*reading.where, reading.by, *reading.by_keys)
            if key and (key_for(key) not in self.metadata or names.same(key, among))
        ]
        typed = [*reading.time, *reading.count, *keys, reading.weight]
        typed += [pattern for patterns in reading.kinds.values() for pattern in patterns]
        return {name for pattern in typed if pattern for name in names.select(pattern, among)}

    def is_text(self, name: str) -> bool:
        """Whether a column holds text, and not numbers."""
        return isinstance(self.columns[name], pl.Series)

    def is_constant(self, name: str) -> bool:
        """Whether all of a column's filled cells hold the same value."""
        column = self.columns[name]
        if isinstance(column, pl.Series):
            return column.drop_nulls().n_unique() <= 1
        return not len(column) or not np.fmin.reduce(column) < np.fmax.reduce(column)

    def numeric(self, among: Iterable[str] | None = None) -> dict[str, Floats]:
        """The columns of numbers, with NaN in damaged cells. Unlike `numbers`, it never raises."""
        found = ((n, self.columns.get(n)) for n in (self.columns if among is None else among))
        return {name: column for name, column in found if isinstance(column, np.ndarray)}

    def numbers(self, name: str) -> Floats:
        """A column that is about to be used, as float64. Text or a damaged cell is an error."""
        return np.asarray(self.stored(name), float)

    def stored(self, name: str) -> Floats:
        """Like `numbers`, but in the type in which it is held."""
        column = self.columns[name]
        if isinstance(column, pl.Series):
            row = int(column.cast(pl.Float64, strict=False).is_null().arg_max() or 0)
            cause = f"'{name}' holds text such as '{quote(column[row])}', not numbers."
            raise at(self.name, f"{cause} Name another column.", int(self.lines[row]))
        if name in self.faults:
            lines, causes = self.faults[name]
            for index in np.flatnonzero(np.isin(lines, self.lines))[:1]:
                cause = causes[min(index, len(causes) - 1)]
                raise at(self.name, f"'{name}' {cause}", int(lines[index]))
        return column

    def ms(self, name: str) -> Floats:
        """A time column in ms."""
        return to_ms(self.numbers(name), self.roles[name].unit or "ms")

    def text(self, name: str) -> pl.Series:
        """A column as text, with whole numbers written whole."""
        column = self.columns[name]
        if isinstance(column, pl.Series):
            return column
        return pl.Series(column, nan_to_null=True).cast(pl.String).str.strip_suffix(".0")


def floats(series: pl.Series) -> Floats:
    """A numeric series as an array, with NaN for whatever is no usable number."""
    values: Floats = series.cast(pl.Float64).to_numpy()
    if len(values) and max(np.fmax.reduce(values), -np.fmin.reduce(values)) > LARGEST:
        return np.where(np.abs(values) > LARGEST, np.nan, values)
    return values


def flags(series: pl.Series) -> Mask:
    """A series of booleans as an array, with False for null."""
    return series.fill_null(False).to_numpy()


def to_ms(values: Floats, unit: str) -> Floats:
    """Times in ms. A rate of zero is a stall of unknown length, and gives NaN."""
    values = np.asarray(values, float)
    if unit == "fps":
        return 1000 / np.where(values > 1 / LARGEST, values, np.nan)
    return values if unit == "ms" else values * MS_IN[unit]


def quote(cell: object, most: int = 40) -> str:
    """A cell as it can stand in a message: short, on one line, and with nothing private."""
    text = printable(redact(str(cell or ""))[:200])
    return text if len(text) <= most else f"{text[: most - 20]}...{text[-17:]}"
