"""Least squares on independent rows, with exact t intervals."""

import numpy as np
from msgspec.structs import replace

from framecost.regression import Floats
from framecost.regression.least_squares import Constraints, Regression, Solution, qr_compress, solve
from framecost.regression.robust import median

# Twice the log of the likelihood ratio by which relative error must fit better than plain error.
_RELATIVE_ERROR_MARGIN = 9.0
_MOST_SURER = 3.0
"""If plain error makes a coefficient this much surer, it is plain error that needs the margin."""
_NOTABLY_SURER, _PLAIN_ERROR_MARGIN = 1.5, 4.0
"""From this ratio, plain error keeps its own intervals only if it fits better by this margin."""
_MOSTLY_LIGHT = 0.4
"""The median row of an even sweep takes half the time of the slowest, or more."""
_MOST_ROW_SD = 0.05
"""Of a row's time: the most scatter that is assumed for the rows that show none of their own."""
_SERIAL_Z, _MOST_SERIAL = 2.0, 0.9


def fit_weighted(
    design: Floats, ms: Floats, weight: Floats, constraints: Constraints
) -> Regression:
    """Weighted least squares: minimise Σ weight × (ms - design @ b)²."""
    root = np.sqrt(weight)
    solution = solve(design * root[:, None], ms * root, constraints)
    resid, df_resid = (ms - design @ solution.coefs) * root, len(ms) - solution.rank
    scale = float(np.sqrt(resid @ resid / df_resid)) if df_resid > 0 else 0.0
    inv_scale = (root / max(scale, 1e-12))[:, None]
    solution = replace(solution, cov_factor=solution.cov_factor * scale)
    return Regression(solution, "ols", lambda columns: columns * inv_scale, df_resid)


def fit_relative(
    design: Floats, ms: Floats, weight: Floats, constraints: Constraints
) -> Regression:
    """The same for errors that are a share of the time, by reweighting. Times are above zero."""
    expected = ms
    for _ in range(3):
        fit = fit_weighted(design, ms, weight / expected**2, constraints)
        expected = np.clip(design @ fit.solution.coefs, ms / 1.5, ms * 1.5)
    return replace(fit, method="relative")


def fit_line(design: Floats, ms: Floats, weight: Floats, constraints: Constraints) -> Regression:
    """Ordinary least squares, unless the scatter clearly grows with the time."""
    plain = fit_weighted(design, ms, weight, constraints)
    if plain.df_resid < 3 or np.allclose(design @ plain.solution.coefs, ms, 0, 1e-6 * ms.mean()):
        return plain
    relative = fit_relative(design, ms, weight, constraints)
    gain = likelihood_gain(relative, plain, len(ms))
    # A row far beyond the others shows no scatter of its own, and plain error takes it as exact.
    errors, plain_errors = (
        np.linalg.norm(f.solution.cov_factor, axis=1) for f in (relative, plain)
    )
    overconfident = (errors > _MOST_SURER * plain_errors).any()
    return relative if gain > _RELATIVE_ERROR_MARGIN * (-1 if overconfident else 1) else plain


def widen_for_relative_error(
    plain: Regression, design: Floats, ms: Floats, weight: Floats, constraints: Constraints
) -> Solution:
    """The plain fit's coefficients, with the sandwich covariance for errors that grow with time.

    Its own covariance stays if the residuals speak against such errors, or they would matter
    little, as where the counts are evenly spread.
    """
    solution = plain.solution
    if plain.df_resid < 1 or ms.min() <= 0 or not solution.cov_factor.any():
        return solution
    if median(ms) > _MOSTLY_LIGHT * ms.max():
        return solution
    relative, ones = fit_relative(design, ms, weight, constraints), np.ones((len(ms), 1))
    influence = solution.cov_factor @ (plain.whiten(design) @ solution.cov_factor).T
    # Lighter rows that stray further than measurements do show a bend, not the scatter.
    row_sd = np.minimum(1 / relative.whiten(ones)[:, 0], _MOST_ROW_SD * ms)
    sandwich = influence * np.maximum(plain.whiten(ones)[:, 0] * row_sd, 1)
    errors, own = (np.linalg.norm(each, axis=1) for each in (sandwich, solution.cov_factor))
    plausible = likelihood_gain(relative, plain, len(ms)) > -_PLAIN_ERROR_MARGIN
    if plausible and (errors > _NOTABLY_SURER * own).any():
        return replace(solution, cov_factor=qr_compress(sandwich))
    return solution


def serial_correlation(fit: Regression, resid: Floats) -> float:
    """The lag-1 autocorrelation of the whitened residuals if it is clearly above zero, else 0."""
    own = fit.whiten(resid[:, None])[:, 0]
    rho = float(own[1:] @ own[:-1] / max(float(own @ own), 1e-300))
    clear = rho * len(own) ** 0.5 > _SERIAL_Z and np.abs(resid).max() > 1e-9
    # Fitting takes some of the correlation out of the residuals.
    return min(rho + (fit.solution.rank + 3 * rho) / len(own), _MOST_SERIAL) if clear else 0.0


def likelihood_gain(fit: Regression, other: Regression, rows: int) -> float:
    """Twice the log likelihood ratio of two fits of one table, whose weights may differ.

    It is scaled by the residual degrees of freedom rather than by the rows, which suits few rows.
    """
    own, others = (each.whiten(np.ones((rows, 1))) / each.df_resid**0.5 for each in (fit, other))
    return float(2 * fit.df_resid * np.log(own / others).mean())
