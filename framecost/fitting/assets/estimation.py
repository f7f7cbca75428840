"""Estimates each asset's cost on one channel, in turn with the noise and the other terms."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import msgspec
import numpy as np

from framecost.fitting.assets.folding import ALL_ASSETS, fold_problem
from framecost.fitting.backtest import assign_stretches, run_backtest
from framecost.fitting.problem import Fit, Problem, fit_problem
from framecost.model.traits import Assets
from framecost.regression import Floats
from framecost.regression.least_squares import solve
from framecost.regression.pooling import Pooled, Posterior, PriorMean, fit_pooled

_ROUNDS = (3, 2, 2)
"""Of the pooled fit, under each successive estimate of the noise."""
_COLUMNS_AT_ONCE = 32
_LEVEL_SD = 0.001
_MOST_RESCALED = 2.0
"""The last fit may move the level of all costs by this factor. More is noise about zero."""


@dataclass(frozen=True, slots=True)
class FittedAssets:
    """The assets on one channel. Costs in `posterior` are in multiples of `unit_ms`."""

    names: list[str]
    posterior: Posterior
    prior: PriorMean
    unit_ms: float
    weights: dict[str, float]
    """Each asset's cost over that of the average one, as the fit's count of all assets has it."""
    takeover: Floats
    """The fit's coefficients × assets: how far each falls if an asset's cost rises by a unit."""


def estimate_assets(
    problem: Problem, assets: Assets, fitter: Callable[[Problem], Fit | None]
) -> tuple[Fit, FittedAssets] | None:
    """The fit by `fitter` with all assets as one count, and each asset's own cost."""
    names = list(assets.catalogue)
    prior = assets.features.build(list(assets.catalogue.values()))
    typical = np.array([problem.pool.kinds[name].typical for name in names])
    weights, state, unit_ms = dict.fromkeys(names, 1.0), Pooled.start(prior), 0.0
    for number, rounds in enumerate(_ROUNDS, 1):
        folded = replace(fold_problem(problem, weights), provisional=number < len(_ROUNDS))
        if (fit := fitter(folded)) is None:
            return None
        most_ms = float(fit.problem.observed.ms.mean() / typical.sum())
        unit_ms = unit_ms or float(np.clip(fit.coefficient(ALL_ASSETS)[0], most_ms / 20, most_ms))
        rows = None  # The largest array of the fit is freed before the next is made.
        rows = _whiten(problem, fit, names, unit_ms)
        posterior = fit_pooled(rows.design, rows.target, prior, state, rounds)
        state, costs = posterior.state, posterior.shrinkage.values
        average = float(costs @ typical / typical.sum())
        weights = dict(zip(names, (costs / average).tolist(), strict=True))
    assert rows and fit
    fit = _refit(fit, fold_problem(problem, weights), unit_ms * average)
    if fit.backtest:
        shift_ms = _predict_held_out(problem, fit, names, rows, posterior, unit_ms)
        fit = replace(fit, backtest=run_backtest(fit, shift_ms))
    # A change of all costs in proportion is in the fit's own covariance.
    along = rows.design @ (costs / average / unit_ms)
    takeover = rows.takeover.copy()
    level = along @ rows.design / max(float(along @ along), 1e-300)
    takeover -= np.outer(takeover @ (costs / average / unit_ms), level)
    takeover[fit.problem.places[ALL_ASSETS]] = level
    unit_ms = fit.coefficient(ALL_ASSETS)[0] / average
    return fit, FittedAssets(names, posterior, prior, unit_ms, weights, takeover)


@dataclass(frozen=True, slots=True)
class _Rows:
    """The whitened counts and times, less what the fit's other terms explain of them."""

    design: Floats
    target: Floats
    takeover: Floats
    """The coefficients of those terms, for each asset."""


