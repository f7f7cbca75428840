"""Charts as PNG and SVG files, for slides.

A chart arrives laid out, so its artists go straight onto the figure: matplotlib's own axes and
ticks would take several times as long as everything else that a report does.
"""

import io
import warnings
from textwrap import wrap
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager
from matplotlib.lines import Line2D
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from matplotlib.text import Text
from matplotlib.transforms import Bbox, BboxTransformTo, TransformedBbox

from framecost.regression import Floats
from framecost.reports.charts import Chart, Panel, Style, shortened
from framecost.reports.escaping import printable
from framecost.reports.palette import INK, MUTED, RULE

MAKER = "framecost"
"""Stands in each file's metadata."""

# Lengths are in inches.
_WIDTH = 10.0
_MARGIN = 0.35
_LETTER = 0.072
_LINE = 0.22
_DPI = 150
_OTHER_SCRIPTS = (
    "Yu Gothic",
    "Microsoft YaHei",
    "Malgun Gothic",
    "Noto Sans CJK JP",
    "PingFang SC",
)
_STROKES: dict[str, dict[str, Any]] = {
    "line": {"linewidth": 1.7},
    "thin": {"linewidth": 0.8},
    "dashed": {"linewidth": 1.5, "linestyle": (0, (4, 2))},
    "dots": {"linestyle": "", "marker": "o", "markeredgewidth": 0},
}


class _Sheet:
    """A figure that is drawn on in inches, downwards from its top left corner."""

    def __init__(self) -> None:
        self.figure = Figure(facecolor="white")
        self._flip = Bbox([[0, 0], [1, -1]])
        self._inches = BboxTransformTo(self._flip) + self.figure.dpi_scale_trans

    def cut(self, height: float) -> None:
        self.figure.set_size_inches(_WIDTH, height)
        self._flip.set_points(np.array([[0, height], [1, height - 1]]))

    def text(self, x: float, y: float, text: str, size: float = 9, **style: Any) -> None:
        style = {"color": MUTED, "va": "center_baseline", "transform": self._inches, **style}
        self.figure.add_artist(Text(x, y, printable(text), fontsize=size, **style))

    def draw(self, style: Style, points: Floats, colour: str, box: Bbox | None = None) -> None:
        artist: Line2D | PathPatch
        if style in ("area", "wash"):
            known = np.isfinite(points.sum(axis=1))
            codes = np.where(np.append(False, known[:-1]), Path.LINETO, Path.MOVETO)
            path = Path(points[known], codes[known].astype(np.uint8))
            alpha = 0.25 if style == "wash" else 1
            artist = PathPatch(path, facecolor=colour, linewidth=0, alpha=alpha)
        else:
            artist = Line2D(points[:, 0], points[:, 1], color=colour, **_STROKES[style])
            if style == "dots":
                artist.set(markersize=3.2 if len(points) > 40 else 6.5)
                artist.set(alpha=0.55 if len(points) > 40 else 1)
        artist.set(transform=self._inches, zorder=1)
        if box:
            artist.set_clip_box(TransformedBbox(box, self._inches))
        self.figure.add_artist(artist)


def _draw_panel(sheet: _Sheet, panel: Panel, box: Bbox, *, with_x: bool) -> None:
    left, top, right, bottom = box.extents
    across = left + box.width * panel.x.place(list(panel.x.ticks))
    up = bottom - box.height * panel.y.place(list(panel.y.ticks))
    rules = [[(x, top), (x, bottom), (np.nan, np.nan)] for x in across]
    rules += [[(left, y), (right, y), (np.nan, np.nan)] for y in up if panel.y.grid]
    sheet.draw("thin", np.reshape(rules, (-1, 2)), RULE)
    sheet.draw("thin", np.array([[left, bottom], [right, bottom]]), MUTED)
    clip = Bbox([[left, bottom], [right, top]])
    for mark in panel.marks:
        points = (left, bottom) + panel.placed(mark) * (box.width, -box.height)
        sheet.draw(mark.style, points, mark.colour, clip)
    for y, text in zip(up, panel.y.ticks.values(), strict=True):
        sheet.text(left - 0.07, y, text, ha="right")
    if panel.y.label:
        x = left - 0.22 - _LETTER * max(map(len, panel.y.ticks.values()), default=0)
        sheet.text(x, (top + bottom) / 2, panel.y.label, ha="center", va="center", rotation=90)
    if with_x:
        for x, text in zip(across, panel.x.ticks.values(), strict=True):
            sheet.text(x, bottom + 0.14, text, ha="center")
        sheet.text((left + right) / 2, bottom + 0.35, panel.x.label, ha="center")
    if panel.title:
        title = shortened(panel.title, int((box.width + 0.6) / 0.095))
        sheet.text(left - 0.5, top - 0.38, title, 10, color=INK, weight="bold")
        sheet.text(left - 0.5, top - 0.18, panel.subtitle, 8.5)


