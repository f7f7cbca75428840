"""Compares the steady costs of one channel."""

from collections.abc import Iterator, Sequence
from statistics import fmean

import msgspec
import numpy as np
from msgspec.structs import replace

from framecost.errors import listed
from framecost.findings import Finding
from framecost.gate.estimates import LoadEstimate
from framecost.gate.noise import RunNoise, usual_ms
from framecost.gate.reference import Reference
from framecost.gate.results import ChangeSplit, ChannelChange, Difference, Status
from framecost.gate.shifts import Shifts, select_shifts
from framecost.model.effects import Estimate
from framecost.names import OVERHEAD
from framecost.regression import Z95, Floats
from framecost.units import duration, time_name

_UNUSUAL_LEVEL = 0.7
"""Extra common-mode noise when one cost is judged, as a multiple of the total's standard
error, so that an unusually slow run is blamed on no kind."""
_OWN_Z = 1.0
"""Standard errors by which a cost must rise in its own right, not only against the others."""
FEW_PERCENT = 0.03
_SUSPECT_Z = 2.0


class Thresholds(msgspec.Struct, frozen=True):
    """What a rise must clear to count."""

    cost_z: float
    total_z: float
    min_effect_ms: float
    """A smaller change never counts, however clear."""
    unpriced_rise: float
    """The share by which counts whose cost is unknown rose, and may have raised the overhead."""
    channels: int
    """How many share the chance of a false alarm."""


class Pair(msgspec.Struct, frozen=True):
    """Both builds' times at the reference load: each group of kinds, and last the overhead."""

    base: Floats
    new: Floats
    base_covariance: Floats
    new_covariance: Floats
    played_ms: tuple[float, float]
    drift: float
    """The standard error that the drift within the runs gives the total's change, as a share."""

    @property
    def covariance(self) -> Floats:
        """Of the change."""
        return self.base_covariance + self.new_covariance

    @property
    def known(self) -> bool:
        """Whether both totals are above zero, and their change is known to within a half."""
        return min(self.base.sum(), self.new.sum()) > 0 and self.noise < 0.5

    @property
    def noise(self) -> float:
        """The standard error of the total's change, as a share."""
        return float(2 * np.sqrt(self.covariance.sum()) / (self.base + self.new).sum())


def pair_up(base: Sequence[LoadEstimate], new: Sequence[LoadEstimate], noise: RunNoise) -> Pair:
    """Each side's estimates as one."""
    usual = (
        usual_ms([*base, *new]) if len(base) == len(new) else (usual_ms(base) + usual_ms(new)) / 2
    )
    (before, before_covariance), (after, after_covariance) = (
        noise.combine(side, usual) for side in (base, new)
    )
    played = [fmean(each.played_ms for each in side) for side in (base, new)]
    drift = sum(
        fmean(r.drift**2 for r in side) / sum(len(r.levels) for r in side) for side in (base, new)
    )
    return Pair(
        before, after, before_covariance, after_covariance, (played[0], played[1]), drift**0.5
    )


def test_costs(
    name: str, pair: Pair, reference: Reference, thresholds: Thresholds
) -> tuple[ChannelChange, list[Finding]]:
    """Which of a channel's costs rose or fell.

    A cost changed if it moved against the others (`select_shifts`) and in its own right, by at
    least the minimum effect. If the total rose by clearly more than those explain, more are named.
    """
    change, usual = pair.new - pair.base, (pair.new + pair.base) / 2
    covariance = pair.covariance
    errors, total_error = np.sqrt(covariance.diagonal()), float(np.sqrt(covariance.sum()))
    covariance[-1, -1] += (thresholds.unpriced_rise * pair.base[-1]) ** 2
    covariance += (_UNUSUAL_LEVEL * pair.noise) ** 2 * np.outer(usual, usual)
    shifts = select_shifts(change, covariance, usual, thresholds.cost_z)
    explained = thresholds.unpriced_rise * max(pair.base[-1], 0)
    statuses: list[Status] = ["same"] * len(change)
    peaks = [reference.peaks.get(g[0]) if len(g) == 1 else None for g in [*reference.groups, ()]]
    for at, ms in shifts.ms.items():
        weight = peak / reference.counts[reference.groups[at][0]] if (peak := peaks[at]) else 1
        way = np.sign(ms)
        alone = at < len(change) - 1 or way * (change.sum() - explained) > max(
            _OWN_Z * total_error, thresholds.min_effect_ms
        )
        own = way * change[at]
        matters = weight * min(own, abs(ms)) >= thresholds.min_effect_ms
        if alone and own > _OWN_Z * errors[at] and matters:
            statuses[at] = "rose" if ms > 0 else "fell"
    rise = change.sum() - explained
    least = max(thresholds.total_z * total_error, thresholds.min_effect_ms)
    named = sum(change[at] for at, status in enumerate(statuses) if status == "rose")
    if pair.known and rise - named > least:
        for at in _attribute_total(change, errors, shifts, thresholds, statuses):
            statuses[at] = "rose"
    elif len(change) == 1 and change[0] < -least:
        statuses[0] = "fell"
    total: Status = "rose" if rise > least else "fell" if change.sum() < -least else "same"
    names = [*(" + ".join(group) for group in reference.groups), OVERHEAD]
    frame_ms = max(pair.played_ms)
    costs = [
        _difference(names[at], statuses[at], pair, np.eye(len(change))[at], frame_ms, group, count)
        for at, group in enumerate([*reference.groups, ()])
        for count in [reference.counts[group[0]] if len(group) == 1 else None]
    ]
    costs = [replace(cost, peak=peak) for cost, peak in zip(costs, peaks, strict=True)]
    thread = ChannelChange(
        total=_difference(name, total, pair, np.ones(len(change)), frame_ms),
        costs=costs,
        split=_split(pair, costs),
        noise_percent=100 * pair.noise if pair.known else None,
    )
    return thread, list(_diagnose(name, costs, pair, shifts, thresholds))


