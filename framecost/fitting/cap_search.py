"""Finds frame limiters by testing time = max(cap, work) against time = work.

Each level at which times crowd is tried as a cap, in the stretches where none lies below it. The
evidence is a log likelihood ratio in which each distinct load counts once, so a menu, however long
and steady, proves little.
"""

from collections.abc import Iterator

import msgspec
import numpy as np

from framecost.fitting.problem import Problem
from framecost.frames.rows import SERIES_ROWS
from framecost.frames.spans import span_lengths, subdivide, sums
from framecost.model.waiting import is_display_rate
from framecost.regression import Flags, Floats, Indices
from framecost.regression.least_squares import solve
from framecost.regression.robust import mad, median, quantile, thinning

_SLIGHT_SHARE, _OTHER_JITTER = 0.3, 1.4
CAPS_MS = (1.05, 70)
"""A floor at 1 ms is a clock's resolution, and no game is held below 15 fps."""
_SCATTERS = (0.001, 0.003, 0.009)
"""How closely limiters hold the mean of a span, as a share: from a spin wait to a coarse sleep."""
_SPAN_FRAMES = 30
"""Enough to average out a limiter's jitter."""
_SPANS = (60, 600)
"""The fewest and the most spans, before those that steps of the counts add."""
_LEAST_FRAMES = 30
_LEAST_SHARE = 0.02
"""A smaller share of the spans lies on some low level by chance."""
_LOAD_STEP = 0.005
"""Loads whose work differs by less than this share of the cap are the same load."""
_EVIDENCE = 9
"""The log likelihood ratio that a cap needs, and again for each stretch if it comes and goes."""
_EVIDENCE_AT_DISPLAY_RATE = 3.5
"""Less, since few levels lie at such a rate by chance."""
_OUTLIER_DENSITY = 0.05
"""Added under both hypotheses, so that a time which neither explains favours neither."""
_ON_TICK = 0.05
"""Of a tick. A frame of 7 ms that is logged as 142 fps comes back as 7.04 ms."""
_LONGEST_TICK_MS = 4.0
"""A longer one may be the display's."""
_STILL = 0.004
"""A time whose level moves by less than this share, with the load or otherwise, is held there."""


class _Spans(msgspec.Struct, frozen=True):
    """Neighbouring blocks at like counts, with their median time; or the rows of a table."""

    blocks: Indices
    ms: Floats
    jitter: Floats
    """The mean change from block to block, as a share."""
    busiest_ms: Floats
    design: Floats
    frames: Floats
    run: Indices
    per_frame: bool
    tick_ms: float
    """The resolution of the clock if it is coarse, and else 0."""
    per_reading: float
    """How many spans repeat one reading, as under an FPS counter that refreshes slowly."""

    def rounding(self, ms: float) -> float:
        """The relative scatter that a coarse clock may hide at this level."""
        on_tick = self.tick_ms and _off_tick(np.array(ms), self.tick_ms) < _ON_TICK
        return float(12**-0.5 * self.tick_ms / ms) if on_tick else 0.0


class _Trial(msgspec.Struct, frozen=True):
    """A level that may be a cap."""

    ms: float
    scatter: float
    in_force: Flags
    stretches: int
    """In how many separate stretches it is in force; 0 for all through."""


def search_caps(problem: Problem, frames_ms: Floats, busiest_ms: Floats) -> Floats:
    """The cap in force in each block, or 0.

    `frames_ms` are single frames. `busiest_ms` is each block's slowest thread, NaN if unknown.
    """
    spans = _merge_blocks(problem, frames_ms, busiest_ms)
    caps = np.zeros(len(spans.ms))
    while True:
        margins = [(_test(spans, trial), trial) for trial in _propose(spans, caps == 0)]
        # A cap on some stretches goes first: its waits would pass for work above a lower one.
        if not (passed := [(margin, trial) for margin, trial in margins if margin > 0]):
            return caps.repeat(spans.blocks)
        throughout = np.array([trial.ms for _, trial in passed if not trial.stretches])
        first = [each for each in passed if (np.abs(throughout / each[1].ms - 1) > 0.03).all()]
        best = max(first or passed, key=lambda each: each[0])[1]
        same = caps[np.abs(caps / best.ms - 1) < 0.03]
        caps[best.in_force] = same[0] if len(same) else best.ms


