"""What is kept of single frames: a sample for percentiles, a trace, and the sums of the rest."""

import numpy as np

from framecost.frames.cycles import Recurrence
from framecost.frames.hitches import ONE_HITCH
from framecost.frames.reduction import (
    HITCH_SIZES_MS,
    IS_GAMEPLAY,
    SAMPLED_FRAMES,
    TIMED_FRAMES,
    UNPLAYED,
    Blocks,
    LeftOut,
    Reason,
    Reasons,
    Sample,
    Trace,
)
from framecost.frames.spans import span_at, span_lengths, sums
from framecost.readers.capture import Capture
from framecost.regression import Flags, Floats, Indices
from framecost.regression.robust import median, thinning

_POOLED_SPANS, _FEWEST_SPANS, _MOST_SPANS = 120_000, 30, 600
"""Of the traces of all captures together, and of each."""
_WORST_FRAMES = 5
_STALL_FRAMES = 100
"""Slow frames that are this near belong to one stall, as do the first of a run."""
_MOST_TIMERS = 100
_POOLED_FRAMES, _FEWEST_FRAMES = 400_000, 200
"""Sampled from all captures together, and from each."""


def sampled_frames(share: float) -> int:
    """The most frames to sample of a capture that is this share of all in a fit."""
    return min(max(int(share * _POOLED_FRAMES), _FEWEST_FRAMES), SAMPLED_FRAMES)


def sample_gameplay(capture: Capture, reason: Reasons, most: int) -> tuple[Sample, Sample]:
    """A stratified sample of the gameplay frames, and each time's mean over all of them."""
    rows = np.arange(capture.frames)[thinning(capture.frames, most)]
    gameplay = IS_GAMEPLAY[reason]
    means = {}
    for name, ms in capture.times.items():
        counted = gameplay & np.isfinite(ms)
        means[name] = np.atleast_1d(ms.sum(where=counted) / (np.count_nonzero(counted) or np.nan))
    rows = rows[gameplay[rows]]
    return Sample(rows, {name: ms[rows] for name, ms in capture.times.items()}), Sample(
        np.arange(1), means
    )


def average_timers(capture: Capture, kept: Flags, blocks: Blocks) -> Sample:
    """The block means of the largest system timers, over the `kept` frames that have them."""
    if (parts := capture.parts) is None:
        return Sample(np.arange(0), {})
    even = np.True_ if parts.extra is None else ~parts.extra
    if not (used := kept[parts.rows] & even).any():
        return Sample(np.arange(0), {})
    order = np.flatnonzero(used)[np.argsort(parts.rows[used], kind="stable")]
    rows, timers = parts.rows[order], parts.ms
    block = span_at(blocks.row, rows)
    starts = np.flatnonzero(np.diff(block, prepend=-1))
    frames = span_lengths(starts, len(rows)).astype(float)
    largest = sorted(timers, key=lambda name: -np.nansum(timers[name], where=even))[:_MOST_TIMERS]
    means = {name: sums(timers[name][order], starts) / frames for name in largest}
    means |= {name: sums(ms[rows], starts) / frames for name, ms in capture.times.items()}
    return Sample(blocks.row[block[starts]], means | {TIMED_FRAMES: frames})


def average_timers_in_play(capture: Capture, reason: Reasons, steady: Sample) -> Sample:
    """One row: the frame time and the timers of `steady`, over all gameplay frames."""
    if (parts := capture.parts) is None or not steady.columns:
        return Sample(np.arange(0), {})
    played = IS_GAMEPLAY[reason[parts.rows]] & (np.True_ if parts.extra is None else ~parts.extra)
    columns = {name: ms for name, ms in parts.ms.items() if name in steady.columns}
    columns[capture.time] = capture.times[capture.time][parts.rows]
    frames = np.array([np.count_nonzero(played) or 1.0], float)
    means = {name: np.nansum(ms, where=played) / frames for name, ms in columns.items()}
    return Sample(np.arange(1), means | {TIMED_FRAMES: frames})


