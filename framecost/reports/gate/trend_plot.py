"""The plot of a history: a panel for each trend of one series of runs."""

import numpy as np
from matplotlib.axes import Axes

from framecost.gate.history import FRAME, HITCH_RATE, History, Series, Trend
from framecost.reports import palette
from framecost.reports.escaping import printable
from framecost.reports.figures import Plot, PlotBuilder, plot_style
from framecost.reports.gate.text import run_name
from framecost.reports.marks import draw_dots, draw_vlines, limits
from framecost.units import duration, unit_for

_ROOM_FOR_TICKS = 38
"""The letters that fit side by side under a panel."""
_MAX_TICK_LETTERS = 9


@plot_style()
def trend_plot(history: History, series: Series) -> Plot | None:
    """Whole frames first, then the trends that changed, then the rest. None if none is known."""
    changed = {(c.channel, c.name) for c in history.changes if c.series == series.name}
    trends = [trend for trend in series.trends if any(v is not None for v in trend.value)]
    trends.sort(key=lambda t: (t.name != FRAME, (t.channel, t.name) not in changed))
    accepted = [at for at, i in enumerate(series.indices) if history.runs[i].accepted is not None]
    names = [run_name(history, i).removeprefix("build ") for i in series.indices]
    names = [printable(name.removesuffix(".json")[-_MAX_TICK_LETTERS:]) for name in names]
    last, room = len(names) - 1, _ROOM_FOR_TICKS // (max(map(len, names)) + 3)
    ticks = np.unique(np.linspace(0, last, min(room, 5)).round().astype(int))

    plot = PlotBuilder()
    for trend in trends:
        thread = f" on {trend.channel}" * bool(len(series.noise_percent) > 1 and trend.channel)
        axes = _draw_trend(plot, trend, trend.name + thread, (trend.channel, trend.name) in changed)
        last_tick = axes.set_xticks(ticks, [names[at] for at in ticks])[-1]
        last_tick.label1.set_horizontalalignment("right" if len(names[-1]) > 5 else "center")
        axes.set_xlim(-0.5 - last / 100, last + 0.5 + last / 100)
        if accepted:
            lines = draw_vlines(axes, accepted, *axes.get_ylim(), color=palette.GOOD, ls="--")
            plot.legend["accepted"] = lines
    return plot.finish("", "", png=False) if trends else None


def _draw_trend(plot: PlotBuilder, trend: Trend, title: str, changed: bool) -> Axes:
    columns = np.array([trend.value, trend.low, trend.high, trend.fitted], float)
    x = np.flatnonzero(np.isfinite(columns[0]))
    unit, size = unit_for(float(np.abs(columns[0, x]).mean()))
    label = f"{unit} each" if trend.unit == "ms each" else unit
    first, last = (duration(ms) for ms in columns[3, x[[0, -1]]])
    if trend.name == HITCH_RATE:
        label, size = "in 1,000 frames", 1.0
        first, last = (f"{rate:.1f}" for rate in columns[3, x[[0, -1]]])
    value, low, high, fitted = columns[:, x] / size
    levels = f"{first} to {last}" if changed or first != last else f"{first}, no change"
    axes = plot.add_panel("build", label, title, levels)
    # One run with a very wide interval must not flatten all the others.
    width = 2 * np.median(high - low)
    shown = np.maximum(low, fitted - width), np.minimum(high, fitted + width)
    axes.set_ylim(limits(*shown, fitted, value[high - low < width]))
    draw_vlines(axes, x, low, high, color=palette.OTHERS, linewidth=0.8)
    plot.legend["one run, with its 95% interval"] = draw_dots(axes, x, value, palette.KINDS[0])
    line = axes.plot(x, fitted, color=palette.BAD if changed else palette.INK)[0]
    plot.legend["trend with a change" if changed else "trend"] = line
    return axes
