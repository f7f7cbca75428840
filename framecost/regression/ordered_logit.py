"""Costs from frames that only show which multiple of the refresh interval they needed."""

import numpy as np

from framecost.regression import Floats
from framecost.regression.least_squares import Constraints, Solution, narrowed, solve

_GROUPS = 12


def fit_thresholds(
    design: Floats, ms: Floats, frames: Floats, interval_ms: float, constraints: Constraints
) -> tuple[Solution, float] | None:
    """The coefficients and the frames' relative scatter, by ordered logistic regression.

    The share of a block's frames that miss the k-th refresh is logistic in
    (work / (k × interval) - 1) / scatter. One threshold cannot tell the scatter from the size
    of the costs, so None is returned unless the work crosses two.
    """
    multiples = np.arange(1, int(ms.max() / interval_ms + 0.9))
    missed = (ms / interval_ms - multiples[:, None]).clip(0, 1)
    missed = np.round(missed * frames) / frames
    crossed = ((missed > 0.5).sum(axis=1) >= 5) & ((missed < 0.5).sum(axis=1) >= 5)
    if crossed.sum() < 2:
        return None
    scaled = np.vstack([design / (k * interval_ms) for k in multiples[crossed]])
    rows = np.column_stack([scaled @ constraints.free, scaled @ constraints.fixed - 1])
    share, count = missed[crossed].ravel(), np.tile(frames, crossed.sum())
    found = solve(rows, 4 * (share - 0.5))
    for _ in range(30):
        before = found.coefficients
        chance = (1 + np.tanh(rows @ before / 2)) / 2
        root = np.sqrt(count * np.maximum(chance * (1 - chance), 1e-3))
        found = solve(rows * root[:, None], rows @ before * root + count * (share - chance) / root)
        if abs(found.coefficients[-1] - before[-1]) < 1e-3 * abs(before[-1]):
            break
    sharpness = found.coefficients[-1]
    if sharpness <= 1 or found.blind[-1].any():
        return None
    # Neighbouring blocks share their drift, so the errors come from whole stretches of time.
    scores = (rows * (count * (share - chance))[:, None]).reshape(-1, len(ms), rows.shape[1])
    scores = np.add.reduceat(scores.sum(axis=0), np.arange(0, len(ms), -(-len(ms) // _GROUPS)))
    free = found.coefficients[:-1] / sharpness
    slopes = constraints.free @ np.column_stack([np.eye(len(free)), -free]) / sharpness
    few = len(scores) / max(len(scores) - 2 - 2 * rows.shape[1], len(scores) / 4)
    root = slopes @ found.root @ narrowed((scores @ found.root).T) * np.sqrt(few)
    coefficients = constraints.fixed + constraints.free @ free
    return Solution(coefficients, root, slopes @ found.blind), float(1.8 / sharpness)
