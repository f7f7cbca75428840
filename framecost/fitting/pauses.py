"""Gives each short pause, such as an open inventory, an overhead of its own.

A pause is a spell in which no count changes for longer than in play, and at whose ends the time
jumps. The search for segments needs long spells to each side of a jump, and misses these.
"""

import numpy as np

from framecost.fitting.problem import Fit, Problem, fit_problem
from framecost.frames.spans import span_lengths, sums
from framecost.model.terms.standard import Nuisance
from framecost.regression import Flags, Floats
from framecost.regression.robust import mad, median, quantile

_PAUSE = "pause"
"""How the name of a pause's term begins."""
_LEAST_JUMP = 0.25
"""A log ratio."""
_FEWEST_FRAMES = 24
_PAUSE_RATIO, _IDLE_RATIO = 1.5, 5.0
"""To the usual hold of the counts: for a spell with a jump at its ends, and for any."""
_IDLE_SHARE = 0.8
_BESIDE = 4
"""Blocks that show the level of the play to each side."""
_MOST_PAUSES = 40


def add_pauses(fit: Fit) -> Fit | None:
    """The fit with an offset for each pause; None if there is none."""
    problem, observed = fit.problem, fit.problem.observed
    ordered = problem.per_frame and all(capture.ordered for capture in problem.pool.captures)
    if not (ordered and problem.counted and problem.changes_often) or observed.is_coarse:
        return None
    jumps = np.abs(np.diff(np.log(observed.ms), prepend=0))
    least = max(_LEAST_JUMP, 6 * mad(jumps, 0))
    starts = np.flatnonzero(problem.changed | (jumps > least) | ~observed.linked)
    ends = np.append(starts[1:], len(jumps))
    frames = sums(_list_frames(problem), starts)
    long = np.flatnonzero(frames >= max(_FEWEST_FRAMES, _PAUSE_RATIO * _usual_hold(problem)))
    # A block in which a pause begins or ends holds some of both levels.
    steep = np.convolve(jumps > least, np.ones(3), "same") > 0
    long = long[steep[starts[long]] | steep[ends[long].clip(max=len(jumps) - 1)]]
    longest = long[np.argsort(-frames[long], kind="stable")[: 4 * _MOST_PAUSES]]
    spells = [slice(starts[at], ends[at]) for at in longest]
    pauses = [each for each in spells if _stands_apart(fit, each, least)][:_MOST_PAUSES]
    rows = np.arange(len(jumps))
    offsets = {
        Nuisance("segment", f"{_PAUSE} {each.start}"): 1.0
        * (each.start <= rows)
        * (rows < each.stop)
        for each in pauses
    }
    return fit_problem(problem.with_nuisances(offsets)) if offsets else None


def _stands_apart(fit: Fit, spell: slice, least: float) -> bool:
    """Whether the time jumps the same way from the play to each side, and not with the counts."""
    ms, run = fit.problem.observed.ms, fit.problem.observed.run
    sides = (np.arange(spell.start - _BESIDE, spell.start), spell.stop + np.arange(_BESIDE))
    ways = set()
    for rows in (side for side in sides if side[0] >= 0 and side[-1] < len(ms)):
        if (run[rows] == run[spell.start]).all():
            beside = median(ms[rows])
            jump, fitted = (median(x[spell]) - median(x[rows]) for x in (ms, fit.fitted_ms))
            clear = abs(np.log1p(jump / beside)) > least and fitted / jump < 0.5
            ways.add(np.sign(jump) * clear)
    return ways in ({1}, {-1})


def _list_frames(problem: Problem) -> Floats:
    return problem.pool.blocks.frames[problem.block]


def _usual_hold(problem: Problem) -> float:
    """The frames for which all counts stand still, at the most in nine of ten such spells."""
    return quantile(sums(_list_frames(problem), np.flatnonzero(problem.changed)), 0.9)


def find_pause_rows(problem: Problem) -> Flags:
    """The rows that lie in a pause with a term of its own."""
    paused = np.zeros(len(problem.block), bool)
    for term in problem.nuisances:
        if term.role == "segment" and term.name.startswith(_PAUSE):
            paused |= problem.data[term] > 0
    return paused


def find_idle_rows(problem: Problem) -> Flags:
    """The rows of pauses, and of segments that lie mostly in a very long spell with no change."""
    idle = find_pause_rows(problem)
    if problem.counted and (columns := problem.nuisance_columns("segment")):
        frames, starts = _list_frames(problem), np.flatnonzero(problem.changed)
        long = sums(frames, starts) > _IDLE_RATIO * _usual_hold(problem)
        still = long.repeat(span_lengths(starts, len(frames)))
        offsets = problem.design[:, columns]
        idle |= offsets[:, (frames * (still - _IDLE_SHARE)) @ offsets > 0].any(axis=1)
    return idle
