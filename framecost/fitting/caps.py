"""Finds a frame limiter or vsync, and keeps the blocks whose predicted work clears it.

A cap censors the time from below. It shows as a floor on which the time ignores the load. A floor
at a display's rate needs less evidence than one at any other.
"""

import numpy as np

from framecost.fitting.estimation import estimate
from framecost.fitting.problem import Fit, Problem
from framecost.fitting.segments import segment_offsets
from framecost.model.records import Cap
from framecost.model.terms.base import design_matrix
from framecost.regression import Flags, Floats
from framecost.regression.least_squares import solve
from framecost.regression.ordered_logit import fit_ordered_logit
from framecost.regression.robust import mad, median, quantile, thinning
from framecost.regression.variance import MIN_RUN_SD

_DISPLAY_HZ = np.array([20, 24, 25, 30, 40, 45, 50, 60, 72, 75, 80, 90, 120, 144, 165, 240, 360])
_CAPS_MS = (0.95, 70)
_LEAST_FRAMES = 30
_LEAST_BLOCKS = 30
_ON_FLOOR = 0.035
"""A time within this share of the floor lies on it."""
_ABOVE_FLOOR = 1.08


def find_cap(problem: Problem, frames_ms: Floats, busiest_ms: Floats | None) -> Cap | None:
    """The cap that these times sit on, if any.

    `frames_ms` are single frames, and `busiest_ms` is each block's slowest thread.
    """
    ms, problem = problem.observed.ms, problem.without_nuisances()
    floor = _lowest_band(ms)
    if problem.per_frame and (stepped := _find_vsync(frames_ms, floor)):
        return stepped
    on_floor = np.abs(ms / floor - 1) < _ON_FLOOR
    share = float(on_floor.mean())
    enough = problem.observed.weight[on_floor].sum() >= (_LEAST_FRAMES if problem.per_frame else 2)
    if not (_CAPS_MS[0] < floor < _CAPS_MS[1] and share >= 0.03 and enough):
        return None
    cap = Cap(floor, min(share, 0.99))
    if busiest_ms is not None and np.isfinite(busiest_ms[on_floor]).all():
        idle = float((busiest_ms[on_floor] < 0.9 * floor).mean())
        if idle < 0.1:
            return None
        if idle > 0.5 and share > 0.2 and _is_display_rate(floor, 0.01):
            return cap
    if (ms > _ABOVE_FLOOR * floor).mean() < 0.03:
        return Cap(floor, 1.0) if share > 0.8 and _is_held_throughout(problem, floor) else None
    held = share > 0.25 and problem.per_frame and _is_flat_across_loads(problem, on_floor, floor)
    return cap if held or _is_flat_at_light_loads(problem, floor) else None


