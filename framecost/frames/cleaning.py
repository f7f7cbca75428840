"""Outlier detection: which frames are not steady, and why. No step needs the fitted model."""

import msgspec
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from framecost.frames.spans import span_lengths, subdivide
from framecost.regression import Flags, Floats, Indices
from framecost.regression.least_squares import solve
from framecost.regression.robust import mad, median, quantile, thinning

WINDOW = 24
"""Frames that share a level. Work that recurs at least this often is work, not a hitch."""
_NEIGHBOURS = 9
_PILOT_ROWS = 1500
_MOST_PILOT_COUNTS = 100
"""More would follow the noise of the pilot's few rows."""
_ALIKE = 0.8
"""In a spell, this share of the frames take this share of the time of the one at its edge."""
_HITCH_RATIO, _LONG_HITCH = 1.5, 3
LONGEST_SETTLING = 6
SLOWEST_TICK_MS = 110.0
"""The same as `WINDOW`, for work that recurs by the clock."""


class FrameSeries(msgspec.Struct, frozen=True):
    """One channel's frames, each as a ratio to its neighbours, with the usual range of that."""

    ms: Floats
    pilot_ms: Floats
    """A rough straight-line fit. It only has to follow the counts from frame to frame."""
    ratio: Floats
    """Each time over the level of its window."""
    ceiling: Floats
    """For each `WINDOW` frames, the ratio that the highest frame of a window usually reaches."""
    floor: Floats
    """The same for the lowest frame."""

    def each_frame(self, per_window: Floats) -> Floats:
        """A value for each window, as one for each frame."""
        return np.repeat(divide(per_window, 1.0), WINDOW)[: len(self.ms)]

    def excess_ms(self, rows: Indices, usual: float = 1.0) -> Floats:
        """How much longer these frames took than `usual` times the level of their windows."""
        return self.ms[rows] * (1 - usual / self.ratio[rows])

    @property
    def has_ticks(self) -> bool:
        """Whether some frames regularly do more work than others, as when physics ticks."""
        return median(self.ceiling) > 1.05 + 5 * estimate_jitter(self.ratio)


def estimate_jitter(relative: Floats, lags: tuple[int, ...] = (1, 2)) -> float:
    """The standard deviation of frames that do the same work, whatever periodic work there is."""
    # Most frames do the work of one of those so far before them. For normal jitter, a fifth of such
    # gaps are under 0.358 σ.
    head = relative[:20_000]
    return (
        min(quantile(np.abs(head[by:] - head[:-by]), 0.2) for by in lags if by < len(head)) / 0.358
    )


def fill_untimed(ms: Floats) -> Floats:
    """The times, with those that are zero or missing interpolated between their neighbours."""
    if (timed := ms > 0).all():
        return ms
    return np.interp(np.arange(len(ms)), np.flatnonzero(timed), ms[timed])


def normalize(ms: Floats, counts: list[Floats], plateaus: Indices, churning: bool) -> FrameSeries:
    """Divide each time, which is above zero, by the level of its neighbours at the same counts.

    `plateaus` are the rows on which counts step. Counts that are `churning` change on too many
    frames for that, and the pilot fit allows for them.
    """
    pilot = divide(fit_pilot(ms, counts), 1.0)
    relative = divide(ms, pilot if churning else 1.0)
    # A long hitch would raise its own level, so it is put back once that is known.
    long, slowness = _find_long_hitches(ms, divide(ms, pilot), plateaus)
    relative[long] /= slowness
    ratio = relative / _find_levels(relative, subdivide(plateaus, len(ms), WINDOW))
    if churning:
        # Where the pilot misses a steep curve, a window's ends stand out. A hitch stands out from
        # the median of its next neighbours too, so the milder of the two ratios is kept.
        rows = np.flatnonzero(np.abs(ratio - 1) > max(0.04, 3 * mad(ratio)))
        around = np.sort(relative[(rows[:, None] + np.arange(-4, 5)).clip(0, len(ms) - 1)], axis=1)
        local = relative[rows] / around[:, 4]
        ratio[rows] = np.where(np.abs(local - 1) < np.abs(ratio[rows] - 1), local, ratio[rows])
    ratio[long] *= slowness
    if len(ms) < _NEIGHBOURS * WINDOW:
        # Too few windows to know the usual highs: only gross hitches are told from the noise.
        margin = np.full(_NEIGHBOURS, np.clip(3 * mad(ratio), 0.15, 0.9))
        return FrameSeries(ms, pilot, ratio, 1 + margin, 1 - margin)
    every = np.arange(0, len(ms), WINDOW)
    # Spawn frames are no part of the usual highs, however often the counts step.
    np.copyto(settled := relative, ratio)
    settled[plateaus] = 1
    ceiling = _rolling_lower_quartile(np.maximum.reduceat(settled, every))
    floor = -_rolling_lower_quartile(-np.minimum.reduceat(ratio, every))
    if (ms[:2000] % 1 == 0).all():
        # A clock of whole milliseconds makes two bands of any frame time.
        tick = 1 / np.maximum(np.minimum.reduceat(ms, every), 1.2)
        ceiling, floor = np.maximum(ceiling, 1 + tick), np.minimum(floor, 1 - tick)
    return FrameSeries(ms, pilot, ratio, ceiling, floor)


