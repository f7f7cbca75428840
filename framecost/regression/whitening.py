"""Predicts each residual from those before it, so that only what is new counts as evidence.

The predictor is an autoregression on the means of ever longer bands of the past (lag 1, lag 2,
lags 3-4, 5-8, ...). A few coefficients so describe jitter, slow drift and anything between.
"""

from dataclasses import dataclass

import numpy as np

from framecost.regression import Floats, Indices
from framecost.regression.least_squares import Constraints, narrowed, solve

_LONGEST_BAND = 9
_SHORT_BANDS = 2
_ROWS_TO_LEARN_FROM = 4000


@dataclass(frozen=True, slots=True)
class Past:
    """Where each row's bands lie. A band that reaches before the run's start slides forward."""

    near: Indices
    far: Indices

    @classmethod
    def of(cls, run_start: Indices) -> "Past":
        """For rows in time order, given the index at which each row's run starts."""
        at = np.arange(len(run_start))
        longest = int((at - run_start).max(initial=1))
        bands = int(np.clip(np.log2(max(longest, 1) / 3), 1, _LONGEST_BAND))
        reach = 2 ** np.arange(bands)[:, None]
        far = np.maximum(at - reach, run_start)
        near = np.minimum(far + reach - reach // 2, at)
        return cls(np.maximum(near, far + 1), far)

    def means(self, values: Floats, rows: Indices | slice = slice(None)) -> Floats:
        """The mean of each band before each of these rows: bands × rows × columns."""
        total = np.zeros((len(values) + 1, values.shape[1]))
        np.cumsum(values, axis=0, out=total[1:])
        near, far = self.near[:, rows], self.far[:, rows]
        return np.asarray((total.take(near, 0) - total.take(far, 0)) / (near - far)[..., None])


def learn(past: Past, series: Floats, root_weights: Floats) -> Floats:
    """The band coefficients that best predict every column of `series` at once.

    The columns are the residual and the ways in which the fit could be wrong. Residuals alone
    hide the drift that the fit has absorbed; with the others this is an EM step for REML.
    """
    rows = np.flatnonzero(root_weights)
    rows = rows[:: 1 + len(rows) // _ROWS_TO_LEARN_FROM]
    weight = root_weights[rows, None]
    bands = (past.means(series, rows) * weight).reshape(len(past.near), -1).T
    target = (series[rows] * weight).ravel()
    triangle = narrowed(np.vstack([bands.T, target])).T
    # Ticks can make neighbours alternate, but drift only ever pulls the same way. A negative
    # coefficient on a long band is chance, and would make slow waves look surer than they are.
    barred: dict[int, float] = {}
    while True:
        limits = Constraints.of(len(past.near), barred)
        memory = solve(triangle[:, :-1], triangle[:, -1], limits).coefficients
        if memory[_SHORT_BANDS:].min(initial=0) >= 0:
            return memory
        barred[_SHORT_BANDS + int(memory[_SHORT_BANDS:].argmin())] = 0.0


def innovations(past: Past, memory: Floats, values: Floats) -> Floats:
    """What is left of each row once its past has been allowed for."""
    return values - np.tensordot(memory, past.means(values), 1)
