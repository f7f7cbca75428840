"""What a capture's rows stand for: an experiment's mixes, seconds, or frames of the game."""

import numpy as np
from msgspec.structs import replace
from numpy.lib.stride_tricks import sliding_window_view

from framecost.findings import Finding
from framecost.frames.cleaning import fit_pilot, shortlist_counts
from framecost.frames.order import thin_rows
from framecost.frames.spans import span_at, sums
from framecost.readers.capture import Capture
from framecost.regression import Floats, Indices
from framecost.regression.robust import mad, median, quantile

SERIES_ROWS = 60
"""Fewer rows than this cannot show how noise behaves in time, and are fitted as a table."""
_MOST_TABLE_ROWS = 1000
_MOST_REPEATS = 10
_GENERATED_SHARE = 0.1
"""A generated frame takes under this share of the time of the frame that it is made from."""
_MOST_PRESENTS = 4
_SHARED_Z = 7.0
_MOST_TIES = 0.2
_TESTED_FRAMES = 20_000
_LEAST_INTERVAL_MS = 95
"""Rows that are closer than this are taken for frames or ticks whose time leaves out the wait."""
_LIKE_MEAN = 0.3
"""Of a time's change between rows. A single frame is about 0.7 of that from its interval's mean."""


def is_series(capture: Capture) -> bool:
    """False for a summary table: a short one, or a longer one whose counts follow a design."""
    if capture.frames < SERIES_ROWS:
        return False
    stamped = capture.frame_numbers is not None or capture.clock_ms is not None
    if stamped or capture.frames > _MOST_TABLE_ROWS:
        return True
    counts = [n for n in capture.counts.values() if np.ptp(n)]
    mixes = np.flatnonzero(np.any([np.diff(n, prepend=np.nan) != 0 for n in counts], axis=0))
    repeats = np.diff(mixes, append=capture.frames).astype(float)
    # Rounding repeats the first counts of a geometric sweep.
    even = bool(counts) and (repeats == median(repeats)).mean() > 0.75
    short = even and median(repeats) <= _MOST_REPEATS
    return not (short and all(_is_designed(n[mixes]) for n in counts))


def _is_designed(levels: Floats) -> bool:
    """Whether a count is swept or shuffled, where in play it would wander."""
    steps = np.diff(levels)
    rising = (steps[steps != 0] > 0).mean()
    return bool(max(rising, 1 - rising) >= 0.8 or steps.var() > levels.var())


def are_frames(capture: Capture) -> bool:
    """False where a row stands for many frames, as in a log written once a second."""
    if capture.weights is not None:
        return False
    if capture.frame_numbers is not None and median(np.diff(capture.frame_numbers[:2000])) > 1:
        return False
    if capture.clock_ms is None:
        return True
    longest = 3 * median(capture.times[capture.time][:2000])
    longest = longest if capture.averaged else max(longest, _LEAST_INTERVAL_MS)
    return median(np.diff(capture.clock_ms[:2000])) < longest


def may_be_means(capture: Capture) -> bool:
    """Whether each row's time may be the mean of many frames, and not that of one of them."""
    numbers, clock = capture.frame_numbers, capture.clock_ms
    if are_frames(capture):
        return bool(capture.averaged) and numbers is None and clock is None
    if capture.averaged is not None or capture.weights is not None:
        return capture.averaged is not False
    if numbers is None or clock is None:
        return numbers is None  # A log of every so many numbered frames is taken as a sample.
    ms = capture.times[capture.time]
    means = np.diff(clock) / np.diff(numbers.astype(float)).clip(min=1)
    return median(np.abs(ms[1:] - means)) < _LIKE_MEAN * median(np.abs(np.diff(ms)))


def merge_generated_frames(capture: Capture) -> Capture:
    """Add the time of generated frames to that of the game's own frames."""
    ms = capture.times[capture.time]
    counts = shortlist_counts(ms, list(capture.counts.values()))
    changed = np.flatnonzero(np.any([np.diff(n[:_TESTED_FRAMES]) for n in counts], axis=0)) + 1
    numbers = capture.frame_numbers
    if numbers is not None and len(changed) and (numbers[changed] - numbers[changed - 1] > 1).all():
        return capture  # Short visits of a plan, with the settling frames left out.
    if (real := _presented_at_once(ms, changed)) is None:
        real = _presented_evenly(ms, counts, changed)
    if real is None:
        return capture
    presents = round(capture.frames / len(real))
    note = Finding(
        "generated-frames",
        f"{presents - 1} of every {presents} frames behave as generated frames do. "
        "Each was added to the game's own frame, so the costs and frame rates are the game's.",
    )
    merged = thin_rows(capture, real)
    return replace(
        merged,
        times=merged.times | {capture.time: sums(ms, real)},
        frame_numbers=None,
        dropped=capture.dropped | {"generated": capture.frames - len(real)},
        findings=(*capture.findings, note),
    )


def _presented_at_once(ms: Floats, changed: Indices) -> Indices | None:
    """The game's frames, where those between them take next to no time."""
    if not 0 < quantile(ms, 0.4) < _GENERATED_SHARE * quantile(ms, 0.85):
        return None
    longest = sliding_window_view(np.pad(ms, _MOST_PRESENTS // 2), _MOST_PRESENTS + 1).max(axis=1)
    real = np.flatnonzero(ms > 2 * _GENERATED_SHARE * longest)
    gaps = np.diff(real).astype(float)
    if len(real) < SERIES_ROWS or not 2 <= (presents := round(median(gaps))) <= _MOST_PRESENTS:
        return None
    # A frame that the game itself made, with less work than its neighbour, has counts of its own.
    phases = np.bincount(np.abs(changed - real[span_at(real, changed)]), minlength=1)
    return real if (gaps == presents).mean() > 0.8 and phases.max() >= 0.9 * len(changed) else None


def _presented_evenly(ms: Floats, counts: list[Floats], changed: Indices) -> Indices | None:
    """The game's frames, where a few rows in a row share their counts and their noise."""
    presents = int(np.gcd.reduce(np.diff(changed))) if len(changed) >= SERIES_ROWS else 0
    if not (2 <= presents <= _MOST_PRESENTS and ms.min() > 0):
        return None
    real = np.arange(changed[0] % presents, len(ms), presents)
    if (ms[1:] == ms[:-1]).mean() > _MOST_TIES:
        return None  # An FPS counter's rows share their noise too, as do rows that were repeated.
    jumps, costs = [], []
    for rows in (real[:-1], real[1:] - 1):
        pilot = fit_pilot(ms[rows], [n[rows] for n in counts])
        jumps.append(np.diff(np.log(ms[rows] / pilot)))
        costs.append(pilot.std())
    # A frame's first and last row have like costs and related noise. A game's ticks do not.
    first, last = (np.tanh(each / (3 * mad(each) + 1e-9)) for each in jumps)
    z = first @ last / (np.linalg.norm(first * last) + 1e-9)
    return real if abs(z) > _SHARED_Z and min(costs) > 0.6 * max(costs) else None
