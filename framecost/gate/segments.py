"""Sets each map or marked segment against its like."""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from math import hypot, isfinite, sqrt
from statistics import fmean

import msgspec

from framecost.gate.estimates import LoadEstimate
from framecost.gate.hitches import MOST_DRIFT, judge_change
from framecost.gate.reference import Reference, Side, channel_in, inverse_runs, is_still, scene_in
from framecost.gate.results import Measure
from framecost.gate.shifts import critical_z
from framecost.gate.steady import Pair
from framecost.gate.terms import LEAST_WEIGHT
from framecost.model.cost_model import CostModel
from framecost.model.run_statistics import MarkedSegment

_LEVEL_SD = 0.025
"""The share of the frame by which a segment's level moves against the others' between runs."""
_OFFSET_SD = 0.15
"""The share by which its offset moves too, since part of that may go with the counts."""
_LEAST_SHARE = 0.01
"""A segment that is less of its run has no level to speak of."""
_OTHER_SCENERY = 0.1
_LIGHT_SHARES = 0.1, 0.02


class SegmentChange(msgspec.Struct, frozen=True):
    """A segment that both builds have."""

    share: float
    """Of the new runs."""
    base_ms: float
    """At the reference load."""
    offsets_ms: tuple[float, float]
    """Over the anchor, in the base and in the new build."""
    spread_ms: float
    """Between its visits within a run."""
    rebuilt: bool = False
    """It has another number of a count whose cost is unknown, as when levels are generated anew."""

    @property
    def change_ms(self) -> float:
        """Beyond what the anchor changed by."""
        return self.offsets_ms[1] - self.offsets_ms[0]


class SegmentMatch(msgspec.Struct, frozen=True):
    """The marked segments of one channel that both builds have, by the event that begins them."""

    channel: str
    anchor: str | None
    """The one that changed least. The costs and the overhead are compared in it."""
    changes: dict[str, SegmentChange]
    share: float = 0.5
    """Without one, they are compared at the offset that this share of the frames stays under."""

    @property
    def rebuilt(self) -> bool:
        """Whether some segment has other numbers of a count whose cost is unknown."""
        return any(each.rebuilt for each in self.changes.values())

    def anchor_ms(self, model: CostModel) -> float:
        """The offset of a model's anchor; without one, that which `share` gives."""
        like = None if self.anchor is None else _find_like(model, self.channel, self.anchor)
        return like.extra_ms if like else _offset_at(model, self.channel, self.share)

    def move_to_anchor(
        self, estimate: LoadEstimate, model: CostModel, reference: Reference
    ) -> LoadEstimate:
        """A model's estimate with the anchor's overhead and costs."""
        if is_still(model):
            return estimate
        like = None if self.anchor is None else _find_like(model, self.channel, self.anchor)
        estimate = estimate.with_costs(like.costs, model, reference) if like else estimate
        return estimate.with_offset(self.anchor_ms(model))

    def mean_ms(self, model: CostModel) -> float:
        """The mean offset over a model's runs. A segment that has no like counts as the anchor."""
        likes = filter(None, (_find_like(model, self.channel, name) for name in self.changes))
        anchor_ms, own = self.anchor_ms(model), {like.name: like for like in likes}
        return anchor_ms + sum(like.share * (like.extra_ms - anchor_ms) for like in own.values())


def match_segments(base: Side, new: Side, channel: str, reference: Reference) -> SegmentMatch:
    """Those that at least half of each side's models have."""
    levels, changes = {}, {}
    for name in dict.fromkeys(each.name for m in [*new, *base] for each in _marked(m, channel)):
        found = [
            [(model, like) for model in side if (like := _find_like(model, channel, name))]
            for side in (base, new)
        ]
        if 2 * len(found[0]) >= len(base) and 2 * len(found[1]) >= len(new):
            levels[name] = found

    def extra_ms(model: CostModel, name: str) -> float:
        like = _find_like(model, channel, name)
        return (
            like.extra_at(scene_in(model, reference)) if like else _offset_at(model, channel, 0.5)
        )

    times = {
        name: [
            fmean(
                _steady_ms(model, channel, reference) + extra_ms(model, name) for model, _ in side
            )
            for side in found
        ]
        for name, found in levels.items()
    }
    if not times or not any(each.name for m in [*base, *new] for each in _marked(m, channel)):
        return SegmentMatch(channel, None, {}, _choose_share([base, new], channel, reference))
    anchor = min(times, key=lambda name: abs(times[name][1] - times[name][0]))
    for name, found in levels.items():
        before, after = (
            fmean(extra_ms(m, name) - extra_ms(m, anchor) for m, _ in side) for side in found
        )
        likes = [like for side in found for _, like in side]
        share = fmean(like.share for _, like in found[1])
        spread_ms = max(like.spread_ms for like in likes)
        old, now = (side[-1][1].scenery for side in found)
        rebuilt = any(abs(n - old.get(kind, n)) > _OTHER_SCENERY * n for kind, n in now.items())
        changes[name] = SegmentChange(share, times[name][0], (before, after), spread_ms, rebuilt)
    return SegmentMatch(channel, anchor, changes)


