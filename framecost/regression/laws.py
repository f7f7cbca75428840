"""Growth laws: how a kind's time depends on its count, as terms that enter a fit linearly."""

from dataclasses import dataclass

import numpy as np

from framecost.regression import Floats

MAX_DEGREE = 12
NAMED = ("linear", "quadratic", "cubic", "square", "nlogn", "knee", "blowup", "exp")
_POWERS = {"linear": [1], "quadratic": [1, 2], "cubic": [1, 2, 3], "square": [2]} | {
    f"poly{degree}": list(range(1, degree + 1)) for degree in range(1, MAX_DEGREE + 1)
}
KNOWN = frozenset(NAMED) | set(_POWERS)
BENT = ("knee", "blowup", "exp")


@dataclass(frozen=True, slots=True)
class Law:
    """A family of curves, and for those in `BENT` the one number that is not a coefficient.

    knee:   a·n + b·max(n - bend, 0)
    blowup: a·n / (1 - n/bend), a fixed timestep that falls behind for good at `bend`
    exp:    k·e^(bend·n)
    """

    name: str = "linear"
    bend: float = 0.0
    loose: bool = False
    """Adds the derivative by `bend` as a term, which carries the bend's own uncertainty."""

    def __post_init__(self) -> None:
        if self.name not in KNOWN:
            raise ValueError(f"unknown law {self.name!r}")

    @property
    def width(self) -> int:
        """The number of terms."""
        return int(self.terms(np.zeros(1)).shape[1])

    def terms(self, counts: Floats) -> Floats:
        """One row a count, one column a term. NaN where a blow-up has no steady frame."""
        n = counts[:, None]
        if self.name in _POWERS:
            return n if self.name == "linear" else n ** np.array(_POWERS[self.name], float)
        if self.name == "nlogn":
            return n * np.log2(np.maximum(n, 1))
        if self.name == "knee":
            return np.hstack([n, np.maximum(n - self.bend, 0)])
        if self.name == "blowup":
            first = n / np.where(n < self.bend, 1 - n / self.bend, np.nan)
            return np.hstack([first, first**2]) if self.loose else first
        first = np.exp(np.where(self.bend * n < 300, self.bend * n, np.nan))
        return np.hstack([first, n * first]) if self.loose else first

    def slopes(self, count: float) -> Floats:
        """Each term's derivative at this count."""
        if self.name in _POWERS:
            powers = np.array(_POWERS[self.name], float)
            return powers * count ** (powers - 1)
        step = 1e-6 * max(abs(count), 1e-3)
        below, above = self.terms(np.array([count - step, count + step]))
        return np.asarray((above - below) / (2 * step))

    def bend_at(self, position: float, low: float, high: float) -> "Law":
        """This family, with a position from 0 to 1 mapped to the bends that suit the range."""
        if self.name == "knee":
            return Law(self.name, float(low + (high - low) * (0.08 + 0.84 * position)))
        if self.name == "blowup":
            return Law(self.name, float(high * (1 + 0.01 * 400**position)))
        return Law(self.name, float(np.sinh(7 * position - 3.5) / (high - low)) + 1e-12)
