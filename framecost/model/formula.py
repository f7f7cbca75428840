"""A fitted time as a function of the counts, with its uncertainty."""

from collections.abc import Mapping
from typing import NamedTuple

import msgspec
import numpy as np
from numpy.typing import ArrayLike

from framecost.regression import Floats
from framecost.regression.laws import Law
from framecost.regression.least_squares import hidden

Counts = Mapping[str, ArrayLike]
"""For each kind a count, or an array of them: arrays give one result for each scene."""

# Counts that moved as one were whole numbers, so a scene can only follow them this closely.
MIX_TOLERANCE = 0.01


class Band(NamedTuple):
    """Times with their 95% intervals, one for each scene. NaN where the data cannot tell."""

    ms: Floats
    low: Floats
    high: Floats


class Rival(msgspec.Struct, frozen=True):
    """Another growth law that fits the measured range about as well."""

    law: Law
    coefficients: list[float]


class Term(msgspec.Struct, frozen=True):
    """One kind's part in a formula."""

    kind: str
    law: Law
    measured: tuple[float, float]
    """The range of counts behind it."""
    rivals: list[Rival] = []


class Formula(msgspec.Struct, frozen=True):
    """time = coefficients[0] + each term's columns @ its coefficients, in the order of `terms`."""

    terms: list[Term]
    coefficients: list[float]
    root: list[list[float]]
    """`root @ root.T` is the covariance of the coefficients, for the runs that were fitted."""
    run_spread: float
    """The standard deviation, as a share, by which all of another run's times may be off."""
    reach: float | None
    """Standard errors to each side of a 95% interval; None where the scatter is unknown."""
    blind: list[list[float]]
    """Each row is a change of the coefficients that the captures could not have shown."""

    def rows(self, counts: Counts) -> Floats:
        """The design: one row for each scene, whose product with the coefficients is its time."""
        ones, *each = np.broadcast_arrays(np.ones(1), *map(np.asarray, counts.values()))
        arrays = dict(zip(counts, each, strict=True))
        terms = [term.law.terms(arrays[term.kind].astype(float)) for term in self.terms]
        return np.hstack([ones[:, None], *terms])

    def columns(self, kind: str) -> slice:
        """Where a kind's coefficients stand; empty for a kind that has none."""
        start = 1
        for term in self.terms:
            if term.kind == kind:
                return slice(start, start + term.law.width)
            start += term.law.width
        return slice(0, 0)

    def part(self, kind: str, counts: Counts) -> Floats:
        """Rows, as from `rows`, for the time that one kind adds to a scene without it."""
        return self.rows(counts) - self.rows({**counts, kind: 0.0})

    def slope(self, kind: str, count: float) -> Floats:
        """The row for the cost of one more of a kind, at this count."""
        row = np.zeros((1, len(self.coefficients)))
        for term in self.terms:
            if term.kind == kind:
                row[0, self.columns(kind)] = term.law.slopes(count)
        return row

    def errors(self, rows: Floats) -> Floats:
        """The standard error of each `row @ coefficients`, without the spread between runs."""
        root = np.array(self.root).reshape(len(self.coefficients), -1)
        return np.asarray(np.linalg.norm(rows @ root, axis=1))

    def estimate(self, rows: Floats, tolerance: float = MIX_TOLERANCE) -> Band:
        """Each `row @ coefficients`, with an interval that covers what another run would give."""
        blind = np.array(self.blind).reshape(-1, len(self.coefficients)).T
        ms = np.where(hidden(rows, blind, tolerance), np.nan, rows @ self.coefficients)
        half = np.hypot(self.errors(rows), self.run_spread * ms) * (self.reach or np.nan)
        return Band(ms, ms - half, ms + half)

    def band(self, counts: Counts) -> Band:
        """The time of each scene. Past the measured range the interval takes in rival laws."""
        ms, low, high = self.estimate(self.rows(counts))
        for term in self.terms:
            count = np.atleast_1d(np.asarray(counts[term.kind], float))
            edge = count.clip(*term.measured)
            if not term.rivals or (edge == count).all():
                continue
            own = Rival(term.law, self.coefficients[self.columns(term.kind)])
            gains = np.array(
                [
                    (r.law.terms(count) - r.law.terms(edge)) @ r.coefficients
                    for r in [own, *term.rivals]
                ]
            )
            gains = np.nan_to_num(gains - gains[0], nan=np.inf)
            low, high = low + gains.min(axis=0), high + gains.max(axis=0)
        return Band(ms, low, high)
