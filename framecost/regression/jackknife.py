"""What leaving out a cluster of rows does: cluster-robust errors, and held-out predictions."""

import numpy as np

from framecost.regression import Floats, Indices
from framecost.regression.least_squares import solve

_LEAST_LEFT = 0.05
"""With less than this share of its information left, a direction is decided by one group."""


def cluster_starts(rows: int, clusters: int) -> Indices:
    """The first row of each of about so many equal clusters of consecutive rows."""
    return np.arange(0, rows, max(1, rows // clusters))


def jackknife_scores(basis: Floats, resid: Floats, starts: Indices) -> Floats:
    """How far the estimates move when each cluster is left out (the CR3 estimator).

    `basis` is Q = weighted design · cov_factor, which has orthonormal columns, and `resid` holds
    the weighted residuals. Cluster g's row is Q_gᵀ (I - H_gg)⁻¹ e_g, with H = Q·Qᵀ. The inverse is
    taken to second order, which is quick and stays finite for a cluster that alone decides a
    coefficient. With these rows S, the coefficients' covariance is cov_factor · SᵀS · cov_factorᵀ.
    The clusters are of one size, but for the last.
    """
    size = np.append(starts, len(resid))[1]
    stacked, errors = (
        np.concatenate([x, np.zeros((-len(x) % size, x.shape[1]))]).reshape(
            len(starts), size, x.shape[1]
        )
        for x in (basis, resid[:, None])
    )
    transposed = stacked.transpose(0, 2, 1)
    scores = term = transposed @ errors
    for _ in range(2):
        term = transposed @ (stacked @ term)
        scores = scores + term
    return np.asarray(scores[..., 0])


def held_out_shifts(design: Floats, resid: Floats, group: Indices, groups: int) -> Floats:
    """How least-squares coefficients change when each group of rows is left out, exactly.

    What a group alone decides, it leaves as it is. Rows of the group -1 are never left out.
    """
    cov_factor = solve(design, resid).cov_factor
    basis, shifts = design @ cov_factor, []
    for own in (group == number for number in range(groups)):
        rows = basis[own]
        values, vectors = np.linalg.eigh(np.eye(rows.shape[1]) - rows.T @ rows)
        vectors, values = vectors[:, values > _LEAST_LEFT], values[values > _LEAST_LEFT]
        shifts.append(-vectors @ (resid[own] @ rows @ vectors / values))
    return np.array(shifts) @ cov_factor.T
