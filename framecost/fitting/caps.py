"""Finds frame limiters or vsync, and fits the work that they do not hide.

A cap censors the time from below, and vsync rounds it up to a whole number of refreshes.
"""

import msgspec
import numpy as np
from msgspec.structs import replace

from framecost.fitting.cap_search import CAPS_MS, search_caps
from framecost.fitting.estimation import estimate
from framecost.fitting.pool import position
from framecost.fitting.problem import Fit, Problem
from framecost.frames.sampling import shortest_frame_ms
from framecost.model.records import HELD_THROUGHOUT, Cap
from framecost.model.terms.base import design_matrix
from framecost.model.waiting import MOST_JITTER, is_display_rate
from framecost.regression import Flags, Floats
from framecost.regression.least_squares import solve
from framecost.regression.ordered_logit import fit_ordered_logit
from framecost.regression.robust import mad, median, moving_mean, quantile, thinning
from framecost.regression.variance import MIN_RUN_SD

_HEAVIER_ROWS = 5
_NEAR_BLOCKS, _ON_CAP = 8, 1.02
ABOVE_CAP = 1 + MOST_JITTER
"""A block that took this many times its cap did not wait for it, whatever the limiter's jitter."""


class Limiter(msgspec.Struct, frozen=True):
    """What held the frame time."""

    cap: Cap
    cap_ms: Floats
    """The cap in force in each of the pool's blocks, or 0. Under vsync, the refresh interval."""


def find_limiter(problem: Problem, frames_ms: Floats, busiest_ms: Floats) -> Limiter | None:
    """The caps that these times sit on, if any.

    `frames_ms` are single frames, and `busiest_ms` is the slowest thread in the pool's blocks.
    """
    cap_ms = np.zeros(len(busiest_ms))
    interval = _find_refresh_interval(frames_ms) if problem.per_frame else _find_steps(problem)
    if interval:
        return Limiter(Cap(interval, 1.0, stepped=True), cap_ms + interval)
    own = search_caps(problem.without_nuisances(), frames_ms, busiest_ms[problem.block])
    if not own.any():
        return None
    cap_ms[problem.block] = own
    lowest, *others = sorted(set(own[own > 0].tolist()))
    share = np.average(problem.observed.ms < ABOVE_CAP * own, weights=problem.observed.weight)
    return Limiter(Cap(lowest, float(share), others_ms=others), cap_ms)


def _find_refresh_interval(frames_ms: Floats) -> float | None:
    """The interval of which nearly all frames are whole multiples, and not all the same one."""
    shortest = shortest_frame_ms(frames_ms)
    for refreshes in (1, 2, 3):
        interval = shortest / refreshes
        multiples = np.round(frames_ms / interval)
        above, off = multiples > refreshes, frames_ms / interval - multiples
        fits = np.abs(off) < 0.08
        # Jitter puts single frames between two multiples; work that passes a cap stays there.
        lingers = (~fits[1:] & ~fits[:-1] & (off[1:] * off[:-1] > 0)).mean() > 0.02
        if above.mean() > 0.02 and min(fits[above].mean(), fits.mean()) > 0.85 and not lingers:
            flips = np.count_nonzero(np.diff(multiples))
            if is_display_rate(interval, 0.01) or (flips > 50 and 4 < interval < CAPS_MS[1]):
                return interval
    return None


def _find_steps(problem: Problem) -> float | None:
    """The refresh interval, if a table's rows are all multiples of it, and some share a step."""
    ms = problem.observed.ms
    if len(ms) < 5 or not ms.min() > 0 or not is_display_rate(interval := float(ms.min()), 0.01):
        return None
    multiples = np.round(ms / interval)
    mixes = len(np.unique(problem.design, axis=0))
    above = multiples[multiples > 1]
    # Whole frame rates that halve with each doubling of the count are multiples too.
    flat = 1 < len(np.unique(multiples)) <= mixes - 3 and len(above) > max(2, len(set(above)))
    return interval if flat and np.abs(ms / interval - multiples).max() < 0.08 else None


def _work_at_foot(problem: Problem, cap_ms: Floats) -> Floats:
    """A rough line through the times just above their caps: of a steep curve, only its foot."""
    ms, design = problem.observed.ms, problem.design
    above = ms > ABOVE_CAP * cap_ms
    foot = above & (ms <= max(2 * cap_ms[cap_ms > 0].min(), quantile(ms[above], 0.4)))
    rows = np.flatnonzero(foot)[thinning(int(foot.sum()), 3000)]
    return design @ solve(design[rows] / ms[rows, None], np.ones(len(rows))).coefs


