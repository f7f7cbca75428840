"""The charts of a model: costs, measured against predicted, the split, and the frames."""

from collections.abc import Mapping

import numpy as np

from framecost.budgets.scene import SceneBudget
from framecost.model.cost_model import CostModel
from framecost.model.curves import Curve
from framecost.reports import budget_words as words
from framecost.reports.bars import frame_bar, thread_bars
from framecost.reports.charts import (
    Axis,
    Chart,
    Mark,
    Panel,
    Style,
    axis_over,
    between,
    boxes,
    shortened,
)
from framecost.reports.palette import BAD, INK, MUTED, OTHERS, SLOW_FRAMES
from framecost.units import duration

NAMES = ("split", "costs", "predicted", "timeline", "distribution")
_MOST_CHANNELS = 6
_LEAST_HEIGHT = 0.5


def charts_of(
    model: CostModel, cell: SceneBudget, curves: list[Curve], colours: Mapping[str, str]
) -> dict[str, Chart]:
    """Those of the charts that this model has the data for."""
    charts = [
        _split(cell, colours),
        _costs(model, curves, colours),
        _predicted(model),
        _timeline(model),
        _distribution(model, cell),
    ]
    return {chart.name: chart for chart in charts if chart and chart.panels}


def _split(cell: SceneBudget, colours: Mapping[str, str]) -> Chart:
    bars = [frame_bar(cell, colours), *thread_bars(cell, colours)][: 1 + _MOST_CHANNELS]
    marks, ticks = [], {}
    legend: dict[str, tuple[Style, str, str]] = {}
    for row, bar in enumerate(bars):
        ticks[-float(row)] = f"{shortened(bar.name, 24)}: {duration(bar.total.ms)}"
        for segment in bar.segments:
            start, end = segment.start_ms, segment.start_ms + segment.length_ms
            marks.append(boxes(start, end, -row - 0.3, -row + 0.3, segment.colour))
            text = shortened(segment.name, 40) + f" {words.millis(segment.ms)}" * (len(bars) == 1)
            legend.setdefault(segment.name, ("area", segment.colour, text))
        if bar.total.low is not None and bar.total.high is not None:
            marks.append(Mark("line", [bar.total.low, bar.total.high], [-row - 0.38] * 2, INK))
    y = Axis("", 0.4 - len(bars), 0.6, ticks, grid=False)
    marks.append(Mark("dashed", [cell.budget_ms] * 2, [y.low, y.high], BAD))
    ends = [min(bar.total.high or bar.total.ms or 0, 2 * (bar.total.ms or 0)) for bar in bars]
    x = axis_over("time (ms)", [0, cell.budget_ms, *ends], ticks=8)
    threads = " Threads are means." * (len(bars) > 1)
    return Chart(
        "split",
        f"{words.HEADLINES[cell.verdict]}: {words.sentence(cell)}",
        f"{words.assumption(cell)} {words.basis(cell)}{threads} {words.rig(cell)}.".strip(),
        [Panel(x, y, marks, height=0.25 + 0.2 * len(bars))],
        [*legend.values(), ("line", INK, "95% interval"), ("dashed", BAD, "budget")],
        stacked=True,
    )


def _costs(model: CostModel, curves: list[Curve], colours: Mapping[str, str]) -> Chart:
    panels = []
    for curve in curves:
        colour = MUTED if colours[curve.kind] == OTHERS else colours[curve.kind]
        cost = model.channels[curve.channel].costs[curve.kind]
        marks = [Mark("dots", curve.counts, curve.measured_ms, colour)]
        subtitle, label, heights = (
            "cost unknown",
            "whole time (ms)",
            [curve.measured_ms, np.zeros(1)],
        )
        if curve.line:
            along, band = curve.line
            marks = [between(along, band.low, band.high, colour), *marks]
            marks.append(Mark("line", along, band.ms, INK))
            law = f", {cost.law}" * (cost.law != "linear")
            subtitle, label = f"{duration(cost.ms)} each{law}", "time it adds (ms)"
            if (cost.low or 0) < 0 < (cost.high or 0):
                subtitle = f"under {duration(cost.high)} each"
            heights += [band.ms, np.minimum(band.high, 2 * np.abs(band.ms).max())]
        if len(model.threads) > 1:
            subtitle += f" on {shortened(curve.channel, 24)}"
        x = axis_over("count", curve.counts, curve.line[0] if curve.line else [], ticks=4)
        panels.append(Panel(x, axis_over(label, *heights, ticks=4), marks, curve.kind, subtitle))
    caption = (
        "Dots are measurements with the other kinds and the overhead taken out. The line is the "
        "fit, inside its 95% interval."
    )
    if more := sum(bool(kind.spread) for kind in model.counts.values()) - len(curves):
        caption += f" {more} smaller kinds are only in costs.csv."
    return Chart("costs", "What each kind costs", caption, panels)


