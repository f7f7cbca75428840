"""Cluster-robust standard errors, for rows whose errors are shared with their neighbours."""

import numpy as np

from framecost.regression import Floats, Indices


def cluster_starts(rows: int, clusters: int) -> Indices:
    """The first row of each of about so many equal clusters of consecutive rows."""
    return np.arange(0, rows, max(1, rows // clusters))


def jackknife_scores(basis: Floats, resid: Floats, starts: Indices) -> Floats:
    """How far the estimates move when each cluster is left out (the CR3 estimator).

    `basis` is Q = weighted design · cov_factor, which has orthonormal columns, and `resid` holds
    the weighted residuals. Cluster g's row is Q_gᵀ (I - H_gg)⁻¹ e_g, with H = Q·Qᵀ. The inverse is
    taken to second order, which is quick and stays finite for a cluster that alone decides a
    coefficient. With these rows S, the coefficients' covariance is cov_factor · SᵀS · cov_factorᵀ.
    """
    member = np.repeat(np.arange(len(starts)), np.diff(starts, append=len(resid)))
    scores = term = np.add.reduceat(basis * resid[:, None], starts)
    for _ in range(2):
        term = np.add.reduceat(basis * np.einsum("ij,ij->i", basis, term[member])[:, None], starts)
        scores = scores + term
    return scores
