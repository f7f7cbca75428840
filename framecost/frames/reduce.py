"""Reduces one capture, on its own, to a bounded number of blocks."""

import re
from dataclasses import dataclass, replace
from zlib import crc32

import numpy as np

from framecost.findings import Finding
from framecost.frames import cleaning
from framecost.frames.order import estimate_lags, select_rows, shift, sort_by_time
from framecost.frames.reduction import Blocks, Reason, Reasons, Reduction, Sample
from framecost.frames.spans import span_lengths, subdivide, sums
from framecost.frames.summaries import build_trace, sample_gameplay
from framecost.readers.capture import Capture, PartTimers
from framecost.regression import Flags, Floats, Indices
from framecost.regression.robust import median, thinning

SERIES_ROWS = 60
"""Fewer rows than this cannot show how noise behaves in time, and are fitted as a table."""
_BLOCK_FRAMES = 3
_TICKED_BLOCK_FRAMES = 20
_MOST_SPAWNS = 2000
_MOST_MARKS = 200
_MOST_STEP_SHARE = 0.2
_NEW_PLACE = re.compile("map|level|menu|cinematic|cutscene|scene|sequence|travel", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class _Motion:
    """How the counts move: some step now and then, others churn on most frames."""

    varying: dict[str, Floats]
    churning: dict[str, Floats]
    steps: Indices
    """The rows on which a count that does not churn changes."""
    changed: Indices
    """The rows on which any count changes."""


def reduce_capture(capture: Capture, *, clean: bool = True) -> Reduction:
    """The capture's blocks and summaries. Without `clean`, every row is a block."""
    fingerprint = capture.run_id or _checksum(capture)
    per_frame = clean and capture.frames >= SERIES_ROWS
    capture, ordered = sort_by_time(capture) if per_frame else (capture, False)
    ranges = {
        name: np.array([np.nanmin(n), np.nanmax(n)])
        for name, n in (capture.counts | capture.scalers).items()
    }
    varying = {name: n for name, n in capture.counts.items() if ranges[name][0] < ranges[name][1]}
    motion = _classify_motion(varying, capture.frames, per_frame)
    consecutive = ordered and _rows_are_frames(capture)
    if consecutive and varying:
        capture = _align(capture, motion)
    reason, block_frames = np.zeros(capture.frames, np.uint8), 0
    step_excess = Sample(np.arange(0), {})
    if clean and capture.frames >= 3 and median(capture.times[capture.time]) > 0:
        reason, step_excess, block_frames = _clean(capture, motion, consecutive)
    kept, at = reason == Reason.USED, step_excess.row
    marks = _find_marks(capture, reason) if ordered else {}
    starts = (
        np.arange(capture.frames)
        if not per_frame
        else _block_starts(capture.frames, motion, list(marks), block_frames)
    )
    parts = capture.parts or PartTimers(np.arange(0), {})
    gameplay, mean = sample_gameplay(capture, reason)
    return Reduction(
        header=select_rows(replace(capture, events=(), parts=None), np.arange(0)),
        fingerprint=fingerprint,
        per_frame=per_frame,
        ordered=ordered,
        ranges=ranges,
        marks=marks,
        map_changes=np.array(
            [r for r in marks if not marks[r] or _NEW_PLACE.search(marks[r])], int
        ),
        blocks=_average_blocks(capture, motion, starts, kept, consecutive),
        trace=build_trace(capture, reason),
        gameplay=gameplay,
        mean=mean,
        steps=Sample(
            at, {k: n[at] - n[at - 1] for k, n in varying.items() if k not in motion.churning}
        ),
        step_excess=step_excess,
        parts=Sample(
            parts.rows[kept[parts.rows]], {k: ms[kept[parts.rows]] for k, ms in parts.ms.items()}
        ),
    )


def _checksum(capture: Capture) -> str:
    """Tells a copy of a capture from another run: no two runs have the same times."""
    ms = np.ascontiguousarray(capture.times[capture.time])
    ends = np.array([n[at] for n in capture.counts.values() for at in (0, len(n) // 2, -1)])
    return f"{capture.frames:x}-{crc32(ms.data):08x}{crc32(ends.tobytes()):08x}"


def _classify_motion(varying: dict[str, Floats], frames: int, per_frame: bool) -> _Motion:
    changes = {name: n[1:] != n[:-1] for name, n in varying.items()}
    stepped = np.zeros(frames - 1, bool)
    changed = stepped.copy()
    churning = {}
    for name in sorted(changes, key=lambda name: np.count_nonzero(changes[name])):
        changed |= changes[name]
        if per_frame and np.count_nonzero(changed) > _MOST_STEP_SHARE * frames:
            churning[name] = varying[name]
        else:
            stepped |= changes[name]
    return _Motion(varying, churning, np.flatnonzero(stepped) + 1, np.flatnonzero(changed) + 1)


def _rows_are_frames(capture: Capture) -> bool:
    """False where a row stands for many frames, as in a log written once a second."""
    if capture.weights is not None:
        return False
    if capture.frame_numbers is not None and median(np.diff(capture.frame_numbers[:2000])) > 1:
        return False
    if capture.clock_ms is None:
        return True
    return median(np.diff(capture.clock_ms[:2000])) < 3 * median(capture.times[capture.time][:2000])


def _after_no_gap(capture: Capture, rows: Indices) -> Indices:
    """Those rows that follow straight on the frame before; after a gap, spawning is over."""
    numbers = capture.frame_numbers
    return rows if numbers is None else rows[np.isin(numbers[rows] - numbers[rows - 1], (0, 1))]


def _align(capture: Capture, motion: _Motion) -> Capture:
    rows = _after_no_gap(capture, motion.changed)
    counts = cleaning.shortlist_counts(capture.times[capture.time], list(motion.varying.values()))
    lags = estimate_lags(capture.times, counts, rows)
    notes = [
        Finding(
            "lag",
            f"{name} is logged {abs(lag)} frame{'s' * (abs(lag) > 1)} "
            f"{'after' if lag > 0 else 'before'} its counts, and was moved to match them.",
            channel=name,
        )
        for name, lag in lags.items()
    ]
    times = capture.times | {name: shift(capture.times[name], lag) for name, lag in lags.items()}
    return replace(capture, times=times, findings=(*capture.findings, *notes))


def _clean(capture: Capture, motion: _Motion, consecutive: bool) -> tuple[Reasons, Sample, int]:
    """Each frame's reason, the time that spawning added, and a block length to span ticks.

    What disturbs any one thread is left out for them all.
    """
    plateaus = np.append(0, motion.steps)
    counts = cleaning.shortlist_counts(capture.times[capture.time], list(motion.varying.values()))
    channels = {}
    for name, ms in capture.times.items():
        timed = ms > 0
        if name == capture.time or timed.mean() > 0.9:
            filled = ms if timed.all() else np.where(timed, ms, median(ms[timed]))
            channels[name] = cleaning.normalize(filled, counts, plateaus, bool(motion.churning))
    frame = channels[capture.time]
    reason = np.zeros(capture.frames, np.uint8)
    block = 0
    for series in channels.values():
        outliers, period = cleaning.excuse_ticks(series, cleaning.blips(series))
        reason[outliers] = Reason.BLIP
        block = max(block, 3 * period, _TICKED_BLOCK_FRAMES * series.has_ticks)
    reason[cleaning.hitches(frame) & (reason == Reason.BLIP)] = Reason.HITCH
    excess = Sample(np.arange(0), {})
    if consecutive:
        steps = _after_no_gap(capture, motion.steps)
        settling = max(cleaning.settling_frames(series, steps) for series in channels.values())
        paying = np.minimum(steps + np.arange(settling)[:, None], capture.frames - 1)
        reason[paying] = Reason.SPAWN
        some = thinning(len(steps), _MOST_SPAWNS)
        if settling:
            added = {name: each.excess_ms(paying[:, some]) for name, each in channels.items()}
            excess = Sample(steps[some], {name: ms.sum(axis=0) for name, ms in added.items()})
        reason[: cleaning.warm_up_frames(frame)] = Reason.WARM_UP
    reason[cleaning.loading_frames(frame) & (capture.frames >= SERIES_ROWS)] = Reason.LOADING
    reason[~(capture.times[capture.time] > 0)] = Reason.NO_TIME
    return reason, excess, block


def _find_marks(capture: Capture, reason: Reasons) -> dict[int, str]:
    """Where a map may have changed: after loading, and at each event unless they are chatter."""
    marks = dict.fromkeys((np.flatnonzero(reason[:-1] == Reason.LOADING) + 1).tolist(), "")
    few = len(capture.events) <= _MOST_MARKS
    marks |= {e.row: e.text for e in capture.events if few or _NEW_PLACE.search(e.text)}
    return dict(sorted(marks.items())[:_MOST_MARKS])


def _most_blocks(frames: int) -> int:
    """Room for a cut at each step of a long capture, up to a bound."""
    return min(max(frames // 25, 8000), 40_000)


def _block_starts(frames: int, motion: _Motion, marks: list[int], ticked: int) -> Indices:
    longest = min(ticked, frames // 20) or min(_BLOCK_FRAMES, 1 + frames // 150)
    most = _most_blocks(frames)
    steps = motion.steps[:: 1 + len(motion.steps) // most]
    cuts = np.sort(np.concatenate([[0], steps, marks]).astype(np.intp))
    cuts = cuts[np.diff(cuts, append=frames) > 0]
    room = max(most - len(cuts), most // 8)
    return subdivide(cuts, frames, max(longest, -(-frames // room)))


def _average_blocks(
    capture: Capture, motion: _Motion, starts: Indices, kept: Flags, consecutive: bool
) -> Blocks:
    frames = sums(kept.astype(float), starts)
    weights = kept.astype(float) if capture.weights is None else kept * capture.weights
    filled = frames > 0
    weight = sums(weights, starts)[filled]
    rows = starts[filled]
    # Where every step starts a block, a count that only steps is the same all through each.
    uncut = len(motion.steps) >= _most_blocks(len(kept))
    mixed = motion.varying if uncut else motion.churning

    def mean(values: Floats) -> Floats:
        return sums(values * weights, starts)[filled] / weight

    def mean_logged(ms: Floats) -> Floats:
        logged = np.isfinite(ms)
        if logged.all():
            return mean(ms)
        share = mean(logged.astype(float))
        return mean(np.where(logged, ms, 0)) / np.where(share > 0, share, np.nan)

    created, freed = {}, {}
    for name in motion.churning if consecutive and capture.frames >= 5 * SERIES_ROWS else []:
        change = np.diff(motion.varying[name], prepend=motion.varying[name][0])
        created[name] = mean(np.maximum(change, 0))
        freed[name] = created[name] - mean(change)
    steps_before = np.searchsorted(motion.steps, (starts + span_lengths(starts, len(kept)))[filled])
    return Blocks(
        row=rows,
        frames=frames[filled],
        weight=weight,
        stepped=np.diff(steps_before, prepend=0) > 0,
        ms={name: mean_logged(ms) for name, ms in capture.times.items()},
        counts={name: mean(n) if name in mixed else n[rows] for name, n in capture.counts.items()},
        loads={name: mean_logged(load) for name, load in list(capture.loads.items())[:1]},
        created=created,
        freed=freed,
    )
