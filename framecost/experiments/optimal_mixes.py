"""Chooses the mixes of counts that would most narrow some estimates: an A-optimal design.

What is still unknown is written as independent unit normals z. A mix measures `row @ z` with some
noise, and the estimates of interest are `targets @ z`. After mixes whose rows, over their noise,
are A, the estimates have the covariance targets (I + AᵀA)⁻¹ targetsᵀ.
"""

from dataclasses import dataclass

import numpy as np

from framecost.regression import Floats, Indices

_STARTS = 4
_PASSES = 4


@dataclass(frozen=True, slots=True)
class Choices:
    """Each kind adds its part to a mix's row and time, according to its level."""

    base_row: Floats
    rows: Floats
    """Kinds × levels × unknowns."""
    typical_ms: float
    extra_ms: Floats
    """Kinds × levels."""
    run_spread: float
    """The share by which all the new times may be off together."""

    def times_ms(self, levels: Indices) -> Floats:
        """The expected time of each mix, given as one level for each kind."""
        extra = self.extra_ms[np.arange(len(self.rows)), levels].sum(axis=-1)
        return np.maximum(self.typical_ms + extra, 0.1 * self.typical_ms)

    def evidence(self, levels: Indices, noise: float) -> Floats:
        """Each mix's row over its noise, with the new run's own level as one more unknown."""
        rows = self.base_row + self.rows[np.arange(len(self.rows)), levels].sum(axis=-2)
        ms = self.times_ms(levels)
        # Noise may grow with the frame or be the same in any; this lies between the two.
        noise_ms = noise * np.sqrt((ms**2 + self.typical_ms**2) / 2)
        return np.column_stack([rows, self.run_spread * ms]) / noise_ms[:, None]


def errors_after(choices: Choices, noise: float, targets: Floats, mixes: Indices) -> Floats:
    """The standard error of each target once these mixes are measured, each to this share."""
    return np.linalg.norm(targets @ _root(choices.evidence(mixes, noise))[:-1], axis=1)


def best_mixes(choices: Choices, noise: float, targets: Floats, count: int, seed: int) -> Indices:
    """The mixes that leave the least sum of variances, by coordinate exchange."""
    random = np.random.default_rng(seed)
    kinds, levels = choices.extra_ms.shape
    found = [
        _exchanged(choices, noise, targets, random.integers(levels, size=(count, kinds)))
        for _ in range(max(1, min(_STARTS, 400 // (count * kinds))))
    ]
    return min(found, key=lambda mixes: (errors_after(choices, noise, targets, mixes) ** 2).sum())


def _exchanged(choices: Choices, noise: float, targets: Floats, mixes: Indices) -> Indices:
    kinds, levels = choices.extra_ms.shape
    for _ in range(_PASSES):
        before = mixes.copy()
        for at, mix in enumerate(mixes):
            root = _root(choices.evidence(np.delete(mixes, at, axis=0), noise))
            left = targets @ root[:-1]
            for kind in range(kinds):
                trials = np.tile(mix, (levels, 1))
                trials[:, kind] = np.arange(levels)
                news = choices.evidence(trials, noise) @ root
                gains = ((news @ left.T) ** 2).sum(axis=1) / (1 + (news**2).sum(axis=1))
                mix[kind] = gains.argmax()
        if (mixes == before).all():
            break
    return mixes


def _root(evidence: Floats) -> Floats:
    """A square root of the unknowns' covariance after this evidence."""
    stacked = np.vstack([evidence, np.eye(evidence.shape[1])])
    _, singular, directions = np.linalg.svd(stacked, full_matrices=False)
    return directions.T / singular
