"""Builds one matplotlib figure for a plot, and saves it as PNG, as SVG and as pieces for a page.

The layout is fixed, in inches: matplotlib's layout engines measure every label and draw twice.
"""

import io
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from math import ceil, floor, inf, log10
from textwrap import wrap
from threading import RLock
from typing import Any, NamedTuple

import matplotlib as mpl
import msgspec
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, fontManager
from matplotlib.textpath import text_to_path
from matplotlib.ticker import AutoLocator, MaxNLocator
from matplotlib.transforms import Bbox, offset_copy

from framecost.reports.escaping import printable
from framecost.reports.inline_svg import FONT_SIZE, SvgCutter
from framecost.reports.palette import INK, MUTED, RULE

WIDTH = 10.0
_MARGIN, _GAP = 0.35, 0.2
_ROOM = WIDTH - 2 * _MARGIN
_LETTER, _LINE = 0.075, 0.21
_Y_LABEL, _X_LABELS = 0.32, 0.5
"""The heights kept above a panel for its y label, and below it for its x ticks and label."""
_PANEL_FONTS: list[dict[str, Any]] = [{"size": 10, "weight": "bold"}, {"size": 8.5}]
_PNG_DPI = 144
_POINTS_PER_INCH = 72
_WIDE_TICKS, _GRID_TICKS = (9, 44), (5, 23)
"""The most steps along an x axis, and the letters that fit under it on a phone."""
_CJK_FONTS = {"Yu Gothic", "Microsoft YaHei", "Malgun Gothic", "Noto Sans CJK JP", "PingFang SC"}
_STYLE_LOCK = RLock()
_STYLE: dict[Any, Any] = {
    "font.size": FONT_SIZE,
    # Few machines have matplotlib's own font for an SVG, and Verdana is as wide.
    "font.sans-serif": ["DejaVu Sans", "Verdana"],
    "text.parse_math": False,
    "text.color": INK,
    "svg.fonttype": "none",
    "svg.hashsalt": "framecost",
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.facecolor": "none",
    "axes.titley": 1.0,  # A fixed place spares matplotlib from measuring each panel.
    "grid.color": RULE,
    "lines.linewidth": 1.5,
    "lines.markeredgewidth": 0,
    "lines.solid_capstyle": "butt",
    "patch.linewidth": 0,
    "legend.frameon": False,
    **dict.fromkeys(["axes.edgecolor", "axes.labelcolor", "xtick.color", "ytick.color"], MUTED),
    **dict.fromkeys(["axes.spines.top", "axes.spines.right", "axes.spines.left"], False),
    **dict.fromkeys(["xtick.bottom", "ytick.left"], False),
    **dict.fromkeys(["xtick.major.size", "ytick.major.size"], 1.5),
}


@contextmanager
def plot_style() -> Iterator[None]:
    """Draw inside this. It sets the caller's matplotlib settings aside, and then restores them."""
    fallbacks = sorted(_CJK_FONTS & {font.name for font in fontManager.ttflist})
    style = {**mpl.rcParamsDefault, **_STYLE, "font.family": ["sans-serif", *fallbacks]}
    with _STYLE_LOCK, mpl.rc_context(style), warnings.catch_warnings():
        # A letter that no installed font has is a box in the PNG, but right in the SVG and page.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


class Panel(NamedTuple):
    """One pair of axes, as a page shows it."""

    title: str
    subtitle: str
    svg: str


class Plot(msgspec.Struct, frozen=True):
    """A finished plot. A page arranges the `panels` and the `legend` to suit its width."""

    title: str
    caption: str
    files: dict[str, bytes]
    """The whole figure, by file extension."""
    panels: list[Panel]
    legend: dict[str, str]
    """Each entry's text, and its key as inline SVG."""
    tick_letters: int
    """The length of the longest label on a y axis."""


