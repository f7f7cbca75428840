"""Finds steps and creep in a series of vectors with known covariances.

    values[t] = start + Σ size × shape(t) × direction + noise

A shape is a step, or a ramp that goes on to the end. The change that adds most to the likelihood
is taken next, and all are then placed anew. Sums from the end of the series give the gain of every
place at once, so each round takes time in proportion to the length.
"""

from dataclasses import dataclass
from math import sqrt

import numpy as np

from framecost.gate.noise import jump_variance
from framecost.gate.shifts import bar
from framecost.regression import Floats

MOST_CHANGES = 40
_SHORTEST_RAMP = 8
_RAMP_PENALTY = 1.0
"""In z²: where a step and a ramp fit alike, it is a step."""
_PRIOR_NIGHTS = 6
_SPIKE_Z = 3.0
_LEAST_TRUST = 0.15


@dataclass(frozen=True, slots=True)
class Term:
    """One change: along which direction, and from which place on."""

    direction: int
    start: int
    ramp: bool

    def shape(self, length: int) -> Floats:
        """How much of its size each place has."""
        since = np.maximum(np.arange(length) - self.start + 1.0, 0)
        return since if self.ramp else np.minimum(since, 1)


@dataclass(frozen=True, slots=True)
class Segmented:
    """The changes, and the series that they make."""

    terms: list[Term]
    sizes: Floats
    """In units of the direction; for a ramp, for each place."""
    errors: Floats
    fitted: Floats
    spikes: list[int]
    """Places far off from both of their neighbours, which weigh next to nothing."""


@dataclass(frozen=True, slots=True)
class _Series:
    """Places × directions: `pulls` is aᵀWy, and `weights` is aᵀWa for each two directions."""

    pulls: Floats
    weights: Floats
    width: int
    """The first so many directions are the axes."""
    scales: Floats
    """By direction: the measured variance over the stated one."""
    trust: Floats


def segmented(
    values: Floats, covariances: Floats, common: Floats | None, chance: float
) -> Segmented:
    """Changes along each axis and, as one more direction, along the vector `common`."""
    length, width = values.shape
    directions = np.eye(width) if common is None else np.column_stack([np.eye(width), common])
    series = _weighed(values, covariances, directions)
    # Neighbouring places test nearly the same thing, so they count for less than one test each.
    tests = directions.shape[1] * min(max(length - 1, 1), 3.5 * sqrt(length))
    least = bar(chance / 2 / tests) ** 2
    least *= 1 + least / (4 * (length + 2 * _PRIOR_NIGHTS))
    terms: list[Term] = []
    while length > 1 and len(terms) < MOST_CHANGES:
        gain, term = _best(series, terms)
        if gain < least:
            break
        before, terms = terms, _placed_anew(series, [*terms, term], least)
        if len(terms) <= len(before) and set(terms) == set(before):
            break
    axes, shapes, sizes, inverse = _solved(series, terms)
    fitted = (shapes * sizes) @ directions[:, axes].T
    errors = np.sqrt(inverse.diagonal() * series.scales[axes])
    spikes = np.flatnonzero(series.trust < _LEAST_TRUST).tolist()
    return Segmented(terms, sizes[width:], errors[width:], fitted, spikes)


def _weighed(values: Floats, covariances: Floats, directions: Floats) -> _Series:
    along = directions.T @ np.linalg.inv(covariances)
    weights = along @ directions
    own = np.einsum("tdd->td", weights)
    scales, trust = np.ones(own.shape[1]), np.ones(len(values))
    if len(values) > 3:
        scales = _scales(values, covariances, directions)
        # A night that is off from both of its neighbours is a bad night, not two changes.
        middle = np.median([values[:-2], values[1:-1], values[2:]], axis=0)
        off = np.einsum("tdw,tw->td", along[1:-1], values[1:-1] - middle) ** 2 / own[1:-1] / scales
        trust[1:-1] = np.minimum(_SPIKE_Z**2 / np.maximum(off.max(axis=1), 1e-9), 1) ** 2
    pulls = np.einsum("tdw,tw->td", along, values) * trust[:, None]
    return _Series(pulls, weights * trust[:, None, None], values.shape[1], scales, trust)


def _scales(values: Floats, covariances: Floats, directions: Floats) -> Floats:
    """From the jumps between neighbours, which few changes and slow creep hardly touch."""
    along = directions.T @ np.linalg.inv(covariances[1:] + covariances[:-1])
    jumps = np.einsum("tdw,tw->td", along, np.diff(values, axis=0))
    jumps /= np.sqrt(np.einsum("tdw,wd->td", along, directions))
    freedom = 0.6 * len(jumps)
    seen = np.array([jump_variance(column) for column in jumps.T])
    return (freedom * seen + _PRIOR_NIGHTS) / (freedom + _PRIOR_NIGHTS)


def _solved(series: _Series, terms: list[Term]) -> tuple[list[int], Floats, Floats, Floats]:
    """Each column's direction, shape and size, and the sizes' covariance."""
    length = len(series.pulls)
    axes = [*range(series.width), *(term.direction for term in terms)]
    shapes = np.column_stack([np.ones((length, series.width)), *(t.shape(length) for t in terms)])
    normal = np.empty((len(axes), len(axes)))
    for direction in set(axes):
        rows = np.equal(axes, direction)
        normal[rows] = shapes[:, rows].T @ (series.weights[:, direction, axes] * shapes)
    unit = np.outer(*[normal.diagonal() ** -0.5] * 2)
    inverse = np.linalg.pinv(normal * unit, 1e-12, hermitian=True) * unit
    return axes, shapes, inverse @ (series.pulls[:, axes] * shapes).sum(axis=0), inverse


def _from_end(values: Floats) -> Floats:
    return np.cumsum(values[::-1], axis=0)[::-1]


def _best(series: _Series, terms: list[Term]) -> tuple[float, Term]:
    """The change that would add most to these, and its z²."""
    axes, shapes, sizes, inverse = _solved(series, terms)
    cross = series.weights[:, :, axes] * shapes[:, None, :]
    score, overlap = _from_end(series.pulls - cross @ sizes), _from_end(cross)
    own = _from_end(series.weights.diagonal(axis1=1, axis2=2))
    once = _from_end(own)
    gains = []
    for pull, shared, whole in (
        (score, overlap, own),
        (_from_end(score), _from_end(overlap), 2 * _from_end(once) - once),
    ):
        left = whole - ((shared @ inverse) * shared).sum(axis=2)
        gain = pull**2 / np.maximum(left, 1e-300) / series.scales
        gains.append(np.where(left > 1e-7 * whole, gain, 0))
    both = np.array(gains)
    both[1] -= _RAMP_PENALTY
    both[:, 0] = both[1, 1 - _SHORTEST_RAMP :] = 0
    ramp, start, at = np.unravel_index(both.argmax(), both.shape)
    return float(both.max()), Term(int(at), int(start), bool(ramp))


def _placed_anew(series: _Series, terms: list[Term], least: float) -> list[Term]:
    """The latest change's neighbours, each moved to its best place or dropped if now idle."""
    latest = terms[-1]
    near = sorted(terms[:-1], key=lambda term: (not term.ramp) * abs(term.start - latest.start))
    for term in [*near[:3], latest] if near else []:
        rest = [other for other in terms if other != term]
        gain, better = _best(series, rest)
        terms = [*rest, better] if gain >= least else rest
    return terms
