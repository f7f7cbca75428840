"""The table of kinds by systems, worded once for the terminal, the summary and the page."""

from framecost.errors import listed
from framecost.model.cost_model import CostModel
from framecost.model.records import Channel
from framecost.reports.formatting import FigureTable
from framecost.units import duration

_WITHIN = "· "
_OUTSIDE = "outside every timer"
_NOTABLE_SHARE = 0.01
"""Of the frame. The table leaves smaller timers out, and so does its note."""


def tabulate_systems(model: CostModel, most_kinds: int) -> list[FigureTable]:
    """A table for each channel that has timers within it."""
    tables = [
        _tabulate(
            f"Where one more spends its time{f' on {name}' * (len(model.channels) > 1)}",
            channel,
            most_kinds,
        )
        for name, channel in model.channels.items()
        if channel.systems
    ]
    return tables[:-1] + [
        t._replace(note=f"{t.note} {name_unplaced(model)}".strip()) for t in tables[-1:]
    ]


def name_unplaced(model: CostModel) -> str:
    """A sentence on the large timers that no table has; empty if there are none."""
    placed = {system.timer for channel in model.channels.values() for system in channel.systems}
    least_ms = _NOTABLE_SHARE * model.frame.observed.steady_ms
    left = [
        f"{name} ({duration(part.mean_ms)})"
        for name, part in model.parts.items()
        if name not in placed and part.mean_ms > least_ms
    ]
    why = "Such a timer may be a wait or another thread's, overlap others, or be one of too many."
    return f"No row among the systems for {listed(left)}. {why}" if left else ""


def _tabulate(title: str, channel: Channel, most_kinds: int) -> FigureTable:
    placed = {kind for system in channel.systems for kind in system.costs_ms}
    ranked = sorted(channel.costs, key=lambda kind: -(channel.costs[kind].share or 0))
    kinds = [kind for kind in ranked if kind in placed][:most_kinds]
    depths, rows = dict[str | None, int]({None: -1}), []
    for system in channel.systems:
        depth = depths[system.within] + 1
        depths |= {system.timer: depth} if system.timer else {}
        costs = [duration(system.costs_ms[k]) if k in system.costs_ms else "" for k in kinds]
        others = len(system.costs_ms.keys() - set(kinds))
        name = _WITHIN * depth + (system.timer or _OUTSIDE)
        rows.append(
            [
                name,
                duration(system.mean_ms),
                *costs,
                *[str(others or "")] * (len(placed) > len(kinds)),
            ]
        )
    headings = ["system", "mean", *kinds, *["more kinds"] * (len(placed) > len(kinds))]
    nested = f"A timer marked {_WITHIN}lies within one above it, and is in its figures. "
    note = nested * any(depth > 0 for depth in depths.values()) + "An empty cell has no clear cost."
    return FigureTable(title, headings, rows, range(1, len(headings)), note)
