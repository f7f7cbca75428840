"""A dependence on a count that may start late, and may level off."""

import numpy as np

from framecost.model.terms.base import Data, Term
from framecost.regression import Floats


class Ramp(Term, frozen=True):
    """How far a count lies above `start`, up to `end` if there is one."""

    kind: str
    start: float
    end: float | None = None

    @classmethod
    def propose(cls, counts: Data) -> list[Term]:
        return []

    @property
    def kinds(self) -> tuple[str, ...]:
        return (self.kind,)

    def columns(self, data: Data) -> list[Floats]:
        n = data[self.kind] if self.end is None else np.minimum(data[self.kind], self.end)
        return [np.maximum(n - self.start, 0)]
