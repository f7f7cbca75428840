"""Summaries that a few wild values do not move."""

import numpy as np

from framecost.regression import Flags, Floats

_MOST_VALUES = 20_000


def quantile(values: Floats, share: float) -> float:
    """The order statistic at this share, from an even sample where there are very many."""
    sample = values[:: 1 + 2 * (len(values) // (2 * _MOST_VALUES))]
    rank = share * (len(sample) - 1)
    below, above = int(rank), min(int(rank) + 1, len(sample) - 1)
    ordered = np.partition(sample, [below, above])
    return float(ordered[below] + (rank - below) * (ordered[above] - ordered[below]))


def median(values: Floats) -> float:
    """The middle value."""
    return quantile(values, 0.5)


def spread(values: Floats) -> float:
    """The median absolute deviation, scaled to a normal standard deviation."""
    return 1.4826 * median(np.abs(values - median(values)))


def moving_mean(values: Floats, counted: Flags, reach: int, *, own: bool = True) -> Floats:
    """The mean of the counted values within `reach` to each side, with or without one's own."""
    window = np.ones(2 * reach + 1)
    window[reach] = own
    total, number = (np.convolve(v, window)[reach:-reach] for v in (values * counted, counted))
    return total / np.maximum(number, 1)
