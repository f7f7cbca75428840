"""What every growth law provides."""

from collections.abc import Sequence
from math import inf
from typing import ClassVar, Self

import msgspec

from framecost.regression import Floats


class Law(msgspec.Struct, frozen=True, tag=str.lower, omit_defaults=True):
    """A family of curves for the time that n of a kind add: time = Σ coefficient × basis(n).

    A subclass defines `basis`, using only arithmetic, numpy ufuncs and `np.where`, so that the
    report's what-if can evaluate it too. Its name in `--shape` is the class's, in lower case.
    """

    penalty: ClassVar[float | None] = None
    """What it must gain in twice the log likelihood, against the other laws, to be chosen.
    None for a law that is fitted only on request."""
    min_levels: ClassVar[int] = 3
    """The fewest distinct counts from which it may be chosen."""
    labels: ClassVar[tuple[str, ...]] = ()
    """The names of the coefficients, as they are reported."""

    @classmethod
    def shapes(cls) -> dict[str, "Law"]:
        """The members of this class, by their names in `--shape`."""
        return {cls.__name__.lower(): cls()}

    @property
    def name(self) -> str:
        """The name in results."""
        return type(self).__name__.lower()

    @property
    def limit(self) -> float:
        """The count from which there is no steady frame."""
        return inf

    def basis(self, n: Floats) -> list[Floats]:
        """One array for each coefficient, at the counts `n`. NaN from `limit` on."""
        raise NotImplementedError(f"{type(self).__name__} defines no basis")

    def parameters(self, coefs: Sequence[float]) -> dict[str, float]:
        """The curve's own numbers, by name."""
        return dict(zip(self.labels, coefs, strict=False))

    def describe(self) -> str:
        """The end of the sentence "The time for this kind ..."."""
        return f"follows a {self.name} curve"

    def admits(self, coefs: Sequence[float]) -> bool:
        """Whether a curve with these coefficients may be chosen without being asked for."""
        return True


class NonlinearLaw(Law, frozen=True):
    """A law with one parameter, `theta`, that is no coefficient and is found by a search."""

    theta: float = 0.0
    linearized: bool = False
    """Whether the derivative by `theta` is in the basis, which carries theta's own uncertainty
    into the intervals (a Gauss-Newton step)."""

    def curve(self, n: Floats) -> list[Floats]:
        """The basis at this `theta`."""
        raise NotImplementedError(f"{type(self).__name__} defines no curve")

    def gradient(self, n: Floats) -> list[Floats]:
        """The curve's derivative by `theta`, up to a factor."""
        raise NotImplementedError(f"{type(self).__name__} defines no gradient")

    def can_linearize(self, n: Floats) -> bool:
        """Whether these counts can tell the gradient from the curve."""
        return True

    def at(self, position: float, levels: Floats) -> Self:
        """The member at a position from 0 to 1 in the search, for these rising counts."""
        raise NotImplementedError(f"{type(self).__name__} defines no search")

    def basis(self, n: Floats) -> list[Floats]:
        return self.curve(n) + (self.gradient(n) if self.linearized else [])
