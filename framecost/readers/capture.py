"""What every reader gives: one run's frames, in ms, with each column's role decided."""

from enum import Enum

import msgspec
import numpy as np
from numpy.typing import NDArray

from framecost.findings import Finding
from framecost.regression.robust import quantile

Floats = NDArray[np.float64]
_MOST_TICK_VALUES = 3
"""A tick of 15.625 ms may be logged as 15 or 16."""


def rounds_to_zero(ms: Floats) -> bool:
    """Whether zeros are frames that ended before a coarse clock's next tick.

    All frames then take whole ticks, and take them exactly, which those under vsync do not.
    """
    zero = ms == 0
    if np.count_nonzero(zero) <= len(ms) / 1000 or not (ms > 0).any():
        return False
    tick = quantile(ms[ms > 0], 0.05)
    ticks = ms[:2000] / tick
    after_one = np.count_nonzero(zero[1:] & (np.abs(ms[:-1] / tick - 1) < 0.1))
    if after_one <= len(ms) / 1000 or np.mean(np.abs(ticks - ticks.round()) < 0.1) < 0.99:
        return False
    return len(np.unique(ms[np.abs(ms / tick - 1) < 0.1])) <= _MOST_TICK_VALUES


class Processor(Enum):
    """One of the two that every drawn frame needs. The value is its name in messages."""

    GAME_THREAD = "game thread"
    GPU = "GPU"


class Event(msgspec.Struct, frozen=True):
    """A marker that the game wrote, or a change in a column such as the map's name."""

    row: int
    text: str
    """With whatever looks private hidden, so it may be stored and printed."""
    is_state: bool = False
    """It is such a change, and holds until the next."""


class PartTimers(msgspec.Struct, frozen=True):
    """Timers of single systems. A very wide format reads them on only some of the rows."""

    rows: NDArray[np.intp]
    ms: dict[str, Floats]
    extra: NDArray[np.bool_] | None = None
    """Which rows were read only for being slow, or beside a slow one. They would bias a mean."""


class TimerFacts(msgspec.Struct, frozen=True):
    """What an engine's format says about one system timer."""

    thread: str
    """The time column of its thread, which the capture need not have."""
    exclusive: bool
    """It leaves out the timers that ran within it, so it holds none and lies in none."""


class MemoryColumn(msgspec.Struct, frozen=True):
    """Memory in use, in a unit of `units.BYTES_IN`. NaN where it was not logged."""

    unit: str
    values: Floats


class CountFacts(msgspec.Struct, frozen=True):
    """What an engine's format says about one count column. Later layers know only this."""

    entity: str = ""
    """The class that it counts. Columns with the same one are likely to be aliases."""
    total: bool = False
    """It is the sum of other columns."""
    primary: bool = False
    """It counts entities themselves, rather than the components that they bring along."""
    helper: bool = False
    """Its class serves another entity, such as a controller, so it should not name a kind."""
    censored_below: int = 0
    """Counts under this are logged as 0."""
    until_collected: bool = False
    """Entities that were destroyed may be counted until the next garbage collection."""


class Refusal(msgspec.Struct, frozen=True):
    """Rows that were parsed, but of which no capture can be made with these options."""

    name: str
    reader: str
    group: str | None
    rows: int
    columns: dict[str, str]
    """What each column holds, and what it would be used as."""
    dropped: dict[str, int]
    message: str
    """The error that `fit` gives."""


class Capture(msgspec.Struct, frozen=True):
    """Columns of equal length, one value a row, in the order of the file."""

    name: str
    """The path as the user gave it."""
    reader: str
    time: str
    """The key of `times` that is the frame time."""
    times: dict[str, Floats]
    """Whole-frame and whole-thread times. Finite in `time`; NaN elsewhere where not logged."""
    counts: dict[str, Floats]
    """What may be entity counts, constant ones too. Always finite.

    Past `limits.WIDE_COLUMNS` or `limits.LONG_ROWS`, those that hold whole numbers of 0 or more may
    be small integers. Convert them before multiplying or adding them.
    """
    engine_counts: bool = False
    """The counts are an engine's stock statistics, among which are totals and aliases."""
    counts_named: bool = False
    """The user chose these counts, so none may be left out as a total or an alias."""
    counts_at_start: bool = False
    """A row's counts are known to be those that began its frame. So the frame time has no lag, and
    a change of the counts may have been paid for on the row before."""
    count_facts: dict[str, CountFacts] = msgspec.field(default_factory=dict)
    """For those counts that the format knows something about."""
    processors: dict[str, Processor] = msgspec.field(default_factory=dict)
    """For those of `times` that are known to be the time of one."""
    summed: tuple[str, ...] = ()
    """Those of `times` that add up several cores, and so are no thread."""
    guessed_threads: tuple[str, ...] = ()
    """Those of `times` that only their names make threads. Their values may overrule that."""
    timed_work: str | None = None
    """The key of `times` that is no column, but the work that the timers show under a cap."""
    timer_facts: dict[str, TimerFacts] = msgspec.field(default_factory=dict)
    """For those of `parts` that the format knows something about."""
    remedies: dict[str, str] = msgspec.field(default_factory=dict)
    """By finding code, a sentence that says how to remove the cause in this engine."""
    run_id: str | None = None
    """An identifier that the recorder gave this run, and that copies of the file share."""
    loads: dict[str, Floats] = msgspec.field(default_factory=dict)
    """Effects of both entities and camera, such as draw calls; the most telling first."""
    scalers: dict[str, Floats] = msgspec.field(default_factory=dict)
    """Settings that an engine moves to hold its frame rate, such as dynamic resolution."""
    memory: dict[str, MemoryColumn] = msgspec.field(default_factory=dict)
    parts: PartTimers | None = None
    weights: Floats | None = None
    """How many samples each row stands for. Above zero."""
    averaged: bool | None = None
    """True if the time is named as a mean or is an FPS counter's; False if the format says that it
    is one frame's."""
    frame_numbers: Floats | None = None
    clock_ms: Floats | None = None
    """When each row was logged, where the file says so in a known unit."""
    events: tuple[Event, ...] = ()
    metadata: dict[str, str] = msgspec.field(default_factory=dict)
    """The labels that may be stored and printed, by lower-case key. See `framecost.labels`."""
    withheld: dict[str, str] = msgspec.field(default_factory=dict)
    """A digest of each other label's value, to tell captures apart. Never store or print it."""
    pooled: frozenset[str] = frozenset()
    """The labels whose values the user matched with a glob, and so wants fitted as one."""
    group: str | None = None
    """The value of the `by` column that these rows share."""
    dropped: dict[str, int] = msgspec.field(default_factory=dict)
    """Rows of the file that are not here, by reason."""
    ignored: dict[str, str] = msgspec.field(default_factory=dict)
    """Columns that play no part, each with the reason."""
    doubted: tuple[str, ...] = ()
    """Those of them that other captures' values may show to be counts."""
    findings: tuple[Finding, ...] = ()

    @property
    def frames(self) -> int:
        """The number of rows."""
        return len(self.times[self.time])
