"""Samples the memory columns, with the counts as they were at each reading."""

import msgspec
import numpy as np

from framecost.frames.sampling import fill_gaps
from framecost.readers.capture import Capture
from framecost.regression import Floats, Indices
from framecost.regression.robust import median, thinning

_MOST_READINGS = 1500
_LEAST_REFRESHES = 12


class Readings(msgspec.Struct, frozen=True):
    """Some readings of one memory column, in the order of time."""

    unit: str
    row: Indices
    values: Floats
    counts: dict[str, Floats]
    highest_counts: dict[str, Floats]
    """The most that there have been so far, which is what a pool holds."""
    freed_counts: dict[str, Floats]
    """How many have gone so far, which a collector may still hold."""
    peak: float
    """The largest of all readings, not only of these."""


def sample_memory(capture: Capture) -> dict[str, Readings]:
    """The readings of each memory column that has any. Zero means that nothing was measured."""
    sampled = {}
    for name, column in capture.memory.items():
        rows = np.flatnonzero(column.values > 0)
        if not len(rows):
            continue
        peak = float(column.values[rows].max())
        rows = rows[_find_fresh(capture, column.values[rows], rows)]
        rows = rows[thinning(len(rows), _MOST_READINGS)]
        starts = np.append(0, rows[:-1] + 1)
        highest = {
            kind: np.maximum.accumulate(np.maximum.reduceat(n[: rows[-1] + 1], starts), dtype=float)
            for kind, n in capture.counts.items()
        }
        counts = {kind: n[rows].astype(float) for kind, n in capture.counts.items()}
        freed = {
            kind: -np.diff(n, prepend=n[0]).clip(max=0).cumsum(dtype=float)[rows]
            for kind, n in capture.counts.items()
        }
        sampled[name] = Readings(
            column.unit, rows, column.values[rows], counts, highest, freed, peak
        )
    return sampled


def measure_minutes(capture: Capture) -> float:
    """How long the capture lasted: by its clock, or else by its frames."""
    if capture.clock_ms is not None and (span := np.ptp(capture.clock_ms)) > 0:
        return float(span) / 60_000
    numbers = capture.frame_numbers
    skipped = 1.0 if numbers is None or len(numbers) < 2 else max(median(np.diff(numbers)), 1.0)
    return float(np.nansum(capture.times[capture.time])) * skipped / 60_000


def _find_fresh(capture: Capture, values: Floats, rows: Indices) -> Indices | slice:
    """Memory is dear to query, so many games repeat a reading until the next is due."""
    changes = np.flatnonzero(np.diff(values)) + 1
    if not _LEAST_REFRESHES <= len(changes) < len(values) / 2 or np.diff(changes).min() == 1:
        return slice(None)
    ms = np.nan_to_num(capture.times[capture.time][rows]).clip(min=1e-9)
    return changes if fill_gaps(changes, ms)[1] else slice(None)
