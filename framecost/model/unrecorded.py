"""Adds assets to a model that were never recorded, or have changed since, by their traits."""

from collections.abc import Mapping
from typing import TypeVar

import msgspec
import numpy as np
from msgspec.structs import replace

from framecost.model.memory import Size
from framecost.model.mixes import Kind
from framecost.model.records import Channel, Cost, ModelRecord
from framecost.model.results import Results, shorten
from framecost.model.terms.assets import FirstCopy, Skew
from framecost.model.terms.base import Term
from framecost.model.terms.standard import Count
from framecost.model.traits import Asset, widen_interval
from framecost.regression import Z95, Flags, Floats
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
    channels = {name: _extend_channel(model, name, new) for name in model.channels}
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


class _Priced(msgspec.Struct, frozen=True):
    """Some assets' costs in ms, and their 95% intervals for the runs that were fitted."""

    ms: Floats
    low: Floats
    high: Floats
    shared: Floats
    """A factor of the errors in ms that they have in common."""

    def list_costs(self, run_sd: float) -> list[Cost]:
        ends = shorten(widen_interval(self.ms, self.low, self.high, run_sd))
        each = zip(self.ms.tolist(), ends, strict=True)
        return [Cost(ms, low, high, 0.0, "linear") for ms, (low, high) in each]

    def split_errors(self, skewed: Flags) -> tuple[Solution, Floats]:
        """Normal errors, and how much further each interval reaches up, or if negative, down.

        Those of the `skewed` reach only the nearer end, since they could else pass zero.
        """
        down, up = self.ms - self.low, self.high - self.ms
        sd = np.where(skewed, np.minimum(down, up), (down + up) / 2) / Z95
        common = np.linalg.norm(self.shared, axis=1)
        shared = self.shared * (sd / np.maximum(common, sd))[:, None]
        own = np.sqrt((sd**2 - common**2).clip(min=0))
        return Solution(self.ms, shared, np.zeros((len(sd), 0)), own), (up - down) * skewed


def price_by_traits(model: ModelRecord, channel: str, assets: list[Asset]) -> list[Cost]:
    """What each would cost on a channel by its traits and groups alone."""
    return _expect(model, channel, assets).list_costs(model.channels[channel].results.run_sd)


def price_rows(model: ModelRecord, channel: str, rows: Mapping[str, Asset]) -> list[Cost]:
    """The same, but one that was measured with other traits keeps what those did not explain."""
    return _reprice(model, channel, rows).list_costs(model.channels[channel].results.run_sd)


def was_measured(model: ModelRecord, name: str) -> bool:
    """Whether an asset's count changed in the captures."""
    return name in model.counts and model.counts[name].spread > 0


def _expect(model: ModelRecord, channel: str, assets: list[Asset]) -> _Priced:
    pricing = model.channels[channel].pricing
    assert pricing and model.assets
    ms, shared, own = pricing.expect(model.assets.features, assets)
    ratio = np.exp(Z95 * np.hypot(np.linalg.norm(shared, axis=1), own).clip(max=10))
    low, high = widen_interval(ms, ms / ratio, ms * ratio, pricing.level_sd).T
    shared = shared @ np.linalg.svd(shared, full_matrices=False)[2][:_SHARED_ERRORS].T
    shared = np.column_stack([shared, np.full(len(ms), pricing.level_sd)])
    return _Priced(ms, low, high, shared * ms[:, None])


def _reprice(model: ModelRecord, channel: str, rows: Mapping[str, Asset]) -> _Priced:
    """A changed asset costs what was measured, plus the change that its traits predict.

    The interval holds that, the measured cost scaled as the traits' prediction is, and the price
    by traits alone, since the edit may have mended an excess.
    """
    assert model.assets
    new, known = _expect(model, channel, list(rows.values())), model.assets.catalogue
    costs, ends = model.channels[channel].costs, np.array([new.ms, new.low, new.high])
    changed = {at: n for at, n in enumerate(rows) if n in known and was_measured(model, n)}
    if not changed:
        return new
    fill = model.assets.features.fill_blanks
    before = _expect(model, channel, [fill(known[n], rows[n]) for n in changed.values()]).ms
    measured = np.array([[c.ms, c.low, c.high] for c in map(costs.get, changed.values()) if c]).T
    ms, low, high = ends[:, list(changed)]
    scaled = measured * ms / before
    # A cost below its traits' prediction falls in proportion, and so stays above zero.
    kept = np.maximum(measured[0] + ms - before, np.minimum(scaled[0], ms))
    top = kept + np.hypot(measured[2] - measured[0], high - ms)
    ends[:, list(changed)] = (
        kept,
        np.min([low, scaled[1], low * kept / ms], axis=0),
        np.max([high, scaled[2], top], axis=0),
    )
    return _Priced(ends[0], ends[1], ends[2], new.shared)


def _extend_channel(model: ModelRecord, name: str, new: Mapping[str, Asset]) -> Channel:
    channel = model.channels[name]
    if not (model.assets and channel.pricing and (load := channel.results.load)):
        results = _hold(channel.results, dict.fromkeys(new, 0.0))
        return replace(channel, costs=channel.costs | dict.fromkeys(new, Cost()), results=results)
    priced, features = _reprice(model, name, new), model.assets.features
    skewed = [was_measured(model, n) or bool(features.list_outside(row)) for n, row in new.items()]
    ms, (added, skews_ms) = priced.ms, priced.split_errors(np.array(skewed))
    weights = dict(zip(new, shorten(ms / load.ms), strict=True))
    terms: list[Term] = [Count(kind) for kind in new]
    results = _replace_terms(channel.results, terms, added, weights)
    kept = [term for term in results.terms if not (isinstance(term, Skew) and term.kind in new)]
    skews = [Skew(kind, by) for kind, by in zip(new, shorten(skews_ms), strict=True) if by]
    results = replace(results, terms=[*kept, *skews])
    if channel.pricing.presence:
        # It is taken to be as sure as the cost of a copy.
        ratios = channel.pricing.expect_presence(features, list(new.values())) / ms
        results = _replace_terms(results, [FirstCopy(kind) for kind in new], _scale(added, ratios))
    periodic = [
        replace(work, results=_replace_terms(work.results, terms, _scale(added, ratio), weights))
        if (ratio := work.results.load and work.results.load.ms / load.ms)
        else work
        for work in channel.periodic
    ]
    costs_of = channel.costs | dict(zip(new, priced.list_costs(results.run_sd), strict=True))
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
