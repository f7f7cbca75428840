"""Compares the products of counts, periodic work, and the slow frames that grow with a count."""

from collections.abc import Iterator
from math import hypot, isfinite, sqrt
from statistics import fmean, median

import numpy as np
from msgspec.structs import replace

from framecost.gate.asset_index import unfolded
from framecost.gate.hitches import judge_change, pool_estimates
from framecost.gate.reference import (
    Reference,
    Side,
    channel_in,
    inverse_runs,
    is_still,
    kind_in,
    name_in,
    scene_in,
)
from framecost.gate.results import Measure
from framecost.gate.shifts import critical_z
from framecost.model.cost_model import CostModel
from framecost.model.effects import Estimate
from framecost.model.periodic import Period
from framecost.model.records import Channel
from framecost.model.work import Work
from framecost.regression import Z95

WORK = "work"
"""How the name of any periodic work begins."""
SLOW_FRAMES = "time in slow frames"
_RUN_SD = 0.06
"""The share by which one such cost differs between runs, beyond its interval."""
_LEAST_RATIO = 1.2
_SLOWER_RATIO, _SLOWER_SHARE = 1.4, 0.2
LEAST_WEIGHT = 0.1
"""Rare work, or a short segment, is weighed as if it were at least this share of the frames."""


def test_terms(
    base: Side, new: Side, channel: str, reference: Reference, alpha: float, min_effect_ms: float
) -> Iterator[Measure]:
    """Each at the reference load. One that a side lacks shows in its costs or its breakdown."""
    last, rows = new[-1], {}
    if (name := channel_in(last, channel)) is None:
        return
    scene = scene_in(last, reference)
    for pair in last.channels[name].interactions:
        pairs = scene[pair.kinds[0]] * scene[pair.kinds[1]]
        sides = [[_pair_cost(m, channel, pair.kinds) for m in side] for side in (base, new)]
        rows[f"cost of {' × '.join(pair.kinds)}"] = sides, pairs
    for work in last.channels[name].periodic:
        period = last.periods[work.period]
        sides = [[_work(m, channel, period, reference) for m in side] for side in (base, new)]
        owners = f" of {' and '.join(causes)}" if (causes := work.list_causes(scene)) else ""
        rows[f"{WORK}{owners} {period.name}"] = sides, max(period.share, LEAST_WEIGHT)
    runs = inverse_runs(base, new)
    for title, (sides, weight) in rows.items():
        before, after = map(pool_estimates, sides)
        if before and after and min(before[0], after[0]) > 0:
            low, high = sorted((before[0], after[0]))
            z = (after[0] - before[0]) / hypot(before[1], after[1], _RUN_SD * sqrt(runs) * low)
            matters = high >= _LEAST_RATIO * low and (high - low) * weight >= min_effect_ms
            status = judge_change(z, critical_z(alpha / len(rows)), matters)
            yield Measure(title, status, before[0], after[0])


def test_slow_frames(
    base: Side, new: Side, channel: str, reference: Reference
) -> Iterator[Measure]:
    """How far periodic work lifts the 95th percentile above the steady frame.

    Work that is gathered on fewer frames leaves every mean as it was. Work that is cut into
    smaller pieces may lift this percentile too, but that is no regression.
    """
    if all(map(is_still, [*base, *new])):
        return  # A flythrough's measured percentiles are compared instead.
    sides = [[(m, channel_in(m, channel)) for m in side] for side in (base, new)]
    before, after = ([m.channels[name] for m, name in side if name] for side in sides)
    if len(before) < len(base) or len(after) < len(new):
        return
    if not all(own.tail for own in [*before, *after]) or not all(own.phases for own in after):
        return
    largest_before, largest_after = (
        max((work.ms or 0 for own in side for work in own.periodic), default=0)
        for side in (before, after)
    )
    if largest_after <= largest_before:
        return
    works = [[Work.at(m, scene_in(m, reference), name) for m, name in side] for side in sides]
    old, now = (fmean(float(w.frame_ms(95)[0] - w.steady.ms[0]) for w in side) for side in works)
    surely = fmean(float(w.frame_ms(95, 1)[0] - w.steady.low[0]) for w in works[1])
    frame_ms = fmean(float(work.steady.ms[0]) for work in works[0])
    if isfinite(old + surely + frame_ms):
        rose = surely > max(_SLOWER_RATIO * old, old + _SLOWER_SHARE * frame_ms)
        yield Measure("p95 above the steady frame", "rose" if rose else "same", old, now)


