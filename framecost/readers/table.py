"""What every format is loaded as: named columns, before their roles are decided."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from fnmatch import fnmatchcase
from pathlib import PurePath

import numpy as np
import polars as pl
from numpy.typing import NDArray

from framecost.config.reading import Reading
from framecost.errors import at, nearest, printable
from framecost.findings import Finding
from framecost.labels import redact
from framecost.readers.capture import Floats

Column = Floats | pl.Series
"""Numbers, with NaN for an empty cell, or text."""
Mask = NDArray[np.bool_]
Rows = NDArray[np.intp]

MS_IN = {"ms": 1.0, "us": 1e-3, "ns": 1e-6, "s": 1e3}


class Kind(Enum):
    """What a column can be."""

    FRAME_TIME = auto()
    THREAD = auto()
    PART = auto()
    COUNT = auto()
    LOAD = auto()
    SCALER = auto()
    WEIGHT = auto()
    FRAME_NUMBER = auto()
    CLOCK = auto()
    LABEL = auto()
    """Tells apart things that must not be pooled."""
    EVENT = auto()
    NOTE = auto()
    """Describes the capture where it holds one value, and is otherwise ignored."""
    IGNORED = auto()


@dataclass(frozen=True, slots=True)
class Role:
    """A column's kind, with the unit of a time or the reason for ignoring it."""

    kind: Kind
    unit: str | None = None
    reason: str = ""
    rank: int = 0
    """Of several frame times, or several loads, the lowest is taken first."""


def ignored(reason: str) -> Role:
    """The role of a column that plays no part."""
    return Role(Kind.IGNORED, reason=reason)


@dataclass(slots=True)
class Table:
    """One file's rows, or those of one sheet or benchmark in it."""

    name: str
    reader: str
    columns: dict[str, Column]
    lines: Rows
    """Each row's line in the file, or its place where the file has no lines."""
    roles: dict[str, Role] = field(default_factory=dict)
    """What the format says of its columns, those that were not loaded too."""
    units: dict[str, str] = field(default_factory=dict)
    """Units that stood in the cells."""
    faults: dict[str, tuple[Rows, list[str]]] = field(default_factory=dict)
    """The lines on which a column cannot be read, and why: errors only if it is used."""
    sampled: "Table | None" = None
    """Part timers, on some of the lines."""
    engine_counts: bool = False
    metadata: dict[str, str] = field(default_factory=dict)
    part: str | None = None
    """The metadata key that tells this table from the file's others."""
    dropped: dict[str, int] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.lines)

    @property
    def file(self) -> str:
        """The name without its folders, for findings, which are saved and passed on."""
        return PurePath(self.name).name

    def keep(self, rows: Mask, reason: str | None = None) -> "Table":
        """A table of these rows. With a reason, the others are counted as dropped."""
        lost = len(self) - int(np.count_nonzero(rows))
        if not lost:
            return self
        dropped = dict(self.dropped)
        if reason:
            dropped[reason] = dropped.get(reason, 0) + lost
        return replace(
            self,
            columns={
                name: column.filter(rows) if isinstance(column, pl.Series) else column[rows]
                for name, column in self.columns.items()
            },
            lines=self.lines[rows],
            metadata=dict(self.metadata),
            dropped=dropped,
            findings=list(self.findings),
        )

    def note(self, code: str, message: str, *names: str) -> None:
        """Tell the user of a choice that was made for this file."""
        self.findings.append(Finding(code, message, names))

    def find(self, name: str, option: str) -> str:
        """The column that the user means."""
        found = matching(name, self.columns, globs=False)
        if not found:
            choices = nearest(name, self.roles | self.columns)
            raise at(self.name, f"has no column '{name}' ({option}). {choices}")
        return found[0]

    def numbers(self, name: str) -> Floats:
        """A column that is about to be used, so must be numbers throughout."""
        column = self.columns[name]
        if isinstance(column, pl.Series):
            row = int(column.cast(pl.Float64, strict=False).is_null().arg_max() or 0)
            cause = f"'{name}' holds text such as '{shown(column[row])}', not numbers."
            raise at(self.name, f"{cause} Name another column.", int(self.lines[row]))
        if name in self.faults:
            lines, causes = self.faults[name]
            for index in np.flatnonzero(np.isin(lines, self.lines))[:1]:
                cause = causes[min(index, len(causes) - 1)]
                raise at(self.name, f"'{name}' {cause}", int(lines[index]))
        return column

    def text(self, name: str) -> pl.Series:
        """A column as labels, with whole numbers written whole."""
        column = self.columns[name]
        if isinstance(column, pl.Series):
            return column
        return pl.Series(column, nan_to_null=True).cast(pl.String).str.strip_suffix(".0")


def shown(cell: object) -> str:
    """A cell as it can stand in a message."""
    text = printable(redact(str(cell or ""))[:41])
    return text if len(text) <= 40 else text[:37] + "..."


def matching(pattern: str, names: Iterable[str], *, globs: bool = True) -> list[str]:
    """The name as written, else in another case or without its unit, else those of a glob."""
    every, folded = list(names), pattern.strip().casefold()
    if pattern in every:
        return [pattern]
    if same := [name for name in every if name.casefold() == folded]:
        return same[:1]
    bare = [name for name in every if name.casefold().startswith((f"{folded} (", f"{folded}("))]
    if len(bare) == 1:
        return bare
    return [name for name in every if globs and fnmatchcase(name.casefold(), folded)]


def named_columns(reading: Reading, names: Iterable[str]) -> set[str]:
    """The columns that options ask for, which must be loaded whatever their role."""
    every = list(names)
    asked = [*reading.time, *reading.count, *reading.where, reading.by, reading.weight]
    asked += [pattern for patterns in reading.kinds.values() for pattern in patterns]
    return {name for pattern in asked if pattern for name in matching(pattern, every)}


def to_ms(values: Floats, unit: str) -> Floats:
    """Times in ms. A rate of zero is a stall of unknown length."""
    if unit == "fps":
        return 1000 / np.where(values > 1e-100, values, np.nan)
    return values if unit == "ms" else values * MS_IN[unit]


def counted(**reasons: int) -> dict[str, int]:
    """Dropped rows by reason, without the reasons that did not occur."""
    return {reason.replace("_", " "): rows for reason, rows in reasons.items() if rows}


def constant(column: Column) -> bool:
    """Whether all the cells that are filled hold the same value."""
    if isinstance(column, pl.Series):
        return column.drop_nulls().n_unique() <= 1
    return not len(column) or not np.fmin.reduce(column) < np.fmax.reduce(column)


def of_kind(roles: Mapping[str, Role], *kinds: Kind) -> list[str]:
    """The columns of these kinds, the lowest rank first."""
    return sorted((n for n in roles if roles[n].kind in kinds), key=lambda n: roles[n].rank)
