"""The plot of a history: a panel for each trend of one series of runs."""

import re
from itertools import takewhile
from typing import Any

import msgspec
import numpy as np
from matplotlib.axes import Axes
from matplotlib.transforms import offset_copy

from framecost.gate.history import HITCH_RATE, History, Series, Trend
from framecost.regression import Floats
from framecost.reports import palette
from framecost.reports.escaping import printable
from framecost.reports.figures import Plot, PlotBuilder, plot_style
from framecost.reports.gate import history_text as text
from framecost.reports.gate.history_text import ChangeRow
from framecost.reports.marks import draw_boxes, draw_dots, draw_vlines, limits
from framecost.units import duration, figure, unit_for

_MAX_TICK_LETTERS = 10
"""As many as a date has. Three such ticks fit under a panel on a phone."""
_MOST_QUIET_PANELS = 100
"""Of trends without a change. Each takes some 20 ms to draw."""
_FEW_RUNS, _RUNS_FOR_THREE_TICKS = 3, 14
_DATE_BELOW_INCHES = 0.34


class TrendPlot(msgspec.Struct, frozen=True):
    """The panels of a series, and what a page needs to link them and to read values off them."""

    plot: Plot
    leading: int
    """How many panels, from the first, show a whole thread or a change."""
    left_out: int
    change_panels: list[int | None]
    """The panel that shows each of `change_rows`."""
    readings: dict[str, Any]
    """For history.js: each run's name and place across a panel, and each panel's values."""


@plot_style()
def trend_plot(history: History, series: Series) -> TrendPlot | None:
    """Whole frames first, then the trends that changed, then the rest. None if none is known."""
    changes, whole = text.change_rows(history, series), text.whole_trends(series)
    known = [trend for trend in series.trends if any(v is not None for v in trend.value)]
    if not known:
        return None
    leading = [t for t in known if t in whole or any(row.belongs_to(t) for row in changes)]
    leading.sort(key=lambda trend: trend not in whole)
    quiet = sorted((t for t in known if t not in leading), key=lambda t: -_usual_ms(t, series))
    trends = leading + quiet[:_MOST_QUIET_PANELS]

    plot, runs = PlotBuilder(), _RunAxis(history, series)
    values = []
    for trend in trends:
        own = [row for row in changes if row.belongs_to(trend)]
        axes, reading = _draw_trend(plot, trend, text.on_thread(series, trend.channel), runs, own)
        runs.draw(plot, axes, own)
        values.append(reading)
    places = range(len(trends) - 1, -1, -1)
    change_panels = [
        next((at for at in places if row.belongs_to(trends[at])), None) for row in changes
    ]
    readings = {
        "runs": [text.dated_name(history, index) for index in series.indices],
        "across": np.interp(runs.x, runs.ends, (0, 1)).round(5).tolist(),
        "panels": values,
    }
    finished = plot.finish("", "", png=False)
    return TrendPlot(finished, len(leading), len(known) - len(trends), change_panels, readings)


def _usual_ms(trend: Trend, series: Series) -> float:
    count = series.reference[trend.kinds[0]] if trend.unit == "ms each" else 1
    return count * float(np.median([ms for ms in trend.value if ms is not None]))


