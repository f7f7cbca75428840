"""From each thread's results to the work of a frame: its mean, and its percentiles."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any

import numpy as np

from framecost.model.effects import Band
from framecost.model.periodic import share_phases
from framecost.model.records import ModelRecord
from framecost.model.results import Counts, Results
from framecost.model.tail import mixture_percentile
from framecost.regression import Floats


def _follows(model: ModelRecord, channel: str | None) -> tuple[list[str], float]:
    """The threads whose slowest decides a channel or the frame, and what that takes beyond them."""
    if channel is not None and (channel != model.time or channel in model.threads):
        return [channel], 0.0
    return model.threads, model.gap_ms


def list_sources(model: ModelRecord, channel: str | None = None) -> list[Results]:
    """All that a frame's time depends on: each thread's steady time, then its periodic work."""
    threads = [model.channels[name] for name in _follows(model, channel)[0]]
    return [thread.results for thread in threads] + [
        work.results for thread in threads for work in thread.periodic
    ]


@dataclass(frozen=True)
class Work:
    """The frame, or one channel, in some scenes, without any wait for a cap.

    An `end` is 0 for the estimate, and 1 or 2 for the low or the high end of its interval.
    """

    model: ModelRecord
    bands: Sequence[Band]
    """The prediction of each of `list_sources`."""
    channel: str | None = None

    @classmethod
    def at(cls, model: ModelRecord, counts: Counts, channel: str | None = None) -> "Work":
        """For scenes in which every kind has a count."""
        return cls(model, [each.predict(counts) for each in list_sources(model, channel)], channel)

    @cached_property
    def steady(self) -> Band:
        """The mean steady frame."""
        threads, gap_ms = _follows(self.model, self.channel)
        ends = zip(*self.bands[: len(threads)], strict=True)
        return Band(*(reduce(np.maximum, end) + gap_ms for end in ends))

    @cached_property
    def rates(self) -> list[Any]:
        """How often a frame does the work of each period."""
        cap = self.model.frame.cap
        return [
            each.rate(np.maximum(self.steady.ms, cap.ms if cap else 0))
            for each in self.model.periods
        ]

    def level_ms(self, on: Sequence[Any] | None, end: int = 0) -> Floats:
        """The frames that do the work of those periods that are `on`; with None, the mean frame."""
        threads, gap_ms = _follows(self.model, self.channel)
        works, levels = iter(self.bands[len(threads) :]), []
        for name, steady in zip(threads, self.bands, strict=False):
            ms = steady[end]
            for periodic, work in zip(self.model.channels[name].periodic, works, strict=False):
                rate = self.rates[periodic.period]
                times = rate if on is None else np.floor(rate) + on[periodic.period]
                times = times - rate * self.model.periods[periodic.period].in_steady
                ms = (
                    ms
                    + times * np.maximum(work.ms, 0)
                    + times * np.where(times > 0, work[end] - work.ms, 0)
                )
            levels.append(ms)
        slowest: Floats = reduce(np.maximum, levels)
        return slowest + gap_ms

    def frame_ms(self, percentile: float | None, end: int = 0) -> Floats:
        """The frame at a percentile; with None, or no tail, the mean with all periodic work."""
        own = self.model.channels[self.channel or self.model.time]
        if percentile is None or own.tail is None:
            return self.level_ms(None, end)
        if not own.phases:
            return own.tail.frame_ms(self.steady[end], percentile)
        shares = share_phases(own.phases, self.rates)
        parts = [
            (share, phase.tail, self.level_ms(phase.on, end))
            for share, phase in zip(shares, own.phases, strict=True)
        ]
        return mixture_percentile(parts, percentile)
