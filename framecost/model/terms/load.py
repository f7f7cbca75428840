"""The doubt about how the time grows past the heaviest load of assets that was measured."""

from collections.abc import Sequence
from typing import Any

from framecost.model.terms.base import Data, Term
from framecost.model.terms.standard import Count


class AssetLoad(Term, frozen=True):
    """All pooled assets as one weighted count. Each has a term of its own, so this adds no time."""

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
