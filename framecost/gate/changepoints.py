"""Finds steps and creep in a series of vectors with known covariances.

    values[t] = start + Σ size × shape(t) × direction + noise

A shape is a step, or a ramp that goes on to the end. This is greedy segmentation by generalised
least squares: the change that adds most to the likelihood is taken next, and its neighbours are
then placed anew. Sums from the end of the series give the gain of every place at once, so each
round takes time in proportion to the length.
"""

from math import sqrt

import msgspec
import numpy as np

from framecost.gate.noise import DF_PER_DIFFERENCE, winsorized_variance
from framecost.gate.shifts import critical_z
from framecost.regression import Floats

MOST_CHANGES = 40
_SHORTEST_RAMP = 8
_RAMP_PENALTY = 1.0
"""In z²: where a step and a ramp fit alike, it is a step."""
_PRIOR_NIGHTS = 6
_SPIKE_Z = 3.0
_SPIKE_WEIGHT = 0.15
_UNTOLD = 1e-4
"""A place with under this share of the best precision has no value, and shows no scatter."""


class Changepoint(msgspec.Struct, frozen=True):
    """One change: along which direction, and from which place on."""

    direction: int
    start: int
    ramp: bool

    def shape(self, length: int) -> Floats:
        """How much of its size each place has."""
        since = np.maximum(np.arange(length) - self.start + 1.0, 0)
        return since if self.ramp else np.minimum(since, 1)


class Segmentation(msgspec.Struct, frozen=True):
    """The changes, and the series that they make."""

    points: list[Changepoint]
    sizes: Floats
    """In units of the direction; for a ramp, for each place."""
    errors: Floats
    fitted: Floats
    spikes: list[int]
    """Places far off from both of their neighbours, which weigh next to nothing."""


class _Weighted(msgspec.Struct, frozen=True):
    """Places × directions: `scores` is aᵀWy, and `weights` is aᵀWa, for the precision W."""

    scores: Floats
    weights: Floats
    width: int
    """The first so many directions are the axes."""
    scales: Floats
    """By direction: the measured variance over the stated one."""
    robust_weights: Floats


def find_changepoints(
    values: Floats, covariances: Floats, common: Floats | None, alpha: float
) -> Segmentation:
    """Changes along each axis and, as one more direction, along the vector `common`."""
    length, width = values.shape
    directions = np.eye(width) if common is None else np.column_stack([np.eye(width), common])
    series = _weigh(values, covariances, directions)
    # Neighbouring places test nearly the same thing, so n of them count as about 3.5·√n tests.
    tests = directions.shape[1] * min(max(length - 1, 1), 3.5 * sqrt(length))
    least = critical_z(alpha / 2 / tests) ** 2
    # Towards Student's t, since the scale is estimated.
    least *= 1 + least / (4 * (length + 2 * _PRIOR_NIGHTS))
    points: list[Changepoint] = []
    tried = {frozenset(points)}
    while length > 1 and len(points) < MOST_CHANGES:
        gain, point = _best(series, points)
        if gain < least:
            break
        points = _relocate(series, [*points, point], least)
        if frozenset(points) in tried:  # Moving and dropping changes can go round in a circle.
            break
        tried.add(frozenset(points))
    axes, shapes, sizes, inverse = _solve(series, points)
    fitted = (shapes * sizes) @ directions[:, axes].T
    errors = np.sqrt(inverse.diagonal() * series.scales[axes])
    spikes = np.flatnonzero(series.robust_weights < _SPIKE_WEIGHT).tolist()
    return Segmentation(points, sizes[width:], errors[width:], fitted, spikes)


def _weigh(values: Floats, covariances: Floats, directions: Floats) -> _Weighted:
    along = directions.T @ np.linalg.inv(covariances)
    weights = along @ directions
    own = np.einsum("tdd->td", weights)
    scales, robust_weights = np.ones(own.shape[1]), np.ones(len(values))
    if len(values) > 3:
        scales = _scales(values, covariances, directions)
        # A night that is off from both of its neighbours is a bad night, not two changes.
        middle = np.median([values[:-2], values[1:-1], values[2:]], axis=0)
        off = np.einsum("tdw,tw->td", along[1:-1], values[1:-1] - middle) ** 2 / own[1:-1] / scales
        robust_weights[1:-1] = np.minimum(_SPIKE_Z**2 / np.maximum(off.max(axis=1), 1e-9), 1) ** 2
    scores = np.einsum("tdw,tw->td", along, values) * robust_weights[:, None]
    return _Weighted(
        scores, weights * robust_weights[:, None, None], values.shape[1], scales, robust_weights
    )


