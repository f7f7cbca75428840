"""Compares the frame at the ends of the load, which the reference load does not show."""

from collections.abc import Iterator
from statistics import median

import numpy as np

from framecost.gate.reference import Reference, Side, channel_in, kind_in, moving_name, scene_in
from framecost.gate.results import Measure
from framecost.gate.steps import is_step_disputed, law_in
from framecost.model.cost_model import CostModel
from framecost.model.laws.standard import Knee, Linear, Step
from framecost.units import amount

_LEAST_RATIO = 1.25
_SPREADS = 2.5
"""A heavy load lies at most so many standard deviations above the typical count."""


def test_load_ends(
    base: Side, new: Side, channel: str, reference: Reference, detect_percent: float
) -> Iterator[Measure]:
    """For each kind whose cost is curved in the new runs, the frame with many of it.

    It rose if it is clearly `detect_percent` slower. One that is far slower, but not clearly, is
    `unknown`. A table's lightest test is compared too, since a sweep over decades has its mean
    count far above most of its rows.
    """
    for kind, count, heavy in _list_ends(base, new, channel, reference):
        (old, _, old_high), (now, now_low, _) = (
            np.mean([_predict(model, channel, reference, kind, count) for model in side], axis=0)
            for side in (base, new)
        )
        if now > max(_LEAST_RATIO, 1 + detect_percent / 100) * old > 0:
            apart = now_low > (1 + detect_percent / 100) * old_high
            clear = apart and count <= median(kind_in(model, kind).max for model in base)
            clear = clear and not is_step_disputed([*base, *new], channel, kind, heavy=heavy)
            name = f"frame with {amount(count)} {kind}"
            if apart or heavy:
                yield Measure(name, "rose" if clear else "unknown", float(old), float(now))


def _list_ends(
    base: Side, new: Side, channel: str, reference: Reference
) -> Iterator[tuple[str, float, bool]]:
    """A kind, a count that both sides reached or one beside a step, and whether it is heavy."""
    tables = not any(model.frames.gameplay for model in [*base, *new])
    for kind in reference.spans:
        sides = [[kind_in(model, kind) for model in side] for side in (base, new)]
        laws = [law_in(model, channel, kind) for model in new]
        law = laws[-1]
        if not any(isinstance(each, Linear) for each in laws):
            tops = (median(min(k.max, k.typical + _SPREADS * k.spread) for k in s) for s in sides)
            yield kind, max(min(tops), law.theta + law.width if isinstance(law, Step) else 0), True
        if isinstance(law, Step) and law.theta >= median(k.min for k in sides[0]):
            yield kind, law.theta, False
        # One cold or rounded first test is enough to make a knee.
        if tables and not any(isinstance(each, Knee) for each in laws):
            yield kind, max(median(k.min for k in side) for side in sides), False


def _predict(
    model: CostModel, channel: str, reference: Reference, kind: str, count: float
) -> list[float]:
    """The time and the ends of its interval; NaN where this model cannot tell."""
    name, own = channel_in(model, channel), moving_name(model, kind)
    if not (name and own):
        return [np.nan] * 3
    band = model.channels[name].results.predict(scene_in(model, reference) | {own: count})
    return [float(end[0]) for end in band]
