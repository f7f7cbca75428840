"""Checks the chosen time against a frame rate beside it, which may show it to be only a part."""

import numpy as np

from framecost.errors import as_argument
from framecost.readers.columns import hints
from framecost.readers.columns.false_counts import holds_results
from framecost.readers.columns.shapes import thin
from framecost.readers.table import MS_IN, Role, Table, Use, to_ms

_LONGER = 1.5
_SLOWER = 1.25
"""A rate that is not this much lower where the time is longest may be held by a cap."""


def prefer_slower_rate(table: Table, time: str) -> str:
    """The frame time: `time`, or in a table of results a frame rate that gives longer frames."""
    unit = table.roles[time].unit
    rates = [n for n in table.used_as(Use.FRAME_TIME) if table.roles[n].unit == "fps"]
    rates = [name for name in table.numeric(rates) if name in table.guessed]
    if not rates or unit not in MS_IN or time not in table.guessed or table.is_text(time):
        return time
    rate, columns = rates[0], table.numeric([time, rates[0]])
    ms, frame_ms = to_ms(thin(columns[time]), unit), to_ms(thin(columns[rate]), "fps")
    usable = np.flatnonzero((ms > 0) & (frame_ms > 0) & np.isfinite(frame_ms))
    if len(usable) < 3:
        return time
    light, _, heavy = np.array_split(usable[np.argsort(ms[usable])], 3)
    ratio = float(np.median(frame_ms[heavy] / ms[heavy]))
    if ratio < _LONGER or np.median(frame_ms[heavy]) < _SLOWER * np.median(frame_ms[light]):
        return time
    cause = f"{rate} gives frames {ratio:.1f} times as long as {time} in the slowest rows"
    if unit == "ms" and np.isclose(ratio, 1000, rtol=0.05):
        table.note("unit", f"{cause}, so {time} seems to be in seconds. Add --unit s.", time)
        return time
    if not holds_results(table) or hints.has(time, hints.FRAME):
        remedy = f"To fit the whole frame, add --time {as_argument(rate)}."
        table.note("no-frame-time", f"{cause}, so {time} may be only a part. {remedy}", time)
        return time
    table.roles[time] = Role(Use.PART, unit)
    remedy = f"To fit only that part, add --time {as_argument(time)}."
    table.note("no-frame-time", f"{cause}, so it is taken as the frame. {remedy}", rate)
    return rate
