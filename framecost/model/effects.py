"""Estimated times that share one fit, with their joint uncertainty."""

from math import isfinite
from typing import NamedTuple

import msgspec
import numpy as np
from msgspec.structs import replace
from numpy.typing import ArrayLike

from framecost.regression import Flags, Floats
from framecost.regression.least_squares import Solution

# Counts that moved as one were whole numbers, so a scene can only follow them this closely.
MIX_TOLERANCE = 0.01


def known(value: float) -> float | None:
    """The value, or None where it is not a finite number."""
    return float(value) if isfinite(value) else None


class Estimate(msgspec.Struct, frozen=True):
    """A time with its 95% interval. None where the data cannot tell."""

    ms: float | None = None
    low: float | None = None
    high: float | None = None


class Band(NamedTuple):
    """Times with their 95% intervals, one for each scene. NaN where the data cannot tell."""

    ms: Floats
    low: Floats
    high: Floats

    def estimates(self) -> list[Estimate]:
        """One for each scene."""
        return [Estimate(*map(known, ends)) for ends in np.transpose(self).tolist()]

    def first(self) -> Estimate:
        """That of the first scene."""
        return Estimate(*(known(values[0]) for values in self))


class Effects(msgspec.Struct, frozen=True):
    """k linear functions of a fit's coefficients, such as costs or predicted times."""

    _rows: Floats
    _solution: Solution
    critical_value: float | None
    run_sd: float

    @property
    def values(self) -> Floats:
        """The k point values. Those that are `confounded` are arbitrary."""
        return self._rows @ self._solution.coefs

    @property
    def cov_factor(self) -> Floats:
        """F, with k rows, such that F·Fᵀ is their covariance for the runs that were fitted."""
        shared = self._rows @ self._solution.cov_factor
        if (own_sd := self._solution.own_sd) is None:
            return shared
        used = (own_sd > 0) & self._rows.any(axis=0)
        return np.hstack([shared, self._rows[:, used] * own_sd[used]])

    @property
    def errors(self) -> Floats:
        """The k standard errors: the norms of the rows of `cov_factor`."""
        shared = np.linalg.norm(self._rows @ self._solution.cov_factor, axis=1)
        if (own_sd := self._solution.own_sd) is None:
            return shared
        own = np.einsum("ij,ij,j->i", self._rows, self._rows, own_sd**2)
        return np.sqrt(shared**2 + own)

    @property
    def null_space(self) -> Floats:
        """Each column is a change of the k values that the captures could not have shown."""
        return self._rows @ self._solution.null_space

    @property
    def null_scale(self) -> Floats:
        """What `null_space` would be if nothing in it cancelled."""
        null_space = np.abs(self._solution.null_space)
        return (np.abs(self._rows) if null_space.size else self._rows) @ null_space

    def confounded(self, tolerance: float = MIX_TOLERANCE) -> Flags:
        """For each value and each column of `null_space`, whether the one depends on the other."""
        return np.abs(self.null_space) > tolerance * self.null_scale

    def band(self, tolerance: float = MIX_TOLERANCE) -> Band:
        """The values that are estimable, with intervals that cover what another run would give."""
        ms = np.where(self.confounded(tolerance).any(axis=1), np.nan, self.values)
        se = np.hypot(self.errors, self.run_sd * ms)
        half = se * (self.critical_value or np.nan)
        return Band(ms, ms - half, ms + half)

    def combine(self, weights: ArrayLike) -> "Effects":
        """Weighted sums of the values: one for each row of k weights."""
        return replace(self, _rows=np.atleast_2d(weights) @ self._rows)

    def join(self, other: "Effects") -> "Effects":
        """These values, followed by others from the same fit."""
        return replace(self, _rows=np.vstack([self._rows, other._rows]))
