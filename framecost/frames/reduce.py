"""Reduces one capture, on its own, to a bounded number of blocks."""

from zlib import crc32

import numpy as np
from msgspec.structs import replace

from framecost.frames import censoring, cleaning
from framecost.frames.alignment import Alignment, align, mark_means
from framecost.frames.blocks import average_blocks, cut_blocks, most_blocks
from framecost.frames.cycles import find_cycles
from framecost.frames.hitches import collect_spikes
from framecost.frames.marks import find_map_changes, find_marks
from framecost.frames.memory import measure_minutes, sample_memory
from framecost.frames.motion import Motion, classify_motion
from framecost.frames.order import select_rows, sort_by_time
from framecost.frames.periodic_frames import (
    even_out,
    mark_cycles,
    set_apart_under_cap,
    summarize_cycles,
    without_cycles,
)
from framecost.frames.reduction import Reason, Reasons, Reduction, Sample
from framecost.frames.rows import (
    SERIES_ROWS,
    are_frames,
    is_series,
    may_be_means,
    merge_generated_frames,
)
from framecost.frames.spans import span_lengths
from framecost.frames.summaries import (
    account_left_out,
    average_timers,
    average_timers_in_play,
    build_trace,
    sample_gameplay,
    sampled_frames,
)
from framecost.frames.timed_work import settle_timers
from framecost.frames.unplayed import loading_frames, warm_up_frames
from framecost.readers.capture import Capture
from framecost.readers.columns.pauses import means_idle
from framecost.regression.robust import median, thinning

_TICKED_BLOCK_FRAMES = 20
_MOST_SPAWNS = 2000
_AFTER = np.arange(1, 13)


def reduce_capture(capture: Capture, *, clean: bool = True, share: float = 1.0) -> Reduction:
    """The capture's blocks and summaries. Without `clean`, every row is a block.

    `share` is its part in all the captures of a fit. Of one among hundreds, less is kept.
    """
    fingerprint = capture.run_id or _checksum(capture)
    per_frame = clean and is_series(capture)
    capture, ordered = sort_by_time(capture) if per_frame else (capture, False)
    capture = (
        censoring.keep_regular_rows(censoring.blank_unmeasured(capture)) if ordered else capture
    )
    consecutive = ordered and are_frames(capture)
    means = ordered and may_be_means(capture)
    capture = merge_generated_frames(capture) if consecutive else capture
    capture = settle_timers(capture) if ordered else capture
    ranges = {
        name: np.array([np.nanmin(n), np.nanmax(n)])
        for name, n in (capture.counts | capture.scalers).items()
    }
    varying = {name: n for name, n in capture.counts.items() if ranges[name][0] < ranges[name][1]}
    motion = classify_motion(varying, capture.frames, per_frame=per_frame)
    readings = sample_memory(capture)
    log = align(capture, motion) if consecutive else Alignment(capture, motion)
    log = mark_means(log) if means else log
    capture = log.capture
    reason, block_frames = np.zeros(capture.frames, np.uint8), 0
    step_excess, cycles, spikes = Sample(np.arange(0), {}), [], []
    if clean and capture.frames >= 3 and median(capture.times[capture.time]) > 0:
        channels = _normalize(log)
        if consecutive and cleaning.steps_on_ticks(channels[capture.time], log.motion.steps):
            # To leave out the spawn frames would be to leave out ticks.
            log = replace(log, motion=Motion.churn(varying), spawning=varying)
            channels = _normalize(log)
        reason, step_excess, block_frames = _clean(log, channels, consecutive)
        if consecutive and capture.time not in log.smoothed:
            single = {n: channels[n] for n in [capture.time, *channels] if n not in log.smoothed}
            ms = capture.times[capture.time]
            counts = cleaning.shortlist_counts(ms, list(log.motion.varying.values()))
            cycles = find_cycles(single, reason, early=capture.counts_at_start)
            cycles = set_apart_under_cap(cycles, ms, counts)
            if counts and any(each.is_frequent and each.frames for each in cycles):
                log = replace(log, capture=even_out(capture, counts, cycles))
                reason, step_excess, _ = _clean(log, _normalize(log), consecutive)
            mark_cycles(cycles, reason, capture.time)
            step_excess = without_cycles(step_excess, cycles)
        if per_frame and capture.time not in log.smoothed:
            frame = channels[capture.time]
            spikes = collect_spikes(capture, log.motion.steps, frame, reason, cycles)
    if ordered and (clamped := censoring.find_clamped(capture)):
        reason[clamped[0] & (reason == Reason.USED)] = Reason.CLAMPED
        capture = replace(capture, findings=(*capture.findings, clamped[1]))
    kept, at = reason == Reason.USED, step_excess.row
    unstepped = log.motion.churning.keys() - log.motion.waves
    marks = find_marks(capture, reason) if ordered else {}
    most = most_blocks(capture.frames, share) if per_frame else capture.frames
    starts = cut_blocks(log, list(marks), block_frames, most) if per_frame else np.arange(most)
    blocks = average_blocks(log, starts, kept, most, consecutive=consecutive)
    sampled = sampled_frames(share)
    gameplay, mean = sample_gameplay(capture, reason, sampled)
    return Reduction(
        header=select_rows(replace(capture, events=(), parts=None), np.arange(0)),
        fingerprint=fingerprint,
        per_frame=per_frame,
        ordered=ordered,
        smoothed=log.smoothed,
        memory=log.memory,
        ranges=ranges,
        marks=marks,
        map_changes=find_map_changes(marks),
        blocks=blocks,
        trace=build_trace(capture, reason, share),
        gameplay=gameplay,
        sampled_share=min(sampled / capture.frames, 1),
        mean=mean,
        left_out=account_left_out(log.capture, reason, blocks, cycles),
        cycles=summarize_cycles(cycles, reason, gameplay.row),
        spikes=spikes,
        steps=Sample(at, {k: n[at] - n[at - 1] for k, n in varying.items() if k not in unstepped}),
        step_excess=step_excess,
        readings=readings,
        minutes=measure_minutes(capture),
        parts=(parts := average_timers(capture, kept, blocks)),
        parts_in_play=average_timers_in_play(capture, reason, parts),
    )


