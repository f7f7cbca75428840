"""Puts rows back in the order of time."""

import numpy as np
from msgspec.structs import replace

from framecost.findings import Finding
from framecost.frames.cleaning import shortlist_counts
from framecost.frames.spans import span_at
from framecost.readers.capture import Capture
from framecost.regression import Floats, Indices

_MOST_MIXES = 1500


def sort_by_time(capture: Capture) -> tuple[Capture, bool]:
    """The capture with its rows in order, and whether that is truly the order of time."""
    for stamps in (capture.frame_numbers, capture.clock_ms):
        if stamps is None:
            continue
        backward = np.count_nonzero(stamps[1:] < stamps[:-1])
        if not backward:
            return capture, True
        order = np.argsort(stamps, kind="stable")
        if np.diff(stamps[order]).all():
            return select_rows(capture, order), True
    if not any(_is_sorted(ms) for ms in capture.times.values()):
        return capture, True
    note = Finding(
        "sorted",
        "The rows are sorted by frame time and have no frame numbers, so warm-up, spawning and "
        "drift cannot be seen in them. The file as it was recorded would give surer costs.",
    )
    capture = select_rows(capture, _nearest_neighbour_order(capture))
    return replace(capture, frame_numbers=None, findings=(*capture.findings, note)), False


def _is_sorted(ms: Floats) -> bool:
    head = np.diff(ms[:2000])
    if (head < 0).any() and (head > 0).any():
        return False
    steps = np.diff(ms)
    return bool(np.count_nonzero(steps) >= 20 and ((steps >= 0).all() or (steps <= 0).all()))


def _nearest_neighbour_order(capture: Capture) -> Indices:
    """An order that walks from each mix to the nearest one: like mixes were close in time."""
    shuffled = np.random.default_rng(0).permutation(capture.frames)
    varying = [n for n in capture.counts.values() if np.ptp(n)]
    if not varying:
        return shuffled
    varying = shortlist_counts(capture.times[capture.time], varying)
    counts = np.column_stack([n[shuffled] / n.std() for n in varying])
    _, first, mix = np.unique(counts, axis=0, return_index=True, return_inverse=True)
    centres = counts[first]
    if len(centres) > _MOST_MIXES:
        centres = counts[:_MOST_MIXES]
        pieces = np.array_split(counts, 1 + len(counts) // 2000)
        far = (centres**2).sum(axis=1) / 2
        mix = np.concatenate([(far - piece @ centres.T).argmin(axis=1) for piece in pieces])
    place = np.full(len(centres), -1)
    here = int(centres.sum(axis=1).argmin())
    for step in range(len(centres)):
        place[here] = step
        here = int(np.where(place < 0, ((centres - centres[here]) ** 2).sum(1), np.inf).argmin())
    return shuffled[np.argsort(place[mix.ravel()], kind="stable")]


def thin_rows(capture: Capture, rows: Indices) -> Capture:
    """These rows, which are in order, without system timers. An event goes to the one before it."""
    events = tuple(replace(e, row=int(span_at(rows, np.array(e.row)))) for e in capture.events)
    return replace(select_rows(replace(capture, events=(), parts=None), rows), events=events)


def select_rows(capture: Capture, order: Indices) -> Capture:
    """The capture's rows in this order. With events or system timers it must hold every row."""

    def each(columns: dict[str, Floats]) -> dict[str, Floats]:
        return {name: values[order] for name, values in columns.items()}

    def one(values: Floats | None) -> Floats | None:
        return None if values is None else values[order]

    new_row = np.argsort(order)
    return replace(
        capture,
        times=each(capture.times),
        counts=each(capture.counts),
        loads=each(capture.loads),
        scalers=each(capture.scalers),
        memory={name: replace(m, values=m.values[order]) for name, m in capture.memory.items()},
        weights=one(capture.weights),
        frame_numbers=one(capture.frame_numbers),
        clock_ms=one(capture.clock_ms),
        events=tuple(replace(event, row=int(new_row[event.row])) for event in capture.events),
        parts=capture.parts and replace(capture.parts, rows=new_row[capture.parts.rows]),
    )
