"""How clearly one series is a part of another, by their steps from row to row."""

import numpy as np

from framecost.regression import Floats
from framecost.regression.robust import median

_RIDGE = 1e-9


def damp(steps: Floats, by: Floats) -> Floats:
    """The rows of `steps`, scaled down where those of `by` are far larger than usual."""
    sizes = np.abs(by).sum(axis=1, keepdims=True)
    return steps / np.hypot(1, sizes / (3 * median(sizes[:, 0]) + 1e-12))


def correlate_partially(parts: Floats, wholes: Floats) -> Floats:
    """Parts × wholes: the correlation of their columns, with the other parts held fixed."""
    parts, wholes = _normalize(parts), _normalize(wholes)
    precision = np.linalg.inv(parts.T @ parts + _RIDGE * np.eye(parts.shape[1]))
    coefs = precision @ (moments := parts.T @ wholes)
    unexplained = (1 - (coefs * moments).sum(axis=0)).clip(min=_RIDGE)
    return coefs / np.sqrt(coefs**2 + np.outer(precision.diagonal(), unexplained))


def measure_affinity(parts: Floats, wholes: Floats) -> Floats:
    """Parts × wholes, from series in columns: the plain or the partial correlation, if higher.

    The first finds a part that lies within another, and the second one that hardly varies.
    """
    steps = np.diff(parts, axis=0)
    parts, wholes = damp(steps, steps), damp(np.diff(wholes, axis=0), steps)
    return np.maximum(_normalize(parts).T @ _normalize(wholes), correlate_partially(parts, wholes))


def _normalize(columns: Floats) -> Floats:
    return columns / (np.linalg.norm(columns, axis=0) + 1e-300)
