"""Takes the percentiles of the recorded frames' work, without their wait for a cap."""

import numpy as np

from framecost.fitting.pool import Pool
from framecost.model.cost_model import CostModel
from framecost.model.effects import Band, Estimate
from framecost.model.prediction import predict_work
from framecost.model.recorded import HeavyTail, Recorded
from framecost.model.waiting import MOST_JITTER, bound_work
from framecost.regression import Z95, Floats
from framecost.regression.ordered_logit import LOGISTIC_SD
from framecost.regression.robust import median, quantiles

# From below the median, which is the least that can be asked for, to allow for its sampling error.
_PERCENTILES = sorted([*range(35, 100), 92.5, 97.5, 98.5, 99.25, 99.5, 99.75, 99.9, 99.95, 99.99])
_HEAVY_SHARE = 0.05
_FEWEST_HEAVY = 100


def measure_play(pool: Pool, model: CostModel, steady_ms: Floats) -> Recorded:
    """The work of the gameplay frames, or of a table's slowest mix. `steady_ms` is by block."""
    times = pool.gameplay.columns if pool.per_frame else pool.blocks.ms
    logged = np.isfinite(times[model.time])
    frames = times[model.time][logged]
    least, most = bound_work(frames, model.frame.cap, _limiter_jitter(model, frames))
    others = [times[name][logged] for name in model.threads if name != model.time]
    busiest = np.fmax.reduce(others) + model.gap_ms if others else np.full(len(frames), np.nan)
    guess, modelled = np.full((3, len(frames)), np.nan), False
    if model.time not in model.threads:
        # Threads that do not explain why a frame missed the cap are not all of its work.
        guess[:] = np.where(busiest > np.maximum(least, model.gap_ms), busiest, np.nan)
        if model.frame.cap and model.frame.cap.hides_work:
            guess[2] = most
    elif model.frame.cap and model.frame.tail and pool.per_frame:
        steady = np.array(predict_work(model, pool.blocks.counts))
        steady = np.broadcast_to(steady, (3, len(pool.capture)))[:, pool.gameplay.row[logged]]
        guess, modelled = _draw_work(steady, model.frame.tail.jitter, least, most), True
    # Work that is unknown is taken once as the least and once as the most that it can be.
    work = np.where(np.isnan(guess[[0, 0, 1, 2]]), [least, most, least, most], guess[[0, 0, 1, 2]])
    work = work.clip(least, most)
    if model.time in model.threads:
        work = np.fmax(work, busiest)
    if not pool.per_frame:
        slowest = np.flatnonzero(logged)[(work[0] + work[1]).argmax()]
        counts = {name: float(pool.blocks.counts[name][slowest]) for name in model.counts}
        (row,) = _to_estimates(work.max(axis=1, keepdims=True))
        return Recorded([100.0], [row], row, counts=counts)
    shares = np.divide(_PERCENTILES, 100)
    # The frames are a sample, and may lack a rare long hitch that the measured mean has.
    means = work.mean(axis=1, keepdims=True) + model.frame.observed.mean_ms - frames.mean()
    return Recorded(
        percentiles=list(map(float, _PERCENTILES)),
        work=_to_estimates(np.array([quantiles(each, shares) for each in work])),
        mean=_to_estimates(means)[0],
        modelled=modelled,
        heavy=_measure_heavy_tail(work[0], steady_ms[pool.gameplay.row[logged]]),
    )


def _measure_heavy_tail(work_ms: Floats, steady_ms: Floats) -> HeavyTail | None:
    """Frames that are rare over a whole play may be common at its top, as double physics ticks."""
    if not np.isfinite(steady_ms).all():
        return None
    from_ms = float(quantiles(steady_ms, 1 - _HEAVY_SHARE))
    excess = (work_ms - steady_ms)[steady_ms >= from_ms]
    if len(excess) < _FEWEST_HEAVY:
        return None
    shares = np.divide(_PERCENTILES, 100)
    shares -= Z95 * np.sqrt(shares * (1 - shares) / len(excess))
    # A shift of all these frames is drift, which the steady time's interval covers already.
    return HeavyTail(from_ms, (quantiles(excess, shares) - max(median(excess), 0)).tolist())


def _limiter_jitter(model: CostModel, frames_ms: Floats) -> float:
    """The share by which a frame that waited may overshoot: as far as others undershoot."""
    if (cap := model.frame.cap) is None or not (frames_ms < cap.ms).any():
        return 0.0
    # Five median deviations are about 3.4 standard deviations.
    return min(5 * median(1 - frames_ms[frames_ms < cap.ms] / cap.ms), MOST_JITTER)


def _draw_work(steady_ms: Floats, jitter: float, least: Floats, most: Floats) -> Floats:
    """Draws from the logistic scatter about each steady time, truncated to the frame's bounds."""
    scale = max(jitter, 1e-6) * np.abs(steady_ms) / LOGISTIC_SD
    place = np.random.default_rng(0).random(len(least))
    with np.errstate(all="ignore"):
        start, end = (np.tanh((ms - steady_ms) / (2 * scale)) for ms in (least, most))
        drawn = steady_ms + 2 * scale * np.arctanh(start + place * (end - start))
    return np.where(np.isfinite(drawn), drawn, np.nan)


def _to_estimates(work: Floats) -> list[Estimate]:
    """From four rows: the time with unknown work at its least and at its most, low, and high."""
    lighter, heavier, low, high = work
    ms = np.where(heavier <= 1.01 * lighter, heavier, np.nan)
    return Band(ms, np.fmin(low, ms), np.fmax(high, ms)).estimates()
