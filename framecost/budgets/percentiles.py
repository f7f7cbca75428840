"""The frame at a percentile, with the sampling error that comes of a finite number of frames."""

import numpy as np

from framecost.frames.reduction import SAMPLED_FRAMES
from framecost.model.cost_model import CostModel
from framecost.model.effects import Band
from framecost.model.results import Counts
from framecost.model.work import Work
from framecost.regression import Z95

# A percentile can earn a pass only with this many recorded frames above it.
_FEWEST_SLOWER = 3


def _frames_seen(model: CostModel) -> int:
    return min(model.frames.gameplay, SAMPLED_FRAMES * len(model.captures))


def has_frames_for(model: CostModel, percentile: float | None) -> bool:
    """Whether enough frames were recorded to show this percentile."""
    return percentile is None or _frames_seen(model) * (1 - percentile / 100) >= _FEWEST_SLOWER


def rank_error(model: CostModel, percentile: float) -> float:
    """Half the 95% interval of a percentile's rank, by the binomial distribution."""
    return float(Z95 * np.sqrt(percentile * (100 - percentile) / max(_frames_seen(model), 1)))


def to_percentile(model: CostModel, work: Work, percentile: float | None) -> Band:
    """The frame at a percentile; for None, the mean frame with its periodic work and slow frames.

    The error of the percentile's rank is added, in quadrature, to the steady frame's interval. From
    the heaviest recorded scenes on, its top also takes in the slow frames that those had.
    """
    with np.errstate(invalid="ignore"):
        ms, low, high = (work.frame_ms(percentile, end) for end in range(3))
        if percentile is None or model.frame.tail is None:
            return Band(ms, low, high)
        error = rank_error(model, percentile)
        lower, higher = (work.frame_ms(percentile + by * error) for by in (-1, 1))
        low, high = ms - np.hypot(ms - low, ms - lower), ms + np.hypot(high - ms, higher - ms)
        if model.recorded and (heavy := model.recorded.heavy) and not model.periods:
            excess_ms = float(np.interp(percentile, model.recorded.percentiles, heavy.excess_ms))
            top = np.maximum(high, work.steady.high + excess_ms)
            high = np.where(work.steady.ms >= heavy.from_ms, top, high)
        return Band(ms, low, high)


def judged_frame(model: CostModel, counts: Counts, percentile: float | None) -> Band:
    """The frame that a budget is held to, for whole arrays of scenes."""
    return to_percentile(model, Work.at(model, counts), percentile)
