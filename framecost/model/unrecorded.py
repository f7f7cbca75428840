"""Adds assets that were never recorded to a model, at what their traits say they cost."""

from collections.abc import Mapping
from typing import TypeVar

import numpy as np
from msgspec.structs import replace

from framecost.model.memory import Size
from framecost.model.mixes import Kind
from framecost.model.records import Channel, Cost, ModelRecord
from framecost.model.results import Results, shorten
from framecost.model.terms.assets import FirstCopy
from framecost.model.terms.base import Term
from framecost.model.terms.standard import Count
from framecost.model.traits import Asset, Features, widen_interval
from framecost.regression import Z95, Floats
from framecost.regression.least_squares import Solution

_SHARED_ERRORS = 4
"""The directions in which the new costs may be wrong together. The rest count as their own."""
_Model = TypeVar("_Model", bound=ModelRecord)


def add_unrecorded(model: _Model, new: Mapping[str, Asset]) -> _Model:
    """The model with these kinds too, at a typical count of 0, or at a new cost if it had them.

    One that lacks a trait is left as it was.
    """
    if not (model.assets and (features := model.assets.features)):
        return model
    if not (new := {name: row for name, row in new.items() if not features.list_blanks(row)}):
        return model
    absent = dict.fromkeys(new.keys() - model.counts.keys(), 0.0)
    channels = {name: _extend_channel(c, features, new) for name, c in model.channels.items()}
    if model.frame.method == "slowest thread":
        slowest = next(n for n in model.threads if model.channels[n].costs == model.frame.costs)
        channels[model.time] = replace(channels[model.time], costs=channels[slowest].costs)
    memory = {
        name: replace(
            each,
            costs=each.costs | dict.fromkeys(sorted(absent), Size()),
            results=_hold(each.results, absent),
            peak_results=each.peak_results and _hold(each.peak_results, absent),
        )
        for name, each in model.memory.items()
    }
    return replace(
        model,
        counts=model.counts
        | {n: Kind(0.0, 0.0, 0.0, 0.0, []) for n in new if n not in model.counts},
        channels=channels,
        memory=memory,
        assets=replace(model.assets, catalogue={**model.assets.catalogue, **new}),
    )


def _hold(results: Results, counts: dict[str, float]) -> Results:
    return replace(results, constants=counts | results.constants)


def price_by_traits(
    channel: Channel, features: Features, assets: list[Asset]
) -> tuple[list[Cost], Floats, Floats]:
    """Each cost, with a factor of the errors in ms that they share, and its own error in ms."""
    assert channel.pricing is not None
    ms, shared, own = channel.pricing.expect(features, assets)
    errors = np.hypot(np.linalg.norm(shared, axis=1), own)
    ratio, level_sd = np.exp(Z95 * errors.clip(max=10)), channel.pricing.level_sd
    ends = widen_interval(ms, ms / ratio, ms * ratio, np.hypot(level_sd, channel.results.run_sd))
    costs = [
        Cost(cost, low, high, 0.0, "linear")
        for cost, (low, high) in zip(ms.tolist(), shorten(ends), strict=True)
    ]
    shared = shared @ np.linalg.svd(shared, full_matrices=False)[2][:_SHARED_ERRORS].T
    own = np.sqrt(errors**2 - (shared**2).sum(axis=1))
    shared = np.column_stack([shared, np.full(len(ms), level_sd)])
    return costs, shared * ms[:, None], own * ms


def _extend_channel(channel: Channel, features: Features, new: Mapping[str, Asset]) -> Channel:
    if not (channel.pricing and (load := channel.results.load)):
        results = _hold(channel.results, dict.fromkeys(new, 0.0))
        return replace(channel, costs=channel.costs | dict.fromkeys(new, Cost()), results=results)
    costs, shared, own = price_by_traits(channel, features, list(new.values()))
    ms = np.array([cost.ms for cost in costs], float)
    weights = dict(zip(new, shorten(ms / load.ms), strict=True))
    terms: list[Term] = [Count(name) for name in new]
    added = Solution(ms, shared, np.zeros((len(ms), 0)), own)
    results = _replace_terms(channel.results, terms, added, weights)
    if channel.pricing.presence:
        # It is taken to be as sure as the cost of a copy.
        ratios = channel.pricing.expect_presence(features, list(new.values())) / ms
        results = _replace_terms(results, [FirstCopy(name) for name in new], _scale(added, ratios))
    periodic = [
        replace(work, results=_replace_terms(work.results, terms, _scale(added, ratio), weights))
        if (ratio := work.results.load and work.results.load.ms / load.ms)
        else work
        for work in channel.periodic
    ]
    costs_of = channel.costs | dict(zip(new, costs, strict=True))
    return replace(channel, costs=costs_of, results=results, periodic=periodic)


def _scale(solution: Solution, by: Floats | float) -> Solution:
    assert solution.own_sd is not None
    factor = (solution.cov_factor.T * by).T
    return Solution(solution.coefs * by, factor, solution.null_space, solution.own_sd * np.abs(by))


def _replace_terms(
    results: Results, terms: list[Term], added: Solution, weights: Mapping[str, float] = {}
) -> Results:
    """With these terms in place of any like them, and with their weights in the assets' load."""
    assert results.load and added.own_sd is not None
    old, like = results.solution, {(type(term), term.kinds) for term in terms}
    placed = zip(results.terms, results.places, strict=True)
    others = [(term, place) for term, place in placed if (type(term), term.kinds) not in like]
    kept = [at for _, place in others for at in place]
    factor = np.pad(old.cov_factor[kept], [(0, size) for size in added.cov_factor.shape])
    factor[len(kept) :, old.cov_factor.shape[1] :] = added.cov_factor
    load = replace(results.load, weights={**results.load.weights, **weights})
    own_sd = np.zeros(len(kept)) if old.own_sd is None else old.own_sd[kept]
    return replace(
        results,
        terms=[*(load if term is results.load else term for term, _ in others), *terms],
        coefs=np.append(old.coefs[kept], added.coefs).tolist(),
        cov_factor=shorten(factor),
        own_sd=shorten(np.append(own_sd, added.own_sd)),
        null_space=np.pad(old.null_space[kept], ((0, len(terms)), (0, 0))).T.tolist(),
        constants={kind: n for kind, n in results.constants.items() if kind not in weights},
    )
