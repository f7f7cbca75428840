"""What is kept of a capture: bounded in size, and all that a fit needs."""

from collections.abc import Mapping
from enum import IntEnum
from typing import Literal, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from framecost.frames.memory import Readings
from framecost.readers.capture import Capture
from framecost.regression import Flags, Floats, Indices

Reasons = NDArray[np.uint8]
SAMPLED_FRAMES = 20_000
"""The most frames of one capture that go into percentiles."""
TIMED_FRAMES = ""
ClueType = Literal["timer", "event", "spawned", "freed", "appeared", "first appeared"]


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
    STALE_COUNTS = 9
    CLAMPED = 10

    @property
    def label(self) -> str:
        """The name in results."""
        return "warm-up" if self is Reason.WARM_UP else self.name.lower().replace("_", " ")


HITCH_SIZES_MS = 2 ** np.arange(0, 10, 0.25)
UNPLAYED = (Reason.WARM_UP, Reason.LOADING)
"""Frames that take time, but are no gameplay."""
IS_GAMEPLAY = ~np.isin(list(Reason), [*UNPLAYED, Reason.NO_TIME])
"""By reason, whether a player sits through the frame: spawns and hitches count."""


class Blocks(msgspec.Struct, frozen=True):
    """Means over a few neighbouring frames, without those left out. One value a block."""

    row: Indices
    frames: Floats
    """How many frames were kept."""
    weight: Floats
    """The same, or the sum of their weights where the capture has some."""
    stepped: Flags
    """Whether a count stepped since the block before."""
    ms: Mapping[str, Floats]
    counts: Mapping[str, Floats]
    loads: Mapping[str, Floats]
    created: Mapping[str, Floats]
    """Entities created a frame, for the kinds that change too often to leave those frames out."""
    freed: Mapping[str, Floats]


class Sample(msgspec.Struct, frozen=True):
    """Some columns, on some of the capture's rows."""

    row: Indices
    columns: Mapping[str, Floats]


class LeftOut(msgspec.Struct, frozen=True):
    """The gameplay frames that are in no block."""

    frames: Sample
    """In its one column, `frames`, how many lie at each block."""
    excess_ms: Sample
    """What they took beyond their blocks, in three sums: spawning, periodic work and hitches."""


class Cycle(msgspec.Struct, frozen=True):
    """Work that recurs every so many frames, or else every so many ms."""

    frames: int
    interval_ms: float
    in_steady: bool
    """Whether it is frequent enough for its frames to be among the steady ones."""
    share: float
    """Of the frames that do the work."""
    on: Flags
    """For each frame of the gameplay sample, whether it did this work."""
    excess_ms: Sample
    """What some of those frames took beyond their neighbours, on each channel."""


class Clue(msgspec.Struct, frozen=True):
    """Something that happened on some slow frames, and may have caused them."""

    type: ClueType
    key: str
    """The timer, the event without its numbers, or the kind."""
    spikes: Indices
    """The places among the `Spikes` of those that have it."""
    names: list[str]
    """What it was called on each of them."""
    chance: float
    """That a slow frame has it by coincidence."""
    occurrences: int
    """On how many frames of the capture it was seen."""


class Interval(NamedTuple):
    """How often a `Cycle` recurs."""

    frames: int
    interval_ms: float
    in_steady: bool


class Spikes(msgspec.Struct, frozen=True):
    """A sample of the frames of one cycle, or of the hitches that belong to none."""

    row: Indices
    frame: Floats
    excess_ms: Floats
    weight: Floats
    """How many each stands for."""
    timed: Flags
    """Whether the system timers were read on it."""
    clues: list[Clue]
    candidates: int
    """How many events and changes of counts were tried as clues."""
    cycle: Interval | None


class Trace(msgspec.Struct, frozen=True):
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
    hitches: int
    """Hitches, with those on neighbouring frames counted as one."""
    longer_than: Indices
    """How many of them added more than each of `HITCH_SIZES_MS` to their frames."""
    freezes_ms: tuple[float, float]
    """Its two longest separate hitches or loads."""
    unplayed_ms: dict[Reason, float]
    """What the frames of warm-up, and those of loading, took beyond the median frame."""

    @property
    def frames(self) -> int:
        """The length of the capture."""
        return int(self.reasons.sum())

    @property
    def gameplay_frames(self) -> int:
        """How many of them a player sat through."""
        return int(self.reasons[:, IS_GAMEPLAY].sum())


class Reduction(msgspec.Struct, frozen=True):
    """One capture, reduced."""

    header: Capture
    """The capture's names, labels and facts, with its columns emptied."""
    fingerprint: str
    per_frame: bool
    """Whether the rows are many enough to be a series; else each block is a row of a table."""
    ordered: bool
    """Whether they are in the order of time."""
    smoothed: frozenset[str]
    """The times that are logged as averages, and so do not show single frames."""
    memory: int
    """How many earlier frames the frame time held, if it was a moving average."""
    ranges: dict[str, Floats]
    """The least and the most of each count and each scaler."""
    marks: dict[int, str]
    """Rows at which a new segment may begin, with the event there."""
    map_changes: Indices
    """Those of them that follow loading, or whose event speaks of a map or a menu."""
    blocks: Blocks
    trace: Trace
    gameplay: Sample
    """The times of single frames from all over the gameplay, spawns and hitches among them."""
    sampled_share: float
    """Each frame's chance to be in that sample."""
    mean: Sample
    """One row: each time's mean over all gameplay frames."""
    left_out: LeftOut
    cycles: list[Cycle]
    spikes: list[Spikes]
    steps: Sample
    """The change of each count, on frames where counts stepped."""
    step_excess: Sample
    """On those frames, each time above the level that followed."""
    parts: Sample
    """For each block in which the system timers were read, their means and those of the times on
    the same frames, and as `TIMED_FRAMES` how many those were."""
    parts_in_play: Sample
    """One row: the same for the timers and the frame time over all gameplay frames."""
    readings: dict[str, Readings]
    """Of each memory column."""
    minutes: float
