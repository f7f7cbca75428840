"""Finds a heap's garbage collections, and how high the garbage piles up between them."""

import msgspec
import numpy as np

from framecost.fitting.memory_series import LEAST_EFFECT, ROWS_PER_COLUMN, MemorySeries
from framecost.regression import Flags, Floats
from framecost.regression.least_squares import Constraints, solve
from framecost.regression.robust import mad, quantile
from framecost.regression.table import fit_weighted

_MOST_COLLECTIONS = 0.1
"""Of the readings. Where collections come more often, they are only noise."""
_SUDDEN = 8.0
"""Robust standard deviations."""
_FEWEST_CYCLES = 5
"""Fewer cannot show how their heights follow the counts."""


class Garbage(msgspec.Struct, frozen=True):
    """What waits to be collected at each reading. Without collections there are no columns."""

    collected: Flags
    """The readings that follow a collection."""
    columns: Floats
    """The frames since the last collection, and how many of each kind were freed in them."""
    churn: Floats
    """For each kind, the sum of its count over those frames: what it allocates follows that."""

    @classmethod
    def absent(cls, series: MemorySeries) -> "Garbage":
        """That of a heap with no collections."""
        rows = len(series.run)
        return cls(np.zeros(rows, bool), np.zeros((rows, 0)), np.zeros_like(series.counts))


def find_garbage(series: MemorySeries) -> Garbage:
    """A collection is a sudden fall that the counts do not explain, where nothing rises so."""
    absent = Garbage.absent(series)
    linked, none = series.linked, absent.columns
    if not series.in_order:
        return absent
    has_room = len(linked) >= ROWS_PER_COLUMN * 3 * len(series.kinds)
    frames = series.difference(series.row[:, None].astype(float))
    # A count changed in any of the frames since the reading before, so on average half way.
    late = series.difference(series.counts) * (frames - 1) / 2
    churn = np.cumsum(series.counts * frames - late, axis=0)
    piles = np.column_stack([series.row, series.freed if has_room else none])
    design = series.difference(np.hstack([series.counts, piles, churn if has_room else none]))
    rises = series.difference(series.values)
    steady = linked & (rises >= quantile(rises, _MOST_COLLECTIONS))
    jumps = rises - design @ solve(design[steady], rises[steady]).coefs
    least = max(_SUDDEN * mad(jumps), LEAST_EFFECT * float(np.ptp(series.values)))
    collected = jumps < -least
    if collected.sum() < 1 + 4 * (jumps > least).sum():
        return absent
    # The largest falls were left out above, so those of a kind may have passed for collections.
    if not (collected & (rises - design @ solve(design, rises).coefs < -least)).any():
        return absent
    last = np.maximum.accumulate(np.where(collected | ~linked, np.arange(len(linked)), 0))
    return Garbage(collected, piles - piles[last], churn - churn[last])


def average_cycles(series: MemorySeries, collected: Flags, columns: Floats) -> Floats:
    """At each reading, the means of the columns from the collection before it to the next."""
    starts = np.flatnonzero(collected | ~series.linked)
    lengths = np.diff(starts, append=len(columns))
    return np.repeat(np.add.reduceat(columns, starts) / lengths[:, None], lengths, axis=0)


def fit_heights(
    series: MemorySeries, collected: Flags, resid: Floats, drivers: Floats
) -> tuple[Floats, Floats]:
    """The slopes of what a collection frees on the means of `drivers` since the one before.

    Returns them with a factor of their covariance. A driver with no positive slope gets 0: under a
    heap of fixed size, the garbage shrinks as the counts rise only until the heap is full.
    """
    starts = np.flatnonzero(collected | ~series.linked)
    ends = starts[1:][collected[starts[:-1]] & collected[starts[1:]]]
    if len(ends) < _FEWEST_CYCLES:
        return np.zeros(drivers.shape[1]), np.zeros((drivers.shape[1], 0))
    means = average_cycles(series, collected, drivers)[ends - 1]
    heights = -series.difference(resid)[ends]
    ones = np.ones(len(heights))
    design, pinned = np.column_stack([means, ones]), dict[int, float]()
    while True:
        solution = fit_weighted(
            design, heights, ones, Constraints.of(len(design.T), pinned)
        ).solution
        falling = (solution.coefs < 0) | solution.undecided
        if not falling[:-1].any():
            return solution.coefs[:-1], solution.cov_factor[:-1]
        pinned |= dict.fromkeys(np.flatnonzero(falling[:-1]).tolist(), 0.0)
