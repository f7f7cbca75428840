"""Compares the frame at the heavy end of a curve, which the reference load does not show."""

from collections.abc import Iterator
from statistics import median

import numpy as np

from framecost.gate.reference import Reference, Side, channel_in, kind_in, moving_name, scene_in
from framecost.gate.results import Measure
from framecost.model.cost_model import CostModel
from framecost.units import amount

_LEAST_RATIO = 1.25
_SPREADS = 2.5
"""A heavy load lies at most so many standard deviations above the typical count."""


def test_heavy_loads(
    base: Side, new: Side, channel: str, reference: Reference, detect_percent: float
) -> Iterator[Measure]:
    """For each kind whose cost is curved in the new runs, the frame with many of it.

    It rose if it is clearly `detect_percent` slower. One that is far slower, but not clearly, is
    `unknown`.
    """
    for kind in reference.spans:
        if not all(_is_curved(model, channel, kind) for model in new):
            continue
        kinds = ([kind_in(model, kind) for model in side] for side in (base, new))
        top = min(median(min(k.max, k.typical + _SPREADS * k.spread) for k in own) for own in kinds)
        (old, _, old_high), (now, now_low, _) = (
            np.mean([_predict(model, channel, reference, kind, top) for model in side], axis=0)
            for side in (base, new)
        )
        if now > max(_LEAST_RATIO, 1 + detect_percent / 100) * old > 0:
            clear = now_low > (1 + detect_percent / 100) * old_high
            name = f"frame with {amount(top)} {kind}"
            yield Measure(name, "rose" if clear else "unknown", float(old), float(now))


def _is_curved(model: CostModel, channel: str, kind: str) -> bool:
    name, own = channel_in(model, channel), moving_name(model, kind)
    term = model.channels[name].results.counted.get(own) if name and own else None
    return term is not None and not term.is_linear


def _predict(
    model: CostModel, channel: str, reference: Reference, kind: str, count: float
) -> list[float]:
    """The time and the ends of its interval; NaN where this model cannot tell."""
    name, own = channel_in(model, channel), moving_name(model, kind)
    if not (name and own):
        return [np.nan] * 3
    band = model.channels[name].results.predict(scene_in(model, reference) | {own: count})
    return [float(end[0]) for end in band]