class PlotBuilder:
    """Add panels, draw on their axes, put artists in `legend` under their text, and `finish`."""

    def __init__(self) -> None:
        self.figure = Figure(dpi=_POINTS_PER_INCH)
        self.legend: dict[str, Artist] = {}
        self._titles: dict[Axes, tuple[str, str]] = {}

    def add_panel(self, x: str, y: str = "", title: str = "", subtitle: str = "") -> Axes:
        """Add axes with these labels. Their own label is the page's alternative text."""
        about = ", ".join(filter(None, [title, subtitle, f"{y} against {x}" if x else y]))
        axes = self.figure.add_axes((0, 0, 1, 1), label=about, gid=f"panel-{len(self._titles)}")
        axes.set_xlabel(x)
        axes.set_ylabel(y, rotation=0, ha="left", va="baseline")
        self._titles[axes] = title, subtitle
        return axes

    def finish(
        self, title: str, caption: str, heights: Sequence[float] = (), *, png: bool = True
    ) -> Plot:
        """Lay the panels out and draw them: in a grid, or one above another at these heights."""
        figure = self.figure
        for axes in figure.axes:
            _set_round_ticks(axes.xaxis, *(_WIDE_TICKS if heights else _GRID_TICKS))
        tick_letters = max(_set_round_ticks(axes.yaxis, 5) for axes in figure.axes)
        legend_top = self._write_heading(title, caption)
        top = legend_top + self._add_legend(legend_top)
        self._place_panels(top, _LETTER * tick_letters, heights)
        files = {}
        if png:
            about, quick = {"Software": "framecost"}, {"compress_level": 2}
            files["png"] = self._save("png", dpi=_PNG_DPI, metadata=about, pil_kwargs=quick)
        files["svg"] = self._save("svg", metadata={"Creator": "framecost", "Date": None})
        cutter = SvgCutter(files["svg"], figure.bbox.height)
        panels = [Panel(*names, cutter.cut_panel(axes)) for axes, names in self._titles.items()]
        legend = {text: cutter.cut_key(key) for text, key in self.legend.items()}
        return Plot(title, caption, files, panels, legend, tick_letters)

    def _save(self, extension: str, **options: Any) -> bytes:
        stream = io.BytesIO()
        self.figure.savefig(stream, format=extension, **options)
        return stream.getvalue()

    def _from_top_left(self, right: float, down: float) -> Any:
        """A transform that puts (0, 1) this far from the corner, whatever the figure's height."""
        return offset_copy(self.figure.transFigure, self.figure, right, -down)

    def _write(self, right: float, down: float, text: str, **style: Any) -> None:
        self.figure.text(0, 1, text, transform=self._from_top_left(right, down), **style)

    def _write_heading(self, title: str, caption: str) -> float:
        """Write the title and the caption, and return the height that they take."""
        top = 0.2
        for line in _wrap(title, size=13.5, weight="bold"):
            top += 0.28
            self._write(_MARGIN, top, line, size=13.5, weight="bold")
        for line in _wrap(caption):
            top += _LINE
            self._write(_MARGIN, top + 0.05, line, color=MUTED)
        return top + 0.2

    def _add_legend(self, top: float) -> float:
        """Add the legend in as many columns as fit, and return the height that it takes."""
        if not self.legend:
            return 0
        # The space keeps a label that starts with an underscore, which matplotlib would leave out.
        labels = [f"\N{NO-BREAK SPACE}{shorten(text, 3.8)}" for text in self.legend]
        widths = [0.5 + text_width(label) for label in labels]
        columns = len(labels) if sum(widths) < _ROOM else int(_ROOM / max(widths))
        legend = self.figure.legend(
            self.legend.values(),
            labels,
            ncols=columns,
            loc="upper left",
            bbox_to_anchor=(0, 1),
            bbox_transform=self._from_top_left(_MARGIN - 0.1, top - 0.05),
            handletextpad=0.2,
            columnspacing=1.5,
        )
        self.legend = dict(zip(self.legend, filter(None, legend.legend_handles), strict=True))
        for number, key in enumerate(self.legend.values()):
            key.set_gid(f"key-{number}")
        return _LINE * ceil(len(labels) / columns)

    def _place_panels(self, top: float, gutter: float, heights: Sequence[float]) -> None:
        """Place the panels below `top`, each with a `gutter` for its y ticks; size the figure."""
        figure, count = self.figure, len(self._titles)
        columns = 1 if heights else min(count, 2 if count <= 4 else 3 if count <= 9 else 4)
        heights = heights or [3.4 if count <= 2 else 1.55 if count <= 9 else 1.25] * count
        width = (_ROOM + _GAP) / columns
        gutter += 0.1 * bool(gutter)
        boxes, bottom = [], top
        for number, (axes, (title, subtitle)) in enumerate(self._titles.items()):
            left = _MARGIN + number % columns * width
            y = top = top if number % columns else bottom
            if title:
                for text, font in zip((title, subtitle), _PANEL_FONTS, strict=True):
                    y += _LINE
                    self._write(left, y, shorten(text, width - _GAP / 2, **font), **font)
            y += (_Y_LABEL if axes.get_ylabel() else _GAP / 4) + heights[number]
            bottom = y + (_X_LABELS if axes.get_xlabel() else _GAP / 4)
            boxes.append(
                Bbox.from_bounds(left + gutter, -y, width - gutter - _GAP, heights[number])
            )
            axes.xaxis.set_label_coords(0.5, 0, offset_copy(axes.transAxes, figure, 0, -0.26))
            axes.yaxis.set_label_coords(0, 1, offset_copy(axes.transAxes, figure, -gutter, 0.12))
        figure.set_size_inches(WIDTH, height := bottom + 0.1)
        for axes, box in zip(self._titles, boxes, strict=True):
            axes.set_position(Bbox(box.translated(0, height).get_points() / (WIDTH, height)))


