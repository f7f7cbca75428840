"""Collects a capture's hitches and periodic frames, with the clues to what caused each.

A clue is a timer that spiked, an event, or a count that jumped. Each comes with the chance that a
hitch would have it by coincidence, from which the fit decides which clues are causes.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache

import numpy as np
from msgspec.structs import replace

from framecost.frames import cleaning
from framecost.frames.cycles import Recurrence
from framecost.frames.reduction import (
    IS_GAMEPLAY,
    Clue,
    ClueType,
    Interval,
    Reason,
    Reasons,
    Spikes,
)
from framecost.frames.spans import span_at, span_lengths, sums
from framecost.frames.timer_spikes import find_timer_clues
from framecost.readers.capture import Capture
from framecost.regression import Flags, Floats, Indices
from framecost.regression.robust import median, thinning

ONE_HITCH = 3
"""Slow frames this close together are one hitch, as in the hitch rate."""
_MOST_SAMPLED = 500
"""So many of the largest spikes are kept, and a sample of as many of the rest."""
_MOST_CLUES = 100
_LEAST_WORK = 0.04
"""Periodic work under this share of the frame time is another thread's."""
_LEAST_ON_TOP = 0.25
"""A cycle that adds under this share to another cycle's frames is that one's variation."""
_REACH = 1
"""Frames. A game may log an event or a count on the frame before or after the one that pays."""
_NEARBY = 100
"""Frames to each side, in which a clue's local rate is measured."""
_JUMP = 5
"""How many times its mean change on a frame a count must move by, to be a clue."""

Occurrences = tuple[ClueType, str, Indices, list[str]]
"""A clue's type and key, the rows that have it in order, and its name on each if that varies."""


def collect_spikes(
    capture: Capture,
    steps: Indices,
    frame: cleaning.FrameSeries,
    reason: Reasons,
    cycles: list[Recurrence],
) -> list[Spikes]:
    """The frames of each cycle, and last the other hitches, spawn frames among them.

    `steps` are the rows on which counts step, and `frame` is the frame time as it was measured.
    """
    brief = steps[span_lengths(steps, capture.frames) <= 2]
    brief = np.union1d(brief, np.setdiff1d(brief + 1, np.append(steps, capture.frames)))
    frame, unjudged = _level_by_neighbours(frame, brief), reason == Reason.SPAWN
    unjudged[brief] = IS_GAMEPLAY[reason[brief]]
    slow = (reason == Reason.HITCH) | (unjudged & cleaning.hitches(frame))
    steady = ((reason == Reason.USED) | (reason == Reason.STALE_COUNTS)) & ~slow
    groups: list[tuple[Indices, Indices, Floats, Recurrence | None]] = []
    for cycle, excess in _separate_cycles(cycles, capture.time, median(frame.ms)):
        # A hitch that only fell on a frequent tick stays a hitch.
        own = IS_GAMEPLAY[reason[cycle.rows]] & ~(cycle.is_frequent & slow[cycle.rows])
        if len(rows := cycle.rows[own]):
            groups.append((rows, rows, excess[own], cycle))
            slow[rows] = False
    if len(rows := np.flatnonzero(slow)):
        excess = frame.excess_ms(rows)
        starts = np.flatnonzero(np.diff(rows, prepend=-2 * ONE_HITCH) > ONE_HITCH)
        peaks = np.lexsort((-excess, span_at(rows[starts], rows)))[starts]
        groups.append((rows[starts], rows[peaks], sums(excess, starts), None))
    occurrences = [*_list_events(capture), *_list_jumps(capture)] if groups else []
    return [_describe(capture, steady, occurrences, *group) for group in groups]


def _level_by_neighbours(frame: cleaning.FrameSeries, rows: Indices) -> cleaning.FrameSeries:
    """Counts that last only a frame or two are their own level, which hides a hitch on them."""
    around = (rows[:, None] + [-4, -3, -2, -1, 1, 2, 3, 4]).clip(0, len(frame.ms) - 1)
    ratios = [
        own / np.sort(near, axis=1)[:, :-1].mean(axis=1)
        for own, near in (
            (frame.ms[rows], frame.ms[around]),
            (frame.ms[rows] / frame.pilot_ms[rows], frame.ms[around] / frame.pilot_ms[around]),
        )
    ]
    ratio = frame.ratio.copy()
    ratio[rows] = np.maximum(ratio[rows], np.minimum(*ratios))
    return replace(frame, ratio=ratio)


