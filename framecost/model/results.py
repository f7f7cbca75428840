"""The results of one channel's fit: all that budgets, the gate and plans may ask of it."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from typing import Any

import msgspec
import numpy as np
from numpy.typing import ArrayLike

from framecost.model.effects import Band, Effects
from framecost.model.run_statistics import RunStatistics
from framecost.model.terms import AnyTerm
from framecost.model.terms.assets import AssetLoad
from framecost.model.terms.base import derivative_matrix, design_matrix, locate_columns
from framecost.model.terms.product import Product
from framecost.model.terms.standard import Count
from framecost.regression import Flags, Floats
from framecost.regression.least_squares import Solution

Counts = Mapping[str, ArrayLike]
"""For every kind a count, or an array of them: arrays give one result for each scene."""


class Results(msgspec.Struct, frozen=True, dict=True):
    """A channel's steady time, Σ columns(term) · coefs(term), with its uncertainty.

    A channel that could not be fitted has no terms, and all that is asked of it is unknown.
    """

    unit: str = "ms"
    terms: list[AnyTerm] = msgspec.field(default_factory=list)
    coefs: list[float] = msgspec.field(default_factory=list)
    cov_factor: list[list[float]] = msgspec.field(default_factory=list)
    """F, with a row for each coefficient, such that F·Fᵀ is their covariance."""
    null_space: list[list[float]] = msgspec.field(default_factory=list)
    """Each row is a change of the coefficients that the captures could not have shown."""
    critical_value: float | None = None
    """Standard errors to each side of a 95% interval; None where the scatter is unknown."""
    run_sd: float = 0.0
    """The relative standard deviation by which all of another run's times may be off."""
    constants: dict[str, float] = msgspec.field(default_factory=dict)
    """Counts that never changed. Their cost is in the overhead, so any other value is unknown."""
    runs: RunStatistics = msgspec.field(default_factory=RunStatistics)
    own_sd: list[float] = msgspec.field(default_factory=list)
    """Where assets were pooled, a further error of each coefficient, independent of all others."""

    @cached_property
    def solution(self) -> Solution:
        """The coefficients, covariance and null space as arrays."""
        width = len(self.coefs)
        if not width:
            return Solution(np.zeros(1), np.zeros((1, 0)), np.zeros((1, 0)))
        null_space = np.reshape(self.null_space, (-1, width)).T
        factor = np.reshape(self.cov_factor, (width, -1))
        own_sd = np.array(self.own_sd) if self.own_sd else None
        return Solution(np.array(self.coefs), factor, null_space, own_sd)

    @cached_property
    def places(self) -> list[range]:
        """Where each term's coefficients stand."""
        kinds = [kind for term in self.terms for kind in term.kinds]
        return locate_columns(self.terms, dict.fromkeys(kinds, np.zeros(1)))

    @cached_property
    def counted(self) -> dict[str, Count]:
        """The kinds that were fitted, each with its growth law and measured range."""
        return {term.kind: term for term in self.terms if isinstance(term, Count)}

    @cached_property
    def load(self) -> AssetLoad | None:
        """The pooled assets as one count, if there are any."""
        return next((term for term in self.terms if isinstance(term, AssetLoad)), None)

    def predict(self, counts: Counts) -> Band:
        """The time of each scene. Past the measured range, intervals take in other growth laws."""
        ms, low, high = self.contrast(counts).band()
        data = _arrays(counts)
        for term, place in zip(self.terms, self.places, strict=True):
            down, up = term.extrapolation_bounds(data, self.coefs[place.start : place.stop])
            low, high = low + down, high + up
        return Band(ms, low, high)

    def marginal(self, scene: Mapping[str, float], kinds: Sequence[str]) -> Effects:
        """The cost of one more of each of these kinds, in one scene."""
        rows = derivative_matrix(self.terms, _arrays(scene), kinds)
        rows[[kind not in self.counted for kind in kinds]] = np.nan
        return self._effects(rows)

    def slope_doubts(self, spans: Mapping[str, tuple[float, float]]) -> dict[str, float]:
        """For each kind, how far other growth laws would move its mean cost between two counts."""
        return {
            term.kind: term.slope_doubt(spans[term.kind], self.coefs[place.start : place.stop])
            for term, place in zip(self.terms, self.places, strict=True)
            if isinstance(term, Count) and term.alternatives and term.kind in spans
        }

    def contribution(self, counts: Counts, groups: Sequence[Collection[str]]) -> Effects:
        """The time that each group of kinds adds to a scene, or that one group adds to many.

        The kinds of a product share its time equally (its Shapley value), so the groups add up.
        """
        member = defaultdict[str, Flags](lambda: np.zeros(len(groups), bool))
        for at, group in enumerate(groups):
            for kind in group:
                member[kind][at] = True
        without = {k: np.where(member[k], 0.0, n) if k in member else n for k, n in counts.items()}
        shares = np.ones((len(groups), len(self.solution.coefs)))
        for term, place in zip(self.terms, self.places, strict=True):
            for at, group in enumerate(groups) if place and len(term.kinds) > 1 else ():
                shares[at, place] = np.mean([kind in group for kind in term.kinds])
        return self._effects(self._contrast_rows(counts, without) * shares)

    def interaction(self, product: Product) -> Effects:
        """What each pair costs. Where the product is no term, that is exactly 0."""
        rows = np.zeros((1, len(self.solution.coefs)))
        if product in self.terms:
            rows[0, self.places[self.terms.index(product)]] = 1
        return self._effects(rows)

    def contrast(self, counts: Counts, baseline: Counts | None = None) -> Effects:
        """The time of each scene, less that of its baseline if there is one."""
        return self._effects(self._contrast_rows(counts, baseline))

    def _contrast_rows(self, counts: Counts, baseline: Counts | None) -> Floats:
        data = _arrays(counts)
        rows = self._design(data) - (0 if baseline is None else self._design(_arrays(baseline)))
        for kind, count in self.constants.items():
            before = count if baseline is None else baseline[kind]
            if data[kind].size > 1 or np.size(before) > 1 or data[kind].item() != before:
                rows[np.broadcast_to(~np.isclose(data[kind], before), len(rows))] = np.nan
        return rows

    def _effects(self, rows: Floats) -> Effects:
        return Effects(rows, self.solution, self.critical_value, self.run_sd)

    def _design(self, data: dict[str, Floats]) -> Floats:
        scenes = max((n.size for n in data.values()), default=1)
        return (
            design_matrix(self.terms, data, scenes) if self.terms else np.full((scenes, 1), np.nan)
        )


def shorten(values: Floats) -> Any:
    """An array as lists, to the five digits that an error or a plot needs, for small files."""
    if values.ndim > 1:
        return [shorten(row) for row in values]
    return [float(f"{value:.5g}") for value in values.tolist()]


def _arrays(counts: Counts) -> dict[str, Floats]:
    return {kind: np.asarray(n, float) for kind, n in counts.items()}
