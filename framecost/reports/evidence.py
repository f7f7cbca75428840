"""A channel's backtest and breakdown, worded once for the terminal, the summary and the page."""

import msgspec

from framecost.errors import listed
from framecost.model.cost_model import CostModel
from framecost.model.records import Backtest, Breakdown
from framecost.reports.formatting import milliseconds
from framecost.units import amount, duration

_PARTS = {
    "kinds": "entities",
    "periodic": "periodic work",
    "segments": "other maps and menus",
    "waiting": "waiting for the cap",
}
_LEAST_SHARE = 0.002


def evidence_lines(model: CostModel) -> list[str]:
    """Where the mean frame goes, and how well the threads that decide it are predicted."""
    lines = []
    if model.frames.gameplay and (parts := model.frame.breakdown):
        lines.append(_describe_breakdown(parts, model.frame.observed.mean_ms))
    for name, backtest in backtests(model).items():
        worst, rows = backtest.loads[0], "stretches" if model.frames.gameplay else "rows"
        lines.append(
            f"Backtest{f' of {name}' * (len(model.channels) > 1)}: "
            f"{'holds' if backtest.holds else 'fails'}. Held-out {rows} are {backtest.error:.1%} "
            f"off on average. The largest bias is {worst.error:+z.1%}, with {amount(worst.count)} "
            f"{worst.kind}."
        )
    return lines


def backtests(model: CostModel) -> dict[str, Backtest]:
    """Those of the channels that decide the frame."""
    return {name: test for name in model.threads if (test := model.channels[name].backtest)}


def _describe_breakdown(parts: Breakdown, mean_ms: float) -> str:
    sizes = {name: ms for name, ms in msgspec.structs.asdict(parts).items() if ms is not None}
    unsplit = parts.overhead is None and parts.waiting is not None
    words = _PARTS | ({"unexplained": "overhead and entities together"} if unsplit else {})
    shown = [
        f"{words.get(name, name)} {milliseconds(ms) if mean_ms >= 1 else duration(ms)}"
        for name, ms in sorted(sizes.items(), key=lambda part: (part[0] == "unexplained", -part[1]))
        if abs(ms) > _LEAST_SHARE * mean_ms
    ]
    return f"The mean frame takes {duration(mean_ms)}: {listed(shown, 8)}."