def test_segments(
    base: Side, new: Side, match: SegmentMatch, pair: Pair, alpha: float, min_effect_ms: float
) -> Iterator[Measure]:
    """Whether each segment moved against the anchor."""
    if match.anchor is None or not pair.known:
        return
    anchor, rebuilt = match.changes[match.anchor], match.rebuilt
    for name, each in match.changes.items():
        if each is anchor:
            continue
        level_ms, offset_ms = max(each.base_ms, anchor.base_ms), min(map(abs, each.offsets_ms))
        error = hypot(
            sqrt(inverse_runs(base, new)) * hypot(_LEVEL_SD * level_ms, _OFFSET_SD * offset_ms),
            min(pair.drift, MOST_DRIFT) * level_ms,
            each.spread_ms,
            anchor.spread_ms,
        )
        least_z = critical_z(alpha / (len(match.changes) - 1))
        matters = abs(each.change_ms) * max(each.share, LEAST_WEIGHT) >= min_effect_ms
        status = judge_change(each.change_ms / error, least_z, matters)
        status = "unknown" if status == "rose" and rebuilt else status
        title = f"segment {name}" if name else "first segment"
        yield Measure(title, status, each.base_ms, each.base_ms + each.change_ms)


def _marked(model: CostModel, channel: str) -> list[MarkedSegment]:
    name = channel_in(model, channel)
    every = model.channels[name].results.runs.segments if name else []
    return [segment for segment in every if segment.share >= _LEAST_SHARE]


def _find_like(model: CostModel, channel: str, name: str) -> MarkedSegment | None:
    """The segment that this event began, or else the longest that it fell in."""
    every = _marked(model, channel)
    found = [each for each in every if each.name == name] or [e for e in every if name in e.events]
    return found[0] if found else None


def _steady_ms(model: CostModel, channel: str, reference: Reference) -> float:
    own = model.channels[channel_in(model, channel) or model.time]
    (ms,) = own.results.contrast(scene_in(model, reference) | own.results.constants).values
    return float(ms) if isfinite(ms) else own.observed.steady_ms


def level_nights(
    models: Side, estimates: list[LoadEstimate | None], channel: str, reference: Reference
) -> list[LoadEstimate | None]:
    """The nights' estimates at like levels, and not each in the segment that it was busiest in."""
    share = _choose_share([[model] for model in models], channel, reference)
    played = Counter[str]()
    for segment in (segment for model in models for segment in _marked(model, channel)):
        played[segment.name] += round(100 * segment.share)

    def level(model: CostModel, each: LoadEstimate) -> LoadEstimate:
        like = _find_like(model, channel, played.most_common(1)[0][0]) if played else None
        each = each.with_costs(like.costs, model, reference) if like else each
        return each if is_still(model) else each.with_offset(_offset_at(model, channel, share))

    return [each and level(model, each) for model, each in zip(models, estimates, strict=True)]


def _choose_share(sides: list[Side], channel: str, reference: Reference) -> float:
    """The median frame, or a light one if that changed less from side to side.

    The median jumps from one area's level to another's when a play spends longer in the second.
    """
    names = ((model, channel_in(model, channel)) for side in sides for model in side)
    if not any(model.channels[name].stretches for model, name in names if name):
        return 0.5

    steady_ms = [fmean(_steady_ms(model, channel, reference) for model in side) for side in sides]

    def change_ms(share: float) -> float:
        levels = (
            ms + fmean(_offset_at(model, channel, share) for model in side)
            for ms, side in zip(steady_ms, sides, strict=True)
        )
        return sum(abs(after - before) for before, after in pairwise(levels))

    return min((0.5, *_LIGHT_SHARES), key=change_ms)


def _offset_at(model: CostModel, channel: str, share: float) -> float:
    """The offset that this share of the frames of play stays under."""
    name = channel_in(model, channel)
    stretches = model.channels[name].stretches if name else []
    parts = [(each.extra_ms, each.frames) for each in stretches if not each.idle]
    parts.append((0.0, max(model.frames.used - sum(each.frames for each in stretches), 0)))
    left = sum(frames for _, frames in parts) * share
    for extra_ms, frames in sorted(parts):
        if (left := left - frames) <= 0:
            return extra_ms
    return 0.0
