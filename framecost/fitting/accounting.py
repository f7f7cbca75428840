"""What became of the frames, and the statistics of each run."""

from collections import Counter

import numpy as np
from msgspec.structs import replace

from framecost.fitting.breakdown import break_down
from framecost.fitting.marked import measure_segments
from framecost.fitting.pool import Pool
from framecost.fitting.threads import FittedFrame
from framecost.frames.reduction import UNPLAYED, Reason
from framecost.frames.spans import run_slices
from framecost.model.records import Channel, Frames, SlowFrame
from framecost.model.run_statistics import hitch_overdispersion, share_on_cap, summarize_runs
from framecost.regression import Indices


def tally_reasons(pool: Pool, frame: FittedFrame) -> Indices:
    """Spans × reasons over all captures, with the blocks that the fit left out among them."""
    reasons = np.vstack([capture.trace.reasons for capture in pool.captures])
    judge = frame.channels[frame.threads[0]]
    out = np.ones(len(pool.capture), bool)
    if judge.fit:
        out[judge.fit.problem.block] = False
    elif not judge.channel.cap:
        return reasons
    waited = np.zeros(len(out), bool)
    if judge.channel.cap:
        waited = ~(judge.steady_ms > 1.2 * judge.cap_ms)
    ends = np.cumsum([0, *(len(capture.trace.row) for capture in pool.captures)])
    runs = run_slices(pool.capture, len(pool.captures))
    capped, slow = out & waited, out & ~waited
    for number in set(pool.capture[out].tolist()):
        own, spans = runs[number], reasons[ends[number] : ends[number + 1]]
        # Blocks and spans both run through the used frames in order, so they align by count.
        used = np.cumsum(np.append(0, spans[:, Reason.USED]))
        through = np.cumsum(np.append(0, pool.blocks.frames[own]))
        for reason, chosen in ((Reason.CAPPED, capped), (Reason.SLOW_SPELL, slow)):
            lost = np.cumsum(np.append(0, pool.blocks.frames[own] * chosen[own]))
            moved = np.diff(np.interp(used, through, lost)).round().astype(np.intp)
            spans[:, reason] += moved
            spans[:, Reason.USED] -= moved
    return reasons


def count_frames(pool: Pool, reasons: Indices) -> Frames:
    """How many rows were used, and why the others were not."""
    totals = reasons.sum(axis=0).tolist()
    left_out = Counter({reason.label: totals[reason] for reason in list(Reason)[1:]})
    if not pool.per_frame:
        left_out["outlier"] = sum(left_out.pop(r.label) for r in (Reason.SLOW_SPELL, Reason.BLIP))
    for capture in pool.captures:
        left_out.update(capture.header.dropped)
    used, read = totals[Reason.USED], totals[Reason.USED] + left_out.total()
    if not pool.per_frame:
        return Frames(read, used, dict(+left_out))
    gameplay = sum(capture.trace.gameplay_frames for capture in pool.captures)
    hitches = sum(capture.trace.hitches for capture in pool.captures)
    slow = [
        SlowFrame(name, frame, ms, reason.label)
        for name, capture in zip(pool.capture_names, pool.captures, strict=True)
        for frame, ms, reason in capture.trace.worst
    ]
    worst = sorted(slow, key=lambda frame: -frame.ms)[:5]
    spells = hitch_overdispersion(reasons[:, Reason.HITCH].tolist(), hitches)
    rate = None if pool.is_smoothed(pool.time) else hitches / gameplay
    unplayed = {
        reason.label: sum(c.trace.unplayed_ms.get(reason, 0) for c in pool.captures)
        for reason in UNPLAYED
        if totals[reason]
    }
    frames = Frames(read, used, dict(+left_out), gameplay, hitches, rate, worst, spells, unplayed)
    if rate is None:
        return frames
    traces = [capture.trace for capture in pool.captures]
    longer = np.sum([trace.longer_than for trace in traces], axis=0).tolist()
    return replace(frames, freezes_ms=[trace.freezes_ms for trace in traces], longer_than=longer)


def add_run_statistics(pool: Pool, name: str, frame: FittedFrame) -> Channel:
    """The channel, with its breakdown and how its times lay about the fit and the cap."""
    fitted = frame.channels[name]
    channel, measured = fitted.channel, pool.blocks.ms[name]
    runs = summarize_runs(
        measured,
        fitted.fitted_ms,
        lengths=np.bincount(pool.capture).tolist(),
        still=not any(kind.moves for kind in pool.kinds.values()),
        frames=pool.blocks.frames.sum() if pool.per_frame else None,
        rank=fitted.fit.solution.rank if fitted.fit else 0,
    )
    segments, spells = measure_segments(pool, name, fitted)
    runs = replace(runs, segments=segments, spells=spells)
    cap = channel.cap and replace(channel.cap, exact_share=share_on_cap(measured, channel.cap.ms))
    results = replace(channel.results, runs=runs)
    return replace(channel, results=results, cap=cap, breakdown=break_down(pool, name, frame))
