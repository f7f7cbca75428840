"""Proposes the rows at which the overhead may change.

They are the changes of map, the rare leaps of the counts, and the rows at which a moving sum of the
residuals jumps (MOSUM).
"""

import numpy as np

from framecost.fitting.pauses import find_pause_rows
from framecost.fitting.pool import position
from framecost.fitting.problem import Fit, Problem
from framecost.regression import Floats, Indices
from framecost.regression.robust import mad, median

WINDOW = 16
"""Blocks to each side of a change point that show the level there."""
MARKED_JUMP = 0.04
UNMARKED_JUMP = 0.15
"""Without an event, a jump must be larger than a machine's switches of speed."""
_HUGE_JUMP = 1.5
_TICKS_MS = 1.5
"""Under a coarse clock, a jump must also be larger than one of its ticks."""
MOST_CHANGES = 40
_FEWEST_STEPS, _SMALL_MOVE = 8, 0.3
"""Of a staircase, and the share of its range by which a count may move at one."""
_MOST_LEAPS, _CHANGES_PER_LEAP = 8, 20


def propose_leaps(fit: Fit) -> Indices:
    """The fit's change points, and the further rows at which its entities' time leaps.

    Empty unless there are such rows, and they are few among many changes of the counts.
    """
    observed, offsets = fit.problem.observed, fit.nuisance_ms("segment")
    ms, paused = fit.fitted_ms - offsets, find_pause_rows(fit.problem)
    edges = np.flatnonzero((np.diff(offsets) != 0) & observed.linked[1:]) + 1
    leaps = np.abs(np.diff(ms)) / ms.mean()
    most = min(_MOST_LEAPS, fit.problem.changes / _CHANGES_PER_LEAP)
    crowded = np.count_nonzero(leaps > UNMARKED_JUMP) > most
    rows = np.flatnonzero(leaps > (1 + crowded) * UNMARKED_JUMP) + 1
    if not all(term.is_linear for term in fit.problem.counted.values()):
        # A curve may stand in for a map's overhead, where the map has more of its kind.
        rows = np.union1d(rows, find_marked_rows(fit, maps=True))
    inside = (rows > WINDOW) & (rows < len(ms) - WINDOW)
    rows = rows[inside & (np.diff(rows, prepend=0) > WINDOW) & ~np.isin(rows, observed.starts)]
    rows = rows[(np.abs(rows[:, None] - edges) > WINDOW).all(axis=1)]
    few = 0 < len(rows) <= most
    return np.union1d(rows, edges[paused[edges] == paused[edges - 1]]) if few else rows[:0]


def find_marked_rows(fit: Fit, *, maps: bool = False) -> Indices:
    """The first row of the problem at or after each event, or each change of map."""
    block, pool = fit.problem.block, fit.problem.pool
    place = position(pool.capture[block], pool.blocks.row[block])
    every = (capture.map_changes if maps else capture.marks for capture in pool.captures)
    events = [position(number, row) for number, rows in enumerate(every) for row in rows]
    return np.array(sorted(set(np.searchsorted(place, events).tolist())), np.intp)


def propose_changes(fit: Fit) -> Indices:
    """The changes of map, and the rows at which the residuals jump."""
    problem, ms, run = fit.problem, fit.problem.observed.ms, fit.problem.observed.run
    if len(ms) < 6 * WINDOW or not any(c.ordered for c in problem.pool.captures):
        return np.arange(0)
    # Counts stand still in a pause, so spawning must not be allowed to explain it.
    resid = ms - fit.fitted_ms + fit.nuisance_ms("create", "free")
    total, level = (np.append(0, np.cumsum(values)) for values in (resid, ms))
    at, jump = np.arange(WINDOW, len(ms) - WINDOW), np.zeros(len(ms) + 1)
    jump[at] = total[at + WINDOW] + total[at - WINDOW] - 2 * total[at]
    lower = np.minimum(level[at + WINDOW] - level[at], level[at] - level[at - WINDOW])
    jump[at] /= np.maximum(lower, WINDOW * ms.mean())
    jump[at] *= run[at - WINDOW] == run[at + WINDOW]
    usual, marks = mad(jump[at], 0), find_marked_rows(fit)
    # The ends of a pause have their term already.
    jump[:-1] *= np.diff(find_pause_rows(problem), prepend=False) == 0
    # Where the counts leap with the map, wrong costs can hide the jump of its overhead.
    maps = np.isin(marks, find_marked_rows(fit, maps=True)) & problem.changes_often
    marks = marks[np.abs(jump[marks]) > np.where(maps, 0, max(MARKED_JUMP, 2 * usual))]
    found = sorted(marks.tolist(), key=lambda row: -abs(jump[row]))[:MOST_CHANGES]
    if problem.changes_often or not problem.counted:
        jump[np.abs(jump) <= max(UNMARKED_JUMP, 5 * usual)] = 0
        found += _drop_cost_steps(problem, _locate_jumps(problem, resid, jump, found))
    return np.unique(found).astype(np.intp)


def _locate_jumps(
    problem: Problem, resid: Floats, jump: Floats, marks: list[int]
) -> dict[int, int]:
    """The rows of the largest jumps that lie apart from the marks, and which way each goes."""
    ways, large = dict.fromkeys(marks, 0), np.flatnonzero(jump)
    for row in large[np.argsort(-np.abs(jump[large]))].tolist():
        way, half = int(np.sign(jump[row])), WINDOW // 2
        # Both ends of a short spell are kept only if it is far slower than a busy machine makes it.
        reach = {-way: 0.75} if abs(jump[row]) > _HUGE_JUMP else {}
        apart = (abs(row - at) > WINDOW * reach.get(own, 2) for at, own in ways.items())
        if len(ways) < MOST_CHANGES and all(apart):
            near = way * resid[row - WINDOW : row + WINDOW]
            least = max(3 * mad(np.diff(near)), _TICKS_MS * problem.observed.is_coarse)
            if (size := median(near[WINDOW:]) - median(near[:WINDOW])) > least:
                # The costs come from quick changes, so a sharp jump must be met on its row.
                steps = np.diff(near)[half:-half]
                at = row - half + 1 + int(steps.argmax()) if steps.max() > size / 2 else row
                ways[min(max(at, WINDOW), len(resid) - WINDOW - 1)] = way
    return {row: way for row, way in ways.items() if way}


def _drop_cost_steps(problem: Problem, ways: dict[int, int]) -> list[int]:
    """The jumps, unless most go with small changes of one count, as when work is batched."""
    rows, signs = np.array(list(ways), np.intp), np.array(list(ways.values()))
    for n in (problem.data[kind] for kind in problem.counted if len(ways) >= _FEWEST_STEPS):
        moves = np.append([0, 0], n[2:] - n[:-2])
        moves = np.sign(moves) * (np.abs(moves) < _SMALL_MOVE * np.ptp(n))
        along = (moves[rows] == signs) | (moves[rows + 1] == signs)
        by_chance = np.count_nonzero(moves) / len(n) / 2
        if along.mean() > max(0.75, by_chance + 1.5 / np.sqrt(len(rows))):
            return list(rows[~along])
    return list(rows)
