"""The rows of a capture at which its overhead may change: events, loading and restarts."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cache

import numpy as np

from framecost.frames.hitches import mask_numbers
from framecost.frames.reduction import Reason, Reasons
from framecost.frames.rows import SERIES_ROWS
from framecost.readers.capture import Capture, Event
from framecost.regression import Indices

_MOST_MARKS = 200
_NEW_PLACE = re.compile("map|level|menu|cinematic|cutscene|scene|sequence|travel", re.IGNORECASE)


def find_marks(capture: Capture, reason: Reasons) -> dict[int, str]:
    """Where a map may have changed: after loading, and at each event unless it is chatter."""
    marks = dict.fromkeys((np.flatnonzero(reason[:-1] == Reason.LOADING) + 1).tolist(), "")
    marks |= {event.row: event.text for event in _drop_chatter(capture.events)}
    marks = dict.fromkeys(_find_restarts(capture), "frame numbers start again") | marks
    return dict(sorted(marks.items())[:_MOST_MARKS])


def find_map_changes(marks: dict[int, str]) -> Indices:
    """Those marks that follow loading, or that name a new place."""
    return np.array(
        [row for row, text in marks.items() if not text or _NEW_PLACE.search(text)], int
    )


def _drop_chatter(events: Sequence[Event]) -> list[Event]:
    """The events that name a new place, and as many whole sorts of others as there is room for.

    A sort is a state's column, or a text but for its numbers. States go first, and then the rare.
    """
    sort_of = cache(
        lambda text, is_state: text.partition("=")[0] if is_state else mask_numbers(text)
    )
    sorts = [sort_of(event.text, event.is_state) for event in events]
    sizes = Counter(sorts)
    ranks = [(not event.is_state, sizes[sort]) for event, sort in zip(events, sorts, strict=True)]
    kept, room = set(), _MOST_MARKS
    for rank, many in sorted(Counter(ranks).items()):
        if many <= room:
            kept.add(rank)
            room -= many
    each = zip(events, ranks, strict=True)
    return [event for event, rank in each if rank in kept or _NEW_PLACE.search(event.text)]


def _find_restarts(capture: Capture) -> list[int]:
    """The first rows of the plays that were appended to a log.

    A sweep may number each visit's frames anew. Its counts stand still meanwhile, so it has none.
    """
    if (numbers := capture.frame_numbers) is None:
        return []
    starts = np.append(0, np.flatnonzero(numbers[1:] < numbers[:-1]) + 1)
    if not 1 < len(starts) <= min(_MOST_MARKS, capture.frames / SERIES_ROWS):
        return []
    spreads = (
        np.maximum.reduceat(n, starts) > np.minimum.reduceat(n, starts)
        for n in capture.counts.values()
    )
    return starts[1:].tolist() if any(2 * each.sum() > len(starts) for each in spreads) else []
