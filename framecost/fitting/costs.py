"""Reads the costs off a fit, and withholds those that the data cannot tell apart."""

from collections.abc import Mapping

import numpy as np

from framecost.fitting.backtest import misfit_errors
from framecost.fitting.growth import find_alternatives
from framecost.fitting.problem import Fit
from framecost.model.effects import Band, Effects, Estimate, known
from framecost.model.laws.standard import Knee, Linear
from framecost.model.mixes import Kind, connected_components, correlation_matrix
from framecost.model.records import Cost, Interaction, JointCost
from framecost.model.results import Results
from framecost.model.terms.base import design_matrix
from framecost.model.terms.product import Product
from framecost.model.terms.standard import Alternative, Count
from framecost.regression import Flags, Floats
from framecost.regression.least_squares import qr_compress, solve

_COLLINEAR_VIF = 1 / (1 - 0.995**2)
"""The variance inflation factor of two counts that correlate at 0.995."""
_LINE_WILL_DO = 0.05
_EXACT = 1e-6


def to_results(
    fit: Fit, extra_errors: Floats | None = None, lone_bends: Mapping[str, Fit] | None = None
) -> Results:
    """The fit without its nuisance terms. `extra_errors` are more columns of its cov_factor.

    The intervals take in the lines that are given for the kinds in `lone_bends`.
    """
    problem, solution = fit.problem, fit.solution
    width = len(solution.coefs) - len(problem.nuisances)
    bias, misfit = misfit_errors(fit)
    extra = [] if extra_errors is None else [extra_errors]
    others, terms = find_alternatives(fit), list(problem.terms)
    for kind, line in (lone_bends or {}).items():
        extra.append(_reach_line(fit, line))
        others[kind].append(Alternative(Linear(), [line.coefficient(kind)[0]]))
    factor = np.hstack([solution.cov_factor, bias, *extra])[:width]
    for at, term in enumerate(terms):
        if isinstance(term, Count):
            ends = float(problem.data[term.kind].min()), float(problem.data[term.kind].max())
            terms[at] = Count(
                term.kind, term.law, ends, others.get(term.kind, []), _find_gap(fit, term)
            )
    return Results(
        terms=terms,
        coefs=solution.coefs[:width].tolist(),
        cov_factor=(qr_compress(factor) if factor.shape[1] > width else factor).tolist(),
        null_space=[row for row in solution.null_space[:width].T.tolist() if any(row)],
        critical_value=fit.critical_value,
        run_sd=max(fit.run_sd, misfit),
        constants={k: n.typical for k, n in problem.pool.kinds.items() if k not in problem.counted},
    )


def _find_gap(fit: Fit, term: Count) -> tuple[float, float] | None:
    """A table's counts to either side of a knee."""
    if not (fit.is_table and isinstance(term.law, Knee)):
        return None
    counts = fit.problem.data[term.kind]
    below, above = counts[counts <= term.law.theta], counts[counts > term.law.theta]
    return (float(below.max()), float(above.min())) if len(below) and len(above) else None


def _reach_line(fit: Fit, line: Fit) -> Floats:
    """A column for the covariance factor, by which the intervals reach another fit's times."""
    problem = fit.problem
    steady = problem.design[:, : len(fit.solution.coefs) - len(problem.nuisances)]
    other_ms = design_matrix(line.problem.terms, problem.data, len(steady)) @ line.solution.coefs
    shift = solve(steady, other_ms).coefs - fit.solution.coefs[: steady.shape[1]]
    return np.pad(shift, (0, len(problem.nuisances)))[:, None] / (fit.critical_value or np.inf)


def estimate_overhead(results: Results) -> Estimate:
    """The time with none of the fitted kinds."""
    empty = results.constants | dict.fromkeys(results.counted, 0.0)
    return results.contrast(empty).band(_EXACT).first()


def estimate_interaction(results: Results, product: Product) -> Interaction:
    """What each pair of two kinds costs."""
    each = results.interaction(product).band(_EXACT).first()
    return Interaction(each.ms, each.low, each.high, product.pair)


def estimate_costs(
    results: Results, kinds: dict[str, Kind], *, withhold_collinear: bool, is_table: bool = False
) -> tuple[dict[str, Cost], list[JointCost]]:
    """Each kind's cost at the typical counts, and the joint cost of each inseparable group."""
    costs, names = dict.fromkeys(kinds, Cost()), list(results.counted)
    if not names:
        return costs, []
    typical = {name: kind.typical for name, kind in kinds.items()}
    marginal = results.marginal(typical, names)
    band = marginal.band(_EXACT)
    frame_ms = float(results.contrast(typical).values[0]) or np.nan
    shares = results.contribution(typical, [[name] for name in names]).values / frame_ms
    groups = _confounded_groups(results, marginal, np.isnan(band.ms))
    if withhold_collinear:
        weights = np.array([typical[name] for name in names]) / abs(frame_ms)
        collinear = _are_collinear(names, kinds) & ~np.isnan(band.ms)
        if results.critical_value is None:  # Nothing shows the noise, which decides their split.
            varying, matrix = correlation_matrix(kinds)
            own = [varying.index(name) for name in names]
            groups += _cluster_rows(matrix[np.ix_(own, own)], collinear, 0.7)
        else:
            groups += _collinear_groups(marginal, band, collinear, shares, weights)
    withheld = {at for group in groups for at in group}
    for at, (name, each) in enumerate(zip(names, band.estimates(), strict=True)):
        if at not in withheld:
            term = results.counted[name]
            curve = () if term.is_linear else _describe_curve(results, term, typical)
            each = _allow_for_rivals(each, results, term, typical[name]) if is_table else each
            costs[name] = Cost(
                each.ms, each.low, each.high, known(shares[at]), term.law.name, *curve
            )
    joint = []
    for group in groups:
        mix = _mix([names[at] for at in group], kinds)
        each = marginal.combine([mix.get(name, 0) for name in names]).band().first()
        share = known(shares[group].sum()) if each.ms is not None else None
        joint.append(JointCost(each.ms, each.low, each.high, mix, share))
    return costs, joint


