"""Checks that quick and slow changes of the counts cost the same, and else keeps to the slow ones.

The estimator takes the costs from quick changes, which drift hardly touches. Work that is done in
batches, or a coarse clock, hides those. So the fit is repeated on ever longer blocks, and Hausman
tests choose the shortest that no longer ones contradict (Lepski's rule). The backtest must agree.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from framecost.fitting.backtest import run_backtest
from framecost.fitting.problem import Fit, Problem, fit_problem
from framecost.fitting.products import choose_terms
from framecost.regression import Floats

_FEWEST_ROWS = 24
_ROWS_PER_COLUMN = 8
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
_ORDINARY_ERROR = 0.06
_BETTER, _FAR_BETTER = 0.85, 0.6
"""Ratios of backtest errors."""


class _Swings(NamedTuple):
    """The share by which a fit's frame rises with one standard deviation of the counts."""

    values: Floats
    """For all counts together, and then for each kind alone."""
    errors: Floats
    unseen_drift: Floats


def choose_time_scale(fit: Fit, lines: Problem) -> Fit:
    """This fit, or one on longer blocks, with its backtest. `lines` has no chosen law yet."""
    fit = fit.with_backtest(run_backtest(fit))
    if not (fit.backtest and fit.problem.changes):
        return fit
    if (width := _agreeing_width(fit)) > 1:
        coarse = _fit_and_test(lines.on_long_blocks(width))
        if follower := _find_follower(coarse, fit):
            return replace(fit, problem=replace(fit.problem, follower=follower))
        fit = coarse if _error(coarse) < _BETTER * _error(fit) else fit
    if fit.problem.width == 1 and _error(fit) < _ORDINARY_ERROR:
        return fit
    # Where the counts only rise, every scale can take a hidden cost for drift. Plain least squares
    # allows for none.
    plain = _fit_and_test(lines.on_long_blocks(max(_widths(lines), default=1), drifts=False))
    holds = bool(fit.backtest and fit.backtest.holds)
    own, other = _measure_swings(fit), _measure_swings(plain)
    precise = fit.problem.width == 1 and own.values[0] > 10 * own.errors[0]
    if _error(plain) > (_FAR_BETTER if holds and precise else _BETTER) * _error(fit):
        return fit
    ratio = own.values[0] / (other.values[0] or np.inf)
    no_gain = holds and abs(ratio - 1) < 2 * _LEAST_GAP and own.errors[0] < 2 * other.errors[0]
    # Many slow counts can follow any drift between them, without any one's cost being known.
    vague = other.errors[1:].sum() > np.abs(other.values[1:]).sum() / 2
    # Precise steps that explain most of the rise leave the rest to heat, or to a leak.
    explained = no_gain or (precise and 0.5 < ratio < 1 + _LEAST_GAP)
    # Under a coarse clock the steps are ticks, and vouch for nothing.
    return fit if vague or (explained and not fit.problem.observed.is_coarse) else plain


def _find_follower(coarse: Fit, fine: Fit) -> str | None:
    """The kind that the long blocks bill for what the others clearly cost, if there is one.

    What hides quick changes only makes costs look too low. This is rather a count that follows the
    time, as packets do that queue up during a slow frame: over long blocks it explains everything.
    """
    slow, quick = _measure_swings(coarse), _measure_swings(fine)
    lost, errors = (quick.values - slow.values)[1:], np.hypot(quick.errors, slow.errors)[1:]
    others = (np.arange(len(lost)) != lost.argmin()) & (quick.values[1:] > 0)
    least = max(_DOUBT_Z * np.linalg.norm(errors[others]), _LEAST_GAP * quick.values[1:] @ others)
    return list(fine.problem.counted)[lost.argmin()] if lost @ others > least else None


def _fit_and_test(problem: Problem) -> Fit:
    fit = choose_terms(fit_problem(problem))
    return fit.with_backtest(run_backtest(fit))


def _error(fit: Fit) -> float:
    """The backtest's error, with any segments that merely stand in for the steps of a cost.

    Those rise with a count. A menu that is slower with fewer entities stands in for none.
    """
    if not fit.backtest:
        return np.inf
    offsets = fit.nuisance_ms("segment") / fit.problem.observed.ms.mean()
    follows = (_standardize_counts(fit.problem) @ offsets).max() / len(offsets)
    return fit.backtest.error + (follows if follows > 0.85 * offsets.std() else 0)


