"""What a column's values look like, taken alone."""

from collections.abc import Mapping

import numpy as np

from framecost.readers.capture import Floats
from framecost.regression.robust import median

SAMPLE_ROWS = 20_000
"""The rows that are enough to judge a column by."""
MOST_SWEPT = 300
"""A longer table is a log, and no list of an experiment's results."""


def thin(values: Floats) -> Floats:
    """Evenly spread values, enough to judge by."""
    return np.asarray(values[:: len(values) // SAMPLE_ROWS + 1], float)


def typical(values: Floats) -> float:
    """The median of the values above zero, or 0."""
    some = thin(values)
    some = some[some > 0]
    return median(some) if len(some) else 0.0


def is_rising(values: Floats) -> bool:
    """Whether values climb, never falling but for the rare restart."""
    steps = np.diff(values[:SAMPLE_ROWS])
    return bool(np.count_nonzero(steps > 0) > 20 * np.count_nonzero(steps < 0))


def is_restless(values: Floats) -> bool:
    """Whether values rise in many rows, and fall in many."""
    steps = np.diff(values[:SAMPLE_ROWS].astype(float))
    return bool(3 * min(np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)) > len(steps))


def is_whole(values: Floats) -> bool:
    """Whether no value has a fraction."""
    if values.dtype.kind == "i":
        return True
    some = thin(values)
    return not (np.abs(some - np.round(some)) > 0).any()


def is_round(values: Floats) -> bool:
    """Whether the values look chosen for a sweep: mostly like 250 or 12,500, or powers of 2."""
    levels = np.unique(thin(values))
    levels = levels[levels > 0]
    three_digits = levels % 10.0 ** np.floor(np.log10(levels) - 2).clip(0) == 0
    chosen = ((levels % 5 == 0) & three_digits) | (np.log2(levels) % 1 == 0)
    return len(levels) > 1 and bool(levels[-1] >= 8 and chosen.mean() >= 0.75)


def number_sweeps(counts: Floats) -> Floats:
    """For each row, how often the count has gone back, against the way in which it first moved."""
    steps = np.sign(np.nan_to_num(np.diff(counts.astype(float), prepend=counts[:1])))
    return np.cumsum(steps * steps[steps != 0][:1].sum() < 0).astype(float)


def is_swept(counts: Floats) -> bool:
    """Whether a few counts, round or not, move one way in runs of three or more, to double."""
    if not 0 < len(counts) <= MOST_SWEPT:
        return False
    sweeps = number_sweeps(counts)
    runs = (np.unique(counts[sweeps == sweep]) for sweep in np.unique(sweeps))
    return all(len(run) > 2 and run[-1] >= 2 * run[0] for run in runs)


def choose_swept(counts: Mapping[str, Floats]) -> str | None:
    """The first of these counts whose values look chosen, or else the first that is swept."""
    return next((n for test in (is_round, is_swept) for n in counts if test(counts[n])), None)


def is_crossed(values: Floats, counts: Floats) -> bool:
    """Whether a column takes a few values, most of them at each count, as a setting does."""
    own, levels = np.unique(thin(values)), np.unique(thin(counts))
    pairs = len(np.unique(thin(values) + 1j * thin(counts)))
    return min(len(own), len(levels)) > 1 and 3 * pairs > 2 * len(own) * len(levels)


def comes_and_goes(values: Floats) -> bool:
    """Whether values are whole, 0 in most rows, and otherwise last for some rows, as assets do."""
    present = np.count_nonzero(values)
    if 2 * present > len(values) or not (values.min(initial=0) == 0 and is_whole(values)):
        return False
    return bool(2 * np.count_nonzero(np.diff(values)) <= present)


def counts_up_by_one(values: Floats) -> bool:
    """Whether the values number the rows."""
    return bool((np.diff(values[:SAMPLE_ROWS]) == 1).all())
