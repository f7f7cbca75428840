"""Fits one time column, and gathers all that is known of it."""

from dataclasses import dataclass, replace

import msgspec
import numpy as np

from framecost.config.fitting import Fitting
from framecost.fitting import caps
from framecost.fitting.columns import hidden_actors
from framecost.fitting.costs import costs_of, formula_of, overhead_of
from framecost.fitting.estimation import CHURN, estimated
from framecost.fitting.loads import CameraLoad, camera_load
from framecost.fitting.pool import Pool
from framecost.fitting.problem import Fit, Problem
from framecost.fitting.spawning import spawn_costs
from framecost.fitting.stretches import stretches_of
from framecost.fitting.tails import observed, tail_of
from framecost.model.mixes import Kind
from framecost.model.records import Cap, Channel, Cost, Estimate, Tail
from framecost.names import OVERHEAD
from framecost.regression import Floats
from framecost.regression.laws import Law
from framecost.regression.noise import Runs

_UNSEEN_DRIFT = 1.6
"""Sorted rows hide most of their drift. On simulated play this widening restores the coverage."""


@dataclass(frozen=True, slots=True)
class Setup:
    """What the channels of a pool have in common."""

    pool: Pool
    kinds: dict[str, Kind]
    problem: Problem
    """With the frame time as its times."""
    load: CameraLoad | None


@dataclass(frozen=True, slots=True)
class Fitted:
    """A channel, and the working behind it."""

    channel: Channel
    fit: Fit | None
    steady_ms: Floats
    """What its formula gives for each of the pool's blocks."""


def setup_of(pool: Pool, kinds: dict[str, Kind], fitting: Fitting) -> Setup:
    """The straight-line problem on all blocks."""
    blocks = pool.blocks
    tied = {*fitting.pin, *(name for group in fitting.equal for name in group)}
    # A constant count is part of the overhead, unless something else is known of either.
    apart = OVERHEAD in fitting.pin or fitting.min_norm
    counts = {
        name: blocks.counts[name]
        for name, kind in kinds.items()
        if kind.spread or name in tied or (apart and kind.typical)
    }
    broken = np.zeros(len(blocks.row), bool)
    runs = Runs(blocks.ms[pool.time], blocks.weight, pool.capture, blocks.moved, broken)
    laws = dict.fromkeys(counts, Law())
    problem = Problem(runs, np.arange(len(broken)), counts, laws, fitting, pool.per_frame)
    if not pool.per_frame:
        return Setup(pool, kinds, problem, None)
    nuisances = {
        (what, name): moved[name]
        for what, moved in zip(CHURN, (blocks.added, blocks.freed), strict=True)
        for name in counts
        if name in moved and np.ptp(moved[name])
    }
    for name, n in counts.items():
        if (unseen := hidden_actors(name, n)) is not None:
            nuisances["hidden", name] = unseen
    load = next((camera_load(problem, *pair) for pair in blocks.loads.items()), None)
    if load:
        nuisances[load.key] = load.residual
    return Setup(pool, kinds, replace(problem, nuisances=nuisances), load)


def problem_of(setup: Setup, name: str) -> Problem:
    """The problem for one channel, on the blocks where that was logged."""
    ms = setup.pool.blocks.ms[name]
    problem = replace(setup.problem, runs=replace(setup.problem.runs, ms=ms))
    logged = ms > 0 if problem.per_frame else np.isfinite(ms)
    return problem if logged.all() else problem.only(logged)


def unfitted(setup: Setup, name: str, cap: Cap | None = None) -> Fitted:
    """A channel of which only the measured times are known."""
    costs = dict.fromkeys(setup.kinds, Cost())
    channel = Channel(Estimate(), costs, None, observed(setup.pool, name), cap=cap)
    return Fitted(channel, None, np.full(len(setup.pool.capture), np.nan))


def fitted(setup: Setup, name: str, cap: Cap | None = None) -> Fitted:
    """Fit a channel, above its cap if it has one."""
    pool, problem = setup.pool, problem_of(setup, name)
    jitter = None
    if cap is None:
        fit: Fit | None = estimated(problem, pool)
    elif cap.stepped:
        fit, jitter = caps.fit_vsync(replace(problem, nuisances={}), cap) or (None, None)
    else:
        fit = caps.fit_above(problem, cap, lambda clear: estimated(clear, pool))
    if cap and not cap.stepped:
        clear = pool.blocks.frames[fit.problem.block].sum() if fit else 0
        cap = Cap(cap.ms, float(1 - clear / pool.blocks.frames.sum()))
    if fit is None:
        return unfitted(setup, name, cap)
    if pool.per_frame and not all(c.ordered for c in pool.captures if c.per_frame):
        fit = replace(fit, solution=replace(fit.solution, root=fit.solution.root * _UNSEEN_DRIFT))
    formula = formula_of(fit, setup.load.doubts(fit) if setup.load else None)
    judge = problem.fitting.method == "auto" and not problem.fitting.min_norm
    costs, joint = costs_of(formula, setup.kinds, judge=judge)
    steady = np.broadcast_to(
        formula.rows(setup.problem.counts) @ formula.coefficients, pool.capture.shape
    )
    channel = Channel(
        overhead=overhead_of(formula),
        costs=costs,
        r2=_r2(fit) if fit.problem.laws and not jitter else None,
        observed=observed(pool, name),
        method=fit.method,
        joint=joint,
        spawn=spawn_costs(fit, pool, name) if fit.method == "series" else {},
        cap=cap,
        stretches=stretches_of(fit, pool),
        formula=formula,
    )
    tail = _logistic_tail(float(steady.mean()), jitter) if jitter else None
    if pool.per_frame and not jitter:
        blocks, frames = pool.gameplay
        tail = tail_of(frames[name], _in_play(setup, name, steady, cap)[blocks])
    return Fitted(msgspec.structs.replace(channel, tail=tail), fit, steady)


def _in_play(setup: Setup, name: str, steady_ms: Floats, cap: Cap | None) -> Floats:
    """The steady times, less the blocks that waited for a cap, and menus and loading screens."""
    counts = setup.problem.counts.values()
    empty = np.all([n <= 0.05 * n.mean() for n in counts], axis=0) & bool(counts)
    apart = np.abs(setup.pool.blocks.ms[name] - steady_ms) > 0.2 * steady_ms
    waited = steady_ms <= 1.05 * cap.ms if cap else False
    return np.where(waited | (empty & apart), np.nan, steady_ms)


def _logistic_tail(at_ms: float, jitter: float) -> Tail:
    """Vsync hides single frames' work; how often they miss a refresh shows only its scatter."""
    percentiles = np.array([0.1, 1, 5, 25, 50, 75, 90, 95, 99, 99.9])
    excess = at_ms * jitter / 1.8 * np.log(percentiles / (100 - percentiles))
    return Tail(at_ms, percentiles.tolist(), excess.tolist(), [1.0] * len(excess), jitter)


def _r2(fit: Fit) -> float | None:
    """About the mean; about zero where the overhead is pinned there, as is the custom."""
    ms, weight = fit.problem.runs.ms, fit.problem.runs.weight
    centre = 0 if fit.problem.fitting.pin.get(OVERHEAD) == 0 else np.average(ms, weights=weight)
    total = weight @ (ms - centre) ** 2
    return float(1 - weight @ (ms - fit.fitted_ms) ** 2 / total) if total > 0 else None
