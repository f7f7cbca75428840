"""Which systems each kind's cost is spent in, where the capture has system timers."""

import numpy as np

from framecost.fitting.problem import Problem
from framecost.model.records import PartTimer
from framecost.regression.jackknife import cluster_starts, jackknife_scores
from framecost.regression.least_squares import solve
from framecost.regression.robust import thinning

_MOST_PARTS = 60
_MOST_ROWS = 4000
_CLUSTERS = 10


def fit_part_timers(problem: Problem, curved: set[str]) -> dict[str, PartTimer]:
    """The largest timers, by ordinary least squares. Curved kinds get no cost in them.

    A cost is kept if it is 5 standard errors, 3% of that kind's largest, and 0.3% of the frame.
    """
    pool = problem.pool
    sample = pool.stack(lambda capture: capture.parts, 0)
    if not sample.columns or not len(sample.row):
        return {}
    rows = thinning(len(sample.row), _MOST_ROWS)
    timers = {name: np.nan_to_num(ms[rows]) for name, ms in sample.columns.items()}
    names = sorted(timers, key=lambda name: -timers[name].mean())[:_MOST_PARTS]
    ms = np.column_stack([timers[name] for name in names])
    design = problem.without_nuisances().design[sample.row[rows]]
    solution, starts = solve(design, ms[:, 0]), cluster_starts(len(ms), _CLUSTERS)
    basis, level = design @ solution.cov_factor, np.full((len(ms), 1), len(ms) ** -0.5)
    costs = solution.cov_factor @ (basis.T @ ms)
    scores = np.array([jackknife_scores(basis, resid, starts) for resid in (ms - design @ costs).T])
    clear = costs > 5 * np.linalg.norm(scores @ solution.cov_factor.T, axis=1).T
    clear &= ~solution.undecided[:, None] & (len(ms) > 3 * len(costs))
    clear &= costs > 0.03 * (costs * clear).max(axis=1, keepdims=True)
    clear &= costs * design.mean(axis=0)[:, None] > 0.003 * np.nanmean(pool.blocks.ms[pool.time])
    lines = {kind: problem.places[kind][0] for kind in problem.counted if kind not in curved}
    return {
        name: PartTimer(
            float(own.mean()),
            float(np.linalg.norm(jackknife_scores(level, own - own.mean(), starts)) * level[0, 0]),
            {kind: float(costs[row, at]) for kind, row in lines.items() if clear[row, at]},
        )
        for at, (name, own) in enumerate(zip(names, ms.T, strict=True))
    }
