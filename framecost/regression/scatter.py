"""How large the errors are: of each block, of each run's mean, and from run to run."""

import numpy as np

from framecost.regression import Flags, Floats
from framecost.regression.noise import FINEST, Noise, Runs
from framecost.regression.robust import median, moving_mean, quantile, spread

_VOLATILITY_REACH = 16
_LEVEL_REACH = 25
_DRIFT_PIECES = 6
_SLIPS = np.append(0, np.geomspace(0.002, 0.5, 10))
"""Candidates for the share of a step by which the model misses it."""
LEAST_RUN_SPREAD = 0.03
"""A machine that drifts at all differs by this much between runs, even if one run is calm."""
_FRAMES_TO_SEE_DRIFT = 2000
_PRIOR_RUNS = 3
"""The drift within runs counts as this many runs' worth of evidence on how runs differ."""


def level_shares(runs: Runs, within: Floats) -> Floats:
    """Each block's share in its run's level. Other processes make a machine slow and noisy at
    once, so the calm stretches say most about the game."""
    jumps = np.abs(np.diff(within, prepend=within[0]))
    unrest = moving_mean(np.minimum(jumps, 5 * jumps.mean()), runs.linked, _LEVEL_REACH)
    weight = runs.weight / (unrest + 0.1 * unrest.mean() + FINEST) ** 3
    usual = 2 * max(spread(within), 0.02)
    return runs.shares(weight * usual / np.maximum(np.abs(within), usual))


def block_scales(noise: Noise, miss: Floats, within: Floats) -> tuple[Floats, float]:
    """The scale of each innovation, and the degrees of freedom of their Student-t tails."""
    runs = noise.runs
    usable = runs.linked & ~runs.broken
    total = max(spread(within), FINEST)
    if usable.sum() < 3:
        return np.full(len(miss), total), 30.0
    load = np.log(noise.expected_ms)
    sd = runs.weight**-0.5
    sd *= _by_load(np.abs(miss) / sd, load - load[usable].mean(), usable)
    sd *= _by_neighbours(np.abs(miss) / sd, usable)
    plain = usable & ~runs.moved
    sd *= _scale((miss / sd)[plain if plain.sum() > 10 else usable])
    stepped = usable & runs.moved
    if stepped.any():
        steps = np.abs(np.diff(load, prepend=0))[stepped]
        sd[stepped] = _widened(sd[stepped], miss[stepped], np.hypot(steps, steps.mean()))
    sd = np.where(runs.broken, np.hypot(sd, 1.4 * total), sd)
    sizes = np.abs(miss / sd)[usable]
    # The mean size is 1.18 times the median under a normal law, and 1.44 times under t(3).
    heaviness = float(np.minimum(sizes, 8).mean()) / max(median(sizes), 1e-9)
    return sd, float(np.clip(0.62 / max(heaviness - 1.17, 0.01), 3, 40))


def _scale(values: Floats) -> float:
    """Robust, yet above zero where a coarse clock makes most values equal."""
    sizes = np.abs(values)
    coarse = 0.3 * float(np.minimum(sizes, quantile(sizes, 0.9)).mean())
    return max(1.4826 * median(sizes), coarse, FINEST)


def _by_load(sizes: Floats, load: Floats, usable: Flags) -> Floats:
    """Jitter may be a share of the frame, or the same in ms whatever the frame."""
    logs = np.log(sizes[usable] + max(0.25 * float(sizes[usable].mean()), FINEST))
    slope = (load[usable] @ logs) / (load[usable] @ load[usable] + 2)
    return np.exp(np.clip(1.4 * slope, -1, 1) * load)


def _by_neighbours(sizes: Floats, usable: Flags) -> Floats:
    """A busy machine stays noisy for a while, as far as the neighbours' sizes bear that out."""
    sizes = np.minimum(sizes / _scale(sizes[usable]), 6)
    near = moving_mean(sizes, usable, _VOLATILITY_REACH, own=False)
    near -= near[usable].mean()
    follows = (near[usable] @ sizes[usable]) / (near[usable] @ near[usable] + 2)
    return np.maximum(1 + np.clip(follows, 0, 0.9) * near / max(sizes[usable].mean(), 1e-9), 0.1)


def _widened(sd: Floats, miss: Floats, steps: Floats) -> Floats:
    """A step also meets whatever the model gets wrong, and the more so the larger it is."""
    some = slice(None, None, 1 + len(sd) // 1000)
    variances = sd[some, None] ** 2 + (steps[some, None] * _SLIPS) ** 2
    loss = (np.log(variances) / 2 + 3 * np.log1p(miss[some, None] ** 2 / variances / 3.75)).sum(0)
    chance = np.exp(loss.min() - loss)
    return np.hypot(sd, steps * np.sqrt(chance @ _SLIPS**2 / chance.sum()))


def _piece_variances(runs: Runs, within: Floats, most: int) -> tuple[Floats, Floats, Floats]:
    """Each run's variance between its pieces, what jitter alone would give, and their number."""
    lengths = np.diff(runs.starts, append=len(within))
    place = (np.arange(len(within)) - runs.starts[runs.run]) * most // lengths[runs.run]
    piece, size = runs.run * most + place, len(lengths) * most
    weight = np.maximum(np.bincount(piece, runs.weight, size), 1e-300)
    means = (np.bincount(piece, within * runs.weight, size) / weight).reshape(-1, most)
    pieces = np.minimum(lengths, most).astype(float)
    between = (means**2).sum(axis=1) / np.maximum(pieces - 1, 1)
    jitter = np.add.reduceat((np.diff(within, prepend=0) * runs.linked) ** 2, runs.starts) / 2
    return between, jitter / np.maximum(lengths - 1, 1) * pieces / lengths, pieces


def run_scales(runs: Runs, within: Floats) -> tuple[Floats, float]:
    """The standard error of each run's own mean, and how far its drift says that runs differ."""

    def drift(between: Floats, white: Floats, pieces: Floats) -> float:
        excess = (between - 2 * white)[pieces > 1]
        return float(np.sqrt(max(excess.mean(), 0))) if len(excess) else 0.0

    frames = float(runs.weight.sum())
    between, white, pieces = coarse = _piece_variances(runs, within, _DRIFT_PIECES)
    # In a long run the drift averages out of large pieces, but it still marks a real machine.
    small = int(np.clip(frames / len(runs.starts) / 1000, _DRIFT_PIECES, 200))
    drifting = min(2.5 * drift(*_piece_variances(runs, within, small)), LEAST_RUN_SPREAD)
    unseen = 1.25 * LEAST_RUN_SPREAD * (1 - frames / _FRAMES_TO_SEE_DRIFT)
    return np.sqrt(np.maximum(between, white) / pieces), max(drift(*coarse), drifting, unseen)


def run_spread(miss: Floats, leverage: Floats, own: Floats, drift: float) -> float:
    """How far whole runs differ: as seen between them, starting from the drift within them."""
    if len(miss) == 1:
        return drift
    seen = max(float(miss @ miss - (1 - leverage) @ own**2), 0)
    freedom = float((1 - leverage).sum())
    # Calm runs can still differ widely, so the drift may raise the estimate but never lower it.
    pooled = (_PRIOR_RUNS * drift**2 + seen) / (_PRIOR_RUNS + freedom)
    return float(np.sqrt(max(pooled, seen / max(freedom, 1))))