def _lowest_band(ms: Floats) -> float:
    """Where times crowd most, among the lowest. A limiter that catches up leaves some below."""
    ordered = np.sort(ms)
    levels = ordered[:: 1 + len(ms) // 2000]
    below, start, end = (np.searchsorted(ordered, levels * by) for by in (0.95, 0.99, 1.01))
    floor = levels[np.where(below <= 0.08 * len(ms), end - start, 0).argmax()]
    return median(ms[np.abs(ms / floor - 1) < _ON_FLOOR])


def _is_display_rate(ms: float, tolerance: float) -> bool:
    return bool((np.abs(ms * _DISPLAY_HZ / 1000 - 1) < tolerance).any())


def _find_vsync(frames_ms: Floats, floor: float) -> Cap | None:
    """The refresh interval, if nearly all frames are whole multiples of one."""
    shortest = median(frames_ms[frames_ms < 1.2 * quantile(frames_ms, 0.02)])
    for interval in (shortest / k for k in (1, 2, 3)):
        multiples = np.round(frames_ms / interval)
        above = multiples > round(floor / interval)
        fits = np.abs(frames_ms / interval - multiples) < 0.08
        if above.mean() > 0.02 and fits[above].mean() > 0.85 and fits.mean() > 0.85:
            flips = np.count_nonzero(np.diff(multiples))
            if _is_display_rate(interval, 0.01) or (flips > 50 and interval > 4):
                return Cap(interval, 1.0, stepped=True)
    return None


def _fit_line(problem: Problem, among: Flags) -> Floats:
    """The times by the steady terms, fitted to some blocks by relative error."""
    ms, design = problem.observed.ms, problem.design
    rows = np.flatnonzero(among)[thinning(int(among.sum()), 3000)]
    return design @ solve(design[rows] / ms[rows, None], np.ones(len(rows))).coefs


def _work_at_foot(problem: Problem, floor: float) -> Floats:
    """A rough line through the times just above a floor: of a steep curve, only its foot."""
    ms = problem.observed.ms
    above = ms > _ABOVE_FLOOR * floor
    return _fit_line(problem, above & (ms <= max(2 * floor, quantile(ms[above], 0.4))))


def _is_held_throughout(problem: Problem, floor: float) -> bool:
    """Whether a time that stays in one place is held there, rather than just steady."""
    ms = problem.observed.ms
    pieces = np.array([median(piece) for piece in np.array_split(ms, min(8, len(ms)))])
    swings = any(np.ptp(n) > 0.3 * n.max() for n in problem.data.values())
    if _is_display_rate(floor, 0.01 if swings else 0.002) and pieces.std() < 0.004 * floor:
        return bool(swings or mad(ms) < 0.01 * floor)
    if not (swings and problem.per_frame):
        return False
    load = _fit_line(problem, ms < 2 * floor)
    if max(load.std(), pieces.std()) < 0.003 * floor:
        return True
    # A few heavy frames may get through. A small true cost would show at light loads too.
    light = load < median(load)
    return bool(
        light.any()
        and _fit_line(problem, light)[light].std() < min(0.4 * load[light].std(), 0.002 * floor)
    )


def _is_flat_across_loads(problem: Problem, on_floor: Flags, floor: float) -> bool:
    """Whether loads that plainly differ take the same time, however few frames rise above it."""
    ms = problem.observed.ms
    load = _fit_line(problem, ms < 2 * floor)
    heavier_above = load[ms > _ABOVE_FLOOR * floor].mean() > quantile(load[on_floor], 0.8)
    differ = load[on_floor].std() > np.clip(0.4 * load.std(), 0.005 * floor, 0.03 * floor)
    tight = median(np.abs(ms[on_floor] / floor - 1)) < 0.012
    flat = _fit_line(problem, on_floor)[on_floor].std() < 0.005 * floor
    return bool(heavier_above and differ and tight and flat)


def _is_flat_at_light_loads(problem: Problem, floor: float) -> bool:
    """Whether the time stays on the floor where the line through heavier loads falls below it."""
    ms = problem.observed.ms
    work = _work_at_foot(problem, floor)
    usual = _is_display_rate(floor, 0.012 if problem.per_frame else 0.02)
    under = work < (0.95 if usual else 0.93) * floor
    if under.mean() < (0.005 if usual else 0.015) or under.sum() < 2:
        return False
    off = ms[under] / floor - 1
    if np.ptp(work[under]) < 0.03 * floor:
        # One light scene proves little: it may be a menu with an overhead of its own.
        exact = _is_display_rate(floor, 0.003) or not problem.per_frame
        return usual and exact and bool(np.abs(off).mean() < 0.02)
    depth = work[under] / floor - work[under].mean() / floor
    slope = depth @ off.clip(-0.1, 0.1) / (depth @ depth)
    flat = (np.abs(off) < _ON_FLOOR).mean() > 0.7 and slope < 0.2
    return bool(flat and (usual or (under.sum() >= _LEAST_BLOCKS and median(np.abs(off)) < 0.013)))


def fit_above(problem: Problem, cap: Cap) -> Fit | None:
    """Fit the blocks whose predicted work clears the cap; None where too few do.

    Choosing by the measured time would keep the slow frames of light scenes and flatten the fit.
    """
    ms = problem.observed.ms
    if cap.share == 1 or not (ms > _ABOVE_FLOOR * cap.ms).any():
        return None
    work = _work_at_foot(problem.without_nuisances(), cap.ms)
    margin, clear, found = 0.06, np.zeros(len(ms), bool), None
    for _ in range(3):
        before, clear = clear, work > (1 + margin) * cap.ms
        enough = (len(problem.counted) + 1) * (4 if problem.per_frame else 1)
        if clear.sum() < enough or median(ms[clear]) < 1.04 * cap.ms:
            return None
        if (clear != before).mean() < 0.01 and found:
            break
        found = estimate(problem.only(clear))
        design = design_matrix(found.problem.terms, problem.data, len(ms))
        work = design @ found.solution.coefs[: design.shape[1]]
        work = np.nan_to_num(work, nan=np.inf) + np.interp(
            problem.block, found.problem.block, segment_offsets(found)
        )
        # The noisier the frames, the further work must clear the cap to be seldom cut off by it.
        margin = min(0.75 * mad(found.problem.observed.ms / found.fitted_ms) + 0.02, 0.12)
    return found


def fit_vsync(problem: Problem, cap: Cap) -> tuple[Fit, float] | None:
    """Fit times that step between multiples of the refresh interval. Also gives their jitter."""
    ms, frames = problem.observed.ms, problem.observed.weight
    if not (found := fit_ordered_logit(problem.design, ms, frames, cap.ms, problem.constraints)):
        return None
    return Fit(found[0], "vsync", np.asarray, np.inf, run_sd=MIN_RUN_SD, problem=problem), found[1]
