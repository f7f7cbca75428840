"""Gives menus, cinematics and each map an overhead of its own, so that no entity pays for it."""

import re
from dataclasses import replace

import numpy as np

from framecost.fitting.pool import Pool, short_names
from framecost.fitting.problem import Fit, solved
from framecost.frames.spans import span_at, sums
from framecost.model.records import Stretch
from framecost.regression import Floats, Indices
from framecost.regression.robust import median, spread

_REACH = 16
"""Blocks to each side of a boundary that show the level there."""
_MARKED_JUMP = 0.04
_UNMARKED_JUMP = 0.15
"""Without an event, a jump must be larger than a machine's switches of speed."""
_MOST_BOUNDARIES = 40
_KEY = "stretch"
_FOLDERS = re.compile(r"(?:[A-Za-z]:)?[\\/].*[\\/]")
"""An event may name a map by a path, which can hold a user's name."""


def with_stretches(fit: Fit, pool: Pool) -> Fit:
    """The fit with an offset for each stretch whose level clearly differs."""
    plain, boundaries = fit, np.arange(0)
    for _ in range(3):
        found = _candidates(fit, pool, boundaries)
        if not len(found):
            break
        trial = _offset(plain, np.union1d(boundaries, found))
        before, boundaries = boundaries, _confirmed(trial, pool)
        if np.array_equal(before, boundaries):
            break
        fit = _offset(plain, boundaries) if len(boundaries) else plain
    return fit


def _marked(fit: Fit, pool: Pool) -> list[int]:
    """The first row of the problem at or after each event."""
    problem = fit.problem
    place = pool.capture[problem.block] * 2**40 + pool.blocks.row[problem.block]
    events = [n * 2**40 + row for n, capture in enumerate(pool.captures) for row in capture.marks]
    return list(dict.fromkeys(np.searchsorted(place, events).tolist()))


def _candidates(fit: Fit, pool: Pool, known: Indices) -> Indices:
    runs = fit.problem.runs
    if len(runs.ms) < 6 * _REACH or not any(capture.ordered for capture in pool.captures):
        return np.arange(0)
    miss = runs.ms - fit.fitted_ms
    total = np.concatenate([[0], np.cumsum(miss)])
    level = np.concatenate([[0], np.cumsum(runs.ms)])
    at = np.arange(_REACH, len(miss) - _REACH)
    jump = np.abs(total[at + _REACH] + total[at - _REACH] - 2 * total[at])
    jump /= np.maximum((level[at + _REACH] - level[at - _REACH]) / 2, _REACH * runs.ms.mean())
    jump[runs.run[at - _REACH] != runs.run[at + _REACH]] = 0
    usual = 1.4826 * median(jump)
    marks = np.array([row for row in _marked(fit, pool) if at[0] <= row <= at[-1]], np.intp)
    marks = marks[jump[marks - _REACH] > max(_MARKED_JUMP, 2 * usual)]
    found = sorted(marks.tolist(), key=lambda row: -jump[row - _REACH])[:_MOST_BOUNDARIES]
    steps = np.count_nonzero(np.diff(fit.fitted_ms))
    large = np.flatnonzero(jump > max(_UNMARKED_JUMP, 5 * usual))
    # With few steps in the counts, a jump of the overhead cannot be told from a cost.
    if steps >= 10 + 3 * len(fit.problem.laws) or not fit.problem.laws:
        for row in at[large[np.argsort(-jump[large])]].tolist():
            if len(found) >= _MOST_BOUNDARIES:
                break
            apart = all(abs(row - other) > 2 * _REACH for other in [*found, *known])
            change = median(miss[row : row + _REACH]) - median(miss[row - _REACH : row])
            if apart and abs(change) > 3 * spread(np.diff(miss[row - _REACH : row + _REACH])):
                found.append(row)
    return np.setdiff1d(found, known).astype(np.intp)


def _offset(plain: Fit, boundaries: Indices) -> Fit:
    """In each run, the stretch that holds the most entities keeps the common overhead."""
    problem = plain.problem
    runs = problem.runs
    starts = np.union1d(runs.starts, boundaries)
    present = sum((n / max(n.mean(), 1e-300) for n in problem.counts.values()), 1e-6)
    busy = sums(present * runs.weight, starts)
    stretch = span_at(starts, np.arange(len(runs.ms)))
    offsets = {
        (_KEY, str(start)): 1.0 * (stretch == number)
        for number, start in enumerate(starts)
        if number != np.where(runs.run[starts] == runs.run[start], busy, -1).argmax()
    }
    return solved(replace(problem, nuisances=problem.nuisances | offsets), plain)


def _extents(fit: Fit) -> dict[tuple[str, str], Indices]:
    nuisances = fit.problem.nuisances
    return {key: np.flatnonzero(c) for key, c in nuisances.items() if key[0] == _KEY and c.any()}


def _confirmed(fit: Fit, pool: Pool) -> Indices:
    problem, solution = fit.problem, fit.solution
    extents = _extents(fit)
    edges = {int(row) for rows in extents.values() for row in (rows[0], rows[-1] + 1)}
    edges -= {*problem.runs.starts.tolist(), len(problem.block)}
    columns = [problem.columns()[key][0] for key in extents]
    offsets = problem.design()[:, columns]
    marks, kept = _marked(fit, pool), []
    for row in sorted(edges):
        contrast = offsets[row] - offsets[row - 1]
        jump = abs(contrast @ solution.coefficients[columns])
        error = np.linalg.norm(contrast @ solution.root[columns])
        least = _MARKED_JUMP if row in marks else 0.8 * _UNMARKED_JUMP
        level = problem.runs.ms[row - _REACH : row + _REACH].mean()
        seen = not (contrast @ solution.blind[columns]).any()
        if seen and jump > max(least * level, 3 * error):
            kept.append(row)
    return np.array(kept, np.intp)


def extra_ms(fit: Fit) -> Floats:
    """Each row's overhead beyond the common one."""
    extra = np.zeros(len(fit.problem.block))
    for key, rows in _extents(fit).items():
        extra[rows] = fit.nuisance(key)[0]
    return extra


def stretches_of(fit: Fit, pool: Pool) -> list[Stretch]:
    """The stretches that have an overhead of their own."""
    found = []
    for key, rows in _extents(fit).items():
        blocks = fit.problem.block[rows]
        number, row = int(pool.capture[blocks[0]]), pool.blocks.row[blocks[0]]
        capture = pool.captures[number]
        span = span_at(capture.trace.row, row)
        events = [text for at, text in capture.marks.items() if at <= row and text]
        found.append(
            Stretch(
                capture=short_names(pool.captures)[number],
                first_frame=int(capture.trace.frame[span] + row - capture.trace.row[span]),
                frames=int(pool.blocks.frames[blocks].sum()),
                event=_FOLDERS.sub("", events[-1])[:80] if events else "",
                extra_ms=fit.nuisance(key)[0],
            )
        )
    return found
