"""Estimates each asset's cost on one channel, in turn with the noise and the other terms.

An engine that draws all copies of a mesh at once also pays for each distinct asset in the scene.
That time is fitted as a line in the traits, and is kept if it is clear.
"""

from collections.abc import Callable

import msgspec
import numpy as np
from msgspec.structs import replace

from framecost.fitting.assets import folding
from framecost.fitting.assets.folding import ALL_ASSETS, DISTINCT_ASSETS, FOLDED, Weights
from framecost.fitting.assets.whitening import AssetRows, predict_held_out, whiten_assets
from framecost.fitting.backtest import run_backtest
from framecost.fitting.pool import Pool
from framecost.fitting.problem import Fit, Problem, fit_problem
from framecost.model.traits import Assets
from framecost.regression import Floats
from framecost.regression.pooling import Pooled, Posterior, PriorMean, fit_pooled

_FEWEST_PASSES, _MOST_PASSES = 3, 7
"""Estimates of the noise. They end once the weights no longer cut the residuals by a fifth."""
_SETTLED = 0.8
_ROUNDS = 2
"""Of the pooled fit under each estimate, and one more under the first."""
_MISS_BLOCKS = 10
_MOST_RESCALED = 2.0
"""The last fit may move the level of all costs by this factor. More is noise about zero."""
_PRESENCE_Z = 4.0
_LEAST_PRESENCE = 0.25
"""Of the assets' time. Caches alone made first copies 13% of it in recorded levels."""


class FittedAssets(msgspec.Struct, frozen=True):
    """The assets on one channel. Costs in `posterior` are in multiples of `unit_ms`."""

    posterior: Posterior
    prior: PriorMean
    unit_ms: float
    costs_ms: Floats
    weights: Weights
    takeover: Floats
    """The fit's coefficients × assets: how far each falls if an asset's cost rises by a unit."""
    presence_coefs: Floats
    """The weights of `weights.presence` as a line in the main features, or empty."""


def estimate_assets(
    problem: Problem, assets: Assets, fitter: Callable[[Problem], Fit | None]
) -> tuple[Fit, FittedAssets] | None:
    """The fit by `fitter` with all assets as one count, and each asset's own cost."""
    pool, names = problem.pool, list(assets.catalogue)
    prior = assets.features.build(list(assets.catalogue.values()))
    typical = np.array([pool.kinds[name].typical for name in names])
    presence = _Presence.of(pool, names, prior.features[:, prior.main])
    weights, unit_ms = folding.guess_weights(pool), 0.0
    # The guess for numerous assets is a factor of their prior mean, to a power that is fitted.
    guided = prior.with_factor(np.array(list(weights.copies.values())))
    state = Pooled.start(guided)
    misses, precision, final = [np.inf], 0.0, False
    while not final:
        folded = folding.fold_problem(problem, folding.fold_pool(pool, weights))
        if (fit := fitter(replace(folded, provisional=True))) is None:
            return None
        misses.append(_measure_miss(fit))
        settled = len(misses) > _FEWEST_PASSES and misses[-1] > _SETTLED * misses[-2]
        final = settled or len(misses) > _MOST_PASSES
        if final and (fit := fitter(folded)) is None:
            return None
        most_ms = float(fit.problem.observed.ms.mean() / fit.problem.data[ALL_ASSETS].mean())
        unit_ms = unit_ms or float(np.clip(fit.coefficient(ALL_ASSETS)[0], most_ms / 20, most_ms))
        if fit.is_table:
            # Each asset may have a row of its own, so the fit's scatter says little of the noise.
            before, precision = precision, _measure_precision(fit)
            state = replace(state, noise=state.noise * precision / (before or precision))
        first = len(misses) == 2
        tried = first or bool(weights.presence)
        rows = None  # The largest array of the fit is freed before the next is made.
        rows = whiten_assets(fit, pool, names, unit_ms, presence.columns[:, : None if tried else 0])
        posterior = fit_pooled(
            rows.design, rows.target, guided, state, _ROUNDS + first, robust=not fit.is_table
        )
        state, costs = posterior.state, posterior.reconcile()
        average = float(costs @ typical / typical.sum())
        line = np.zeros(0)
        if tried:
            line = presence.estimate(rows, posterior, unit_ms * float(costs @ typical), final=final)
        copies = dict(zip(names, (costs / average).tolist(), strict=True))
        weights = Weights(copies, presence.weigh(line))
    assert rows and fit
    fit = _refit(fit, folding.fold_pool(pool, weights), unit_ms * average)
    if fit.is_table:
        inflation = max(state.noise * _measure_precision(fit) / precision, 1)
        factor = fit.solution.cov_factor * inflation**0.5
        fit = replace(fit, solution=replace(fit.solution, cov_factor=factor))
    if fit.backtest:
        shift_ms = predict_held_out(fit, pool, names, unit_ms, rows, posterior)
        fit = replace(fit, backtest=run_backtest(fit, shift_ms))
    takeover = _rebase(fit, rows, costs / average / unit_ms, presence)
    unit_ms = fit.coefficient(ALL_ASSETS)[0] / average
    state = replace(state, coefs=state.coefs[:-1])
    posterior = replace(posterior, state=state, coefs_factor=posterior.coefs_factor[:-1])
    return fit, FittedAssets(posterior, prior, unit_ms, unit_ms * costs, weights, takeover, line)


