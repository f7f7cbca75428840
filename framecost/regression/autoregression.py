"""A heterogeneous autoregression (HAR): each residual is predicted from bands of its past.

The regressors are the means over ever longer bands of lags (1, 2, 3-4, 5-8, ...). A few
coefficients so describe jitter, slow drift and anything between.
"""

import msgspec
import numpy as np
from msgspec.structs import replace

from framecost.regression import Floats, Indices
from framecost.regression.least_squares import Constraints, qr_compress, solve
from framecost.regression.robust import thinning

_MOST_BANDS = 9
_SHORT_BANDS = 2
_MOST_ROWS = 5000


class LagBands(msgspec.Struct, frozen=True):
    """The bands before each row. A band that reaches before the run's start slides forward."""

    run_start: Indices
    """For rows in time order, the index at which each one's run starts."""
    longest_lag: Indices
    """The longest lag of each band."""

    @classmethod
    def of(cls, run_start: Indices) -> "LagBands":
        """With as many bands as the longest run can show."""
        longest = int((np.arange(len(run_start)) - run_start).max(initial=1))
        bands = int(np.clip(np.log2(max(longest, 1) / 3), 1, _MOST_BANDS))
        return cls(run_start, 2 ** np.arange(bands))

    def means(self, total: Floats, rows: Indices) -> Floats:
        """The mean of each band before these rows (bands × rows × columns), from running sums."""
        lag = self.longest_lag[:, None]
        far = np.maximum(rows - lag, self.run_start[rows])
        near = np.maximum(np.minimum(far + lag - lag // 2, rows), far + 1)
        return np.asarray((total.take(near, 0) - total.take(far, 0)) / (near - far)[..., None])


def _running_sums(values: Floats) -> Floats:
    total = np.zeros((len(values) + 1, values.shape[1]))
    np.cumsum(values, axis=0, out=total[1:])
    return total


def fit_autoregression(bands: LagBands, series: Floats, root_weights: Floats) -> Floats:
    """The band coefficients that best predict every column of `series` at once."""
    rows = np.flatnonzero(root_weights)
    rows = rows[thinning(len(rows), _MOST_ROWS)]
    weight = root_weights[rows, None]
    means = (
        (bands.means(_running_sums(series), rows) * weight).reshape(len(bands.longest_lag), -1).T
    )
    target = (series[rows] * weight).ravel()
    triangle = qr_compress(np.vstack([means.T, target])).T
    # Ticks can make neighbours alternate, but drift only ever pulls the same way. A negative
    # coefficient on a long band is chance, and would make slow waves look surer than they are.
    barred: dict[int, float] = {}
    while True:
        limits = Constraints.of(len(bands.longest_lag), barred)
        ar_coefs = solve(triangle[:, :-1], triangle[:, -1], limits).coefs
        if ar_coefs[_SHORT_BANDS:].min(initial=0) >= 0:
            # Drift is bounded, so the coefficients keep away from a unit root.
            most = max(1 - 4 / len(series), 0.5)
            return ar_coefs * most / max(ar_coefs.sum(), most)
        barred[_SHORT_BANDS + int(ar_coefs[_SHORT_BANDS:].argmin())] = 0.0


def innovations(bands: LagBands, ar_coefs: Floats, values: Floats) -> Floats:
    """What is left of each row once its past has been allowed for."""
    total = _running_sums(values)
    bands = replace(bands, longest_lag=bands.longest_lag[ar_coefs != 0])
    ar_coefs = ar_coefs[ar_coefs != 0]
    longest = int(bands.longest_lag.max(initial=0))
    new = values.copy()
    # Away from a run's start every band is whole, and plain slices are far quicker than indices.
    for lag, weight in zip(bands.longest_lag.tolist(), ar_coefs, strict=True):
        band = total[longest - lag // 2 : -1 - lag // 2] - total[longest - lag : -1 - lag]
        band *= weight / (lag - lag // 2)
        new[longest:] -= band
    early = np.flatnonzero(np.arange(len(values)) - bands.run_start < longest)
    new[early] = values[early] - np.tensordot(ar_coefs, bands.means(total, early), 1)
    return new
