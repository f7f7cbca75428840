"""Work that only some frames do, at a fixed interval."""

from collections.abc import Mapping, Sequence
from math import prod
from typing import Any

import msgspec
import numpy as np

from framecost.model.effects import Estimate
from framecost.model.results import Results
from framecost.model.tail import Tail
from framecost.regression import Floats
from framecost.units import duration


class Period(msgspec.Struct, frozen=True):
    """How often some work is done: every so many frames, or else every so many ms."""

    frames: int | None
    interval_ms: float | None
    share: float
    """Of the recorded frames that did it."""
    in_steady: bool
    """Whether its mean is part of the steady frame, and so of the costs. Rare work is not."""

    @property
    def name(self) -> str:
        """As in "every 6 frames"."""
        return f"every {f'{self.frames:,} frames' if self.frames else duration(self.interval_ms)}"

    def describe(self, ms: float | None) -> str:
        """As in "One frame every 6 frames takes 2 ms"."""
        number = round(self.share * (self.frames or 0))
        if number > 1:
            return f"{number} frames in every {self.frames:,} each take {duration(ms)}"
        return f"One frame {self.name} takes {duration(ms)}"

    def rate(self, frame_ms: Floats) -> Any:
        """How often a frame of this length does the work."""
        return np.maximum(frame_ms, 0) / self.interval_ms if self.interval_ms else self.share

    def matches(self, frames: int | None, interval_ms: float | None) -> bool:
        """Whether another capture's interval is this one."""
        if self.interval_ms and interval_ms:
            return abs(interval_ms / self.interval_ms - 1) < 0.1
        return bool(frames) and frames == self.frames


class Periodic(Estimate, frozen=True, kw_only=True):
    """What one channel takes more on the frames that do some periodic work, at typical counts."""

    period: int
    """Its place among the model's `periods`."""
    costs: dict[str, Estimate]
    """What one more adds to each of those frames, for the kinds that may cause the work."""
    results: Results

    def list_causes(self, counts: Mapping[str, float]) -> list[str]:
        """The kinds that clearly cause a twentieth of the work or more, at these counts."""
        return [
            kind
            for kind, cost in self.costs.items()
            if (cost.low or 0) > 0 and (cost.ms or 0) * counts[kind] > (self.ms or 0) / 20
        ]


class Phase(msgspec.Struct, frozen=True):
    """The frames that do the same periodic work."""

    on: list[bool]
    """For each of the model's `periods`."""
    lift: float
    """Their share over what it would be if the periods were independent of each other."""
    tail: Tail
    slow_lifts: list[float] = []
    """For each sort of slow frame, its rate among these frames over that among all."""


def share_phases(phases: Sequence[Phase], rates: Sequence[Any]) -> list[Any]:
    """Each phase's share of the frames, where each period's work is done so often a frame."""
    extra = [rate - np.floor(rate) for rate in rates]
    shares = [
        phase.lift * prod(p if on else 1 - p for on, p in zip(phase.on, extra, strict=True))
        for phase in phases
    ]
    total = np.maximum(sum(shares), 1e-12)
    return [share / total for share in shares]
