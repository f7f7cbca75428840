"""A plan, as terminal text."""

from pathlib import Path

from framecost.errors import listed
from framecost.experiments.asset_groups import GroupSchedule
from framecost.experiments.next_visits import Narrowing, NextVisits
from framecost.experiments.schedule import Schedule
from framecost.reports.terminal import print_findings, print_lines, print_table
from framecost.units import duration, figure

_FIRST_VISITS = 6
_MAX_MIXES = 10


def print_schedule(schedule: Schedule, written: Path | None) -> None:
    """Print which counts to visit, and how far that should narrow the costs."""
    print_lines(
        f"{len(schedule.visits):,} visits of {schedule.settle:,} settling and "
        f"{schedule.frames:,} measured frames: about {schedule.seconds:,.0f} s "
        f"at {figure(schedule.frame_ms)} ms a frame."
    )
    if isinstance(schedule, NextVisits) and schedule.mixes:
        _print_mixes(schedule)
    elif isinstance(schedule, GroupSchedule):
        _print_groups(schedule)
    else:
        _print_sweep(schedule)
    if isinstance(schedule, NextVisits | GroupSchedule):
        print_findings(schedule.findings)
    print_lines("", f"Wrote {written}" if written else "Add -o DIR to write the schedule.")


def _print_sweep(schedule: Schedule) -> None:
    rows = []
    for name in schedule.visits[0]:
        counts = [visit[name] for visit in schedule.visits]
        levels = " ".join(map(str, sorted(set(counts))))
        rows.append([name, levels, " ".join(map(str, counts[:_FIRST_VISITS])) + " ..."])
    print_table(["kind", "levels", "first visits"], rows)
    largest = f"{schedule.largest_correlation:.3f}"
    print_lines("", f"The largest correlation of a count with another, or with time, is {largest}.")


def _print_groups(plan: GroupSchedule) -> None:
    others = plan.kinds[plan.assets :]
    sizes = [len(visit) - len(others) for visit in plan.visits]
    instances = max(
        sum(visit.values()) - sum(map(visit.__getitem__, others)) for visit in plan.visits
    )
    print_lines(
        f"Each of {plan.assets:,} assets is on in {plan.rounds:,} or more visits, in groups of up "
        f"to {max(sizes):,} assets and {instances:,} instances. {sizes.count(0):,} have none."
    )
    if others:
        print_lines(f"The schedule also sets {listed(others)}.")


def _print_mixes(plan: NextVisits) -> None:
    if len(plan.mixes) > _MAX_MIXES:
        print_lines("", f"{len(plan.mixes)} mixes take turns; the schedule and --json list them.")
    else:
        numbers = range(1, len(plan.mixes) + 1)
        mixes = [[name, *(str(mix[name]) for mix in plan.mixes)] for name in plan.mixes[0]]
        print_table(["mix", *map(str, numbers)], mixes, right=numbers)
    rows, floor = [], f"±{figure(100 * (plan.floor or 0), 2)}%"
    for name, cost in plan.costs.items():
        now, expected = (
            _half_width(cost, cost.within_ms),
            _half_width(cost, cost.expected_within_ms),
        )
        if expected and cost.ms is None and plan.floor:
            expected += f" and {floor}"
        rows.append([name, duration(cost.ms), now, expected or "unknown"])
    print_lines("", f"95% intervals on {plan.channel}, fitting old and new captures together:")
    print_table(["kind", "cost", "now", "expected"], rows, right=(1, 2, 3), gap=False)
    if plan.floor:
        advice = "and no mix narrows that. A quieter machine does."
        print_lines("", f"Whole runs may differ by {floor}, {advice}")


def _half_width(cost: Narrowing, half_ms: float | None) -> str:
    """Half an interval's width: as a share of the cost if that is clearly not zero."""
    if half_ms is None:
        return ""
    if cost.ms and (cost.within_ms or half_ms) < abs(cost.ms):
        return f"±{figure(100 * half_ms / abs(cost.ms), 2)}%"
    return f"±{duration(half_ms)}"
