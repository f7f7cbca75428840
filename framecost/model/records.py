"""The records of a model file. Times are in ms throughout."""

import msgspec

from framecost.findings import Finding
from framecost.model.effects import Estimate
from framecost.model.hitches import HitchCause
from framecost.model.memory import Memory
from framecost.model.mixes import Kind
from framecost.model.periodic import Period, Periodic, Phase
from framecost.model.recorded import Recorded
from framecost.model.results import Results
from framecost.model.shares import Share
from framecost.model.slow_frames import SlowFrames, SlowSort
from framecost.model.tail import Tail
from framecost.model.traits import Assets, Pricing

FORMAT = 2
HELD_THROUGHOUT = 0.99
"""Where more of the frames than this waited for a cap, the rest are taken for disturbances."""


class Cost(Estimate, frozen=True):
    """What one more of a kind costs, at its typical count."""

    share: float | None = None
    """Of this channel's time in a typical frame."""
    law: str | None = None
    parameters: dict[str, float] = msgspec.field(default_factory=dict)
    """The law's own numbers where it is curved, such as k and r of k·e^(r·n)."""
    linear_up_to: float | None = None
    """For a curve, the count up to which a straight line is within 5% of the frame."""


class JointCost(Estimate, frozen=True):
    """What kinds that only moved together cost, in the mix in which they moved."""

    mix: dict[str, float] = msgspec.field(default_factory=dict)
    share: float | None = None


class Interaction(Estimate, frozen=True):
    """What each pair of two kinds costs, on top of what each of them costs alone."""

    kinds: tuple[str, ...] = ()


class SpawnCost(msgspec.Struct, frozen=True):
    """The one-off time to create, and to free, one entity."""

    create: Estimate
    free: Estimate


class Cap(msgspec.Struct, frozen=True):
    """A frame limiter or vsync."""

    ms: float
    """The shortest, if the cap changed."""
    share: float
    """Of the steady frames that waited for it, or came too close to tell."""
    stepped: bool = False
    """Times are whole multiples of `ms`, as under double-buffered vsync."""
    exact_share: float = 0.0
    """Of the steady frames whose measured time is the cap itself."""
    others_ms: list[float] = []
    """Longer caps that were in force in parts of the captures."""
    hides_work: bool = False
    """The wait may hold the work of a thread that was not logged, such as the GPU's."""


class Segment(msgspec.Struct, frozen=True):
    """A part of a capture, such as a menu or another map, with an overhead of its own."""

    capture: str
    first_frame: int
    frames: int
    event: str
    extra_ms: float
    """Over the channel's overhead, which is that of the segment with the most entities in it."""
    idle: bool = False
    """Whether it is a pause or a menu: its counts stood still for long, or took no time."""
    ms: float | None = None
    """Its median frame."""


class Observed(msgspec.Struct, frozen=True):
    """Gameplay frames as they were measured, with spawns, hitches and any wait for a cap."""

    mean_ms: float
    median_ms: float
    p95_ms: float
    p99_ms: float
    steady_ms: float
    """The mean without the frames that were left out."""


class LoadCheck(msgspec.Struct, frozen=True):
    """The backtest at one load, which is named by a kind's count."""

    kind: str
    load: str
    """`light`, `heavy` or, for a large error in between, `medium`."""
    count: float
    measured_ms: float
    predicted_ms: float
    holds: bool

    @property
    def error(self) -> float:
        """As a share of the measured time."""
        return self.predicted_ms / self.measured_ms - 1 if self.measured_ms else 0.0


class Backtest(msgspec.Struct, frozen=True):
    """How well each stretch of the captures is predicted by a fit of the others."""

    holds: bool
    error: float
    """The mean absolute error, as a share of the mean time."""
    stretches: int
    loads: list[LoadCheck]
    """The worst first, and at most 12."""
    worst_row: int
    """The row of its capture near which the error was largest."""
    slowness: float | None = None
    """Where the system timers' shared changes of speed were divided out first, their mean."""
    worse_than_mean: bool = False
    """Whether it failed because the mean time alone is clearly nearer to the frames."""


class Breakdown(msgspec.Struct, frozen=True):
    """The measured mean, in parts that add up to it. One that is None lies in `unexplained`."""

    overhead: float | None
    kinds: float | None
    periodic: float
    """All periodic work, so `overhead` and `kinds` here are without any of it."""
    spawning: float
    hitches: float
    segments: float
    """What menus and other maps take beyond the common overhead."""
    waiting: float | None
    unexplained: float


class System(msgspec.Struct, frozen=True):
    """A timer that lies within a channel, in the steady frame."""

    timer: str | None
    """None for the time outside every timer."""
    within: str | None
    """The timer that holds this one too. Those within none add up to the channel."""
    mean_ms: float
    costs_ms: dict[str, float]
    """What one more costs in it, for the kinds where that is clear."""