def _diagnose(
    channel: str, costs: list[Difference], pair: Pair, shifts: Shifts, thresholds: Thresholds
) -> Iterator[Finding]:
    for at, alternatives in shifts.alternatives.items():
        if alternatives and costs[at].status == "rose":
            others = [costs[other].name for other in alternatives]
            message = (
                f"A rise in {listed(others)} would explain the change about as well as that in "
                f"{costs[at].name}. `framecost plan` lists counts that tell them apart."
            )
            yield Finding("ambiguous", message, (costs[at].name, *others), channel)
    suspect = costs[int(shifts.single_z.argmax())]
    suspicious = shifts.single_z.max() > max(_SUSPECT_Z, shifts.common_z) and suspect.kinds
    if (
        suspicious
        and suspect.status == "same"
        and (suspect.change.ms or 0) > thresholds.min_effect_ms
    ):
        message = (
            f"{suspect.name} may have got dearer in {time_name(channel)}, by "
            f"{duration(suspect.change.ms)} at the reference load, but chance does as much now and "
            "then. More runs would tell."
        )
        yield Finding("suspect", message, suspect.kinds, channel)
    elif pair.known and _all_rose(pair, shifts):
        message = (
            f"Everything in {time_name(channel)} rose by about "
            f"{pair.new.sum() / pair.base.sum() - 1:.0%}, which is what a slower machine looks "
            "like. Run the base build on it again to find out."
        )
        yield Finding("machine", message, channel=channel)


def _all_rose(pair: Pair, shifts: Shifts) -> bool:
    """Whether the costs kept their proportions while the total rose."""
    rose = pair.new.sum() > (1 + FEW_PERCENT) * pair.base.sum()
    alike = (shifts.single_z**2).max() < shifts.common_z**2 + 4
    return bool(rose and alike and not shifts.ms and len(pair.base) > 1)


def _attribute_total(
    change: Floats, errors: Floats, shifts: Shifts, thresholds: Thresholds, statuses: list[Status]
) -> list[int]:
    """The costs to name when the total clearly rose, beyond what is named already."""
    best = int(shifts.single_z.argmax())
    if shifts.single_z[best] > max(shifts.common_z, 2) and change[best] >= thresholds.min_effect_ms:
        return [best]
    open_ = np.array([status != "rose" for status in statuses])
    risen = open_ & (change >= thresholds.min_effect_ms) & (change > _OWN_Z * errors / 2)
    # A rise that no kind can be blamed for belongs to the frame as a whole.
    return np.flatnonzero(risen).tolist() or [len(change) - 1]


def _difference(
    name: str,
    status: Status,
    pair: Pair,
    row: Floats,
    frame_ms: float,
    kinds: tuple[str, ...] = (),
    count: float | None = None,
) -> Difference:
    errors = [np.sqrt(row @ side @ row) for side in (pair.base_covariance, pair.new_covariance)]
    base, new = (
        float(row @ ms) if error < 2 * frame_ms else None
        for ms, error in zip((pair.base, pair.new), errors, strict=True)
    )
    if base is None or new is None:
        status = "rose" if status == "rose" else "unknown"
        return Difference(name, status, base, new, Estimate(), None, kinds, count)
    half = Z95 * float(np.hypot(*errors))
    percent = 100 * (new / base - 1) if base > 2 * errors[0] else None
    change = Estimate(new - base, new - base - half, new - base + half)
    return Difference(name, status, base, new, change, percent, kinds, count)


def _split(pair: Pair, costs: list[Difference]) -> ChangeSplit | None:
    if not pair.known:
        return None
    total = float((pair.new - pair.base).sum())
    dearer = sum((cost.change.ms or 0.0 for cost in costs[:-1]), 0.0)
    before, after = pair.played_ms
    return ChangeSplit(before, after - before - total, dearer, total - dearer, after)
