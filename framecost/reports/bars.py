"""A frame or a thread as a bar that is stacked by kind."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import accumulate

from framecost.budgets.scene import SceneBudget
from framecost.budgets.split import Part, Split
from framecost.model.records import Estimate
from framecost.reports import palette
from framecost.reports.budget_words import frame_of, rest_of_frame

_REST = {"overhead": palette.OVERHEAD, "slow frames": palette.SLOW_FRAMES}


@dataclass(frozen=True, slots=True)
class Segment:
    """One part of a bar."""

    name: str
    colour: str
    ms: float
    start_ms: float
    length_ms: float
    """As drawn. A part below zero has none, and the others shrink so that the bar ends rightly."""


@dataclass(frozen=True, slots=True)
class Bar:
    """A time and its parts."""

    name: str
    total: Estimate
    segments: list[Segment]


def colour_of(part: Part, colours: Mapping[str, str]) -> str:
    """A kind's colour; for kinds that moved as one, that of the most important."""
    return next(colour for kind, colour in colours.items() if kind in part.kinds)


def _bar(
    name: str, total: Estimate, split: Split, rest: dict[str, float], colours: Mapping[str, str]
) -> Bar:
    if total.ms is None:
        return Bar(name, total, [])
    parts = [
        (kind, colour_of(part, colours), part.spend.ms)
        for kind, part in split.parts.items()
        if part.spend.ms is not None
    ]
    if len(grey := [ms for _, colour, ms in parts if colour == palette.OTHERS]) > 1:
        parts = [part for part in parts if part[1] != palette.OTHERS]
        parts.append(("other kinds", palette.OTHERS, sum(grey)))
    parts += [(label, _REST[label], ms) for label, ms in rest.items()]
    scale = max(total.ms, 0) / (sum(max(ms, 0) for _, _, ms in parts) or 1)
    lengths = [max(ms, 0) * scale for _, _, ms in parts]
    places = zip(parts, accumulate(lengths, initial=0.0), lengths, strict=False)
    return Bar(name, total, [Segment(*part, start, length) for part, start, length in places])


def frame_bar(cell: SceneBudget, colours: Mapping[str, str]) -> Bar:
    """The frame that was judged: its slowest thread, and what slow frames add to that."""
    return _bar(
        "frame", frame_of(cell), cell.threads[cell.bottleneck], rest_of_frame(cell), colours
    )


def thread_bars(cell: SceneBudget, colours: Mapping[str, str]) -> list[Bar]:
    """Each thread's mean steady time, if there are several."""
    return [
        _bar(name, split.total, split, {"overhead": split.overhead_ms or 0}, colours)
        for name, split in cell.threads.items()
        if len(cell.threads) > 1
    ]
