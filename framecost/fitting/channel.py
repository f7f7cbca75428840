"""Fits one time column, and gathers all that is known of it."""

from functools import partial

import msgspec
import numpy as np
from msgspec.structs import replace

from framecost.fitting import caps
from framecost.fitting.assets.estimation import estimate_assets
from framecost.fitting.assets.folding import Weights
from framecost.fitting.assets.unfolding import unfold_channel
from framecost.fitting.costs import (
    estimate_costs,
    estimate_interaction,
    estimate_overhead,
    to_results,
)
from framecost.fitting.estimation import estimate
from framecost.fitting.growth import fit_below_lone_bend
from framecost.fitting.pool import Pool
from framecost.fitting.problem import Fit, Problem
from framecost.fitting.segments import find_paused_blocks, list_segments
from framecost.fitting.spawning import estimate_spawn_costs
from framecost.fitting.tails import fit_tail, logistic_tail, observe
from framecost.fitting.terms import camera_errors
from framecost.fitting.timers import fit_timers
from framecost.model.effects import Estimate
from framecost.model.records import Channel, Cost
from framecost.model.results import Results
from framecost.names import OVERHEAD
from framecost.regression import Floats

_UNSEEN_DRIFT = 1.6
"""Sorted rows hide most of their drift. On simulated play this widening restores the coverage."""


class FittedChannel(msgspec.Struct, frozen=True):
    """A channel as it is saved, with what findings and plots still need of its fit."""

    channel: Channel
    fit: Fit | None
    steady_ms: Floats
    """The steady work in each of the pool's blocks."""
    fitted_ms: Floats
    """The same with the nuisance terms; NaN in blocks that the fit did not use."""
    cap_ms: Floats
    """The cap in force in each block, or 0. Under vsync, the refresh interval."""
    scatter: tuple[Floats, Floats] | None = None
    """What the tail was fitted to: the sampled frames, and their steady times or NaN."""
    asset_weights: Weights | None = None
    """Where the fit has all pooled assets as one count, their weights in it."""
    lone_bends: tuple[str, ...] = ()
    """The kinds that only their largest count makes curves."""


def select_channel(problem: Problem, name: str) -> Problem:
    """The frame time's problem, turned to another channel and the blocks where that was logged."""
    ms = problem.pool.blocks.ms[name]
    problem = replace(problem, observed=replace(problem.observed, ms=ms))
    logged = ms > 0 if problem.per_frame else np.isfinite(ms)
    return problem if logged.all() else problem.only(logged)


def unfitted_channel(pool: Pool, name: str, limiter: caps.Limiter | None = None) -> FittedChannel:
    """A channel of which only the measured times are known."""
    unknown = np.full(len(pool.capture), np.nan)
    costs = dict.fromkeys(pool.kinds, Cost())
    cap, cap_ms = (limiter.cap, limiter.cap_ms) if limiter else (None, np.zeros(len(unknown)))
    channel = Channel(Estimate(), costs, None, observe(pool, name), Results(), cap=cap)
    return FittedChannel(channel, None, unknown, unknown, cap_ms)


def fit_channel(
    problem: Problem, name: str, camera: Fit | None, limiter: caps.Limiter | None = None
) -> FittedChannel:
    """Fit a channel, above its cap if it has one. `camera` is from `initial_problem`."""
    pool, own, jitter = problem.pool, select_channel(problem, name), None
    fitter = partial(caps.fit_above, limiter=limiter) if limiter else estimate
    assets = None
    if limiter and limiter.cap.stepped:
        # The few counts at which a time steps cannot tell many assets apart.
        found = None if pool.assets else caps.fit_vsync(own.without_nuisances(), limiter.cap)
        fit, jitter = found or (None, None)
    elif pool.assets:
        fit, assets = estimate_assets(own, pool.assets, fitter) or (None, None)
    else:
        fit = fitter(own)
    if fit is None:
        return unfitted_channel(pool, name, limiter)
    spawn = estimate_spawn_costs(fit, name) if fit.method == "series" else {}
    fit, systems = (fit, []) if jitter else fit_timers(fit, name)
    cap, cap_ms = (limiter.cap, limiter.cap_ms) if limiter else (None, np.zeros(len(pool.capture)))
    if cap and not cap.stepped:
        clear = pool.blocks.frames[fit.problem.block].sum() / pool.blocks.frames.sum()
        cap = replace(cap, share=float(1 - clear))
    if not all(capture.ordered for capture in pool.captures if capture.per_frame):
        widened = fit.solution.cov_factor * _UNSEEN_DRIFT
        fit = replace(fit, solution=replace(fit.solution, cov_factor=widened))
    curved = (kind for kind, term in fit.problem.counted.items() if not term.is_linear)
    lone = {kind: line for kind in curved if (line := fit_below_lone_bend(fit, kind))}
    results = to_results(fit, camera_errors(camera, fit) if camera else None, lone)
    counts = results.constants | {
        kind: fit.problem.pool.blocks.counts[kind] for kind in results.counted
    }
    steady = np.broadcast_to(results.contrast(counts).values, pool.capture.shape)
    fitted_ms = np.full(len(steady), np.nan)
    fitted_ms[fit.problem.block] = fit.fitted_ms
    withhold = problem.options.method == "auto" and not problem.options.min_norm
    costs, joint = estimate_costs(
        results, fit.problem.pool.kinds, withhold_collinear=withhold, is_table=fit.is_table
    )
    tail = logistic_tail(float(steady.mean()), jitter) if jitter else None
    scatter = None
    if pool.per_frame and not jitter and not pool.is_smoothed(name):
        in_play = _in_play(problem, name, steady, cap_ms)
        in_play[find_paused_blocks(fit)] = np.nan
        tail = fit_tail(*(scatter := (pool.gameplay.columns[name], in_play[pool.gameplay.row])))
    channel = Channel(
        overhead=estimate_overhead(results),
        costs=costs,
        r2=_r_squared(fit) if problem.counted and not jitter else None,
        observed=observe(pool, name),
        results=results,
        cap=cap,
        method=fit.method,
        joint=joint,
        spawn=spawn,
        stretches=list_segments(fit),
        tail=tail,
        backtest=fit.backtest,
        systems=systems,
        interactions=[estimate_interaction(results, term) for term in fit.problem.products],
    )
    if assets is None:
        return FittedChannel(channel, fit, steady, fitted_ms, cap_ms, scatter, None, tuple(lone))
    channel = unfold_channel(name, channel, assets, pool)
    return FittedChannel(channel, fit, steady, fitted_ms, cap_ms, scatter, assets.weights)


def _in_play(problem: Problem, name: str, steady_ms: Floats, cap_ms: Floats) -> Floats:
    """The steady times, less the blocks that waited for a cap, and menus and loading screens."""
    counts = [problem.data[kind] for kind in problem.counted]
    empty = np.all([n <= 0.05 * n.mean() for n in counts], axis=0) & bool(counts)
    apart = np.abs(problem.pool.blocks.ms[name] - steady_ms) > 0.2 * steady_ms
    waited = steady_ms <= 1.05 * cap_ms
    return np.where(waited | (empty & apart), np.nan, steady_ms)


def _r_squared(fit: Fit) -> float | None:
    """About the mean; about zero where the overhead is pinned there, as is the custom."""
    ms, weight = fit.problem.observed.ms, fit.problem.observed.weight
    centre = 0 if fit.problem.options.pin.get(OVERHEAD) == 0 else np.average(ms, weights=weight)
    total = weight @ (ms - centre) ** 2
    return float(1 - weight @ (ms - fit.fitted_ms) ** 2 / total) if total > 0 else None
