"""Averages the steady frames in blocks, each of which has one mix of counts as far as it can."""

import numpy as np

from framecost.frames.alignment import Alignment
from framecost.frames.reduction import Blocks
from framecost.frames.spans import span_lengths, subdivide, sums
from framecost.frames.sparse import hold_columns
from framecost.regression import Flags, Floats, Indices

_BLOCK_FRAMES = 3
_BLOCKS_IN_AN_AVERAGE = 20
"""In shorter blocks, a long average shows little but the hitches that enter and leave it."""
_LEAST_BLOCKS_FOR_SPAWNS = 100
_MOST_LEAPS = 100
"""Of churning counts. A few may be changes of map, which no block should straddle."""
_POOLED_BLOCKS, _FEWEST_BLOCKS = 200_000, 200
"""Of all captures together, and of each. Their pool merges them further."""


def most_blocks(frames: int, share: float) -> int:
    """Room for a cut at each step of a long capture, up to a bound for it and one for its pool."""
    return min(max(frames // 25, 8000), 40_000, max(int(share * _POOLED_BLOCKS), _FEWEST_BLOCKS))


def cut_blocks(log: Alignment, marks: list[int], ticked: int, most: int) -> Indices:
    """The first row of each block. `ticked` is a length that spans periodic work, or 0."""
    frames, steps = log.capture.frames, log.motion.steps
    if log.readings is not None:
        return log.readings[:: 1 + len(log.readings) // most]
    usual = max(_BLOCK_FRAMES, log.response.memory // _BLOCKS_IN_AN_AVERAGE)
    longest = min(ticked, frames // 20) or min(usual, 1 + frames // 150)
    leaps = np.unique(np.concatenate([steps[:0], *log.motion.leaps.values()]))
    if 0 < len(leaps) <= _MOST_LEAPS and not log.response.averages:
        steps = np.union1d(steps, leaps)
    cuts = np.sort(np.concatenate([[0], steps[:: 1 + len(steps) // most], marks]).astype(np.intp))
    cuts = cuts[np.diff(cuts, append=frames) > 0]
    room = max(most - len(cuts), most // 8)
    return subdivide(cuts, frames, max(longest, -(-frames // room)))


def average_blocks(
    log: Alignment, starts: Indices, kept: Flags, most: int, *, consecutive: bool
) -> Blocks:
    """The means of the `kept` frames, in each block that has any."""
    capture, motion = log.capture, log.motion
    frames = sums(kept, starts)
    weights = kept if capture.weights is None else kept * capture.weights
    filled = frames > 0
    weight = sums(weights, starts)[filled]
    rows = starts[filled]
    # Where every step starts a block, a count that only steps is the same all through each.
    uncut = len(motion.steps) >= most
    mixed = motion.varying if uncut else motion.churning

    def mean(values: Floats) -> Floats:
        return sums(values * weights, starts)[filled] / weight

    def mean_logged(ms: Floats) -> Floats:
        logged = np.isfinite(ms)
        if logged.all():
            return mean(ms)
        share = mean(logged.astype(float))
        return mean(np.where(logged, ms, 0)) / np.where(share > 0, share, np.nan)

    spawning = log.spawning if consecutive and len(starts) >= _LEAST_BLOCKS_FOR_SPAWNS else {}
    created, freed = (
        hold_columns(((name, mean(log.spawns(name, sign))) for name in spawning), len(spawning))
        for sign in (1, -1)
    )
    counts = ((name, mean(n) if name in mixed else n[rows]) for name, n in capture.counts.items())
    steps_before = np.searchsorted(motion.steps, (starts + span_lengths(starts, len(kept)))[filled])
    return Blocks(
        row=rows,
        frames=frames[filled],
        weight=weight,
        stepped=np.diff(steps_before, prepend=0) > 0,
        ms={name: mean_logged(ms) for name, ms in capture.times.items()},
        counts=hold_columns(counts, len(capture.counts)),
        loads={name: mean_logged(load) for name, load in list(capture.loads.items())[:1]},
        created=created,
        freed=freed,
    )
