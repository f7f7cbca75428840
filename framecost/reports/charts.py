"""A chart as plain data. It is laid out once, and both the page and the image files show it."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from framecost.regression import Floats

Style = Literal["line", "thin", "dashed", "dots", "area", "wash"]
_UNITS = 1000
"""The width and the height of a panel's own coordinates."""


@dataclass(frozen=True, slots=True)
class Axis:
    """A range with its labelled ticks."""

    label: str
    low: float
    high: float
    ticks: dict[float, str]
    grid: bool = True

    def place(self, values: ArrayLike) -> Floats:
        """From 0 at the low end to 1 at the high."""
        return (np.asarray(values, float) - self.low) / (self.high - self.low)


@dataclass(frozen=True, slots=True)
class Mark:
    """Something drawn through points. NaN ends one line or area and starts the next."""

    style: Style
    x: ArrayLike
    y: ArrayLike
    colour: str


@dataclass(frozen=True, slots=True)
class Panel:
    """One pair of axes."""

    x: Axis
    y: Axis
    marks: list[Mark]
    title: str = ""
    subtitle: str = ""
    height: float = 1.0
    """As a share of the usual one."""

    def placed(self, mark: Mark) -> Floats:
        """A mark's points, one a row, as shares of the panel's width and height."""
        return np.column_stack([self.x.place(mark.x), self.y.place(mark.y)]).clip(-5, 6)


@dataclass(frozen=True, slots=True)
class Chart:
    """Panels side by side, or `stacked` over one x axis."""

    name: str
    title: str
    caption: str
    panels: list[Panel]
    legend: list[tuple[Style, str, str]] = field(default_factory=list)
    """Each entry's style, colour and text."""
    stacked: bool = False


def axis_over(label: str, *values: ArrayLike, pad: float = 0.04, ticks: int = 5) -> Axis:
    """An axis that holds these values, with ticks at round numbers. Zero gets no padding."""
    every = np.concatenate([np.ravel(np.asarray(each, float)) for each in values])
    every = every[np.isfinite(every)]
    low, high = (float(every.min()), float(every.max())) if every.size else (0.0, 1.0)
    if high - low <= 1e-9 * abs(high):
        low, high = low - 0.1 * abs(low), high + (0.1 * abs(high) or 1)
    low, high = low - pad * (high - low) * (low != 0), high + pad * (high - low)
    rough = (high - low) / ticks
    power = int(np.floor(np.log10(rough)))
    step = next(s * 10.0**power for s in (1, 2, 5, 10) if s * 10.0**power >= rough * 0.9)
    at = (np.arange(np.ceil(low / step), np.floor(high / step) + 1) * step + 0.0).tolist()
    size, suffix = (1e6, "M") if step >= 5e5 else (1e3, "k") if step >= 5e3 else (1, "")
    decimals = max(0, -int(np.floor(np.log10(step / size) + 1e-9)))
    texts = {v: f"{v / size:,.{decimals}f}{suffix}" if v else "0" for v in at}
    return Axis(label, low, high, texts)


def boxes(left: ArrayLike, right: ArrayLike, low: ArrayLike, high: ArrayLike, colour: str) -> Mark:
    """Rectangles, as one area."""
    a, b, c, d, gap = np.broadcast_arrays(*map(np.atleast_1d, (left, right, low, high, np.nan)))
    x, y = np.column_stack([a, b, b, a, gap]), np.column_stack([c, c, d, d, gap])
    return Mark("area", x.ravel(), y.ravel(), colour)


def between(x: Floats, low: Floats, high: Floats, colour: str) -> Mark:
    """A pale band."""
    known = np.isfinite(low + high)
    x, low, high = x[known], low[known], high[known]
    return Mark("wash", np.append(x, x[::-1]), np.append(low, high[::-1]), colour)


def shortened(name: str, most: int) -> str:
    """A name that fits a label, with its middle left out if need be."""
    return name if len(name) <= most else f"{name[: most // 3]}…{name[-(2 * most // 3 - 1) :]}"


def svg_path(panel: Panel, mark: Mark) -> str:
    """SVG path data. A dot is a line of no length, which stays round however it is stretched."""
    points = panel.placed(mark) * (_UNITS, -_UNITS) + (0, _UNITS)
    known = np.isfinite(points.sum(axis=1))
    whole = points[known].round().astype(int).tolist()
    if mark.style == "dots":
        return "".join(f"M{x} {y}h0" for x, y in whole)
    joined = np.append(False, known[:-1])[known].tolist()
    return "".join(f"{'ML'[on]}{x} {y}" for on, (x, y) in zip(joined, whole, strict=True))
