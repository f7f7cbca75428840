"""Several times that are fitted on one design."""

import msgspec
import numpy as np

from framecost.regression import Floats
from framecost.regression.jackknife import cluster_starts, jackknife_scores
from framecost.regression.least_squares import solve

_CLUSTERS = 10


class Lines(msgspec.Struct, frozen=True):
    """Their coefficients, with a joint covariance."""

    coefs: Floats
    """Times × columns."""
    cov_factor: Floats
    """Times × columns × any."""

    @classmethod
    def fit(cls, design: Floats, ms: Floats) -> "Lines":
        """Least squares of rows × times, with cluster-robust errors."""
        factor, starts = solve(design, ms[:, 0]).cov_factor, cluster_starts(len(ms), _CLUSTERS)
        basis = design @ factor
        coefs = factor @ (basis.T @ ms)
        scores = [jackknife_scores(basis, resid, starts) for resid in (ms - design @ coefs).T]
        return cls(coefs.T, factor @ np.transpose(scores, (0, 2, 1)))

    @property
    def errors(self) -> Floats:
        """The standard error of each coefficient."""
        return np.asarray(np.linalg.norm(self.cov_factor, axis=2))

    def combine(self, weights: Floats) -> "Lines":
        """The fits of weighted sums of the times: one for each row of weights."""
        return Lines(weights @ self.coefs, np.tensordot(weights, self.cov_factor, 1))
