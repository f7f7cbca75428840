"""Reads the clock column, which says when each row was logged."""

import numpy as np
import polars as pl

from framecost.readers.capture import Floats
from framecost.readers.columns import hints
from framecost.readers.columns.shapes import is_restless
from framecost.readers.table import MS_IN, SUMMARY_ROWS, TIMES, Role, Table, Use, floats

DAY_MS = 86_400_000
_LONGEST_MS, _LONGEST_UNNUMBERED_MS = 200, 95
"""The longest typical step that is taken for a frame. Samplers often log every 100 ms."""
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


def add_frame_time(table: Table) -> None:
    """In a log that has a running clock but no time, take the clock's step for each frame.

    A clock that steps evenly, or slowly where frames are not numbered, only timed the logging.
    """
    counts = table.numeric(n for n in table.used_as(Use.COUNT) if not hints.is_countable(n))
    unsure = (name.isdigit() or is_restless(own) for name, own in counts.items())  # Maybe times.
    tallies = table.numeric(n for n in table.used_as(Use.WEIGHT) if hints.has(n, hints.FRAME))
    if table.used_as(*TIMES) or len(table) <= SUMMARY_ROWS or (any(unsure) and not tallies):
        return
    numbers = next(iter(table.numeric(table.used_as(Use.FRAME_NUMBER)).values()), None)
    frames = np.ones(len(table) - 1) if numbers is None else np.diff(numbers.astype(float))
    frames = next((own[1:] for own in tallies.values()), frames)  # Those since the row before.
    time = "mean_frame_ms" if tallies else "frame_ms"
    longest = _LONGEST_UNNUMBERED_MS if (frames <= 1).all() else _LONGEST_MS
    for name in (n for n in table.used_as(Use.CLOCK) if n in table.guessed):
        values, unit = table.columns[name], table.roles[name].unit
        if isinstance(values, pl.Series):
            values, unit = time_of_day_ms(values), "ms"
        steps = np.diff(values.astype(float)) / np.where(frames > 0, frames, np.nan)
        if name in table.faults or np.mean(steps > 0) < 0.9:
            continue
        low, middle, high = np.quantile(steps[steps > 0], (0.05, 0.5, 0.95))
        units = [unit] if unit in MS_IN else list(MS_IN)
        unit = next((u for u in units if longest / 200 < middle * MS_IN[u] < longest), None)
        if unit and high > 1.05 * low and time not in table.columns:
            ms = np.where(steps > 0, steps * MS_IN[unit], np.nan)
            table.columns = table.columns | {time: np.concatenate([[np.nan], ms])}
            table.assign([time], Role(Use.FRAME_TIME, "ms"))
            cause = f"There is no frame time, so {time} is the step of {name}, read in {unit}"
            cause += "".join(f" and divided by {own}" for own in list(tallies)[:1]) + "."
            table.note("no-frame-time", f"{cause} It holds any wait between frames.", name)
            return


def _infer_unit(values: Floats, frame_ms: Floats | None) -> str | None:
    for unit, ms in MS_IN.items():
        if 1.2e12 < values[0] * ms < 2.5e12:  # A Unix time of this era.
            return unit
    if frame_ms is not None and len(values) > 1:
        for unit, ms in MS_IN.items():
            if 0.8 * frame_ms[1:].sum() < (values[-1] - values[0]) * ms < 1.25 * frame_ms[1:].sum():
                return unit
    return None
