"""Treats the frames that do periodic work: which count as steady, and what is kept of them."""

import numpy as np
from msgspec.structs import replace

from framecost.frames.cleaning import (
    fit_pilot,
)
from framecost.frames.cycles import Recurrence, running_median
from framecost.frames.reduction import Cycle, Reason, Reasons, Sample
from framecost.readers.capture import Capture
from framecost.regression import Floats, Indices
from framecost.regression.robust import median, quantile, thinning

_LEAST_ON_FLOOR = 0.06
_UNLIKE_LOADS = 1.04
_STILL = 0.02
_MOST_SAMPLED = 3000
_PLAYED = (Reason.USED, Reason.BLIP, Reason.HITCH)
"""Frames whose time has no other explanation, such as spawning."""


def set_apart_under_cap(
    found: list[Recurrence], ms: Floats, counts: list[Floats]
) -> list[Recurrence]:
    """The cycles, none of them frequent if the other frames lie on a floor while the counts move.

    Those may have waited for a cap, which a mean with the slow frames in it would hide.
    """
    if not (found and any(n.std() > _STILL * abs(n.mean()) for n in counts)):
        return found
    others = np.delete(np.arange(len(ms)), np.concatenate([each.rows for each in found]))
    others = others[ms[others] > 0]
    others = others[thinning(len(others), _MOST_SAMPLED)]
    on_floor = np.abs(ms[others] / quantile(ms[others], 0.03) - 1) < 0.01
    if on_floor.mean() < _LEAST_ON_FLOOR:
        return found
    # The lightest scene of a steady game is a floor too, but of one load only.
    loads = fit_pilot(ms[others], [n[others] for n in counts])[on_floor]
    if on_floor.mean() < 0.5 and quantile(loads, 0.9) < _UNLIKE_LOADS * quantile(loads, 0.1):
        return found
    return [replace(each, is_frequent=False) for each in found]


def even_out(capture: Capture, counts: list[Floats], found: list[Recurrence]) -> Capture:
    """The capture with most of its frequent work spread evenly over the frames.

    A rough fit of the work is moved, as a control variate: the mean at any counts stays as it is,
    however the blocks or the spawn frames fall among the frames that do the work.
    """
    times = dict(capture.times)
    for each in (each for each in found if each.is_frequent and each.frames):
        turn = np.full(capture.frames, -len(each.rows) / capture.frames)
        turn[each.rows] += 1
        for name, excess in each.excess_ms.items():
            ms, lift = times[name], median(capture.times[name][capture.times[name] > 0])
            target = np.maximum(excess + lift, lift / 2)
            work = fit_pilot(target, [n[each.rows] for n in counts], counts) - lift
            times[name] = np.where(ms > 0, np.maximum(ms - turn * work, ms / 50), ms)
    return replace(capture, times=times)


def mark_cycles(found: list[Recurrence], reason: Reasons, time: str) -> None:
    """Keep frequent work among the steady frames, and leave rare work out of them, all of it."""
    for each in sorted(found, key=lambda cycle: not cycle.is_frequent):
        own, excess = reason[each.rows], each.excess_ms[time]
        if each.is_frequent:
            usual = excess < 2 * np.abs(running_median(excess))
            reason[each.rows[usual & np.isin(own, (*_PLAYED, Reason.SPAWN))]] = Reason.USED
        else:
            reason[each.rows[(own == Reason.USED) | (own == Reason.SPAWN)]] = Reason.BLIP


def summarize_cycles(found: list[Recurrence], reason: Reasons, sampled: Indices) -> list[Cycle]:
    """What a fit needs of each cycle. `sampled` are the rows of the gameplay sample."""
    cycles = []
    for each in found:
        usable = np.isin(reason[each.rows], _PLAYED)
        for other in (other for other in found if other is not each):
            alone = usable & ~np.isin(each.rows, other.rows)
            usable = alone if alone.sum() > usable.sum() / 3 else usable
        some = np.flatnonzero(usable)[thinning(int(usable.sum()), _MOST_SAMPLED)]
        sample = Sample(each.rows[some], {name: ms[some] for name, ms in each.excess_ms.items()})
        share, on = len(each.rows) / len(reason), np.isin(sampled, each.rows)
        cycles.append(Cycle(each.frames, each.interval_ms, each.is_frequent, share, on, sample))
    return cycles


def without_cycles(steps: Sample, found: list[Recurrence]) -> Sample:
    """The steps of the counts whose cost of spawning is not mixed up with periodic work."""
    if not found:
        return steps
    rows = np.concatenate([each.rows for each in found])
    clear = ~np.isin(steps.row[:, None] + np.arange(2), rows).any(axis=1)
    return Sample(steps.row[clear], {name: ms[clear] for name, ms in steps.columns.items()})
