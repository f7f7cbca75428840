"""The steps from a channel's problem to its final fit."""

from dataclasses import replace

import msgspec
import numpy as np

from framecost.errors import FramecostError
from framecost.fitting.growth import with_chosen_laws, with_given_shapes
from framecost.fitting.pool import Pool
from framecost.fitting.problem import Fit, Problem, solved
from framecost.fitting.stretches import with_stretches
from framecost.names import OVERHEAD
from framecost.regression import Flags
from framecost.regression.laws import Law
from framecost.regression.least_squares import Constraints, Solution, held_at_zero, minimum_norm
from framecost.regression.robust import spread
from framecost.regression.table import fit_weighted

CHURN = ("added", "freed")


def estimated(problem: Problem, pool: Pool) -> Fit:
    """Fit, choose what the user left open, and fit again without what does not belong."""
    fitting = problem.fitting
    if fitting.method == "ols" and "exp" in fitting.shape.values():
        return _through_logs(problem)
    fit = with_given_shapes(problem)
    if fitting.method == "auto" and problem.runs.ms.min() > 0:
        lines = _without_idle_churn(fit)
        fit = with_chosen_laws(lines)
        if problem.per_frame:
            split = with_stretches(fit, pool)
            if split is not fit:
                # A map's overhead can pass for a curve, so the laws are chosen afresh.
                fit = with_chosen_laws(
                    solved(replace(split.problem, laws=lines.problem.laws), split)
                )
        if (far := _far_out(fit)).any():
            fit = solved(fit.problem.only(~far))
    if fitting.non_negative:
        fit = _non_negative(fit)
    return replace(fit, solution=minimum_norm(fit.solution)) if fitting.min_norm else fit


def _through_logs(problem: Problem) -> Fit:
    """The textbook exponential: a straight line through the logarithms of the times."""
    runs, pins = problem.runs, problem.fitting.pin
    if len(problem.laws) > 1 or runs.ms.min() <= 0 or pins.get(OVERHEAD, 0):
        raise FramecostError(
            "--method ols fits exp through logarithms, which takes one count, times above zero "
            "and no overhead. Choose one --count, or leave out --method."
        )
    ((kind, counts),) = problem.counts.items()
    design = np.column_stack([np.ones(len(counts)), counts])
    limits = Constraints.of(2, {1: pins[kind]} if kind in pins else {})
    table = fit_weighted(design, np.log(runs.ms), runs.weight, limits)
    log_scale, rate = table.solution.coefficients
    scale = np.exp(log_scale)
    root = np.vstack([np.zeros(table.solution.rank), scale * table.solution.root])
    solution = Solution(np.array([0, scale, 0]), root, np.zeros((3, 0)))
    problem = problem.with_law(kind, Law("exp", float(rate), loose=True))
    return Fit(problem, solution, "ols", table.whiten, table.freedom, table=table)


def _without_idle_churn(fit: Fit) -> Fit:
    """Terms for creating and freeing blur the costs, so they stay only if they show any time."""
    nuisances = fit.problem.nuisances
    churn = [fit.nuisance(key) for key in nuisances if key[0] in CHURN]
    scores = [(ms / error) ** 2 for ms, error in churn if error > 0]
    if not churn or sum(scores) > len(scores) + 4 * np.sqrt(2 * len(scores)):
        return fit
    rest = {key: column for key, column in nuisances.items() if key[0] not in CHURN}
    return solved(replace(fit.problem, nuisances=rest), fit)


def _far_out(fit: Fit) -> Flags:
    """Rows that no steady cost explains: slow spells in a series, a stray row in a table."""
    ms = fit.problem.runs.ms
    off = np.abs(np.log(np.maximum(fit.fitted_ms / ms, 1e-3)))
    if fit.table is None:
        far = off > max(0.3, 6 * spread(np.append(off, -off)))
        return far & (far.mean() < 0.2)
    if fit.freedom < 5:
        return np.zeros(len(ms), bool)
    miss = fit.whiten((ms - fit.fitted_ms)[:, None])[:, 0]
    leverage = ((fit.whiten(fit.problem.design()) @ fit.solution.root) ** 2).sum(axis=1)
    share = miss**2 / np.maximum(1 - leverage, 0.05) / fit.freedom
    # The row alone holds so much of the scatter that chance would do it once in 10,000 tables.
    stray = share > 1 - (1e-4 / len(ms)) ** (2 / (fit.freedom - 1))
    # A slow row at the heaviest load may be the start of a knee, and a budget must not lose it.
    return np.asarray(
        stray & (share == share.max()) & (off > 0.1) & (fit.fitted_ms < fit.fitted_ms.max())
    )


def _non_negative(fit: Fit) -> Fit:
    problem = fit.problem
    places = problem.columns()
    names = {places[OVERHEAD][0]: OVERHEAD} | {
        places[kind][0]: kind for kind, law in problem.laws.items() if law.name == "linear"
    }
    rows = fit.whiten(np.column_stack([problem.design(), problem.runs.ms]))
    held = held_at_zero(rows[:, :-1], rows[:, -1], problem.constraints(), list(names))
    if not held:
        return fit
    pin = problem.fitting.pin | {names[column]: 0.0 for column in held}
    fitting = msgspec.structs.replace(problem.fitting, pin=pin)
    return _non_negative(solved(replace(problem, fitting=fitting), fit))
