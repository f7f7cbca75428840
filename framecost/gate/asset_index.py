"""Shows pooled assets to the gate as one kind, whose cost is a price index of them all.

    count = Σ usual_cost(asset) × typical_count(asset) / the average usual cost
    cost  = the time that the run's assets took / count

This is a Paasche index: plays that met other assets, or more of the dear ones, cost the same. The
usual costs come from all the models that are set side by side. Each asset's own measurement is
kept beside the folded model, for `asset_tests`.
"""

from collections.abc import Mapping, Sequence
from typing import TypeVar

import msgspec
import numpy as np
from msgspec.structs import asdict, replace

from framecost.gate.reference import Side
from framecost.model.cost_model import CostModel
from framecost.model.merged_kinds import merge_kinds
from framecost.model.mixes import Kind
from framecost.model.records import Channel, Cost
from framecost.model.results import Results
from framecost.names import fold
from framecost.regression import Z95, Floats

ALL_ASSETS = "pooled assets"
_SPREADS_IN_RANGE = 5
"""A model keeps the range of its assets' load, which spans about so many standard deviations."""
_POLISHES = 3
_Value = TypeVar("_Value")


class AssetCosts(msgspec.Struct, frozen=True):
    """One channel of one model, over its `level`. NaN for an asset that it did not measure."""

    pooled: Floats
    measured: Floats
    """By each asset's own data alone."""
    errors: Floats
    level: float
    """The median asset's cost over its usual one: how slow this run was."""
    speed_sd: float
    """The share by which the machine's speed varied within it."""


class FoldedModel(CostModel, frozen=True, kw_only=True):
    """A model with `ALL_ASSETS` in place of its assets. Arrays follow `asset_names`."""

    whole: CostModel
    asset_names: list[str]
    asset_counts: Floats
    asset_peaks: Floats
    asset_costs: dict[str, AssetCosts]


def unfolded(model: CostModel) -> CostModel:
    """The model as it was fitted."""
    return model.whole if isinstance(model, FoldedModel) else model


def fold_assets(*sides: Side) -> Sequence[Side]:
    """The sides with the assets that any model pooled folded in all, unless they are already."""
    models = list({id(model): model for side in sides for model in side}.values())
    pooled = {fold(name): name for m in models if m.assets for name in m.assets.catalogue}
    if not pooled:
        return sides
    owns = [_match_names(model, pooled) for model in models]
    counts, peaks = np.stack(list(map(_read_counts, models, owns)), 1)
    loads: list[dict[str, float]] = [{} for _ in models]
    costs: list[dict[str, AssetCosts]] = [{} for _ in models]
    having: dict[str, list[tuple[int, str]]] = {}
    for at, model in enumerate(models):
        for name in model.channels:
            having.setdefault("" if name == model.time else fold(name), []).append((at, name))
    for places in having.values():
        read = np.array([_read_costs(models[at], name, owns[at]) for at, name in places])
        played = counts[[at for at, _ in places]]
        # The noisy costs of a model that was not pooled say little of what is usual.
        trusted = np.array([[bool(models[at].assets)] for at, _ in places])
        usual = _divide_out_levels(np.where(trusted, read[:, 0], np.nan))[0]
        load = played @ usual
        load *= played.sum() / (load.sum() or 1)
        levels = _divide_out_levels(read[:, 1])[1]
        for row, (at, name) in enumerate(places):
            loads[at][name] = float(load[row])
            pooled_ms, measured, errors = read[row, 1:] / levels[row]
            speed_sd = float(np.std(models[at].channels[name].results.runs.profiles))
            costs[at][name] = AssetCosts(pooled_ms, measured, errors, float(levels[row]), speed_sd)
    folded = {
        id(model): FoldedModel(
            **asdict(_fold_model(model, set(owns[at]), loads[at])),
            whole=model,
            asset_names=list(pooled.values()),
            asset_counts=counts[at],
            asset_peaks=peaks[at],
            asset_costs=costs[at],
        )
        for at, model in enumerate(models)
    }
    return [[folded[id(model)] for model in side] for side in sides]


def _match_names(model: CostModel, folded_names: Mapping[str, str]) -> list[str]:
    """Each asset's name in this model, or '' where it has none."""
    own = {fold(alias): name for name, kind in model.counts.items() for alias in kind.aliases}
    own |= {fold(name): name for name in model.counts}
    return [own.get(name, "") for name in folded_names]


def _read_counts(model: CostModel, assets: list[str]) -> Floats:
    """2 × assets: the typical count, and the peak."""
    kinds = map(model.counts.get, assets)
    return np.array([(kind.typical, kind.max) if kind else (0.0, 0.0) for kind in kinds]).T