def fit_above(problem: Problem, limiter: Limiter) -> Fit | None:
    """Fit the blocks whose predicted work clears the cap; None where too few do.

    Choosing by the measured time would keep the slow frames of light scenes and flatten the fit.
    """
    ms, cap_ms = problem.observed.ms, limiter.cap_ms[problem.block]
    if limiter.cap.share > HELD_THROUGHOUT:
        return None
    if not problem.per_frame:
        return _fit_table_above(problem, cap_ms)
    work = _work_at_foot(problem.without_nuisances(), cap_ms)
    margin, clear, found = 0.06, np.zeros(len(ms), bool), None
    # A lighter map waits at counts at which the others do not, and the line knows nothing of that.
    on_cap = ms < _ON_CAP * cap_ms
    waiting = on_cap & (
        moving_mean(on_cap.astype(float), np.ones(len(ms), bool), _NEAR_BLOCKS) > 0.7
    )
    for _ in range(3):
        before, clear = clear, _forget_waits(problem, (work > (1 + margin) * cap_ms) & ~waiting)
        enough = 4 * (len(problem.counted) + 1)
        if clear.sum() < enough or median((cap_ms / ms)[clear]) > 0.96:
            return None
        if (clear != before).mean() < 0.01 and found:
            break
        found = estimate(problem.only(clear))
        work = _predict_work(found, problem)
        # The noisier the frames, the further work must clear the cap to be seldom cut off by it.
        margin = min(0.75 * mad(found.problem.observed.ms / found.fitted_ms) + 0.02, 0.12)
    return found


def _forget_waits(problem: Problem, clear: Flags) -> Flags:
    """Without the blocks in which an averaged time still holds frames that waited."""
    pool = problem.pool
    memory = np.array([capture.memory for capture in pool.captures])[pool.capture[problem.block]]
    row = position(pool.capture[problem.block], pool.blocks.row[problem.block])
    return clear & (row - np.maximum.accumulate(np.where(clear, -np.inf, row)) > memory)


def _fit_table_above(problem: Problem, cap_ms: Floats) -> Fit | None:
    """Fit the rows above their cap. Each is a mean, so none is there by chance.

    Where the fit puts a row that waited above its cap, the heaviest such row joins in.
    """
    clear = problem.observed.ms > ABOVE_CAP * cap_ms
    if clear.sum() <= len(problem.counted):
        return None
    # Unless the next heavier rows waited: then it is a hitch, and would give the line a knee.
    load = problem.design @ solve(problem.design, problem.observed.ms).coefs
    order = np.argsort(load, kind="stable")
    waits = np.convolve(~clear[order], np.ones(_HEAVIER_ROWS))[_HEAVIER_ROWS - 1 :]
    clear[order] &= waits < _HEAVIER_ROWS - 1
    for _ in range(3):
        found = estimate(problem.only(clear))
        excess = np.where(clear, 0, _predict_work(found, problem) - ABOVE_CAP * cap_ms)
        if excess.max() <= 0:
            break
        clear[excess.argmax()] = True
        problem = replace(problem, terms=found.problem.terms)  # That row must not choose the laws.
    return found


def _predict_work(fit: Fit, problem: Problem) -> Floats:
    """The work in all of a problem's blocks, by a fit to some of them."""
    design = design_matrix(fit.problem.terms, problem.data, len(problem.block))
    work = np.nan_to_num(design @ fit.solution.coefs[: design.shape[1]], nan=np.inf)
    return work + np.interp(problem.block, fit.problem.block, fit.nuisance_ms("segment", "place"))


def fit_vsync(problem: Problem, cap: Cap) -> tuple[Fit, float] | None:
    """Fit times that step between multiples of the refresh interval. Also gives their jitter."""
    ms, frames = problem.observed.ms, problem.observed.weight
    if not (found := fit_ordered_logit(problem.design, ms, frames, cap.ms, problem.constraints)):
        return None
    return Fit(found[0], "vsync", np.asarray, np.inf, run_sd=MIN_RUN_SD, problem=problem), found[1]
