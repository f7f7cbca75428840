"""Finds periodic work: frames that stand out at a fixed interval, in frames or in time.

A frame is a spike if it stands above a near neighbour on each side. Spikes that follow each other
at one interval form a chain, and chains that run through enough of the capture are a cycle.
Only neighbours are compared, so a cycle may slip, pause or change its size.
"""

from collections.abc import Mapping

import msgspec
import numpy as np
from msgspec.structs import replace
from numpy.lib.stride_tricks import sliding_window_view

from framecost.frames.cleaning import (
    SLOWEST_TICK_MS,
    WINDOW,
    FrameSeries,
    divide,
    estimate_jitter,
)
from framecost.frames.reduction import IS_GAMEPLAY, Reason, Reasons
from framecost.regression import Flags, Floats, Indices
from framecost.regression.robust import median, quantile

MOST_CYCLES = 4
_LEAST_SPIKE = 0.06
"""As a share of the frame."""
_SPIKE_JITTERS = 3.5
_BURST = 4
"""The most frames in a row that can be spikes."""
_THRESHOLDS = (1, 3, 9)
"""Multiples of the least spike. Rare work shows only once the small spikes are set aside."""
_CHAIN = 5
_LEAST_COVER = 0.25
_LEAST_TIMED_COVER = 0.7
"""A chain in time is loose by a frame at each link, so chance makes more of them."""
_ABOVE_CHANCE = 3
"""How many times more often a cycle's frames are spikes than the others."""
_ROUGH = 0.3
_MOST_TIMED_SHARE = 0.6
"""Where more of the frames tick, spikes run together."""
_TAKING_TURNS = 3
"""How many times more the excess changes from one frame of a cycle to the next than to its like."""


class Recurrence(msgspec.Struct, frozen=True):
    """The frames on which one cycle's work is done."""

    rows: Indices
    frames: int = 0
    interval_ms: float = 0.0
    excess_ms: dict[str, Floats] = msgspec.field(default_factory=dict)
    """What each took beyond its neighbours, on each channel."""
    is_frequent: bool = False
    """Whether the work counts towards the steady frame."""


def find_cycles(
    channels: Mapping[str, FrameSeries], reason: Reasons, *, early: bool = False
) -> list[Recurrence]:
    """Each cycle, the most frequent first. The frame time is the first channel.

    If `early`, a change of the counts may be paid for on the row before.
    """
    relative = {name: divide(series.ms, series.pilot_ms) for name, series in channels.items()}
    played = IS_GAMEPLAY[reason]
    clock, found = next(iter(channels.values())), list[Recurrence]()
    # The frame comes last: under a cap it shows only the slowest of a cycle's frames.
    for name, series in reversed([*channels.items()]):
        # A clock of whole milliseconds makes a spike of each tick.
        tick = 1.5 / median(series.ms) * bool((series.ms[:2000] % 1 == 0).all())
        least = max(
            _SPIKE_JITTERS * estimate_jitter(relative[name], (1, 2, 12)), _LEAST_SPIKE, tick
        )
        for _ in range(MOST_CYCLES + 1):
            whole = _search(relative[name], played, least, clock)
            if not whole or any(np.isin(other.rows, whole.rows).mean() > 0.75 for other in found):
                break
            excess = {n: _measure_excess(each, whole.rows) for n, each in relative.items()}
            # What is left of a varying work makes short chains by chance.
            if found and (excess[name] > least).mean() < _LEAST_TIMED_COVER:
                break
            turns = [(whole, slice(None))] if found else _split_turns(whole, excess[name])
            for each, own in turns:
                for n in channels:
                    relative[n][each.rows] -= _usual_excess(excess[n][own])
                gap = int(np.ptp(each.rows)) / max(int((np.diff(each.rows) > 1).sum()), 1)
                frequent = (
                    gap <= WINDOW or (each.interval_ms or gap * median(clock.ms)) <= SLOWEST_TICK_MS
                )
                if not _is_spawning(each.rows, series, reason, frequent=frequent, early=early):
                    ms = {n: excess[n][own] * channels[n].pilot_ms[each.rows] for n in channels}
                    found.append(replace(each, excess_ms=ms, is_frequent=frequent))
    return found[:MOST_CYCLES]


