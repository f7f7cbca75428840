"""Predicts each residual from those before it, so that only what is new counts as evidence.

The predictor is an autoregression on the means of ever longer bands of the past (lag 1, lag 2,
lags 3-4, 5-8, ...). A few coefficients so describe jitter, slow drift and anything between.
"""

from dataclasses import dataclass, replace

import numpy as np

from framecost.regression import Floats, Indices
from framecost.regression.least_squares import Constraints, narrowed, solve

_LONGEST_BAND = 9
_SHORT_BANDS = 2
_ROWS_TO_LEARN_FROM = 2500


@dataclass(frozen=True, slots=True)
class Past:
    """The bands before each row. A band that reaches before the run's start slides forward."""

    run_start: Indices
    """For rows in time order, the index at which each one's run starts."""
    reach: Indices
    """The longest lag of each band."""

    @classmethod
    def of(cls, run_start: Indices) -> "Past":
        """With as many bands as the longest run can show."""
        longest = int((np.arange(len(run_start)) - run_start).max(initial=1))
        bands = int(np.clip(np.log2(max(longest, 1) / 3), 1, _LONGEST_BAND))
        return cls(run_start, 2 ** np.arange(bands))

    def means(self, total: Floats, rows: Indices) -> Floats:
        """The mean of each band before these rows (bands × rows × columns), from running sums."""
        reach = self.reach[:, None]
        far = np.maximum(rows - reach, self.run_start[rows])
        near = np.maximum(np.minimum(far + reach - reach // 2, rows), far + 1)
        return np.asarray((total.take(near, 0) - total.take(far, 0)) / (near - far)[..., None])


def _running_sums(values: Floats) -> Floats:
    total = np.zeros((len(values) + 1, values.shape[1]))
    np.cumsum(values, axis=0, out=total[1:])
    return total


def learn(past: Past, series: Floats, root_weights: Floats) -> Floats:
    """The band coefficients that best predict every column of `series` at once.

    The columns are the residual and the ways in which the fit could be wrong. Residuals alone
    hide the drift that the fit has absorbed; with the others this is an EM step for REML.
    """
    rows = np.flatnonzero(root_weights)
    rows = rows[:: 1 + 2 * (len(rows) // (2 * _ROWS_TO_LEARN_FROM))]
    weight = root_weights[rows, None]
    bands = (past.means(_running_sums(series), rows) * weight).reshape(len(past.reach), -1).T
    target = (series[rows] * weight).ravel()
    triangle = narrowed(np.vstack([bands.T, target])).T
    # Ticks can make neighbours alternate, but drift only ever pulls the same way. A negative
    # coefficient on a long band is chance, and would make slow waves look surer than they are.
    barred: dict[int, float] = {}
    while True:
        limits = Constraints.of(len(past.reach), barred)
        memory = solve(triangle[:, :-1], triangle[:, -1], limits).coefficients
        if memory[_SHORT_BANDS:].min(initial=0) >= 0:
            # Drift is bounded, so it cannot remember for longer than a fair part of the rows.
            most = max(1 - 4 / len(series), 0.5)
            return memory * most / max(memory.sum(), most)
        barred[_SHORT_BANDS + int(memory[_SHORT_BANDS:].argmin())] = 0.0


def innovations(past: Past, memory: Floats, values: Floats) -> Floats:
    """What is left of each row once its past has been allowed for."""
    total = _running_sums(values)
    past = replace(past, reach=past.reach[memory != 0])
    memory = memory[memory != 0]
    longest = int(past.reach.max(initial=0))
    new = values.copy()
    # Away from a run's start every band is whole, and plain slices are far quicker than indices.
    for reach, weight in zip(past.reach.tolist(), memory, strict=True):
        band = total[longest - reach // 2 : -1 - reach // 2] - total[longest - reach : -1 - reach]
        band *= weight / (reach - reach // 2)
        new[longest:] -= band
    early = np.flatnonzero(np.arange(len(values)) - past.run_start < longest)
    new[early] = values[early] - np.tensordot(memory, past.means(total, early), 1)
    return new
