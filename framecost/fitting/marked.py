"""The level of each map or marked segment, and the slow spells that no mark accounts for.

The fit's offsets are relative to whichever segment held the most entities, so two runs' overheads
need not be those of one map. Named levels let the gate set each map against its like.
"""

from collections import defaultdict

import numpy as np

from framecost.fitting.breakdown import nuisance_ms
from framecost.fitting.channel import FittedChannel
from framecost.fitting.places import estimate_place_costs
from framecost.fitting.pool import Pool
from framecost.frames.reduction import Reduction
from framecost.frames.spans import run_slices
from framecost.model.run_statistics import MarkedSegment
from framecost.regression import Floats, Indices
from framecost.regression.robust import median

_MOST_SEGMENTS = 40
_MOST_EVENTS = 20
_NAME_LENGTH = 80


def measure_segments(
    pool: Pool, name: str, fitted: FittedChannel
) -> tuple[list[MarkedSegment], list[float]]:
    """The longest marked segments, and each run's share of time in slow spells.

    A segment's level is the median of the fit's offsets in it, so a spell does not move it. A
    run's share is the mean of measured over expected time, divided by its median, less 1.
    """
    used = np.flatnonzero(np.isfinite(fitted.fitted_ms) & (fitted.steady_ms > 0))
    if not (pool.per_frame and len(used)):
        return [], []
    offsets, frames = nuisance_ms(fitted, ("segment",)), pool.blocks.frames
    expected = fitted.fitted_ms - offsets
    visits: dict[str, list[tuple[float, float]]] = defaultdict(list)
    events: dict[str, dict[str, None]] = defaultdict(dict)
    scenery: dict[str, dict[str, float]] = {}
    others = {kind: n for kind, n in pool.blocks.counts.items() if kind not in pool.kinds}
    spells = []
    runs = run_slices(pool.capture[used], len(pool.captures))
    for capture, run in zip(pool.captures, runs, strict=True):
        if not len(blocks := used[run]):
            continue
        for title, within, own in _split(capture, blocks, pool.blocks.row[blocks], offsets):
            extra_ms = median(offsets[own])
            expected[own] += extra_ms
            visits[title].append((extra_ms, frames[own].sum()))
            inner = own[len(own) // 4 : len(own) - len(own) // 4]
            still = {kind: float(n[inner[0]]) for kind, n in others.items() if not np.ptp(n[inner])}
            scenery[title] = still if title else {}
            events[title] |= dict.fromkeys(within)
        ratio = pool.blocks.ms[name][blocks] / np.maximum(expected[blocks], 1e-9)
        spells.append(
            round(float(np.average(ratio, weights=frames[blocks])) / median(ratio) - 1, 4)
        )
    segments, places = [], estimate_place_costs(fitted.fit) if fitted.fit else {}
    costs = {place[:_NAME_LENGTH]: own for place, own in places.items()}
    for title, each in visits.items():
        levels, lengths = np.transpose(each)
        level = float(np.average(levels, weights=lengths))
        spread = float(np.sqrt(np.average((levels - level) ** 2, weights=lengths)))
        share = float(lengths.sum() / frames[used].sum())
        within = [*events[title]][:_MOST_EVENTS]
        own_costs = costs.get(title, {})
        segments.append(
            MarkedSegment(title, share, level, spread, within, own_costs, scenery[title])
        )
    return sorted(segments, key=lambda segment: -segment.share)[:_MOST_SEGMENTS], spells


def _split(
    capture: Reduction, blocks: Indices, rows: Indices, offsets: Floats
) -> list[tuple[str, list[str], Indices]]:
    """A run's segments: the name, the other events in it, and its blocks.

    One begins at a change of map, or at an event at which the level steps every time.
    """
    marks = [(row, text[:_NAME_LENGTH]) for row, text in sorted(capture.marks.items()) if text]
    places = np.searchsorted(rows, [row for row, _ in marks]).tolist()
    steps = np.concatenate([[True], np.diff(offsets[blocks]) != 0, [True]])
    passing = {text for (_, text), at in zip(marks, places, strict=True) if not steps[at]}
    maps = set(capture.map_changes.tolist())
    starts, names, within = [0], [""], [list[str]()]
    for (row, text), at in zip(marks, places, strict=True):
        if row in maps or text not in passing:
            starts.append(at)
            names.append(text)
            within.append([])
        else:
            within[-1].append(text)
    parts = zip(names, within, np.split(blocks, starts[1:]), strict=True)
    return [part for part in parts if len(part[2])]
