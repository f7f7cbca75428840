"""Which costs moved, given that a slower machine would have moved them all.

The differences d between two builds have a covariance V that holds the runs' levels. That cost k
alone moved is tested by generalised least squares, z = (V⁻¹d)ₖ / √(V⁻¹)ₖₖ, so the other costs
serve as its control. The clearest is set free, and the rest are tested again.
"""

from statistics import NormalDist

import msgspec
import numpy as np

from framecost.regression import Floats

_AS_GOOD = 3.0
"""Two explanations whose z² differ by less than this fit about equally well."""


def critical_z(alpha: float) -> float:
    """The z that a standard normal exceeds with this probability."""
    return -NormalDist().inv_cdf(alpha)


class Shifts(msgspec.Struct, frozen=True):
    """The costs that moved on their own, by their place in the vectors."""

    ms: dict[int, float]
    """How far, against the rest."""
    alternatives: dict[int, list[int]]
    """Others that would explain each about as well."""
    common_z: float
    """The evidence that all the rest rose together."""
    single_z: Floats
    """The evidence that each of the rest rose alone."""


def select_shifts(change: Floats, covariance: Floats, usual: Floats, least_z: float) -> Shifts:
    """Forward selection of the costs that moved. `usual` is the direction of a slower machine."""
    whole = precision = np.asarray(np.linalg.inv(covariance), float)
    moved: list[int] = []
    alternatives = {}
    while True:
        z = precision @ change / np.sqrt(np.maximum(precision.diagonal(), 1e-300))
        z[moved] = 0
        # The machine's own allowance is in the covariance; this is a rise beyond it.
        along = precision @ usual
        common: float = float(along @ change / np.sqrt(max(float(along @ usual), 1e-300)))
        best = int(np.abs(z).argmax())
        # The last one has no others to move against.
        if abs(float(z[best])) < max(least_z, abs(common)) or len(moved) == len(change) - 1:
            break
        near = (z * z[best] > 0) & (z**2 > z[best] ** 2 - _AS_GOOD)
        moved.append(best)
        precision = precision - np.outer(precision[best], precision[best]) / precision[best, best]
        after = precision @ change / np.sqrt(np.maximum(precision.diagonal(), 1e-300))
        alternatives[best] = [
            at for at in np.flatnonzero(near).tolist() if at != best and abs(after[at]) < 2
        ]
    sizes = np.linalg.solve(whole[np.ix_(moved, moved)], (whole @ change)[moved])
    return Shifts(dict(zip(moved, sizes.tolist(), strict=True)), alternatives, common, z)