def _agreeing_width(fit: Fit) -> int:
    """How many blocks to merge: 1 if longer blocks agree with this fit."""
    widths = _widths(fit.problem)
    if not _residuals_follow_counts(fit, widths):
        return 1
    ladder = [fit, *(fit_problem(fit.problem.on_long_blocks(width)) for width in widths)]
    swings = list(map(_measure_swings, ladder))
    for fine, coarse in pairwise(swings[1:]):
        # Few rows can make a kind's cost look surer than more rows do.
        coarse.errors[1:] = np.maximum(coarse.errors[1:], fine.errors[1:])
    z = [
        max((_hausman_z(fine, coarse) for coarse in swings[at + 1 :]), default=0)
        for at, fine in enumerate(swings)
    ]
    if z[0] < _CLEAR_Z:
        return 1
    return next(width for width, doubt in zip(widths, z[1:], strict=True) if doubt < _DOUBT_Z)


def _residuals_follow_counts(fit: Fit, widths: list[int]) -> bool:
    """A quick screen, by the correlation of their differences from one long block to the next."""
    resid = np.log(np.maximum(fit.fitted_ms / fit.problem.observed.ms, 0.1))
    series = np.vstack([resid, _standardize_counts(fit.problem)])
    for width in widths:
        starts = np.arange(0, len(resid) - width + 1, width)
        steps = np.diff(np.add.reduceat(series[:, : starts[-1] + width], starts, axis=1))
        z = steps[1:] @ steps[0] * len(starts) ** 0.5
        z /= np.linalg.norm(steps[1:], axis=1) * np.linalg.norm(steps[0]) + 1e-300
        if np.abs(z).max() > _DOUBT_Z + np.log(len(z) - 1) / 4:
            return True
    return False


def _widths(problem: Problem) -> list[int]:
    """How many blocks each step of the ladder merges, in rising order."""
    columns, runs = problem.on_long_blocks(1).design.shape[1], len(problem.observed.starts)
    width = len(problem.block) / max(_FEWEST_ROWS, _ROWS_PER_COLUMN * columns, 2 * runs)
    widths: list[int] = []
    while width >= 2:
        widths.insert(0, round(width))
        width /= _STEP
    return widths


def _standardize_counts(problem: Problem) -> Floats:
    """All counts together, and then each alone, as rows of mean 0 and standard deviation 1."""
    counts = np.array([problem.data[kind] for kind in problem.counted])
    counts = counts - counts.mean(axis=1, keepdims=True)
    counts /= np.maximum(counts.std(axis=1, keepdims=True), 1e-300)
    load = counts.sum(axis=0)
    return np.vstack([load / max(load.std(), 1e-6), counts])


def _measure_swings(fit: Fit) -> _Swings:
    problem, solution, design = fit.problem, fit.solution, fit.problem.design
    counts = _standardize_counts(problem)
    rows = np.zeros((len(counts), design.shape[1]))
    for at, kind in enumerate(problem.counted, 1):
        place = problem.places[kind]
        rows[np.ix_([0, at], place)] = counts[[0, at]] @ design[:, place]
    rows /= problem.observed.ms.sum()
    values, errors = rows @ solution.coefs, np.linalg.norm(rows @ solution.cov_factor, axis=1)
    errors[1:][(rows[1:] @ solution.null_space).any(axis=1)] = np.inf
    by_chance = _DRIFT * np.sqrt(_FEWEST_ROWS * problem.width / len(design))
    with_time = counts @ np.linspace(-(3**0.5), 3**0.5, len(design)) / len(design)
    return _Swings(values, errors, np.hypot(by_chance, _LEAK * with_time**4 * values))


def _hausman_z(fine: _Swings, coarse: _Swings) -> float:
    """The clearest of the differences that matter, less an allowance for their number."""
    gaps = np.abs(coarse.values - fine.values)
    z = gaps / np.hypot(np.maximum(fine.errors, coarse.errors), coarse.unseen_drift)
    z[1:] -= np.log(len(z) - 1) / 2
    return float(z[gaps > _LEAST_GAP * np.abs(coarse.values)].max(initial=0))