def _draw_legend(sheet: _Sheet, chart: Chart, y: float) -> float:
    x = _MARGIN
    for style, colour, text in chart.legend:
        width = 0.55 + _LETTER * len(text)
        if x + width > _WIDTH:
            x, y = _MARGIN, y + _LINE
        keys = {
            "area": [[0.1, -0.07], [0.26, -0.07], [0.26, 0.07], [0.1, 0.07]],
            "dots": [[0.2, 0]],
        }
        sheet.draw(style, np.add(keys.get(style, [[0, 0], [0.26, 0]]), (x, y)), colour)
        sheet.text(x + 0.33, y, text, color=INK)
        x += width
    return y + _LINE * bool(chart.legend)


def _figure(chart: Chart) -> Figure:
    sheet, y = _Sheet(), 0.4
    for line in wrap(chart.title, 82):
        sheet.text(_MARGIN, y, line, 13.5, color=INK, weight="bold")
        y += 0.3
    for line in wrap(chart.caption, 140):
        sheet.text(_MARGIN, y, line)
        y += 0.19
    y = _draw_legend(sheet, chart, y + 0.12)
    if chart.stacked:
        letters = max(len(text) for panel in chart.panels for text in panel.y.ticks.values())
        left = _MARGIN + max(0.6, 0.1 + _LETTER * letters)
        for panel in chart.panels:
            box = Bbox([[left, y], [_WIDTH - _MARGIN, y + 2.9 * panel.height]])
            _draw_panel(sheet, panel, box, with_x=panel is chart.panels[-1])
            y = box.y1 + 0.12
        y += 0.5
    else:
        count = len(chart.panels)
        columns = min(count, 2 if count <= 4 else 3 if count <= 9 else 4)
        width = (_WIDTH - 2 * _MARGIN) / columns
        height = 4.6 if count <= 2 else 2.65 if count <= 9 else 2.35
        for at, panel in enumerate(chart.panels):
            left, top = _MARGIN + at % columns * width, y + at // columns * height
            box = Bbox([[left + 0.62, top + 0.5], [left + width - 0.15, top + height - 0.58]])
            _draw_panel(sheet, panel, box, with_x=True)
        y += -(-count // columns) * height + 0.05
    sheet.cut(y)
    return sheet.figure


def image_files(chart: Chart) -> dict[str, bytes]:
    """The chart's PNG and SVG, by file name."""
    installed = {font.name for font in fontManager.ttflist}
    families = ["DejaVu Sans", *(name for name in _OTHER_SCRIPTS if name in installed)]
    settings: dict[Any, Any] = {
        "font.family": ["sans-serif", *families[1:]],
        "font.sans-serif": [families[0], "Verdana"],
        "text.parse_math": False,
        "text.usetex": False,
        "savefig.bbox": "standard",
        "svg.fonttype": "none",
        "svg.hashsalt": MAKER,
    }
    png, svg = io.BytesIO(), io.BytesIO()
    with rc_context(settings), warnings.catch_warnings():
        # A letter that no installed font has shows as a box in the PNG, and rightly in the SVG.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure = _figure(chart)
        quick = {"compress_level": 3}
        figure.savefig(png, format="png", dpi=_DPI, metadata={"Software": MAKER}, pil_kwargs=quick)
        figure.savefig(svg, format="svg", metadata={"Creator": MAKER, "Date": None})
    return {f"{chart.name}.png": png.getvalue(), f"{chart.name}.svg": svg.getvalue()}


def is_ours(content: bytes) -> bool:
    """Whether a file is one that `image_files` made."""
    return any(sign.encode() in content[:2000] for sign in (f"Software\0{MAKER}", f">{MAKER}</dc:"))
