"""The steps from a channel's problem to its final fit."""

import numpy as np
from msgspec.structs import asdict, replace

from framecost.errors import FramecostError
from framecost.fitting.backtest import run_backtest
from framecost.fitting.growth import fit_given_shapes
from framecost.fitting.jumps import fit_cliff, split_at_leaps
from framecost.fitting.lags import add_lags
from framecost.fitting.pauses import add_pauses
from framecost.fitting.places import add_place_costs, add_speeds
from framecost.fitting.problem import Fit, Problem, fit_problem
from framecost.fitting.products import choose_terms
from framecost.fitting.segments import add_maps, add_segments
from framecost.fitting.spawning import drop_vague_spawning
from framecost.fitting.time_scales import choose_time_scale
from framecost.model.laws import SHAPES
from framecost.model.laws.standard import Exp
from framecost.names import OVERHEAD
from framecost.regression import Flags
from framecost.regression.least_squares import (
    Constraints,
    Solution,
    held_at_zero,
    minimum_norm,
    qr_compress,
)
from framecost.regression.robust import mad
from framecost.regression.rounded import fit_rounded, is_rounded
from framecost.regression.table import fit_weighted, serial_correlation, widen_for_relative_error
from framecost.regression.variance import MIN_RUN_SD

_SLOW_SPELL = 0.3
"""The least log ratio to the fit at which blocks are left out."""
_LEAST_BEYOND = 5
_NEAR_ROW = 4.0
_COLD_RATIO, _COLD_Z = 1.25, 3.0
"""How much slower a cold first row is than the second: as a ratio, and in the others' scatter."""
_OUTLIER_ALPHA = 1e-4
"""The share of tables in which chance alone makes a row an outlier."""


def estimate(problem: Problem) -> Fit:
    """Fit, make each choice that is left to the data, backtest, and leave out the outliers."""
    options = problem.options
    if options.method == "ols" and any(isinstance(SHAPES[s], Exp) for s in options.shape.values()):
        return _fit_log_linear(problem)
    fit = lines = fit_given_shapes(problem)
    if problem.provisional:
        return add_maps(fit) or fit
    if problem.is_automatic:
        lines = fit_cliff(lines) or lines
        lines = add_pauses(lines) or lines
        fit = lines = (problem.per_frame and add_place_costs(lines)) or lines
        fit = _fit_after_cold_start(problem) or choose_terms(fit)
        fit = _model_series(fit, lines) if problem.per_frame else fit
        if (outliers := _table_outlier(fit) if fit.is_table else _slow_spells(fit)).any():
            # Slow spells stay in the backtest: they may be where the fit is wrong.
            fit = replace(fit_problem(fit.problem.only(~outliers)), backtest=fit.backtest)
        fit = _allow_for_rounding(fit)
    backtest = fit.backtest
    if options.non_negative:
        fit = _fit_non_negative(fit)
    fit = fit.with_backtest(backtest or run_backtest(fit))
    if problem.is_automatic and fit.method == "ols" and fit.backtest and not fit.backtest.holds:
        # Where the counts span decades, plain errors let the largest rows decide all the others.
        relative = fit_problem(replace(fit.problem, relative=True))
        relative = _fit_non_negative(relative) if options.non_negative else relative
        if (backtest := run_backtest(relative)) and backtest.holds:
            fit = relative.with_backtest(backtest)
    if problem.is_automatic and fit.method == "ols":
        own = fit.problem
        table = own.design, own.observed.ms, own.observed.weight, own.constraints
        fit = replace(fit, solution=widen_for_relative_error(fit, *table))
    if problem.is_automatic and fit.is_table:
        fit = _widen_for_shared_errors(fit)
    return replace(fit, solution=minimum_norm(fit.solution)) if options.min_norm else fit


def _fit_after_cold_start(problem: Problem) -> Fit | None:
    """The fit of a table's later rows, if the first is clearly slower than the heavier second.

    The first test of a sweep pays for compiling and for empty caches. Few rows cannot show that
    by their residuals, since the line tilts towards it.
    """
    ms, design = problem.observed.ms, problem.design
    if problem.per_frame or len(ms) < design.shape[1] + 2 or problem.block[0]:
        return None
    if not (ms[0] > _COLD_RATIO * ms[1] > 0 and (design[0] <= design[1]).all()):
        return None
    fit = choose_terms(fit_given_shapes(problem.only(np.arange(len(ms)) > 0)))
    scatter = np.linalg.norm(fit.log_errors) / max(fit.df_resid, 1) ** 0.5
    rises = fit.fitted_ms.max() > _COLD_RATIO * fit.fitted_ms[0]
    return fit if rises and np.log(ms[0] / ms[1]) > _COLD_Z * scatter else None


