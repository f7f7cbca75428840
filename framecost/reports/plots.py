"""The plots of a model's evidence: its costs, its fit, and the frames that were recorded."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes

from framecost.assets.prices import Price
from framecost.budgets.scene import SceneBudget
from framecost.model.cost_model import CostModel
from framecost.model.curves import Curve
from framecost.model.records import Histogram, Timeline
from framecost.regression import Floats
from framecost.reports.asset_plot import asset_plot
from framecost.reports.figures import Plot, PlotBuilder, plot_style, shorten
from framecost.reports.formatting import cost_or_bound
from framecost.reports.marks import draw_band, draw_boxes, draw_dots, draw_vlines, limits
from framecost.reports.palette import BAD, INK, MUTED, OTHERS
from framecost.reports.split_plot import split_plot
from framecost.units import duration

_MAX_CHANNELS = 6
_MINOR_CHANNEL = 0.1
"""A channel under this share of the frame time gets no panel."""
_MAX_CAPTURE_MARKS = 30
"""More would hide the timeline."""


@plot_style()
def draw_plots(
    model: CostModel,
    cell: SceneBudget,
    curves: list[Curve],
    colours: Mapping[str, str],
    prices: Mapping[str, Price],
) -> dict[str, Plot]:
    """Each plot that this model has the data for, by the name of its files."""
    plots = {
        "split": split_plot(cell, colours),
        "costs": _costs(model, curves, colours) if curves else None,
        "assets": model.assets and asset_plot(prices, model.assets.outliers),
        "predicted": _predicted(model),
        "timeline": model.timeline and _timeline(model, model.timeline),
        "distribution": model.histogram and _distribution(model, model.histogram, cell.budget_ms),
    }
    return {name: plot for name, plot in plots.items() if isinstance(plot, Plot)}


def _costs(model: CostModel, curves: list[Curve], colours: Mapping[str, str]) -> Plot:
    """A partial residual plot for each kind."""
    plot = PlotBuilder()
    for curve in curves:
        colour = MUTED if colours[curve.kind] == OTHERS else colours[curve.kind]
        cost = model.channels[curve.channel].costs[curve.kind]
        thread = f" on {curve.channel}" * (len(model.threads) > 1)
        if curve.line is None:
            axes = plot.add_panel("count", "whole time (ms)", curve.kind, f"cost unknown{thread}")
            axes.set(xlim=limits(curve.counts), ylim=limits(curve.measured_ms, 0))
        else:
            counts, band = curve.line
            each = f"{cost_or_bound(cost)} each" + f", {cost.law}" * (cost.law != "linear")
            axes = plot.add_panel("count", "time it adds (ms)", curve.kind, each + thread)
            # A very wide interval runs off the plot, rather than flatten the line.
            top = np.minimum(band.high, 2 * np.abs(band.ms).max())
            axes.set(xlim=limits(curve.counts, counts))
            axes.set(ylim=limits(curve.measured_ms, 0, band.ms, top))
            draw_band(axes, counts, band.low, band.high, colour)
            axes.plot(counts, band.ms, color=INK, zorder=3)
        draw_dots(axes, curve.counts, curve.measured_ms, colour)
    caption = (
        "Dots are measurements with the other kinds and the overhead taken out. The line is the "
        "fit, inside its 95% interval."
    )
    if more := sum(bool(kind.spread) for kind in model.counts.values()) - len(curves):
        caption += f" {more} smaller kinds are only in costs.csv."
    return plot.finish("What each kind costs", caption)


def _predicted(model: CostModel) -> Plot | None:
    plot, frame_ms = PlotBuilder(), model.channels[model.time].observed.steady_ms
    for name, channel in list(model.channels.items())[:_MAX_CHANNELS]:
        fitted = np.array(model.points.fitted_ms[name], float)
        measured = np.array(model.points.measured_ms[name], float)
        known = np.isfinite(fitted + measured)
        if known.any() and channel.observed.steady_ms >= _MINOR_CHANNEL * frame_ms:
            method = "slowest thread" * (len(model.threads) > 1)
            quality = method if channel.r2 is None else f"R² {channel.r2:.4f}"
            title = "frame time" if name == "ms" else name
            axes = plot.add_panel("predicted (ms)", "measured (ms)", title, quality)
            ends = limits(fitted, measured[known])
            axes.set(xlim=ends, ylim=ends)
            draw_dots(axes, fitted, measured, MUTED)
            axes.plot(ends, ends, color=INK)
    dot = "a few neighbouring frames" if model.frames.gameplay else "a row of the table"
    caption = f"Each dot is {dot}. On the line, the model is exact."
    return plot.finish("Measured against predicted", caption) if plot.figure.axes else None


def _timeline(model: CostModel, line: Timeline) -> Plot:
    lengths = np.sum(list(line.frames.values()), axis=0)
    edges, label = np.append(0, lengths.cumsum()), "frames, one capture after another"
    if len(model.captures) == 1:
        label = "frames from the start"
        if len(line.frame) > 1 and (np.diff(line.frame) > 0).all():
            edges, label = np.append(line.frame, 2 * line.frame[-1] - line.frame[-2]), "frame"
    x = (edges[:-1] + edges[1:]) / 2
    mean, longest, predicted = np.array([line.mean_ms, line.max_ms, line.predicted_ms], float)
    # One long hitch must not flatten the rest.
    cut = min(np.nanmax(longest), 2 * model.channels[model.time].observed.p99_ms)
    bottom, top = limits(0, cut, predicted)

    plot = PlotBuilder()
    axes, lanes = plot.add_panel("", "frame time (ms)"), plot.add_panel(label)
    axes.set(xlim=limits(edges, pad=0), ylim=(bottom, top))
    axes.tick_params(labelbottom=False)
    plot.legend["longest frame"] = draw_band(axes, x, 0, longest, MUTED)
    plot.legend["measured mean"] = axes.plot(x, mean, color=MUTED, linewidth=0.8)[0]
    plot.legend["predicted work"] = axes.plot(x, predicted, color=INK)[0]
    if (off := longest > top).any():
        dots = draw_dots(axes, x[off], np.full(off.sum(), 0.975 * top), BAD)
        plot.legend[f"off the scale, up to {duration(np.nanmax(longest))}"] = dots
    if 0 < len(starts := edges[1:-1][np.diff(line.capture) != 0]) <= _MAX_CAPTURE_MARKS:
        plot.legend["next capture"] = draw_vlines(axes, starts, 0, top, color=MUTED, ls="--")
    lanes.set(xlim=axes.get_xlim())
    _draw_lanes(lanes, line.frames, edges, lengths)
    return plot.finish(
        "Which frames were used, and why the others were not",
        "Frames in red are left out of the steady costs. Spawns and hitches still count towards "
        "a budget's percentile.",
        heights=[2.3, 0.2 * len(line.frames)],
    )


def _draw_lanes(axes: Axes, frames: Mapping[str, list[int]], edges: Floats, total: Floats) -> None:
    """A lane for the frames used, and one for each reason to leave frames out.

    A box's height is the share of its span's frames. It has a least size, so that one frame shows.
    """
    labels = [f"{shorten(reason, 1.2)} {sum(counts):,}" for reason, counts in frames.items()]
    axes.set_yticks(-np.arange(len(frames)), labels)
    axes.set(ylim=(0.5 - len(frames), 0.5), label=f"Frames: {', '.join(labels)}")
    axes.grid(False, axis="y")
    for row, (reason, counts) in enumerate(frames.items()):
        share = np.divide(counts, np.maximum(total, 1))
        height = 0.8 * np.maximum(share.round(1), 0.5) * (share > 0)
        # Neighbouring spans of one height are one box.
        first = np.flatnonzero(np.diff(height, prepend=-1))
        left, right, height = edges[first], edges[np.append(first[1:], -1)], height[first]
        right, some = np.maximum(right, left + np.ptp(edges) / 400), height > 0
        y = -row - 0.4, height[some] - row - 0.4
        draw_boxes(axes, (left[some], right[some]), y, OTHERS if reason == "used" else BAD)


def _distribution(model: CostModel, histogram: Histogram, budget_ms: float) -> Plot:
    edges, shares = np.array(histogram.edges_ms), 100 * np.array(histogram.shares)
    channel = model.channels[model.time]
    lines = [
        ("median", channel.observed.median_ms, INK, "-", 0.8),
        ("95th percentile", channel.observed.p95_ms, INK, "-", 1.5),
        ("99th percentile", channel.observed.p99_ms, INK, "--", 1.5),
    ]
    if edges[0] / 1.5 < budget_ms < 1.5 * edges[-1]:
        lines.append(("budget", budget_ms, BAD, "--", 1.5))
    plot = PlotBuilder()
    axes = plot.add_panel("frame time (ms)", "share of frames (%)")
    axes.set(xlim=limits(edges, [line[1] for line in lines]), ylim=limits(0, shares))
    draw_boxes(axes, (edges[:-1], edges[1:] - 0.1 * np.diff(edges)), (0, shares), OTHERS)
    for name, ms, colour, dashes, width in lines:
        plot.legend[f"{name} {duration(ms)}"] = axes.axvline(ms, color=colour, ls=dashes, lw=width)
    waits = ", with the wait for the cap" * bool(channel.cap)
    waits += ", as averages that hide the slowest" * (model.frames.hitch_rate is None)
    return plot.finish(
        "Frame times as they were recorded",
        f"All {model.frames.gameplay:,} gameplay frames, at whatever counts they had{waits}. The "
        "last bar also holds all that are longer.",
        heights=[1.9],
    )
