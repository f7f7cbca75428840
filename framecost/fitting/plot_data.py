"""The bounded data from which plots are drawn. No verdict is computed from it."""

import numpy as np

from framecost.fitting.pool import Pool
from framecost.fitting.problem import Problem
from framecost.fitting.threads import FittedFrame
from framecost.frames.reduction import Reason
from framecost.frames.spans import sums
from framecost.model.records import Points, Timeline
from framecost.model.results import shorten
from framecost.regression import Floats, Indices

_MOST_POINTS = 400
_MOST_VALUES = 20_000
_MOST_SPANS = 600


def _short_or_none(values: Floats) -> list[float | None]:
    return [value if np.isfinite(value) else None for value in shorten(values)]


def sample_points(problem: Problem, frame: FittedFrame) -> Points:
    """Blocks from all over the captures, with each channel's measured and fitted time."""
    blocks = problem.pool.blocks
    counts = {kind: problem.data[kind] for kind in problem.counted if kind in problem.pool.kinds}
    most = min(_MOST_POINTS, _MOST_VALUES // max(len(counts), 1), len(blocks.row))
    rows = np.linspace(0, len(blocks.row) - 1, most).round().astype(np.intp)
    # A frame that only follows its slowest thread has no fit of its own.
    fitted = {
        name: each.fitted_ms if each.fit or not each.channel.method else frame.steady_ms
        for name, each in frame.channels.items()
    }
    return Points(
        counts={name: shorten(n[rows]) for name, n in counts.items()},
        measured_ms={name: _short_or_none(blocks.ms[name][rows]) for name in fitted},
        fitted_ms={name: _short_or_none(ms[rows]) for name, ms in fitted.items()},
    )


def build_timeline(pool: Pool, frame: FittedFrame, reasons: Indices) -> Timeline | None:
    """The captures' traces end to end, thinned to a bounded number of spans."""
    if not pool.per_frame:
        return None
    traces = [capture.trace for capture in pool.captures]
    owner = np.repeat(np.arange(len(traces)), [len(trace.row) for trace in traces])
    starts = np.arange(0, len(owner), -(-len(owner) // _MOST_SPANS))
    lengths = reasons.sum(axis=1).astype(float)

    def mean(values: Floats) -> Floats:
        return sums(values * lengths, starts) / sums(lengths, starts)

    steady = frame.steady_ms
    first = pool.blocks_at(lambda capture: capture.trace.row)
    # A span that holds several blocks takes their mean; reduceat gives the first where none.
    predicted = sums(steady, first) / np.maximum(np.diff(first, append=len(steady)), 1)
    by_reason = np.add.reduceat(reasons, starts)
    return Timeline(
        capture=owner[starts].tolist(),
        frame=np.concatenate([trace.frame for trace in traces])[starts].tolist(),
        mean_ms=shorten(mean(np.concatenate([trace.mean_ms for trace in traces]))),
        max_ms=shorten(np.maximum.reduceat(np.concatenate([t.max_ms for t in traces]), starts)),
        predicted_ms=_short_or_none(mean(predicted)),
        frames={r.label: by_reason[:, r].tolist() for r in Reason if by_reason[:, r].any()},
    )
