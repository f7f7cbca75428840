"""A time as a bar that is stacked by kind."""

from collections.abc import Mapping
from itertools import accumulate
from typing import NamedTuple

from framecost.budgets.split import Split
from framecost.reports import palette


class BarPart(NamedTuple):
    """One part of a bar: its time, and where it is drawn."""

    name: str
    colour: str
    ms: float
    start_ms: float
    length_ms: float


def stack(parts: list[tuple[str, str, float]], total_ms: float) -> list[BarPart]:
    """Lay parts (name, colour, ms) end to end, so that the bar ends at the total.

    Those that share the grey are merged. A negative part cannot be drawn, so it gets no length and
    the others shrink in proportion.
    """
    if len(grey := [at for at, part in enumerate(parts) if part[1] == palette.OTHERS]) > 1:
        others = "other kinds", palette.OTHERS, sum(parts[at][2] for at in grey)
        parts = [part for part in parts if part[1] != palette.OTHERS]
        parts.insert(grey[-1] + 1 - len(grey), others)
    positive = [max(ms, 0) for _, _, ms in parts]
    scale = max(total_ms, 0) / (sum(positive) or 1)
    lengths = [ms * scale for ms in positive]
    places = zip(parts, accumulate(lengths, initial=0.0), lengths, strict=False)
    return [BarPart(*part, start, length) for part, start, length in places]


def stack_kinds(
    split: Split, rest: Mapping[str, float], total_ms: float | None, colours: Mapping[str, str]
) -> list[BarPart]:
    """A thread's kinds, and then the `rest`."""
    parts = [
        (name, palette.colour_of(part.kinds, colours), part.spend.ms)
        for name, part in split.parts.items()
        if part.spend.ms is not None
    ]
    parts += [(name, palette.REST[name], ms) for name, ms in rest.items()]
    return [] if total_ms is None else stack(parts, total_ms)
