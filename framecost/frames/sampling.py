"""Tests for values that a log does not measure anew on every frame."""

import numpy as np

from framecost.frames.spans import span_lengths, subdivide, sums
from framecost.regression import Floats, Indices
from framecost.regression.least_squares import solve
from framecost.regression.robust import median, quantile, quantiles

_LEAST_REFRESHES = 12
_MEAN_FRAMES = 12
_LEAST_GAP = 5
"""Counts that are sampled more often than this are as good as fresh."""
_ANTICIPATED = 0.3
_FEW_TIES = 0.1
_SMOOTH, _RAW = -0.15, -0.3
"""Successive differences correlate at -0.5 for independent jitter, and near 0 for an average."""


def fill_gaps(changes: Indices, ms: Floats) -> tuple[Indices, bool]:
    """The rows of all refreshes, with those that repeated a value, and whether they are regular.

    `ms` holds each frame's time. The interval is fixed in frames or in time.
    """
    starts = np.append(0, changes)
    frames = span_lengths(starts, len(ms)).astype(float)
    sizes = [each / quantile(each[1:-1], 0.4) for each in (frames, sums(ms, starts))]
    size = min(sizes, key=lambda each: np.abs(each - each.round()).mean())
    longest = np.ceil(frames / size.round().clip(min=1)).astype(np.intp)
    return subdivide(starts, len(ms), longest), quantile(size[1:-1], 0.05) > 0.6


def find_refreshes(ms: Floats, count_changes: Indices) -> Indices | None:
    """The rows on which a time is refreshed, if it is repeated in between at a regular interval.

    A coarse clock repeats values too, but flickers; and exact data changes only with its counts.
    """
    changes = np.flatnonzero(ms[1:] != ms[:-1]) + 1
    if not _LEAST_REFRESHES <= len(changes) < 0.55 * len(ms):
        return None
    # Each value is the mean of the interval before it.
    rows, regular = fill_gaps(
        changes, np.append(ms[changes], ms[-1]).repeat(span_lengths(np.append(0, changes), len(ms)))
    )
    regular &= quantile(np.diff(changes).astype(float), 0.05) > 1
    with_counts = len(count_changes) < len(ms) / 2 and np.isin(changes, count_changes).mean() > 0.9
    return rows if regular and not with_counts else None


def are_stale(ms: Floats, load: Floats, changes: Indices) -> bool:
    """Whether the time moves ahead of the counts: the work changed before the log showed it.

    The time's change across each gap is regressed on the step of the load that ends the gap.
    """
    changes = changes[1:][np.diff(changes) >= _LEAST_GAP]
    changes = changes[changes < len(ms) - 4]
    if len(changes) < _LEAST_REFRESHES:
        return False
    start, end = (np.sort(ms[changes[:, None] + by])[:, 1] for by in ([0, 1, 2], [-4, -3, -2]))
    steps = load[changes] - load[changes - 1]
    if not 0.1 < (steps > 0).mean() < 0.9:
        return False  # On a ramp, any cost that builds up would pass for this.
    # The step before allows for a time that is still catching up, and `churn` for other counts.
    churn = load[changes[1:] - 3] - load[changes[:-1] + 1]
    design = np.column_stack([steps[1:], steps[:-1], churn, np.ones(len(churn))])
    moved = end[1:] - start[:-1]
    moved = moved.clip(*quantiles(moved, [0.02, 0.98]))
    solution = solve(design, moved)
    scores = (
        design @ solution.cov_factor @ solution.cov_factor[0] * (moved - design @ solution.coefs)
    )
    return bool(solution.coefs[0] > max(_ANTICIPATED, 4.5 * np.linalg.norm(scores)))


def shortest_frame_ms(ms: Floats) -> float:
    """The usual time of the shortest frames, which under vsync or a slow clock is whole ticks."""
    return median(ms[ms < 1.2 * quantile(ms, 0.02)])


def is_quantized(ms: Floats) -> bool:
    """Whether frames take whole ticks of a slow clock, and what one is cut short the next gains.

    So it is under a 15.6 ms timer, or triple buffering. Only their means tell the work.
    """
    tick = shortest_frame_ms(ms) if ms.min() > 0 else 0
    if not 4 < tick < 35 or len(ms) < 20 * _MEAN_FRAMES:
        return False
    ticks = np.round(ms / tick).clip(max=4)
    on_ticks = (np.abs(ms / tick - ticks) < 0.1).mean()
    if on_ticks < 0.9 or np.count_nonzero(np.diff(ticks)) < len(ms) / 10:
        return False
    totals = sums(ticks, np.arange(0, len(ms), _MEAN_FRAMES))[:-1]
    return bool(np.abs(np.diff(totals)).mean() ** 2 < 0.25 * _MEAN_FRAMES * np.diff(ticks).var())


def is_raw(ms: Floats) -> bool:
    """Whether a time clearly has the jitter of single frames, and not just that of rounding."""
    jumps = np.diff(ms)
    if not len(jumps) or (jumps == 0).mean() > _FEW_TIES:
        return False
    jumps = jumps.clip(-(limit := quantile(np.abs(jumps), 0.75)), limit)
    return bool(jumps[1:] @ jumps[:-1] < _RAW * (jumps @ jumps))


def is_smooth(ms: Floats) -> bool:
    """Whether a time lacks the jitter of single frames, both in its small moves and its large."""
    jumps = np.diff(ms)
    if not len(jumps) or (limit := quantile(np.abs(jumps), 0.75)) < 1e-9:
        return False
    return all(j[1:] @ j[:-1] > _SMOOTH * (j @ j) for j in (jumps, jumps.clip(-limit, limit)))
