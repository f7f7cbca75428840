"""A drawing that is made once and played to matplotlib's PNG and SVG renderers.

A chart arrives laid out. Importing and running figures, axes and ticks as well would take longer
than everything else that a report does.
"""

# mypy: allow-untyped-calls

import io
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.backend_bases import RendererBase
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.backends.backend_svg import RendererSVG
from matplotlib.colors import to_rgba
from matplotlib.font_manager import FontProperties, fontManager
from matplotlib.path import Path
from matplotlib.transforms import Affine2D, Bbox
from PIL import Image, PngImagePlugin

from framecost.regression import Floats
from framecost.reports.charts import Style
from framecost.reports.escaping import printable
from framecost.reports.palette import MUTED

WIDTH = 10.0
_MAKER = "framecost"
_DPI = 144
_POINTS = 72
_STROKES = {"line": 1.7, "thin": 0.8, "dashed": 1.5}
_FEW_DOTS = 40
_OTHER_SCRIPTS = (
    "Yu Gothic",
    "Microsoft YaHei",
    "Malgun Gothic",
    "Noto Sans CJK JP",
    "PingFang SC",
)


@cache
def _font(size: float, bold: bool) -> FontProperties:
    installed = {font.name for font in fontManager.ttflist}
    families = ["DejaVu Sans", *(name for name in _OTHER_SCRIPTS if name in installed)]
    return FontProperties(family=families, size=size, weight="bold" if bold else "normal")


@cache
def _length(text: str, font: FontProperties) -> float:
    return RendererAgg(1, 1, _DPI).get_text_width_height_descent(text, font, False)[0] / _DPI


class Drawing:
    """Is drawn on in inches, downwards from its top left corner."""

    def __init__(self) -> None:
        self.height = 0.0
        self._strokes: list[Callable[[RendererBase, Affine2D, float], None]] = []

    def text(
        self,
        x: float,
        y: float,
        text: str,
        *,
        size: float = 9,
        colour: str = MUTED,
        bold: bool = False,
        anchor: float = 0,
        upright: bool = False,
    ) -> None:
        """One line, centred on y. `anchor` is the share of it that comes before x."""
        text, font = printable(text), _font(size, bold)
        back, down = anchor and anchor * _length(text, font), 0.36 * size / _POINTS
        x, y = (x + down, y + back) if upright else (x - back, y + down)

        def stroke(renderer: RendererBase, _: Affine2D, inch: float) -> None:
            pen = renderer.new_gc()
            pen.set_foreground(colour)
            renderer.draw_text(pen, x * inch, y * inch, text, font, 90 * upright)

        if text.strip():
            self._strokes.append(stroke)

    def draw(self, style: Style, points: Floats, colour: str, clip: Bbox | None = None) -> None:
        """A mark through these points, one a row."""
        known = np.isfinite(points.sum(axis=1))
        codes = np.where(np.append(False, known[:-1]), Path.LINETO, Path.MOVETO)
        path, many = Path(points[known], codes[known].astype(np.uint8)), known.sum() > _FEW_DOTS
        fill = to_rgba(colour, {"wash": 0.25, "dots": 0.55 if many else 1}.get(style, 1))

        def stroke(renderer: RendererBase, inches: Affine2D, inch: float) -> None:
            pen = renderer.new_gc()
            pen.set_foreground(colour)
            pen.set_linewidth(_STROKES.get(style, 0))
            if clip:
                corners = inches.transform(clip.get_points())
                pen.set_clip_rectangle(Bbox(np.sort(corners, axis=0)))
            if style == "dashed":
                pen.set_dashes(0, [6, 3])
            if style == "dots":
                radius = Affine2D().scale(inch * (0.022 if many else 0.045))
                renderer.draw_markers(pen, Path.unit_circle(), radius, path, inches, fill)
            else:
                renderer.draw_path(pen, path, inches, None if style in _STROKES else fill)

        if known.any():
            self._strokes.append(stroke)

    def _play(self, renderer: RendererBase, inch: float) -> None:
        inches = Affine2D().translate(0, -self.height).scale(inch, -inch)
        for stroke in self._strokes:
            stroke(renderer, inches, inch)

    def pixels(self) -> Image.Image:
        """The drawing on white."""
        renderer = RendererAgg(int(WIDTH * _DPI), round(self.height * _DPI), _DPI)
        np.asarray(renderer.buffer_rgba()).fill(255)
        self._play(renderer, _DPI)
        return Image.fromarray(np.asarray(renderer.buffer_rgba()))

    def svg(self) -> bytes:
        """The drawing on white, with its text as text."""
        stream = io.StringIO()
        settings: dict[Any, Any] = {"svg.fonttype": "none", "svg.hashsalt": _MAKER}
        with rc_context(settings):
            size, about = (
                (WIDTH * _POINTS, self.height * _POINTS),
                {"Creator": _MAKER, "Date": None},
            )
            renderer = RendererSVG(*size, stream, metadata=about)
            renderer.writer.element("rect", width="100%", height="100%", fill="white")
            self._play(renderer, _POINTS)
            renderer.finalize()
        # Few machines have matplotlib's own font installed, and Verdana is as wide.
        return (
            stream.getvalue()
            .replace("'DejaVu Sans'", "'DejaVu Sans', Verdana, sans-serif")
            .encode()
        )


def png_of(pixels: Image.Image) -> bytes:
    """The file. Compressing releases the interpreter's lock, so it can run beside the drawing."""
    stream, about = io.BytesIO(), PngImagePlugin.PngInfo()
    about.add_text("Software", _MAKER)
    pixels.convert("RGB").save(stream, "png", compress_level=2, pnginfo=about, dpi=(_DPI, _DPI))
    return stream.getvalue()


def is_ours(content: bytes) -> bool:
    """Whether a file was made from a drawing."""
    signs = (f"Software\0{_MAKER}", f">{_MAKER}</dc:")
    return any(sign.encode() in content[:2000] for sign in signs)
