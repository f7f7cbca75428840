"""Memory in words and rows, the same in the terminal, the page and the summary."""

from collections.abc import Mapping

from framecost.budgets.memory import MemoryUse
from framecost.model.cost_model import CostModel
from framecost.model.memory import Memory, SceneMemory, Size
from framecost.reports.formatting import FigureTable, interval_in
from framecost.units import amount, size, size_unit

USE_HEADINGS = ["memory", "verdict", "peak", "95% interval"]
_MAX_KINDS = 10
_LEAST_SHARE = 0.001


def size_interval(estimate: Size, unit: str) -> str:
    """The 95% interval in the estimate's fitting unit."""
    if estimate.value is None or estimate.low is None or estimate.high is None:
        return ""
    exact = estimate.low == estimate.high
    return (
        "" if exact else interval_in(estimate.low, estimate.high, *size_unit(estimate.value, unit))
    )


def tabulate_columns(model: CostModel) -> list[FigureTable]:
    """What holds each column, under its recorded mean and peak."""
    return [
        FigureTable(
            f"{name}: {size(own.mean, own.unit)} on average, and "
            f"{size(own.peak, own.unit)} at most",
            ["kind", "one more", "95% interval", "typical", "holds"],
            cost_rows(model, own),
            (1, 3, 4),
        )
        for name, own in model.memory.items()
    ]


def cost_rows(model: CostModel, memory: Memory) -> list[list[str]]:
    """The kinds that hold most, the rest, and the base."""
    typical, unit = model.typical, memory.unit
    sums = memory.results.contribution(typical, [[kind] for kind in memory.costs]).values
    known = zip(memory.costs.items(), sums.tolist(), strict=True)
    held = {kind: 0.0 if cost.value is None else each for (kind, cost), each in known}
    shown = [
        kind
        for kind in sorted(held, key=lambda kind: -held[kind])
        if (memory.costs[kind].low or 0) > 0 and held[kind] > _LEAST_SHARE * memory.mean
    ][:_MAX_KINDS]
    rows = [
        [
            *(kind, size(memory.costs[kind].value, unit), size_interval(memory.costs[kind], unit)),
            *(amount(typical[kind]), size(held[kind], unit)),
        ]
        for kind in shown
    ]
    unknown = [kind for kind, cost in memory.costs.items() if cost.value is None]
    small = [kind for kind in held if kind not in shown and kind not in unknown]
    for kinds, text in ((small, "small or unclear"), (unknown, "unknown")):
        if kinds:
            rows.append([kinds[0] if len(kinds) == 1 else f"{len(kinds)} more", "", text, "", ""])
    return [
        *rows,
        ["base", "", size_interval(memory.base, unit), "", size(memory.base.value, unit)],
    ]


def scene_lines(columns: Mapping[str, SceneMemory]) -> list[str]:
    """What a predicted scene holds."""
    return [
        f"{name}: unknown."
        if held.value is None
        else f"{name}: {size(held.value, held.unit)}"
        + f" ({size_interval(held, held.unit)})" * bool(size_interval(held, held.unit))
        + f", and {size(held.peak.value, held.unit)} at its peak."
        for name, held in columns.items()
    ]


def peak_of(use: MemoryUse) -> str:
    """A peak against its limit, if it has one."""
    limit = "" if use.limit is None else f" of {size(use.limit, use.unit)}"
    return size(use.peak.value, use.unit) + limit


def use_rows(uses: list[MemoryUse]) -> list[list[str]]:
    """Under `USE_HEADINGS`."""
    return [
        [use.column, use.verdict or "no limit", peak_of(use), size_interval(use.peak, use.unit)]
        for use in uses
    ]
