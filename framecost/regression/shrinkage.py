"""Empirical Bayes for positive values that were each measured with a known normal error.

    measured = value + error,    log(value / expected) ~ Σ weight_k · N(-σ_k² / 2, σ_k²)

This is adaptive shrinkage (Stephens, 2017) on a log scale. The scales σ_k are fixed, and their
weights are fitted to all the measurements by EM. The prior can so have a narrow core and heavy
tails: most values are drawn close to what was expected, and one that is clearly off is left there.
"""

import msgspec
import numpy as np
from numpy.typing import ArrayLike

from framecost.regression import Floats

_SCALES = np.geomspace(0.02, 2.5, 11)
_PRIOR_VALUES = 3.0
"""Before any data all scales are equally likely, with the weight of this many values."""
_EM_ROUNDS = 60
_PRIOR_NODES = 0.01 * np.sinh(np.linspace(-7.5, 6.7, 72))
"""Log ratios from -9 to 4, densest about 0."""
_ERROR_NODES = np.linspace(-7, 7, 29)
_TRIMMED = 0.05


class Shrinkage(msgspec.Struct, frozen=True):
    """Each value's posterior as probabilities on its own nodes (values × nodes), and the prior."""

    nodes: Floats
    mass: Floats
    weights: Floats
    """Of the prior's scales."""
    measured: Floats
    errors: Floats

    @property
    def values(self) -> Floats:
        """Trimmed posterior means, which a slight chance of being an outlier does not move."""
        kept = np.diff(self.mass.cumsum(axis=1).clip(_TRIMMED, 1 - _TRIMMED), prepend=_TRIMMED)
        return (kept * self.nodes).sum(axis=1) / kept.sum(axis=1)

    def mean_square(self, about: Floats) -> Floats:
        """The posterior mean of each value's squared distance from a point."""
        return (self.mass * (self.nodes - about[:, None]) ** 2).sum(axis=1)

    def quantile(self, share: float) -> Floats:
        """Each value's posterior quantile."""
        below = self.mass.cumsum(axis=1) - self.mass / 2
        return np.array([np.interp(share, *each) for each in zip(below, self.nodes, strict=True)])

    def chance_above(self, limits: Floats) -> Floats:
        """The posterior probability that each value exceeds its limit."""
        return (self.mass * (self.nodes > limits[:, None])).sum(axis=1)

    def prior_sd(self, share: float) -> float:
        """The σ of the normal law that holds this share of the log ratios in the same interval."""
        from scipy.special import erf, erfinv

        widths = np.geomspace(0.002, 10, 200)
        held = erf(widths[:, None] / _SCALES / 2**0.5) @ self.weights
        return float(np.interp(share, held, widths) / erfinv(share) / 2**0.5)


def shrink(measured: Floats, errors: Floats, expected: Floats, doubt: ArrayLike) -> Shrinkage:
    """Fit the prior, and give the posteriors. `doubt` is the error of each log(expected)."""
    near = (measured[:, None] + errors[:, None] * _ERROR_NODES) / expected[:, None]
    near = np.log(near.clip(np.exp(_PRIOR_NODES[0]), 1e6))
    logs = np.sort(np.hstack([np.tile(_PRIOR_NODES, (len(near), 1)), near]), axis=1)
    nodes = expected[:, None] * np.exp(logs)
    squares = ((nodes - measured[:, None]) / errors[:, None]) ** 2
    mass = np.exp((squares.min(axis=1, keepdims=True) - squares) / 2) * np.gradient(logs, axis=1)
    spreads = np.hypot(_SCALES[:, None], doubt)[:, :, None]
    densities = np.exp(-(((logs + _SCALES[:, None, None] ** 2 / 2) / spreads) ** 2) / 2) / spreads
    likelihoods = np.einsum("kij,ij->ik", densities, mass) + 1e-300
    weights = np.ones(len(_SCALES))
    for _ in range(_EM_ROUNDS):
        weights = weights * (likelihoods.T @ (1 / (likelihoods @ weights)))
        weights += _PRIOR_VALUES / len(_SCALES)
        weights /= weights.sum()
    mass = mass * np.tensordot(weights, densities, 1) + 1e-300
    return Shrinkage(nodes, mass / mass.sum(axis=1, keepdims=True), weights, measured, errors)