def _predicted(model: CostModel) -> Chart:
    panels = []
    for name, channel in list(model.channels.items())[:_MOST_CHANNELS]:
        fitted = np.array(model.points.fitted_ms[name], float)
        measured = np.where(
            np.isnan(fitted), np.nan, np.array(model.points.measured_ms[name], float)
        )
        minor = channel.observed.steady_ms < 0.1 * model.channels[model.time].observed.steady_ms
        if np.isfinite(measured).any() and not minor:
            x = axis_over("predicted (ms)", fitted, measured, ticks=4)
            y = axis_over("measured (ms)", fitted, measured, ticks=4)
            diagonal = Mark("line", [x.low, x.high], [x.low, x.high], INK)
            quality = (
                "slowest thread" * (len(model.threads) > 1)
                if channel.r2 is None
                else f"R² {channel.r2:.4f}"
            )
            title = "frame time" if name == "ms" else name
            panels.append(
                Panel(x, y, [Mark("dots", fitted, measured, MUTED), diagonal], title, quality)
            )
    dot = "a few neighbouring frames" if model.frames.gameplay else "a row of the table"
    caption = f"Each dot is {dot}. On the line, the model is exact."
    return Chart("predicted", "Measured against predicted", caption, panels)


def _timeline(model: CostModel) -> Chart | None:
    if not (line := model.timeline):
        return None
    lengths = np.sum(list(line.frames.values()), axis=0)
    edges, label = np.append(0, lengths.cumsum()), "frames, one capture after another"
    if len(model.captures) == 1:
        label = "frames from the start"
        if len(line.frame) > 1 and (np.diff(line.frame) > 0).all():
            edges, label = np.append(line.frame, 2 * line.frame[-1] - line.frame[-2]), "frame"
    middle = (edges[:-1] + edges[1:]) / 2
    mean, longest, predicted = (
        np.array(ms, float) for ms in (line.mean_ms, line.max_ms, line.predicted_ms)
    )
    x = axis_over(label, edges, pad=0, ticks=6)
    top = min(np.nanmax(longest), 2 * model.channels[model.time].observed.p99_ms)
    y = axis_over("frame time (ms)", [0, top], predicted)
    marks = [
        between(middle, np.zeros(len(middle)), longest, MUTED),
        Mark("thin", middle, mean, MUTED),
        Mark("line", middle, predicted, INK),
    ]
    legend: list[tuple[Style, str, str]] = [
        ("area", SLOW_FRAMES, "longest frame"),
        ("thin", MUTED, "measured mean"),
        ("line", INK, "predicted work"),
    ]
    if (off := longest > y.high).any():
        marks.append(Mark("dots", middle[off], np.full(off.sum(), 0.98 * y.high), BAD))
        legend.append(("dots", BAD, f"off the scale, up to {duration(np.nanmax(longest))}"))
    if 0 < len(starts := edges[1:-1][np.diff(line.capture) != 0]) <= 30:
        ups = np.tile([0, y.high, np.nan], len(starts))
        marks.append(Mark("dashed", np.repeat(starts, 3), ups, MUTED))
        legend.append(("dashed", MUTED, "next capture"))
    lanes, ticks = [], {}
    for row, (reason, frames) in enumerate(line.frames.items()):
        share, some = np.divide(frames, np.maximum(lengths, 1)), np.array(frames) > 0
        # Neighbouring spans of one height are one box.
        height = np.where(some, 0.8 * np.maximum(share.round(1), _LEAST_HEIGHT), 0)
        first = np.flatnonzero(np.diff(height, prepend=-1))
        left, right, height = edges[first], edges[np.append(first[1:], -1)], height[first]
        right, some = np.maximum(right, left + (x.high - x.low) / 400), height > 0
        colour = OTHERS if reason == "used" else BAD
        lanes.append(boxes(left[some], right[some], -row - 0.4, height[some] - row - 0.4, colour))
        ticks[-float(row)] = f"{reason} {sum(frames):,}"
    return Chart(
        "timeline",
        "Which frames were used, and why the others were not",
        "Frames in red are left out of the steady costs. Spawns and hitches still count towards "
        "a budget's percentile.",
        [
            Panel(x, y, marks),
            Panel(
                x, Axis("", 0.5 - len(ticks), 0.5, ticks, False), lanes, height=0.09 * len(ticks)
            ),
        ],
        legend,
        stacked=True,
    )


def _distribution(model: CostModel, cell: SceneBudget) -> Chart | None:
    if not (histogram := model.histogram):
        return None
    edges, shares = np.array(histogram.edges_ms), 100 * np.array(histogram.shares)
    seen = model.channels[model.time].observed
    y = axis_over("share of frames (%)", [0], shares, ticks=4)
    lines: list[tuple[Style, str, str, float]] = [
        ("thin", INK, "median", seen.median_ms),
        ("line", INK, "95th percentile", seen.p95_ms),
        ("dashed", INK, "99th percentile", seen.p99_ms),
    ]
    if edges[0] / 1.5 < cell.budget_ms < 1.5 * edges[-1]:
        lines.append(("dashed", BAD, "budget", cell.budget_ms))
    x = axis_over("frame time (ms)", edges, [line[3] for line in lines], ticks=7)
    marks = [boxes(edges[:-1], edges[1:] - 0.1 * np.diff(edges), 0, shares, OTHERS)]
    marks += [Mark(style, [ms, ms], [0, y.high], colour) for style, colour, _, ms in lines]
    waits = ", with the wait for the cap" * bool(model.channels[model.time].cap)
    return Chart(
        "distribution",
        "Frame times as they were recorded",
        f"All {model.frames.gameplay:,} gameplay frames, at whatever counts they had{waits}. The "
        "last bar also holds all that are longer.",
        [Panel(x, y, marks, height=0.8)],
        [(style, colour, f"{name} {duration(ms)}") for style, colour, name, ms in lines],
        stacked=True,
    )