class _RunAxis:
    """The x axis of every panel: a place for each run, and an empty one for each gap in time."""

    def __init__(self, history: History, series: Series) -> None:
        self.history, self.indices = history, series.indices
        self.gaps = list(text.find_gaps(history, series))
        self.x = np.cumsum(1.0 + np.isin(range(len(series.indices)), self.gaps))
        pad = 0.5 + self.x[-1] / 100
        self.ends = self.x[0] - pad, self.x[-1] + pad
        middle = int(np.abs(self.x - self.x[[0, -1]].mean()).argmin())
        # A tick that is well off the middle would run into its neighbour.
        centred = abs(np.interp(self.x[middle], self.ends, (0, 1)) - 0.5) < 0.04
        self.ticks = sorted(
            {0, middle * (centred and len(self.x) >= _RUNS_FOR_THREE_TICKS), len(self.x) - 1}
        )
        self.names = _tick_names([text.run_name(history, self.indices[at]) for at in self.ticks])
        self.days = [text.day(history.runs[self.indices[at]]) for at in self.ticks]
        self.accepted = [history.runs[index].accepted is not None for index in self.indices]

    def draw(self, plot: PlotBuilder, axes: Axes, changes: list[ChangeRow]) -> None:
        """The ticks with their dates, and the marks of gaps, changes and acceptances."""
        axes.set_xlim(*self.ends)
        axes.grid(False, axis="x")
        below = offset_copy(axes.get_xaxis_transform(), plot.figure, 0, -_DATE_BELOW_INCHES)
        # The outer labels turn inwards, unless few runs leave room around them.
        sides = ["center"] * len(self.ticks)
        if len(self.x) > _FEW_RUNS:
            sides[0], sides[-1] = "left", "right"
        ticks = axes.set_xticks(self.x[self.ticks], self.names)
        for tick, x, day, side in zip(ticks, self.x[self.ticks], self.days, sides, strict=True):
            tick.label1.set(ha=side)
            axes.text(x, 0, day, ha=side, transform=below, color=palette.MUTED)
        height = axes.get_ylim()
        if self.gaps:
            gaps = self.x[self.gaps] - 1
            boxes = draw_boxes(axes, (gaps - 0.5, gaps + 0.5), height, palette.RULE)
            plot.legend["days without a run"] = boxes
        if changes:
            starts = self.x[[self.indices.index(row.first.index) for row in changes]] - 0.5
            marks = draw_vlines(axes, starts, *height, color=palette.BAD, ls=":")
            plot.legend["a change begins"] = marks
        if any(self.accepted):
            marks = draw_vlines(axes, self.x[self.accepted], *height, color=palette.GOOD, ls="--")
            plot.legend["accepted"] = marks


def _tick_names(names: list[str]) -> list[str]:
    """Short enough for a tick: without the words that all start with, and then without the end."""
    names = [printable(name.removeprefix("build ").removesuffix(".json")) for name in names]
    if max(map(len, names)) > _MAX_TICK_LETTERS and names[1:]:
        same = takewhile(lambda letters: len(set(letters)) == 1, zip(*names, strict=False))
        shared = len(re.sub(r"[^\W_]*$", "", "".join(letters[0] for letters in same)))
        names = ["…" * bool(shared) + name[shared:] for name in names]
    return [n if len(n) <= _MAX_TICK_LETTERS else f"{n[: _MAX_TICK_LETTERS - 1]}…" for n in names]


def _draw_trend(
    plot: PlotBuilder, trend: Trend, thread: str, runs: _RunAxis, changes: list[ChangeRow]
) -> tuple[Axes, dict[str, Any]]:
    """One panel, and its unit with each run's value and interval."""
    columns = np.array([trend.value, trend.low, trend.high, trend.fitted], float)
    told = np.isfinite(columns[0])
    unit, size = unit_for(float(np.abs(columns[0, told]).mean()))
    label = f"{unit} each" if trend.unit == "ms each" else unit
    first, last = (duration(ms) for ms in columns[3, told][[0, -1]])
    if trend.name == HITCH_RATE:
        label, size = "in 1,000 frames", 1.0
        first, last = (f"{rate:.1f}" for rate in columns[3, told][[0, -1]])
    # Moves that are too small to report still show in the line, but would contradict "no change".
    levels = f"{first} to {last}" if changes and first != last else last
    if len(changes) == 1 and changes[0].first.name in (trend.name, *trend.kinds):
        levels += f": {changes[0].size}, {text.run_name(runs.history, changes[0].first.index)}"
    elif not changes and told.sum() > 1:
        levels += ", no change"
    axes = plot.add_panel("", label, trend.name + thread, levels)
    axes.set_label(f"{trend.name}{thread}, {levels}: {label} by build")
    columns /= size
    x, (value, low, high, fitted) = runs.x[told], columns[:, told]
    # One run with a very wide interval must not flatten all the others.
    width = 2 * np.median(high - low)
    shown = np.maximum(low, fitted - width), np.minimum(high, fitted + width)
    axes.set_ylim(limits(*shown, fitted, value[high - low < width]))
    draw_vlines(axes, x, low, high, color=palette.OTHERS, linewidth=0.8)
    plot.legend["one run, with its 95% interval"] = draw_dots(axes, x, value, palette.KINDS[0])
    line = axes.plot(runs.x, columns[3], color=palette.BAD if changes else palette.INK)[0]
    plot.legend["trend with a change" if changes else "trend"] = line
    if not told.all():
        floor = np.full((~told).sum(), axes.get_ylim()[0])
        plot.legend["a run with no value"] = draw_dots(axes, runs.x[~told], floor, palette.OTHERS)
    return axes, {"unit": label, "values": [_rounded(run) for run in columns[:3].T]}


def _rounded(numbers: Floats) -> list[str] | None:
    return [figure(n) for n in numbers] if np.isfinite(numbers).all() else None
