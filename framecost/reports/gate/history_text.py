"""The sentences and tables of a history, shared by the terminal and the page."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from framecost.errors import listed
from framecost.gate.history import FRAME, HITCH_RATE, Change, History, Run, Series, Trend
from framecost.gate.store import parse_date, shorten_hashes
from framecost.names import OVERHEAD
from framecost.reports.formatting import signed
from framecost.reports.gate.text import ChangeTable, thread_title
from framecost.units import amount, duration, time_name

_DAY_S = 86_400
_GAP = 1.5
"""Runs that lie this many times the usual interval apart, and as many days, have a gap between."""
_MOST_RUN_ROWS = 400


class ChangeRow(NamedTuple):
    """One change as it is shown. Costs that all moved together are one."""

    first: Change
    what: str
    ms: float | None

    @property
    def status(self) -> str:
        """`rose`, `fell`, or `same` once it is accepted."""
        rose = (self.ms or self.first.percent or 1) > 0
        return "same" if self.first.accepted else "rose" if rose else "fell"

    @property
    def size(self) -> str:
        """In a word, such as `+30%`."""
        if self.first.shape in ("appeared", "vanished"):
            return self.first.shape
        if self.first.percent is not None:
            return f"{self.first.percent:+.0f}%"
        return "rose" if self.ms is None else signed(self.ms)

    def belongs_to(self, trend: Trend) -> bool:
        """Whether it shows in this trend."""
        if self.first.channel != trend.channel:
            return False
        return (
            self.first.together
            or trend.name == FRAME
            or self.first.name in (trend.name, *trend.kinds)
        )


def run_name(history: History, index: int) -> str:
    """A run's build label; its file name if it has none, or if the builds do not differ."""
    run, runs = history.runs[index], history.runs
    unlabelled = not run.build or (runs[1:2] and runs[0].build == runs[-1].build)
    return shorten_hashes(run.name if unlabelled else f"build {run.build}")


def day(run: Run) -> str:
    """Its date without the time, or nothing."""
    return (run.date or "").partition("T")[0].partition(" ")[0] if parse_date(run.date) else ""


def dated_name(history: History, index: int) -> str:
    """A run's name, and its day if it has one."""
    when = day(history.runs[index])
    return run_name(history, index) + f" ({when})" * bool(when)


def find_gaps(history: History, series: Series) -> dict[int, int]:
    """The days since the run before, for each place in the series that follows a gap."""
    times = [parse_date(history.runs[index].date) for index in series.indices]
    days = {at: (b - a) / _DAY_S for at, (a, b) in enumerate(pairwise(times), 1) if a and b}
    least = _GAP * max(median(days.values() or [0]), 1)
    return {at: round(length) for at, length in days.items() if length > least}


def on_thread(series: Series, channel: str | None) -> str:
    """The words that place a cost on its thread, if there are several."""
    return f" on {time_name(channel)}" if channel and len(series.noise_percent) > 1 else ""


def change_rows(history: History, series: Series) -> list[ChangeRow]:
    """The changes in one series."""
    groups: dict[object, list[Change]] = defaultdict(list)
    for change in history.changes:
        if change.series == series.name:
            groups[change.index, change.channel, change.together or change.name].append(change)
    return [
        ChangeRow(
            first,
            ("everything" if first.together else first.name) + on_thread(series, first.channel),
            None if first.ms is None else sum(c.ms or 0 for c in [first, *others]),
        )
        for first, *others in groups.values()
    ]


def change_table(history: History, series: Series) -> ChangeTable:
    """A row for each of `change_rows`."""
    table = ChangeTable(("from", "what", "change", ""), [])
    for row in change_rows(history, series):
        first = row.first
        size = [f"{first.percent:+.0f}%"] if first.percent is not None else []
        size += [] if row.ms is None else [signed(row.ms)]
        notes = [f"creep over {first.nights} runs" if first.shape == "creep" else first.shape]
        notes += ["as another machine would look"] * first.together + ["accepted"] * first.accepted
        when = dated_name(history, first.index)
        table.rows.append(
            ((when, row.what, ", ".join(size) or "rose", ", ".join(notes)), row.status)
        )
    return table


def headline(history: History) -> str:
    """How many changes there are, and the largest rise that is not accepted, or else any."""
    runs = f"{len(history.runs):,} run{'s' * (len(history.runs) > 1)}"
    if all(len(series.indices) == 1 for series in history.series):
        return f"{runs}: a change needs two like runs to show"
    rows = [row for series in history.series for row in change_rows(history, series)]
    if not rows:
        unordered = any(finding.code == "unordered" for finding in history.findings)
        return f"{runs} in an unknown order" if unordered else f"No change in {runs}"
    row = min(rows, key=lambda row: (row.status != "rose", row.first.accepted, -abs(row.ms or 0)))
    first = row.first
    when = f"{'from' if first.shape == 'creep' else 'at'} {run_name(history, first.index)}"
    notes = [first.series] * (len(history.series) > 1) + ["accepted"] * first.accepted
    largest = f"{row.what} {row.size} {when}" + f" ({', '.join(notes)})" * bool(notes)
    changes = f"{len(rows)} change{'s' * (len(rows) > 1)}"
    return f"{changes} in {runs}: {largest}" + f", and {len(rows) - 1} more" * (len(rows) > 1)


def series_summary(history: History, series: Series) -> str:
    """Which runs a series holds, and how much they vary."""
    first, last = (dated_name(history, series.indices[at]) for at in (0, -1))
    runs = (
        f"{len(series.indices):,} runs, {first} to {last}"
        if series.indices[1:]
        else f"1 run, {first}"
    )
    measured, assumed = (
        listed(
            f"{percent:.1f}%{on_thread(series, name)}"
            for name, percent in series.noise_percent.items()
            if (name in series.noise_measured) == wanted
        )
        for wanted in (True, False)
    )
    return (
        f"{runs}."
        + f" Whole runs differ by about {measured}." * bool(measured)
        + f" Too few runs to measure how they differ; {assumed} is assumed." * bool(assumed)
    )


def reference_load(series: Series) -> str:
    """The counts at which a series' times are given."""
    return listed((f"{amount(n)} {kind}" for kind, n in series.reference.items() if n), 8)


def whole_trends(series: Series) -> list[Trend]:
    """Each thread's whole time, and the hitch rate. With no costs, the overhead is the whole."""
    whole = FRAME if any(trend.name == FRAME for trend in series.trends) else OVERHEAD
    return [t for t in series.trends if t.name in (whole, HITCH_RATE) and not t.kinds]


class RunRow(NamedTuple):
    """One run in the table of a series."""

    name: str
    day: str
    run: Run
    values: Sequence[str]
    notes: list[str]
    gap_days: int | None
    """Since the run before, if that is unusually long."""


def run_table(history: History, series: Series) -> tuple[list[str], list[RunRow]]:
    """The headings of the values, and the latest runs, newest first."""
    trends, gaps = whole_trends(series), find_gaps(history, series)
    headings = [thread_title(t.channel) if t.channel else "hitches in 1,000 frames" for t in trends]
    notes = defaultdict(list)
    for row in change_rows(history, series):
        notes[row.first.index].append(f"{row.what} {row.size}")
    rows = []
    for at, index in list(enumerate(series.indices))[: -_MOST_RUN_ROWS - 1 : -1]:
        run = history.runs[index]
        values = [duration(t.value[at]) if t.channel else f"{t.value[at]:.1f}" for t in trends]
        own = notes[index] + ["accepted"] * (run.accepted is not None)
        rows.append(RunRow(run_name(history, index), day(run), run, values, own, gaps.get(at)))
    return headings, rows
