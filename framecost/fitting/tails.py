"""How single frames are spread: as measured, and about the steady time that the model gives."""

import numpy as np

from framecost.fitting.pool import Pool
from framecost.frames.reduction import Reason
from framecost.frames.summaries import is_gameplay
from framecost.model.records import Histogram, Observed, Tail
from framecost.regression import Floats
from framecost.regression.robust import spread

_PERCENTILES = (
    0,
    1,
    5,
    10,
    25,
    50,
    60,
    70,
    75,
    80,
    85,
    90,
    92.5,
    95,
    96,
    97,
    98,
    99,
    99.5,
    99.9,
    100,
)
_LEAST_FRAMES = 60
_BINS = 60


def percentiles_of(values: Floats, percentiles: tuple[float, ...]) -> Floats:
    """Several percentiles from one sort."""
    return np.interp(percentiles, np.linspace(0, 100, len(values)), np.sort(values))


def gameplay_frames(pool: Pool) -> Floats:
    """How many frames of each capture a player sat through."""
    counted = is_gameplay(np.array(list(Reason), np.uint8))
    return np.array([capture.trace.reasons[:, counted].sum() for capture in pool.captures], float)


def observed(pool: Pool, channel: str) -> Observed:
    """A channel's gameplay frames as they were measured."""
    frames, blocks = pool.gameplay[1][channel], pool.blocks.ms[channel]
    frames = frames[np.isfinite(frames)]
    means = np.array([capture.sample.mean_ms.get(channel, np.nan) for capture in pool.captures])
    logged = np.isfinite(means)
    steady = pool.typical(blocks, np.isfinite(blocks))
    median, p95, p99 = (
        percentiles_of(frames, (50, 95, 99)).tolist() if len(frames) else [steady] * 3
    )
    mean = float(np.average(means[logged], weights=gameplay_frames(pool)[logged]))
    return Observed(mean, median, p95, p99, steady)


def tail_of(frames_ms: Floats, steady_ms: Floats) -> Tail | None:
    """From single frames, each beside the steady time of its scene (NaN to leave it out)."""
    usable = np.isfinite(frames_ms) & (steady_ms > 0)
    if usable.sum() < _LEAST_FRAMES:
        return None
    steady, excess = steady_ms[usable], (frames_ms - steady_ms)[usable]
    middle = float(steady.mean())
    heavy = steady > middle
    power = np.ones(len(_PERCENTILES))
    if 0.1 < heavy.mean() < 0.9 and steady[heavy].mean() > 1.15 * steady[~heavy].mean():
        light_ms, heavy_ms = (
            percentiles_of(excess[half], _PERCENTILES) for half in (~heavy, heavy)
        )
        above = (light_ms > 0) & (heavy_ms > 0)
        growth = np.log(steady[heavy].mean() / steady[~heavy].mean())
        power[above] = (
            np.round(2 * np.log(heavy_ms[above] / light_ms[above]) / growth).clip(0, 2) / 2
        )
    excess_ms = np.zeros(len(power))
    for value in set(power.tolist()):
        scaled = percentiles_of(excess / (steady / middle) ** value, _PERCENTILES)
        excess_ms[power == value] = scaled[power == value]
    percentiles = list(map(float, _PERCENTILES))
    return Tail(middle, percentiles, excess_ms.tolist(), power.tolist(), spread(excess / steady))


def histogram_of(pool: Pool) -> Histogram | None:
    """The frame times of gameplay."""
    frames = pool.gameplay[1][pool.time]
    if not pool.per_frame or len(frames) < 2:
        return None
    low, high = percentiles_of(frames, (0.1, 99.5))
    counts, edges = np.histogram(frames.clip(low, high), _BINS, (0.98 * low, 1.02 * high))
    return Histogram(edges.round(5).tolist(), (counts / len(frames)).round(5).tolist())
