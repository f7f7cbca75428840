"""Times and counts as people read them. Every number in a message or a report is printed here."""

from collections.abc import Iterable
from math import floor, log10

_UNITS = (("ms", 1.0), ("µs", 1e-3), ("ns", 1e-6))
BYTES_IN = {"GB": 2**30, "MB": 2**20, "KB": 2**10, "B": 1}
"""Units of memory, the largest first. Engines count 1,024 of one to the next."""


def unit_for(ms: float) -> tuple[str, float]:
    """The unit in which a time reads best, and that unit's size in ms."""
    return next((unit for unit in _UNITS if abs(ms) >= unit[1] or ms == 0), _UNITS[-1])


def shared_unit(times_ms: Iterable[float]) -> tuple[str, float]:
    """One unit for several times: that of their median, unless the largest then has five digits."""
    sizes = sorted(abs(ms) for ms in times_ms if ms) or [0.0]
    return unit_for(max(sizes[len(sizes) // 2], sizes[-1] / 10))


def time_name(column: str) -> str:
    """A time column as a sentence names it. One that is called by its unit alone is the frame's."""
    is_unit = column.casefold() in ("ms", "us", "µs", "ns", "s", "seconds", "milliseconds", "fps")
    return "the frame time" if is_unit else column


def figure(value: float, digits: int = 3) -> str:
    """A number to a few significant digits, with no exponent."""
    if round(value, 6) == 0:
        return "0"
    return f"{value:,.{min(6, max(0, digits - 1 - floor(log10(abs(value)))))}f}"


def duration(ms: float | None, unit: tuple[str, float] | None = None) -> str:
    """A time in this unit or else its fitting one, such as `12.7 µs`."""
    if ms is None:
        return "unknown"
    name, size = unit or unit_for(ms)
    return f"{figure(ms / size)} {name}"


def amount(count: float) -> str:
    """A count, whole unless it is small and has a fraction."""
    return f"{count:,.0f}" if abs(count) >= 10 else f"{count:.3g}"


def size_unit(value: float, unit: str) -> tuple[str, float]:
    """The unit in which an amount of memory reads best, and how many of `unit` that is."""
    fitting = (name for name, each in BYTES_IN.items() if abs(value) * BYTES_IN[unit] >= each)
    best = next(fitting, "B" if value else unit)
    return best, BYTES_IN[best] / BYTES_IN[unit]


def size(value: float | None, unit: str) -> str:
    """An amount of memory in its fitting unit, such as `96.0 KB` for 0.09375 MB."""
    if value is None:
        return "unknown"
    best, each = size_unit(value, unit)
    return f"{figure(value / each)} {best}"
