"""Where a scene's time goes on each channel, and what one kind costs in terms of another."""

from collections.abc import Mapping
from itertools import combinations

import msgspec
import numpy as np

from framecost.model.cost_model import CostModel
from framecost.model.formula import Band, Formula
from framecost.model.records import Channel, Estimate, known
from framecost.regression import Floats

_MOST_TRADED = 8


class Part(msgspec.Struct, frozen=True):
    """One kind's time in a scene, or that of kinds that only moved together."""

    kinds: list[str]
    spend: Estimate
    each: Estimate
    """One more, at the scene's count. Unknown for a group."""


class Split(msgspec.Struct, frozen=True):
    """One channel's mean steady time, by kind."""

    total: Estimate
    parts: dict[str, Part]
    overhead_ms: float | None
    """The rest: the overhead, with any kind whose own time is unknown."""


class Rate(msgspec.Struct, frozen=True):
    """One more `kind` takes as long as `count` of `other`, on this channel."""

    kind: str
    other: str
    count: float
    low: float
    high: float
    channel: str


def estimates(band: Band) -> list[Estimate]:
    """Each scene of a band."""
    return [Estimate(*map(known, ends)) for ends in np.transpose(band).tolist()]


def _added(formula: Formula, groups: list[list[str]], counts: Mapping[str, float]) -> Floats:
    """For each group of kinds, the row of the time that they add to the scene."""
    without = {
        name: [0.0 if name in kinds else n for kinds in groups] for name, n in counts.items()
    }
    return formula.rows(counts) - formula.rows(without)


def _priced(channel: Channel, kinds: list[str], counts: Mapping[str, float]) -> bool:
    """Whether each of these kinds has a cost of its own, or comes with its whole group."""
    whole = {name for joint in channel.joint if set(joint.mix) <= set(kinds) for name in joint.mix}
    return all(channel.costs[k].ms is not None or k in whole or not counts[k] for k in kinds)


def spend_of(channel: Channel, kinds: list[str], counts: Mapping[str, float]) -> Estimate:
    """The time that these kinds add to a scene."""
    if channel.formula is None or not _priced(channel, kinds, counts):
        return Estimate()
    return Estimate.of(channel.formula.estimate(_added(channel.formula, [kinds], counts)))


def split_of(model: CostModel, name: str, counts: Mapping[str, float]) -> Split:
    """A channel's time by kind, the largest first."""
    channel, formula = model.channels[name], model.channels[name].formula
    total = Estimate.of(model.work(counts, None, name))
    alone = [kind for kind, cost in channel.costs.items() if cost.ms is not None]
    groups = [*([kind] for kind in alone), *(list(joint.mix) for joint in channel.joint)]
    if formula is None or not groups:
        return Split(total, {}, total.ms)
    spends = estimates(formula.estimate(_added(formula, groups, counts)))
    each = [Estimate()] * len(groups)
    if alone:
        slopes = np.vstack([formula.slope(kind, counts[kind]) for kind in alone])
        each[: len(alone)] = estimates(formula.estimate(slopes))
    parts = sorted(map(Part, groups, spends, each), key=lambda part: -(part.spend.ms or 0))
    rest = None if total.ms is None else total.ms - sum(part.spend.ms or 0 for part in parts)
    return Split(total, {" + ".join(part.kinds): part for part in parts}, rest)


def exchange_rates(
    model: CostModel, name: str, split: Split, counts: Mapping[str, float]
) -> list[Rate]:
    """Between the kinds that take most of this channel, each dearer one in cheaper ones.

    The interval is Fieller's. It leaves out the spread between runs, which cancels in a ratio.
    """
    formula = model.channels[name].formula
    traded = [part.kinds[0] for part in split.parts.values() if (part.each.low or 0) > 0]
    if formula is None or formula.reach is None:
        return []
    rates = []
    for pair in sorted(combinations(traded[:_MOST_TRADED], 2), key=lambda p: traded.index(p[1])):
        kind, other = sorted(pair, key=lambda kind: -(split.parts[kind].each.ms or 0))
        rows = np.vstack([formula.slope(kind, counts[kind]), formula.slope(other, counts[other])])
        a, b = (rows @ formula.coefficients).tolist()
        aa, bb, both = (formula.reach * formula.errors(np.vstack([rows, rows.sum(axis=0)]))) ** 2
        middle, scale = a * b - (both - aa - bb) / 2, b * b - bb
        half = np.sqrt(max(middle**2 - scale * (a * a - aa), 0))
        low, high = float((middle - half) / scale), float((middle + half) / scale)
        rates.append(Rate(kind, other, a / b, low, high, name))
    return rates
