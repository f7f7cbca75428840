"""Cuts the panels and legend keys out of a figure's SVG, for a page of any width.

An SVG that is scaled as a whole has tiny text on a phone. So each piece is two nested elements:
the inner one holds the shapes and stretches, and the outer one holds the text, which is placed by
percentages and keeps the page's font size. Only paths, round markers and text are carried over.
"""

import re
from xml.etree.ElementTree import Element, SubElement, fromstring, tostring

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.transforms import Bbox

from framecost.reports.palette import themed

FONT_SIZE = 9
"""Of the figure's ordinary text, in points. It is 1 em in the page."""
WIDE_ONLY = "wide-only"
"""Text whose gid starts with this is left out of a narrow page."""

_SVG, _HREF = "{http://www.w3.org/2000/svg}", "{http://www.w3.org/1999/xlink}href"
_GRID = 1000
"""Coordinates are rounded to this many steps across a piece, which keeps the page small."""
_POINT = re.compile(r"\s*(-?[\d.]+) (-?[\d.]+)\s*")
_FONT = re.compile(r"font(-size|-family)?:[^;]*;?\s*")


class SvgCutter:
    """Reads the SVG of a figure at 72 dpi, whose panels and legend keys have gids."""

    def __init__(self, svg: bytes, height: float) -> None:
        self._by_id = {element.get("id"): element for element in fromstring(svg).iter()}
        self._height = height

    def cut_panel(self, axes: Axes) -> str:
        """An element that stands for the data area. The labels of the axes hang outside it."""
        svg = self._cut(axes, axes.bbox)
        svg.attrib |= {"role": "img", "aria-label": str(axes.get_label())}
        svg.set("style", f"--height:{axes.bbox.height / FONT_SIZE:.1f}em")
        return tostring(svg, "unicode")

    def cut_key(self, key: Artist) -> str:
        """The sample of a line, dot or area that a legend shows, in a box of 2 by 1 em."""
        x, y = key.get_window_extent().get_points().mean(axis=0)
        svg = self._cut(key, Bbox.from_bounds(x, y, 0, 0).padded(FONT_SIZE, FONT_SIZE / 2))
        return tostring(svg, "unicode")

    def _cut(self, artist: Artist, box: Bbox) -> Element:
        left, top, width, height = box.x0, self._height - box.y1, box.width, box.height

        def on_grid(x: str, y: str) -> str:
            across, down = (float(x) - left) / width, (float(y) - top) / height
            return f"{round(_GRID * across)} {round(_GRID * down)}"

        outer = Element("svg")
        inner = SubElement(outer, "svg", viewBox=f"0 0 {_GRID} {_GRID}", preserveAspectRatio="none")
        for group in self._by_id[artist.get_gid()].iter(f"{_SVG}g"):
            for path in group.findall(f"{_SVG}path"):
                data = _POINT.sub(lambda point: on_grid(*point.groups()), path.get("d", ""))
                _add_path(inner, data.replace("\n", ""), path.get("style", ""))
            if dots := group.findall(f"{_SVG}use"):
                places = (on_grid(dot.attrib["x"], dot.attrib["y"]) for dot in dots)
                data = "".join(f"M{place}h0" for place in places)
                _add_path(inner, data, self._dot_style(dots[0]))
            for text in group.findall(f"{_SVG}text"):
                label = SubElement(outer, "text", style=themed(_FONT.sub("", text.attrib["style"])))
                label.text = text.text
                label.attrib |= _place("x", float(text.attrib["x"]) - left, width)
                label.attrib |= _place("y", float(text.attrib["y"]) - top, height)
                if group.get("id", "").startswith(WIDE_ONLY):
                    label.set("class", WIDE_ONLY)
        return outer

    def _dot_style(self, dot: Element) -> str:
        """A dot becomes a line of no length with round ends, which stays round when stretched."""
        outline = self._by_id[dot.attrib[_HREF].removeprefix("#")].attrib["d"]
        diameter = 2 * max(float(x) for x, _ in _POINT.findall(outline))
        stroke = dot.attrib["style"].replace("fill", "stroke")
        return f"{stroke}; stroke-width: {diameter:.1f}; stroke-linecap: round"


def _add_path(svg: Element, data: str, style: str) -> None:
    """Append a path, as part of the last one if that has the same style, as grid lines do."""
    style = re.sub(r"stroke-width:[\d.]+", r"\g<0>pt", themed(style).replace(" ", ""))
    if len(svg) and svg[-1].get("style") == style:
        svg[-1].attrib["d"] += data
    else:
        SubElement(svg, "path", d=data, style=style)


def _place(axis: str, offset: float, length: float) -> dict[str, str]:
    """A text's position: a percentage of the box, and then in em how far it lies outside."""
    inside = min(max(offset, 0), length)
    outside = {f"d{axis}": f"{(offset - inside) / FONT_SIZE:.1f}em"} if offset != inside else {}
    return {axis: f"{inside / length:.1%}"} | outside
