"""Cuts a run of frames into spans, and sums over them."""

import numpy as np

from framecost.regression import Flags, Floats, Indices


def span_lengths(starts: Indices, total: int) -> Indices:
    """How long each span is."""
    return np.diff(starts, append=total)


def subdivide(starts: Indices, total: int, longest: int | Indices) -> Indices:
    """The starts after cutting each span into equal pieces of at most `longest` frames."""
    lengths = span_lengths(starts, total)
    pieces = -(-lengths // longest)
    span = np.repeat(np.arange(len(starts)), pieces)
    within = np.arange(len(span)) - (np.cumsum(pieces) - pieces)[span]
    return np.asarray(starts[span] + within * lengths[span] // pieces[span])


def span_at(starts: Indices, rows: Indices) -> Indices:
    """The span in which each row lies; the first for a row before them all."""
    return np.maximum(np.searchsorted(starts, rows, side="right") - 1, 0)


def sums(values: Floats | Flags, starts: Indices) -> Floats:
    """The sum over each span."""
    return np.add.reduceat(values, starts, dtype=float)


def run_slices(run: Indices, runs: int) -> list[slice]:
    """The rows of each of so many runs, given each row's run in rising order. Some may be empty."""
    ends = np.searchsorted(run, np.arange(runs + 1)).tolist()
    return list(map(slice, ends, ends[1:]))
