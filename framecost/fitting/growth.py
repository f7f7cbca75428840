"""Chooses each kind's growth law. A line stays unless the data clearly rejects it."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from framecost.fitting.law_trials import PRICES, Comparison, Trial
from framecost.fitting.problem import Fit, Problem, solved
from framecost.model.formula import Rival
from framecost.regression.laws import BENT, Law
from framecost.regression.least_squares import solve
from framecost.regression.robust import median

_TO_LEAVE_A_LINE = 10.0
_AS_GOOD = 5.0
# A curve must lie this share of the frame off its nearest line. With few counts it must lie
# further: each mix is a few percent off any law, however many frames it has.
_LEAST_GAP = 0.008
_GAP_BY_LEVELS = 0.18
_DRIFT_GAP = 0.035
_MOST_DRIFT = 0.07


def with_given_shapes(problem: Problem) -> Fit:
    """Fit with the laws that the user named, finding the bend of those that have one."""
    shapes, pins = problem.fitting.shape, problem.fitting.pin
    for kind, name in shapes.items():
        counts = problem.counts[kind]
        law = Law(name).bend_at(0.6, counts.min(), counts.max()) if name in BENT else Law(name)
        problem = problem.with_law(kind, Law(name, pins[kind]) if kind in pins else law)
    fit = solved(problem)
    for kind in 2 * [kind for kind, name in shapes.items() if name in BENT and kind not in pins]:
        trial = Comparison(fit, kind).best(shapes[kind], lambda _: True, rounds=12)
        if trial:
            fit = solved(fit.problem.with_law(kind, _loosened(trial.law)), fit)
    return fit


def with_chosen_laws(fit: Fit) -> Fit:
    """Bend one kind after another, for as long as one clearly needs it."""
    open_kinds = _free_kinds(fit.problem)
    needed = _TO_LEAVE_A_LINE + 2 * np.log(max(len(open_kinds), 1))
    suspects = _suspects(fit, open_kinds)
    for _ in range(min(len(open_kinds), 6)):
        if not suspects:
            break
        kind = suspects.pop(0)
        open_kinds.remove(kind)
        if curved := _curved(fit, kind, needed):
            fit = curved
            suspects = _suspects(fit, open_kinds)
    return fit


def _free_kinds(problem: Problem) -> list[str]:
    fitting = problem.fitting
    fixed = {*fitting.shape, *fitting.pin, *(name for group in fitting.equal for name in group)}
    if fitting.method == "ols" or problem.runs.ms.min() <= 0:
        return []
    return [
        kind
        for kind, n in problem.counts.items()
        if kind not in fixed and problem.laws[kind].name == "linear" and 0 <= n.min() < n.max()
    ]


def _bowing(fit: Fit, kinds: Iterable[str]) -> dict[str, tuple[float, float]]:
    """For each kind, the coefficient of an added n² and its standard error."""
    problem, kinds = fit.problem, list(kinds)
    if not kinds:
        return {}
    design = problem.design()
    added = [problem.counts[kind] ** 2 for kind in kinds]
    miss = problem.runs.ms - design @ fit.solution.coefficients
    rows = fit.whiten(np.column_stack([design @ problem.constraints().free, *added, miss]))
    known, squares = rows[:, : -1 - len(kinds)], rows[:, -1 - len(kinds) : -1]
    basis = known @ solve(known, rows[:, -1]).root
    apart = squares - basis @ (basis.T @ squares)
    sizes = (apart**2).sum(axis=0)
    return {
        kind: (float(column @ rows[:, -1] / size), float(np.sqrt(fit.inflation / size)))
        for kind, column, size, whole in zip(kinds, apart.T, sizes, squares.T, strict=True)
        if size > 1e-14 * (whole @ whole)
    }


def _suspects(fit: Fit, kinds: list[str]) -> list[str]:
    """The kinds that might be curved, likeliest first. A poor line hides much as noise."""
    bar = 0 if len(kinds) == 1 or _is_impossible(fit) else 1.2 if fit.freedom < 30 else 2.5
    strength = {}
    for kind, (bow, error) in _bowing(fit, kinds).items():
        counts = fit.problem.counts[kind]
        sag = abs(bow) * np.ptp(counts) ** 2 / 4
        if abs(bow) > bar * error and sag > 0.02 * fit.problem.runs.ms.min():
            strength[kind] = abs(bow) / error
    return sorted(strength, key=lambda kind: -strength[kind])


def _is_impossible(fit: Fit) -> bool:
    """Whether the fit needs an overhead that is far below zero, as a line through a curve does."""
    overhead, error = fit.solution.coefficients[0], np.linalg.norm(fit.solution.root[0])
    return bool(overhead + 2 * error < 0 and overhead < -0.3 * median(fit.problem.runs.ms))


def _curved(line: Fit, kind: str, needed: float) -> Fit | None:
    """The fit with this kind's best curve, if that beats the line once the noise is relearned."""
    gross = _gross_curve(line, kind)
    fit = gross or line
    for _ in range(3):
        comparison = Comparison(fit, kind)
        ranked = comparison.ranked()
        if not ranked:
            return gross
        gain, trial = ranked[0]
        gap, levels = comparison.gap(trial)
        if gap < max(_LEAST_GAP, _GAP_BY_LEVELS / levels):
            return _possible_curve(line, kind, ranked)
        if fit is not line and fit.problem.laws[kind] == _loosened(trial.law):
            break
        fit = solved(line.problem.with_law(kind, _loosened(trial.law)), fit)
    if gross:
        return fit
    if fit.table and line.table:
        gain = fit.freedom * (line.table.loss - fit.table.loss) - PRICES[trial.law.name] / 2
    else:
        # Among many changes drift can mimic a slight bend: the slighter, the clearer it must be.
        needed *= 1 + (_DRIFT_GAP / gap) ** 2 * fit.freedom / (fit.freedom + 50)
    return fit if gain > needed else _possible_curve(line, kind, ranked)


