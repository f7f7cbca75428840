"""The sentences and tables of a comparison and of a history, shared by all their formats."""

from collections.abc import Container, Sequence
from math import floor, log10
from typing import NamedTuple

from msgspec.structs import replace

from framecost.errors import listed
from framecost.findings import Finding
from framecost.gate.results import ChannelChange, Comparison, Difference
from framecost.gate.store import shorten_hashes
from framecost.gate.wording import find_even_rises, value
from framecost.model.effects import Estimate
from framecost.reports import hitches
from framecost.reports.formatting import signed
from framecost.units import amount, duration, size, time_name

COST_HEADINGS = ("", "count", "base", "new", "change", "", "95% interval", "")
_MAX_COSTS, _MAX_ASSETS = 12, 20
_LEAST_PART, _HEADLINE_PART = 0.001, 0.02
_UNSTEADY_PARTS = ("hitches", "periodic", "spawning", "segments")
_STATUS_WORDS = {"rose": "ROSE", "fell": "fell", "same": "", "unknown": "unknown"}
_UNLIKE_CODES = ("unlike", "smoothed", "vanished")
"""As the reason for a verdict, these say that the two sides did not measure the same thing."""


class ChangeTable(NamedTuple):
    """A table whose rows are coloured by whether they rose or fell."""

    headings: Sequence[str]
    rows: list[tuple[Sequence[str], str]]
    """Each row's cells, and its status."""
    numeric: Container[int] = ()
    """The columns that are aligned to the right."""


def headline(result: Comparison) -> str:
    """The verdict, the names of what got worse, and the change in the frame at the same load."""
    even = result.regressed and find_even_rises(result.channels, result.findings)
    costs = ["everything, as on a slower machine"] if even else result.regressed
    names = listed([*costs, *result.worsened], 4)
    verdict = f"{result.verdict.capitalize()}{': ' * bool(names)}{names}"
    before = max((thread.total.base_ms or 0 for thread in result.channels.values()), default=0)
    after = max((thread.total.new_ms or 0 for thread in result.channels.values()), default=0)
    if not (result.base and before > 0 < after) or _is_unlike(result):
        return verdict
    figures = [f"frame {after / before - 1:+z.1%} at the same load"]
    for part in _UNSTEADY_PARTS:
        if abs(share := result.breakdown.get(part, 0) / before) >= _HEADLINE_PART:
            figures.append(f"{part} {share:+.1%}")
    if result.regressed and after < before:
        figures[0] += ", as other costs fell"
    return f"{verdict} ({', '.join(figures)})"


def _is_unlike(result: Comparison) -> bool:
    return any(f.code in _UNLIKE_CODES and f.message in result.reasons for f in result.findings)


def invite_acceptance(result: Comparison) -> str:
    """The words before `result.accept`."""
    if find_even_rises(result.channels, result.findings):
        return "Only if the base build is as slow there, and the machine is to stay:"
    return "If the change is meant:"


def breakdown_table(result: Comparison) -> ChangeTable:
    """The change in the measured mean frame, in those parts that show in it."""
    table = ChangeTable(("mean frame, as played", "change", ""), [], (1,))
    if result.base and result.breakdown:
        before, after = result.base.mean_ms, result.new.mean_ms
        for name, ms in result.breakdown.items():
            if abs(ms) >= _LEAST_PART * before:
                table.rows.append(((name, signed(ms), ""), "same"))
        span = f"{duration(before)} to {duration(after)}"
        table.rows.append((("in all", signed(after - before), span), "same"))
    return table


def as_shown(result: Comparison) -> Comparison:
    """The result without marks and intervals if its sides are unlike, since those mean nothing."""
    if not _is_unlike(result):
        return result

    def unmarked(cost: Difference) -> Difference:
        return replace(cost, status="same", change=Estimate(cost.change.ms))

    return replace(
        result,
        channels={
            name: replace(
                thread,
                total=unmarked(thread.total),
                costs=[*map(unmarked, thread.costs)],
                assets=[],
            )
            for name, thread in result.channels.items()
        },
        measures=[replace(measure, status="same") for measure in result.measures],
        memory=[replace(held, status="same") for held in result.memory],
    )


def thread_title(channel: str) -> str:
    """A channel's name as a heading."""
    return time_name(channel).removeprefix("the ")


def builds_compared(result: Comparison) -> str:
    """The new build against the base, each with its runs and frames."""
    sides = (
        f"{build.name} ({f'{build.runs} runs, ' * (build.runs > 1)}{build.frames:,} frames)"
        for build in filter(None, [result.new, result.base])
    )
    return shorten_hashes(" against ".join(sides))


def other_findings(result: Comparison) -> list[Finding]:
    """The findings that are not among the verdict's reasons already."""
    return [finding for finding in result.findings if finding.message not in result.reasons]


def causes(thread: ChannelChange) -> str:
    """The change in the measured time, by cause. Empty if no count varied."""
    if not (split := thread.split) or len(thread.costs) == 1:
        return ""
    parts = split.more_entities_ms, split.dearer_entities_ms, split.overhead_ms
    more, dearer, overhead = (in_ms(thread, ms, "+") for ms in parts)
    return (
        f"{in_ms(thread, split.base_ms)} to {in_ms(thread, split.new_ms)} as played: counts "
        f"{more}, costs {dearer}, overhead {overhead}"
    )


