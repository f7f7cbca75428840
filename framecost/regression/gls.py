"""The estimator for per-frame captures: robust feasible generalised least squares.

The costs and the `Noise` are estimated in turn, each given the other, until the costs stand still.
"""

import numpy as np
from msgspec.structs import replace

from framecost.regression import Floats, variance
from framecost.regression.autoregression import LagBands, fit_autoregression
from framecost.regression.jackknife import cluster_starts, jackknife_scores
from framecost.regression.least_squares import Constraints, Regression, Solution, solve, square_root
from framecost.regression.noise import MIN_SCALE, Noise, Observations
from framecost.regression.robust import median, thinning

_RUN_OUTLIER_Z = 3.0
_MOST_ROUNDS = 8
_TOLERANCE = 0.15
"""The rounds end once no coefficient moves by more than this many standard errors."""
_REML_DIRECTIONS = 3
_REML_WEIGHT = 1.6
"""A short capture underestimates drift, so where there is any, the correction is inflated."""
_CLUSTERS = 40
_PRIOR_CLUSTERS = 10
"""The noise model's own covariance counts as this many clusters beside the jackknife's."""


def fit_series(
    design: Floats, observed: Observations, constraints: Constraints, start: Noise | None = None
) -> Regression:
    """Fit a design of blocks × coefficients, starting from the noise of an earlier fit if given."""
    noise = start or _initial_noise(design, observed, constraints)
    columns = np.column_stack([design, observed.ms])
    solution = _solve_weighted(noise.transform(columns), noise, constraints)
    for number in range(_MOST_ROUNDS):
        before, fitted = solution.coefs, design @ solution.coefs
        noise = _update_correlation(noise, fitted, design, solution.cov_factor)
        rows = noise.transform(columns)
        noise, run_sd = _update_weights(noise, rows, noise.within(observed.ms - fitted), solution)
        solution = _solve_weighted(rows, noise, constraints)
        errors = np.linalg.norm(solution.cov_factor, axis=1)
        settled = (np.abs(solution.coefs - before) <= _TOLERANCE * errors + 1e-12).all()
        if settled and number >= (1 if start else 2):
            break
    cov_factor, inflation = _covariance(noise, rows, solution, run_sd)
    solution = replace(solution, cov_factor=cov_factor)
    blocks, df_resid = np.arange(len(design)), len(design) - solution.rank
    runs = observed.starts, np.append(observed.starts[1:], len(design)) - 1
    spans = np.hstack([[blocks, blocks], runs])
    within = noise.within(observed.ms - design @ solution.coefs)
    interference = float(np.average(within, weights=observed.weight))
    return Regression(solution, "series", noise, df_resid, inflation, run_sd, spans, interference)


def _initial_noise(design: Floats, observed: Observations, constraints: Constraints) -> Noise:
    """If a plain fit's residuals drift, start near first differences, which drift barely biases."""
    ms = observed.ms
    rough = solve(design / ms[:, None], np.ones(len(ms)), constraints).coefs
    expected = np.maximum(design @ rough, ms.min() / 2)
    resid = np.log(ms / expected)
    scale = max(1.5 * median(np.abs(np.diff(resid, prepend=resid[0]))), 1e-3)
    # A score test, at 1.5 standard errors, of each residual against the four before it.
    resid = (resid - median(resid)).clip(-3 * scale, 3 * scale)
    before = np.convolve(resid, np.ones(4))[: len(ms) - 1] / 2
    drifts = bool(resid[1:] @ before > 1.5 * (resid @ resid) / np.sqrt(len(ms)))
    inv_scale = np.append(observed.linked / scale, np.full(len(observed.starts), 1 / 0.03))
    bands = LagBands.of(observed.starts[observed.run])
    ar_coefs, shares = 0.9 * drifts * (bands.longest_lag == 1), observed.shares(observed.weight)
    weights = np.ones(len(inv_scale))
    return Noise(observed, bands, ar_coefs, drifts, expected, shares, inv_scale, weights)


def _solve_weighted(rows: Floats, noise: Noise, constraints: Constraints) -> Solution:
    weighted = rows * noise.root_weights[:, None]
    return solve(weighted[:, :-1], weighted[:, -1], constraints)


def _update_correlation(noise: Noise, fitted: Floats, design: Floats, cov_factor: Floats) -> Noise:
    """New expected times, shares of the runs' levels and autoregression, given a fit.

    Residuals alone hide the drift that the fit has absorbed. So the autoregression must also
    predict the main directions in which the fitted times may be wrong, much as REML does.
    """
    observed = noise.observed
    resid = observed.ms - fitted
    noise = replace(noise, expected_ms=np.maximum(fitted, observed.ms.min() / 2))
    shares = variance.level_shares(observed, noise.within(resid), noise.expected_ms)
    noise = replace(noise, level_shares=shares)
    if cov_factor.shape[1] > _REML_DIRECTIONS:
        some = noise.split(design, thinning(len(resid), 400))[0] @ cov_factor
        cov_factor = cov_factor @ np.linalg.eigh(some.T @ some)[1][:, -_REML_DIRECTIONS:]
    fit_errors = design @ cov_factor * (_REML_WEIGHT if noise.drifts else 1)
    series = noise.split(np.column_stack([resid, fit_errors]))[0]
    weights = noise.root_weights[: len(resid)] * ~observed.after_gap
    return replace(noise, ar_coefs=fit_autoregression(noise.bands, series, weights))


