"""Writes a fit in which all assets are one count as results with a cost for each."""

import numpy as np
from msgspec.structs import replace

from framecost.fitting.assets.estimation import FittedAssets
from framecost.fitting.assets.folding import (
    ALL_ASSETS,
    DISTINCT_ASSETS,
    FOLDED,
    Weights,
    measure_presence,
)
from framecost.fitting.assets.pricing import describe_pricing
from framecost.fitting.assets.systems import share_out
from framecost.fitting.pool import Pool
from framecost.model.periodic import Periodic
from framecost.model.records import Channel, Cost
from framecost.model.results import Results, shorten
from framecost.model.terms.assets import AssetLoad, FirstCopy
from framecost.model.terms.base import Term
from framecost.model.terms.standard import Count
from framecost.model.traits import widen_interval
from framecost.regression import Z95, Floats

_AS_GOOD_AS_FREE = 0.03
"""An interval that reaches below this share of what the traits predict starts at zero."""


def unfold_channel(name: str, channel: Channel, fitted: FittedAssets, pool: Pool) -> Channel:
    """The channel with each asset's cost in place of that of them all, and its traits' fit."""
    assert pool.assets is not None
    folded, weights = channel.results, fitted.weights.copies
    pricing = describe_pricing(fitted, pool.assets, folded)
    shrinkage = fitted.posterior.shrinkage
    ms = fitted.costs_ms
    ends = [fitted.unit_ms * shrinkage.quantile(share) for share in (0.025, 0.975)]
    results = _unfold_with_errors(folded, fitted, pool, (ends[1] - ends[0]) / (2 * Z95))
    ends[0] = ends[0] * (ends[0] > _AS_GOOD_AS_FREE * fitted.unit_ms * fitted.posterior.expected)
    level_sd = float(np.hypot(pricing.level_sd, folded.run_sd))
    typical = {name: kind.typical for name, kind in pool.kinds.items()}
    work = ms * np.array([typical[name] for name in weights])
    if fitted.weights.presence:
        work = results.contribution(typical, [[name] for name in weights]).values
    shares = work / results.contrast(typical).values[0]
    figures = shorten(np.column_stack([widen_interval(ms, ends[0], ends[1], level_sd), shares]))
    costs = dict(channel.costs)
    for kind, cost, (low, high, share) in zip(weights, ms.tolist(), figures, strict=True):
        costs[kind] = Cost(cost, low, high, share, "linear")
    others = [name for name in folded.counted if name not in FOLDED and costs[name].law]
    for kind, wide in zip(
        others, results.marginal(typical, others).band().estimates(), strict=True
    ):
        costs[kind] = replace(costs[kind], low=wide.low, high=wide.high)
    unit_ms = float(ms.sum() / sum(weights.values()))
    return replace(
        channel,
        results=results,
        costs={name: costs[name] for name in pool.kinds},
        joint=[joint for joint in channel.joint if not joint.mix.keys() & FOLDED],
        spawn={name: cost for name, cost in channel.spawn.items() if name not in FOLDED},
        systems=share_out(channel.systems, name, weights, unit_ms, pool),
        pricing=pricing,
    )


def unfold_periodic(work: Periodic, weights: Weights, pool: Pool) -> Periodic:
    """Periodic work that grows with the assets is shared out by their steady costs."""
    costs = {kind: cost for kind, cost in work.costs.items() if kind not in FOLDED}
    return replace(work, costs=costs, results=_unfold(work.results, weights, pool))


def _unfold(results: Results, weights: Weights, pool: Pool) -> Results:
    """The same with terms for each asset, whose coefficients are its weights times the sums'.

    Those for the assets' copies come last.
    """
    placed = dict(zip((term.key for term in results.terms), results.places, strict=True))
    terms = [term for term in results.terms if term.key not in FOLDED]
    rows = [(at, 1.0) for term in terms for at in placed[term.key]]
    if DISTINCT_ASSETS in placed:
        terms += [_describe_presence(pool, name) for name in weights.presence]
        rows += [(placed[DISTINCT_ASSETS][0], weight) for weight in weights.presence.values()]
    if ALL_ASSETS in placed:
        at, copies = placed[ALL_ASSETS][0], weights.copies
        short = dict(zip(copies, shorten(np.array([*copies.values()])), strict=True))
        terms += [AssetLoad(short, results.counted[ALL_ASSETS], results.coefs[at])]
        terms += [Count(name, measured=pool.ranges[name]) for name in copies]
        rows += [(at, weight) for weight in copies.values()]
    solution, (source, scale) = results.solution, map(np.array, zip(*rows, strict=True))
    return replace(
        results,
        terms=terms,
        coefs=(solution.coefs[source] * scale).tolist(),
        cov_factor=shorten(solution.cov_factor[source] * scale[:, None]),
        null_space=(solution.null_space[source].T * scale).tolist(),
    )


def _describe_presence(pool: Pool, name: str) -> Term:
    kind = pool.kinds[name]
    share = pool.mean(measure_presence(pool, name))
    return FirstCopy(name, (kind.typical, share), max(kind.censored_below, 1))


def _unfold_with_errors(
    folded: Results, fitted: FittedAssets, pool: Pool, errors: Floats
) -> Results:
    """With the doubt about the split between the assets, whose standard errors are given.

    Its full covariance would be too large to store. What it shares with the other terms is kept,
    and the rest is taken as independent, which errs wide for assets that came together.
    """
    whitened = fitted.posterior.whiten(fitted.takeover[: len(folded.coefs)])
    directions = np.linalg.qr(whitened.T)[0].T
    wider = np.hstack([folded.solution.cov_factor, -whitened @ directions.T])
    results = _unfold(replace(folded, cov_factor=wider.tolist()), fitted.weights, pool)
    factor = results.solution.cov_factor.copy()
    shared = fitted.unit_ms * fitted.posterior.covary(directions)
    factor[-len(shared) :, -len(directions) :] += shared
    rest = np.sqrt(np.maximum(errors**2 - (shared**2).sum(axis=1), 0))
    own_sd = np.pad(rest, (len(factor) - len(rest), 0))
    return replace(results, cov_factor=shorten(factor), own_sd=shorten(own_sd))
