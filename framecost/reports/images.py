"""Charts as PNG and SVG files, for slides. Lengths are in inches."""

import warnings
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from textwrap import wrap

import numpy as np
from matplotlib.transforms import Bbox

from framecost.reports.charts import Chart, Panel, shortened
from framecost.reports.drawing import WIDTH, Drawing, png_of
from framecost.reports.palette import INK, MUTED, RULE

_MARGIN = 0.35
_LETTER = 0.072
_LINE = 0.22


def _draw_panel(drawing: Drawing, panel: Panel, box: Bbox, *, with_x: bool) -> None:
    left, top, right, bottom = box.extents
    across = left + box.width * panel.x.place(list(panel.x.ticks))
    up = bottom - box.height * panel.y.place(list(panel.y.ticks))
    rules = [[(x, top), (x, bottom), (np.nan, np.nan)] for x in across]
    rules += [[(left, y), (right, y), (np.nan, np.nan)] for y in up if panel.y.grid]
    drawing.draw("thin", np.reshape(rules, (-1, 2)), RULE)
    drawing.draw("thin", np.array([[left, bottom], [right, bottom]]), MUTED)
    for mark in panel.marks:
        points = (left, bottom) + panel.placed(mark) * (box.width, -box.height)
        drawing.draw(mark.style, points, mark.colour, box)
    for y, text in zip(up, panel.y.ticks.values(), strict=True):
        drawing.text(left - 0.07, y, text, anchor=1)
    if panel.y.label:
        x = left - 0.22 - _LETTER * max(map(len, panel.y.ticks.values()), default=0)
        drawing.text(x, (top + bottom) / 2, panel.y.label, anchor=0.5, upright=True)
    if with_x:
        for x, text in zip(across, panel.x.ticks.values(), strict=True):
            drawing.text(x, bottom + 0.14, text, anchor=0.5)
        drawing.text((left + right) / 2, bottom + 0.35, panel.x.label, anchor=0.5)
    if panel.title:
        title = shortened(panel.title, int((box.width + 0.6) / 0.095))
        drawing.text(left - 0.5, top - 0.38, title, size=10, colour=INK, bold=True)
        drawing.text(left - 0.5, top - 0.18, panel.subtitle, size=8.5)


def _draw_legend(drawing: Drawing, chart: Chart, y: float) -> float:
    x = _MARGIN
    for style, colour, text in chart.legend:
        width = 0.55 + _LETTER * len(text)
        if x + width > WIDTH:
            x, y = _MARGIN, y + _LINE
        keys = {
            "area": [[0.1, -0.07], [0.26, -0.07], [0.26, 0.07], [0.1, 0.07]],
            "dots": [[0.2, 0]],
        }
        drawing.draw(style, np.add(keys.get(style, [[0, 0], [0.26, 0]]), (x, y)), colour)
        drawing.text(x + 0.33, y, text, colour=INK)
        x += width
    return y + _LINE * bool(chart.legend)


def _drawn(chart: Chart) -> Drawing:
    drawing, y = Drawing(), 0.4
    for line in wrap(chart.title, 82):
        drawing.text(_MARGIN, y, line, size=13.5, colour=INK, bold=True)
        y += 0.3
    for line in wrap(chart.caption, 140):
        drawing.text(_MARGIN, y, line)
        y += 0.19
    y = _draw_legend(drawing, chart, y + 0.12)
    if chart.stacked:
        letters = max(len(text) for panel in chart.panels for text in panel.y.ticks.values())
        left = _MARGIN + max(0.6, 0.1 + _LETTER * letters)
        for panel in chart.panels:
            box = Bbox([[left, y], [WIDTH - _MARGIN, y + 2.9 * panel.height]])
            _draw_panel(drawing, panel, box, with_x=panel is chart.panels[-1])
            y = box.y1 + 0.12
        y += 0.5
    else:
        count = len(chart.panels)
        columns = min(count, 2 if count <= 4 else 3 if count <= 9 else 4)
        width = (WIDTH - 2 * _MARGIN) / columns
        height = 4.6 if count <= 2 else 2.65 if count <= 9 else 2.35
        for at, panel in enumerate(chart.panels):
            left, top = _MARGIN + at % columns * width, y + at // columns * height
            box = Bbox([[left + 0.62, top + 0.5], [left + width - 0.15, top + height - 0.58]])
            _draw_panel(drawing, panel, box, with_x=True)
        y += -(-count // columns) * height + 0.05
    drawing.height = y
    return drawing


def image_files(charts: Mapping[str, Chart]) -> dict[str, bytes]:
    """Each chart's PNG and SVG, under its key with the ending added."""
    with ThreadPoolExecutor(1) as packer, warnings.catch_warnings():
        # A letter that no installed font has shows as a box in the PNG, and rightly in the SVG.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        drawings = {stem: _drawn(chart) for stem, chart in charts.items()}
        packed = {stem: packer.submit(png_of, each.pixels()) for stem, each in drawings.items()}
        svgs = {f"{stem}.svg": drawing.svg() for stem, drawing in drawings.items()}
        return {f"{stem}.png": png.result() for stem, png in packed.items()} | svgs
