"""Splits a channel's measured mean into named parts that add up to it."""

import numpy as np
from msgspec.structs import replace

from framecost.fitting.caps import ABOVE_CAP
from framecost.fitting.channel import FittedChannel
from framecost.fitting.pool import Pool
from framecost.fitting.threads import FittedFrame
from framecost.model.effects import known
from framecost.model.records import Breakdown, Channel, ModelRecord
from framecost.regression import Floats


def break_down(pool: Pool, name: str, frame: FittedFrame) -> Breakdown:
    """A frame that only follows its slowest thread has that thread's steady parts."""
    fitted, measured = frame.channels[name], pool.blocks.ms[name]
    channel, steady_ms, overhead = fitted.channel, fitted.steady_ms, fitted.channel.overhead.ms
    if name == pool.time and not fitted.fit:
        threads, steady_ms = (
            (frame.channels[each].channel for each in frame.threads),
            frame.steady_ms,
        )
        own = max(threads, key=lambda thread: thread.observed.steady_ms).overhead.ms
        overhead = own + frame.gap_ms if overhead is None and own is not None else overhead
    # A frame that was left out had the steady work of its block, and its own excess on top.
    others = pool.stack(lambda capture: capture.left_out.frames)
    played = pool.blocks.frames + np.bincount(others.row, others.columns["frames"], len(measured))
    played *= np.isfinite(measured)
    share = played / played.sum()

    def mean(values: Floats) -> float:
        return float(share[played > 0] @ values[played > 0])

    excess = pool.stack(lambda capture: capture.left_out.excess_ms, 0).columns[name]
    spawning, periodic, hitches = (excess.reshape(-1, 3).sum(axis=0) / played.sum()).tolist()
    spawned, offsets = (
        nuisance_ms(fitted, roles) for roles in (("create", "free", "linger"), ("segment",))
    )
    stepped = bool(channel.cap and channel.cap.stepped)
    waited = stepped | (measured < ABOVE_CAP * fitted.cap_ms)
    waiting = mean(np.where(waited, np.maximum(measured - steady_ms - spawned - offsets, 0), 0))
    parts = {
        "overhead": overhead,
        "kinds": None
        if overhead is None
        else known(mean(steady_ms + nuisance_ms(fitted, ("lag", "place"))) - overhead),
        "periodic": periodic,
        "spawning": spawning + mean(spawned),
        "hitches": hitches,
        "segments": mean(offsets),
        "waiting": None if channel.cap and channel.cap.hides_work else known(waiting),
    }
    rest = channel.observed.mean_ms - sum(ms or 0 for ms in parts.values())
    return Breakdown(**parts, unexplained=rest)


def move_periodic(model: ModelRecord, name: str) -> Channel:
    """The channel, with its steady frame's periodic work moved to that part of its breakdown."""
    channel = model.channels[name]
    if (parts := channel.breakdown) is None or parts.overhead is None or parts.kinds is None:
        return channel
    # A frame that only follows its slowest thread has that thread's parts.
    slowest = max(model.threads, key=lambda thread: model.channels[thread].observed.steady_ms)
    fixed = whole = 0.0
    for work in (channel if channel.results.terms else model.channels[slowest]).periodic:
        if (period := model.periods[work.period]).in_steady and work.ms:
            (empty_ms,) = work.results.contrast(dict.fromkeys(model.counts, 0.0)).values
            fixed, whole = fixed + period.share * float(empty_ms), whole + period.share * work.ms
    overhead, kinds = parts.overhead - fixed, parts.kinds - (whole - fixed)
    parts = replace(parts, overhead=overhead, kinds=kinds, periodic=parts.periodic + whole)
    return replace(channel, breakdown=parts)


def move_slow_frames(channel: Channel, mean_ms: list[float]) -> Channel:
    """The channel, with the unexplained time of its `slow_sorts` moved to its hitches.

    `mean_ms` is what each sort adds to the mean frame.
    """
    if not (mean_ms and channel.slow and (parts := channel.breakdown)):
        return channel
    unbilled = np.dot(mean_ms, [sort.unbilled for sort in channel.slow.sorts])
    unlisted = sum(mean_ms) + channel.slow.other_ms - parts.hitches - parts.spawning
    ms = float(max(min(unbilled, unlisted, parts.unexplained), 0))
    parts = replace(parts, hitches=parts.hitches + ms, unexplained=parts.unexplained - ms)
    return replace(channel, breakdown=parts)


def nuisance_ms(fitted: FittedChannel, roles: tuple[str, ...]) -> Floats:
    """The time of these nuisance terms in each block of the pool."""
    ms = np.zeros(len(fitted.steady_ms))
    if fit := fitted.fit:
        ms[fit.problem.block] = fit.nuisance_ms(*roles)
    return ms