def _set_round_ticks(axis: Axis, most: int, room: float = inf) -> int:
    """Label round values, unless the axis has its ticks. Returns the longest label's length.

    There are at most `most` steps, and fewer if the labels need more than `room` letters. The
    ticks are fixed, so that matplotlib makes none that are out of view, and none twice.
    """
    if isinstance(axis.get_major_locator(), AutoLocator):
        low, high = axis.get_view_interval()
        for steps in range(most, 1, -1):
            ticks = MaxNLocator(steps, steps=[1, 2, 5, 10]).tick_values(low, high)
            step = ticks[1] - ticks[0]
            labels = {t: _tick_label(t, step) for t in ticks if low <= t <= high}
            if max(map(len, labels.values())) + 0.5 <= room * step / (high - low):
                break
        axis.set_ticks(list(labels), labels.values())
    return max(map(len, axis.get_major_formatter().format_ticks([*axis.get_ticklocs()])), default=0)


def _tick_label(value: float, step: float) -> str:
    size, suffix = (1e6, "M") if step >= 5e5 else (1e3, "k") if step >= 2e3 else (1, "")
    decimals = max(0, -floor(log10(step / size) + 1e-9))
    return f"{value / size:,.{decimals}f}{suffix}" if abs(value) > step / 2 else "0"


def _wrap(text: str, **font: Any) -> list[str]:
    """Lines as wide as the figure, judged by the mean width of this text's letters."""
    text = printable(text)
    return wrap(text, int(_ROOM * len(text) / text_width(text, **font))) if text.strip() else []


def text_width(text: str, **font: Any) -> float:
    """The width of one line, in inches."""
    size = text_to_path.get_text_width_height_descent(text, FontProperties(**font), False)
    return size[0] / _POINTS_PER_INCH


def shorten(text: str, width: float, **font: Any) -> str:
    """One printable line that fits this width, with its middle left out if need be."""
    short = text = printable(text)
    while len(short) > 3 and (excess := text_width(short, **font) / width) > 1:
        kept = max(int((len(short) - 1) / excess) - 1, 0)
        short = f"{text[: kept // 3]}…{text[len(text) - kept + kept // 3 :]}"
    return short
