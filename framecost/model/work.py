"""From each thread's results to the work of a frame: its mean, and its percentiles."""

from collections.abc import Sequence
from functools import cached_property, reduce
from typing import Any

import msgspec
import numpy as np

from framecost.model.effects import Band
from framecost.model.periodic import share_phases
from framecost.model.records import ModelRecord
from framecost.model.results import Counts, Results
from framecost.model.slow_frames import SlowSort
from framecost.model.tail import Tail, mixture_percentile
from framecost.regression import Floats


def _follows(model: ModelRecord, channel: str | None) -> tuple[list[str], float]:
    """The threads whose slowest decides a channel or the frame, and what that takes beyond them."""
    if channel is not None and (channel != model.time or channel in model.threads):
        return [channel], 0.0
    return model.threads, model.gap_ms


def list_sources(model: ModelRecord, channel: str | None = None) -> list[Results]:
    """All that a frame's time depends on: each thread's steady time, then its periodic work, and
    last the rate and the size of each sort of slow frame."""
    threads = [model.channels[name] for name in _follows(model, channel)[0]]
    sorts = model.channels[channel or model.time].slow_sorts
    return [
        *(thread.results for thread in threads),
        *(work.results for thread in threads for work in thread.periodic),
        *(each for sort in sorts for each in (sort.rate, sort.size)),
    ]


class Work(msgspec.Struct, frozen=True, dict=True):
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
    def rates(self) -> list[list[Any]]:
        """For each end, how often a frame does the work of each period."""
        cap_ms = cap.ms if (cap := self.model.frame.cap) else 0
        # An interval may have no upper end.
        ends = (np.where(ms < np.inf, ms, self.steady.ms) for ms in self.steady)
        return [[each.rate(np.maximum(ms, cap_ms)) for each in self.model.periods] for ms in ends]

    def level_ms(self, on: Sequence[Any] | None, end: int = 0) -> Floats:
        """The frames that do the work of those periods that are `on`; with None, the mean frame."""
        threads, gap_ms = _follows(self.model, self.channel)
        works, levels = iter(self.bands[len(threads) :]), []
        for name, steady in zip(threads, self.bands, strict=False):
            ms = steady[end]
            for periodic, work in zip(self.model.channels[name].periodic, works, strict=False):
                rate = self.rates[end][periodic.period]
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

    def list_slow(self, end: int = 0) -> list[tuple[SlowSort, Floats, Floats]]:
        """Each sort of slow frame, with its share of the frames and its excess in ms."""
        sorts = self.model.channels[self.channel or self.model.time].slow_sorts
        ends = [np.maximum(band[end], 0) for band in self.bands[len(self.bands) - 2 * len(sorts) :]]
        # Past all of the frames, more of them can only mean longer ones.
        crowding = np.maximum(sum(ends[::2]), 1)
        each = zip(sorts, ends[::2], ends[1::2], strict=True)
        return [(sort, rate / crowding, ms * crowding) for sort, rate, ms in each]

    def frame_ms(self, percentile: float | None, end: int = 0) -> Floats:
        """The frame at a percentile; with None, or no tail, the mean with all periodic work and
        with the slow frames that grow with a count."""
        own, slow = self.model.channels[self.channel or self.model.time], self.list_slow(end)
        if percentile is None or own.tail is None:
            return self.level_ms(None, end) + sum(s.unbilled * rate * ms for s, rate, ms in slow)
        if not own.phases:
            return own.tail.frame_ms(self.steady[end], percentile)
        parts: list[tuple[Any, Tail, Floats, Any]] = []
        for share, phase in zip(share_phases(own.phases, self.rates[end]), own.phases, strict=True):
            level, calm = self.level_ms(phase.on, end), share
            for (sort, rate, ms), lift in zip(slow, phase.slow_lifts, strict=True):
                parts.append((taken := np.minimum(share * rate * lift, calm), sort.tail, ms, level))
                calm = calm - taken
            parts.append((calm, phase.tail, level, 0.0))
        return mixture_percentile(parts, percentile)