def _gross_curve(line: Fit, kind: str) -> Fit | None:
    """On a slow ramp any misfit can be put down to drift, but no machine drifts this far."""
    problem = line.problem
    if line.table or _scatter(line) < _MOST_DRIFT:
        return None
    rows = np.arange(len(problem.block)) % (1 + len(problem.block) // 300) == 0
    plain = solved(replace(problem.only(rows), per_frame=False))
    curved = _curved(plain, kind, _TO_LEAVE_A_LINE)
    if curved is None or _scatter(plain) < max(_MOST_DRIFT, 2 * _scatter(curved)):
        return None
    law = curved.problem.laws[kind]
    return (
        solved(problem.with_law(kind, law))
        if np.isfinite(law.terms(problem.counts[kind])).all()
        else None
    )


def _scatter(fit: Fit) -> float:
    return float(np.minimum(np.abs(fit.fitted_ms / fit.problem.runs.ms - 1), 0.5).mean())


def _possible_curve(line: Fit, kind: str, ranked: list[tuple[float, Trial]]) -> Fit | None:
    """In place of an impossible line, a curve that fits about as well and is possible."""
    for gain, trial in ranked if _is_impossible(line) else []:
        if gain > max(ranked[0][0], 0) - _AS_GOOD:
            fit = solved(line.problem.with_law(kind, _loosened(trial.law)), line)
            if fit.solution.coefficients[0] > -0.05 * median(fit.problem.runs.ms):
                return fit
    return None


def _loosened(law: Law) -> Law:
    return replace(law, loose=law.name in ("blowup", "exp"))


def rivals_of(fit: Fit) -> dict[str, list[Rival]]:
    """For each kind, the other laws that the data would have accepted."""
    problem = fit.problem
    places, coefficients = problem.columns(), fit.solution.coefficients
    rivals: dict[str, list[Rival]] = {}
    if fit.freedom < 1 or fit.method == "vsync":
        return rivals
    for kind, (bow, error) in _bowing(fit, _free_kinds(problem)).items():
        counts, cost = problem.counts[kind], float(coefficients[places[kind][0]])
        # A parabola with the line's slope in mid-range, bent as far as one standard error allows.
        limit = abs(cost) / (2 * counts.mean())
        bends = np.clip([bow - error, bow + error], 0, limit)
        rivals[kind] = [
            Rival(Law("quadratic"), [float(cost - 2 * bend * counts.mean()), float(bend)])
            for bend in bends[bends > 0]
        ]
    for kind, law in problem.laws.items():
        if law.name != "linear" and kind not in problem.fitting.shape:
            ranked = Comparison(fit, kind).ranked()
            rivals[kind] = [
                Rival(trial.law, trial.coefficients.tolist())
                for gain, trial in ranked
                if gain > ranked[0][0] - _AS_GOOD and trial.law.name != law.name
            ]
    return rivals
