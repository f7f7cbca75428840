"""Finds logged times that are no measurement of their frame, and rows that are no fair sample."""

import numpy as np
from msgspec.structs import replace

from framecost.findings import Finding
from framecost.frames.cleaning import WINDOW
from framecost.frames.order import thin_rows
from framecost.readers.capture import Capture, rounds_to_zero
from framecost.regression import Flags
from framecost.regression.robust import median, moving_mean
from framecost.units import duration

_NOTED_SHARE = 0.01
_LEAST_AT_CEILING = 20
_MOST_AT_CEILING = 0.7
"""With a larger share of the frames on it, the longest time is a frame cap."""
_NEXT_LONGEST = 10


def blank_unmeasured(capture: Capture) -> Capture:
    """Every frame needs the game thread and the GPU, so a 0 there is a reading that was missed."""
    times, notes = dict(capture.times), []
    for name in [name for name in times if name in capture.processors and name != capture.time]:
        missed = times[name] <= 0
        if not 0 < missed.mean() < 1 or rounds_to_zero(times[name]):
            continue
        times[name] = np.where(missed, np.nan, times[name])
        if missed.mean() > _NOTED_SHARE:
            message = (
                f"{name} is not above 0 on {missed.mean():.0%} of the frames, as when a timer "
                "query is not ready. They are taken as not measured."
            )
            notes.append(Finding("unmeasured", message, channel=name))
    return replace(capture, times=times, findings=(*capture.findings, *notes))


def find_clamped(capture: Capture) -> tuple[Flags, Finding] | None:
    """The frames in spells that reach a ceiling, if the log cuts off the time at one.

    Many frames then take exactly the longest time, and those just below it all differ. The whole
    spell goes, since its shorter frames alone would make heavy scenes look light.
    """
    ms = capture.times[capture.time]
    ceiling = float(np.nanmax(ms))
    at = ms == ceiling
    if not _LEAST_AT_CEILING <= np.count_nonzero(at) < _MOST_AT_CEILING * len(ms):
        return None
    _, repeats = np.unique(ms[~at & (ms > 0.95 * ceiling)], return_counts=True)
    if len(repeats) < _NEXT_LONGEST or np.count_nonzero(at) < 10 * repeats[-_NEXT_LONGEST:].max():
        return None
    message = (
        f"{capture.time} is cut off at {duration(ceiling)} on {at.mean():.0%} of the frames, as a "
        "clamped delta time is. The costs come from the rest. The mean, percentiles and hitches "
        "as logged are too low: log the time before it is clamped."
    )
    spells = moving_mean(at * 1.0, np.isfinite(ms), WINDOW // 2) > 2 / WINDOW
    return spells, Finding("clamped", message, channel=capture.time)


def keep_regular_rows(capture: Capture) -> Capture:
    """Of a log of every nth frame and also of each slow one, keep every nth: a fair sample."""
    numbers, ms = capture.frame_numbers, capture.times[capture.time]
    if numbers is None or capture.parts or (gaps := np.diff(numbers)).max(initial=0) < 2:
        return capture
    sizes, repeats = np.unique(gaps[gaps > 1], return_counts=True)
    stride = int(sizes[repeats.argmax()])
    regular = numbers % stride == numbers[np.argmax(gaps == stride)] % stride
    complete = np.count_nonzero(regular) > 0.98 * np.ptp(numbers) / stride
    if regular.all() or not complete or np.mean(ms[~regular] > median(ms[regular])) < 0.98:
        return capture
    rows = np.flatnonzero(regular)
    note = Finding(
        "slow-rows",
        f"The log has one frame in {stride}, and slow frames besides. Only the former are used, "
        "since the others would make every cost and percentile too high.",
    )
    return replace(
        thin_rows(capture, rows),
        dropped=capture.dropped | {"logged for being slow": len(ms) - len(rows)},
        findings=(*capture.findings, note),
    )
