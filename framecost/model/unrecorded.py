"""Adds assets that were never recorded to a model, at what their traits say they cost."""

from collections.abc import Mapping
from typing import TypeVar

import numpy as np
from msgspec.structs import replace

from framecost.model.memory import Size
from framecost.model.mixes import Kind
from framecost.model.records import Channel, Cost, ModelRecord
from framecost.model.results import Results, shorten
from framecost.model.terms.standard import Count
from framecost.model.traits import Asset, Features
from framecost.regression import Z95, Floats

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
    ratio = np.exp(Z95 * np.hypot(errors, channel.results.run_sd).clip(max=10))
    each = zip(ms.tolist(), shorten(ms / ratio), shorten(ms * ratio), strict=True)
    shared = shared @ np.linalg.svd(shared, full_matrices=False)[2][:_SHARED_ERRORS].T
    own = np.sqrt(errors**2 - (shared**2).sum(axis=1))
    return [Cost(*ends, 0.0, "linear") for ends in each], shared * ms[:, None], own * ms


def _extend_channel(channel: Channel, features: Features, new: Mapping[str, Asset]) -> Channel:
    if not (channel.pricing and (load := channel.results.load)):
        results = _hold(channel.results, dict.fromkeys(new, 0.0))
        return replace(channel, costs=channel.costs | dict.fromkeys(new, Cost()), results=results)
    costs, shared, own = price_by_traits(channel, features, list(new.values()))
    weights = dict(zip(new, ((cost.ms or 0) / load.ms for cost in costs), strict=True))

    def extend(results: Results) -> Results:
        """Periodic work that grows with the assets does so by their weights too."""
        if not results.load:
            return results
        scale, solution = results.load.ms / load.ms, results.solution
        placed = [
            each
            for each in zip(results.terms, results.places, strict=True)
            if each[0].key not in new
        ]
        kept = [at for _, place in placed for at in place]
        factor = np.pad(solution.cov_factor[kept], ((0, len(new)), (0, shared.shape[1])))
        factor[-len(new) :, -shared.shape[1] :] = scale * shared
        own_sd = np.array(results.own_sd or np.zeros(len(results.coefs)))
        wider = replace(results.load, weights=results.load.weights | weights)
        return replace(
            results,
            terms=[*(wider if t is results.load else t for t, _ in placed), *map(Count, new)],
            coefs=[*solution.coefs[kept].tolist(), *(scale * (cost.ms or 0) for cost in costs)],
            cov_factor=shorten(factor),
            own_sd=shorten(np.append(own_sd[kept], abs(scale) * own)),
            null_space=np.pad(solution.null_space[kept], ((0, len(new)), (0, 0))).T.tolist(),
            constants={kind: n for kind, n in results.constants.items() if kind not in new},
        )

    return replace(
        channel,
        costs=channel.costs | dict(zip(new, costs, strict=True)),
        results=extend(channel.results),
        periodic=[replace(work, results=extend(work.results)) for work in channel.periodic],
    )
