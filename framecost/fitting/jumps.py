"""Sets fits that have a jump, at a count or at a moment, against the smooth ones."""

import numpy as np

from framecost.fitting.change_points import propose_leaps
from framecost.fitting.cliffs import add_cliff
from framecost.fitting.growth import list_open_kinds
from framecost.fitting.problem import Fit
from framecost.fitting.products import choose_terms
from framecost.fitting.segments import add_segments
from framecost.model.laws.standard import Linear, Step

_CLEARLY_NEARER, _AS_NEAR = 0.8, 1.1
"""Ratios of two fits' errors."""


def fit_cliff(lines: Fit) -> Fit | None:
    """The fit with a step in one kind's cost, if it has one and no smooth curve comes near."""
    if not (stepped := add_cliff(lines, list_open_kinds(lines.problem))):
        return None
    own, smooth = (np.linalg.norm(choose_terms(each).log_errors) for each in (stepped, lines))
    return stepped if own < _CLEARLY_NEARER * smooth else None


def split_at_leaps(fit: Fit, lines: Fit) -> Fit | None:
    """The fit with segments that begin where the counts leap, if it does better.

    A lobby has few entities and a lower overhead. Costs that are too high can explain both, and so
    can a knee at their foot, so the residuals show no jump.
    """
    if not (split := add_segments(lines, propose_leaps(fit))):
        return None
    split = choose_terms(split)
    before, after = (sum(not t.is_linear for t in f.problem.counted.values()) for f in (fit, split))
    most = _AS_NEAR if after < before or _levels_off(fit) else _CLEARLY_NEARER
    nearer = split.log_errors.mean() < most * fit.log_errors.mean()
    return split if nearer and not _levels_off(split) else None


def _levels_off(fit: Fit) -> bool:
    """Whether some kind's curve lies above its chord."""
    for kind, term in fit.problem.counted.items():
        if not isinstance(term.law, Linear | Step):
            counts, coefs = fit.problem.data[kind], fit.solution.coefs[fit.problem.places[kind]]
            low, middle, high = coefs @ np.array(
                term.law.basis(np.linspace(counts.min(), counts.max(), 3))
            )
            if 2 * middle > low + high:
                return True
    return False
