"""Quantiles and other summaries that a few wild values do not move."""

import numpy as np
from numpy.typing import ArrayLike

from framecost.regression import Flags, Floats, Indices

_MOST_VALUES = 20_000
_GOLDEN_RATIO = (1 + 5**0.5) / 2


def thinning(length: int, most: int) -> Indices | slice:
    """A stratified sample of at most so many rows: a fixed stride aliases with periodic work."""
    if length <= most:
        return slice(None)
    strata = np.arange(most)
    return ((strata + strata * _GOLDEN_RATIO % 1) * (length / most)).astype(np.intp)


def quantiles(values: Floats, shares: ArrayLike) -> Floats:
    """The linearly interpolated order statistics at these shares, each from 0 to 1."""
    return np.interp(np.multiply(shares, len(values) - 1), np.arange(len(values)), np.sort(values))


def quantile(values: Floats, share: float) -> float:
    """One quantile, from a sample where there are very many values."""
    return float(quantiles(values[thinning(len(values), _MOST_VALUES)], share))


def median(values: Floats) -> float:
    """The middle value."""
    return quantile(values, 0.5)


def mad(values: Floats, centre: float | None = None) -> float:
    """The median absolute deviation, scaled to a normal standard deviation."""
    return 1.4826 * median(np.abs(values - (median(values) if centre is None else centre)))


def moving_mean(values: Floats, counted: Flags, half_width: int, *, own: bool = True) -> Floats:
    """The mean of the counted values within `half_width` to each side; `own` counts its own."""
    window = np.ones(2 * half_width + 1)
    window[half_width] = own
    total, number = (np.convolve(v, window) for v in (values * counted, counted))
    return (total / np.maximum(number, 1))[half_width:-half_width]
