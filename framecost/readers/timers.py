"""A table's system timers in ms, on the rows that have them all."""

from collections.abc import Mapping

import numpy as np

from framecost.readers.capture import Floats, PartTimers
from framecost.readers.table import Table, to_ms

_MOST_UNTIMED = 0.02
"""A timer may be blank on this share of the rows, on which no timer is then used."""


def sample_timers(
    table: Table, frame_ms: Floats, columns: Mapping[str, Floats]
) -> PartTimers | None:
    """`columns` are the timers as they were logged, unless the format read only a sample."""
    extra = None
    if table.sampled is not None:
        _, here, there = np.intersect1d(table.lines, table.sampled.lines, True, True)
        ms = {name: table.sampled.numbers(name)[there] for name in table.sampled.numeric()}
        extra = None if table.slow_lines is None else np.isin(table.lines[here], table.slow_lines)
    else:
        ms = {
            name: _fill_idle(to_ms(values, unit), frame_ms)
            for name, values in columns.items()
            if (unit := table.roles[name].unit)
        }
        ms = {name: own for name, own in ms.items() if np.isnan(own).mean() < _MOST_UNTIMED}
        here = np.flatnonzero(np.isfinite(sum(ms.values()))) if ms else np.arange(0)
        ms = {name: values[here] for name, values in ms.items()} if len(here) < len(table) else ms
    return PartTimers(here, ms, extra) if ms and len(here) else None


def _fill_idle(ms: Floats, frame_ms: Floats) -> Floats:
    """With 0 in the blanks, if the frames show that the system did not run on those.

    A timer that is only sampled now and then has frames like those beside them.
    """
    blank = np.isnan(ms)
    if not len(first := np.flatnonzero(blank[:-1] & ~blank[1:]) + 1):
        return ms
    longer_ms = np.nanmedian(frame_ms[first] - frame_ms[first - 1])
    return np.where(blank, 0, ms) if longer_ms > np.median(ms[first]) / 2 else ms
