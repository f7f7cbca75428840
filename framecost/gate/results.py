"""What a comparison finds. Times are in ms, and None is unknown."""

from typing import TYPE_CHECKING, Literal

import msgspec
from msgspec.structs import astuple

from framecost.findings import Finding
from framecost.model.effects import Estimate
from framecost.model.hitches import HitchCause
from framecost.model.memory import Size

if TYPE_CHECKING:
    import pandas as pd

GateVerdict = Literal["pass", "regressed", "unsure"]
Status = Literal["rose", "fell", "same", "unknown"]
"""`same` is no change that is both clear and large enough. A cost or a measure that `rose` fails
the build; a total or a part timer does not."""
PERCENT = "%"


class Difference(msgspec.Struct, frozen=True):
    """What one kind, the overhead or a whole thread takes at the reference load."""

    name: str
    status: Status
    base_ms: float | None
    new_ms: float | None
    change: Estimate
    """With a 95% interval that covers run-to-run variation."""
    percent: float | None
    kinds: tuple[str, ...] = ()
    """More than one where only their joint cost is known."""
    count: float | None = None
    timers: tuple[str, ...] = ()
    """For a cost that rose, the system timers that hold most of the rise."""
    peak: float | None = None
    """For a rare kind, the count at which a change of its cost is weighed."""


class ChangeSplit(msgspec.Struct, frozen=True):
    """From the steady time as the base was played to that of the new run, in three parts."""

    base_ms: float
    more_entities_ms: float
    dearer_entities_ms: float
    overhead_ms: float
    new_ms: float


class ChannelChange(msgspec.Struct, frozen=True):
    """One channel of both builds."""

    total: Difference
    costs: list[Difference]
    """The overhead is last."""
    split: ChangeSplit | None
    noise_percent: float | None
    """The standard error of the total's change."""
    assets: list[Difference] = []
    """The pooled assets that clearly moved against the others. `pooled assets` holds their time."""


class Measure(msgspec.Struct, frozen=True):
    """Anything else that can get worse: hitches, spawning, slow frames, the budget."""

    name: str
    status: Status
    base: float | None
    new: float | None
    unit: str = "ms"
    """Or `per 1000 frames`, `%`, or a unit of memory."""
    channel: str | None = None
    limit: float | None = None
    """The budget that it is held to."""


class MemoryChange(msgspec.Struct, frozen=True):
    """A memory column at the reference load, or what one of a kind holds in it."""

    column: str
    kind: str | None
    unit: str
    status: Status
    base: float | None
    new: float | None
    change: Size


class CauseChange(msgspec.Struct, frozen=True):
    """One cause of hitches in both builds. None where a build had no such hitch."""

    base: HitchCause | None
    new: HitchCause | None
    change_ms: float
    """Of the mean frame, as the runs were played."""


class Build(msgspec.Struct, frozen=True):
    """One side of a comparison."""

    name: str
    runs: int
    frames: int
    labels: dict[str, str]
    counts: dict[str, float]
    """The typical ones."""
    mean_ms: float
    """The mean frame as it was measured, with hitches and all."""


class Comparison(msgspec.Struct, frozen=True, kw_only=True):
    """Whether a build got slower, and where."""

    verdict: GateVerdict
    regressed: list[str] = []
    """The steady costs, or `overhead`, that rose."""
    worsened: list[str] = []
    """The other measures that did."""
    reasons: list[str]
    """The verdict's grounds, as sentences."""
    runs_needed: int | None = None
    """On each side, where more runs would settle an unsure verdict."""
    accept: str | None = None
    """The command that accepts this run, if it did not pass against a history."""
    base: Build | None
    new: Build
    breakdown: dict[str, float] = {}
    """The change in each part of the measured mean frame, named as in a model's `breakdown`. They
    add up to the change in `mean_ms`. A part that either side lacks lies in `unexplained`."""
    reference: dict[str, float] = {}
    channels: dict[str, ChannelChange] = {}
    measures: list[Measure] = []
    parts: list[Measure] = []
    """The part timers that moved. They say where to look, and fail nothing."""
    memory: list[MemoryChange] = []
    """A rise that fails the build is among the `measures` too."""
    hitches: list[CauseChange] = []
    findings: list[Finding] = []

    def to_frame(self) -> "pd.DataFrame":
        """Each cost at the reference load, indexed by channel and name."""
        import pandas as pd

        rows = [
            (channel, cost.name, cost.status, cost.base_ms, cost.new_ms, *astuple(cost.change))
            for channel, thread in self.channels.items()
            for cost in [*thread.costs, *thread.assets]
        ]
        numbers = ["base_ms", "new_ms", "change_ms", "low", "high"]
        table = pd.DataFrame(rows, columns=["channel", "name", "status", *numbers])
        return table.astype(dict.fromkeys(numbers, float)).set_index(["channel", "name"])