def _find_long_hitches(ms: Floats, relative: Floats, steps: Indices) -> tuple[Indices, Floats]:
    """Runs of frames that are far slower than those a window before and after, and how much so.

    One that begins and ends where counts step may be the work of a kind that the pilot underrates.
    """
    beside = np.maximum(relative[: -2 * WINDOW], relative[2 * WINDOW :])
    rows = np.flatnonzero(relative[WINDOW:-WINDOW] > _HITCH_RATIO * beside) + WINDOW
    starts = np.flatnonzero(np.diff(rows, prepend=0) > 1)
    lengths, first = span_lengths(starts, len(rows)), rows[starts]
    sudden = ms[first] > _HITCH_RATIO * np.minimum(ms[first - 1], ms[first - 2])
    ends = first, first + lengths
    stepped = np.all([np.isin(at, steps) | np.isin(at - 1, steps) for at in ends], axis=0)
    rows = rows[((lengths >= _LONG_HITCH) & sudden & ~stepped).repeat(lengths)]
    return rows, relative[rows] / beside[rows - WINDOW]


def divide(ms: Floats, by: Floats | Indices | float) -> Floats:
    """The ratios as float32, which halves the memory that a long capture takes to clean."""
    return np.divide(ms, by, dtype=np.float32)


def _find_levels(values: Floats, starts: Indices) -> Floats:
    """The trimmed mean of each frame's window. A median would flip where half the frames tick."""
    lengths = span_lengths(starts, len(values))
    windows = np.full((len(starts), WINDOW), np.inf, np.float32)
    windows[np.arange(WINDOW) < lengths[:, None]] = values
    windows.sort(axis=1)
    kept = lengths - (lengths + 2) // 5
    windows[np.arange(WINDOW) >= kept[:, None]] = 0
    return np.repeat(divide(windows.sum(axis=1), kept), lengths)


