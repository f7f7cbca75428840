"""The growth laws that framecost ships with."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from framecost.model.laws.base import Law, NonlinearLaw
from framecost.regression import Floats
from framecost.units import amount

MAX_DEGREE = 12


class Linear(Law, frozen=True):
    """a·n"""

    def basis(self, n: Floats) -> list[Floats]:
        return [n]


class NLogN(Law, frozen=True):
    """a·n·log₂n, as in sorting or a spatial tree."""

    penalty = 0.0
    labels = ("n log2 n",)

    def basis(self, n: Floats) -> list[Floats]:
        return [n * np.log2(np.maximum(n, 1))]

    def describe(self) -> str:
        return "grows as n log n"


class Quadratic(Law, frozen=True):
    """a·n + b·n², as when every pair is tested."""

    penalty = 3.0
    min_levels = 4
    labels: ClassVar[tuple[str, ...]] = ("n", "n^2")

    def basis(self, n: Floats) -> list[Floats]:
        return [n, n**2]

    def describe(self) -> str:
        return "grows with the square of the count"

    def admits(self, coefs: Sequence[float]) -> bool:
        return coefs[-1] > 0  # Otherwise the time would fall past the measured range.


class Square(Quadratic, frozen=True):
    """b·n² alone. Results call it quadratic."""

    penalty = 0.0
    min_levels = 3
    labels = ("n^2",)

    @property
    def name(self) -> str:
        return "quadratic"

    def basis(self, n: Floats) -> list[Floats]:
        return [n**2]


class Polynomial(Law, frozen=True):
    """a·n + b·n² + ..., up to a degree."""

    degree: int
    labels = ("n", *(f"n^{power}" for power in range(2, MAX_DEGREE + 1)))

    @classmethod
    def shapes(cls) -> dict[str, Law]:
        higher = {f"poly{degree}": cls(degree) for degree in range(3, MAX_DEGREE + 1)}
        return {"cubic": cls(3), **higher, "poly1": Linear(), "poly2": Quadratic()}

    @property
    def name(self) -> str:
        return "cubic" if self.degree == 3 else f"poly{self.degree}"

    def basis(self, n: Floats) -> list[Floats]:
        return [n**power for power in range(1, self.degree + 1)]


class Knee(NonlinearLaw, frozen=True):
    """a·n + b·max(n - theta, 0): a segmented line, as when a cache or a pool runs out."""

    penalty = 7.0
    min_levels = 5

    def curve(self, n: Floats) -> list[Floats]:
        return [n, np.maximum(n - self.theta, 0)]

    def gradient(self, n: Floats) -> list[Floats]:
        # A step, drawn out over a twentieth of the count so that the cost stays finite on it.
        return [np.minimum(self.curve(n)[1] / (0.05 * abs(self.theta) or 1), 1)]

    def can_linearize(self, n: Floats) -> bool:
        # The gradient frees the two lines of each other, so each needs rows to spare.
        sides = n[n < self.theta], n[n > self.theta]
        return all(len(side) >= 6 and np.ptp(side) > 0 for side in sides)

    def at(self, position: float, levels: Floats) -> "Knee":
        # The search is spread half over the range and half over the levels, less 8% at each end.
        along = (levels - levels[0]) / (np.ptp(levels) or 1) + np.linspace(0, 1, len(levels))
        return Knee(float(np.interp(0.08 + 0.84 * position, along / 2, levels)))

    def parameters(self, coefs: Sequence[float]) -> dict[str, float]:
        return {"below": coefs[0], "above": coefs[0] + coefs[1], "knee": self.theta}

    def describe(self) -> str:
        return f"has a knee at {amount(self.theta)}"


class Blowup(NonlinearLaw, frozen=True):
    """a·n / (1 - n/theta): a fixed timestep that falls behind for good at `theta`."""

    penalty = 4.0
    min_levels = 5  # With one count to spare, any steep curve can pass for it by chance.

    @property
    def limit(self) -> float:
        return self.theta

    def curve(self, n: Floats) -> list[Floats]:
        return [n / np.where(n < self.theta, 1 - n / self.theta, np.nan)]

    def gradient(self, n: Floats) -> list[Floats]:
        return [self.curve(n)[0] ** 2]

    def at(self, position: float, levels: Floats) -> "Blowup":
        # From 1% past the largest count to five times that count.
        return Blowup(float(levels[-1] * (1 + 0.01 * 400**position)))

    def parameters(self, coefs: Sequence[float]) -> dict[str, float]:
        return {"n": coefs[0], "limit": self.theta}

    def describe(self) -> str:
        return "blows up, as a fixed timestep does when it falls behind"


class Power(NonlinearLaw, frozen=True):
    """a·n + b·n^theta: steeper than the square, as when pairs get dearer once a cache overflows."""

    penalty = 9.0
    min_levels = 5

    def curve(self, n: Floats) -> list[Floats]:
        return [n, np.maximum(n, 0) ** self.theta]

    def gradient(self, n: Floats) -> list[Floats]:
        return [self.curve(n)[1] * np.log(np.maximum(n, 1e-9))]

    def can_linearize(self, n: Floats) -> bool:
        return len(np.unique(n)) >= self.min_levels

    def at(self, position: float, levels: Floats) -> "Power":
        return Power(float(2.2 + 1.3 * position))

    def parameters(self, coefs: Sequence[float]) -> dict[str, float]:
        return {"n": coefs[0], "n^power": coefs[1], "power": self.theta}

    def describe(self) -> str:
        return f"grows as the count to the power {self.theta:.1f}"

    def admits(self, coefs: Sequence[float]) -> bool:
        return coefs[1] > 0


class Saturating(NonlinearLaw, frozen=True):
    """a·theta·(1 - e^(-n/theta)): a cost that levels off, as under culling or a LOD budget."""

    penalty = 4.0
    min_levels = 5

    def curve(self, n: Floats) -> list[Floats]:
        return [-self.theta * np.expm1(-n / self.theta)]

    def gradient(self, n: Floats) -> list[Floats]:
        return [n * np.exp(-n / self.theta)]

    def at(self, position: float, levels: Floats) -> "Saturating":
        # From a twentieth of the largest count to three times that count.
        return Saturating(float(levels[-1] * 0.05 * 60**position))

    def parameters(self, coefs: Sequence[float]) -> dict[str, float]:
        return {"n": coefs[0], "scale": self.theta, "most": coefs[0] * self.theta}

    def describe(self) -> str:
        return "levels off, as under culling or a pool"


class Step(Law, frozen=True):
    """a·n, and b more past theta: a cliff, as when a batch or video memory overflows.

    It rises over `width`, the gap between the nearest counts that were measured.
    """

    theta: float = 0.0
    width: float = 1.0

    def basis(self, n: Floats) -> list[Floats]:
        return [n, np.minimum(np.maximum(n - self.theta, 0) / self.width, 1)]

    def parameters(self, coefs: Sequence[float]) -> dict[str, float]:
        return {"n": coefs[0], "step": coefs[1], "past": self.theta}

    def describe(self) -> str:
        return f"jumps between {amount(self.theta)} and {amount(self.theta + self.width)}"


class Exp(NonlinearLaw, frozen=True):
    """k·e^(theta·n). It is k at n = 0, so with a single kind it takes the overhead's place."""

    def curve(self, n: Floats) -> list[Floats]:
        return [np.exp(np.where(self.theta * n < 300, self.theta * n, np.nan))]  # No overflow.

    def gradient(self, n: Floats) -> list[Floats]:
        return [n * self.curve(n)[0]]

    def at(self, position: float, levels: Floats) -> "Exp":
        # Up to e^±16 over the range, but far from overflow, and never exactly flat.
        low, high = levels[0], levels[-1]
        most = 100 / max(abs(low), abs(high))
        return Exp(float(np.clip(np.sinh(7 * position - 3.5) / (high - low), -most, most)) + 1e-12)

    def parameters(self, coefs: Sequence[float]) -> dict[str, float]:
        return {"k": coefs[0], "r": self.theta}

    def describe(self) -> str:
        return "grows exponentially"
