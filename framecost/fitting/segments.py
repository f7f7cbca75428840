"""Gives menus, cinematics and each map an overhead of its own, so that no entity pays for it.

Change points are proposed where a moving sum of the residuals jumps (MOSUM). Each segment then gets
an offset in the fit, and a change point stays if the offsets confirm it.
"""

import numpy as np

from framecost.fitting.pauses import find_idle_rows, find_pause_rows
from framecost.fitting.pool import position
from framecost.fitting.problem import Fit, Problem, fit_problem
from framecost.frames.spans import span_at, span_lengths, sums
from framecost.model.records import Segment
from framecost.model.terms.standard import Nuisance
from framecost.names import OVERHEAD
from framecost.regression import Flags, Floats, Indices
from framecost.regression.robust import mad, median

_WINDOW = 16
"""Blocks to each side of a change point that show the level there."""
_MARKED_JUMP = 0.04
_UNMARKED_JUMP = 0.15
"""Without an event, a jump must be larger than a machine's switches of speed."""
_HUGE_JUMP = 1.5
_TICKS_MS = 1.5
"""Under a coarse clock, a jump must also be larger than one of its ticks."""
_FAR_NEARER = 0.4
_MOST_CHANGES = 40
_FEWEST_STEPS, _SMALL_MOVE = 8, 0.3
"""Of a staircase, and the share of its range by which a count may move at one."""
_MOST_LEAPS, _CHANGES_PER_LEAP = 8, 20


def add_segments(fit: Fit, changes: Indices | None = None) -> Fit | None:
    """The fit with an offset for each segment whose level clearly differs; None if none does.

    The rows at which they may begin are `changes`, or else those at which the residuals jump.
    """
    changes = _propose(fit) if changes is None else changes
    while len(changes):
        trial = _fit_offsets(fit, changes, _rank_segments(fit, changes))
        # An offset rests on the few rows at its ends, so the jackknife can make it look vague.
        far_nearer = trial.log_errors.mean() < _FAR_NEARER * fit.log_errors.mean()
        if len(kept := _confirm(trial, changes, 1.5 if far_nearer else 3)) == len(changes):
            return _avoid_pauses(fit, trial, changes)
        changes = kept
    return None


def add_maps(fit: Fit) -> Fit | None:
    """The fit with an offset for each map, untested: rough costs could hide how maps differ."""
    problem, rows = fit.problem, _marked_rows(fit, maps=True)
    rows = np.setdiff1d(rows[rows < len(problem.block)], problem.observed.starts)
    if not (problem.per_frame and problem.changes_often and 0 < len(rows) <= _MOST_CHANGES):
        return None
    return _fit_offsets(fit, rows, _rank_segments(fit, rows))


def add_leaps(fit: Fit) -> Indices:
    """The fit's change points, and the further rows at which its entities' time leaps.

    Empty unless there are such rows, and they are few among many changes of the counts.
    """
    observed, offsets = fit.problem.observed, fit.nuisance_ms("segment")
    ms, paused = fit.fitted_ms - offsets, find_pause_rows(fit.problem)
    edges = np.flatnonzero((np.diff(offsets) != 0) & observed.linked[1:]) + 1
    leaps = np.abs(np.diff(ms)) / ms.mean()
    most = min(_MOST_LEAPS, fit.problem.changes / _CHANGES_PER_LEAP)
    crowded = np.count_nonzero(leaps > _UNMARKED_JUMP) > most
    rows = np.flatnonzero(leaps > (1 + crowded) * _UNMARKED_JUMP) + 1
    inside = (rows > _WINDOW) & (rows < len(ms) - _WINDOW)
    rows = rows[inside & (np.diff(rows, prepend=0) > _WINDOW) & ~np.isin(rows, observed.starts)]
    if not all(term.is_linear for term in fit.problem.counted.values()):
        # A curve may stand in for a map's overhead, where the map has more of its kind.
        maps = _marked_rows(fit, maps=True)
        rows = np.union1d(rows, maps[(maps > _WINDOW) & (maps < len(ms) - _WINDOW)])
        rows = rows[(np.diff(rows, prepend=0) > _WINDOW) & ~np.isin(rows, observed.starts)]
    rows = rows[(np.abs(rows[:, None] - edges) > _WINDOW).all(axis=1)]
    few = 0 < len(rows) <= most
    return np.union1d(rows, edges[paused[edges] == paused[edges - 1]]) if few else rows[:0]


def _marked_rows(fit: Fit, *, maps: bool = False) -> Indices:
    """The first row of the problem at or after each event, or each change of map."""
    block, pool = fit.problem.block, fit.problem.pool
    place = position(pool.capture[block], pool.blocks.row[block])
    every = (capture.map_changes if maps else capture.marks for capture in pool.captures)
    events = [position(number, row) for number, rows in enumerate(every) for row in rows]
    return np.array(sorted(set(np.searchsorted(place, events).tolist())), np.intp)