def _separate_cycles(
    cycles: list[Recurrence], time: str, usual_ms: float
) -> list[tuple[Recurrence, Floats]]:
    """The cycles that slow the frame, each with its own excess on the frames that they share."""
    kept: list[tuple[Recurrence, Floats]] = []
    for cycle in cycles:
        excess, others = cycle.excess_ms[time], np.zeros(len(cycle.rows))
        shared = [np.intersect1d(c.rows, cycle.rows, True, True)[1:] for c, _ in kept]
        for (_, earlier), (there, here) in zip(kept, shared, strict=True):
            others[here] += earlier[there]
        if median(excess) > max(_LEAST_WORK * usual_ms, _LEAST_ON_TOP * median(others)):
            for (_, earlier), (there, here) in zip(kept, shared, strict=True):
                earlier[there] -= excess[here]
            kept.append((cycle, excess.copy()))
    return kept


def _describe(
    capture: Capture,
    steady: Flags,
    occurrences: list[Occurrences],
    starts: Indices,
    peaks: Indices,
    excess_ms: Floats,
    cycle: Recurrence | None,
) -> Spikes:
    """A bounded sample of the spikes that start, and are slowest, on these rows."""
    largest, rest = np.split(np.argsort(-excess_ms, kind="stable"), [_MOST_SAMPLED])
    some = rest[thinning(len(rest), _MOST_SAMPLED)]
    weight = np.repeat([1, len(rest) / max(len(some), 1)], [len(largest), len(some)])
    kept, others = np.append(largest, some), steady.copy()
    others[peaks] = False
    rows = peaks[kept]
    timed, timers = find_timer_clues(capture, rows, others)
    clues = [clue for each in occurrences if (clue := _match(each, starts[kept], capture.frames))]
    clues.sort(key=lambda clue: -len(clue.spikes) / clue.chance)
    return Spikes(
        row=rows,
        frame=(rows if capture.frame_numbers is None else capture.frame_numbers[rows]).astype(
            float
        ),
        excess_ms=excess_ms[kept],
        weight=weight,
        timed=timed,
        clues=[*timers, *clues[:_MOST_CLUES]],
        candidates=len(occurrences),
        cycle=Interval(cycle.frames, cycle.interval_ms, cycle.is_frequent) if cycle else None,
    )


def _match(occurrences: Occurrences, rows: Indices, frames: int) -> Clue | None:
    """The clue, if it lies within reach of any of these rows.

    Its chance is the share of all frames within its reach, or of the frames near those rows if that
    is more: in a fight both events and hitches may be common, and neither cause the other.
    """
    clue_type, key, at, names = occurrences
    first, end = np.searchsorted(at, [rows - _REACH, rows + _REACH + 1])
    if not len(found := np.flatnonzero(end > first)):
        return None
    reached = np.append(0, np.minimum(np.diff(at, prepend=-frames), 2 * _REACH + 1).cumsum())
    before, after = np.searchsorted(at, [rows[found] - _NEARBY, rows[found] + _NEARBY])
    nearby = reached[after] - reached[end[found]] + reached[first[found]] - reached[before]
    chance = max(reached[-1] / frames, nearby.mean() / (2 * _NEARBY))
    shown = [names[place] for place in first[found]] if names else [key] * len(found)
    return Clue(clue_type, key, found, shown, float(chance), len(at))


def mask_numbers(event: str) -> str:
    """The text by which events are grouped: `load cell #` for `load cell 17`."""
    return re.sub(r"\d+(\.\d+)?", "#", event)


def _list_events(capture: Capture) -> Iterator[Occurrences]:
    texts, key_of = defaultdict[str, dict[int, str]](dict), cache(mask_numbers)
    for event in capture.events:
        texts[key_of(event.text)][event.row] = event.text
    for key, by_row in texts.items():
        rows = sorted(by_row)
        yield "event", key, np.array(rows), [by_row[row] for row in rows]


def _list_jumps(capture: Capture) -> Iterator[Occurrences]:
    """Where each count jumps up, down, or up from zero, and where any kind is first seen."""
    first = {}
    for kind, n in capture.counts.items():
        if not len(rows := np.flatnonzero(n[1:] != n[:-1]) + 1):
            continue
        before = n[rows - 1]
        change = n[rows] - before
        least = _JUMP * np.abs(change).sum() / len(n)
        if len(appeared := rows[before == 0]):
            yield "appeared", kind, appeared, []
        yield "spawned", kind, rows[change > least], []
        yield "freed", kind, rows[change < -least], []
        if n[0] == 0:
            first[int(rows[0])] = kind
    # Each kind has only one first frame, so only together can they be told from a coincidence.
    if first:
        yield "first appeared", "", np.array(sorted(first)), [first[row] for row in sorted(first)]
