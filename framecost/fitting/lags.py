"""Finds costs that build up or fade after a count changes, so that the settled cost is given.

This is a distributed lag in error-correction form: each term is a decaying average of a count less
the count itself. It vanishes in a steady scene, and leaves the count's own coefficient as the cost.
"""

from typing import Any, Literal

import numpy as np

from framecost.fitting.law_trials import score_test
from framecost.fitting.problem import Fit, Problem, fit_problem
from framecost.frames.response import Response
from framecost.model.terms.standard import Nuisance
from framecost.regression import Floats

_SPANS = (3, 8, 20, 50)
"""In blocks."""
_MOST_KINDS = 6
_ROUNDS = 3
_LEAST_Z = 4.5
_CONFIRMED_Z = 4.0
_HINT_Z = 2.0
_LEAST_SHARE = 0.1
"""Of the cost, that must come late or early."""
_MOST_FADED = 0.6
"""A cost that seems to fade by more is rather a count whose members differ."""
_ALL_KINDS = ""


def add_lags(fit: Fit) -> Fit:
    """The fit with a term for each of the largest kinds, or for all together, that needs one."""
    problem, pool = fit.problem, fit.problem.pool
    if problem.changes and (memory := max(capture.memory for capture in pool.captures)):
        # The span of a smoothed time was estimated, so a hint of an error is enough for this term.
        span = max(round(memory / pool.blocks.frames.mean()), 2)
        work = fit.work_by_kind()
        own = _columns(problem, {_ALL_KINDS: sum(work.values())}, [span])
        if any(abs(b) > _HINT_Z * se for b, se in score_test(fit, own).values()):
            fit = fit_problem(problem.with_nuisances(own), fit)
    for _ in range(_ROUNDS):
        if not (found := _propose(fit)):
            break
        trial = fit_problem(fit.problem.with_nuisances(found), fit)
        # The score test trusts the noise model. The jackknife also sees a few spells of drift.
        if any(abs(b) < _CONFIRMED_Z * se for b, se in map(trial.coefficient, found)):
            break
        fit = trial
    return fit


def _columns(
    problem: Problem, work: dict[str, Any], spans: list[int], role: Literal["lag", "linger"] = "lag"
) -> dict[Nuisance, Floats]:
    # Nothing carries over from one run into the next.
    steps = np.diff(list(work.values()), prepend=0) * problem.observed.linked
    series = (steps.clip(max=0) if role == "linger" else steps).cumsum(axis=1)
    return {
        Nuisance(role, name, span): column
        for span in spans
        for name, column in zip(work, Response("decay", span).apply(series) - series, strict=True)
    }


def _propose(fit: Fit) -> dict[Nuisance, Floats]:
    problem = fit.problem
    if not problem.changes or problem.observed.is_coarse:
        return {}
    work = fit.work_by_kind()
    tried: dict[str, Any] = dict(
        sorted(work.items(), key=lambda each: -each[1].std())[:_MOST_KINDS]
    )
    if len(work) > 1:
        tried[_ALL_KINDS] = sum(work.values())
    spans = [span for span in _SPANS if 10 * span < len(problem.block)]
    columns = _columns(problem, tried, spans)
    if not problem.pool.is_smoothed(problem.pool.time):  # There, the cost of freeing lingers too.
        columns |= _columns(problem, tried, spans[-2:], "linger")
    trend: dict[Nuisance | None, Floats] = {None: np.arange(len(problem.block), dtype=float)}
    tests = score_test(fit, trend | {t: n for t, n in columns.items() if t not in problem.data})
    z = {term: abs(b) / se for term, (b, se) in tests.items()}
    sized = [t for t, (b, _) in tests.items() if t and abs(b) > _LEAST_SHARE and b > -_MOST_FADED]
    sized = [t for t in sized if t.role == "lag" or tests[t][0] > 0]
    best = max(sized, key=z.__getitem__, default=None)
    # Where counts only rise, a leak looks like a cost that builds up, so a lag must beat a trend.
    if not best or z[best] <= max(_LEAST_Z, z.get(None, 0)):
        return {}
    # Where they jump up and fall slowly, so does a slight curve: the lag must stand beside one.
    found = {best: columns[best]}
    squares = (
        problem.data[kind] ** 2 for kind in tried if best.name in (kind, _ALL_KINDS) and kind
    )
    share, error = score_test(fit, found, *squares).get(best, (0, 1))
    return found if abs(share) > _LEAST_Z * error else {}
