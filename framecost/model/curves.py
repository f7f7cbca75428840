"""Each kind's fitted time over its count, beside the measurements that it rests on."""

from collections.abc import Iterable

import msgspec
import numpy as np

from framecost.model.cost_model import CostModel
from framecost.model.effects import Band
from framecost.regression import Floats

_STEPS = 48


class Curve(msgspec.Struct, frozen=True):
    """One kind on the channel where it matters most."""

    kind: str
    channel: str
    counts: Floats
    measured_ms: Floats
    """Less all else that the fit explains; as measured where there is no `line`."""
    line: tuple[Floats, Band] | None
    """Counts through the measured range, and the time that so many add."""


def _weight_ms(model: CostModel, channel: str, kind: str) -> float:
    own = model.channels[channel]
    cost = next((joint for joint in own.joint if kind in joint.mix), own.costs[kind])
    return -np.inf if cost.ms is None else (cost.share or 0) * own.observed.steady_ms


def rank_kinds(models: Iterable[CostModel]) -> list[str]:
    """All kinds, those that take the largest share of a typical frame first."""
    shares: dict[str, float] = {}
    for model in models:
        frame_ms = model.frame.observed.steady_ms or 1
        for kind in model.counts:
            share = max(_weight_ms(model, thread, kind) for thread in model.threads) / frame_ms
            shares[kind] = max(shares.get(kind, -np.inf), share)
    return sorted(shares, key=lambda kind: -shares[kind])


def partial_residuals(model: CostModel, kind: str) -> Curve:
    """A kind's partial residuals: what is left of each measurement once the rest is taken out."""
    name = max(model.threads, key=lambda thread: _weight_ms(model, thread, kind))
    channel, points = model.channels[name], model.points
    counts, measured = np.array(points.counts[kind]), np.array(points.measured_ms[name], float)
    if channel.costs[kind].ms is None:
        return Curve(kind, name, counts, measured, None)
    along = np.linspace(*channel.results.counted[kind].measured, _STEPS)
    with np.errstate(all="ignore"):
        line, own = (
            channel.results.contrast(model.typical | {kind: n}, model.typical | {kind: 0.0})
            for n in (along, counts)
        )
    resid = measured - np.array(points.fitted_ms[name], float)
    return Curve(kind, name, counts, own.values + resid, (along, line.band()))
