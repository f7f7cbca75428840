"""Least squares on independent rows, with exact t intervals."""

from dataclasses import dataclass, replace

import numpy as np

from framecost.regression import Floats
from framecost.regression.least_squares import Constraints, Solution, solve

# Twice the log of the odds by which relative error must fit better, to displace plain error.
_RELATIVE_ERROR_MARGIN = 9.0


@dataclass(frozen=True, slots=True)
class TableFit:
    """Coefficients whose covariance is scaled by the scatter that is left."""

    solution: Solution
    root_weights: Floats
    variance: float
    """Of the weighted residuals."""
    freedom: int
    relative: bool = False

    @property
    def loss(self) -> float:
        """Minus twice the log likelihood, comparable between weightings of the same rows."""
        level = np.log(max(self.variance * self.freedom, 1e-300))
        return float(level - 2 * np.log(self.root_weights).mean())

    def whiten(self, columns: Floats) -> Floats:
        """The rows, weighted to errors of unit variance."""
        return columns * (self.root_weights / max(np.sqrt(self.variance), 1e-12))[:, None]


def fit_weighted(design: Floats, ms: Floats, weight: Floats, constraints: Constraints) -> TableFit:
    """Minimise Σ weight × (ms - design @ b)²."""
    root = np.sqrt(weight)
    solution = solve(design * root[:, None], ms * root, constraints)
    miss = (ms - design @ solution.coefficients) * root
    freedom = len(ms) - solution.rank
    variance = float(miss @ miss) / freedom if freedom > 0 else 0.0
    return TableFit(replace(solution, root=solution.root * variance**0.5), root, variance, freedom)


def fit_relative(design: Floats, ms: Floats, weight: Floats, constraints: Constraints) -> TableFit:
    """The same for errors that are a share of the time. Times are above zero."""
    expected = ms
    for _ in range(3):
        fit = fit_weighted(design, ms, weight / expected**2, constraints)
        expected = np.clip(design @ fit.solution.coefficients, ms / 1.5, ms * 1.5)
    return replace(fit, relative=True)


def fit_line(design: Floats, ms: Floats, weight: Floats, constraints: Constraints) -> TableFit:
    """Ordinary least squares, unless the scatter clearly grows with the time."""
    plain = fit_weighted(design, ms, weight, constraints)
    if plain.freedom < 3 or plain.variance < (1e-6 * ms.mean()) ** 2:
        return plain
    relative = fit_relative(design, ms, weight, constraints)
    better = plain.freedom * (plain.loss - relative.loss) > _RELATIVE_ERROR_MARGIN
    return relative if better else plain
