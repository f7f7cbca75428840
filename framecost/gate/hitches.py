"""Compares what the steady costs leave out: hitches, spawning and the slow frames."""

from collections.abc import Iterator
from math import copysign, hypot, log, sqrt
from statistics import fmean, variance

import numpy as np
from msgspec.structs import replace

from framecost.frames.reduction import HITCH_SIZES_MS
from framecost.gate.history import HITCH_RATE
from framecost.gate.reference import (
    Reference,
    Side,
    channel_in,
    inverse_runs,
    kind_in,
    measure_growth,
    name_in,
)
from framecost.gate.results import Measure, Status
from framecost.gate.shifts import critical_z
from framecost.gate.steady import Pair
from framecost.model.cost_model import CostModel
from framecost.model.effects import Estimate
from framecost.model.records import Observed
from framecost.regression import Z95
from framecost.units import duration

MOST_DRIFT = 0.05
"""More drift than this is not taken for the machine's."""
_RATE_SD = 0.1
"""The share by which the rate differs between runs, beyond the variance of a Poisson count."""
LEAST_RATIO = 1.4
_LEAST_HITCHES = 1.0
"""The least rise that counts, in hitches per 1,000 frames."""
_LONG_SHARE = 0.25
"""Of the base's hitches, the longest. A long one is `LEAST_RATIO` times as long as the rest."""
_SPAWN_SD = 0.12
"""Of the whole batch's time: allocation depends on what the heap has been through."""
_BATCH = 0.25
"""A usual batch of new entities, in standard deviations of their count."""


def judge_change(z: float, least_z: float, matters: bool) -> Status:
    """A change must be both clear and large enough."""
    return "same" if abs(z) < least_z or not matters else "rose" if z > 0 else "fell"


def test_hitch_rate(base: Side, new: Side, alpha: float) -> Iterator[Measure]:
    """A likelihood-ratio test of two Poisson rates, widened for runs that differ.

    A rise is `unknown` if it rests on a few spells, or on whether pauses count as frames.
    """
    if any(model.frames.hitch_rate is None for model in [*base, *new]):
        return
    whole, played = (
        _test_rate(base, new, [sum(map(count, side)) for side in (base, new)], alpha)
        for count in (lambda model: model.frames.gameplay, _count_played)
    )
    if (whole.status == "rose") != (played.status == "rose") or played.status == "unknown":
        whole = replace(whole, status="unknown")
    yield whole


def _test_rate(base: Side, new: Side, frames: list[int], alpha: float) -> Measure:
    counts = [sum(model.frames.hitches for model in side) for side in (base, new)]
    before, after = (1000 * count / length for count, length in zip(counts, frames, strict=True))
    exposures = [float(length) for length in frames]
    if after > before:
        # One run may take for spawning the frames that the other takes for hitches, and more
        # entities may bring more of them. Neither is a rise, and neither makes a fall.
        level = counts[1] * frames[0] / frames[1]
        counts[0] = max(counts[0], min(_count_slow_frames(base), int(level)))
        exposures[1] *= min(measure_growth(base, new), level / max(counts[0], 1e-9))
    matters = hitches_matter(before, after)
    status = _compare_counts(base, new, counts, exposures, alpha) if matters else "same"
    return Measure(HITCH_RATE, status, before, after, "per 1000 frames")


def test_long_hitches(base: Side, new: Side, alpha: float) -> Iterator[Measure]:
    """The same test for the hitches that are clearly longer than most of the base's.

    It is given only if they rose. Collections and streaming may grow with the entities.
    """
    if not all(model.frames.longer_than for model in [*base, *new]):
        return
    old, now = (np.sum([model.frames.longer_than for model in side], 0) for side in (base, new))
    usual_ms = HITCH_SIZES_MS[np.count_nonzero(old[:-1] > _LONG_SHARE * old[0])]
    frame_ms = fmean(model.frame.observed.median_ms for model in new)
    long_ms = max(LEAST_RATIO * usual_ms, frame_ms) * np.array([1, measure_growth(base, new)])
    at, grown = np.abs(np.log(HITCH_SIZES_MS / long_ms[:, None])).argmin(axis=1)
    counts = [int(old[at]), int(now[grown])]
    frames = [float(sum(model.frames.gameplay for model in side)) for side in (base, new)]
    before, after = (1000 * count / length for count, length in zip(counts, frames, strict=True))
    counts[0] += 1  # The length was chosen so that the base has few.
    if after > before and hitches_matter(before, after):
        name = f"rate of hitches over {duration(HITCH_SIZES_MS[at])}"
        if (status := _compare_counts(base, new, counts, frames, alpha)) != "same":
            yield Measure(name, status, before, after, "per 1000 frames")


def _compare_counts(
    base: Side, new: Side, counts: list[int], exposures: list[float], alpha: float
) -> Status:
    expected = [sum(counts) * exposure / sum(exposures) for exposure in exposures]
    deviance = 2 * sum(n * log(n / e) for n, e in zip(counts, expected, strict=True) if n)
    between = _rate_variance(base) * inverse_runs(base, new)
    information = expected[0] * expected[1] / max(sum(counts), 1)

    def status(overdispersion: float) -> Status:
        z = sqrt(max(deviance, 0) / (overdispersion + between * information))
        return judge_change(copysign(z, counts[1] - expected[1]), critical_z(alpha), True)

    found = status(max(_overdispersion(base), _overdispersion(new)))
    return "unknown" if found == "same" and status(1) == "rose" else found