def test_slow_sorts(
    base: Side, new: Side, channel: str, reference: Reference, alpha: float, min_effect_ms: float
) -> Iterator[Measure]:
    """The time in slow frames that grow with a count, at the counts at which the new run had them.

    A rise that is large but not clear is `unknown`.
    """
    base, new = ([unfolded(m) for m in side if channel_in(m, channel)] for side in (base, new))
    sorts = _channel(new[-1], channel).slow_sorts if base and new else []
    for kinds, scene in {sort.kinds: sort.scene for sort in sorts}.items():
        # More entities alone are no regression, so these are counts that the base had often.
        counts = {kind: min(n, _top_count(base, kind, reference)) for kind, n in scene.items()}
        at = replace(reference, counts=reference.counts | counts)
        sides = [[_slow_time(m, channel, at) for m in side] for side in (base, new)]
        (old, old_error, old_other), (now, error, other) = (np.mean(s, axis=0) for s in sides)
        # A run in which they were not found may have had nearly enough of them to be.
        missed = fmean(not each[0] for each in sides[0])
        old_error = max(old_error, missed * error)
        error = hypot(old_error, error, _RUN_SD * sqrt(inverse_runs(base, new)) * old, 1e-12)
        rise = now - old + min(other - old_other, 0)
        if rise >= max(min_effect_ms, (_SLOWER_RATIO - 1) * old):
            searched = all(_channel(model, channel).slow for model in base)
            clear = searched and rise > critical_z(alpha / len(sorts)) * error
            name = f"{SLOW_FRAMES} with {' and '.join(kinds)}"
            yield Measure(name, "rose" if clear else "unknown", float(old), float(old + rise))


def _top_count(side: Side, name: str, reference: Reference) -> float:
    kinds, rare = [kind_in(model, name) for model in side], name in reference.peaks
    return median(k.max if rare else min(k.max, k.typical + 2 * k.spread) for k in kinds)


def _channel(model: CostModel, channel: str) -> Channel:
    return model.channels[channel_in(model, channel) or channel]


def _slow_time(model: CostModel, channel: str, reference: Reference) -> tuple[float, float, float]:
    """What the sorts add to the mean frame, its standard error, and what other slow frames add."""
    work = Work.at(model, scene_in(model, reference), channel_in(model, channel))
    ms = variance = 0.0
    for (sort, rate, size), (_, most, largest) in zip(*map(work.list_slow, (0, 2)), strict=True):
        # What the steady costs hold of them lifts the level that their size is taken from.
        ms += (rate * size * (1 + (1 - sort.unbilled) * rate / np.maximum(1 - rate, 0.5))).item()
        variance += (((most - rate) * size) ** 2 + (rate * (largest - size)) ** 2).item()
    slow = _channel(model, channel).slow
    return ms, sqrt(variance) / Z95, slow.other_ms if slow else 0.0


def measure_moved_work(base: Side, new: Side, channel: str) -> float:
    """The mean of periodic work that only crossed over from the rare work into the steady costs."""

    def mean_ms(side: Side, *, in_steady: bool) -> float:
        named = [(model, channel_in(model, channel)) for model in side]
        works = [
            (m.periods[w.period], w) for m, name in named if name for w in m.channels[name].periodic
        ]
        return sum((w.ms or 0) * p.share for p, w in works if p.in_steady == in_steady) / len(side)

    gained = mean_ms(new, in_steady=True) - mean_ms(base, in_steady=True)
    return max(min(gained, mean_ms(base, in_steady=False) - mean_ms(new, in_steady=False)), 0)


def _pair_cost(model: CostModel, channel: str, kinds: tuple[str, ...]) -> Estimate:
    own, name = {name_in(model, kind) for kind in kinds}, channel_in(model, channel)
    pairs = model.channels[name].interactions if name else []
    return next((pair for pair in pairs if set(pair.kinds) == own), Estimate())


def _work(model: CostModel, channel: str, period: Period, reference: Reference) -> Estimate:
    name = channel_in(model, channel)
    for work in model.channels[name].periodic if name else []:
        if model.periods[work.period].matches(period.frames, period.interval_ms):
            return work.results.predict(scene_in(model, reference)).first()
    return Estimate()
