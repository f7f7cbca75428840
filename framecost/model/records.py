"""The parts of a model file. Times are in ms throughout."""

from math import isfinite

import msgspec
import numpy as np

from framecost.model.formula import Band, Formula
from framecost.regression import Floats


def known(value: float) -> float | None:
    """The value, or None where it is not a finite number."""
    return float(value) if isfinite(value) else None


class Estimate(msgspec.Struct, frozen=True):
    """A time with its 95% interval. None where the data cannot tell."""

    ms: float | None = None
    low: float | None = None
    high: float | None = None

    @staticmethod
    def of(band: Band) -> "Estimate":
        """The first scene of a band."""
        return Estimate(*(known(values[0]) for values in band))


class Cost(Estimate, frozen=True):
    """What one more of a kind costs, at its typical count."""

    share: float | None = None
    """Of this channel's time in a typical frame."""
    law: str | None = None
    parameters: dict[str, float] = {}
    """The law's own numbers where it is curved, such as k and r of k·e^(r·n)."""
    linear_up_to: float | None = None
    """For a curve, the count up to which a straight line is within 5% of the frame."""


class JointCost(Estimate, frozen=True):
    """What kinds that only moved together cost, in the mix in which they moved."""

    mix: dict[str, float] = {}
    share: float | None = None


class SpawnCost(msgspec.Struct, frozen=True):
    """The one-off time to create, and to free, one entity."""

    create: Estimate
    free: Estimate


class Cap(msgspec.Struct, frozen=True):
    """A frame limiter or vsync."""

    ms: float
    share: float
    """Of the steady frames that waited for it, or came too close to tell."""
    stepped: bool = False
    """Times are whole multiples of `ms`, as under double-buffered vsync."""


class Stretch(msgspec.Struct, frozen=True):
    """A part of a capture, such as a menu or another map, with an overhead of its own."""

    capture: str
    first_frame: int
    frames: int
    event: str
    extra_ms: float
    """Over the channel's overhead, which is that of the stretch with the most entities in it."""


class Observed(msgspec.Struct, frozen=True):
    """Gameplay frames as they were measured, with spawns, hitches and any wait for a cap."""

    mean_ms: float
    median_ms: float
    p95_ms: float
    p99_ms: float
    steady_ms: float
    """The mean without the frames that were left out."""


class Tail(msgspec.Struct, frozen=True):
    """How far gameplay frames lie above the steady time, at each percentile.

    frame = steady + excess_ms × (steady / at_ms) ^ power. The power is 1 where slow frames grow
    with the frame, and 0 where hitches add the same time to any.
    """

    at_ms: float
    percentiles: list[float]
    excess_ms: list[float]
    power: list[float]
    jitter: float
    """The standard deviation of steady frames, as a share."""

    def frame_ms(self, steady_ms: Floats, percentile: float) -> Floats:
        """The frame time that this share of frames stays under."""
        scale = np.maximum(steady_ms, 0)[:, None] / self.at_ms
        table = np.maximum.accumulate(self.excess_ms * scale ** np.array(self.power), axis=1)
        place = np.interp(percentile, self.percentiles, np.arange(len(self.percentiles)))
        below = min(int(place), len(self.percentiles) - 2)
        between = (place - below) * (table[:, below + 1] - table[:, below])
        return np.asarray(steady_ms + table[:, below] + between)


class Channel(msgspec.Struct, frozen=True):
    """The fit of one time column: the frame, or one thread."""

    overhead: Estimate
    costs: dict[str, Cost]
    r2: float | None
    observed: Observed
    method: str | None = None
    """`ols`, `relative` (a table, by relative error), `series`, `vsync` or `slowest thread`."""
    joint: list[JointCost] = []
    spawn: dict[str, SpawnCost] = {}
    cap: Cap | None = None
    stretches: list[Stretch] = []
    formula: Formula | None = None
    tail: Tail | None = None
    """None for a summary table, which has only means."""


class SlowFrame(msgspec.Struct, frozen=True):
    """One of the longest frames."""

    capture: str
    frame: int
    ms: float
    reason: str


class Frames(msgspec.Struct, frozen=True):
    """What became of the rows. `read` is `used` plus all that were `left_out`."""

    read: int
    used: int
    left_out: dict[str, int]
    gameplay: int = 0
    """Frames without warm-up and loading; 0 for a summary table."""
    hitches: int = 0
    """Among those, with hitches on neighbouring frames counted as one."""
    hitch_rate: float | None = None
    worst: list[SlowFrame] = []


class CaptureNote(msgspec.Struct, frozen=True):
    """Which capture went in: its name without folders above those that tell it from the rest."""

    name: str
    reader: str
    frames: int
    fingerprint: str


class PartTimer(msgspec.Struct, frozen=True):
    """One system's time, and how much of each kind's cost is spent in it."""

    mean_ms: float
    error_ms: float
    """The standard error of that mean."""
    costs_ms: dict[str, float] = {}


class Points(msgspec.Struct, frozen=True):
    """Some of the blocks that were fitted, for plots. None where a channel did not use one."""

    counts: dict[str, list[float]]
    measured_ms: dict[str, list[float | None]]
    fitted_ms: dict[str, list[float | None]]


class Timeline(msgspec.Struct, frozen=True):
    """The frame time through the captures, one after another, in spans of frames."""

    capture: list[int]
    """An index into the model's captures."""
    frame: list[float]
    mean_ms: list[float]
    max_ms: list[float]
    predicted_ms: list[float | None]
    """The steady work, without any wait for a cap."""
    frames: dict[str, list[int]]
    """How many of each span's frames were `used`, and how many left out for each reason."""


class Histogram(msgspec.Struct, frozen=True):
    """Gameplay frame times. The last bin also holds all that are longer."""

    edges_ms: list[float]
    shares: list[float]
