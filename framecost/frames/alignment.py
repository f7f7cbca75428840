"""Puts each time beside the counts that caused it, however late or smoothed the log shows it."""

import msgspec
import numpy as np
from msgspec.structs import replace

from framecost.findings import Finding
from framecost.frames import sampling
from framecost.frames.cleaning import WINDOW, fill_untimed, fit_pilot, shortlist_counts
from framecost.frames.motion import Motion
from framecost.frames.response import Response, find_response
from framecost.frames.spans import sums
from framecost.readers.capture import Capture, rounds_to_zero
from framecost.regression import Flags, Floats, Indices
from framecost.regression.affinity import measure_affinity
from framecost.regression.robust import median

_WINDOW = 12_000
"""The frames on which a response is searched."""
_TIMER_WINDOW = 3000
_BLUR_FRAMES, _FEWEST_MEANS = 12, 100
_LATEST_TIMER = 4
"""In frames. A GPU's timer queries are read two or three frames late."""
_CLEAR_Z = 4.5
_LEAST_LEAD = 10
"""A time that is sharply this far ahead of its counts shows them to be delayed, not sampled."""
_FRESH_FRAMES = 2
"""To each side of a sample of the counts, the frames that it is taken to be right for."""


class Alignment(msgspec.Struct, frozen=True):
    """A capture whose columns match row by row, and what its log had done to them."""

    capture: Capture
    motion: Motion
    response: Response = msgspec.field(default_factory=Response)
    """What the counts have been passed through."""
    spawning: dict[str, Floats] = msgspec.field(default_factory=dict)
    """The counts, as they were, whose creation and freeing are left to the fit."""
    smoothed: frozenset[str] = frozenset()
    """The times that do not show single frames."""
    memory: int = 0
    """How many earlier frames the frame time held, if it was a moving average."""
    readings: Indices | None = None
    """Where the log has only one reading for many rows, the first row of each."""
    stale: Flags | None = None
    """The frames whose counts are not known."""

    def spawns(self, kind: str, sign: int) -> Floats:
        """How many the log would show as created (`sign` 1) or as freed (-1) on each frame."""
        n = self.spawning[kind]
        early = self.capture.counts_at_start
        change = np.diff(n, append=n[-1]) if early else np.diff(n, prepend=n[0])
        return self.response.apply((sign * change).clip(min=0))


