"""Turns the time of a whole run, of one entity or of a scaled clock into that of a frame."""

import re
from itertools import product

import numpy as np

from framecost.errors import listed
from framecost.readers.capture import Floats
from framecost.readers.columns import hints
from framecost.readers.columns.measured import find_swept_count
from framecost.readers.columns.shapes import MOST_SWEPT, is_whole, typical
from framecost.readers.columns.time_units import SHORTEST_MS
from framecost.readers.columns.times import seems_per_item
from framecost.readers.table import TIMES, Role, Table, Use, ignored, to_ms
from framecost.regression.robust import mad

_FOLLOWS, _LOOSE = 0.9, 0.5
"""A time follows the count from the first correlation, and does not below the second."""
_CLEAR_FALL = 0.9
_STEADY_SPAN, _SHORTEST_SPAN_MS = 0.05, 200
"""A span that a logger sets varies by no more than this share, and outlasts a capped frame."""


def convert_times(table: Table) -> None:
    """Replace such columns, where the table has no real time of a frame."""
    _unscale(table)
    times = table.numeric(n for n in table.used_as(*TIMES, Use.IGNORED) if n in table.guessed)
    framed = any(hints.is_per_frame(name) for name in table.used_as(*TIMES))
    if len(table) <= 2 or _divide_spans(table) or framed:
        return
    if len(table) > MOST_SWEPT or (count := find_swept_count(table)) is None:
        return
    counts = table.numeric()[count]
    each = [name for name in times if _is_per_item(name, count)]
    if table.says_per_item:
        timed = (name for name in times if table.units.get(name) or hints.unit_in(name))
        each += [name for name in timed if name not in each and seems_per_item(table, name, count)]
    if each and set(table.used_as(*TIMES)) <= set(each):
        for name in each:
            table.roles[name] = Role(Use.PART, table.units.get(name) or hints.unit_in(name))
        totals = {name: times[name] * counts for name in each}
        _replace(table, totals, f"one of {count}, and is multiplied by it")
    named = (n for n in table.guessed if hints.RUN_LENGTH.fullmatch(hints.words(n)) and n != count)
    for length, frames in list(table.numeric(named).items())[:1]:
        for name in times.keys() & table.used_as(*TIMES):
            ratio = times[name] / np.where(frames > 0, frames, np.nan)
            # The shorter runs of the higher counts hide the rise of the time, or break it up.
            hidden = _correlate(times[name], counts) < _LOOSE
            if (hidden or _falls_with_length(table, name, ratio, counts)) and _correlate(
                ratio, counts
            ) > _FOLLOWS:
                table.roles[length] = ignored("the length of each run")
                _replace(table, {name: ratio}, f"a whole run, and is divided by {length}")


def _unscale(table: Table) -> None:
    """Divide a delta time by the time scale beside it, if it steps in proportion to that."""
    scales = table.numeric(n for n in table.guessed if hints.has(n, hints.TIME_SCALE))
    frames = table.used_as(Use.FRAME_TIME)
    deltas = table.numeric(n for n in frames if n in table.guessed and hints.has(n, hints.DELTA))
    if any(hints.has(name, hints.UNSCALED) for name in frames):
        return
    for (by, scale), (name, delta) in product(scales.items(), deltas.items()):
        steps = np.diff(np.log(np.array([scale, delta])[:, (scale > 0) & (delta > 0)]))
        steps = steps[:, steps[0] != 0]
        if steps.size and abs(steps[0] @ steps[1] / (steps[0] @ steps[0]) - 1) < _LOOSE:
            real = delta / np.where(scale > 0, scale, np.nan)
            _replace(table, {name: real}, f"the game's own clock, and is divided by {by}")


def _divide_spans(table: Table) -> bool:
    """Where each row counts the frames in a sum, or in a span of one length, divide by them."""
    times = table.used_as(Use.FRAME_TIME) or table.used_as(*TIMES)
    spans = table.numeric(times if len(times) == 1 and times[0] in table.guessed else ())
    named = (n for n in table.guessed if hints.RUN_LENGTH.fullmatch(hints.words(n)))
    tallies = (n for n in named if table.roles[n].use not in (Use.FRAME_NUMBER, Use.CLOCK))
    for (length, frames), (name, span) in product(table.numeric(tallies).items(), spans.items()):
        both = np.log(np.array([span, frames])[:, (span > 0) & (frames > 0)])
        each = hints.has(name, hints.MEAN, hints.STEP) and not hints.has(name, hints.SUM)
        if each or table.roles[name].unit == "fps" or both.shape[1] <= 2:
            continue
        ms = to_ms(span, table.roles[name].unit or "s")
        steady = mad(both[0]) < min(mad(both[1]) / 3, _STEADY_SPAN)
        if hints.has(name, hints.SUM) or (steady and typical(ms) > _SHORTEST_SPAN_MS):
            if table.roles[length].use is not Use.WEIGHT:
                table.roles[length] = ignored("the length of each run")
            ratio = span / np.where(frames > 0, frames, np.nan)
            _replace(table, {name: ratio}, f"many frames, and is divided by {length}")
            return True
    return False


def is_averaged(table: Table, time: str) -> bool | None:
    """Whether the time is a mean of frames, where its name, its unit or the format tells."""
    if table.roles[time].unit == "fps":
        # With fractions, and nothing to show that frames were skipped, it is 1 / each frame's time.
        stamped = table.used_as(Use.FRAME_NUMBER, Use.CLOCK)
        if stamped or is_whole(table.numbers(time)):
            return True
    return hints.has(time, hints.MEAN) or (None if time in table.guessed else False)


def _is_per_item(name: str, count: str) -> bool:
    """Whether a name is like `ns/entity` or `ms_per_boid`."""
    found = re.search(r"\bper (\w+)", hints.words(name.replace("/", " per ")))
    if not found or hints.unit_in(name) in (None, "fps") or hints.unit_in(found[1]):
        return False
    return found[1] in ("entity", "item", "element") or found[1][:-1] in hints.words(count)


def _correlate(values: Floats, counts: Floats) -> float:
    """The correlation of the logarithms; 0 if either never changes."""
    logs = np.log(np.array([values, counts])[:, (values > 0) & (counts > 0)])
    changing = logs.shape[1] > 2 and np.ptp(logs, axis=1).all()
    return float(np.corrcoef(logs)[0, 1]) if changing else 0.0


def _falls_with_length(table: Table, name: str, ratio: Floats, counts: Floats) -> bool:
    """Whether one sweep's time falls somewhere, while its `ratio`, as long as a frame, does not."""
    if hints.has(name, hints.MEAN, hints.STEP) or len(np.unique(counts)) < len(counts):
        return False
    ms = to_ms(ratio, table.roles[name].unit or "ms")
    falls = _falls(table.numeric()[name], counts) and not _falls(ms, counts)
    return falls and bool(np.median(ms) > SHORTEST_MS)


def _falls(values: Floats, counts: Floats) -> bool:
    """Whether a value is anywhere clearly lower than one at a lower count."""
    return bool(((counts[:, None] > counts) & (values[:, None] < _CLEAR_FALL * values)).any())


def _replace(table: Table, times: dict[str, Floats], how: str) -> None:
    table.columns = table.columns | times
    subject = "Each of " * (len(times) > 1) + listed(times)
    table.note("unit", f"{subject} is taken to be the time of {how}.", *times)
