"""The terms that only pooled assets have."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from framecost.model.terms.base import Data, KindTerm, Term
from framecost.model.terms.standard import Count
from framecost.regression import Floats


class AssetLoad(Term, frozen=True):
    """All pooled assets as one weighted count, for the doubt about loads that were not measured.

    Each has a term of its own, so this adds no time.
    """

    weights: dict[str, float]
    """Each asset's cost over that of the average asset."""
    count: Count
    """The measured range of the weighted count, and the curves that the data allows for it."""
    ms: float
    """The cost of the average asset."""

    @classmethod
    def propose(cls, counts: Data) -> list[Term]:
        return []

    @property
    def kinds(self) -> tuple[str, ...]:
        return tuple(self.weights)

    @property
    def key(self) -> type:
        return AssetLoad

    def total(self, data: Data) -> Any:
        """The weighted count."""
        return sum(weight * data[kind] for kind, weight in self.weights.items())

    def columns(self, data: Data) -> list[float]:
        return []

    def derivatives(self, data: Data, kind: str) -> list[float]:
        return []

    def extrapolation_bounds(self, data: Data, coefs: Sequence[float]) -> tuple[Any, Any]:
        return self.count.extrapolation_bounds({self.count.kind: self.total(data)}, [self.ms])


class Skew(KindTerm, frozen=True):
    """The long side of the interval of an asset that is far from those measured, or has changed.

    It adds no time.
    """

    ms: float
    """How much further than its normal error a copy's interval reaches up, or if negative, down."""

    def columns(self, data: Data) -> list[float]:
        return []

    def extrapolation_bounds(self, data: Data, coefs: Sequence[float]) -> tuple[Any, Any]:
        return min(self.ms, 0) * data[self.kind], max(self.ms, 0) * data[self.kind]


class FirstCopy(KindTerm, frozen=True):
    """What an asset takes for being in the scene at all, however many copies there are."""

    typical: tuple[float, float] = (0.0, 0.0)
    """Its mean count, and the share of the frames that had any."""
    least: int = 1
    """The least count that the log shows."""

    def columns(self, data: Data) -> list[Floats]:
        n, (mean, share) = data[self.kind], self.typical
        # A count that is not whole is a mean over frames, of which only some have the asset.
        usual = np.minimum(n * (share / mean if mean else 1), 1)
        return [np.where(np.floor(n) < n, usual, np.minimum(n / self.least, 1))]

    def derivatives(self, data: Data, kind: str) -> list[float]:
        return [0.0]
