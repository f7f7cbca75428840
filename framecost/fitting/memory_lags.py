"""The ways in which a kind's memory may trail its count: it streams, or is kept for a while."""

from collections.abc import Iterator

import numpy as np

from framecost.fitting.memory_series import LEAST_EFFECT, MemorySeries
from framecost.frames.response import Response
from framecost.regression import Floats
from framecost.regression.least_squares import solve

_LEAST_CORRELATION, _COMMON_CORRELATION = 0.5, 0.9
_FILLING = np.array([0.05, 0.2])
"""Time constants, as shares of a capture."""
_SPANS = (2, 3, 4, 6, 8, 11, 16, 22, 30, 40, 54, 72, 96, 128, 170, 230, 300)
"""In readings. Each is at most twice the one before."""


def choose_lags(series: MemorySeries) -> Floats:
    """Readings × kinds: for each kind, the lag that best explains what the counts leave over.

    A lag is the count that the memory holds less the real one, so it is 0 in a steady scene.
    """
    # A cache that fills looks like a long lag. So does a leak with time, with each spawn, or while
    # a kind is alive.
    filling = np.exp(-series.row[:, None] / series.row.max() / _FILLING)
    leaks = np.column_stack([np.ones(len(filling)), series.row, series.counts.cumsum(axis=0)])
    known = np.hstack([leaks, filling, series.freed, series.counts, series.place_columns])
    basis = known @ solve(known, series.values).cov_factor
    resid = series.values - basis @ (series.values @ basis)
    best, gains = np.zeros_like(series.counts.T), np.full(len(series.kinds), _LEAST_CORRELATION)
    if resid.std() <= LEAST_EFFECT * series.values.std():
        return best.T
    common, common_gain = best, 0.0
    for lags in _list_lags(series.difference(series.counts).cumsum(axis=0).T):
        rest = lags - lags @ basis @ basis.T
        own = rest @ resid / (np.linalg.norm(rest, axis=1) * np.linalg.norm(resid) + 1e-300)
        best[own > gains], gains = lags[own > gains], np.maximum(own, gains)
        # One allocator may hold all kinds back alike, and then none stands out alone.
        gain = float(np.linalg.norm(solve(rest.T, resid).coefs @ rest) / np.linalg.norm(resid))
        common, common_gain = (lags, gain) if gain > common_gain else (common, common_gain)
    return (common if common_gain > max(gains.max(), _COMMON_CORRELATION) else best).T


def _list_lags(counts: Floats) -> Iterator[Floats]:
    """Over each span: a decaying average, and the highest count. Both are kinds × readings."""
    highest, reached = counts.copy(), 1
    for span in _SPANS:
        step, reached = span - reached, span
        highest[:, step:] = np.maximum(highest[:, step:], highest[:, :-step])
        if span < counts.shape[1] / 4:
            yield highest - counts
            yield Response("decay", span).apply(counts) - counts