def _merge_blocks(problem: Problem, frames_ms: Floats, busiest_ms: Floats) -> _Spans:
    observed, blocks = problem.observed, len(problem.block)
    starts, repeats = np.arange(blocks), 1.0
    if problem.per_frame:
        cuts = np.flatnonzero(problem.pool.blocks.stepped[problem.block] | ~observed.linked)
        number = np.clip(problem.pool.blocks.frames.sum() / _SPAN_FRAMES, *_SPANS)
        starts = subdivide(cuts, blocks, max(int(blocks / number), 1))
        readings = span_lengths(np.flatnonzero(np.diff(frames_ms, prepend=-1)), len(frames_ms))
        repeats = max(median(readings.astype(float)) * len(starts) / len(frames_ms), 1)
    lengths, frames = span_lengths(starts, blocks), sums(observed.weight, starts)
    ordered = observed.ms[np.lexsort((observed.ms, np.arange(len(starts)).repeat(lengths)))]
    medians = (ordered[starts + lengths // 2] + ordered[starts + (lengths - 1) // 2]) / 2
    # A few rows that share a whole ms show a cap, unless that is so short that rounding would do.
    short = not problem.per_frame and blocks < SERIES_ROWS
    tick_ms = 0.0 if short and frames_ms.min() >= _LONGEST_TICK_MS else _find_tick(frames_ms)
    return _Spans(
        blocks=lengths,
        # Ticks of a coarse clock would make the medians crowd at their fractions.
        ms=sums(observed.ms * observed.weight, starts) / frames if tick_ms else medians,
        jitter=sums(np.abs(np.diff(observed.ms, prepend=observed.ms[0])), starts)
        / sums(observed.ms, starts),
        busiest_ms=sums(busiest_ms, starts) / lengths,
        design=np.add.reduceat(problem.design, starts) / lengths[:, None],
        frames=frames,
        run=observed.run[starts],
        per_frame=problem.per_frame,
        tick_ms=tick_ms,
        per_reading=repeats,
    )


def _find_tick(frames_ms: Floats) -> float:
    """1 ms or the shortest frame, if nearly all frames are multiples of it; else 0."""
    shortest = quantile(frames_ms, 0.02)
    moves = 0 < shortest < min(_LONGEST_TICK_MS, quantile(frames_ms, 0.9) / 1.5)
    ticks = (1.0, shortest) if moves else (1.0,)
    return next((t for t in ticks if quantile(_off_tick(frames_ms, t), 0.99) < _ON_TICK), 0.0)


def _off_tick(ms: Floats, tick_ms: float) -> Floats:
    return np.abs(ms / tick_ms - np.round(ms / tick_ms))


def _propose(spans: _Spans, among: Flags) -> Iterator[_Trial]:
    """At each scatter, the most crowded of the lowest levels, and the two most crowded others."""
    ms = np.sort(spans.ms[among])
    for scatter in _SCATTERS:
        below, start, end = (np.searchsorted(ms, ms * (1 + by * scatter)) for by in (-6, -1.5, 1.5))
        crowd = (end - start) * (ms > CAPS_MS[0]) * (ms < CAPS_MS[1])
        for allowed in (below <= 0.05 * len(ms), True, True):
            if (crowd * allowed).any():
                at = (crowd * allowed).argmax()
                level = median(ms[start[at] : end[at]])
                crowd = crowd * (np.abs(ms / level - 1) > 0.03)
                yield _find_stretches(spans, among, level, scatter)


def _find_stretches(spans: _Spans, among: Flags, ms: float, scatter: float) -> _Trial:
    """Where a level could be a cap: between the times that lie clearly below it."""
    off = spans.ms / ms - 1
    below = off < -0.03 - 3 * scatter
    # A limiter that catches up after a hitch leaves a few below.
    if below[among].mean() <= 0.05:
        return _Trial(ms, scatter, among, 0)
    stretch = np.cumsum(below | ~among | (np.diff(spans.run, prepend=0) > 0))
    on_level = np.bincount(stretch, np.abs(off) < 3 * scatter)[stretch]
    in_force = among & ~below & (on_level >= max(8, 2 * _LEAST_SHARE * len(off)))
    return _Trial(ms, scatter, in_force, len(set(stretch[in_force].tolist())))


def _test(spans: _Spans, trial: _Trial) -> float:
    """By how much the evidence for a cap exceeds what it needs."""
    on = trial.in_force & (np.abs(spans.ms / trial.ms - 1) < 3 * trial.scatter)
    enough = spans.frames[on].sum() >= (_LEAST_FRAMES if spans.per_frame else 2)
    if not enough or (share := on[trial.in_force].mean()) < _LEAST_SHARE:
        return 0
    if (spans.busiest_ms[on] > 0.9 * trial.ms).mean() > 0.9:
        return 0  # A thread worked all through those frames.
    # The means of a table hold some slow frames, and may be rounded, as to 59 fps.
    late = not spans.per_frame and is_display_rate(trial.ms / 1.01, 0.01)
    usual = late or is_display_rate(trial.ms, 0.005)
    needed = (_EVIDENCE_AT_DISPLAY_RATE if usual else _EVIDENCE) * (1 + trial.stretches)
    if spans.per_frame and not usual and share < _SLIGHT_SHARE and _jitters_as_work(spans, on):
        return 0
    if spans.per_frame and not trial.stretches:
        # The more of the scenes share a level, the less likely that the search met it by luck.
        scenes = spans.design.sum(axis=1)
        needed *= 1 - (len(set(scenes[on])) - 1) / len(set(scenes))
    ratio, least_work_ms = _compare_hypotheses(spans, trial, on)
    falls = least_work_ms < 0.8 * trial.ms
    # A short table cannot tell a limiter's scatter from the work's, so its work must fall.
    margin = (
        ratio / spans.per_reading * (falls or len(spans.ms) >= SERIES_ROWS or spans.per_frame)
        - needed
    )
    # At a display's rate, work that is known to be shorter settles it, even in a single scene.
    idle = usual and share > 0.2 and (spans.busiest_ms[on] < 0.9 * trial.ms).mean() > 0.5
    exact = falls and ratio > 0 and is_display_rate(trial.ms, 0.002)
    if ((idle or exact) and not trial.stretches) or _is_held_still(spans, trial):
        return max(margin, share)
    return margin


def _jitters_as_work(spans: _Spans, on: Flags) -> bool:
    """Whether the time is as unsteady on a level as off it. A limiter has a jitter of its own."""
    own, others = median(spans.jitter[on]), median(spans.jitter[~on])
    return own < _OTHER_JITTER * others < _OTHER_JITTER**2 * own


def _compare_hypotheses(spans: _Spans, trial: _Trial, on: Flags) -> tuple[float, float]:
    """Σ log p(time | max(cap, work)) / p(time | work), over the loads that may have waited.

    The larger of two independent times has the density f_cap × F_work + f_work × F_cap. Also
    gives the least work in the spans that are `on` the level.
    """
    rows = np.flatnonzero(trial.in_force)[thinning(int(trial.in_force.sum()), 3 * _SPANS[1])]
    ms, design, on = spans.ms[rows], spans.design[rows], on[rows]
    scatter = max(trial.scatter, spans.rounding(trial.ms))
    working = above = ms > (1.02 + 3 * scatter) * trial.ms
    if above.sum() < 2 or not on.any():
        return 0, trial.ms
    for _ in range(3):
        work = _fit_work(design, ms, working)
        working = above | (work > trial.ms)
    slopes = _explained_sd(np.vander(work[on], 2), ms[on] / trial.ms) > 2 * _STILL
    if slopes or _has_steps(ms[above], work[above], trial.ms):
        return 0, trial.ms
    with_cap, without = 1 - work / ms, 1 - _fit_work(design, ms, np.ones(len(ms), bool)) / ms
    work_scale = max(np.abs(with_cap[above]).clip(0, 0.2).mean(), scatter) / 1.2
    f_work, cdf_work = _logistic(with_cap, work_scale)
    # Cauchy, since a limiter that catches up after a hitch strays far from its cap.
    off = (ms / trial.ms - 1) / scatter
    f_cap, cdf_cap = 1 / (np.pi * scatter * (1 + off**2)), 0.5 + np.arctan(off) / np.pi
    # Work far above the level cannot have waited for it, however steady a pause menu is.
    capped = f_cap * cdf_work * (work < 1.2 * trial.ms) + f_work * cdf_cap
    # Without a cap, either fit may be the work, so that a mere better fit is no evidence.
    uncapped = np.maximum(f_work, _logistic(without, max(mad(without, 0) / 1.5, work_scale))[0])
    waited = (off < 3) | (work < trial.ms)
    ratios = np.log((capped + _OUTLIER_DENSITY) / (uncapped + _OUTLIER_DENSITY))[waited]
    loads = np.round(work[waited] / trial.ms / _LOAD_STEP)
    _, load, repeats = np.unique(loads, return_inverse=True, return_counts=True)
    return float(ratios @ (1 / repeats[load])), float(work[on].min())


def _logistic(resid: Floats, scale: float) -> tuple[Floats, Floats]:
    """The density and the distribution function."""
    cdf = (1 + np.tanh(resid / scale / 2)) / 2
    return cdf * (1 - cdf) / scale, cdf


def _fit_work(design: Floats, ms: Floats, among: Flags) -> Floats:
    """A parabola in the load, so that a curve's foot is no floor. The load is a line's time."""
    plenty = among.sum() > 2 * design.shape[1]
    load = _fit_robustly(design, ms, among | (not plenty))
    # Below the loads that were fitted it goes on straight, and cannot turn up again.
    bend = np.maximum(load - load[among].min(), 0) ** 2 * (among.sum() > 4)
    return _fit_robustly(np.column_stack([np.ones(len(ms)), load, bend]), ms, among)


def _fit_robustly(design: Floats, ms: Floats, among: Flags) -> Floats:
    """All times, from a fit to some by relative error with Cauchy weights."""
    rows, weight = design[among] / ms[among, None], np.ones(int(among.sum()))
    for _ in range(3):
        coefs = solve(rows * weight[:, None], weight).coefs
        resid = rows @ coefs - 1
        weight = (1 + (resid / (2.4 * mad(resid, 0) + 1e-3)) ** 2) ** -0.5
    return design @ coefs


def _explained_sd(design: Floats, values: Floats) -> float:
    """The standard deviation of a least squares fit, less what chance alone would give it."""
    line = solve(design, values)
    fitted = design @ line.coefs
    by_chance = (values - fitted).var() * (line.rank - 1) / max(len(values) - line.rank, 1)
    return float(max(fitted.var() - by_chance, 0) ** 0.5)


def _has_steps(ms: Floats, work_ms: Floats, floor_ms: float) -> bool:
    """Whether the times above a floor stay flat too, which makes it the foot of a staircase."""
    for level in np.sort(ms)[[len(ms) // 5, len(ms) // 2]]:
        half_step = (level - floor_ms) / 2
        near = np.abs(ms - level) < half_step
        flat = mad(ms[near]) < 0.2 * half_step and ms[near].std() < 0.6 * work_ms[near].std()
        if flat and near.sum() >= 3 and half_step > 0.04 * floor_ms:
            return True
    return False


def _is_held_still(spans: _Spans, trial: _Trial) -> bool:
    """Whether the time stays on the level, and follows neither the counts nor the machine.

    Both hypotheses fit such a time, and the other would have every entity free.
    """
    near = trial.in_force & (np.abs(spans.ms / trial.ms - 1) < 0.035)
    if near[trial.in_force].mean() < 0.8 or spans.rounding(trial.ms) > 0.02:
        return False
    ms, design = spans.ms[near] / trial.ms, spans.design[near]
    drift = float(np.std([median(piece) for piece in np.array_split(ms, min(8, len(ms)))]))
    if max(_explained_sd(design, ms), drift) > _STILL:
        return False
    swings = bool((np.ptp(design, axis=0) > 0.3 * design.max(axis=0)).any())
    usual = is_display_rate(trial.ms, 0.01 if swings and not trial.stretches else 0.002)
    return (usual and swings) if trial.stretches else (usual or (swings and spans.per_frame))
