"""Fits of the means of many blocks at a time, in which quicker changes play no part."""

import numpy as np
from msgspec.structs import replace

from framecost.regression import Floats
from framecost.regression.gls import fit_series
from framecost.regression.least_squares import Constraints, Regression
from framecost.regression.noise import Observations
from framecost.regression.table import fit_line
from framecost.regression.variance import MIN_RUN_SD

_MOST_CORRELATION = 0.85


def fit_merged(
    design: Floats, observed: Observations, constraints: Constraints, width: int, *, drifts: bool
) -> Regression:
    """Fit the means of `width` blocks: as a series that `drifts`, or else by least squares."""
    starts = observed.cut(width)
    weight = np.add.reduceat(observed.weight, starts)

    def average(columns: Floats) -> Floats:
        return np.add.reduceat(columns * observed.weight[:, None], starts) / weight[:, None]

    ms = average(observed.ms[:, None])[:, 0]
    merged = Observations(ms, weight, observed.run[starts], observed.after_gap[starts])
    found = (fit_series if drifts else _fit_levels)(average(design), merged, constraints)
    first, last = [slice(None)] * 2 if found.row_spans is None else found.row_spans
    spans = np.array([starts[first], np.append(starts[1:], len(design))[last] - 1])
    return replace(found, whiten=lambda columns: found.whiten(average(columns)), row_spans=spans)


def _fit_levels(design: Floats, observed: Observations, constraints: Constraints) -> Regression:
    """Least squares, with the variance that errors of an AR(1) process give a slow regressor."""
    found = fit_line(design, observed.ms, observed.weight, constraints)
    resid = found.whiten((observed.ms - design @ found.solution.coefs)[:, None])[:, 0]
    lagged = (resid[1:] @ resid[:-1] + found.solution.rank) / (resid @ resid + 1e-300)
    correlation = np.clip(lagged, 0, _MOST_CORRELATION)
    inflation = float((1 + correlation) / (1 - correlation))
    solution = replace(found.solution, cov_factor=found.solution.cov_factor * inflation**0.5)
    return replace(
        found, solution=solution, method="series", inflation=inflation, run_sd=MIN_RUN_SD
    )