def _checksum(capture: Capture) -> str:
    """Tells a copy of a capture from another run: no two runs have the same times."""
    ms = np.ascontiguousarray(capture.times[capture.time])
    ends = np.array([n[at] for n in capture.counts.values() for at in (0, len(n) // 2, -1)], float)
    return f"{capture.frames:x}-{crc32(ms.data):08x}{crc32(ends.tobytes()):08x}"


def _normalize(log: Alignment) -> dict[str, cleaning.FrameSeries]:
    capture, motion = log.capture, log.motion
    plateaus = np.append(0, motion.steps)
    if states := _find_lasting_states(capture):  # The last frames before a menu are no hitches.
        plateaus = np.union1d(plateaus, states)
    counts = cleaning.shortlist_counts(capture.times[capture.time], list(motion.varying.values()))
    return {
        name: cleaning.normalize(cleaning.fill_untimed(ms), counts, plateaus, bool(motion.churning))
        for name, ms in capture.times.items()
        if name == capture.time or (ms > 0).mean() > 0.9
    }


def _find_lasting_states(capture: Capture) -> list[int]:
    """The rows on which a state changes, where both it and the one before last long."""
    rows = np.array(sorted({0, *(event.row for event in capture.events if event.is_state)}))
    lasting = span_lengths(rows, capture.frames) >= SERIES_ROWS
    return list(rows[1:][lasting[1:] & lasting[:-1]])


def _clean(
    log: Alignment, channels: dict[str, cleaning.FrameSeries], consecutive: bool
) -> tuple[Reasons, Sample, int]:
    """Each frame's reason, the time that spawning added, and a block length to span ticks.

    What disturbs any one thread is left out for them all.
    """
    capture, motion = log.capture, log.motion
    frame = channels[capture.time]
    reason = np.zeros(capture.frames, np.uint8)
    block = 0
    # An average spreads a hitch over many frames, and only the fit's weights can discount it.
    for series in () if log.response.averages else channels.values():
        outliers, period = cleaning.excuse_ticks(series, cleaning.blips(series))
        reason[outliers] = Reason.BLIP
        block = max(block, 3 * period, _TICKED_BLOCK_FRAMES * series.has_ticks)
    reason[cleaning.hitches(frame) & (reason == Reason.BLIP)] = Reason.HITCH
    excess = Sample(np.arange(0), {})
    if consecutive:
        excess = _mark_spawns(capture, motion, channels, reason)
        reason[: max(_count_warm_up(capture, frame, motion), log.response.start_up)] = (
            Reason.WARM_UP
        )
        if log.stale is not None:
            reason[log.stale & (reason == Reason.USED)] = Reason.STALE_COUNTS
    loading = loading_frames(frame, list(motion.varying.values()) * consecutive)
    reason[loading & (capture.frames >= SERIES_ROWS)] = Reason.LOADING
    timed = capture.times[capture.time] > 0
    if reason[timed].all():
        reason[:] = Reason.USED  # Where every row stands out, none does.
    reason[~timed] = Reason.NO_TIME
    return reason, excess, block


def _count_warm_up(capture: Capture, frame: cleaning.FrameSeries, motion: Motion) -> int:
    """A first map that is played, and is slower than the next, is no warm-up."""
    frames = warm_up_frames(frame)
    if not (end := next((row for row in _find_lasting_states(capture) if row <= frames), 0)):
        return frames
    states = (event.text.partition("=") for event in capture.events if event.row == 0)
    idle = any(means_idle(name, value) for name, _, value in states)
    played = any(
        np.ptp(n[: end // 2]) and np.ptp(n[end // 2 : end]) for n in motion.varying.values()
    )
    return warm_up_frames(frame, end) if played and not idle else frames


def _mark_spawns(
    capture: Capture, motion: Motion, channels: dict[str, cleaning.FrameSeries], reason: Reasons
) -> Sample:
    """Mark the frames that pay for a step of the counts, and return what some of them paid."""
    steps, numbers = motion.steps, capture.frame_numbers
    if numbers is not None:
        # After a gap in the log, spawning is over.
        steps = steps[np.isin(numbers[steps] - numbers[steps - 1], (0, 1))]
    settling = max(cleaning.settling_frames(each, steps) for each in channels.values())
    paid = steps
    if not (settling or capture.counts_at_start):
        counts = [n for name, n in motion.varying.items() if name not in motion.churning]
        found = [cleaning.find_paid_steps(each, steps, counts) for each in channels.values()]
        paid = steps[np.any(found, axis=0)]
        settling = max(1, *(cleaning.settling_frames(each, paid) for each in channels.values()))
    offsets = np.arange(-int(capture.counts_at_start), settling)
    reason[np.minimum(paid + offsets[:, None], capture.frames - 1)] = Reason.SPAWN
    steps = np.unique(np.concatenate([steps, *motion.waves.values()]))
    if not len(steps):
        return Sample(steps, {})
    paying = np.minimum(steps + offsets[:, None], capture.frames - 1)
    some = thinning(len(steps), _MOST_SPAWNS)
    # The level is that of the next steady frames, or the pilot's where none follows soon.
    paying, after = paying[:, some], (paying[-1, some] + _AFTER[:, None]).clip(0, len(reason) - 1)
    same_counts = np.isin(after, steps).cumsum(axis=0) == 0
    weights = (reason[after] == Reason.USED) * np.where(same_counts, 1, 1e-3)
    added = {}
    for name, each in channels.items():
        ratios = (each.ms[after] / each.pilot_ms[after] * weights).sum(axis=0)
        level = (ratios + 1e-6) / (weights.sum(axis=0) + 1e-6)
        added[name] = (each.ms[paying] - level * each.pilot_ms[paying]).sum(axis=0)
    return Sample(steps[some], added)
