"""The frames that take time but are no gameplay: warm-up and loading."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from framecost.frames.cleaning import LONGEST_SETTLING, WINDOW, FrameSeries, blips
from framecost.frames.spans import span_lengths, sums
from framecost.regression import Flags, Floats, Indices
from framecost.regression.robust import mad, median

_LONGEST_BOOT = 600
_LOADING_MS = 1000.0
_FEWEST_FRAMES = 3
_UNEVEN = 0.15
"""The mean change from frame to frame in a loading screen, as a log ratio. A menu is steady."""
_EMPTY_SHARE = 0.05
"""Of each count's mean."""


def warm_up_frames(series: FrameSeries, among: int | None = None) -> int:
    """How many frames at the start run slow, while caches fill and shaders compile.

    They are slow beside the rest of the first `among` frames; by default, of all.
    """
    among = among or len(series.ms)
    head = max(among // 5, min(among // 3, _LONGEST_BOOT))
    starts = np.arange(0, 2 * head, 5)

    def smooth(values: Floats) -> Floats:
        means = sums(values[: 2 * head], starts) / span_lengths(starts, 2 * head)
        return np.median(sliding_window_view(np.pad(means, (0, 2), "edge"), 3), axis=1)

    ms, pilot = smooth(series.ms), smooth(series.pilot_ms)
    excess = smooth(series.ms[: 2 * head] / series.pilot_ms[: 2 * head])
    later = median(rest := excess[len(excess) // 4 :])
    # Far from the usual load, as on a ramp, the pilot's straight line may itself be off.
    doubt = later * (np.abs(np.log(pilot / median(pilot))) - 0.4).clip(min=0)
    slow = excess > later + max(2.5 * mad(rest), 0.08 * later) + doubt
    end = min(int(slow.argmin()), head // 5)
    # Time that rises from the start is no warm-up. One that is fades, so its tail is left out too.
    if ms[0] > 1.05 * ms[end]:
        return 5 * end * 3 // 2
    return int(blips(series)[:LONGEST_SETTLING].argmin())


def loading_frames(series: FrameSeries, counts: list[Floats]) -> Flags:
    """Frames of a second or more in a game that otherwise runs far faster.

    So are slow and uneven frames for which alone the scene is empty; or a second of them, at one
    of which it is.
    """
    ms = series.ms
    loading = ms >= _LOADING_MS
    loading = loading & (ms > 10 * series.pilot_ms) if loading.any() else loading
    rows = np.flatnonzero(ms > 2 * median(ms))
    starts = np.flatnonzero(np.diff(rows, prepend=-WINDOW) > 2)
    ends = np.append(starts[1:], len(rows))
    if not (counts and (long := ends - starts >= _FEWEST_FRAMES).any()):
        return loading
    few = [(n, _EMPTY_SHARE * n[::WINDOW].mean()) for n in counts]

    def is_empty(at: Indices) -> Flags:
        return np.all([n.take(at, mode="clip") <= most for n, most in few], axis=0)

    first, last = rows[starts[long]], rows[ends[long] - 1]
    played = ~(is_empty(first - _FEWEST_FRAMES) | is_empty(last + _FEWEST_FRAMES))
    lasting = sums(ms[rows], starts)[long] >= _LOADING_MS
    for at in np.flatnonzero(lasting | (played & is_empty((first + last) // 2))):
        spell = np.arange(first[at], last[at] + 1)
        uneven = np.abs(np.diff(np.log(ms[spell]))).mean() > _UNEVEN
        loading[spell] |= uneven and is_empty(spell).any()
    return loading
