"""The side-by-side page of a comparison, and the page of a history's trends."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from framecost.errors import listed
from framecost.gate.history import FRAME, HITCH_RATE, History, Series, Trend
from framecost.gate.results import Comparison, Thread
from framecost.names import OVERHEAD
from framecost.reports import palette
from framecost.reports.charts import Axis, Mark, Panel, Style, axis_over, svg_path
from framecost.reports.gate import cells
from framecost.reports.page import render
from framecost.units import amount, duration, unit_for

_TICKS = 5
_LONGEST_TICK = 9
_OPEN_PANELS = 12


def comparison_page(result: Comparison) -> str:
    """Both builds at the reference load, thread by thread."""
    costs = [cost for thread in result.channels.values() for cost in thread.costs if cost.kinds]
    costs.sort(key=lambda cost: -abs(cost.new_ms or 0))
    colours = palette.colours_of(dict.fromkeys(cost.name for cost in costs))
    threads = result.channels.values()
    ends = [
        end for t in threads for c in [t.total, *t.costs] for end in (c.change.low, c.change.high)
    ]
    builds = [build for build in (result.base, result.new) if build]
    keys = dict.fromkeys(key for build in builds for key in build.labels)
    return render(
        "compare.html",
        result=result,
        cells=cells,
        colours=colours | {OVERHEAD: palette.OVERHEAD},
        bars={name: _bars(thread) for name, thread in result.channels.items()},
        longest=max(
            (sum(ms for _, ms in bar) for t in threads for bar in _bars(t).values()), default=0
        )
        or 1,
        reach=max((abs(end or 0) for end in ends), default=0) or 1,
        builds=builds,
        facts={key: [build.labels.get(key, "") for build in builds] for key in keys},
        kinds=[name for name in result.reference if any(name in b.counts for b in builds)][:40],
        notes=[f for f in result.findings if f.message not in result.reasons],
    )


def _bars(thread: Thread) -> dict[str, list[tuple[str, float]]]:
    """Each side's stack. Parts below zero cannot be drawn, so the rest shrink to the true sum."""
    costs = sorted(thread.costs, key=lambda cost: (not cost.kinds, -abs(cost.new_ms or 0)))
    bars = {}
    for side in ("base", "new"):
        parts = [(cost.name, max(getattr(cost, f"{side}_ms") or 0, 0)) for cost in costs]
        total, drawn = getattr(thread.total, f"{side}_ms") or 0, sum(ms for _, ms in parts)
        bars[side] = [(name, ms * min(total / drawn, 1)) for name, ms in parts if ms and total > 0]
        if total > 1.001 * drawn:
            bars[side].append(("unknown", total - drawn))
    return bars


def history_page(history: History) -> str:
    """For each series its changes, and a panel for each trend."""
    sections = [
        {
            "series": series,
            "rows": cells.change_rows(history, series.name),
            "panels": list(_panels(history, series)),
            "load": listed((f"{amount(n)} {kind}" for kind, n in series.reference.items() if n), 8),
            "accepted": [at for at in series.indices if history.runs[at].accepted is not None],
        }
        for series in history.series
    ]
    return render(
        "history.html",
        history=history,
        sections=sections,
        cells=cells,
        path=svg_path,
        palette=palette,
        shown=_OPEN_PANELS,
    )


def _panels(history: History, series: Series) -> Iterator[Panel]:
    """Whole frames first, then what changed, then the rest."""
    changed = {(c.channel, c.name) for c in history.changes if c.series == series.name}
    last = len(series.indices) - 1
    places = np.unique(np.linspace(0, last, _TICKS).round().astype(int)).tolist()
    names = {at: cells.run_name(history, series.indices[at]) for at in places}
    ticks = {
        at: n.removeprefix("build ").removesuffix(".json")[-_LONGEST_TICK:]
        for at, n in names.items()
    }
    x = Axis("build", -0.5 - last / 100, last + 0.5 + last / 100, dict(ticks))
    accepted = [at for at, i in enumerate(series.indices) if history.runs[i].accepted is not None]
    for trend in sorted(
        series.trends, key=lambda t: (t.name != FRAME, (t.channel, t.name) not in changed)
    ):
        if any(value is not None for value in trend.value):
            threaded = len(series.noise_percent) > 1
            yield _panel(trend, x, accepted, (trend.channel, trend.name) in changed, threaded)


def _panel(trend: Trend, x: Axis, accepted: list[int], changed: bool, threaded: bool) -> Panel:
    value, low, high, fitted = np.array([trend.value, trend.low, trend.high, trend.fitted], float)
    known = np.flatnonzero(np.isfinite(value))
    unit, size = unit_for(float(np.abs(value[known]).mean()))
    label = f"{unit} each" if trend.unit == "ms each" else unit
    first, last = fitted[known[[0, -1]]].tolist()
    levels = [duration(first), duration(last)]
    if trend.name == HITCH_RATE:
        label, size, levels = "in 1,000 frames", 1.0, [f"{first:.1f}", f"{last:.1f}"]
    # One night that knows next to nothing must not flatten all the others.
    reach = 2 * np.median((high - low)[known])
    extent = [np.maximum(low, fitted - reach), np.minimum(high, fitted + reach), fitted]
    y = axis_over(label, np.array(extent) / size, value[high - low < reach] / size, ticks=4)

    def upright(
        at: list[int], bottom: ArrayLike, top: ArrayLike, style: Style, colour: str
    ) -> Mark:
        ends = np.column_stack(np.broadcast_arrays(bottom, top, np.full(len(at), np.nan)))
        return Mark(style, np.repeat(at, 3), ends.ravel(), colour)

    marks = [
        upright(known.tolist(), low[known] / size, high[known] / size, "thin", palette.OTHERS),
        upright(accepted, y.low, y.high, "dashed", palette.GOOD),
        Mark("dots", np.arange(len(value)), value / size, palette.KINDS[0]),
        Mark("line", known, fitted[known] / size, palette.BAD if changed else palette.INK),
    ]
    title = trend.name + f" on {trend.channel}" * bool(threaded and trend.channel)
    return Panel(
        x,
        y,
        marks,
        title,
        " to ".join(levels) if changed or levels[0] != levels[1] else f"{levels[0]}, no change",
    )