def _scales(values: Floats, covariances: Floats, directions: Floats) -> Floats:
    """From the jumps between neighbours, which few changes and slow creep hardly touch."""
    along = directions.T @ np.linalg.inv(covariances[1:] + covariances[:-1])
    jumps = np.einsum("tdw,tw->td", along, np.diff(values, axis=0))
    precisions = np.einsum("tdw,wd->td", along, directions)
    jumps /= np.sqrt(precisions)
    told = precisions >= _UNTOLD * precisions.max(axis=0)
    dof = DF_PER_DIFFERENCE * told.sum(axis=0)
    seen = np.array([winsorized_variance(j[kept]) for j, kept in zip(jumps.T, told.T, strict=True)])
    return (dof * seen + _PRIOR_NIGHTS) / (dof + _PRIOR_NIGHTS)


def _solve(
    series: _Weighted, points: list[Changepoint]
) -> tuple[list[int], Floats, Floats, Floats]:
    """Each column's direction, shape and size, and the sizes' covariance."""
    length = len(series.scores)
    axes = [*range(series.width), *(point.direction for point in points)]
    shapes = np.column_stack([np.ones((length, series.width)), *(t.shape(length) for t in points)])
    normal = np.empty((len(axes), len(axes)))
    for direction in set(axes):
        rows = np.equal(axes, direction)
        normal[rows] = shapes[:, rows].T @ (series.weights[:, direction, axes] * shapes)
    unit = np.outer(*[normal.diagonal() ** -0.5] * 2)
    inverse = np.linalg.pinv(normal * unit, 1e-12, hermitian=True) * unit
    return axes, shapes, inverse @ (series.scores[:, axes] * shapes).sum(axis=0), inverse


def _from_end(values: Floats) -> Floats:
    return np.cumsum(values[::-1], axis=0)[::-1]


def _best(series: _Weighted, points: list[Changepoint]) -> tuple[float, Changepoint]:
    """The change that would add most to these, and its z²."""
    axes, shapes, sizes, inverse = _solve(series, points)
    cross = series.weights[:, :, axes] * shapes[:, None, :]
    score, overlap = _from_end(series.scores - cross @ sizes), _from_end(cross)
    own = _from_end(series.weights.diagonal(axis1=1, axis2=2))
    once = _from_end(own)
    gains = []
    for total, shared, whole in (
        (score, overlap, own),
        (_from_end(score), _from_end(overlap), 2 * _from_end(once) - once),
    ):
        left = whole - ((shared @ inverse) * shared).sum(axis=2)
        gain = total**2 / np.maximum(left, 1e-300) / series.scales
        gains.append(np.where(left > 1e-7 * whole, gain, 0))
    both = np.array(gains)
    both[1] -= _RAMP_PENALTY
    both[:, 0] = both[1, 1 - _SHORTEST_RAMP :] = 0
    ramp, start, _ = np.unravel_index(both.argmax(), both.shape)
    # Where rival directions both show a change, the likelihood tells them apart. Their scales are
    # estimates, whose errors would outweigh it for a large change.
    rivals = both[ramp, start] >= both.max() / 2
    at = (rivals * both[ramp, start] * series.scales).argmax()
    return float(both.max()), Changepoint(int(at), int(start), bool(ramp))


def _relocate(series: _Weighted, points: list[Changepoint], least: float) -> list[Changepoint]:
    """The latest change's neighbours, each moved to its best place or dropped if now idle."""
    latest = points[-1]
    near = sorted(points[:-1], key=lambda point: (not point.ramp) * abs(point.start - latest.start))
    for point in [*near[:3], latest] if near else []:
        rest = [other for other in points if other != point]
        gain, better = _best(series, rest)
        points = [*rest, better] if gain >= least else rest
    return points