def _widen_for_shared_errors(fit: Fit) -> Fit:
    """A table's covariance where its rows do not err independently.

    Repeats of mixes that are too few to be averaged may share a launch, and so each mix gets a
    run's usual error. Otherwise neighbouring rows that clearly err alike follow an AR(1) process.
    """
    design, factor = fit.problem.design, fit.solution.cov_factor
    mixes, mix = np.unique(design, axis=0, return_inverse=True)
    if 1 < len(mixes) <= min(len(fit.problem.counted) + 2, len(design) / 2):
        errors = (mix.reshape(-1, 1) == np.arange(len(mixes))) * fit.fitted_ms[:, None] * MIN_RUN_SD
        shared = factor @ (fit.whiten(design) @ factor).T @ fit.whiten(errors)
        factor = qr_compress(np.hstack([factor, shared]))
    elif rho := serial_correlation(fit, fit.problem.observed.ms - fit.fitted_ms):
        factor = factor * np.sqrt((1 + rho) / (1 - rho))
    else:
        return fit
    return replace(fit, solution=replace(fit.solution, cov_factor=factor))


def _model_series(fit: Fit, lines: Fit) -> Fit:
    """Add segments and lags, and choose the time scale. `lines` has no chosen law yet."""
    if split := add_segments(fit):
        # A map's overhead can pass for a curve, so the laws are chosen afresh.
        fit = choose_terms(fit_problem(replace(split.problem, terms=lines.problem.terms), split))
    fit = split_at_leaps(fit, lines) or fit
    fit = add_speeds(fit) or fit
    return choose_time_scale(drop_vague_spawning(add_lags(fit)), lines.problem)


def _allow_for_rounding(fit: Fit) -> Fit:
    """The same terms, refitted if the frames were rounded. A failed backtest stands."""
    problem = fit.problem
    if (
        fit.is_table
        or problem.options.pin
        or not (problem.changes and is_rounded(problem.observed))
    ):
        return fit
    solution = fit_rounded(problem.design, problem.observed, fit.solution)
    failed = fit.backtest if fit.backtest and not fit.backtest.holds else None
    return replace(fit, solution=solution, backtest=failed)


def _fit_log_linear(problem: Problem) -> Fit:
    """The textbook exponential: a straight line through the logarithms of the times."""
    observed, pins = problem.observed, problem.options.pin
    if len(problem.terms) > 2 or observed.ms.min() <= 0 or pins.get(OVERHEAD, 0):
        raise FramecostError(
            "--method ols fits exp through logarithms, which takes one count, times above zero "
            "and no overhead. Choose one --count, or leave out --method."
        )
    (kind,) = problem.counted
    limits = Constraints.of(2, {1: pins[kind]} if kind in pins else {})
    line = fit_weighted(problem.design, np.log(observed.ms), observed.weight, limits)
    k, rate = np.exp(line.solution.coefs[0]), float(line.solution.coefs[1])
    # By the delta method, for the coefficients of 1, e^(r·n) and n·e^(r·n).
    cov_factor = np.vstack([np.zeros(line.solution.rank), k * line.solution.cov_factor])
    line = replace(line, solution=Solution(np.array([0, k, 0]), cov_factor, np.zeros((3, 0))))
    return Fit(**asdict(line), problem=problem.with_law(kind, Exp(rate, linearized=True)))


def _slow_spells(fit: Fit) -> Flags:
    """Blocks far off the fit, unless they are so many that the fit itself must be at fault."""
    off = fit.log_errors
    far = off > max(_SLOW_SPELL, 6 * mad(off, 0))
    if far.mean() >= 0.2:
        return far & False
    # Slow blocks at loads that no others have are the only word on those loads.
    beyond = fit.fitted_ms > fit.fitted_ms[~far].max()
    return far & ~beyond if beyond.sum() >= _LEAST_BEYOND else far


def _table_outlier(fit: Fit) -> Flags:
    """The row with the largest studentized residual, if a Bonferroni test rejects it."""
    ms = fit.problem.observed.ms
    if fit.df_resid < 5:
        return np.zeros(len(ms), bool)
    resid = fit.whiten((ms - fit.fitted_ms)[:, None])[:, 0]
    leverage = ((fit.whiten(fit.problem.design) @ fit.solution.cov_factor) ** 2).sum(axis=1)
    share = resid**2 / np.maximum(1 - leverage, 0.05) / fit.df_resid
    # Under the fit, a row's share is Beta(½, (df - 1)/2); this bounds that law's upper tail.
    rejected = share > 1 - (_OUTLIER_ALPHA / len(ms)) ** (2 / (fit.df_resid - 1))
    worst = share.argmax()
    # A slow row may be the start of a knee, unless a heavier one near it is not slow.
    heavier = fit.fitted_ms[fit.fitted_ms > fit.fitted_ms[worst]].min(initial=np.inf)
    vouched = heavier < _NEAR_ROW * abs(fit.fitted_ms[worst])
    return rejected & (np.arange(len(ms)) == worst) & (fit.log_errors > 0.1) & vouched


def _fit_non_negative(fit: Fit) -> Fit:
    """Pin at zero the overhead and the linear costs that would fall below it."""
    problem = fit.problem
    lines = [OVERHEAD, *(kind for kind, term in problem.counted.items() if term.is_linear)]
    names = {problem.places[name][0]: name for name in lines}
    rows = fit.whiten(np.column_stack([problem.design, problem.observed.ms]))
    if not (held := held_at_zero(rows[:, :-1], rows[:, -1], problem.constraints, list(names))):
        return fit
    pin = problem.options.pin | {names[column]: 0.0 for column in held}
    options = replace(problem.options, pin=pin)
    return _fit_non_negative(fit_problem(replace(problem, options=options), fit))
