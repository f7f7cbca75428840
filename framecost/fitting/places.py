"""Finds the kinds that cost more in one map than in another, as where paths are longer.

Each such pair of a kind and a map gets a term, by forward selection. The cost that is reported is
that in the busiest map. A segment in which a machine throttles gets one term for all kinds.
"""

from collections.abc import Iterator

import numpy as np
from numpy.linalg import norm

from framecost.fitting.assets.folding import ALL_ASSETS
from framecost.fitting.law_trials import score_test
from framecost.fitting.problem import Fit, Problem, fit_problem
from framecost.model.effects import Estimate
from framecost.model.terms.standard import Nuisance
from framecost.regression import Z95, Flags, Floats

_LEAST_SHARE = 0.05
"""Of the frames, for a map to have costs of its own."""
_MOST_KINDS = 8
_FEWEST_CHANGES = 10
_CLEAR_Z = 4.0
_LEAST_RATIO = 1.3
"""Of two maps' costs. A machine's speed moves them all by less."""
_LEAST_SPEED, _FOLLOWS, _NEARER = 1.15, 0.3, 0.8
"""For a segment's own speed: its ratio, its correlation with the residuals, the gain."""
_LEAST_EFFECT = 0.04
"""Of the frame, in that map."""


def add_place_costs(lines: Fit) -> Fit | None:
    """The fit with a term for each kind whose cost differs in some map; None if none does."""
    places, fit = _list_places(lines.problem), lines
    if len(places) < 2 or not lines.problem.counted:
        return None
    kinds, counts = _choose_kinds(lines), [lines.problem.data[k] for k in lines.problem.counted]
    load = sum(n / (np.abs(n).mean() or 1) for n in counts) * lines.problem.observed.weight
    busiest = max(places, key=lambda name: float(np.sum(load, where=places[name])))
    places.pop(busiest)
    # Maps differ in their overhead too, and in their counts, at which a curve has another slope.
    beside = [rows.astype(float) for rows in places.values()]
    beside += [np.square(fit.problem.data[kind]) for kind in kinds]
    for _ in kinds:
        best = dict(_choose_terms(fit, places, kinds, beside))
        if not best:
            break
        fit = fit_problem(fit.problem.with_nuisances(best), fit)
    return None if fit is lines else fit


def _list_places(problem: Problem) -> dict[str, Flags]:
    """The rows of each large map."""
    pool, weight = problem.pool, problem.observed.weight
    places = pool.find_places(pool.capture[problem.block], pool.blocks.row[problem.block])
    return {name: at for name, at in places.items() if weight @ at >= _LEAST_SHARE * weight.sum()}


def _choose_kinds(fit: Fit) -> list[str]:
    """The kinds that move the time most, but for those whose cost the user has tied."""
    work, options = fit.work_by_kind(), fit.problem.options
    tied = {ALL_ASSETS, *options.pin, *(name for group in options.equal for name in group)}
    return sorted((k for k in work if k not in tied), key=lambda k: -work[k].std())[:_MOST_KINDS]


def _choose_terms(
    fit: Fit, places: dict[str, Flags], kinds: list[str], beside: list[Floats]
) -> Iterator[tuple[Nuisance, Floats]]:
    """For each map, the clearest further term that matters, if there is one."""
    problem, work = fit.problem, fit.work_by_kind()
    for place, rows in places.items():
        columns = {
            term: problem.data[kind] * rows
            for kind in kinds
            if (term := Nuisance("place", kind, place=place)) not in problem.data
            and np.count_nonzero(np.diff(problem.data[kind][rows])) >= _FEWEST_CHANGES
        }
        z = {}
        for term, (ms, error) in score_test(fit, columns, *beside).items():
            usual_ms, more_ms = work[term.name][rows].mean(), ms * columns[term][rows].mean()
            # The fit's cost lies between the two maps', by this map's share.
            low, high = np.sort(usual_ms + more_ms * (np.arange(2) - rows.mean()))
            least_ms = _LEAST_EFFECT * problem.observed.ms[rows].mean()
            if high > max(_LEAST_RATIO * low, low + least_ms) and abs(ms) > _CLEAR_Z * error:
                z[term] = abs(ms) / error
        if z:
            best = max(z, key=z.__getitem__)
            yield best, columns[best]


def add_speeds(fit: Fit) -> Fit | None:
    """The fit with a term for each segment in which all costs are clearly higher, or lower."""
    problem, columns = fit.problem, {}
    if not problem.counted or problem.options.pin:
        return None
    work, weight = np.sum([*fit.work_by_kind().values()], axis=0), problem.observed.weight
    for term in (term for term in problem.nuisances if term.role == "segment"):
        rows, (offset_ms, _) = problem.data[term], fit.coefficient(term)
        large = abs(offset_ms) > (1 - 1 / _LEAST_SPEED) * problem.observed.ms.mean()
        if large and weight @ rows >= _LEAST_SHARE * weight.sum():
            centred = rows * (work - np.average(work, weights=weight * rows))
            columns[Nuisance("speed", term.name)] = centred * np.sign(offset_ms)
    resid = problem.observed.ms - fit.fitted_ms
    steeper = {
        t: x for t, x in columns.items() if x @ resid > _FOLLOWS * norm(x) * norm(resid[x != 0])
    }
    if not steeper:
        return None
    found = fit_problem(problem.with_nuisances(steeper))
    return found if found.log_errors.mean() < _NEARER * fit.log_errors.mean() else None


def estimate_place_costs(fit: Fit) -> dict[str, dict[str, Estimate]]:
    """For each map, by how much more one of a kind costs there than in the busiest."""
    found: dict[str, dict[str, Estimate]] = {}
    for term in (term for term in fit.problem.nuisances if term.role == "place"):
        ms, error = fit.coefficient(term)
        if np.isfinite(half := Z95 * error):
            found.setdefault(term.place, {})[term.name] = Estimate(ms, ms - half, ms + half)
    return found
