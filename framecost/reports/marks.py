"""What the plots draw on their axes, each as a single matplotlib artist."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from numpy.typing import ArrayLike

_FEW_DOTS = 40


def limits(*values: ArrayLike, pad: float = 0.04) -> tuple[float, float]:
    """Axis limits that hold all the finite values. An end at zero gets no padding."""
    every = np.concatenate([np.ravel(np.asarray(each, float)) for each in values])
    every = every[np.isfinite(every)]
    low, high = (float(every.min()), float(every.max())) if every.size else (0.0, 1.0)
    if high - low <= 1e-9 * abs(high):
        low, high = low - 0.1 * abs(low), high + (0.1 * abs(high) or 1)
    return low - pad * (high - low) * (low != 0), high + pad * (high - low)


def draw_dots(axes: Axes, x: ArrayLike, y: ArrayLike, colour: str) -> Artist:
    """A scatter plot, whose dots are smaller and paler where there are many."""
    size, alpha = (6, 1.0) if np.size(x) <= _FEW_DOTS else (3.2, 0.6)
    return axes.plot(x, y, "o", color=colour, markersize=size, alpha=alpha)[0]


def draw_vlines(axes: Axes, x: ArrayLike, low: ArrayLike, high: ArrayLike, **style: Any) -> Artist:
    """Vertical lines as one path. `Axes.vlines` writes an SVG element for each."""
    x, low, high, gap = np.broadcast_arrays(np.atleast_1d(x), low, high, np.nan)
    return axes.plot(np.repeat(x, 3), np.column_stack([low, high, gap]).ravel(), **style)[0]


def draw_boxes(axes: Axes, x: Sequence[ArrayLike], y: Sequence[ArrayLike], colour: str) -> Artist:
    """Rectangles from x[0] to x[1] and y[0] to y[1], as one path. `Axes.bar` is slow for many."""
    left, right, low, high = np.broadcast_arrays(*map(np.atleast_1d, (*x, *y)))
    corners = np.transpose([[left, low], [right, low], [right, high], [left, high]], (2, 0, 1))
    return axes.add_artist(PathPatch(Path.make_compound_path_from_polys(corners), color=colour))


def draw_band(axes: Axes, x: ArrayLike, low: ArrayLike, high: ArrayLike, colour: str) -> Artist:
    """A pale area between two curves, over the points at which both are known."""
    points = np.column_stack(np.broadcast_arrays(x, low, high))
    points = points[np.isfinite(points).all(axis=1)]
    outline = Path(np.vstack([points[:, [0, 1]], points[::-1, [0, 2]]]))
    return axes.add_artist(PathPatch(outline, color=colour, alpha=0.25))
