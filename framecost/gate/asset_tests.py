"""Finds the single assets that moved against the others, among hundreds or thousands.

Each is tested on its own measurement, without pooling and with its run's speed divided out. The
many assets that did not move show how large the errors really are (Efron's empirical null), and
the chance of a false alarm is shared among them all by Bonferroni's rule.
"""

from collections.abc import Iterator

import msgspec
import numpy as np
from msgspec.structs import replace
from numpy.typing import ArrayLike

from framecost.errors import listed
from framecost.findings import Finding
from framecost.gate.asset_index import ALL_ASSETS, FoldedModel, median_of_known
from framecost.gate.changepoints import Segmentation, find_changepoints
from framecost.gate.reference import Side, channel_in
from framecost.gate.results import ChannelChange, Difference, Status
from framecost.gate.shifts import critical_z
from framecost.model.effects import Estimate
from framecost.regression import Z95, Flags, Floats
from framecost.units import duration

_RANDOM_EFFECT_SD = 0.04
"""The share by which an asset's cost differs between plays, which see it from other places."""
_SPEED_SHARE = 0.7
"""Those moments are about two, so their mean speed varies by this share of that of one."""
_LEAST_RATIO = 1.2
_NULL_SHARE = 0.8
"""The empirical null is scaled to hold this share of the assets. The rest may have moved."""
_FIRST_SIGHTINGS = 5
"""An asset that the base lacks is compared with the first so many later nights that had it."""
_SUSPECT_ALPHA = 0.1
_SCREENING_Z = 3.0


class _Runs(msgspec.Struct, frozen=True):
    """Runs × assets, on one channel. `weights` are 1 / variance, and 0 where nothing is known."""

    models: list[FoldedModel]
    places: list[int]
    pooled: Floats
    measured: Floats
    weights: Floats
    level: float

    @classmethod
    def of(cls, side: Side, channel: str) -> "_Runs | None":
        found = [
            (at, model, model.asset_costs[name])
            for at, model in enumerate(side)
            if isinstance(model, FoldedModel) and (name := channel_in(model, channel))
        ]
        if not found:
            return None
        places, models, costs = map(list, zip(*found, strict=True))
        pooled, measured, errors = np.stack([(c.pooled, c.measured, c.errors) for c in costs], 1)
        # A rare asset is measured at whatever speed the machine had in its few moments.
        shares = np.hypot(_RANDOM_EFFECT_SD, [[_SPEED_SHARE * each.speed_sd] for each in costs])
        with np.errstate(divide="ignore"):
            weights = 1 / (errors**2 + (shares * pooled) ** 2)
        pooled, measured, weights = np.nan_to_num([pooled, measured, weights], posinf=0)
        level = float(np.mean([each.level for each in costs]))
        return cls(models, places, pooled, measured, weights, level)

    @property
    def counts(self) -> Floats:
        """Each asset's typical count."""
        return np.mean([model.asset_counts for model in self.models], axis=0)

    @property
    def peaks(self) -> Floats:
        """Each asset's usual peak count, in the runs that had it."""
        peaks = np.array([model.asset_peaks for model in self.models])
        return np.nan_to_num(median_of_known(np.where(peaks > 0, peaks, np.nan)))

    def average(self, weights: Floats) -> Floats:
        """3 × assets: the pooled and the measured cost, and the variance of that. NaN if unseen."""
        total = np.where(weights.any(axis=0), weights.sum(axis=0), np.nan)
        sums = [(weights * costs).sum(axis=0) for costs in (self.pooled, self.measured)]
        return np.array([*sums, np.ones(len(total))]) / total


def _scale_null(z: Floats) -> float:
    """How many times too small the standard errors are, and at least 1."""
    told = np.abs(z[np.isfinite(z)])
    usual = critical_z((1 - _NULL_SHARE) / 2)
    return max(float(np.quantile(told, _NULL_SHARE)) / usual, 1.0) if len(told) else 1.0


def _differ(before: ArrayLike, after: ArrayLike) -> Flags:
    return np.maximum(before, after) >= _LEAST_RATIO * np.minimum(before, after)


def test_assets(
    base: Side, new: Side, nights: Side, channel: str, alpha: float, min_effect_ms: float
) -> tuple[list[Difference], list[Finding]]:
    """Those that clearly moved, with the largest rise first. Each is weighed at its peak count."""
    start = next((at for at, night in enumerate(nights) if night is base[-1]), len(nights))
    later = [night for night in nights[start + 1 :] if all(night is not run for run in new)]
    before, after = _Runs.of([*base, *later], channel), _Runs.of(new, channel)
    if not (before and after):
        return [], []
    in_base, seen = np.less(before.places, len(base))[:, None], before.weights > 0
    stands_in = ~(seen & in_base).any(axis=0) & (seen.cumsum(axis=0) <= _FIRST_SIGHTINGS)
    old, now = before.average(before.weights * (in_base | stands_in)), after.average(after.weights)
    errors = np.sqrt(old[2] + now[2])
    errors *= _scale_null((now[1] - old[1]) / errors)
    z = (now[1] - old[1]) / errors
    tested = max(np.isfinite(z).sum(), 1)
    counts, peaks = (before.counts + after.counts) / 2, (before.peaks + after.peaks) / 2
    rises = (now[0] - old[0]) * after.level * peaks
    large = np.flatnonzero(_differ(old[0], now[0]) & (z * rises > 0))
    moved, suspects, names = [], [], after.models[0].asset_names
    for at in large[np.argsort(-rises[large])]:
        matters = abs(rises[at]) >= min_effect_ms
        if abs(z[at]) > critical_z(alpha / tested):
            status: Status = "same" if not matters else "rose" if z[at] > 0 else "fell"
            each = np.array([old[0, at], now[0, at], errors[at]])
            times = each * counts[at] * [before.level, after.level, after.level]
            moved.append(_describe(names[at], status, times, counts[at], peaks[at]))
        elif matters and z[at] > critical_z(_SUSPECT_ALPHA / tested):
            suspects.append(names[at])
    return moved, list(_diagnose(moved, suspects, channel or new[-1].time))


