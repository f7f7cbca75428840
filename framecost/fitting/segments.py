"""Gives menus, cinematics and each map an overhead of its own, so that no entity pays for it.

Each segment between proposed change points gets an offset in the fit, and a change point stays if
the offsets confirm it.
"""

import numpy as np

from framecost.fitting.change_points import (
    MARKED_JUMP,
    MOST_CHANGES,
    UNMARKED_JUMP,
    WINDOW,
    find_marked_rows,
    propose_changes,
)
from framecost.fitting.pauses import find_idle_rows, find_pause_rows
from framecost.fitting.problem import Fit, fit_problem
from framecost.frames.spans import span_at, span_lengths, sums
from framecost.model.records import Segment
from framecost.model.terms.standard import Nuisance
from framecost.names import OVERHEAD
from framecost.regression import Flags, Floats, Indices
from framecost.regression.robust import median

_FAR_NEARER = 0.4
"""The ratio of two fits' errors."""


def add_segments(fit: Fit, changes: Indices | None = None) -> Fit | None:
    """The fit with an offset for each segment whose level clearly differs; None if none does.

    The rows at which they may begin are `changes`, or else those at which the residuals jump.
    """
    changes = propose_changes(fit) if changes is None else changes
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
    problem, rows = fit.problem, find_marked_rows(fit, maps=True)
    rows = np.setdiff1d(rows[rows < len(problem.block)], problem.observed.starts)
    if not (problem.per_frame and problem.changes_often and 0 < len(rows) <= MOST_CHANGES):
        return None
    return _fit_offsets(fit, rows, _rank_segments(fit, rows))


def _segment_starts(fit: Fit, changes: Indices) -> Indices:
    return np.sort(np.append(fit.problem.observed.starts, changes))


def _rank_segments(fit: Fit, changes: Indices) -> Floats:
    """Each segment's share of the entities, plus 2 unless its counts stand still, as in a pause."""
    problem, starts = fit.problem, _segment_starts(fit, changes)
    counts, weight = [problem.data[kind] for kind in problem.counted], problem.observed.weight
    busy = sums(sum((n / max(n.mean(), 1e-300) for n in counts), 1e-6) * weight, starts)
    lengths = span_lengths(starts, len(weight))
    # A change point may be a little off, and a menu changes a count as it opens.
    margins = np.minimum(WINDOW, lengths // 4)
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
    least = np.maximum(3 * errors, UNMARKED_JUMP * problem.observed.ms.mean())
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
    level = np.array([observed.ms[at - WINDOW : at + WINDOW].mean() for at in changes])
    marked = np.isin(changes, find_marked_rows(fit))
    least = np.where(marked, MARKED_JUMP, 0.8 * UNMARKED_JUMP) * level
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