class Channel(msgspec.Struct, frozen=True):
    """The fit of one time column: the frame, or one thread."""

    overhead: Estimate
    costs: dict[str, Cost]
    r2: float | None
    observed: Observed
    results: Results
    method: str | None = None
    """`ols`, `relative` (a table, by relative error), `series`, `vsync` or `slowest thread`."""
    joint: list[JointCost] = []
    spawn: dict[str, SpawnCost] = {}
    cap: Cap | None = None
    stretches: list[Segment] = []
    tail: Tail | None = None
    """None for a summary table, which has only means, and for a smoothed time."""
    backtest: Backtest | None = None
    """None where no count was fitted, or no rows could be spared."""
    breakdown: Breakdown | None = None
    """None in a model of format 1."""
    interactions: list[Interaction] = []
    """These are part of `costs`, each of which is that of one more at the typical counts."""
    systems: list[System] = []
    periodic: list[Periodic] = []
    phases: list[Phase] = []
    """With periodic work or `slow_sorts`, the percentiles come from these and not from `tail`."""
    pricing: Pricing | None = None
    """Where assets were pooled."""
    slow: SlowFrames | None = None
    """None where single frames were not seen, and in a model of an earlier release."""

    @property
    def slow_sorts(self) -> list[SlowSort]:
        """The slow frames that grow with a count."""
        return self.slow.sorts if self.slow else []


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
    hitch_overdispersion: float = 1.0
    """Above 1 where the hitches came in spells rather than at random."""
    unplayed_ms: dict[str, float] = {}
    """How much longer than the median frame those of `warm-up` and `loading` took in all."""
    freezes_ms: list[tuple[float, float]] = []
    """Each run's two longest separate hitches or loads after its start; 0 where it has fewer."""
    longer_than: list[int] = []
    """How many hitches added more than 1 ms, and more than each further quarter of a doubling."""


class CaptureNote(msgspec.Struct, frozen=True):
    """One of the captures that were fitted."""

    name: str
    """With only as many folders as it takes to tell it from the others."""
    reader: str
    frames: int
    fingerprint: str


class PartTimer(msgspec.Struct, frozen=True):
    """One system's time, and how much of each kind's cost is spent in it."""

    mean_ms: float
    error_ms: float
    """The standard error of that mean."""
    costs_ms: dict[str, float] = {}
    curve: Results | None = None
    """How far its time is from its mean, by the kinds that one cost cannot describe: the curved,
    those in a product and those that only moved together. None where that was not fitted."""
    spikes_ms: float = 0.0
    """What it adds to the mean of all gameplay frames on those that are not steady, if notable."""
    thread: str | None = None
    """The channel that the format says it lies in."""


class Points(msgspec.Struct, frozen=True):
    """Some of the fitted blocks, for plots only. None where a channel did not use one."""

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


class ModelRecord(msgspec.Struct, frozen=True):
    """The content of a model file. `CostModel` adds what users call."""

    format: int
    time: str
    """The channel that is the frame time."""
    frames: Frames
    channels: dict[str, Channel]
    findings: list[Finding]
    counts: dict[str, Kind]
    farthest_mix: float
    """The Mahalanobis distance past which a scene is unlike any that was measured."""
    threads: list[str]
    """The channels whose slowest decides the frame; just `time` where none is known."""
    gap_ms: float
    """What a frame takes beyond its slowest thread."""
    labels: dict[str, str]
    """The captures' metadata (platform, config, build, date, cpu, ...) and `--label`s."""
    captures: list[CaptureNote]
    parts: dict[str, PartTimer]
    points: Points
    timeline: Timeline | None
    histogram: Histogram | None
    private_labels: list[str] = []
    """Keys of `labels` that format 1 took from a capture unasked, and that are never printed."""
    recorded: Recorded | None = None
    """None in a model of format 1."""
    shares: dict[str, Share] = {}
    """The counts that are part of another."""
    memory: dict[str, Memory] = {}
    periods: list[Period] = []
    """The intervals at which any channel does periodic work."""
    hitches: list[HitchCause] | None = None
    """None where single frames were not logged, and in a model of format 1."""
    assets: Assets | None = None
    """None where each kind was fitted alone."""

    @property
    def typical(self) -> dict[str, float]:
        """The mean count of each kind."""
        return {name: kind.typical for name, kind in self.counts.items()}

    def typical_ms(self, name: str) -> float:
        """A channel's mean steady frame in play, without pauses and menus."""
        channel, used = self.channels[name], self.frames.used
        idle = [(each.frames, each.ms) for each in channel.stretches if each.idle and each.ms]
        rest = used - sum(frames for frames, _ in idle)
        idle_ms = sum(frames * ms for frames, ms in idle)
        steady_ms = channel.observed.steady_ms
        return (steady_ms * used - idle_ms) / rest if rest > 0 and not channel.cap else steady_ms

    @property
    def frame(self) -> Channel:
        """The channel that is the frame time."""
        return self.channels[self.time]

    @property
    def shown_labels(self) -> dict[str, str]:
        """The labels that may be printed."""
        return {key: value for key, value in self.labels.items() if key not in self.private_labels}

    @property
    def aliases(self) -> dict[str, list[str]]:
        """For each kind, the other columns that count it."""
        return {name: kind.aliases for name, kind in self.counts.items()}

    @property
    def measured_anything(self) -> bool:
        """Whether any cost, if only a joint one, is known on any channel. None is where the
        fit of the slowest thread is worse than no fit."""
        slowest = max((self.channels[t] for t in self.threads), key=lambda c: c.observed.steady_ms)
        return not (slowest.backtest and slowest.backtest.worse_than_mean) and any(
            cost.ms is not None
            for channel in self.channels.values()
            for cost in [*channel.costs.values(), *channel.joint]
        )