def _describe(name: str, status: Status, times: Floats, count: float, peak: float) -> Difference:
    """`times` are the base's and the new one at this count, and the error of their change."""
    base_ms, new_ms, error = times.tolist()
    ms = new_ms - base_ms
    change = Estimate(ms, ms - Z95 * error, ms + Z95 * error)
    percent = 100 * ms / base_ms if base_ms > 0 else None
    return Difference(
        name, status, base_ms, new_ms, change, percent, (name,), float(count), peak=float(peak)
    )


def _diagnose(moved: list[Difference], suspects: list[str], channel: str) -> Iterator[Finding]:
    if small := [a.name for a in moved if a.status == "same" and (a.change.ms or 0) > 0]:
        message = (
            f"{listed(small, 5)} clearly got dearer, but by too little of the frame to fail the "
            "build. A lower --min-percent would fail it."
        )
        yield Finding("dearer-asset", message, tuple(small), channel)
    if suspects:
        message = (
            f"{listed(suspects, 5)} may have got dearer, but among so many assets chance does as "
            "much now and then. More runs, or a planned one, would tell."
        )
        yield Finding("suspect", message, tuple(suspects), channel)


def credit_assets(thread: ChannelChange, assets: list[Difference]) -> ChannelChange:
    """The channel with these assets. Where they explain most of a rise, only they are named."""
    named_ms = sum(asset.change.ms or 0 for asset in assets if asset.status == "rose")
    costs = [
        replace(cost, status="same")
        if cost.kinds in ((), (ALL_ASSETS,)) and 0 < (cost.change.ms or 0) < 2 * named_ms
        else cost
        for cost in thread.costs
    ]
    return replace(thread, costs=costs, assets=assets)


def note_new_assets(base: Side, new: Side, min_effect_ms: float) -> Iterator[Finding]:
    """The large ones among the assets that the base never had, and that so have no test."""
    channel = max(new[-1].threads, key=lambda name: new[-1].channels[name].observed.steady_ms)
    channel = "" if channel == new[-1].time else channel
    if (before := _Runs.of(base, channel)) and (after := _Runs.of(new, channel)):
        spent = np.nan_to_num(after.average(after.weights)[0]) * after.level * after.counts
        spent *= before.counts == 0
        if spent.sum() >= min_effect_ms:
            order = np.argsort(-spent)[: np.count_nonzero(spent)]
            names = [after.models[0].asset_names[at] for at in order]
            message = (
                f"The base never had {listed(names, 3)}, which take {duration(spent.sum())} of the "
                "new run's frame. They count as more entities, and as no regression."
            )
            yield Finding("new-assets", message, tuple(names))


class AssetPath(msgspec.Struct, frozen=True):
    """One asset's cost on the nights that had it, at the usual speed, and where it changed."""

    name: str
    count: float
    least_ms: float
    """The least change of its cost that is reported."""
    places: list[int]
    ms: Floats
    errors: Floats
    found: Segmentation

    def matters(self, before: float, after: float) -> bool:
        """Whether a change is large enough."""
        return bool(_differ(before, after)) and abs(after - before) >= self.least_ms


def follow_assets(
    models: Side, channel: str, alpha: float, min_effect_ms: float
) -> Iterator[AssetPath]:
    """The assets whose cost stepped or crept. A CUSUM test first picks out those that may have."""
    if len(models) < 2 or not (runs := _Runs.of(models, channel)):
        return
    weights, sums = runs.weights.cumsum(axis=0), (runs.weights * runs.measured).cumsum(axis=0)
    early, late = weights[:-1], runs.weights[::-1].cumsum(axis=0)[-2::-1]
    with np.errstate(all="ignore"):
        z = ((sums[-1] - sums[:-1]) / late - sums[:-1] / early) / np.sqrt(1 / early + 1 / late)
    z[(early == 0) | (late == 0)] = np.nan
    scale, tested = _scale_null(z), max(np.isfinite(z).any(axis=0).sum(), 1)
    counts, peaks = runs.counts, runs.peaks
    for at in np.flatnonzero((np.abs(z) > _SCREENING_Z * scale).any(axis=0)):
        seen = np.flatnonzero(runs.weights[:, at])
        ms, errors = runs.measured[seen, at], scale * runs.weights[seen, at] ** -0.5
        found = find_changepoints(ms[:, None], errors[:, None, None] ** 2, None, alpha / tested)
        places = [runs.places[night] for night in seen]
        name, least_ms = runs.models[0].asset_names[at], min_effect_ms / peaks[at]
        path = AssetPath(name, float(counts[at]), least_ms, places, ms, errors, found)
        if found.points and path.matters(found.fitted.min(), found.fitted.max()):
            yield path
