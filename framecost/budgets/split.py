"""Where a scene's time goes on each channel, and what one kind costs in terms of another."""

from collections.abc import Collection, Mapping
from itertools import chain, combinations
from math import prod

import msgspec
import numpy as np

from framecost.errors import listed
from framecost.findings import Finding
from framecost.model.cost_model import CostModel
from framecost.model.effects import Estimate
from framecost.model.portions import restrict_results
from framecost.model.prediction import predict_work
from framecost.model.records import Channel, JointCost
from framecost.model.shares import move_count
from framecost.units import duration

_AT_ONCE = 100
"""Kinds are split so many at a time, since the work grows with the square of their number."""
_MOST_TRADED = 8
_WIDEST_RATE = 2.0
"""A rate whose interval spans more than this factor is too vague to trade by."""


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


class Switch(msgspec.Struct, frozen=True):
    """At this count of one kind, with the others held, another thread becomes the bottleneck."""

    kind: str
    count: float
    thread: str


def count_mixes(joint: JointCost, counts: Mapping[str, float]) -> float:
    """How many times a scene holds the mix in which these kinds moved."""
    return min((counts[kind] / n for kind, n in joint.mix.items() if n > 0), default=0)


def split_channel(model: CostModel, name: str, counts: Mapping[str, float]) -> Split:
    """A channel's time by kind, the largest first."""
    channel, total = model.channels[name], predict_work(model, counts, None, name).first()
    alone = [kind for kind, cost in channel.costs.items() if cost.ms is not None]
    if not (alone or channel.joint):
        return Split(total, {}, total.ms)
    parts: list[Part] = []
    for some in (alone[at : at + _AT_ONCE] for at in range(0, len(alone), _AT_ONCE)):
        results, groups = restrict_results(channel.results, set(some)), [[kind] for kind in some]
        scene = {k: counts[k] for k in chain(some, *(term.kinds for term in results.terms))}
        spends = results.contribution(scene, groups).band().estimates()
        parts += map(Part, groups, spends, results.marginal(scene, some).band().estimates())
    for joint in channel.joint:
        # Only whole mixes have a known cost. What is left of the counts stays in the overhead.
        mixes = count_mixes(joint, counts)
        left = {**counts} | {kind: counts[kind] - mixes * n for kind, n in joint.mix.items()}
        spend = channel.results.contrast(counts, left).band().first()
        parts.append(Part(list(joint.mix), spend, Estimate()))
    parts.sort(key=lambda part: -(part.spend.ms or 0))
    rest = None if total.ms is None else total.ms - sum(part.spend.ms or 0 for part in parts)
    return Split(total, {" + ".join(part.kinds): part for part in parts}, rest)


def describe_products(channel: Channel, counts: Mapping[str, float]) -> list[Finding]:
    """Why a kind's time in a scene is less than its count times the cost of one more."""
    return [
        Finding(
            "product",
            f"The pairs of {listed(pair.kinds)} take {duration(ms)} here. Each kind's time holds "
            "half of that, while one more pays for all of its pairs.",
            pair.kinds,
        )
        for pair in channel.interactions
        if (ms := (pair.ms or 0) * prod(counts[kind] for kind in pair.kinds))
    ]


def _list_clear(split: Split) -> list[str]:
    """The largest kinds whose cost is clearly above zero."""
    return [p.kinds[0] for p in split.parts.values() if (p.each.low or 0) > 0][:_MOST_TRADED]


def exchange_rates(
    model: CostModel, name: str, threads: Mapping[str, Split], counts: Mapping[str, float]
) -> list[Rate]:
    """Between the kinds that take most of this channel, each dearer one in cheaper ones.

    The interval is Fieller's. It leaves out the spread between runs, which cancels in a ratio.
    """
    clear = _list_clear(threads[name])
    costs = model.channels[name].results.marginal(counts, clear)
    ms, half_widths = costs.values.tolist(), costs.cov_factor * (costs.critical_value or 0)
    bounds = half_widths @ half_widths.T
    rates = []
    for pair in sorted(combinations(range(len(ms)), 2), key=lambda pair: pair[1]):
        a, b = sorted(pair, key=lambda at: -ms[at])
        middle, scale = ms[a] * ms[b] - bounds[a, b], ms[b] ** 2 - bounds[b, b]
        half = np.sqrt(max(middle**2 - scale * (ms[a] ** 2 - bounds[a, a]), 0))
        low, high = float((middle - half) / scale), float((middle + half) / scale)
        rates.append(Rate(clear[a], clear[b], ms[a] / ms[b], low, high, name))
    return [rate for rate in rates if rate.high <= _WIDEST_RATE * rate.low]


def find_switches(
    model: CostModel,
    bottleneck: str,
    threads: Mapping[str, Split],
    counts: Mapping[str, float],
    kept: Collection[str],
) -> list[Switch]:
    """For each thread's largest kinds, the nearest count at which the bottleneck changes.

    Counts up to twice the larger of the scene's and the most that were measured are tried.
    """
    others = [name for name in model.threads if name != bottleneck]
    kinds = dict.fromkeys(kind for name in model.threads for kind in _list_clear(threads[name]))
    switches = []
    for kind in kinds if others else ():
        now = counts[kind]
        grid = np.union1d(np.linspace(0, 2 * max(now, model.counts[kind].max), 65), now)
        scenes = move_count(model.shares, counts, kind, grid, kept)
        with np.errstate(all="ignore"):
            own, *rest = (
                predict_work(model, scenes, None, name).ms for name in (bottleneck, *others)
            )
        lead = own - np.max(rest, axis=0)
        (before,) = np.nonzero(lead[:-1] * lead[1:] < 0)
        if before.size:
            at = before[np.abs(grid[before] - now).argmin()]
            count = grid[at] + (grid[at + 1] - grid[at]) * lead[at] / (lead[at] - lead[at + 1])
            beyond = np.transpose(rest)[at if lead[at] < 0 else at + 1]
            switches.append(Switch(kind, float(count), others[beyond.argmax()]))
    return sorted(switches, key=lambda s: abs(s.count / max(counts[s.kind], 1) - 1))
