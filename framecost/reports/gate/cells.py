"""The rows and phrases that every form of a comparison or a history shares."""

from math import floor, log10
from typing import NamedTuple

from framecost.errors import listed
from framecost.gate.history import Change, History, Series
from framecost.gate.results import Build, Comparison, Difference, Measure, Thread
from framecost.gate.wording import value
from framecost.units import amount, duration

COST_HEADINGS = ("", "count", "base", "new", "change", "", "95% interval", "")
MEASURE_HEADINGS = ("", "base", "new", "")
CHANGE_HEADINGS = ("from", "what", "change", "")
_MOST_COSTS = 12
_MARKS = {"rose": "ROSE", "fell": "fell", "same": "", "unknown": "unknown"}


class Row(NamedTuple):
    """A table's cells, and the status that colours them."""

    cells: tuple[str, ...]
    status: str


def signed(ms: float | None) -> str:
    """A change of time, such as `+0.82 ms`."""
    return "unknown" if ms is None else f"{'+' * (ms > 0)}{duration(ms if abs(ms) > 1e-9 else 0)}"


def headline(result: Comparison) -> str:
    """The verdict, with what is behind a failure."""
    names = listed([*result.regressed, *result.worsened], 4)
    return f"{result.verdict.capitalize()}{': ' * bool(names)}{names}"


def sides(result: Comparison) -> str:
    """What was compared with what."""

    def called(build: Build) -> str:
        runs = f"{build.runs} runs, " * (build.runs > 1)
        return f"{build.name} ({runs}{build.frames:,} frames)"

    return called(result.new) + (f" against {called(result.base)}" if result.base else "")


def split_line(thread: Thread) -> str:
    """The change as played, by cause; nothing where the counts stood still."""
    if not (split := thread.split) or len(thread.costs) == 1:
        return ""
    causes = split.more_entities_ms, split.dearer_entities_ms, split.overhead_ms
    more, dearer, overhead = (in_ms(thread, ms, "+") for ms in causes)
    return (
        f"{in_ms(thread, split.base_ms)} to {in_ms(thread, split.new_ms)} as played: counts "
        f"{more}, costs {dearer}, overhead {overhead}"
    )


def shown_costs(thread: Thread) -> list[Difference]:
    """The largest and all that moved, then the overhead. None where the counts stood still."""
    *kinds, overhead = thread.costs
    kinds.sort(key=lambda cost: (cost.status != "rose", -abs(cost.new_ms or 0)))
    kept = [c for at, c in enumerate(kinds) if at < _MOST_COSTS or c.status in ("rose", "fell")]
    return [*kept, overhead] if kinds else []


def in_ms(thread: Thread, ms: float | None, sign: str = "") -> str:
    """A time with the decimals that suit its thread, so that a column lines up."""
    size = abs(thread.total.base_ms or thread.total.new_ms or 1)
    decimals = min(max(2 - floor(log10(size / 5)), 0), 9) if size < 5 else 2
    return "unknown" if ms is None else f"{round(ms, decimals) + 0.0:{sign},.{decimals}f} ms"


def cost_row(thread: Thread, cost: Difference, name: str | None = None) -> Row:
    """Under `COST_HEADINGS`."""
    change, interval = cost.change, ""
    if change.low is not None and change.high is not None:
        low, high = (in_ms(thread, ms, "+") for ms in (change.low, change.high))
        interval = f"{low.removesuffix(' ms')} to {high}"
    percent = "" if cost.percent is None else f"{round(cost.percent):+d}%"
    count = "" if cost.count is None else amount(cost.count)
    times = in_ms(thread, cost.base_ms), in_ms(thread, cost.new_ms), in_ms(thread, change.ms, "+")
    cells = name or cost.name, count, *times, percent, interval, _MARKS[cost.status]
    return Row(cells, cost.status)


def cost_rows(thread: Thread) -> list[Row]:
    """What each kind takes at the reference load, and last their sum."""
    costs = shown_costs(thread)
    if not costs:
        return [cost_row(thread, thread.costs[-1], "mean")]
    rows = [cost_row(thread, cost) for cost in costs]
    if rest := len(thread.costs) - len(costs):
        rows.insert(-1, Row((f"{rest} smaller kinds", *[""] * 7), "same"))
    return [*rows, cost_row(thread, thread.total, "in all")]


def measure_name(measure: Measure, result: Comparison) -> str:
    """With its thread where there are several, and its limit where it has one."""
    place = f" on {measure.channel}" * bool(measure.channel and len(result.channels) > 1)
    return measure.name + place + (f" ({duration(measure.limit)})" if measure.limit else "")


def measure_rows(result: Comparison) -> list[Row]:
    """Under `MEASURE_HEADINGS`. Spawn costs are many, so only those that moved are shown."""
    return [
        Row(
            (measure_name(m, result), value(m, m.base), value(m, m.new), _MARKS[m.status]), m.status
        )
        for m in result.measures
        if m.status != "same" or "spawn cost" not in m.name
    ]


def part_rows(result: Comparison) -> list[Row]:
    """The part timers that moved, under `MEASURE_HEADINGS`."""
    return [
        Row((part.name, *times, signed((part.new or 0) - (part.base or 0))), "same")
        for part in result.parts
        for times in [[duration(ms) if ms is not None else "none" for ms in (part.base, part.new)]]
    ]


def run_name(history: History, index: int) -> str:
    """A run's build where that tells it from its neighbours, else its file."""
    run = history.runs[index]
    unlabelled = not run.build or history.runs[0].build == history.runs[-1].build
    return run.name if unlabelled else f"build {run.build}"


def change_rows(history: History, series: str) -> list[Row]:
    """Under `CHANGE_HEADINGS`, with one row where everything moved together."""
    changes = [change for change in history.changes if change.series == series]
    threaded = any(len(s.noise_percent) > 1 for s in history.series if s.name == series)
    groups: dict[object, list[Change]] = {}
    for change in changes:
        groups.setdefault(
            (change.index, change.channel, change.together or change.name), []
        ).append(change)
    rows = []
    for first, *others in groups.values():
        ms = None if first.ms is None else sum(c.ms or 0 for c in [first, *others])
        size = [f"{first.percent:+.0f}%"] if first.percent is not None else []
        size += [signed(ms)] * (ms is not None)
        name = "everything" if first.together else first.name
        notes = [f"creep over {first.nights} runs" if first.shape == "creep" else "step"]
        notes += ["as another machine would look"] * first.together + ["accepted"] * first.accepted
        place = f" on {first.channel}" * bool(threaded and first.channel)
        cells = (
            run_name(history, first.index),
            name + place,
            ", ".join(size) or "rose",
            ", ".join(notes),
        )
        rose = (ms or first.percent or 1) > 0
        rows.append(Row(cells, "same" if first.accepted else "rose" if rose else "fell"))
    return rows


def history_headline(history: History) -> str:
    """How many changes in how many runs."""
    changes = sum(len(change_rows(history, series.name)) for series in history.series)
    found = {0: "No change", 1: "1 change"}.get(changes, f"{changes} changes")
    return f"{found} in {len(history.runs):,} run{'s' * (len(history.runs) > 1)}"


def noise_line(noise_percent: dict[str, float]) -> str:
    """How far the nights differ."""
    each = listed(f"{percent:.1f}% on {name}" for name, percent in noise_percent.items())
    return f"Whole runs differ by about {each}." if each else ""


def reference_load(series: Series) -> str:
    """The counts at which a series' times are given."""
    return listed((f"{amount(n)} {kind}" for kind, n in series.reference.items() if n), 8)