def _rolling_lower_quartile(values: Floats) -> Floats:
    padded = np.pad(values, _NEIGHBOURS // 2, mode="reflect")
    return np.sort(sliding_window_view(padded, _NEIGHBOURS), axis=1)[:, 2]


def shortlist_counts(ms: Floats, counts: list[Floats]) -> list[Floats]:
    """For a rough fit: all counts, or those most correlated with the time and sums of the rest."""
    if len(counts) <= _MOST_PILOT_COUNTS:
        return counts
    rows = thinning(len(ms), _PILOT_ROWS)
    centred = np.nan_to_num(ms[rows] - np.nanmean(ms))
    spreads = [n[rows].std() or np.inf for n in counts]
    order = np.argsort(
        [-abs(centred @ n[rows]) / sd for n, sd in zip(counts, spreads, strict=True)]
    )
    # Either each entity costs about the same, or each kind moves the time about as much.
    plain, scaled = np.zeros((2, len(ms)))
    for at in order[_MOST_PILOT_COUNTS:]:
        plain += counts[at]
        scaled += counts[at] / spreads[at]
    return [*(counts[at] for at in order[:_MOST_PILOT_COUNTS]), plain, scaled]


def fit_pilot(ms: Floats, counts: list[Floats], at: list[Floats] | None = None) -> Floats:
    """Least squares on a sample of the frames, refitted without the worst tenth.

    Returns its time for each frame, or at other counts.
    """
    rows = thinning(len(ms), _PILOT_ROWS)
    target = ms[rows]
    design = np.column_stack([np.ones(len(target)), *(n[rows] for n in counts)])
    weight = 1 / np.maximum(target, median(target))
    for _ in range(2):
        coefs = solve(design * weight[:, None], target * weight).coefs
        resid = np.abs(design @ coefs - target)
        weight = 1.0 * (resid <= quantile(resid, 0.9))
    pilot = np.full(len(at[0] if at else ms), coefs[0])
    for cost, n in zip(coefs[1:], at or counts, strict=True):
        pilot += cost * n
    return np.maximum(pilot, quantile(target, 0.01) / 2, out=pilot)


def blips(series: FrameSeries) -> Flags:
    """Frames clearly above or below anything that their neighbours reach."""
    high = series.ceiling + np.clip(1.2 * (series.ceiling - 1), 0.04, 0.4 * series.ceiling)
    low = series.floor - np.clip(1.5 * (1 - series.floor), 0.08, 0.5 * series.floor + 0.08)
    return (series.ratio > series.each_frame(high)) | (series.ratio < series.each_frame(low))


def hitches(series: FrameSeries) -> Flags:
    """Frames longer than the usual highs by half a frame or more.

    Those at the edge of a long spell that is as slow, such as a menu, belong to the spell.
    """
    slow = series.ratio > series.each_frame(np.maximum(series.ceiling + 0.5, 1.4 * series.ceiling))
    every = np.flatnonzero(slow)
    for side in (-1, 1):
        rows = every[series.ms.take(every + 2 * side, mode="clip") > _ALIKE * series.ms[every]]
        beside = rows[:, None] + side * np.arange(1, WINDOW + 1)
        ms, pilot = (x.take(beside, mode="clip") for x in (series.ms, series.pilot_ms))
        level = series.ms[rows, None] * np.maximum(pilot / series.pilot_ms[rows, None], 1)
        alike = (ms > _ALIKE * level) & (beside >= 0) & (beside < len(slow))
        slow[rows[alike.mean(axis=1) > _ALIKE]] = False
    return slow


def excuse_ticks(series: FrameSeries, outliers: Flags) -> tuple[Flags, int]:
    """The outliers less those that recur at a fixed interval, and that interval in frames.

    At very high frame rates a fixed timestep ticks more rarely than once in a window.
    """
    rows = np.flatnonzero(outliers & (series.ratio > 1))
    if len(rows) < max(30, len(outliers) // 200):
        return outliers, 0
    gaps_ms = np.diff(np.cumsum(series.ms)[rows])
    usual, period = median(gaps_ms), round(median(np.diff(rows).astype(float)))
    regular = (np.abs(gaps_ms / usual - 1) < 0.15).mean() >= 0.6
    # Slow frames that follow one another are evenly spaced too, but they are one long hitch.
    if usual > SLOWEST_TICK_MS or period < 2 or not regular:
        return outliers, 0
    excess = series.excess_ms(rows)
    outliers = outliers.copy()
    outliers[rows[excess < 3 * median(excess)]] = False
    return outliers, period


def steps_on_ticks(series: FrameSeries, steps: Indices) -> bool:
    """Whether counts change on the frames that tick."""
    steps = steps[steps < len(series.ms) - 1]
    if len(steps) < 8:
        return False
    # Spawning takes more for a larger step, while one tick is like the next.
    extra = series.ratio[steps] - 1
    if len(steps) > len(series.ms) / WINDOW and median(extra) > 0.1 + 4 * median(
        np.abs(np.diff(extra))
    ):
        return True
    if not series.has_ticks:
        return False
    # Where only some ticks change a count, their neighbours are seen not to tick.
    ratio = np.minimum(series.ratio, median(series.ceiling))
    idle, usual = quantile(ratio, 0.3), np.delete(ratio, steps).mean()
    beside = ratio[np.append(steps - 1, steps + 1)].mean()
    return bool(beside < min((idle + usual) / 2, 0.97 * usual))


def settling_frames(series: FrameSeries, steps: Indices) -> int:
    """How many frames, from one on which counts step, pay for creation rather than upkeep."""
    if len(steps) < 8:
        return 1
    steps = steps[steps < len(series.ms) - LONGEST_SETTLING][:5000]
    off = np.abs(series.ratio[steps + np.arange(LONGEST_SETTLING)[:, None]] - 1)
    usual = np.abs(series.ratio[thinning(len(series.ms), 20_000)] - 1)
    share = (off > max(quantile(usual, 0.75), 0.005)).mean(axis=1)
    # A quarter of all frames are this far off; three standard errors more is no chance.
    settled = share < 0.25 + max(3 * np.sqrt(0.25 * 0.75 / max(len(steps), 1)), 0.1)
    return int(settled.argmax()) if settled.any() else LONGEST_SETTLING


def find_paid_steps(series: FrameSeries, steps: Indices, counts: list[Floats]) -> Flags:
    """The rises, or the falls, of each count whose frames are clearly slow.

    One dear kind among several is too small a share of all the steps for `settling_frames`.
    """
    usual = quantile(series.ratio[thinning(len(series.ms), 20_000)], 0.75)
    slow, paid = series.ratio[steps] > usual, np.zeros(len(steps), bool)
    for n in counts:
        after, before = n[steps], n[steps - 1]
        for own in (after > before, after < before):
            if (many := np.count_nonzero(own)) >= 8:
                paid |= own & (slow[own].mean() > 0.25 + max(4 * np.sqrt(0.25 * 0.75 / many), 0.15))
    return paid
