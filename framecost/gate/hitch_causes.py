"""Pairs the causes of both builds' hitches. They say where to look, and fail nothing."""

from itertools import product

from msgspec.structs import replace

from framecost.gate.reference import Side
from framecost.gate.results import CauseChange
from framecost.model.hitches import HitchCause

Causes = list[HitchCause]


def compare_hitch_causes(base: Side, new: Side) -> list[CauseChange]:
    """From the largest rise of the mean frame down. Empty unless both sides know their causes."""
    before, after = _pool_causes(base), _pool_causes(new)
    if before is None or after is None:
        return []
    pairs, gone, added = _pair_causes(before, after)
    changes = [CauseChange(old, cause, cause.mean_ms - old.mean_ms) for old, cause in pairs]
    changes += [CauseChange(None, cause, cause.mean_ms) for cause in added]
    changes += [CauseChange(old, None, -old.mean_ms) for old in gone]
    return sorted(changes, key=lambda change: -change.change_ms)


def _pool_causes(side: Side) -> Causes | None:
    """Each cause over the frames of all the runs that list their causes."""
    if not (models := [model for model in side if model.hitches is not None]):
        return None
    frames, pooled = sum(model.frames.gameplay for model in models), Causes()
    for model in models:
        share = model.frames.gameplay / frames
        own = [replace(c, rate=c.rate * share) for c in model.hitches or ()]
        pairs, earlier, added = _pair_causes(pooled, own)
        pooled = [*(old.join(cause) for old, cause in pairs), *earlier, *added]
    return pooled


def _pair_causes(
    these: Causes, those: Causes
) -> tuple[list[tuple[HitchCause, HitchCause]], Causes, Causes]:
    """The matching causes one to one, the most alike first, and what is left of each list."""
    these, those, pairs = list(these), list(those), []
    matching = [(one, other) for one, other in product(these, those) if one.matches(other)]
    for one, other in sorted(matching, key=lambda pair: _count_differences(*pair)):
        if one in these and other in those:
            these.remove(one)
            those.remove(other)
            pairs.append((one, other))
    return pairs, these, those


def _count_differences(one: HitchCause, other: HitchCause) -> int:
    periods = [cause.period and cause.period.frames for cause in (one, other)]
    return (one.timer != other.timer) + (one.change != other.change) + (periods[0] != periods[1])
