"""Chooses the mixes of counts that would most narrow some estimates: an A-optimal design.

What is still unknown is written as independent unit normals z. A mix measures `row @ z` with some
noise, and the estimates of interest are `targets @ z`. After mixes whose rows, over their noise,
are A, the estimates have the covariance targets (I + AᵀA)⁻¹ targetsᵀ.
"""

from collections.abc import Sequence

import msgspec
import numpy as np

from framecost.regression import Floats, Indices

_STARTS = 4
_PASSES = 4


class Candidates(msgspec.Struct, frozen=True):
    """Each kind adds its part to a mix's row and time, according to its level."""

    base_row: Floats
    rows: Floats
    """Kinds × levels × unknowns."""
    typical_ms: float
    extra_ms: Floats
    """Kinds × levels."""
    run_sd: float
    """The share by which all the new times may be off together."""
    products: Sequence[tuple[int, int, Floats]] = ()
    """Two kinds, and what each pair of their levels adds: levels × levels × unknowns."""

    def times_ms(self, levels: Indices) -> Floats:
        """The expected time of each mix, given as one level for each kind."""
        extra = self.extra_ms[np.arange(len(self.rows)), levels].sum(axis=-1)
        return np.maximum(self.typical_ms + extra, 0.1 * self.typical_ms)

    def whitened_rows(self, levels: Indices, noise: float) -> Floats:
        """Each mix's row over its noise, with the new run's own level as one more unknown."""
        rows = self.base_row + self.rows[np.arange(len(self.rows)), levels].sum(axis=-2)
        for first, second, joint in self.products:
            rows = rows + joint[levels[..., first], levels[..., second]]
        ms = self.times_ms(levels)
        # Noise may grow with the frame or be the same in any; this lies between the two.
        noise_ms = noise * np.sqrt((ms**2 + self.typical_ms**2) / 2)
        return np.column_stack([rows, self.run_sd * ms]) / noise_ms[:, None]


def posterior_errors(
    candidates: Candidates, noise: float, targets: Floats, mixes: Indices
) -> Floats:
    """The standard error of each target once these mixes are measured, each to this share."""
    return np.linalg.norm(
        targets @ _posterior_factor(candidates.whitened_rows(mixes, noise))[:-1], axis=1
    )


def choose_mixes(
    candidates: Candidates, noise: float, targets: Floats, count: int, seed: int
) -> Indices:
    """The mixes that leave the least sum of variances, by coordinate exchange."""
    random = np.random.default_rng(seed)
    kinds, levels = candidates.extra_ms.shape
    found = [
        _exchange_coordinates(
            candidates, noise, targets, random.integers(levels, size=(count, kinds))
        )
        for _ in range(max(1, min(_STARTS, 400 // (count * kinds))))
    ]
    return min(
        found, key=lambda mixes: (posterior_errors(candidates, noise, targets, mixes) ** 2).sum()
    )


def _exchange_coordinates(
    candidates: Candidates, noise: float, targets: Floats, mixes: Indices
) -> Indices:
    kinds, levels = candidates.extra_ms.shape
    for _ in range(_PASSES):
        before = mixes.copy()
        for at, mix in enumerate(mixes):
            factor = _posterior_factor(
                candidates.whitened_rows(np.delete(mixes, at, axis=0), noise)
            )
            left = targets @ factor[:-1]
            for kind in range(kinds):
                trials = np.tile(mix, (levels, 1))
                trials[:, kind] = np.arange(levels)
                whitened = candidates.whitened_rows(trials, noise) @ factor
                gains = ((whitened @ left.T) ** 2).sum(axis=1) / (1 + (whitened**2).sum(axis=1))
                mix[kind] = gains.argmax()
        if (mixes == before).all():
            break
    return mixes


def _posterior_factor(whitened_rows: Floats) -> Floats:
    """A factor of the unknowns' covariance after these measurements."""
    stacked = np.vstack([whitened_rows, np.eye(whitened_rows.shape[1])])
    _, singular, directions = np.linalg.svd(stacked, full_matrices=False)
    return directions.T / singular
