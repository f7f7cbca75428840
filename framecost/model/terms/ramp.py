"""A dependence on a count that may start late, and may level off."""

import numpy as np

from framecost.model.terms.base import Data, KindTerm
from framecost.regression import Floats


class Ramp(KindTerm, frozen=True):
    """How far a count lies above `start`, up to `end` if there is one."""

    start: float
    end: float | None = None

    def columns(self, data: Data) -> list[Floats]:
        n = data[self.kind] if self.end is None else np.minimum(data[self.kind], self.end)
        return [np.maximum(n - self.start, 0)]
