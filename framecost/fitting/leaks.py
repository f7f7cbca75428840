"""Finds growth with time that no count explains, in memory or in the frame time.

The residuals are cut into windows, and each gives its floor, which garbage and hitches do not
raise. A leak lifts the floor from each window to the next, so the test is Student's t on those
rises. A step, a warm-up, or a machine whose speed wanders, lifts it in only a few.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from framecost.findings import Finding
from framecost.fitting.pool import Pool
from framecost.fitting.threads import FittedFrame
from framecost.frames.reduction import Reduction
from framecost.frames.spans import run_slices
from framecost.regression import Floats, Indices
from framecost.regression.robust import quantile
from framecost.units import duration, figure

_LEAST_T = {16: 3.8, 8: 5.2, 5: 10.2}
"""By the number of windows, the t that a random walk reaches once in 1,000 runs. Longer windows
see through slower collections."""
_LEAST_WINDOW_ROWS = 4
_FLOOR = 0.05
_WARM_UP = 0.05
_LEAST_LATE_RATE = 0.4
"""Of the mean rate. A cache that fills slows down, and a leak does not."""
_LEAST_SHARE_OF_RUNS = 1 / 3
"""Of the recorded time. Among many captures, one will seem to grow by chance."""
_LEAST_TIME_GROWTH = 0.05


class Growth(NamedTuple):
    """A steady rise, in the unit of what rose."""

    per_minute: float
    minutes: float
    """How long it was seen for."""

    def describe(self, rate: str) -> str:
        """The clause that gives the `rate`, which has its unit, and the evidence."""
        seen = (
            f"{figure(60 * self.minutes, 2)} s" if self.minutes < 2 else f"{self.minutes:.0f} min"
        )
        return f"grew steadily by {rate} a minute over {seen}, which no count explains"


def find_growth(
    captures: Sequence[Reduction], run: Indices, row: Indices, resid: Floats, least: float
) -> Growth | None:
    """The growth of residuals, each at a `row` of the capture `run`, if a run gains `least`.

    They come capture after capture.
    """
    tested, minutes, gained = 0.0, 0.0, 0.0
    for capture, own in zip(captures, run_slices(run, len(captures)), strict=True):
        if capture.per_frame and capture.ordered and own.start < own.stop:
            tested += capture.minutes
            if (gain := _measure_gain(row[own] / capture.trace.frames, resid[own])) > least:
                minutes, gained = minutes + capture.minutes, gained + gain
    return Growth(gained / minutes, minutes) if minutes > _LEAST_SHARE_OF_RUNS * tested else None


def _measure_gain(progress: Floats, resid: Floats) -> float:
    """The steady rise as `progress` goes from 0 to 1, or 0 if there is none."""
    start = int(_WARM_UP * len(resid))
    for windows, least_t in _LEAST_T.items():
        if len(resid) - start < windows * _LEAST_WINDOW_ROWS:
            continue
        times = np.array([each.mean() for each in np.array_split(progress[start:], windows)])
        floors = np.array([quantile(w, _FLOOR) for w in np.array_split(resid[start:], windows)])
        rates = np.diff(floors) / np.diff(times)
        early, late = np.split(rates, [len(rates) * 4 // 5])
        if late.mean() + 2 * early.std() / np.sqrt(len(late)) < _LEAST_LATE_RATE * early.mean():
            break  # It has clearly stopped, which longer windows would blur.
        steady = rates.mean() > least_t * rates.std(ddof=1) / np.sqrt(len(rates))
        if steady and rates[len(rates) * 2 // 3 :].mean() > _LEAST_LATE_RATE * rates.mean():
            return float(np.polyfit(times, floors, 1)[0])
    return 0.0


def find_time_leaks(pool: Pool, frame: FittedFrame) -> list[Finding]:
    """The threads whose time grows at the same counts."""
    findings = []
    for name in frame.threads:
        fitted, ms = frame.channels[name], pool.blocks.ms[name]
        # Under a cap, only the blocks that the fit used are known to be work.
        work = np.isfinite(fitted.fitted_ms) | (fitted.channel.cap is None)
        used = work & np.isfinite(resid := ms - fitted.steady_ms)
        least_ms = _LEAST_TIME_GROWTH * fitted.channel.observed.steady_ms
        run, row = pool.capture[used], pool.blocks.row[used]
        if growth := find_growth(pool.captures, run, row, resid[used], least_ms):
            message = (
                f"{name} {growth.describe(duration(growth.per_minute))}. Something may be piling "
                "up, or the machine may be heating. Log the count of what the game keeps."
            )
            findings.append(Finding("leak", message, channel=name))
    return findings