def shown_costs(thread: ChannelChange) -> list[Difference]:
    """The largest kinds and all that changed, then the overhead. Empty if no count varied."""
    *kinds, overhead = thread.costs
    kinds.sort(key=lambda cost: (cost.status != "rose", -abs(cost.new_ms or 0)))
    kept = [c for at, c in enumerate(kinds) if at < _MAX_COSTS or c.status in ("rose", "fell")]
    return [*kept, overhead] if kinds else []


def in_ms(thread: ChannelChange, ms: float | None, sign: str = "") -> str:
    """A time with the decimals that suit its thread, so that a column lines up."""
    size = abs(thread.total.base_ms or thread.total.new_ms or 1)
    decimals = min(max(2 - floor(log10(size / 5)), 0), 9) if size < 5 else 2
    return "unknown" if ms is None else f"{ms:{sign}z,.{decimals}f} ms"


def cost_cells(thread: ChannelChange, cost: Difference, name: str | None = None) -> Sequence[str]:
    """One row under `COST_HEADINGS`."""
    change, interval = cost.change, ""
    if change.low is not None and change.high is not None:
        low, high = (in_ms(thread, ms, "+") for ms in (change.low, change.high))
        interval = f"{low.removesuffix(' ms')} to {high}"
    count = "" if cost.count is None else amount(cost.count)
    times = in_ms(thread, cost.base_ms), in_ms(thread, cost.new_ms), in_ms(thread, change.ms, "+")
    return name or cost.name, count, *times, _percent(cost), interval, _mark(cost)


def _percent(cost: Difference) -> str:
    return "" if cost.percent is None else f"{round(cost.percent):+d}%"


def _mark(cost: Difference) -> str:
    """The status, and where the interval beside it suggests another, the reason."""
    low, high = cost.change.low, cost.change.high
    if low is None or high is None:
        return _STATUS_WORDS[cost.status]
    if cost.status == "same":
        return "" if low <= 0 <= high else "not enough to count"
    # The interval holds the whole run's speed, which the test takes out with the other costs.
    return _STATUS_WORDS[cost.status] + " against the rest" * (low <= 0 <= high)


def cost_table(thread: ChannelChange) -> ChangeTable:
    """What each kind takes at the reference load, and last their sum."""
    costs = shown_costs(thread)
    rows: list[tuple[Sequence[str], str]] = [(cost_cells(thread, c), c.status) for c in costs]
    if costs and (rest := len(thread.costs) - len(costs)):
        rows.insert(-1, ((f"{rest} smaller kinds", *[""] * 7), "same"))
    total, name = (thread.total, "in all") if costs else (thread.costs[-1], "mean")
    rows.append((cost_cells(thread, total, name), total.status))
    return ChangeTable(COST_HEADINGS, rows, range(1, 6))


def asset_table(result: Comparison) -> ChangeTable:
    """What one of each costs, for the pooled assets that clearly moved."""
    table = ChangeTable(("asset", "base", "new", "", "peak count", "at peak", ""), [], range(1, 6))
    for channel, thread in result.channels.items():
        for asset in thread.assets[:_MAX_ASSETS]:
            base, new = ((ms or 0) / (asset.count or 1) for ms in (asset.base_ms, asset.new_ms))
            peak = asset.peak or 0
            cells = (
                asset.name + f" on {channel}" * (len(result.channels) > 1),
                *(duration(base), duration(new), _percent(asset)),
                *(amount(peak), signed((new - base) * peak)),
                _STATUS_WORDS[asset.status] or "not enough to count",
            )
            table.rows.append((cells, asset.status))
        if (rest := len(thread.assets) - _MAX_ASSETS) > 0:
            table.rows.append(((f"{rest:,} more, in the JSON", *[""] * 6), "same"))
    return table


def other_tables(result: Comparison) -> dict[str, ChangeTable]:
    """The tables that are of no one channel, by title, if they have rows."""
    measures = ChangeTable(("", "base", "new", ""), [], (1, 2))
    for m in result.measures:
        name = m.name + f" on {m.channel}" * bool(m.channel and len(result.channels) > 1)
        name += f" ({value(m, m.limit)})" if m.limit else ""
        # Every kind has a spawn cost, so only those that changed are shown.
        if m.status != "same" or "spawn cost" not in m.name:
            cells = name, value(m, m.base), value(m, m.new), _STATUS_WORDS[m.status]
            measures.rows.append((cells, m.status))
    timers = ChangeTable(("part timer", "base", "new", ""), [], (1, 2, 3))
    for part in result.parts:
        times = ["none" if ms is None else duration(ms) for ms in (part.base, part.new)]
        change = signed((part.new or 0) - (part.base or 0))
        timers.rows.append(((part.name, *times, change), "same"))
    memory = ChangeTable(("memory at the same load", "base", "new", "change", ""), [], (1, 2, 3))
    for held in result.memory:
        name = f"one of {held.kind}" if held.kind else held.column
        base, new, step = (size(v, held.unit) for v in (held.base, held.new, held.change.value))
        step = "+" * ((held.change.value or 0) > 0) + step
        memory.rows.append(((name, base, new, step, held.status.replace("same", "")), held.status))
    by_cause = ChangeTable(hitches.CHANGE_HEADINGS, [], (1, 2, 3))
    by_cause.rows.extend((row, "same") for row in hitches.tabulate_changes(result))
    tables = {
        "Assets that moved against the others": asset_table(result),
        "The measured mean frame": breakdown_table(result),
        "Other measures": measures,
        hitches.TITLE: by_cause,
        "Part timers that moved": timers,
        "Memory": memory,
    }
    return {title: table for title, table in tables.items() if table.rows}