def account_left_out(
    capture: Capture, reason: Reasons, blocks: Blocks, cycles: list[Recurrence]
) -> LeftOut:
    """Where the time went of the gameplay frames that were left out."""
    rows = np.flatnonzero(reason)
    rows = rows[IS_GAMEPLAY[reason[rows]] & (len(blocks.row) > 0)]
    block, why = span_at(blocks.row, rows), reason[rows]
    # A spawn frame has the counts of the frames after it.
    later = np.minimum(np.searchsorted(blocks.row, rows), len(blocks.row) - 1)
    block = np.where(why == Reason.SPAWN, later, block)
    rare = np.concatenate([rows[:0], *(each.rows for each in cycles if not each.is_frequent)])
    periodic = np.isin(rows, rare) & (why != Reason.SPAWN)
    parts = np.array([why == Reason.SPAWN, periodic, (why == Reason.HITCH) & ~periodic])
    excess = {
        name: parts @ np.nan_to_num(ms[rows] - blocks.ms[name][block])
        for name, ms in capture.times.items()
    }
    places, frames = np.unique(block, return_counts=True)
    return LeftOut(
        Sample(blocks.row[places], {"frames": frames.astype(float)}),
        Sample(np.zeros(3, int), excess),
    )


def _find_freezes(ms: Floats, rows: Indices) -> tuple[float, float]:
    """The longest of these frames, and the longest that is no part of the same stall."""
    if not len(rows := rows[(rows > _STALL_FRAMES) & (ms[rows] > 0)]):
        return 0.0, 0.0
    longest = rows[ms[rows].argmax()]
    others = rows[np.abs(rows - longest) > _STALL_FRAMES]
    return float(ms[longest]), float(ms[others].max(initial=0))


def _measure_hitches(ms: Floats, rows: Indices) -> Floats:
    """What each hitch on these rows took, beyond the quicker of the two frames before it."""
    starts = np.flatnonzero(np.diff(rows, prepend=-2 * ONE_HITCH) > ONE_HITCH)
    before = np.fmin(*(ms[rows[starts] - back] for back in (1, 2)))
    return sums(ms[rows], starts) - before * span_lengths(starts, len(rows))


def build_trace(capture: Capture, reason: Reasons, share: float) -> Trace:
    """The frame time and the reasons, over a capture that is this share of all in a fit."""
    spans = min(max(int(share * _POOLED_SPANS), _FEWEST_SPANS), _MOST_SPANS)
    ms = capture.times[capture.time]
    if np.isnan(ms[[0, -1]]).any():
        ms = np.where(np.isnan(ms), np.nanmean(ms), ms)
    starts = np.arange(0, len(ms), -(-len(ms) // spans))
    lengths = span_lengths(starts, len(ms))
    left_out = np.flatnonzero(reason)
    cell = left_out // lengths[0] * len(Reason) + reason[left_out]
    reasons = np.bincount(cell, minlength=len(starts) * len(Reason)).reshape(len(starts), -1)
    reasons[:, Reason.USED] = lengths - reasons.sum(axis=1)
    numbers = np.arange(len(ms)) if capture.frame_numbers is None else capture.frame_numbers
    unsteady = left_out[IS_GAMEPLAY[reason[left_out]]]
    # The slowest frame of all may be a steady one, at the heaviest load.
    steady = reason == Reason.USED
    if len(unsteady) and (longest := ms.max(where=steady, initial=0)) > ms[unsteady].max():
        unsteady = np.append(unsteady, np.argmax((ms == longest) & steady))
    worst = unsteady[np.argsort(-ms[unsteady], kind="stable")[:_WORST_FRAMES]]
    hitches_ms = _measure_hitches(ms, left_out[reason[left_out] == Reason.HITCH])
    unplayed = {why: left_out[reason[left_out] == why] for why in UNPLAYED}
    unplayed = {why: rows for why, rows in unplayed.items() if len(rows)}
    usual_ms = median(ms) if unplayed else 0.0
    return Trace(
        freezes_ms=_find_freezes(ms, left_out[reason[left_out] != Reason.WARM_UP]),
        row=starts,
        frame=numbers[starts].astype(float),
        mean_ms=sums(ms, starts) / lengths,
        max_ms=np.maximum.reduceat(ms, starts),
        reasons=reasons.astype(np.min_scalar_type(-int(lengths[0]) - 1)),
        worst=[(int(numbers[row]), float(ms[row]), Reason(reason[row])) for row in worst],
        hitches=len(hitches_ms),
        longer_than=len(hitches_ms) - np.searchsorted(np.sort(hitches_ms), HITCH_SIZES_MS),
        unplayed_ms={why: float(np.nansum(ms[rows] - usual_ms)) for why, rows in unplayed.items()},
    )
