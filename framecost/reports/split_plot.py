"""The split plot: the frame, and each thread, as a bar of kinds against the budget."""

from collections.abc import Mapping

from matplotlib.artist import Artist
from matplotlib.axes import Axes

from framecost.budgets.scene import SceneBudget
from framecost.model.effects import Estimate
from framecost.names import OVERHEAD
from framecost.reports import budget_words as words
from framecost.reports import palette
from framecost.reports.bars import BarPart, stack_kinds
from framecost.reports.figures import WIDTH, Plot, PlotBuilder, shorten
from framecost.reports.formatting import milliseconds, short_names
from framecost.reports.inline_svg import WIDE_ONLY
from framecost.reports.marks import draw_boxes, limits
from framecost.units import duration

# The y axes are in inches, so that text and bars keep their distance with any number of threads.
_FRAME_BAR, _THREAD_BAR, _THREAD_ROW = 0.54, 0.24, 0.62
_BELOW_BAR = 0.16
_MIN_LABEL_WIDTH = 0.58
"""In inches: room for a time such as `12.5 ms`."""


def split_plot(cell: SceneBudget, colours: Mapping[str, str]) -> Plot:
    """One panel for the frame that was judged, and one for the threads if there are several."""
    plot, frame, short = PlotBuilder(), words.frame_of(cell), short_names(colours)
    threads = cell.threads if len(cell.threads) > 1 else {}
    totals = [frame, *(split.total for split in threads.values())]
    # A very wide interval runs off the plot, rather than squeeze the bars.
    ends = [min(total.high or total.ms or 0, 2 * (total.ms or 0)) for total in totals]
    _, end = limits([0, cell.target.frame_ms, *ends])
    last_keys: dict[str, Artist] = {}

    def add_panel(top: float, description: str) -> Axes:
        axes = plot.add_panel("time (ms)")
        axes.set(xlim=(0, end), ylim=(-_BELOW_BAR, top), yticks=[], label=description)
        axes.grid(False)
        return axes

    def draw_bar(axes: Axes, y: tuple[float, float], total: Estimate, bar: list[BarPart]) -> None:
        draw_boxes(axes, (0, end), y, palette.WASH)
        if cell.target.reserve_ms:
            reserve = cell.budget_ms, cell.target.frame_ms
            box = draw_boxes(axes, reserve, (y[0], y[1] + 0.06), palette.RESERVE)
            last_keys[f"reserve {milliseconds(cell.target.reserve_ms)}"] = box
        for part in bar:
            name, time = short.get(part.name, part.name), milliseconds(part.ms)
            box = draw_boxes(axes, (part.start_ms, part.start_ms + part.length_ms), y, part.colour)
            plot.legend.setdefault(name if threads else f"{name} {time}", box)
            lines = [name, time] if y[1] - y[0] == _FRAME_BAR else [time]
            _label_part(axes, part, lines, y[1], cell.budget_ms)
        axes.plot([cell.budget_ms] * 2, [y[0] - 0.04, y[1] + 0.06], color=palette.INK)
        if total.low is not None and total.high is not None:
            whisker = [y[0] - down for down in (0.04, 0.12, 0.08, 0.08, 0.04, 0.12)]
            x = [total.low] * 3 + [total.high] * 3
            last_keys["95% interval"] = axes.plot(x, whisker, color=palette.INK, linewidth=1.3)[0]

    heights = [_BELOW_BAR + _FRAME_BAR + 0.26]
    axes = add_panel(_FRAME_BAR + 0.26, f"The frame by kind: {words.outcome(cell)}")
    bar = stack_kinds(cell.threads[cell.bottleneck], words.rest_of_frame(cell), cell.ms, colours)
    draw_bar(axes, (0, _FRAME_BAR), frame, bar)
    side = "left" if cell.budget_ms < end / 2 else "right"
    budget = f"Budget {duration(cell.budget_ms)}"
    axes.text(cell.budget_ms, _FRAME_BAR + 0.11, budget, ha=side, weight="bold")
    if not bar:
        axes.text(end / 100, 0.22, "unknown", color=palette.MUTED)
    if threads:
        labels = [_thread_label(*row) for row in words.thread_rows(cell)]
        heights.append(_THREAD_ROW * len(threads) + 0.05)
        axes = add_panel(heights[1] - _BELOW_BAR, "; ".join(labels))
        for row, (label, split) in enumerate(zip(labels, threads.values(), strict=True), 1):
            y = _THREAD_ROW * (len(threads) - row)
            bar = stack_kinds(split, {OVERHEAD: split.overhead_ms or 0}, split.total.ms, colours)
            draw_bar(axes, (y, y + _THREAD_BAR), split.total, bar)
            axes.text(0, y + _THREAD_BAR + 0.09, label)
    plot.legend |= last_keys
    notes = [words.assumption(cell), words.basis(cell), "Threads are means." * bool(threads)]
    title = f"{words.HEADLINES[cell.verdict]}: {words.outcome(cell)}"
    return plot.finish(title, " ".join(filter(None, [*notes, f"{words.hardware(cell)}."])), heights)


def _thread_label(name: str, time: str, interval: str, mark: str) -> str:
    return f"{shorten(name, 1.5)} {time}{interval and f' ({interval})'}{mark and f', {mark}'}"


def _label_part(axes: Axes, part: BarPart, lines: list[str], top: float, budget_ms: float) -> None:
    """Write inside a part if there is room, on the wider side of the budget's line."""
    left, right = part.start_ms, part.start_ms + part.length_ms
    if left < budget_ms < right:
        left, right = (left, budget_ms) if budget_ms > (left + right) / 2 else (budget_ms, right)
    ms_per_inch = axes.get_xlim()[1] / (0.9 * WIDTH)
    room = (right - left) / ms_per_inch - 0.1
    for number, line in enumerate(lines if room >= _MIN_LABEL_WIDTH else []):
        weight = "bold" if number < len(lines) - 1 else "normal"
        axes.text(
            left + 0.07 * ms_per_inch,
            top - (0.23 + 0.19 * number if len(lines) > 1 else 0.165),
            shorten(line, room, weight=weight),
            color=palette.text_on(part.colour),
            weight=weight,
            gid=f"{WIDE_ONLY}-{axes.get_gid()}-{len(axes.texts)}",
        )