def align(capture: Capture, motion: Motion) -> Alignment:
    """Undo a time's delay or decay. The counts follow any other average of the frame time."""
    log = Alignment(capture, motion, spawning=motion.churning)
    ms = capture.times[capture.time]
    if rounds_to_zero(ms) or (len(capture.times) == 1 and sampling.is_quantized(ms[:_WINDOW])):
        return _average_ticks(log)
    times = {name: fill_untimed(ms) for name, ms in capture.times.items() if (ms > 0).mean() > 0.5}
    if capture.time not in times:
        return log
    middle = motion.changed[len(motion.changed) // 2] if len(motion.changed) else 0
    start = int(np.clip(middle - _WINDOW // 2, 0, max(capture.frames - _WINDOW, 0)))
    window = slice(start, start + _WINDOW)
    log = _refresh_counts(log, times[capture.time], window)
    counts = shortlist_counts(times[capture.time], list(log.motion.varying.values()))
    smoothed, moved, notes, delays = dict[str, Response](), {}, [], []
    for name, ms in times.items():
        response = Response(refreshes=sampling.find_refreshes(ms, motion.changed))
        timed = capture.times[name][window] > 0
        smooth = response.averages or sampling.is_smooth(ms[window][timed])
        if counts and (smooth or log.stale is None):
            rows = slice(None) if response.averages else window
            load = _fit_load(ms[rows], [n[rows] for n in counts])
            response, immediate = find_response(ms[rows], load, response)
            smooth = response.averages or (smooth and not immediate)
        if smooth:
            smoothed[name] = response
            if (raw := response.undo(capture.times[name])) is not None:
                moved[name] = raw
            notes.append(_describe_average(name, response))
        elif response.delay and not (capture.counts_at_start and name == capture.time):
            moved[name] = _shift(capture.times[name], response.delay)
            notes.append(_describe_delay(name, response.delay))
            delays.append(response.delay)
    findings = (*log.capture.findings, *notes)
    capture = replace(log.capture, times=capture.times | moved, findings=findings)
    capture = _align_timers(capture, [n for n in times if n not in smoothed], delays, window)
    response = smoothed.get(capture.time, Response())
    log = replace(log, capture=capture, smoothed=frozenset(smoothed), memory=response.memory)
    if not response.averages or capture.time in moved:
        return log
    return _follow(log, response, [name for name in times if name in moved or name not in smoothed])


def _fit_load(ms: Floats, counts: list[Floats]) -> Floats:
    """The pilot fit of single frames, or of short means if those show a load that is far livelier.

    A time that is a frame late meets only part of a brief burst, which the pilot then leaves out.
    """
    load = fit_pilot(ms, counts)
    if len(ms) < _BLUR_FRAMES * _FEWEST_MEANS:
        return load
    starts = np.arange(0, len(ms) - _BLUR_FRAMES + 1, _BLUR_FRAMES)
    means = [sums(x[: starts[-1] + _BLUR_FRAMES], starts) / _BLUR_FRAMES for x in (ms, *counts)]
    blurred = fit_pilot(means[0], means[1:], counts)
    return blurred if np.diff(blurred).std() > 2 * np.diff(load).std() else load


def mark_means(log: Alignment) -> Alignment:
    """Record that each row is a mean of frames, so that none is taken for a single frame."""
    capture = log.capture
    if capture.time in log.smoothed:
        return log
    note = Finding(
        "smoothed",
        f"Each row of {capture.time} {'is' if capture.averaged else 'may be'} a mean of many "
        "frames. That hides percentiles and hitches: for those, log each frame's time and number.",
        channel=capture.time,
    )
    capture = replace(capture, findings=(*capture.findings, note))
    return replace(log, capture=capture, smoothed=frozenset(capture.times))


def _align_timers(capture: Capture, names: list[str], delays: list[int], window: slice) -> Capture:
    """Move each system timer to the rows where its jitter shows best in one of these times."""
    parts, rows = capture.parts, np.arange(*window.indices(capture.frames))
    if not (names and parts and np.array_equal(parts.rows, np.arange(capture.frames))):
        return capture
    rows = rows[max(len(rows) - _TIMER_WINDOW, 0) // 2 :][:_TIMER_WINDOW]
    tried = np.array([0, *{*range(1, _LATEST_TIMER + 1), *delays}])
    times = np.column_stack([fill_untimed(capture.times[name]) for name in names])
    affinity = measure_affinity(
        np.nan_to_num(np.column_stack([ms[rows] for ms in parts.ms.values()])),
        np.hstack([times.take(rows - delay, axis=0, mode="clip") for delay in tried]),
    )
    affinity = affinity.reshape(len(parts.ms), len(tried), -1).max(axis=2)
    affinity[:, 0] += _CLEAR_Z / np.sqrt(len(rows))
    late = {n: by for n, by in zip(parts.ms, tried[affinity.argmax(axis=1)], strict=True) if by}
    moved = {name: parts.ms[name].take(parts.rows + by, mode="clip") for name, by in late.items()}
    return replace(capture, parts=replace(parts, ms=parts.ms | moved))


def _average_ticks(log: Alignment) -> Alignment:
    """Where a frame is logged as a few ticks of a clock, only the means of many tell the work."""
    capture = log.capture
    note = Finding(
        "smoothed",
        f"{capture.time} counts whole ticks of a coarse clock or of the display, so means of "
        f"{WINDOW} frames were fitted. Log the time of the work to see percentiles and hitches.",
        channel=capture.time,
    )
    means = Response("interval", refreshes=np.arange(0, capture.frames, WINDOW))
    times = {name: means.apply(ms) for name, ms in capture.times.items()}
    capture = replace(capture, times=times, findings=(*capture.findings, note))
    return _follow(replace(log, capture=capture, smoothed=frozenset(times)), means, [])


def _refresh_counts(log: Alignment, ms: Floats, window: slice) -> Alignment:
    """If the counts are stale, join their samples by lines and trust only the frames near one."""
    capture, motion = log.capture, log.motion
    stepping = {name: n for name, n in motion.varying.items() if name not in motion.churning}
    if not stepping:
        return log
    load = fit_pilot(ms, shortlist_counts(ms, list(motion.varying.values())))
    if not sampling.are_stale(ms, load, motion.steps):
        return log
    if find_response(ms[window], load[window], Response())[0].delay <= -_LEAST_LEAD:
        return log
    samples, rows = sampling.fill_gaps(motion.steps, ms)[0], np.arange(capture.frames)
    joined = {name: np.interp(rows, samples, n[samples]) for name, n in stepping.items()}
    note = Finding(
        "stale-counts",
        f"The counts are sampled about every {_usual_gap(samples)} frames, and the work changes in "
        "between, so the costs rest on those moments. Logging them on every frame would be surer.",
    )
    capture = replace(capture, counts=capture.counts | joined, findings=(*capture.findings, note))
    near = samples + np.arange(-_FRESH_FRAMES, _FRESH_FRAMES + 1)[:, None]
    readings = np.append(0, (samples[1:] + samples[:-1] + 1) // 2)
    motion = Motion.churn(motion.varying | joined)
    return Alignment(capture, motion, readings=readings, stale=~np.isin(rows, near))


def _follow(log: Alignment, response: Response, raw: list[str]) -> Alignment:
    """Pass the counts, the loads and the times of single frames through the response."""
    capture, apply = log.capture, response.apply
    counts = {name: apply(n).clip(n.min(), n.max()) for name, n in log.motion.varying.items()}
    times = {name: apply(fill_untimed(capture.times[name])) for name in raw}
    loads = {name: apply(load) for name, load in capture.loads.items()}
    return Alignment(
        replace(capture, counts=capture.counts | counts, times=capture.times | times, loads=loads),
        Motion.churn(counts),
        response,
        spawning=log.motion.varying if log.stale is None else {},
        smoothed=log.smoothed | times.keys(),
        memory=log.memory,
        readings=log.readings if response.refreshes is None else response.refreshes,
    )


def _shift(ms: Floats, delay: int) -> Floats:
    """The times moved up by so many rows, with NaN where none was logged."""
    moved = np.roll(ms, -delay)
    moved[slice(-delay, None) if delay > 0 else slice(-delay)] = np.nan
    return moved


def _describe_delay(name: str, delay: int) -> Finding:
    message = (
        f"{name} is logged {abs(delay)} frame{'s' * (abs(delay) > 1)} "
        f"{'after' if delay > 0 else 'before'} its counts, and was moved to match them."
    )
    return Finding("lag", message, channel=name)


def _describe_average(name: str, response: Response) -> Finding:
    ways = []
    if response.average in ("decay", "mean"):
        average = "a decaying average" if response.average == "decay" else "a mean"
        ways.append(f"follows the work as {average} of about {response.span:.0f} frames")
    if response.refreshes is not None:
        ways.append(f"is refreshed about every {_usual_gap(response.refreshes)} frames")
    how = " and ".join(ways) + ", which the costs allow for" if ways else "is an average of frames"
    message = f"{name} {how}. It hides percentiles and hitches: for those, log each frame's time."
    return Finding("smoothed", message, channel=name)


def _usual_gap(rows: Indices) -> int:
    return round(median(np.diff(rows).astype(float)))