def _measure_miss(fit: Fit) -> float:
    """The mean change of the residual over a few blocks, in which drift plays little part."""
    resid = fit.problem.observed.ms - fit.fitted_ms
    return float(np.abs(resid - np.roll(resid, _MISS_BLOCKS)).mean())


def _measure_precision(fit: Fit) -> float:
    """What a table's fit multiplies the squared error of a row by, on average."""
    return float(np.mean(fit.whiten(np.ones((len(fit.problem.block), 1))) ** 2))


class _Presence(msgspec.Struct, frozen=True):
    """The time that assets take for being in the scene at all."""

    names: list[str]
    features: Floats
    columns: Floats
    """For each block, the sums of the features over the assets that it has."""
    censored: bool
    """Where small counts are logged as 0, the first copies that show seem to cost nothing."""

    @classmethod
    def of(cls, pool: Pool, names: list[str], features: Floats) -> "_Presence":
        columns = np.zeros((features.shape[1], len(pool.capture)))
        for name, row in zip(names, features, strict=True):
            columns += row[:, None] * folding.measure_presence(pool, name)
        censored = any(pool.kinds[name].censored_below for name in names)
        return cls(names, features, columns.T, censored)

    def estimate(
        self, rows: AssetRows, posterior: Posterior, copies_ms: float, *, final: bool
    ) -> Floats:
        """The coefficients of the features, scaled so that the average asset has 1; or none."""
        coefs, factor = (
            each[-self.features.shape[1] :] for each in rows.estimate_others(posterior)
        )
        means = self.columns.mean(axis=0)
        ms, error = float(means @ coefs), float(np.linalg.norm(means @ factor))
        size = abs(ms) if self.censored else ms
        clear = size > max(_PRESENCE_Z * error, _LEAST_PRESENCE * (copies_ms + ms))
        return coefs * means[0] / ms if clear or final else coefs[:0]

    def weigh(self, line: Floats) -> dict[str, float]:
        """Each asset's weight, which is never below zero."""
        weights = (self.features @ line).clip(min=0).tolist() if len(line) else []
        return dict(zip(self.names, weights, strict=False))


def _refit(fit: Fit, pool: Pool, average_ms: float) -> Fit:
    """The same terms on the same rows, with the last weights."""
    problem = folding.fold_problem(fit.problem, pool)
    found = fit_problem(problem, fit)
    ms, error = found.coefficient(ALL_ASSETS)
    if not (1 / _MOST_RESCALED < ms / average_ms < _MOST_RESCALED and np.isfinite(error)):
        pin = problem.options.pin | {ALL_ASSETS: average_ms}
        options = replace(problem.options, pin=pin)
        held = fit_problem(replace(problem, options=options), fit)
        # The level is held above zero, but it is no surer for that.
        factor = found.solution.cov_factor
        found = replace(held, solution=replace(held.solution, cov_factor=factor))
    # Curves are not fitted for the sums, but they bound the time past the measured load.
    shape = {kind: law for kind, law in problem.options.shape.items() if kind not in FOLDED}
    options = replace(found.problem.options, shape=shape)
    return replace(found, problem=replace(found.problem, options=options), backtest=fit.backtest)


def _rebase(fit: Fit, rows: AssetRows, direction: Floats, presence: _Presence) -> Floats:
    """The takeover for the fit's own coefficients.

    A change of all costs along `direction` is in the fit's covariance already, so it is taken out.
    """
    places, width = fit.problem.places, len(fit.solution.coefs)
    takeover = rows.takeover[:width].copy()
    if DISTINCT_ASSETS in places:
        means = presence.columns.mean(axis=0)
        takeover[places[DISTINCT_ASSETS]] = means @ rows.takeover[width:] / means[0]
    along = rows.design @ direction
    level = along @ rows.design / max(float(along @ along), 1e-300)
    takeover -= np.outer(takeover @ direction, level)
    takeover[places[ALL_ASSETS]] = level
    return takeover