def _propose(fit: Fit) -> Indices:
    problem, ms, run = fit.problem, fit.problem.observed.ms, fit.problem.observed.run
    if len(ms) < 6 * _WINDOW or not any(c.ordered for c in problem.pool.captures):
        return np.arange(0)
    # Counts stand still in a pause, so spawning must not be allowed to explain it.
    resid = ms - fit.fitted_ms + fit.nuisance_ms("create", "free")
    total, level = (np.append(0, np.cumsum(values)) for values in (resid, ms))
    at, jump = np.arange(_WINDOW, len(ms) - _WINDOW), np.zeros(len(ms) + 1)
    jump[at] = total[at + _WINDOW] + total[at - _WINDOW] - 2 * total[at]
    lower = np.minimum(level[at + _WINDOW] - level[at], level[at] - level[at - _WINDOW])
    jump[at] /= np.maximum(lower, _WINDOW * ms.mean())
    jump[at] *= run[at - _WINDOW] == run[at + _WINDOW]
    usual, marks = mad(jump[at], 0), _marked_rows(fit)
    # The ends of a pause have their term already.
    jump[:-1] *= np.diff(find_pause_rows(problem), prepend=False) == 0
    # Where the counts leap with the map, wrong costs can hide the jump of its overhead.
    maps = np.isin(marks, _marked_rows(fit, maps=True)) & problem.changes_often
    marks = marks[np.abs(jump[marks]) > np.where(maps, 0, max(_MARKED_JUMP, 2 * usual))]
    found = sorted(marks.tolist(), key=lambda row: -abs(jump[row]))[:_MOST_CHANGES]
    if problem.changes_often or not problem.counted:
        jump[np.abs(jump) <= max(_UNMARKED_JUMP, 5 * usual)] = 0
        found += _drop_cost_steps(problem, _locate_jumps(problem, resid, jump, found))
    return np.unique(found).astype(np.intp)


def _locate_jumps(
    problem: Problem, resid: Floats, jump: Floats, marks: list[int]
) -> dict[int, int]:
    """The rows of the largest jumps that lie apart from the marks, and which way each goes."""
    ways, large = dict.fromkeys(marks, 0), np.flatnonzero(jump)
    for row in large[np.argsort(-np.abs(jump[large]))].tolist():
        way, half = int(np.sign(jump[row])), _WINDOW // 2
        # Both ends of a short spell are kept only if it is far slower than a busy machine makes it.
        reach = {-way: 0.75} if abs(jump[row]) > _HUGE_JUMP else {}
        apart = (abs(row - at) > _WINDOW * reach.get(own, 2) for at, own in ways.items())
        if len(ways) < _MOST_CHANGES and all(apart):
            near = way * resid[row - _WINDOW : row + _WINDOW]
            least = max(3 * mad(np.diff(near)), _TICKS_MS * problem.observed.is_coarse)
            if (size := median(near[_WINDOW:]) - median(near[:_WINDOW])) > least:
                # The costs come from quick changes, so a sharp jump must be met on its row.
                steps = np.diff(near)[half:-half]
                at = row - half + 1 + int(steps.argmax()) if steps.max() > size / 2 else row
                ways[min(max(at, _WINDOW), len(resid) - _WINDOW - 1)] = way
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


def _segment_starts(fit: Fit, changes: Indices) -> Indices:
    return np.sort(np.append(fit.problem.observed.starts, changes))