def _count_played(model: CostModel) -> int:
    """The gameplay frames, less those of pauses and menus, which would thin out the hitches."""
    return model.frames.gameplay - sum(each.frames for each in model.frame.stretches if each.idle)


def _count_slow_frames(side: Side) -> int:
    """The hitches, with the spawn frames that were as slow."""
    causes = (cause for model in side for cause in model.hitches or ())
    return sum(cause.count for cause in causes if cause.change or not cause.periodic)


def hitches_matter(*rates: float) -> bool:
    """Whether two rates in 1,000 frames are far enough apart to act on."""
    return max(rates) >= max(LEAST_RATIO * min(rates), min(rates) + _LEAST_HITCHES)


def _overdispersion(side: Side) -> float:
    """The mean of the runs' quasi-Poisson overdispersions, weighted by their hitches."""
    hitches = [model.frames.hitches for model in side]
    return fmean([m.frames.hitch_overdispersion for m in side], hitches) if any(hitches) else 1.0


def _rate_variance(side: Side) -> float:
    """The squared relative spread of the true rate between runs: as measured, or the usual."""
    runs = [model.frames for model in side if model.frames.gameplay]
    rates = [run.hitches / run.gameplay for run in runs]
    if len(rates) < 3 or not (mean := fmean(rates)):
        return _RATE_SD**2
    poisson = fmean(mean / run.gameplay for run in runs)
    return max((variance(rates) - poisson) / mean**2, _RATE_SD**2)


def test_spawn_costs(
    base: Side, new: Side, channel: str, reference: Reference, alpha: float, min_effect_ms: float
) -> Iterator[Measure]:
    """Each kind's cost to create and to free, and that of a usual batch of all kinds."""
    batch = {
        kind: max(_BATCH * fmean(kind_in(model, kind).spread for model in [*base, *new]), 1)
        for kind in reference.spans
    }
    runs = inverse_runs(base, new)
    for action, title in (("create", "spawn cost"), ("free", "despawn cost")):
        pairs = {
            kind: (before, after)
            for kind in batch
            if (before := _spawn(base, channel, kind, action))
            and (after := _spawn(new, channel, kind, action))
        }
        totals = [sum(batch[kind] * pairs[kind][side][0] for kind in pairs) for side in (0, 1)]
        random_ms = _SPAWN_SD * sqrt(runs) * max(fmean(totals), 0)
        rows = {
            f"{title} of {kind}": (before[0], after[0], hypot(before[1], after[1]), batch[kind])
            for kind, (before, after) in pairs.items()
        }
        if len(rows) > 1:
            error = hypot(*(error * size for _, _, error, size in rows.values()))
            rows[f"{title} of a usual batch"] = (totals[0], totals[1], error, 1)
        for name, (old, now, error, size) in rows.items():
            # Where the batch as a whole is the subject, it takes the whole random effect.
            # An estimate below zero is a misfit, so only the change above zero counts.
            low, high = sorted((max(old, 0), max(now, 0)))
            z = (max(now, 0) - max(old, 0)) / max(hypot(error, random_ms / size), 1e-12)
            matters = high >= LEAST_RATIO * low and (high - low) * size >= min_effect_ms
            yield Measure(
                name, judge_change(z, critical_z(alpha / 2 / len(rows)), matters), old, now
            )


def _spawn(side: Side, channel: str, kind: str, action: str) -> tuple[float, float] | None:
    found = []
    for model in side:
        own, name = name_in(model, kind), channel_in(model, channel)
        if own and name and (cost := model.channels[name].spawn.get(own)):
            found.append(getattr(cost, action))
    return pool_estimates(found)


def pool_estimates(estimates: list[Estimate]) -> tuple[float, float] | None:
    """The mean of those that are known, and its standard error."""
    found = [
        (each.ms, (each.high - each.ms) / Z95)
        for each in estimates
        if each.ms is not None and each.high is not None
    ]
    if not found:
        return None
    spread = fmean(error**2 for _, error in found)
    if len(found) > 2:
        spread = max(spread, variance(ms for ms, _ in found))
    return fmean(ms for ms, _ in found), sqrt(spread / len(found))


def test_p95(
    base: Side, new: Side, channel: str, pair: Pair, alpha: float, min_effect_ms: float
) -> Measure:
    """The 95th percentile of runs whose counts stood still."""
    (before, base_error), (after, new_error) = _p95(base, channel), _p95(new, channel)
    # One slow spell of the machine moves a percentile further than it moves the mean. But a
    # part of the path that got far slower looks like drift too, and must not excuse itself.
    error = hypot(pair.noise, 1.5 * min(pair.drift, MOST_DRIFT), base_error, new_error)
    z = 2 * (after - before) / (after + before) / error
    return Measure(
        "p95",
        judge_change(z, critical_z(alpha), abs(after - before) >= min_effect_ms),
        before,
        after,
    )


def _p95(side: Side, channel: str) -> tuple[float, float]:
    """The side's mean, and its sampling error as a share, which a steep tail makes large."""
    seen: list[Observed] = [
        model.channels[name].observed for model in side if (name := channel_in(model, channel))
    ]
    frames = sum(model.frames.gameplay or model.frames.used for model in side)
    p95 = fmean(each.p95_ms for each in seen)
    # The quantile function's slope, at its worst: the whole rise from the median may lie just
    # above p95, as it does where a twentieth of the frames do extra work.
    steepness = fmean(each.p99_ms - each.median_ms for each in seen) / p95 / 0.04
    return p95, steepness * sqrt(0.05 * 0.95 / frames)
