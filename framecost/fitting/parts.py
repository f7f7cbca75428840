"""The mean of each part timer, and each kind's cost in it, by which the gate says what moved."""

import numpy as np

from framecost.fitting.assets.folding import ALL_ASSETS
from framecost.fitting.problem import Problem
from framecost.fitting.threads import FittedFrame
from framecost.frames.reduction import TIMED_FRAMES
from framecost.model.records import PartTimer
from framecost.regression.least_squares import solve
from framecost.regression.lines import Lines
from framecost.regression.robust import thinning

_MOST_PARTS = 60
_MOST_ROWS = 4000


def fit_part_timers(problem: Problem, frame: FittedFrame) -> dict[str, PartTimer]:
    """The largest timers. Those that are no channel's `systems` get ordinary least squares.

    Its costs are kept if they are 5 standard errors, 3% of that kind's largest, and 0.3% of the
    frame, and if the kind is not curved.
    """
    pool, sample = problem.pool, problem.pool.timers
    timers = {n: ms for n, ms in sample.columns.items() if n not in {TIMED_FRAMES, *pool.blocks.ms}}
    if not timers or not len(sample.row):
        return {}
    rows = thinning(len(sample.row), _MOST_ROWS)
    names = sorted(timers, key=lambda name: -timers[name].mean())[:_MOST_PARTS]
    root = np.sqrt(sample.columns[TIMED_FRAMES][rows, None])
    ms = root * np.column_stack([timers[name][rows] for name in names])
    design = problem.without_nuisances().design[sample.row[rows]]
    means, lines = Lines.fit(root, ms), Lines.fit(root * design, ms)
    costs = lines.coefs
    clear = (costs > 5 * lines.errors) & (len(ms) > 3 * design.shape[1])
    clear &= ~solve(design, ms[:, 0]).undecided
    clear &= costs > 0.03 * (costs * clear).max(axis=0)
    clear &= costs * design.mean(axis=0) > 0.003 * np.nanmean(pool.blocks.ms[pool.time])
    channels = [fitted.channel for fitted in frame.channels.values()]
    curved = {k for c in channels for k, term in c.results.counted.items() if not term.is_linear}
    places = {kind: problem.places[kind][0] for kind in problem.counted if kind not in curved}
    places.pop(ALL_ASSETS, None)
    joint = {system.timer: system.costs_ms for channel in channels for system in channel.systems}
    return {
        name: PartTimer(
            float(means.coefs[at, 0]),
            float(means.errors[at, 0]),
            joint.get(name, {k: float(costs[at, i]) for k, i in places.items() if clear[at, i]}),
        )
        for at, name in enumerate(names)
    }