def _allow_for_rivals(cost: Estimate, results: Results, term: Count, count: float) -> Estimate:
    """A curve's cost at a count, with an interval that takes in the other curves that fit."""
    if term.is_linear or cost.ms is None or cost.low is None or cost.high is None:
        return cost
    ends = np.array(0.99 * count), np.array(1.01 * count)
    rivals = (other for other in term.alternatives if not isinstance(other.law, Linear))
    place = results.places[results.terms.index(term)]
    own = Alternative(term.law, results.coefs[place.start : place.stop]).rise(*ends)
    gaps = [0.0, *(float(other.rise(*ends) - own) / (0.02 * count) for other in rivals)]
    down, up = np.hypot([cost.ms - cost.low, cost.high - cost.ms], [min(gaps), max(gaps)])
    return Estimate(cost.ms, float(cost.ms - down), float(cost.ms + up))


def _confounded_groups(results: Results, marginal: Effects, confounded: Flags) -> list[list[int]]:
    """The kinds that share a direction of the null space."""
    if not confounded.any():
        return []
    sizes = np.array([max(map(abs, term.measured)) for term in results.counted.values()])
    # Rows of an orthonormal basis of the null space overlap only within a group.
    left, singular, _ = np.linalg.svd(marginal.null_space * sizes[:, None], full_matrices=False)
    return _cluster_rows(left[:, singular > 1e-9 * singular[0]], confounded, 1e-4)


def _collinear_groups(
    marginal: Effects, band: Band, collinear: Flags, shares: Floats, weights: Floats
) -> list[list[int]]:
    """Nearly inseparable kinds whose own costs would mislead.

    Either one is far below zero beside its twin, which is a difference of two counts and no saving;
    or their intervals allow each to cost nothing or most of their sum.
    """
    errors, negative = marginal.cov_factor, (band.high < 0) & (shares < -0.1)
    groups = [group for group in _cluster_rows(errors, collinear, 0.3) if negative[group].any()]
    vague = (band.low < 0) & (band.high > 0) & collinear
    vague[[at for group in groups for at in group]] = False
    half_widths = (band.high - band.ms) * weights
    for group in _cluster_rows(errors, vague, 0.7):
        if half_widths[group].max() > 0.5 * abs(shares[group].sum()) > 0.01:
            groups.append(group)
    return [group for group in groups if len(group) > 1]


def _cluster_rows(rows: Floats, among: Flags, least: float) -> list[list[int]]:
    """Groups of the chosen rows, joined wherever two have an absolute cosine above `least`."""
    unit = rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-300)
    near = (np.abs(unit @ unit.T) > least) & among & among[:, None]
    return [group for group in connected_components(near) if among[group[0]]]


def _are_collinear(names: list[str], kinds: dict[str, Kind]) -> Flags:
    varying, matrix = correlation_matrix(kinds)
    values, vectors = np.linalg.eigh(matrix)
    vif = dict(zip(varying, vectors**2 @ (1 / np.maximum(values, 1e-12)), strict=True))
    return np.array([vif.get(name, 1) > _COLLINEAR_VIF for name in names])


def _mix(group: list[str], kinds: dict[str, Kind]) -> dict[str, float]:
    """How many of each came with one of the kind that moved least."""
    varying, matrix = correlation_matrix(kinds)
    if not set(group) <= set(varying):
        return {name: kinds[name].typical for name in group}
    lead = min(group, key=lambda name: kinds[name].spread)
    along = dict(zip(varying, matrix[varying.index(lead)].round(12).tolist(), strict=True))
    return {name: along[name] * kinds[name].spread / kinds[lead].spread for name in group}


def _describe_curve(
    results: Results, term: Count, typical: dict[str, float]
) -> tuple[dict[str, float], float | None]:
    """A curve's parameters, and the count up to which a straight line will do."""
    place = results.places[results.terms.index(term)]
    parameters = term.law.parameters(results.coefs[place.start : place.stop])
    counts = np.linspace(*term.measured, 201)
    ms = results.contrast(typical | {term.kind: counts}).values
    for end in range(2, len(counts)):
        # The nearest line runs halfway between the chord and the curve.
        gap = np.abs(np.linspace(ms[0], ms[end], end + 1) - ms[: end + 1]) / 2
        if (gap > _LINE_WILL_DO * np.abs(ms[: end + 1])).any():
            return parameters, float(counts[end - 1])
    return parameters, float(counts[-1]) if np.isfinite(ms[-1]) else None
