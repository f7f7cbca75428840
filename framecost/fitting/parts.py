"""The mean of each part timer, and each kind's cost in it, by which the gate says what moved."""

import numpy as np

from framecost.fitting.assets.folding import ALL_ASSETS
from framecost.fitting.pool import Pool
from framecost.fitting.problem import Problem
from framecost.fitting.threads import FittedFrame
from framecost.fitting.timer_curves import fit_timer_curves
from framecost.frames.reduction import TIMED_FRAMES, Sample
from framecost.model.records import PartTimer
from framecost.model.results import Results
from framecost.names import same
from framecost.regression import Floats
from framecost.regression.least_squares import solve
from framecost.regression.lines import Lines
from framecost.regression.robust import thinning

_MOST_PARTS = 60
_MOST_ROWS = 4000
_NOTABLE_SPIKES = 0.1
"""Of a timer's steady mean. Less may only be that the frames left out had other counts."""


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
    costs_ms = {
        name: joint.get(name, {k: float(costs[at, i]) for k, i in places.items() if clear[at, i]})
        for at, name in enumerate(names)
    }
    homes = {s.timer: at for at, channel in enumerate(channels) for s in channel.systems}
    curves, timed = dict[str, Results](), (sample.row[rows], sample.columns[TIMED_FRAMES][rows])
    for home in dict.fromkeys(map(homes.get, names)):
        times = {name: timers[name][rows] for name in names if homes.get(name) == home}
        possible = channels if home is None else [channels[home]]
        curves |= fit_timer_curves(problem, possible, *timed, times, costs_ms)
    spikes_ms = _measure_spikes(pool, names)
    threads = {n: f.thread for each in pool.captures for n, f in each.header.timer_facts.items()}
    return {
        name: PartTimer(
            float(means.coefs[at, 0]),
            float(means.errors[at, 0]),
            costs_ms[name],
            curves.get(name),
            spikes_ms[name],
            same(threads[name], pool.blocks.ms) if threads.get(name) else None,
        )
        for at, name in enumerate(names)
    }


def _measure_spikes(pool: Pool, names: list[str]) -> dict[str, float]:
    """What each timer takes more over all gameplay frames than over the steady ones.

    A machine's pauses and slow spells raise the rest of the frame too, and are not counted.
    """

    def average(sample: Sample) -> Floats:
        columns = np.nan_to_num([sample.columns[name] for name in (pool.time, *names)])
        return np.asarray(np.average(columns, axis=1, weights=sample.columns[TIMED_FRAMES]))

    steady, played = average(pool.timers), average(pool.stack(lambda c: c.parts_in_play, 0))
    rest = (played[0] - played[1:]) / np.maximum(steady[0] - steady[1:], 1e-9)
    slowness = rest.clip(1, max(played[0] / max(steady[0], 1e-9), 1))
    spikes = played[1:] - slowness * steady[1:]
    spikes[spikes <= _NOTABLE_SPIKES * np.abs(steady[1:])] = 0
    return dict(zip(names, spikes.tolist(), strict=True))
