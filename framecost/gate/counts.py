"""Counts that are themselves the regression: far more of a kind, or another share of a total."""

from collections.abc import Iterator
from math import sqrt
from statistics import fmean, variance

from framecost.findings import Finding
from framecost.gate.reference import Reference, Side, kind_in, name_in, scene_in
from framecost.gate.results import PERCENT, Measure
from framecost.model.cost_model import CostModel
from framecost.model.prediction import predict_work
from framecost.model.shares import add_sums, follow_totals, group_parts
from framecost.units import amount, duration

_FEWEST_NIGHTS = 4
_SHARE_Z = 4.0
"""High, since the spread rests on few nights."""
_PRIOR_NIGHTS = 3
_SCENES_IN_A_RUN = 12
"""A run's mean share is taken to be as sure as that of so many independent scenes."""
_LEAST_SHARE_SD = 0.005


def find_excess_counts(
    base: Side, new: Side, reference: Reference, detect_ms: float
) -> Iterator[Finding]:
    """The kinds whose mean count lies above all that the base saw, by enough to slow the frame."""
    for name in reference.counts:
        most = max(kind_in(model, name).max for model in base)
        now = fmean(kind_in(model, name).typical for model in new)
        costs = [ms for side in (new, base) if (ms := _cost_ms(side[-1], name)) is not None]
        if 0 < most < now and costs and (ms := (now - most) * costs[0]) >= detect_ms:
            message = (
                f"The new run has {amount(now)} of {name} on average, and the base never had more "
                f"than {amount(most)}. The excess takes {duration(ms)}. Is something no longer "
                "culled or freed? If it is meant, take this build as the base, or accept it."
            )
            yield Finding("more-entities", message, (name,))


def _cost_ms(model: CostModel, kind: str) -> float | None:
    """The most that one more costs on a deciding thread, with any that only move with it."""
    if (own := name_in(model, kind)) is None:
        return None
    costs = []
    for channel in (model.channels[name] for name in model.threads):
        joint = (each.ms / each.mix[own] for each in channel.joint if each.ms and each.mix.get(own))
        costs.append(channel.costs[own].ms or next(joint, None))
    return max(filter(None, costs), default=None)


def test_shares(
    base: Side, new: Side, reference: Reference, min_effect_ms: float
) -> Iterator[Measure]:
    """For each total, the part whose share left its night-to-night spread at the highest cost."""
    last = new[-1]
    if len(base) < _FEWEST_NIGHTS:
        return
    for total, parts in group_parts(last.shares).items():
        moved = []
        for part in parts:
            before, after = (list(_list_shares(side, last, part)) for side in (base, new))
            if len(before) < _FEWEST_NIGHTS or not after:
                continue
            old, now, dof = fmean(before), fmean(after), len(before) - 1
            prior = max(last.shares[part].spread ** 2 / _SCENES_IN_A_RUN, _LEAST_SHARE_SD**2)
            spread = (_PRIOR_NIGHTS * prior + dof * variance(before)) / (_PRIOR_NIGHTS + dof)
            z = (now - old) / sqrt(spread * (1 / len(before) + 1 / len(after)))
            then_ms, now_ms = (_frame_ms(last, reference, total, part, x) for x in (old, now))
            if abs(z) > _SHARE_Z and (ms := now_ms - then_ms) >= min_effect_ms:
                title = f"share of {part} in {total}"
                moved.append((now > old, ms, Measure(title, "rose", 100 * old, 100 * now, PERCENT)))
        if moved:
            yield max(moved, key=lambda each: each[:2])[2]


def _list_shares(side: Side, like: CostModel, part: str) -> Iterator[float]:
    """A part's mean over its total's, as `like` nests them, in each model that logs the part."""
    for model in side:
        counts = add_sums(like.shares, {name: kind_in(model, name).typical for name in like.counts})
        total = counts[like.shares[part].of]
        if total > 0 and (name_in(model, part) or part not in like.counts):
            yield counts[part] / total


def _frame_ms(model: CostModel, reference: Reference, total: str, part: str, share: float) -> float:
    """The frame at the reference load, with this share of the total."""
    scene = scene_in(model, reference) | model.frame.results.constants
    whole = add_sums(model.shares, scene)[total]
    counts = follow_totals(model.shares, scene, {total: whole, part: share * whole})
    return float(predict_work(model, counts).ms[0])
