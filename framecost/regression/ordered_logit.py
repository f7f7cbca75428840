"""Costs from frames that only show which multiple of the refresh interval they needed."""

import numpy as np

from framecost.regression import Floats
from framecost.regression.jackknife import cluster_starts, jackknife_scores
from framecost.regression.least_squares import Constraints, Solution, qr_compress, solve

LOGISTIC_SD = 1.8
"""The standard deviation of the standard logistic distribution, π/√3."""
_CLUSTERS = 12
_LEAST_BLOCKS = 5
"""A refresh counts as crossed if this many blocks lie on each side of it."""


def fit_ordered_logit(
    design: Floats, ms: Floats, frames: Floats, interval_ms: float, constraints: Constraints
) -> tuple[Solution, float] | None:
    """The coefficients and the frames' relative standard deviation, by cumulative logits.

    The share of a block's frames that miss the k-th refresh is logistic in
    (work / (k × interval) - 1) / scale. The thresholds are stacked as binomial rows (a composite
    likelihood) and solved by iteratively reweighted least squares. One threshold cannot tell the
    scale from the size of the costs, so None is returned unless the work crosses two.
    """
    multiples = np.arange(1, int(ms.max() / interval_ms + 0.9))
    missed = np.round((ms / interval_ms - multiples[:, None]).clip(0, 1) * frames) / frames
    crossed = np.minimum((missed > 0.5).sum(axis=1), (missed < 0.5).sum(axis=1)) >= _LEAST_BLOCKS
    if crossed.sum() < 2:
        return None
    # One row for each block and threshold, in the order of time.
    scaled = (design[:, None] / (multiples[crossed, None] * interval_ms)).reshape(-1, len(design.T))
    rows = np.column_stack([scaled @ constraints.free, scaled @ constraints.fixed - 1])
    share, count = missed[crossed].T.ravel(), frames.repeat(crossed.sum())
    found = solve(rows, 4 * (share - 0.5))
    for _ in range(30):
        before = found.coefs
        chance = (1 + np.tanh(rows @ before / 2)) / 2
        root = np.sqrt(count * np.maximum(chance * (1 - chance), 1e-6))
        resid = count * (share - chance) / root
        found = solve(rows * root[:, None], rows @ before * root + resid)
        if abs(found.coefs[-1] - before[-1]) < 1e-3 * abs(before[-1]):
            break
    inv_scale = found.coefs[-1]
    if inv_scale <= 1 or found.undecided[-1]:
        return None
    basis = rows * root[:, None] @ found.cov_factor
    scores = jackknife_scores(basis, resid, cluster_starts(len(rows), _CLUSTERS))
    # The costs are ratios to `inv_scale`, so their covariance is by the delta method.
    free = found.coefs[:-1] / inv_scale
    jacobian = constraints.free @ np.column_stack([np.eye(len(free)), -free]) / inv_scale
    # For the few clusters: calibrated on simulated play.
    few = np.sqrt(len(scores) / max(len(scores) - 4, 1))
    cov_factor = jacobian @ found.cov_factor @ qr_compress(scores.T) * few
    coefs = constraints.fixed + constraints.free @ free
    return Solution(coefs, cov_factor, jacobian @ found.null_space), float(LOGISTIC_SD / inv_scale)