def _rank_segments(fit: Fit, changes: Indices) -> Floats:
    """Each segment's share of the entities, plus 2 unless its counts stand still, as in a pause."""
    problem, starts = fit.problem, _segment_starts(fit, changes)
    counts, weight = [problem.data[kind] for kind in problem.counted], problem.observed.weight
    busy = sums(sum((n / max(n.mean(), 1e-300) for n in counts), 1e-6) * weight, starts)
    lengths = span_lengths(starts, len(weight))
    # A change point may be a little off, and a menu changes a count as it opens.
    margins = np.minimum(_WINDOW, lengths // 4)
    moves = [
        any(np.ptp(n[first:end]) for n in counts)
        for first, end in zip(starts + margins, starts + lengths - margins, strict=True)
    ]
    return busy / busy.sum() + 2 * np.array(moves)


def _avoid_pauses(plain: Fit, trial: Fit, changes: Indices) -> Fit:
    """Refit if a segment with an overhead clearly below zero keeps the common one needlessly.

    Its entities do not work, though their counts may change: a paused game still spawns menus.
    Still counts weigh more, since the line through a curved cost also starts below zero.
    """
    starts = _segment_starts(trial, changes)
    negative = _has_negative_overhead(trial, starts)
    if negative.all() or not (negative & (trial.nuisance_ms("segment")[starts] == 0)).any():
        return trial
    return _fit_offsets(plain, changes, _rank_segments(plain, changes) + ~negative)


def _has_negative_overhead(fit: Fit, rows: Indices) -> Flags:
    """Whether the overhead with its offset is below zero, by much and by three standard errors."""
    problem, solution = fit.problem, fit.solution
    columns = [problem.places[OVERHEAD][0], *problem.nuisance_columns("segment")]
    contrasts = problem.design[:, columns][rows]
    errors = np.linalg.norm(contrasts @ solution.cov_factor[columns], axis=1)
    least = np.maximum(3 * errors, _UNMARKED_JUMP * problem.observed.ms.mean())
    known = ~(contrasts @ solution.null_space[columns]).any(axis=1)
    return np.asarray(known & (contrasts @ solution.coefs[columns] < -least))


def find_paused_blocks(fit: Fit) -> Indices:
    """The pool's blocks in idle segments, and in those whose offset undoes the entities' work."""
    rows = np.flatnonzero(fit.nuisance_ms("segment") < 0)
    paused = find_idle_rows(fit.problem)
    if len(rows):
        paused[rows] |= _has_negative_overhead(fit, rows)
    return fit.problem.block[paused]


def _fit_offsets(plain: Fit, changes: Indices, ranks: Floats) -> Fit:
    """In each run, the segment of the highest rank keeps the common overhead."""
    problem, observed = plain.problem, plain.problem.observed
    starts = _segment_starts(plain, changes)
    segment = np.where(find_pause_rows(problem), -1, span_at(starts, np.arange(len(observed.ms))))
    offsets = {
        Nuisance("segment", str(start)): 1.0 * (segment == number)
        for number, start in enumerate(starts)
        if number != np.where(observed.run[starts] == observed.run[start], ranks, -1).argmax()
        and number in segment
    }
    # Afresh, since the plain fit gave next to no weight to the rows on which the level jumps.
    return fit_problem(problem.with_nuisances(offsets))


def _confirm(fit: Fit, changes: Indices, least_z: float) -> Indices:
    """Those change points at which the offsets step by enough, and by so many standard errors."""
    design, solution, observed = fit.problem.design, fit.solution, fit.problem.observed
    columns = fit.problem.nuisance_columns("segment")
    contrasts = (design[changes] - design[changes - 1])[:, columns]
    level = np.array([observed.ms[at - _WINDOW : at + _WINDOW].mean() for at in changes])
    marked = np.isin(changes, _marked_rows(fit))
    least = np.where(marked, _MARKED_JUMP, 0.8 * _UNMARKED_JUMP) * level
    errors = np.linalg.norm(contrasts @ solution.cov_factor[columns], axis=1)
    jumps = contrasts @ solution.coefs[columns]
    clear = np.abs(jumps) > np.maximum(least, least_z * errors)
    # A machine that is suddenly slow recovers, and then the residuals take the jump back.
    starts = _segment_starts(fit, changes)
    resid = sums(observed.ms - fit.fitted_ms, starts) / span_lengths(starts, len(design))
    undone = -np.diff(resid)[np.searchsorted(starts, changes) - 1] * np.sign(jumps)
    clear &= marked | (undone < np.abs(jumps) / 2)
    return changes[clear & ~(contrasts @ solution.null_space[columns]).any(axis=1)]


def list_segments(fit: Fit) -> list[Segment]:
    """The segments that have an overhead of their own."""
    pool, idle, found = fit.problem.pool, find_paused_blocks(fit), []
    for column in fit.problem.nuisance_columns("segment"):
        if not len(blocks := fit.problem.block[fit.problem.design[:, column] > 0]):
            continue
        number, row = int(pool.capture[blocks[0]]), pool.blocks.row[blocks[0]]
        trace, marks = pool.captures[number].trace, pool.captures[number].marks
        span = span_at(trace.row, row)
        events = ["", *(text for at, text in marks.items() if at <= row and text)]
        first, frames = trace.frame[span] + row - trace.row[span], pool.blocks.frames[blocks].sum()
        extra_ms = float(fit.solution.coefs[column])
        name, event = pool.capture_names[number], events[-1][:80]
        ms = median(fit.problem.observed.ms[fit.problem.design[:, column] > 0])
        found.append(Segment(name, int(first), int(frames), event, extra_ms, blocks[0] in idle, ms))
    return sorted(
        found, key=lambda each: (pool.capture_names.index(each.capture), each.first_frame)
    )
