"""What is kept of single frames: a sample for percentiles, and a trace for the timeline."""

import numpy as np

from framecost.frames.reduction import SAMPLED_FRAMES, Reason, Reasons, Sample, Trace
from framecost.frames.spans import lengths_of, sums
from framecost.readers.capture import Capture
from framecost.regression import Flags

_TRACE_SPANS = 600
_WORST_FRAMES = 5


def is_gameplay(reason: Reasons) -> Flags:
    """The frames that a player sits through: spawns and hitches, but not start-up or loading."""
    return (reason != Reason.WARM_UP) & (reason != Reason.LOADING) & (reason != Reason.NO_TIME)


def sample_of(capture: Capture, reason: Reasons) -> Sample:
    """One frame from each of many equal spans; a fixed stride could keep missing the ticks."""
    rows = np.arange(capture.frames)
    if capture.frames > SAMPLED_FRAMES:
        places = np.arange(SAMPLED_FRAMES) + np.random.default_rng(0).random(SAMPLED_FRAMES)
        rows = (places * capture.frames / SAMPLED_FRAMES).astype(np.intp)
    gameplay = is_gameplay(reason)
    means = {}
    for name, ms in capture.times.items():
        counted = gameplay & np.isfinite(ms)
        means[name] = float(ms.sum(where=counted) / max(np.count_nonzero(counted), 1))
    return Sample(rows, reason[rows], {name: ms[rows] for name, ms in capture.times.items()}, means)


def trace_of(capture: Capture, reason: Reasons) -> Trace:
    """The frame time and the reasons, over the whole capture."""
    ms = capture.times[capture.time]
    if np.isnan(ms[[0, -1]]).any():
        ms = np.where(np.isnan(ms), np.nanmean(ms), ms)
    starts = np.arange(0, len(ms), -(-len(ms) // _TRACE_SPANS))
    lengths = lengths_of(starts, len(ms))
    left_out = np.flatnonzero(reason)
    cell = left_out // lengths[0] * len(Reason) + reason[left_out]
    reasons = np.bincount(cell, minlength=len(starts) * len(Reason)).reshape(len(starts), -1)
    reasons[:, Reason.USED] = lengths - reasons.sum(axis=1)
    numbers = (
        np.arange(len(ms), dtype=float)
        if capture.frame_numbers is None
        else (capture.frame_numbers)
    )
    rough = left_out[is_gameplay(reason[left_out])]
    worst = rough[np.argsort(-ms[rough], kind="stable")[:_WORST_FRAMES]]
    hitches = left_out[reason[left_out] == Reason.HITCH]
    return Trace(
        row=starts,
        frame=numbers[starts],
        mean_ms=sums(ms, starts) / lengths,
        max_ms=np.maximum.reduceat(ms, starts),
        reasons=reasons,
        worst=[(int(numbers[row]), float(ms[row]), Reason(reason[row])) for row in worst],
        bursts=int(np.count_nonzero(np.diff(hitches, prepend=-10) > 3)),
    )
