"""The plot of each asset's measured cost against what its traits predict."""

from collections.abc import Mapping

import numpy as np
from matplotlib.ticker import LogLocator, NullLocator

from framecost.assets.prices import Price
from framecost.reports.figures import Plot, PlotBuilder, shorten
from framecost.reports.marks import draw_dots
from framecost.reports.palette import BAD, INK, MUTED
from framecost.units import unit_for

_MOST_NAMED = 6


def asset_plot(prices: Mapping[str, Price], outliers: list[str]) -> Plot | None:
    """On logarithmic axes, with the first of the outliers numbered."""
    shown = {n: p for n, p in prices.items() if p.basis == "measured" and p.ms and p.expected_ms}
    if not shown:
        return None
    ms = np.array([(price.expected_ms, price.ms) for price in shown.values()], float)
    unit, size = unit_for(float(np.median(ms)))
    (x, y), dear = ms.T / size, np.array([price.outlier for price in shown.values()])
    plot = PlotBuilder()
    axes = plot.add_panel(f"cost by traits and groups alone ({unit})", f"measured cost ({unit})")
    ends = ms.min() / size / 1.3, ms.max() / size * 1.3
    axes.set(xscale="log", yscale="log", xlim=ends, ylim=ends)
    steps = (1, 2, 5) if ends[1] < 300 * ends[0] else (1,)
    ticks = [
        t for t in LogLocator(subs=steps, numticks=30).tick_values(*ends) if ends[0] <= t <= ends[1]
    ]
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_ticks(ticks, [f"{tick:,g}" for tick in ticks])
        axis.set_minor_locator(NullLocator())
    plot.legend["as its traits predict"] = axes.plot(ends, ends, color=INK, linewidth=1)[0]
    plot.legend["an asset"] = draw_dots(axes, x[~dear], y[~dear], MUTED)
    if dear.any():
        plot.legend["clearly dearer"] = axes.plot(x[dear], y[dear], "o", color=BAD, markersize=5)[0]
    named = [name for name in outliers if name in shown][:_MOST_NAMED]
    for number, name in enumerate(named, 1):
        at = list(shown).index(name)
        axes.annotate(str(number), (x[at], y[at]), (-9, 2), textcoords="offset points", color=BAD)
    key = ", ".join(f"{number} is {shorten(name, 2.5)}" for number, name in enumerate(named, 1))
    return plot.finish(
        "Measured cost against the traits' prediction",
        "A cost leans on the prediction as far as the asset's own data is thin, so rarely seen "
        f"assets lie near the line.{f' {key}.' * bool(key)}",
        heights=[3.6],
    )
