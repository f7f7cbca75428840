"""A plan, as terminal text."""

from pathlib import Path

from rich.console import Console

from framecost.experiments.next_visits import Narrowing, NextVisits
from framecost.experiments.schedule import Schedule
from framecost.reports.terminal import console, grid, plain, print_findings
from framecost.units import duration, figure

_FIRST_VISITS = 6
_MIXES_SHOWN = 10


def print_schedule(schedule: Schedule, written: Path | None) -> None:
    """What to visit, what that should gain, and what to do next."""
    out = console()
    out.print(
        f"{len(schedule.visits):,} visits of {schedule.settle:,} settling and "
        f"{schedule.frames:,} measured frames: about {schedule.seconds:,.0f} s "
        f"at {figure(schedule.frame_ms)} ms a frame.\n"
    )
    if isinstance(schedule, NextVisits) and schedule.mixes:
        _print_mixes(out, schedule)
    else:
        _print_sweep(out, schedule)
    if isinstance(schedule, NextVisits):
        print_findings(out, schedule.findings)
    out.print()
    out.print(plain(f"Wrote {written}" if written else "Add -o DIR to write the schedule."))


def _print_sweep(out: Console, schedule: Schedule) -> None:
    table = grid("kind", "levels", "first visits")
    for name in schedule.visits[0]:
        counts = [visit[name] for visit in schedule.visits]
        levels = " ".join(map(str, sorted(set(counts))))
        table.add_row(plain(name), levels, " ".join(map(str, counts[:_FIRST_VISITS])) + " ...")
    out.print(table)
    out.print(
        "\nThe largest correlation of a count with another, or with time, is "
        f"{schedule.largest_correlation:.3f}."
    )


def _print_mixes(out: Console, plan: NextVisits) -> None:
    numbers = range(1, len(plan.mixes) + 1)
    mixes = grid("mix", *map(str, numbers), right=numbers)
    costs = grid("kind", "cost", "now", "expected", right=(1, 2, 3))
    for name, cost in plan.costs.items():
        mixes.add_row(plain(name), *(str(mix[name]) for mix in plan.mixes))
        now, expected = _within(cost, cost.within_ms), _within(cost, cost.expected_within_ms)
        if expected and cost.ms is None and plan.floor:
            expected += f" and ±{figure(100 * plan.floor, 2)}%"
        costs.add_row(plain(name), duration(cost.ms), now, expected or "unknown")
    too_many = f"{len(plan.mixes)} mixes take turns; the schedule and --json list them."
    out.print(mixes if len(plan.mixes) <= _MIXES_SHOWN else too_many)
    out.print()
    out.print(plain(f"95% intervals on {plan.channel}, fitting old and new captures together:"))
    out.print(costs)
    if plan.floor:
        out.print(
            f"\nWhole runs may differ by ±{figure(100 * plan.floor, 2)}%, and no mix narrows that. "
            "A quieter machine does."
        )


def _within(cost: Narrowing, half_ms: float | None) -> str:
    if half_ms is None:
        return ""
    if cost.ms and (cost.within_ms or half_ms) < abs(cost.ms):
        return f"±{figure(100 * half_ms / abs(cost.ms), 2)}%"
    return f"±{duration(half_ms)}"
