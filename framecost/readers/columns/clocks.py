"""Reads the clock column, which says when each row was logged."""

import numpy as np
import polars as pl

from framecost.readers.capture import Floats
from framecost.readers.table import MS_IN, Table, Use, floats

DAY_MS = 86_400_000
TIME_OF_DAY = (
    r"(?:^|[^0-9.:])([0-9]{1,2})[:.]([0-9]{2})[:.]([0-9]{2})(?:[.,:]([0-9]+))?(?:[^0-9.]|$)"
)


def time_of_day_ms(stamps: pl.Series) -> Floats:
    """The time of day in each text, in ms, with a day added each time that midnight passes."""
    parts = stamps.str.extract_groups(TIME_OF_DAY).struct.unnest()
    hours, minutes, seconds = (floats(part) for part in parts.get_columns()[:3])
    fraction = floats("0." + parts.to_series(3).fill_null("0"))
    ms = (hours * 3600 + minutes * 60 + seconds + fraction) * 1000
    return ms + DAY_MS * np.cumsum(np.diff(ms, prepend=ms[:1]) < -DAY_MS / 2)


def clock_ms(table: Table, frame_ms: Floats | None) -> Floats | None:
    """The first clock column whose unit is stated or can be inferred, in ms. Else None."""
    for name in table.used_as(Use.CLOCK):
        values = table.columns.get(name)
        if values is None or name in table.faults or not len(table):
            continue
        unit = table.roles[name].unit
        if isinstance(values, pl.Series):
            values, unit = time_of_day_ms(values), "ms"
        if np.isnan(values).any():
            continue
        unit = unit if unit in MS_IN else _infer_unit(values, frame_ms)
        if unit:
            return values * MS_IN[unit]
    return None


def _infer_unit(values: Floats, frame_ms: Floats | None) -> str | None:
    for unit, ms in MS_IN.items():
        if 1.2e12 < values[0] * ms < 2.5e12:  # A Unix time of this era.
            return unit
    if frame_ms is not None and len(values) > 1:
        for unit, ms in MS_IN.items():
            if 0.8 * frame_ms[1:].sum() < (values[-1] - values[0]) * ms < 1.25 * frame_ms[1:].sum():
                return unit
    return None
