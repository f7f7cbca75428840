"""Writes a fit in which all assets are one count as results with a cost for each."""

import numpy as np
from msgspec.structs import replace

from framecost.fitting.assets.estimation import FittedAssets
from framecost.fitting.assets.folding import ALL_ASSETS
from framecost.fitting.assets.pricing import describe_pricing
from framecost.fitting.pool import Pool
from framecost.model.periodic import Periodic
from framecost.model.records import Channel, Cost
from framecost.model.results import Results, shorten
from framecost.model.terms.load import AssetLoad
from framecost.model.terms.standard import Count
from framecost.regression import Z95, Floats


def unfold_results(results: Results, weights: dict[str, float], pool: Pool) -> Results:
    """The same with a term for each asset, whose cost is its weight times that of them all."""
    if ALL_ASSETS not in results.counted:
        return results
    term, solution = results.counted[ALL_ASSETS], results.solution
    at = results.places[results.terms.index(term)][0]
    rows = np.append(np.delete(np.arange(len(results.coefs)), at), np.full(len(weights), at))
    scale = np.append(np.ones(len(results.coefs) - 1), list(weights.values()))
    load = AssetLoad(
        dict(zip(weights, shorten(scale[-len(weights) :]), strict=True)), term, results.coefs[at]
    )
    terms = [Count(name, measured=pool.ranges[name]) for name in weights]
    return replace(
        results,
        terms=[*(other for other in results.terms if other is not term), load, *terms],
        coefs=(solution.coefs[rows] * scale).tolist(),
        cov_factor=(solution.cov_factor[rows] * scale[:, None]).tolist(),
        null_space=(solution.null_space[rows].T * scale).tolist(),
    )


def unfold_channel(channel: Channel, fitted: FittedAssets, pool: Pool) -> Channel:
    """The channel with each asset's cost in place of that of them all, and its traits' fit."""
    assert pool.assets is not None
    folded, weights = channel.results, fitted.weights
    typical = {name: kind.typical for name, kind in pool.kinds.items()}
    level = folded.marginal(dict.fromkeys(folded.counted, 1.0), [ALL_ASSETS])
    level_sd = float(np.hypot(np.linalg.norm(level.cov_factor) / level.values[0], folded.run_sd))
    shrinkage = fitted.posterior.shrinkage
    ms = fitted.unit_ms * shrinkage.values
    ends = [fitted.unit_ms * shrinkage.quantile(share) for share in (0.025, 0.975)]
    results = _add_errors(
        unfold_results(folded, weights, pool), folded, fitted, (ends[1] - ends[0]) / (2 * Z95)
    )
    down, up = (np.hypot(np.log(end / ms), Z95 * level_sd).clip(max=20) for end in ends)
    frame_ms = float(results.contrast(typical).values[0])
    shares = ms * np.array([typical[name] for name in weights]) / frame_ms
    figures = shorten(np.column_stack([ms / np.exp(down), ms * np.exp(up), shares]))
    costs = dict(channel.costs)
    for name, cost, (low, high, share) in zip(weights, ms.tolist(), figures, strict=True):
        costs[name] = Cost(cost, low, high, share, "linear")
    others = [name for name in folded.counted if name != ALL_ASSETS and costs[name].law]
    for name, wider in zip(
        others, results.marginal(typical, others).band().estimates(), strict=True
    ):
        costs[name] = replace(costs[name], low=wider.low, high=wider.high)
    return replace(
        channel,
        results=results,
        costs={name: costs[name] for name in pool.kinds},
        joint=[joint for joint in channel.joint if ALL_ASSETS not in joint.mix],
        spawn={name: cost for name, cost in channel.spawn.items() if name != ALL_ASSETS},
        systems=[replace(s, costs_ms=_share_out(s.costs_ms, weights)) for s in channel.systems],
        pricing=describe_pricing(fitted, pool.assets, level_sd),
    )


def unfold_periodic(work: Periodic, weights: dict[str, float], pool: Pool) -> Periodic:
    """Periodic work that grows with the assets is shared out by their steady costs."""
    costs = {kind: cost for kind, cost in work.costs.items() if kind != ALL_ASSETS}
    return replace(work, costs=costs, results=unfold_results(work.results, weights, pool))


def _share_out(costs_ms: dict[str, float], weights: dict[str, float]) -> dict[str, float]:
    others = {name: ms for name, ms in costs_ms.items() if name != ALL_ASSETS}
    if ALL_ASSETS not in costs_ms:
        return others
    each = shorten(costs_ms[ALL_ASSETS] * np.array(list(weights.values())))
    return others | dict(zip(weights, each, strict=True))


def _add_errors(results: Results, folded: Results, fitted: FittedAssets, errors: Floats) -> Results:
    """Add the doubt about the split between the assets, whose standard errors are given.

    Its full covariance would be too large to store. What it shares with the other terms is kept,
    and the rest is taken as independent, which errs wide for assets that came together.
    """
    posterior, weights = fitted.posterior, np.array(list(fitted.weights.values()))
    at = folded.places[folded.terms.index(folded.counted[ALL_ASSETS])][0]
    whitened = posterior.whiten(fitted.takeover[: len(folded.coefs)])
    directions = np.linalg.qr(whitened.T)[0].T
    taken = -whitened @ directions.T
    own = fitted.unit_ms * posterior.covary(directions)
    extra = np.vstack([np.delete(taken, at, axis=0), own + np.outer(weights, taken[at])])
    rest = np.sqrt(np.maximum(errors**2 - (own**2).sum(axis=1), 0))
    factor = np.hstack([results.solution.cov_factor, extra])
    own_sd = np.pad(rest, (len(factor) - len(rest), 0))
    return replace(results, cov_factor=shorten(factor), own_sd=shorten(own_sd))
