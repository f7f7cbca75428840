"""What became of the frames, and the bounded data from which plots are drawn."""

from collections import Counter

import numpy as np

from framecost.fitting.channel import Setup
from framecost.fitting.pool import Pool, short_names
from framecost.fitting.tails import gameplay_frames
from framecost.fitting.threads import Channels
from framecost.frames.reduction import Reason
from framecost.frames.spans import sums
from framecost.model.records import Frames, Points, SlowFrame, Timeline
from framecost.regression import Floats, Indices

_MOST_POINTS = 400
_MOST_VALUES = 20_000
_MOST_SPANS = 600


def _short(values: Floats) -> list[float]:
    return [float(f"{value:.5g}") for value in values.tolist()]


def _short_or_none(values: Floats) -> list[float | None]:
    return [value if np.isfinite(value) else None for value in _short(values)]


def span_reasons(pool: Pool, channels: Channels) -> Indices:
    """Spans × reasons over all captures, with the blocks that the fit left out among them."""
    reasons = np.vstack([capture.trace.reasons for capture in pool.captures])
    frame = channels.fitted[pool.time]
    judge = frame if pool.time in channels.threads else channels.fitted[channels.threads[0]]
    out = np.ones(len(pool.capture), bool)
    if judge.fit:
        out[judge.fit.problem.block] = False
    elif not judge.channel.cap:
        return reasons
    waited = np.zeros(len(out), bool)
    if cap := judge.channel.cap:
        waited = ~(judge.steady_ms > 1.2 * cap.ms)
    ends = np.cumsum([0, *(len(capture.trace.row) for capture in pool.captures)])
    for number in set(pool.capture[out].tolist()):
        own, spans = pool.capture == number, reasons[ends[number] : ends[number + 1]]
        # Blocks and spans both run through the used frames in order, so they align by count.
        used = np.cumsum(np.append(0, spans[:, Reason.USED]))
        through = np.cumsum(np.append(0, pool.blocks.frames[own]))
        for reason, chosen in ((Reason.CAPPED, out & waited), (Reason.SLOW_SPELL, out & ~waited)):
            lost = np.cumsum(np.append(0, (pool.blocks.frames * chosen)[own]))
            moved = np.diff(np.interp(used, through, lost)).round().astype(np.intp)
            spans[:, reason] += moved
            spans[:, Reason.USED] -= moved
    return reasons


def frames_of(pool: Pool, reasons: Indices) -> Frames:
    """How many rows were used, and why the others were not."""
    totals = reasons.sum(axis=0).tolist()
    left_out = Counter({reason.label: totals[reason] for reason in list(Reason)[1:]})
    if not pool.per_frame:
        left_out["outlier"] = left_out.pop(Reason.SLOW_SPELL.label) + left_out.pop(
            Reason.BLIP.label
        )
    for capture in pool.captures:
        left_out.update(capture.dropped)
    used = totals[Reason.USED]
    if not pool.per_frame:
        return Frames(used + left_out.total(), used, dict(+left_out))
    gameplay = int(gameplay_frames(pool).sum())
    hitches = sum(capture.trace.bursts for capture in pool.captures)
    slow = [
        SlowFrame(name, frame, ms, reason.label)
        for name, capture in zip(short_names(pool.captures), pool.captures, strict=True)
        for frame, ms, reason in capture.trace.worst
    ]
    worst = sorted(slow, key=lambda frame: -frame.ms)[:5]
    return Frames(
        used + left_out.total(), used, dict(+left_out), gameplay, hitches, hitches / gameplay, worst
    )


def points_of(setup: Setup, channels: Channels) -> Points:
    """Blocks from all over the captures, with each channel's measured and fitted time."""
    blocks, counts = setup.pool.blocks, setup.problem.counts
    most = min(_MOST_POINTS, _MOST_VALUES // max(len(counts), 1), len(blocks.row))
    rows = np.linspace(0, len(blocks.row) - 1, most).round().astype(np.intp)
    fitted = {}
    for name, each in channels.fitted.items():
        ms = np.full(len(blocks.row), np.nan)
        if each.fit:
            ms[each.fit.problem.block] = each.fit.fitted_ms
        elif each.channel.method:
            ms = channels.steady_ms
        fitted[name] = _short_or_none(ms[rows])
    return Points(
        counts={name: _short(n[rows]) for name, n in counts.items()},
        measured_ms={name: _short_or_none(blocks.ms[name][rows]) for name in channels.fitted},
        fitted_ms=fitted,
    )


def timeline_of(pool: Pool, channels: Channels, reasons: Indices) -> Timeline | None:
    """The captures' traces end to end, thinned to a bounded number of spans."""
    if not pool.per_frame:
        return None
    traces = [capture.trace for capture in pool.captures]
    owner = np.repeat(np.arange(len(traces)), [len(trace.row) for trace in traces])
    starts = np.arange(0, len(owner), -(-len(owner) // _MOST_SPANS))
    lengths = reasons.sum(axis=1).astype(float)

    def mean(values: Floats) -> Floats:
        return sums(values * lengths, starts) / sums(lengths, starts)

    steady = channels.steady_ms
    first = pool.blocks_at(lambda capture: capture.trace.row)
    # A span that holds several blocks takes their mean; reduceat gives the first where none.
    predicted = sums(steady, first) / np.maximum(np.diff(first, append=len(steady)), 1)
    by_reason = np.add.reduceat(reasons, starts)
    return Timeline(
        capture=owner[starts].tolist(),
        frame=np.concatenate([trace.frame for trace in traces])[starts].tolist(),
        mean_ms=_short(mean(np.concatenate([trace.mean_ms for trace in traces]))),
        max_ms=_short(np.maximum.reduceat(np.concatenate([t.max_ms for t in traces]), starts)),
        predicted_ms=_short_or_none(mean(predicted)),
        frames={r.label: by_reason[:, r].tolist() for r in Reason if by_reason[:, r].any()},
    )
