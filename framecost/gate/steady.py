"""Compares the steady costs of one channel."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from framecost.errors import listed
from framecost.findings import Finding
from framecost.gate.noise import Noise, combined, usual_ms
from framecost.gate.readings import Reading
from framecost.gate.reference import Reference
from framecost.gate.results import Difference, Split, Status, Thread
from framecost.gate.shifts import Shifts, shifts_of
from framecost.model.records import Estimate
from framecost.names import OVERHEAD
from framecost.regression import Z95, Floats
from framecost.units import duration

ADDED_NOISE = 0.8
"""A busy machine may add time rather than multiply it: this share of the level's noise."""
_UNUSUAL_LEVEL = 0.7
"""Added to the level's noise when one cost is judged, so that a slow run is blamed on none."""
_AT_ALL = 1.0
"""Standard errors by which a cost must rise in its own right, not only against the others."""
FEW_PERCENT = 0.03
_SUSPECT_Z = 2.0


@dataclass(frozen=True, slots=True)
class Bars:
    """What a rise must clear to count."""

    cost_z: float
    total_z: float
    matter_ms: float
    more: float
    """The share by which counts whose cost is unknown rose, and may have raised the overhead."""
    channels: int
    """How many share the chance of a false alarm."""


@dataclass(frozen=True, slots=True)
class Pair:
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
        """Whether both totals are."""
        return min(self.base.sum(), self.new.sum()) > 0 and self.noise < 0.5

    @property
    def noise(self) -> float:
        """The standard error of the total's change, as a share."""
        return float(2 * np.sqrt(self.covariance.sum()) / (self.base + self.new).sum())


def paired(base: Sequence[Reading], new: Sequence[Reading], noise: Noise) -> Pair:
    """Each side's readings as one."""
    usual = (
        usual_ms([*base, *new]) if len(base) == len(new) else (usual_ms(base) + usual_ms(new)) / 2
    )
    (before, before_covariance), (after, after_covariance) = (
        combined(side, noise, usual) for side in (base, new)
    )
    played = [fmean(reading.played_ms for reading in side) for side in (base, new)]
    drift = sum(
        fmean(r.drift**2 for r in side) / sum(len(r.levels) for r in side) for side in (base, new)
    )
    return Pair(
        before, after, before_covariance, after_covariance, (played[0], played[1]), drift**0.5
    )


def judged(name: str, pair: Pair, reference: Reference, bars: Bars) -> tuple[Thread, list[Finding]]:
    """Which of a channel's costs rose or fell."""
    change, usual = pair.new - pair.base, (pair.new + pair.base) / 2
    covariance = pair.covariance
    errors, total_error = np.sqrt(covariance.diagonal()), float(np.sqrt(covariance.sum()))
    covariance[-1, -1] += (ADDED_NOISE * total_error) ** 2 + (bars.more * pair.base[-1]) ** 2
    covariance += (_UNUSUAL_LEVEL * pair.noise) ** 2 * np.outer(usual, usual)
    shifts = shifts_of(change, covariance, usual, bars.cost_z)
    explained = bars.more * max(pair.base[-1], 0)
    statuses: list[Status] = ["same"] * len(change)
    for at, ms in shifts.ms.items():
        way = np.sign(ms)
        alone = at < len(change) - 1 or way * (change.sum() - explained) > max(
            _AT_ALL * total_error, bars.matter_ms
        )
        own = way * change[at]
        if alone and own > _AT_ALL * errors[at] and min(own, abs(ms)) >= bars.matter_ms:
            statuses[at] = "rose" if ms > 0 else "fell"
    rise = change.sum() - explained
    least = max(bars.total_z * total_error, bars.matter_ms)
    named = sum(change[at] for at, status in enumerate(statuses) if status == "rose")
    if pair.known and rise - named > least:
        for at in _behind_total(change, errors, shifts, bars, statuses):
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
    thread = Thread(
        total=_difference(name, total, pair, np.ones(len(change)), frame_ms),
        costs=costs,
        split=_split(pair, costs),
        noise_percent=100 * pair.noise if pair.known else None,
    )
    return thread, list(_doubts(name, costs, pair, shifts, bars))


def _doubts(
    channel: str, costs: list[Difference], pair: Pair, shifts: Shifts, bars: Bars
) -> Iterator[Finding]:
    for at, rivals in shifts.rivals.items():
        if rivals and costs[at].status == "rose":
            others = [costs[other].name for other in rivals]
            message = (
                f"A rise in {listed(others)} would explain the change about as well as that in "
                f"{costs[at].name}. `framecost plan` lists counts that tell them apart."
            )
            yield Finding("ambiguous", message, (costs[at].name, *others), channel)
    suspect = costs[int(shifts.single_z.argmax())]
    doubt = shifts.single_z.max() > max(_SUSPECT_Z, shifts.common_z) and suspect.kinds
    if doubt and suspect.status == "same" and (suspect.change.ms or 0) > bars.matter_ms:
        message = (
            f"{suspect.name} may have got dearer on {channel}, by {duration(suspect.change.ms)} at "
            "the reference load, but chance does as much now and then. More runs would tell."
        )
        yield Finding("suspect", message, suspect.kinds, channel)
    elif pair.known and _all_rose(pair, shifts):
        message = (
            f"Everything on {channel} rose by about {pair.new.sum() / pair.base.sum() - 1:.0%}, "
            "which is what a slower machine looks like. Run the base build on it again to find out."
        )
        yield Finding("machine", message, channel=channel)


def _all_rose(pair: Pair, shifts: Shifts) -> bool:
    """Whether the costs kept their proportions while the total rose."""
    rose = pair.new.sum() > (1 + FEW_PERCENT) * pair.base.sum()
    alike = (shifts.single_z**2).max() < shifts.common_z**2 + 4
    return bool(rose and alike and not shifts.ms and len(pair.base) > 1)


def _behind_total(
    change: Floats, errors: Floats, shifts: Shifts, bars: Bars, statuses: list[Status]
) -> list[int]:
    """The costs to name when the total clearly rose, beyond what is named already."""
    best = int(shifts.single_z.argmax())
    if shifts.single_z[best] > max(shifts.common_z, 2) and change[best] >= bars.matter_ms:
        return [best]
    open_ = np.array([status != "rose" for status in statuses])
    risen = open_ & (change >= bars.matter_ms) & (change > _AT_ALL * errors / 2)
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


def _split(pair: Pair, costs: list[Difference]) -> Split | None:
    if not pair.known:
        return None
    total = float((pair.new - pair.base).sum())
    dearer = sum((cost.change.ms or 0.0 for cost in costs[:-1]), 0.0)
    before, after = pair.played_ms
    return Split(before, after - before - total, dearer, total - dearer, after)