def _is_spawning(
    rows: Indices, series: FrameSeries, reason: Reasons, *, frequent: bool, early: bool
) -> bool:
    """Whether these are the frames on which entities come and go. Those of a tick may be too."""
    moves = np.abs(np.diff(series.pilot_ms, prepend=series.pilot_ms[0]))
    on_ticks = frequent and (reason[rows] == Reason.SPAWN).mean() < 0.5
    rows = np.union1d(rows, rows[rows < len(moves) - 1] + 1) if early else rows
    return bool(moves[rows].sum() > 0.7 * moves.sum() + 1e-9 * series.ms.sum() and not on_ticks)


def _split_turns(whole: Recurrence, excess: Floats) -> list[tuple[Recurrence, slice]]:
    """Two or three systems that take turns are a cycle each. With each, which rows are its own.

    Where one turn is always the longest, another cycle meets this one there.
    """
    for turns in (2, 3) if whole.frames and len(excess) > 6 * _CHAIN else ():
        longest = excess[: len(excess) // turns * turns].reshape(-1, turns).argmax(axis=1)
        changes = np.bincount(longest).max() < 0.97 * len(longest)
        single = median(np.diff(whole.rows).astype(float)) == whole.frames
        if single and changes and _takes_turns(excess, turns):
            owns = (slice(first, None, turns) for first in range(turns))
            return [(Recurrence(whole.rows[own], whole.frames * turns), own) for own in owns]
    return [(whole, slice(None))]


def _rise_above_neighbours(relative: Floats) -> Floats:
    """How far each frame, but for those at the ends, is above the lowest to either side of it."""
    lower = np.minimum(relative[:-3], relative[1:-2])
    for others in (relative[2:-1], relative[3:]):
        np.minimum(lower, others, out=lower)
    rise = np.maximum(lower[: -_BURST - 1], lower[_BURST + 1 :])
    return np.subtract(relative[_BURST:-_BURST], rise, out=rise)


def _search(relative: Floats, played: Flags, least: float, clock: FrameSeries) -> Recurrence | None:
    rise = _rise_above_neighbours(relative)
    every = np.flatnonzero((rise > least) & played[_BURST:-_BURST])
    for factor in _THRESHOLDS:
        if len(spikes := every[rise[every] > factor * least] + _BURST) < _CHAIN:
            break
        counted, timed = _by_frames(spikes, len(relative)), _by_time(spikes, clock)
        # At a steady frame rate both hold, and counting frames is exact.
        if counted and not (timed and len(counted.rows) < 0.9 * len(timed.rows)):
            filled = _fill_gaps(counted, len(relative))
            # Ticks that go by the clock keep to a number of frames only for a while.
            seen = np.isin(filled.rows, spikes)
            elsewhere = (len(spikes) - seen.sum()) / max(len(relative) - len(seen), 1)
            if seen.mean() > 0.9 or (
                seen.mean() > _ABOVE_CHANCE * elsewhere
                and quantile(_measure_excess(relative, filled.rows), 0.1) > -least
            ):
                return filled
        if timed:
            return timed
    return _by_rough_gaps(every[rise[every] > _THRESHOLDS[1] * least] + _BURST, len(relative))


def _chain(places: Floats, interval: float, tolerance: Floats | float) -> tuple[Flags, Floats]:
    """Which spikes lie in a chain at this interval, and the lengths of the chains' links."""
    after = np.searchsorted(places, places + interval - tolerance)
    gaps = np.append(places, np.inf)[after] - places
    end = len(places)
    after = np.append(np.where(gaps <= interval + tolerance, after, end), end)
    steps = [np.arange(end)]
    for _ in range(_CHAIN - 1):
        steps.append(after[steps[-1]])
    chained = np.zeros(end, bool)
    chained[np.array(steps)[:, steps[-1] < end]] = True
    return chained, gaps[chained & (after[:-1] < end)]


def _by_frames(spikes: Indices, frames: int) -> Recurrence | None:
    gaps = np.bincount(np.concatenate([spikes[by:] - spikes[:-by] for by in range(1, _BURST + 1)]))
    gaps[:2] = 0
    cover = gaps * np.arange(len(gaps)) / frames
    for period in np.flatnonzero((cover > 0.8 * _LEAST_COVER) & (gaps >= _CHAIN - 1))[:8].tolist():
        rows = spikes[_chain(spikes.astype(float), period, 0.5)[0]]
        if np.count_nonzero(np.diff(rows // period, prepend=-1)) * period > _LEAST_COVER * frames:
            return Recurrence(rows, frames=period)
    return None


def _by_time(spikes: Indices, clock: FrameSeries) -> Recurrence | None:
    # Spikes that come at random have gaps of all lengths, which this tells without the whole clock.
    gaps = np.diff(spikes) * clock.pilot_ms[spikes[1:]]
    if (np.abs(gaps / median(gaps) - 1) < 0.45).mean() < _LEAST_TIMED_COVER:
        return None
    ends = clock.ms.cumsum()
    starts, interval = ends[spikes - 1], median(np.diff(ends[spikes - 1]))
    if quantile(clock.pilot_ms, 0.95) > _MOST_TIMED_SHARE * interval:
        return None
    chained, links = _chain(starts, interval, 1.1 * clock.ms[spikes - 1] + 0.02 * interval)
    if links.sum() < _LEAST_TIMED_COVER * ends[-1]:
        return None
    return Recurrence(spikes[chained], interval_ms=float(links.mean()))


def _by_rough_gaps(spikes: Indices, frames: int) -> Recurrence | None:
    """Work whose interval is random within limits, as games make it to spread their load."""
    if len(spikes) < 4 * _CHAIN or (gap := median(np.diff(spikes).astype(float))) < 2 * _BURST:
        return None
    chained, links = _chain(spikes.astype(float), gap, _ROUGH * gap)
    enough = links.sum() > _LEAST_TIMED_COVER * frames
    return Recurrence(spikes[chained], frames=round(links.mean())) if enough else None


def _fill_gaps(found: Recurrence, frames: int) -> Recurrence:
    """With the frames on which the work was too slight to see, as when few were there to do it."""
    periods = np.zeros((-(-frames // found.frames), found.frames), bool)
    periods.flat[found.rows] = True
    seen = np.flatnonzero(periods.any(axis=1))
    latest = seen[np.maximum(np.searchsorted(seen, np.arange(len(periods)), side="right") - 1, 0)]
    return replace(found, rows=np.flatnonzero(periods[latest].ravel()[:frames]))


def _measure_excess(relative: Floats, rows: Indices) -> Floats:
    """These frames' excess over the others."""
    others = np.delete(np.arange(len(relative)), rows)
    # Of the two neighbours to each side, the middle two: any one may be a spike of another cycle.
    near = others[
        (np.searchsorted(others, rows)[:, None] + np.arange(-2, 2)).clip(0, len(others) - 1)
    ]
    excess: Floats = relative[rows] - np.sort(relative[near], axis=1)[:, 1:3].mean(axis=1)
    return excess


def _usual_excess(excess: Floats) -> Floats:
    """The running median; of the lesser of each two, if another cycle meets every second frame."""
    if _takes_turns(excess, 2):
        excess = np.minimum(excess, np.append(excess[1:], excess[-2]))
    return running_median(excess)


def _takes_turns(excess: Floats, turns: int) -> bool:
    gaps = [median(np.abs(excess[by:] - excess[:-by])) for by in (1, turns)]
    return gaps[0] > max(_TAKING_TURNS * gaps[1], _LEAST_SPIKE)


def running_median(values: Floats) -> Floats:
    """Of each five values."""
    return np.sort(sliding_window_view(np.pad(values, 2, "reflect"), 5), axis=1)[:, 2]