def _update_weights(
    noise: Noise, rows: Floats, within: Floats, solution: Solution
) -> tuple[Noise, float]:
    """New scales and robust weights for the transformed rows, and the spread between runs."""
    observed, blocks = noise.observed, len(within)
    resid = rows[:, -1] - rows[:, :-1] @ solution.coefs
    between = rows[blocks:, :-1] @ solution.cov_factor * noise.root_weights[blocks:, None]
    errors, prior = variance.run_scales(observed, within)
    leverage = np.minimum((between**2).sum(axis=1), 0.95)
    run_sd = variance.run_sd(resid[blocks:], leverage, errors, prior)
    scales = variance.block_scales(observed, resid[:blocks], within, noise.expected_ms)
    scales = np.maximum(np.append(scales, np.hypot(errors, run_sd)), MIN_SCALE)
    squares = (resid / scales) ** 2
    t_dof = 30.0 if observed.is_coarse else variance.estimate_t_dof((resid / scales)[:blocks])
    student = (t_dof + 1) / (t_dof + squares[:blocks])
    redescending = 1 / np.maximum(squares[blocks:] / _RUN_OUTLIER_Z**2, 1)
    inv_scale = np.append(observed.linked / scales[:blocks], 1 / scales[blocks:])
    weights = np.append(student, redescending)
    return replace(noise, inv_scale=inv_scale, robust_weights=weights, t_dof=t_dof), run_sd


def _covariance(
    noise: Noise, rows: Floats, solution: Solution, run_sd: float
) -> tuple[Floats, float]:
    """A factor of the sandwich covariance, and its ratio to what the whitened rows suggest.

    The runs' means contribute their nominal covariance, and the innovations a jackknife. Each part
    is widened by ν / (ν - 2), the variance of Student's t for the evidence behind it, so that 1.96
    standard errors make a 95% interval.
    """
    blocks = len(noise.observed.ms)
    weighted = rows * noise.root_weights[:, None]
    basis = weighted[:, :-1] @ solution.cov_factor
    within, between = basis[:blocks], basis[blocks:]
    # The level that all these runs share, against yet another run, is reported apart as `run_sd`.
    shared = noise.root_weights[blocks:] @ between * run_sd / np.sqrt(len(between))
    meat = between.T @ between - np.outer(shared, shared)
    if len(between) > 1:
        dof = max(len(between) - float((between**2).sum()) + 0.5, 3)
        meat *= dof / (dof - 2)
    inflation, leverage = 1.0, np.einsum("ij,ij->i", within, within)
    if leverage.sum() > 1e-6:
        resid = (weighted[:, -1] - weighted[:, :-1] @ solution.coefs)[:blocks]
        jackknife = _jackknife_meat(basis, resid, leverage, noise)
        inflation = max(float(np.trace(jackknife) / leverage.sum()), 1.0)
        # The jackknife errs wide under steady noise, while a short capture shows too little of
        # its drift. These factors bring the coverage on simulated play to about 95%.
        short = 1 / (blocks + 50)
        meat += jackknife * (1 + 100 * short if noise.drifts else 0.85 + 60 * short)
    return solution.cov_factor @ square_root(meat), inflation


def _jackknife_meat(basis: Floats, resid: Floats, leverage: Floats, noise: Noise) -> Floats:
    """The jackknife over spans of time, shrunk to the nominal value where few spans count."""
    starts = cluster_starts(len(resid), _CLUSTERS)
    within, between = np.split(basis, [len(resid)])
    scores, shares = jackknife_scores(within, resid, starts), np.add.reduceat(leverage, starts)
    # Kish's effective numbers of clusters and of rows, by their leverage.
    clusters, rows = (weights.sum() ** 2 / (weights @ weights) for weights in (shares, leverage))
    dof = min(clusters, rows / 3) + _PRIOR_CLUSTERS
    # The bread: the slope of the t score over its weight, as observed and shrunk to its mean.
    squares, t_dof = resid**2 / noise.robust_weights[: len(resid)], noise.t_dof
    nominal = t_dof / (t_dof + 2)
    observed = np.average((t_dof - squares) / (t_dof + squares), weights=leverage)
    bread = max((rows * observed + _PRIOR_CLUSTERS * nominal) / (rows + _PRIOR_CLUSTERS), 0.3)
    prior = _PRIOR_CLUSTERS / dof
    gram = (
        np.eye(basis.shape[1]) - between.T @ between
    )  # That of `within`: the basis is orthonormal.
    meat = (1 - prior) * scores.T @ scores + prior * nominal * gram
    return meat * dof / (dof - 2) / bread**2
