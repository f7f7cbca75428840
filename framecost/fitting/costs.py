"""Reads the costs off a fit, and withholds those that the data cannot tell apart."""

from math import isfinite

import numpy as np

from framecost.fitting.growth import rivals_of
from framecost.fitting.problem import Fit
from framecost.model.formula import Formula, Term
from framecost.model.mixes import Kind, connected, correlations
from framecost.model.records import Cost, Estimate, JointCost, known
from framecost.regression import Flags, Floats
from framecost.regression.least_squares import narrowed

_MOVES_AS_ONE = 0.995
_LINE_WILL_DO = 0.05
_EXACT = 1e-6


def formula_of(fit: Fit, doubts: Floats | None = None) -> Formula:
    """The fit without its nuisances. `doubts` are further columns for the covariance's root."""
    problem, solution = fit.problem, fit.solution
    width = len(solution.coefficients) - len(problem.nuisances)
    root = solution.root[:width]
    if doubts is not None or root.shape[1] > width:
        wide = root if doubts is None else np.hstack([root, doubts])
        root = narrowed(wide)
    rivals = rivals_of(fit)
    return Formula(
        terms=[
            Term(kind, problem.laws[kind], (float(n.min()), float(n.max())), rivals.get(kind, []))
            for kind, n in problem.counts.items()
        ],
        coefficients=solution.coefficients[:width].tolist(),
        root=root.tolist(),
        run_spread=fit.run_spread,
        reach=fit.reach,
        blind=[row for row in solution.blind[:width].T.tolist() if any(row)],
    )


def overhead_of(formula: Formula) -> Estimate:
    """The time that the formula gives with no entities at all."""
    rows = formula.rows({term.kind: 0.0 for term in formula.terms})
    return Estimate.of(formula.estimate(rows, _EXACT))


def costs_of(
    formula: Formula, kinds: dict[str, Kind], *, judge: bool
) -> tuple[dict[str, Cost], list[JointCost]]:
    """Each kind's cost, and the joint cost of each group that moved as one.

    With `judge`, kinds that are only nearly inseparable are withheld too, if their intervals
    allow each of them to cost nothing or most of what they cost together.
    """
    costs = dict.fromkeys(kinds, Cost())
    names = [term.kind for term in formula.terms]
    if not names:
        return costs, []
    typical = {name: kind.typical for name, kind in kinds.items()}
    slopes = np.vstack([formula.slope(name, typical[name]) for name in names])
    ms, low, high = formula.estimate(slopes, _EXACT)
    frame_row = formula.rows(typical)
    frame_ms = float(frame_row[0] @ formula.coefficients) or np.nan
    added = (frame_row - formula.rows(dict.fromkeys(typical, 0.0)))[0] * formula.coefficients
    shares = np.array([added[formula.columns(name)].sum() / frame_ms for name in names])
    groups = _inseparable(formula, slopes, np.isnan(ms))
    if judge:
        doubt = (high - ms) * [typical[name] for name in names] / abs(frame_ms)
        tied, errors = _tied(names, kinds) & ~np.isnan(ms), slopes @ np.array(formula.root)
        # A large negative cost beside its twin is a difference of two counts, not a saving.
        offset = (high < 0) & (shares < -0.1)
        suspect = [group for group in _linked(errors, tied, 0.3) if offset[group].any()]
        vague = (low < 0) & (high > 0) & tied
        vague[[at for group in suspect for at in group]] = False
        suspect += [
            group
            for group in _linked(errors, vague, 0.7)
            if doubt[group].max() > 0.5 * abs(shares[group].sum()) > 0.01
        ]
        groups += [group for group in suspect if len(group) > 1]
    withheld = {at for group in groups for at in group}
    for at, term in enumerate(formula.terms):
        if at not in withheld:
            curved = term.law.name != "linear"
            costs[term.kind] = Cost(
                ms=known(ms[at]),
                low=known(low[at]),
                high=known(high[at]),
                share=known(shares[at]),
                law="quadratic" if term.law.name == "square" else term.law.name,
                parameters=_parameters(formula, term) if curved else {},
                linear_up_to=_linear_up_to(formula, term, typical) if curved else None,
            )
    joint = []
    for group in groups:
        mix = _mix([names[at] for at in group], kinds)
        estimate = Estimate.of(formula.estimate(np.array([list(mix.values())]) @ slopes[group]))
        share = known(shares[group].sum()) if estimate.ms is not None else None
        joint.append(JointCost(estimate.ms, estimate.low, estimate.high, mix, share))
    return costs, joint


def _inseparable(formula: Formula, slopes: Floats, hidden: Flags) -> list[list[int]]:
    if not hidden.any():
        return []
    moves = slopes @ np.array(formula.blind).T
    sizes = np.array([max(map(abs, term.measured)) for term in formula.terms])
    # Rows of an orthonormal basis of the blind directions overlap only within a group.
    left, singular, _ = np.linalg.svd(moves * sizes[:, None], full_matrices=False)
    return _linked(left[:, singular > 1e-9 * singular[0]], hidden, 1e-4)


def _linked(rows: Floats, among: Flags, least: float) -> list[list[int]]:
    """Groups of the chosen rows, joined wherever two point the same or the opposite way."""
    unit = rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-300)
    near = (np.abs(unit @ unit.T) > least) & among & among[:, None]
    return [group for group in connected(near) if among[group[0]]]


def _tied(names: list[str], kinds: dict[str, Kind]) -> Flags:
    """Whether the other counts all but decide each of these."""
    varying, matrix = correlations(kinds)
    values, vectors = np.linalg.eigh(matrix)
    inflation = dict(zip(varying, vectors**2 @ (1 / np.maximum(values, 1e-12)), strict=True))
    return np.array([inflation.get(name, 1) > 1 / (1 - _MOVES_AS_ONE**2) for name in names])


def _mix(group: list[str], kinds: dict[str, Kind]) -> dict[str, float]:
    """How many of each came with one of the kind that moved least."""
    varying, matrix = correlations(kinds)
    if not set(group) <= set(varying):
        return {name: kinds[name].typical for name in group}
    lead = min(group, key=lambda name: kinds[name].spread)
    along = matrix[varying.index(lead)]
    return {
        name: float(along[varying.index(name)] * kinds[name].spread / kinds[lead].spread)
        for name in group
    }


def _parameters(formula: Formula, term: Term) -> dict[str, float]:
    law, values = term.law, formula.coefficients[formula.columns(term.kind)]
    if law.name == "exp":
        return {"k": values[0], "r": law.bend}
    if law.name == "blowup":
        return {"n": values[0], "limit": law.bend}
    if law.name == "knee":
        return {"below": values[0], "above": values[0] + values[1], "knee": law.bend}
    if law.name in ("nlogn", "square"):
        return {"n log2 n" if law.name == "nlogn" else "n^2": values[0]}
    return {f"n^{power}".removesuffix("^1"): value for power, value in enumerate(values, 1)}


def _linear_up_to(formula: Formula, term: Term, typical: dict[str, float]) -> float | None:
    counts = np.linspace(*term.measured, 201)
    ms = formula.rows(typical | {term.kind: counts}) @ formula.coefficients
    for end in range(2, len(counts)):
        # The nearest line runs halfway between the chord and the curve.
        gap = np.abs(np.linspace(ms[0], ms[end], end + 1) - ms[: end + 1]) / 2
        if (gap > _LINE_WILL_DO * np.abs(ms[: end + 1])).any():
            return float(counts[end - 1])
    return float(counts[-1]) if isfinite(ms[-1]) else None
