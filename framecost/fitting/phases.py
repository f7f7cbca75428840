"""Sorts the frames by their periodic work, sets the slow ones apart, and fits each group's tail."""

from collections.abc import Iterator

import numpy as np
from msgspec.structs import replace

from framecost.errors import listed
from framecost.findings import Finding
from framecost.fitting.breakdown import move_slow_frames
from framecost.fitting.pool import Pool
from framecost.fitting.slow_frames import FoundSort, find_slow_frames
from framecost.fitting.tails import fit_tail
from framecost.fitting.threads import FittedFrame
from framecost.model.cost_model import CostModel
from framecost.model.periodic import Phase
from framecost.model.work import Work
from framecost.regression import Flags, Floats, Indices
from framecost.units import amount, duration

_FEWEST_FRAMES = 5
_CROWDED = 0.5
"""The share of frames with a tick from which ticks fall on neighbouring frames."""


def add_phases(
    model: CostModel, pool: Pool, frame: FittedFrame, phase: Indices
) -> tuple[CostModel, list[FoundSort]]:
    """The model with each channel's slow frames and phases, and the frame time's slow frames.

    `phase` has a bit for each period whose work a sampled frame did.
    """
    channels, found, block = dict(model.channels), {}, pool.gameplay.row
    bits = (phase[:, None] >> np.arange(len(model.periods)) & 1).astype(bool)
    for name, fitted in frame.channels.items():
        if not (fitted.scatter and fitted.channel.tail):
            continue
        frames_ms, steady_ms = fitted.scatter
        # A frame that waited for a cap says nothing of the tail, but a slow one shows above it.
        cap_ms = fitted.cap_ms[block] * np.isnan(steady_ms)
        level_ms = np.where(fitted.steady_ms[block] < cap_ms, fitted.steady_ms[block], steady_ms)
        threads = model.threads if name == model.time else [name]
        periodic = any(channels[thread].periodic for thread in threads)
        groups = [phase == number for number in np.flatnonzero(np.bincount(phase))]
        if periodic:
            work = Work.at(model, pool.blocks.counts, None if name == model.time else name)
            for own in (each & np.isfinite(level_ms) for each in groups):
                # A model with no counts predicts one scene.
                levels = work.level_ms(bits[own.argmax()].tolist())
                level_ms[own] = levels[block[own] % len(levels)]
        # Where ticks run together some go unmarked, and those are no slow frames.
        crowded = np.zeros(len(block), bool)
        for at, period in enumerate(model.periods):
            if period.interval_ms:
                crowded |= ~bits[:, at] & (period.rate(steady_ms) > _CROWDED)
        searched_ms = np.where(crowded, np.nan, level_ms)
        slow, found[name] = find_slow_frames(pool, frames_ms, searched_ms, cap_ms)
        level_ms[np.isnan(steady_ms)] = np.nan
        phases = (
            _fit_phases(groups, bits, frames_ms, level_ms, found[name])
            if periodic or slow.sorts
            else ()
        )
        channel = replace(channels[name], slow=slow, phases=list(phases))
        mean_ms = [each.excess_ms.sum() / len(block) for each in found[name]]
        channels[name] = move_slow_frames(channel, mean_ms)
    model = replace(model, channels=channels)
    return replace(model, findings=[*_diagnose(model), *model.findings]), found.get(model.time, [])


def _fit_phases(
    groups: list[Flags], bits: Flags, frames_ms: Floats, level_ms: Floats, slow: list[FoundSort]
) -> Iterator[Phase]:
    shares = bits.mean(axis=0)
    for each in slow:
        level_ms[each.frames] = np.nan
    for own in groups:
        if tail := fit_tail(frames_ms[own], level_ms[own], _FEWEST_FRAMES):
            on = bits[own.argmax()]
            lift = own.mean() / np.where(on, shares, 1 - shares).prod()
            slow_lifts = [float(own[each.frames].mean() / own.mean()) for each in slow]
            yield Phase(on.tolist(), float(lift), tail, slow_lifts)


def _diagnose(model: CostModel) -> Iterator[Finding]:
    for name in model.threads:
        for sort in model.channels[name].slow_sorts:
            rate, ms = (each.item() for each in sort.evaluate(sort.scene))
            counts = listed(f"{amount(sort.scene[kind])} {kind}" for kind in sort.kinds)
            message = (
                f"Slow frames{f' on {name}' * (len(model.channels) > 1)} grow with "
                f"{listed(sort.kinds)}: with {counts}, {min(rate, 1):.1%} of the frames take "
                f"{duration(ms)} more, which is {duration(rate * ms)} of the mean frame. The costs "
                f"{'leave that out, but' if sort.unbilled > 0.5 else 'hold that mean, and'} "
                "budgets allow for the slow frames."
            )
            yield Finding("slow-frames", message, sort.kinds, name)
