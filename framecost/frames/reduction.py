"""What is kept of a capture: bounded in size, and all that a fit needs."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from framecost.findings import Finding
from framecost.regression import Flags, Floats, Indices

Reasons = NDArray[np.uint8]
SAMPLED_FRAMES = 20_000
"""The most frames of one capture that go into percentiles."""


class Reason(IntEnum):
    """Why a frame is left out of the steady cost."""

    USED = 0
    WARM_UP = 1
    LOADING = 2
    SPAWN = 3
    HITCH = 4
    BLIP = 5
    NO_TIME = 6
    CAPPED = 7
    SLOW_SPELL = 8

    @property
    def label(self) -> str:
        """The name in results."""
        return "warm-up" if self is Reason.WARM_UP else self.name.lower().replace("_", " ")


@dataclass(frozen=True, slots=True)
class Blocks:
    """Means over a few neighbouring frames, without those left out. One value a block."""

    row: Indices
    frames: Floats
    """How many frames were kept."""
    weight: Floats
    """The same, or the sum of their weights where the capture has some."""
    moved: Flags
    """Whether a count stepped since the block before."""
    ms: dict[str, Floats]
    counts: dict[str, Floats]
    loads: dict[str, Floats]
    added: dict[str, Floats]
    """Entities created a frame, for the kinds that change too often to leave those frames out."""
    freed: dict[str, Floats]


@dataclass(frozen=True, slots=True)
class Spawns:
    """The frames on which counts stepped."""

    row: Indices
    change: dict[str, Floats]
    excess_ms: dict[str, Floats]
    """By channel, the time above the level that followed."""


@dataclass(frozen=True, slots=True)
class Sample:
    """Single frames from all over the capture, those left out among them."""

    row: Indices
    reason: Reasons
    ms: dict[str, Floats]
    mean_ms: dict[str, float]
    """Over all gameplay frames, not only these."""


@dataclass(frozen=True, slots=True)
class Trace:
    """The frame time over the whole capture, in equal spans."""

    row: Indices
    frame: Floats
    """The frame number at which each span starts."""
    mean_ms: Floats
    max_ms: Floats
    reasons: Indices
    """Spans × reasons: how many frames had each."""
    worst: list[tuple[int, float, Reason]]
    """The longest frames of gameplay: number, ms and what it was."""
    bursts: int
    """Hitches, with those on neighbouring frames counted as one."""


@dataclass(frozen=True, slots=True)
class Reduction:
    """One capture, reduced."""

    name: str
    reader: str
    time: str
    group: str | None
    fingerprint: str
    metadata: dict[str, str]
    withheld: dict[str, str]
    engine_counts: bool
    counts_named: bool
    per_frame: bool
    """Whether the rows are many enough to be a series; else each block is a row of a table."""
    ordered: bool
    """Whether they are in the order of time."""
    dropped: dict[str, int]
    ranges: dict[str, tuple[float, float]]
    """The least and the most of each count and each scaler."""
    scalers: tuple[str, ...]
    marks: dict[int, str]
    """Rows at which a new stretch may begin, with the event there."""
    map_changes: Indices
    """Those of them that follow loading, or whose event speaks of a map or a menu."""
    blocks: Blocks
    spawns: Spawns
    sample: Sample
    trace: Trace
    part_rows: Indices
    parts_ms: dict[str, Floats]
    """Part timers on some steady frames: those of `part_rows`."""
    findings: tuple[Finding, ...]
