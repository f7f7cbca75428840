"""The terms that framecost ships with."""

from collections.abc import Sequence
from functools import reduce
from typing import Any, Literal

import msgspec
import numpy as np

from framecost.model.laws import AnyLaw
from framecost.model.laws.standard import Linear
from framecost.model.terms.base import Data, Term
from framecost.names import OVERHEAD
from framecost.regression import Floats


class Intercept(Term, frozen=True):
    """The overhead."""

    @classmethod
    def propose(cls, counts: Data) -> list[Term]:
        return [cls()]

    @property
    def key(self) -> str:
        return OVERHEAD

    def columns(self, data: Data) -> list[float]:
        return [1.0]


class Alternative(msgspec.Struct, frozen=True):
    """A curve that fits the measured range about as well as the chosen one."""

    law: AnyLaw
    coefs: list[float]

    def rise(self, start: Floats, end: Floats) -> Floats:
        """The time that it adds between two counts."""
        each = zip(self.coefs, self.law.basis(start), self.law.basis(end), strict=True)
        return reduce(np.add, (coef * (high - low) for coef, low, high in each))


class Count(Term, frozen=True):
    """One kind's count under a growth law."""

    kind: str
    law: AnyLaw = Linear()
    measured: tuple[float, float] = (0.0, 0.0)
    """The least and the largest count that were fitted."""
    alternatives: list[Alternative] = msgspec.field(default_factory=list)
    gap: tuple[float, float] | None = None
    """The two neighbouring rows of a table between which the curve has a knee."""

    @classmethod
    def propose(cls, counts: Data) -> list[Term]:
        return [cls(kind) for kind in counts]

    @property
    def kinds(self) -> tuple[str, ...]:
        return (self.kind,)

    @property
    def key(self) -> str:
        return self.kind

    @property
    def is_linear(self) -> bool:
        """Whether each one more costs the same."""
        return isinstance(self.law, Linear)

    def columns(self, data: Data) -> list[Floats]:
        return self.law.basis(data[self.kind])

    def derivatives(self, data: Data, kind: str) -> Sequence[Floats | float]:
        return [1.0] if self.is_linear else super().derivatives(data, kind)

    def extrapolation_bounds(self, data: Data, coefs: Sequence[float]) -> tuple[Any, Any]:
        """The least and the most by which the alternatives rise more, past the measured range.

        Within a `gap` the line across it is one more, since nothing shows where the knee is.
        """
        if not (self.alternatives or self.gap):
            return 0.0, 0.0
        n = data[self.kind]
        edge = np.minimum(np.maximum(n, self.measured[0]), self.measured[1])
        own = Alternative(self.law, list(coefs)).rise(edge, n)
        gaps: list[Any] = [other.rise(edge, n) - own for other in self.alternatives]
        gaps = [np.where(np.isnan(gap), np.inf, gap) for gap in gaps]  # Past a blow-up's limit.
        if self.gap:
            (start, end), curve = map(np.asarray, self.gap), Alternative(self.law, list(coefs))
            within = np.minimum(np.maximum(n, start), end)
            chord = (within - start) * float(curve.rise(start, end) / (end - start))
            gaps.append(chord - curve.rise(start, within))
        return np.minimum(reduce(np.minimum, gaps), 0), np.maximum(reduce(np.maximum, gaps), 0)

    def slope_doubt(self, span: tuple[float, float], coefs: Sequence[float]) -> float:
        """The most by which an alternative's mean slope between two counts differs from its own."""
        low, high = map(np.asarray, span)
        own = Alternative(self.law, list(coefs)).rise(low, high)
        gaps = [abs(float(other.rise(low, high) - own)) for other in self.alternatives]
        return max(filter(np.isfinite, gaps), default=0.0) / (span[1] - span[0])


class Nuisance(Term, frozen=True):
    """Time that is fitted so that no kind is billed for it. It is no part of a steady scene.

    Its one column is measured rather than computed from the counts:

    create, free: how many of the kind `name` appear, or vanish, in a frame
    segment:      1 in the part of a capture, such as a menu, that has an overhead of its own
    place:        the count `name` in the map `place`, where that kind has another cost
    speed:        in a segment, the entities' time less its mean, as when a machine throttles
    censored:     1 where the count `name` is logged as 0 but may be a few
    camera:       the part of the load `name`, such as draw calls, that the counts do not explain
    lag:          how far a decaying average of `span` blocks trails the work of the kind `name`
    linger:       the same for only the falls of that work, as when the dead stay for a while
    """

    role: Literal[
        "create", "free", "segment", "place", "speed", "censored", "camera", "lag", "linger"
    ]
    name: str
    span: int = 0
    place: str = ""

    def columns(self, data: Data) -> list[Floats]:
        return [data[self]]