def _whiten(problem: Problem, fit: Fit, names: Sequence[str], unit_ms: float) -> _Rows:
    own, counts = fit.problem, problem.pool.blocks.counts
    firmness = 1 / (_LEVEL_SD * fit.fitted_ms.mean())

    def whiten(columns: Floats) -> Floats:
        # The noise allows a whole run to be faster, and the prior would use that to shrink every
        # cost. So one more row holds the mean frame where the fit has it.
        return np.vstack([fit.whiten(columns), firmness * columns.mean(axis=0)])

    free = own.constraints.free
    free = free[:, free[own.places[ALL_ASSETS][0]] == 0]
    others = whiten(own.design @ free)
    factor = solve(others, np.zeros(len(others))).cov_factor
    basis = others @ factor
    design = np.empty((len(others), len(names)), order="F")
    along = np.empty((basis.shape[1], len(names)))
    for start in range(0, len(names), _COLUMNS_AT_ONCE):
        some = slice(start, start + _COLUMNS_AT_ONCE)
        columns = whiten(np.array([counts[name][own.block] for name in names[some]]).T)
        along[:, some] = basis.T @ columns * unit_ms
        design[:, some] = columns * unit_ms - basis @ along[:, some]
    (target,) = whiten((own.observed.ms - own.design @ own.constraints.fixed)[:, None]).T
    target[-1] += firmness * (fit.fitted_ms - own.observed.ms).mean()
    return _Rows(design, target - basis @ (basis.T @ target), free @ factor @ along)


def _refit(fit: Fit, folded: Problem, average_ms: float) -> Fit:
    """The same terms on the same rows, with the last weights."""
    kept = np.searchsorted(folded.block, fit.problem.block)
    data = {**fit.problem.data, ALL_ASSETS: folded.data[ALL_ASSETS][kept]}
    problem = replace(fit.problem, pool=folded.pool, data=data)
    found = fit_problem(problem, fit)
    shape = {kind: law for kind, law in problem.options.shape.items() if kind != ALL_ASSETS}
    ms, error = found.coefficient(ALL_ASSETS)
    if not (1 / _MOST_RESCALED < ms / average_ms < _MOST_RESCALED and np.isfinite(error)):
        pin = problem.options.pin | {ALL_ASSETS: average_ms}
        options = msgspec.structs.replace(problem.options, pin=pin)
        found = fit_problem(replace(problem, options=options), fit)
    # Its curves are not fitted, but they bound the time past the measured load.
    options = msgspec.structs.replace(found.problem.options, shape=shape)
    return replace(found, problem=replace(found.problem, options=options), backtest=fit.backtest)


def _predict_held_out(
    problem: Problem,
    fit: Fit,
    names: Sequence[str],
    rows: _Rows,
    posterior: Posterior,
    unit_ms: float,
) -> Floats:
    """How each block's time changes if the assets are priced without the stretch that it is in."""
    starts, stretch = assign_stretches(fit, len(rows.target) - 1)
    stretch = np.append(stretch, -1)
    resid, noise = rows.target - rows.design @ posterior.state.linear, posterior.state.noise
    shifts = np.zeros((len(starts), len(names)))
    for number in range(len(starts)):
        whitened = posterior.whiten(rows.design[own := stretch == number])
        shifts[number] = -posterior.covary(_leave_out(whitened, resid[own], noise)[None])[:, 0]
    lengths = np.diff(starts, append=len(fit.problem.block))
    taken = (shifts @ rows.takeover.T).repeat(lengths, axis=0)
    shift_ms = -np.einsum("ij,ij->i", fit.problem.design, taken)
    for name, shift in zip(names, shifts.T * unit_ms, strict=True):
        shift_ms += problem.pool.blocks.counts[name][fit.problem.block] * shift.repeat(lengths)
    return shift_ms


def _leave_out(whitened: Floats, resid: Floats, noise: float) -> Floats:
    """Qᵀ (noise · I - Q·Qᵀ)⁻¹ e, by whichever of its two forms has the smaller matrix."""
    noise *= 1 + 1e-9
    if len(whitened) < whitened.shape[1]:
        left = noise * np.eye(len(whitened)) - whitened @ whitened.T
        return np.asarray(whitened.T @ np.linalg.solve(left, resid))
    left = noise * np.eye(whitened.shape[1]) - whitened.T @ whitened
    return np.asarray(np.linalg.solve(left, whitened.T @ resid))
