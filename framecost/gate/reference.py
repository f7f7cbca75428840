"""The load at which several models are set side by side."""

from collections.abc import Sequence
from statistics import fmean, median

import msgspec
import numpy as np

from framecost import names
from framecost.model.cost_model import CostModel
from framecost.model.mixes import Kind, connected_components

Side = Sequence[CostModel]
"""The runs of one build, or of builds that cost the same."""

_ABSENT = Kind(0.0, 0.0, 0.0, 0.0, [])
_RARE = 4
"""A kind is rare if its peak count is over this many times its mean."""


class Reference(msgspec.Struct, frozen=True):
    """A scene, and the costs that are told apart in it. All else belongs to the overhead."""

    counts: dict[str, float]
    spans: dict[str, tuple[float, float]]
    """For each kind that has a cost, the counts between which that cost is taken."""
    groups: list[tuple[str, ...]]
    """Those kinds: each alone, or with the ones that it only moved with."""
    absent_takes_nothing: bool = False
    """A kind that a run lacks takes no time in it. Otherwise its time there is unknown."""
    peaks: dict[str, float] = msgspec.field(default_factory=dict)
    """For each rare kind, the most that both sides had. A rise in its cost is weighed there."""


def is_still(model: CostModel) -> bool:
    """Whether no count changed, as in a flythrough."""
    return not any(kind.moves for kind in model.counts.values())


def channel_in(model: CostModel, name: str) -> str | None:
    """A channel's name in this model. The empty name stands for the frame time."""
    return names.same(name, model.channels) if name else model.time


def name_in(model: CostModel, name: str) -> str | None:
    """A kind's name in this model, which may know it in another letter case or by an alias."""
    return name if name in model.counts else names.same(name, model.counts, model.aliases)


def moving_name(model: CostModel, name: str) -> str | None:
    """The same, if the kind's count moves in this model."""
    return own if (own := name_in(model, name)) and model.counts[own].moves else None


def kind_in(model: CostModel, name: str) -> Kind:
    """A kind's count in this model: zero throughout where it has none."""
    own = name_in(model, name)
    return _ABSENT if own is None else model.counts[own]


def scene_in(model: CostModel, reference: Reference) -> dict[str, float]:
    """The reference load, under this model's names."""
    counts = reference.counts.items()
    return model.typical | {own: n for kind, n in counts if (own := name_in(model, kind))}


def measure_growth(base: Side, new: Side) -> float:
    """How many times more the new runs' entities take than the base's, at the base's costs; or 1.

    Collections and streaming may grow by as much, with no change in the build.
    """
    model, totals = base[-1], [0.0, 0.0]
    for kind, cost in model.frame.costs.items():
        for at, side in enumerate((base, new)):
            totals[at] += max(cost.ms or 0, 0) * fmean(kind_in(m, kind).typical for m in side)
    return max(totals[1] / totals[0], 1.0) if totals[0] > 0 else 1.0


def inverse_runs(*sides: Side) -> float:
    """Σ 1 / runs: the variance of the sides' difference, in units of one run's."""
    return sum(1 / sum(len(model.captures) for model in side) for side in sides)


def kind_names(models: Side) -> list[str]:
    """Every kind once, as the first model to have it spells it."""
    found: list[str] = []
    seen: set[str] = set()
    for name, kind in (each for model in models for each in model.counts.items()):
        spellings = set(map(names.fold, [name, *kind.aliases]))
        found += [name] * seen.isdisjoint(spellings)
        seen |= spellings
    return found


def reference_between(base: Side, new: Side, *, priced: bool = True) -> Reference:
    """Halfway between what the two sides played, where neither has to extrapolate far.

    Unless it is `priced`, it is only the scene.
    """
    counts, spans, peaks = {}, {}, {}
    for name in kind_names([*base, *new]):
        sides = [[kind_in(model, name) for model in side] for side in (base, new)]
        still = [kinds for kinds in sides if not any(kind.moves for kind in kinds)]
        if still:
            counts[name] = median(kind.typical for kind in still[0])
        else:
            moving = [[kind for kind in kinds if kind.moves] for kinds in sides]
            middle = fmean(fmean(kind.typical for kind in kinds) for kinds in moving)
            counts[name], spans[name] = _within(middle, moving)
            peak = min(median(kind.max for kind in kinds) for kinds in moving)
            if peak > _RARE * counts[name] > 0:
                peaks[name] = peak
    spans = spans if priced else {}
    return Reference(counts, spans, _groups(list(spans), [base, new]), peaks=peaks)


def reference_across(models: Side, most: int) -> Reference:
    """The usual load of many nights, with the costs of the `most` kinds that ever took longest."""
    counts, spans, shares = {}, {}, {}
    for name in kind_names(models):
        kinds = [kind_in(model, name) for model in models]
        moving = [kind for kind in kinds if kind.moves]
        present = [kind for kind in kinds if kind.min or kind.max]
        if not moving or len(moving) < min(2, len(present)):
            counts[name] = median(kind.typical for kind in kinds)
            continue
        counts[name], spans[name] = _within(median(kind.typical for kind in moving), [moving])
        shares[name] = max(_share(model, name) for model in models if name_in(model, name))
    largest = set(sorted(shares, key=lambda name: -shares[name])[:most])
    spans = {name: span for name, span in spans.items() if name in largest}
    return Reference(counts, spans, _groups(list(spans), [models]), absent_takes_nothing=True)


def _share(model: CostModel, name: str) -> float:
    own = name_in(model, name) or name
    return max(
        abs((channel.costs[own].share or 0) * channel.observed.steady_ms)
        for channel in model.channels.values()
    )


def _within(count: float, sides: list[list[Kind]]) -> tuple[float, tuple[float, float]]:
    """The count, and a span about it, inside what every side measured if there is such a range."""
    low = max(median(kind.min for kind in kinds) for kinds in sides)
    high = min(median(kind.max for kind in kinds) for kinds in sides)
    half = 1.5 * min(median(kind.spread for kind in kinds) for kinds in sides)
    if high - low < half / 2:
        return count, (max(count - half, min(low, high)), count + half)
    count = min(max(count, low), high)
    return count, (max(count - half, low), min(count + half, high))


def _groups(kinds: list[str], sides: list[Side]) -> list[tuple[str, ...]]:
    """Kinds are joined where most runs of any side could not tell them apart."""
    joined = np.eye(len(kinds), dtype=bool)
    for side in sides:
        votes = np.zeros(joined.shape)
        for model in side:
            mixes = {tuple(j.mix) for channel in model.channels.values() for j in channel.joint}
            together = np.zeros(joined.shape, bool)
            for mix in mixes:
                members = [at for at, name in enumerate(kinds) if name_in(model, name) in mix]
                together[np.ix_(members, members)] = True
            votes += together
        joined |= votes > len(side) / 2
    return [tuple(kinds[at] for at in group) for group in connected_components(joined)]
