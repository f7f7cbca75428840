"""The counts that were measured: their ranges, and how they moved together."""

from collections.abc import Mapping

import msgspec
import numpy as np

from framecost.regression import Flags, Floats
from framecost.regression.least_squares import solve

# Mixes are told apart no more finely than this share of each count's spread.
_RESOLUTION = 0.02


class Kind(msgspec.Struct, frozen=True):
    """One kind's count over the captures."""

    min: float
    max: float
    typical: float
    """The mean."""
    spread: float
    """The standard deviation."""
    correlations: list[float]
    """With each kind that varied, in the order of their sorted names; empty for a constant one."""
    aliases: list[str] = []
    """Columns that count the same entity."""


def correlations(kinds: Mapping[str, Kind]) -> tuple[list[str], Floats]:
    """The kinds that varied, and their correlation matrix."""
    names = [name for name, kind in kinds.items() if kind.correlations]
    matrix = np.array([kinds[name].correlations for name in names])
    place = {name: at for at, name in enumerate(sorted(names))}
    return names, matrix.reshape(len(names), len(names))[:, [place[name] for name in names]]


def distance(kinds: Mapping[str, Kind], counts: Mapping[str, Floats]) -> Floats:
    """How unlike the measured mixes each scene is (its Mahalanobis distance)."""
    names, matrix = correlations(kinds)
    if not names:
        return np.zeros(1)
    scores = np.array([(counts[n] - kinds[n].typical) / kinds[n].spread for n in names])
    values, vectors = np.linalg.eigh(matrix)
    along = (vectors.T @ scores) / np.sqrt(np.abs(values) + _RESOLUTION**2)[:, None]
    return np.asarray(np.linalg.norm(along, axis=0))


def following(kinds: Mapping[str, Kind], given: Mapping[str, float]) -> dict[str, float]:
    """The counts that were not given, as they went with the given ones in the captures."""
    names, matrix = correlations(kinds)
    lead = [i for i, name in enumerate(names) if name in given]
    scores = np.array(
        [(given[names[i]] - kinds[names[i]].typical) / kinds[names[i]].spread for i in lead]
    )
    pull = solve(matrix[np.ix_(lead, lead)] + 1e-9 * np.eye(len(lead)), scores).coefficients
    moved = dict(zip(names, (matrix[:, lead] @ pull).tolist(), strict=True))
    # Beside counts that were measured, the others stayed within their own ranges too.
    measured = all(kinds[name].min <= count <= kinds[name].max for name, count in given.items())
    return {
        name: float(
            np.clip(
                kind.typical + kind.spread * moved.get(name, 0),
                *((kind.min, kind.max) if measured else (min(kind.min, 0), np.inf)),
            )
        )
        for name, kind in kinds.items()
        if name not in given
    }


def connected(near: Flags) -> list[list[int]]:
    """The groups that a symmetric table of links falls into."""
    group = np.arange(len(near))
    for at, row in enumerate(near):
        group[np.isin(group, group[row])] = group[at]
    return [np.flatnonzero(group == number).tolist() for number in dict.fromkeys(group.tolist())]
