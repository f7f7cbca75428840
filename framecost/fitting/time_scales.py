"""Checks that quick and slow changes of the counts cost the same, and else keeps to the slow ones.

The estimator takes the costs from quick changes, which drift hardly touches. Work that is done in
batches, a coarse clock or a cost that builds up slowly hides those. So the fit is repeated on ever
longer blocks, and Hausman tests choose the shortest that no longer ones contradict (Lepski's rule).
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from framecost.fitting.backtest import run_backtest
from framecost.fitting.growth import choose_laws
from framecost.fitting.problem import Fit, Problem, fit_problem
from framecost.regression import Floats

_FEWEST_ROWS = 24
_STEP = 3
_CLEAR_Z = 3.5
"""To give up the quick changes, which are far more precise."""
_DOUBT_Z = 2.5
"""To give up a further scale, once the quick changes are known to mislead."""
_LEAST_GAP = 0.15
"""The share of a cost by which two scales must differ."""
_DRIFT = 0.01
"""The share of the frame by which drift may follow a count by chance, unseen in few long blocks."""
_LEAK = 0.15
"""The share of its rise that heat or a leak may add to a count which only grows with time."""
_MOST_DRIFT = 0.06
"""A backtest error up to this is ordinary."""
_SEGMENT_PENALTY = 0.3
_FAR_BETTER = 0.6
"""The ratio of backtest errors at which the plain fit takes over."""


class _Swings(NamedTuple):
    """The share by which a fit's frame rises with one standard deviation of the counts."""

    values: Floats
    """For all counts together, and then for each kind alone."""
    errors: Floats
    unseen_drift: Floats


def choose_time_scale(fit: Fit) -> int:
    """How many blocks to merge: 1 if longer blocks agree with this fit."""
    problem = fit.problem
    if not problem.changes or not problem.counted:
        return 1
    ladder = [fit, *(fit_problem(problem.on_long_blocks(width)) for width in _widths(problem))]
    swings = list(map(_measure_swings, ladder))
    z = [
        max((_hausman_z(fine, coarse) for coarse in swings[at + 1 :]), default=0)
        for at, fine in enumerate(swings)
    ]
    if z[0] < _CLEAR_Z:
        return 1
    return next(
        each.problem.width for each, doubt in zip(ladder, z, strict=True) if doubt < _DOUBT_Z
    )


def prefer_levels(fit: Fit, lines: Problem) -> Fit:
    """Plain least squares on long blocks, if that predicts far better and this fit is in doubt.

    Where the counts only rise, every scale can take a hidden cost for drift.
    """
    problem = fit.problem
    if not (fit.backtest and problem.changes):
        return fit
    offsets = fit.nuisance_ms("segment")
    # Segments can stand in for the steps of a cost, so they count in part as error.
    error = fit.backtest.error + _SEGMENT_PENALTY * offsets.std() / problem.observed.ms.mean()
    if error < _MOST_DRIFT:
        return fit
    width = max(_widths(lines), default=1)
    plain = choose_laws(fit_problem(lines.on_long_blocks(width, drifts=False)))
    backtest = run_backtest(plain)
    if not backtest or backtest.error > (_FAR_BETTER if fit.backtest.holds else 0.9) * error:
        return fit
    own, other = _measure_swings(fit), _measure_swings(plain)
    # Sure steps that explain most of the rise leave the rest to heat, or to a leak.
    ratio = own.values[0] / (other.values[0] or np.inf)
    sure = (
        problem.width == 1 and own.values[0] > 10 * own.errors[0] and 0.5 < ratio < 1 + _LEAST_GAP
    )
    no_gain = abs(ratio - 1) < 2 * _LEAST_GAP and own.errors[0] < 2 * other.errors[0]
    return fit if sure or no_gain else replace(plain, backtest=backtest)


def _widths(problem: Problem) -> list[int]:
    """How many blocks each step of the ladder merges, in rising order."""
    rows, columns = len(problem.block), problem.on_long_blocks(1).design.shape[1]
    width, widths = (
        rows / max(_FEWEST_ROWS, 5 * columns, 2 * len(problem.observed.starts)),
        list[int](),
    )
    while width >= 2:
        widths.insert(0, round(width))
        width /= _STEP
    return widths


def _measure_swings(fit: Fit) -> _Swings:
    problem, solution = fit.problem, fit.solution
    design = problem.design
    counts = np.array([problem.data[kind] for kind in problem.counted])
    counts = counts - counts.mean(axis=1, keepdims=True)
    counts /= np.maximum(counts.std(axis=1, keepdims=True), 1e-300)
    load = counts.sum(axis=0)
    rows = np.zeros((1 + len(counts), design.shape[1]))
    for row, kind, n in zip(rows[1:], problem.counted, counts, strict=True):
        place = problem.places[kind]
        row[place] = n @ design[:, place]
        rows[0, place] = load @ design[:, place] / max(load.std(), 1e-6)
    rows /= problem.observed.ms.sum()
    errors = np.linalg.norm(rows @ solution.cov_factor, axis=1)
    errors[1:][(rows[1:] @ solution.null_space).any(axis=1)] = np.inf
    unseen = _DRIFT * np.sqrt(_FEWEST_ROWS * problem.width / len(design))
    values, time = rows @ solution.coefs, np.linspace(-(3**0.5), 3**0.5, len(design))
    trend = (np.vstack([load / max(load.std(), 1e-6), counts]) @ time / len(time)) ** 2
    return _Swings(values, errors, np.hypot(unseen, _LEAK * trend**2 * values))


def _hausman_z(fine: _Swings, coarse: _Swings) -> float:
    """The clearest of the differences that matter, less an allowance for their number."""
    gaps = np.abs(coarse.values - fine.values)
    z = gaps / np.hypot(np.maximum(fine.errors, coarse.errors), coarse.unseen_drift)
    z[1:] -= np.log(len(z) - 1) / 2
    return float(z[gaps > _LEAST_GAP * np.abs(coarse.values)].max(initial=0))
