"""Allows for a run that is longer than the base, in a game that slows down as it is played."""

from statistics import fmean

import numpy as np

from framecost.gate.estimates import LoadEstimate
from framecost.gate.reference import Side, channel_in
from framecost.model.cost_model import CostModel
from framecost.regression import Floats


def cut_to_base(estimate: LoadEstimate, model: CostModel, base: Side, channel: str) -> LoadEstimate:
    """The estimate without what the run gained after the base's length.

    No more is taken off than the base would have gained by then, at the rate that it showed.
    """
    frames = fmean(each.frames.gameplay / len(each.captures) for each in base)
    timed = [each for each in base if channel_in(each, channel)]
    if not (timed and 0 < frames < (estimate.frames or 0)):
        return estimate
    known = [_profile(each, channel) for each in timed]
    own, longer = _profile(model, channel), (estimate.frames or 0) / frames
    gained = own.mean() - own[: max(round(len(own) / longer), 1)].mean()
    rise = np.polyfit(np.linspace(0, 1, len(own)), np.mean(known, axis=0), 1)[0]
    share = max(min(float(gained), float(rise) * (longer - 1) / 2), 0)
    return estimate.with_offset(-share * estimate.played_ms)


def _profile(model: CostModel, channel: str) -> Floats:
    results = model.channels[channel_in(model, channel) or model.time].results
    return np.asarray(np.mean(results.runs.profiles, axis=0))
