"""The frame at a percentile, with the doubt that comes of having seen only so many frames."""

import numpy as np

from framecost.frames.reduction import SAMPLED_FRAMES
from framecost.model.cost_model import CostModel
from framecost.model.formula import Band, Counts
from framecost.model.records import Tail
from framecost.regression import Floats

# A percentile is taken at its word only with this many frames above it.
_FEWEST_SLOWER = 3


def _frames_seen(model: CostModel) -> int:
    return min(model.frames.gameplay, SAMPLED_FRAMES * len(model.captures))


def has_frames_for(model: CostModel, percentile: float | None) -> bool:
    """Whether enough frames were recorded to show this percentile."""
    return percentile is None or _frames_seen(model) * (1 - percentile / 100) >= _FEWEST_SLOWER


def sampling_doubt(model: CostModel, tail: Tail, steady_ms: Floats, percentile: float) -> Floats:
    """Three rows: the frame at the percentile, and how far below and above that it may lie.

    The share of frames under a given time is binomial, which bounds the percentile's rank.
    """
    slip = 1.96 * np.sqrt(percentile * (100 - percentile) / max(_frames_seen(model), 1))
    ms, low, high = (tail.frame_ms(steady_ms, percentile + by) for by in (0, -slip, slip))
    return np.array([ms, ms - low, high - ms])


def judged_frame(model: CostModel, counts: Counts, percentile: float | None) -> Band:
    """The frame that a budget is held to, for whole arrays of scenes."""
    band, tail = model.work(counts, percentile), model.channels[model.time].tail
    if percentile is None or tail is None:
        return band
    with np.errstate(invalid="ignore"):
        _, below, above = sampling_doubt(model, tail, model.work(counts).ms, percentile)
        low, high = np.hypot(band.ms - band.low, below), np.hypot(band.high - band.ms, above)
        return Band(band.ms, band.ms - low, band.ms + high)