def _read_costs(model: CostModel, name: str, assets: list[str]) -> Floats:
    """4 × assets: the mean cost of a copy; one more; and that without pooling, with its error."""
    channel = model.channels[name]
    pricing, load = channel.pricing, channel.results.load
    alone = {}
    if pricing and load:
        own = zip(pricing.measured, pricing.measured_sd, strict=True)
        alone = dict(zip(load.weights, own, strict=False))
    table = np.full((len(assets), 4), np.nan)
    for at, asset in enumerate(assets):
        cost = channel.costs.get(asset)
        if cost and cost.ms is not None and cost.high and model.counts[asset].typical > 0:
            each = (cost.share or 0) * channel.observed.steady_ms / model.counts[asset].typical
            table[at] = each, cost.ms, *alone.get(asset, (cost.ms, (cost.high - cost.ms) / Z95))
    return table.T


def _divide_out_levels(costs: Floats) -> tuple[Floats, Floats]:
    """Each asset's usual cost and each model's level, by median polish of models × assets.

    An asset that no model has a cost for gets the median one.
    """
    logs, levels = np.log(np.where(costs > 0, costs, np.nan)), np.zeros(len(costs))
    shared = logs[:, np.isfinite(logs).sum(axis=0) > 1]
    for _ in range(_POLISHES if shared.size else 0):
        usual = median_of_known(shared - levels[:, None])
        levels = np.nan_to_num(median_of_known((shared - usual).T))
    usual = median_of_known(logs - levels[:, None])
    usual[np.isnan(usual)] = np.nan_to_num(median_of_known(usual[:, None]))
    return np.exp(usual), np.exp(levels)


def median_of_known(table: Floats) -> Floats:
    """Each column's median without its NaNs, and NaN where it has nothing else."""
    medians, known = np.full(table.shape[1], np.nan), np.isfinite(table).any(axis=0)
    medians[known] = np.nanmedian(table[:, known], axis=0)
    return medians


def _fold_model(model: CostModel, assets: set[str], loads: dict[str, float]) -> CostModel:
    """`loads` is the count of all assets by each channel's costs. The slowest thread's is kept."""
    slowest = max(model.threads, key=lambda name: model.channels[name].observed.steady_ms)
    folder = _Folder(model.typical, assets, loads[slowest])
    low = high = count = loads[slowest]
    if any(model.counts[name].moves for name in assets if name):
        low, high = count / 2, 1.5 * count
    if load := model.channels[slowest].results.load:
        played = sum(weight * folder.typical[name] for name, weight in load.weights.items())
        low, high = (count * end / played for end in load.count.measured)
    kind = Kind(low, high, count, (high - low) / _SPREADS_IN_RANGE, [])
    return replace(
        model,
        counts=folder.drop(model.counts) | {ALL_ASSETS: kind},
        channels={n: folder.fold_channel(c, loads[n]) for n, c in model.channels.items()},
        parts={n: replace(p, costs_ms=folder.add_up(p.costs_ms)) for n, p in model.parts.items()},
        shares={n: s for n, s in folder.drop(model.shares).items() if s.of not in assets},
        assets=None,
    )


class _Folder(msgspec.Struct, frozen=True):
    """Folds the parts of one model, in which all assets as played come to `count`."""

    typical: dict[str, float]
    assets: set[str]
    count: float

    def drop(self, by_kind: Mapping[str, _Value]) -> dict[str, _Value]:
        return {kind: value for kind, value in by_kind.items() if kind not in self.assets}

    def add_up(self, costs_ms: dict[str, float]) -> dict[str, float]:
        spent = sum(ms * self.typical[kind] for kind, ms in costs_ms.items() if kind in self.assets)
        return self.drop(costs_ms) | ({ALL_ASSETS: spent / self.count} if spent else {})

    def fold_channel(self, channel: Channel, load: float) -> Channel:
        results = self.fold_results(channel.results, load)
        cost = results.marginal(self.typical | {ALL_ASSETS: load}, [ALL_ASSETS]).band().first()
        share = sum(cost.share or 0 for kind, cost in channel.costs.items() if kind in self.assets)
        return replace(
            channel,
            results=results,
            costs=self.drop(channel.costs) | {ALL_ASSETS: Cost(**asdict(cost), share=share)},
            joint=[each for each in channel.joint if self.assets.isdisjoint(each.mix)],
            interactions=[i for i in channel.interactions if self.assets.isdisjoint(i.kinds)],
            systems=[replace(s, costs_ms=self.add_up(s.costs_ms)) for s in channel.systems],
            periodic=[
                replace(w, costs=self.drop(w.costs), results=self.fold_results(w.results, load))
                for w in channel.periodic
            ],
            slow=None,  # They are compared in the whole models.
        )

    def fold_results(self, results: Results, load: float) -> Results:
        return merge_kinds(results, self.assets, self.typical, ALL_ASSETS, load)
