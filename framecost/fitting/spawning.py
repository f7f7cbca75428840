"""The one-off cost of creating and of freeing an entity."""

from collections import defaultdict

import numpy as np

from framecost.fitting.problem import Fit, fit_problem
from framecost.model.effects import Estimate
from framecost.model.records import SpawnCost
from framecost.model.terms.standard import Nuisance
from framecost.regression import Z95, Floats
from framecost.regression.jackknife import jackknife_scores
from framecost.regression.least_squares import solve
from framecost.regression.robust import mad, thinning

_MOST_STEPS = 3000
_VAGUE_SHARE = 0.02


def drop_vague_spawning(fit: Fit) -> Fit:
    """Leave a kind's spawning in the steady frame where the two cannot be told apart.

    That is so where about as many come and go on every frame.
    """
    problem, vague = fit.problem, set()
    if not problem.nuisance_columns("create", "free"):
        return fit
    means = problem.design.mean(axis=0)
    by_kind = defaultdict[str | None, set[Nuisance]](set)
    for term in (term for term in problem.nuisances if term.role in ("create", "free")):
        by_kind[term.name if term.name in problem.counted else None].add(term)
    for terms in by_kind.values():
        columns = [problem.places[term][0] for term in terms]
        ms = means[columns] @ fit.solution.coefs[columns]
        error = np.linalg.norm(means[columns] @ fit.solution.cov_factor[columns])
        if error > max(_VAGUE_SHARE * problem.observed.ms.mean(), ms / 4):
            vague |= terms
    return fit_problem(problem.without(vague), fit) if vague else fit


def estimate_spawn_costs(fit: Fit, channel: str) -> dict[str, SpawnCost]:
    """From the frames on which counts stepped, or from the fit's terms for those that churn."""
    found = _fit_steps(fit, channel)
    for term in fit.problem.nuisances:
        found[term] = min(fit.coefficient(term), found.get(term, (0, np.inf)), key=lambda e: e[1])

    def estimate(term: Nuisance) -> Estimate:
        ms, error = found.get(term, (0, np.inf))
        half = Z95 * float(np.hypot(error, fit.run_sd * ms))
        return Estimate(ms, ms - half, ms + half) if np.isfinite(half) else Estimate()

    pairs = {
        kind: [Nuisance("create", kind), Nuisance("free", kind)] for kind in fit.problem.counted
    }
    return {k: SpawnCost(*map(estimate, pair)) for k, pair in pairs.items() if found.keys() & pair}


def _fit_steps(fit: Fit, channel: str) -> dict[Nuisance, tuple[float, float]]:
    pool = fit.problem.pool
    steps, excess = pool.stack(lambda c: c.steps, 0), pool.stack(lambda c: c.step_excess).columns
    if channel not in excess:
        return {}
    # Where a frame waited for a cap, spawning hid in the wait.
    rows = np.flatnonzero(np.isin(steps.row, fit.problem.block) & np.isfinite(excess[channel]))
    rows, columns = rows[thinning(len(rows), _MOST_STEPS)], {}
    for kind in (kind for kind in fit.problem.counted if kind in steps.columns):
        columns[Nuisance("create", kind)] = steps.columns[kind][rows].clip(min=0)
        columns[Nuisance("free", kind)] = -steps.columns[kind][rows].clip(max=0)
    columns = {term: moved for term, moved in columns.items() if np.count_nonzero(moved) >= 3}
    if not columns or len(rows) < 2 * len(columns) + 2:
        return {}
    estimates = _fit_robust(np.column_stack(list(columns.values())), excess[channel][rows])
    return dict(zip(columns, estimates, strict=True))


def _fit_robust(design: Floats, ms: Floats) -> list[tuple[float, float]]:
    """Coefficients and standard errors, with Cauchy weights and a scale that grows with the fit."""
    root = 1 / (np.abs(ms) + np.abs(ms).mean() + 1e-9)
    for _ in range(4):
        fitted = design @ solve(design * root[:, None], ms * root).coefs
        scale = np.abs(fitted) + 0.3 * np.abs(fitted).mean() + 1e-9
        resid = (ms - fitted) / scale
        root = 1 / scale / np.sqrt(1 + (resid / (3 * mad(resid) + 1e-9)) ** 2)
    solution = solve(design * root[:, None], ms * root)
    basis, resid = (
        design * root[:, None] @ solution.cov_factor,
        (ms - design @ solution.coefs) * root,
    )
    scores = jackknife_scores(basis, resid, np.arange(len(ms)))
    # Cauchy weights fall as a row moves away, which the jackknife does not see.
    errors = 1.15 * np.linalg.norm(scores @ solution.cov_factor.T, axis=0)
    errors[solution.undecided] = np.inf
    return list(zip(solution.coefs.tolist(), errors.tolist(), strict=True))
