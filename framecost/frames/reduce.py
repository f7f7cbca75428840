"""Reduces one capture, on its own, to a bounded number of blocks."""

import re
from dataclasses import dataclass, replace
from zlib import crc32

import numpy as np

from framecost.findings import Finding
from framecost.frames import cleaning
from framecost.frames.order import in_time_order, lags_of, shifted
from framecost.frames.reduction import Blocks, Reason, Reasons, Reduction, Spawns
from framecost.frames.spans import lengths_of, subdivided, sums
from framecost.frames.summaries import sample_of, trace_of
from framecost.readers.capture import Capture
from framecost.regression import Flags, Floats, Indices
from framecost.regression.robust import median

SERIES_ROWS = 60
"""Fewer rows than this cannot show how noise behaves in time, and are fitted as a table."""
_BLOCK_FRAMES = 3
_BANDED_BLOCK_FRAMES = 20
_MOST_SPAWNS = 2000
_MOST_MARKS = 200
_MOST_STEP_SHARE = 0.2
_NEW_PLACE = re.compile("map|level|menu|cinematic|cutscene|scene|sequence|travel", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class _Motion:
    """How the counts move: some step now and then, others churn on most frames."""

    varying: dict[str, Floats]
    churning: list[str]
    steps: Indices
    changed: Indices


@dataclass(frozen=True, slots=True)
class _Cleaned:
    reason: Reasons
    spawns: Spawns
    block_frames: int = 0
    """How long a block must be to average over ticks, where there are any."""


def reduce_capture(capture: Capture, *, clean: bool = True) -> Reduction:
    """The capture's blocks and summaries. Without `clean`, every row is a block."""
    fingerprint = capture.run_id or _checksum(capture)
    per_frame = clean and capture.frames >= SERIES_ROWS
    capture, ordered = in_time_order(capture) if per_frame else (capture, False)
    ranges = {
        name: (float(np.nanmin(n)), float(np.nanmax(n)))
        for name, n in (capture.counts | capture.scalers).items()
    }
    varying = {name: n for name, n in capture.counts.items() if ranges[name][0] < ranges[name][1]}
    motion = _motion(varying, capture.frames, per_frame)
    consecutive = ordered and _rows_are_frames(capture)
    if consecutive and varying:
        capture = _aligned(capture, motion)
    cleaned = _Cleaned(np.zeros(capture.frames, np.uint8), Spawns(np.arange(0), {}, {}))
    if clean and capture.frames >= 3 and median(capture.times[capture.time]) > 0:
        cleaned = _cleaned(capture, motion, cleaned, consecutive)
    kept = cleaned.reason == Reason.USED
    marks = _marks(capture, cleaned.reason) if ordered else {}
    if per_frame:
        starts = _block_starts(capture.frames, motion, list(marks), cleaned.block_frames)
    else:
        starts = np.arange(capture.frames)
    blocks = _blocks(capture, motion, starts, kept, consecutive)
    part_rows = capture.parts.rows if capture.parts else np.arange(0)
    parts = capture.parts.ms if capture.parts else {}
    return Reduction(
        name=capture.name,
        reader=capture.reader,
        time=capture.time,
        group=capture.group,
        fingerprint=fingerprint,
        metadata=capture.metadata,
        withheld=capture.withheld,
        engine_counts=capture.engine_counts,
        counts_named=capture.counts_named,
        per_frame=per_frame,
        ordered=ordered,
        dropped=capture.dropped,
        ranges=ranges,
        scalers=tuple(capture.scalers),
        marks=marks,
        map_changes=np.array(
            [r for r, text in marks.items() if not text or _NEW_PLACE.search(text)], np.intp
        ),
        blocks=blocks,
        spawns=cleaned.spawns,
        sample=sample_of(capture, cleaned.reason),
        trace=trace_of(capture, cleaned.reason),
        part_rows=part_rows[kept[part_rows]],
        parts_ms={name: ms[kept[part_rows]] for name, ms in parts.items()},
        findings=capture.findings,
    )


def _checksum(capture: Capture) -> str:
    """Tells a copy of a capture from another run: no two runs have the same times."""
    ms = np.ascontiguousarray(capture.times[capture.time])
    ends = np.array([n[at] for n in capture.counts.values() for at in (0, len(n) // 2, -1)])
    return f"{capture.frames:x}-{crc32(ms.data):08x}{crc32(ends.tobytes()):08x}"


def _motion(varying: dict[str, Floats], frames: int, per_frame: bool) -> _Motion:
    changes = {name: n[1:] != n[:-1] for name, n in varying.items()}
    stepped = np.zeros(frames - 1, bool)
    changed = stepped.copy()
    churning = []
    for name in sorted(changes, key=lambda name: np.count_nonzero(changes[name])):
        changed |= changes[name]
        if per_frame and np.count_nonzero(changed) > _MOST_STEP_SHARE * frames:
            churning.append(name)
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


def _aligned(capture: Capture, motion: _Motion) -> Capture:
    rows = _after_no_gap(capture, motion.changed)
    lags = lags_of(capture.times, list(motion.varying.values()), rows)
    notes = [
        Finding(
            "lag",
            f"{name} is logged {abs(lag)} frame{'s' * (abs(lag) > 1)} "
            f"{'after' if lag > 0 else 'before'} its counts, and was moved to match them.",
            channel=name,
        )
        for name, lag in lags.items()
    ]
    times = capture.times | {name: shifted(capture.times[name], lag) for name, lag in lags.items()}
    return replace(capture, times=times, findings=(*capture.findings, *notes))


def _cleaned(capture: Capture, motion: _Motion, raw: _Cleaned, consecutive: bool) -> _Cleaned:
    """Each frame's reason. What disturbs any one thread is left out for them all."""
    plateaus = np.append(0, motion.steps)
    counts = list(motion.varying.values())
    channels = {}
    for name, ms in capture.times.items():
        timed = ms > 0
        if name == capture.time or timed.mean() > 0.9:
            filled = ms if timed.all() else np.where(timed, ms, median(ms[timed]))
            channels[name] = cleaning.series_of(filled, counts, plateaus, bool(motion.churning))
    frame = channels[capture.time]
    reason = raw.reason.copy()
    block = 0
    for series in channels.values():
        odd, period = cleaning.without_ticks(series, cleaning.blips(series))
        reason[odd] = Reason.BLIP
        block = max(block, 3 * period, _BANDED_BLOCK_FRAMES * series.banded)
    reason[cleaning.hitches(frame) & (reason == Reason.BLIP)] = Reason.HITCH
    spawns = raw.spawns
    if consecutive:
        steps = _after_no_gap(capture, motion.steps)
        settling = max(cleaning.settling_frames(series, steps) for series in channels.values())
        paying = np.minimum(steps + np.arange(settling)[:, None], capture.frames - 1)
        reason[paying] = Reason.SPAWN
        spawns = _spawns(motion, channels, paying[:, :: 1 + len(steps) // _MOST_SPAWNS])
        reason[: cleaning.warm_up(frame)] = Reason.WARM_UP
    reason[cleaning.loading_frames(frame) & (capture.frames >= SERIES_ROWS)] = Reason.LOADING
    reason[~(capture.times[capture.time] > 0)] = Reason.NO_TIME
    return _Cleaned(reason, spawns, block)


def _spawns(motion: _Motion, channels: dict[str, cleaning.Series], paying: Indices) -> Spawns:
    rows = paying[0] if len(paying) else np.arange(0)
    stepping = {name: n for name, n in motion.varying.items() if name not in motion.churning}
    return Spawns(
        rows,
        {name: n[rows] - n[rows - 1] for name, n in stepping.items()},
        {
            name: (series.ms[paying] * (1 - 1 / series.ratio[paying])).sum(axis=0)[: len(rows)]
            for name, series in channels.items()
        },
    )


def _marks(capture: Capture, reason: Reasons) -> dict[int, str]:
    """Where a map may have changed: after loading, and at each event unless they are chatter."""
    marks = dict.fromkeys((np.flatnonzero(reason[:-1] == Reason.LOADING) + 1).tolist(), "")
    few = len(capture.events) <= _MOST_MARKS
    marks |= {e.row: e.text for e in capture.events if few or _NEW_PLACE.search(e.text)}
    return dict(sorted(marks.items())[:_MOST_MARKS])


def _most_blocks(frames: int) -> int:
    """Room for a cut at each step of a long capture, up to a bound."""
    return min(max(frames // 25, 8000), 40_000)


def _block_starts(frames: int, motion: _Motion, marks: list[int], ticked: int) -> Indices:
    heads = [motion.varying[name][:5000] for name in motion.churning]
    # Averaging would throw away what counts that jump about on every frame have to tell.
    jumpy = any(np.diff(head).var() > 0.2 * head.var() for head in heads)
    longest = min(ticked, frames // 20) or min(1 if jumpy else _BLOCK_FRAMES, 1 + frames // 150)
    most = _most_blocks(frames)
    steps = motion.steps[:: 1 + len(motion.steps) // most]
    cuts = np.sort(np.concatenate([[0], steps, marks]).astype(np.intp))
    cuts = cuts[np.diff(cuts, append=frames) > 0]
    room = max(most - len(cuts), most // 8)
    return subdivided(cuts, frames, max(longest, -(-frames // room)))


def _blocks(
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

    added, freed = {}, {}
    for name in motion.churning if consecutive and capture.frames >= 5 * SERIES_ROWS else []:
        change = np.diff(motion.varying[name], prepend=motion.varying[name][0])
        added[name] = mean(np.maximum(change, 0))
        freed[name] = added[name] - mean(change)
    steps_before = np.searchsorted(motion.steps, (starts + lengths_of(starts, len(kept)))[filled])
    return Blocks(
        row=rows,
        frames=frames[filled],
        weight=weight,
        moved=np.diff(steps_before, prepend=0) > 0,
        ms={name: mean_logged(ms) for name, ms in capture.times.items()},
        counts={name: mean(n) if name in mixed else n[rows] for name, n in capture.counts.items()},
        loads={name: mean_logged(load) for name, load in list(capture.loads.items())[:1]},
        added=added,
        freed=freed,
    )
