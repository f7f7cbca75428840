"""Which costs moved, given that a slower machine would have moved them all.

The differences d between two builds have a covariance V that holds the runs' levels. That cost k
alone moved is tested by generalised least squares, z = (V⁻¹d)ₖ / √(V⁻¹)ₖₖ, so the other costs
serve as its yardstick. The clearest is set free, and the rest are tested again.
"""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from framecost.regression import Floats

_AS_GOOD = 3.0
"""Two explanations whose z² differ by less than this fit about equally well."""


def bar(chance: float) -> float:
    """The z that chance exceeds this often."""
    return -NormalDist().inv_cdf(chance)


@dataclass(frozen=True, slots=True)
class Shifts:
    """The costs that moved on their own, by their place in the vectors."""

    ms: dict[int, float]
    """How far, against the rest."""
    rivals: dict[int, list[int]]
    """Others that would explain each about as well."""
    common_z: float
    """The evidence that all the rest rose together."""
    single_z: Floats
    """The evidence that each of the rest rose alone."""


def shifts_of(change: Floats, covariance: Floats, usual: Floats, least_z: float) -> Shifts:
    """Set costs free, one at a time, while that explains the change clearly better."""
    whole = weight = np.asarray(np.linalg.inv(covariance), float)
    moved: list[int] = []
    rivals = {}
    while True:
        z = weight @ change / np.sqrt(np.maximum(weight.diagonal(), 1e-300))
        z[moved] = 0
        # The machine's own allowance is in the covariance; this is a rise beyond it.
        along = weight @ usual
        common: float = float(along @ change / np.sqrt(max(float(along @ usual), 1e-300)))
        best = int(np.abs(z).argmax())
        if abs(float(z[best])) < max(least_z, abs(common)) or len(change) == 1:
            break
        near = (z * z[best] > 0) & (z**2 > z[best] ** 2 - _AS_GOOD)
        moved.append(best)
        weight = weight - np.outer(weight[best], weight[best]) / weight[best, best]
        after = weight @ change / np.sqrt(np.maximum(weight.diagonal(), 1e-300))
        rivals[best] = [
            at for at in np.flatnonzero(near).tolist() if at != best and abs(after[at]) < 2
        ]
    errors = np.linalg.inv(whole[np.ix_(moved, moved)])
    sizes = errors @ (whole @ change)[moved]
    # One that was chosen early may have stood in for two that were found after it.
    clear = np.abs(sizes) > 0.8 * least_z * np.sqrt(errors.diagonal())
    kept = {at: float(size) for at, size, sure in zip(moved, sizes, clear, strict=True) if sure}
    return Shifts(kept, rivals, common, z)
