"""Times, intervals and names as the reports print them."""

import re
from collections import Counter
from collections.abc import Collection, Container, Iterable
from typing import NamedTuple

from framecost.model.effects import Estimate
from framecost.names import without_prefix
from framecost.units import duration, figure, shared_unit, unit_for

Unit = tuple[str, float]
MS: Unit = unit_for(1)


class FigureTable(NamedTuple):
    """A titled table whose first column names its rows. With no rows, only its note is shown."""

    title: str
    headings: list[str]
    rows: list[list[str]]
    numeric: Container[int]
    note: str = ""
    optional: Container[int] = ()
    """The columns that a narrow page leaves out."""


def signed(ms: float | None) -> str:
    """A change of time, such as `+820 µs`."""
    return "unknown" if ms is None else f"{'+' * (ms > 0)}{duration(ms if abs(ms) > 1e-9 else 0)}"


def milliseconds(ms: float | None) -> str:
    """A part of a frame. It is always in ms, so that a column of them adds up."""
    if ms is None:
        return "unknown"
    return f"{figure(ms)} ms" if abs(ms) >= 1 else f"{ms:z.2f} ms"


def interval(estimate: Estimate, unit: Unit | None = None) -> str:
    """The 95% interval in this unit, or else the estimate's own unless an end is far larger."""
    if estimate.ms is None or estimate.low is None or estimate.high is None:
        return ""
    largest = max(abs(estimate.ms), abs(estimate.low) / 10, abs(estimate.high) / 10)
    return interval_in(estimate.low, estimate.high, *(unit or unit_for(largest)))


def interval_in(start: float, end: float, unit: str, size: float) -> str:
    """An interval in a unit of this size, with enough digits to tell its ends apart."""
    for digits in (3, 4, 5):
        low, high = figure(start / size, digits), figure(end / size, digits)
        if low != high:
            break
    return f"{low} to {high} {unit}"


def may_be_zero(cost: Estimate) -> bool:
    """Whether the interval holds zero."""
    return (cost.low or 0) < 0 < (cost.high or 0)


def cost_or_bound(cost: Estimate, unit: Unit | None = None) -> str:
    """A cost, or only its upper bound if its interval holds zero."""
    return f"under {duration(cost.high, unit)}" if may_be_zero(cost) else duration(cost.ms, unit)


def column_unit(costs: Iterable[Estimate]) -> Unit:
    """The unit for a column of `cost_or_bound`."""
    return shared_unit((cost.high if may_be_zero(cost) else cost.ms) or 0 for cost in costs)


def short_names(kinds: Collection[str]) -> dict[str, str]:
    """Each kind without its category, as `Enemy` for `Counts/Enemy`, where that is unambiguous."""
    bare = [without_prefix(kind) if re.fullmatch(r"\w+/\w+", kind) else kind for kind in kinds]
    uses = Counter(bare)
    return {kind: own for kind, own in zip(kinds, bare, strict=True) if uses[own] == 1}
