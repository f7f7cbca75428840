"""The counts that were measured: their ranges, and how they moved together."""

from collections.abc import Container, Mapping

import msgspec
import numpy as np
from msgspec.structs import replace

from framecost.regression import Flags, Floats
from framecost.regression.least_squares import solve

# Mixes are told apart no more finely than this share of each count's spread.
_RESOLUTION = 0.02
_ROUNDING = 1e-6
"""Of a count's spread. One that follows another exactly comes this near to its whole number."""
STILL = 0.02
"""A count that moves by less than this share of itself stands still."""


class Kind(msgspec.Struct, frozen=True):
    """One kind's count over the captures."""

    min: float
    max: float
    typical: float
    """The mean."""
    spread: float
    """The standard deviation."""
    correlations: list[float]
    """With each kind that varied, in the order of their sorted names. Empty for a constant one and
    for a pooled asset that is tied to no other, which are not among those either."""
    aliases: list[str] = []
    """Columns that count the same entity."""
    censored_below: int = 0
    """The engine logs counts under this as 0."""

    @property
    def moves(self) -> bool:
        """Whether the count changed enough for two runs' costs to be compared."""
        return self.spread > STILL * abs(self.typical)


def describe_counts(
    counts: Mapping[str, Floats],
    frames: Floats,
    ranges: Mapping[str, tuple[float, float]],
    apart: Container[str] = (),
) -> dict[str, Kind]:
    """The kinds in `ranges`, over blocks of so many frames. Those `apart` get no correlations."""
    kinds, shares, scores = {}, frames / frames.sum(), {}
    for name, ends in ranges.items():
        n = counts[name]
        if np.ptp(n) <= 1e-12 * abs(n[0]):
            kinds[name] = Kind(float(n[0]), float(n[0]), float(n[0]), 0.0, [])
            continue
        typical = float(shares @ n)
        kinds[name] = Kind(*ends, typical, float(np.sqrt(shares @ (n - typical) ** 2)), [])
        if name not in apart:
            scores[name] = (n - typical) * np.sqrt(shares) / kinds[name].spread
    table = np.reshape([scores[name] for name in sorted(scores)], (-1, len(frames)))
    for name, row in zip(sorted(scores), (table @ table.T).clip(-1, 1).tolist(), strict=True):
        kinds[name] = replace(kinds[name], correlations=row)
    return kinds


def correlation_matrix(kinds: Mapping[str, Kind]) -> tuple[list[str], Floats]:
    """The kinds that varied, and their correlation matrix."""
    names = [name for name, kind in kinds.items() if kind.correlations]
    matrix = np.array([kinds[name].correlations for name in names])
    place = {name: at for at, name in enumerate(sorted(names))}
    return names, matrix.reshape(len(names), len(names))[:, [place[name] for name in names]]


def whiten_counts(kinds: Mapping[str, Kind], counts: Mapping[str, Floats]) -> Floats:
    """A column for each scene, whose norm is its Mahalanobis distance from the measured mixes."""
    names, matrix = correlation_matrix(kinds)
    if not names:
        return np.zeros((1, 1))
    scores = np.array([(counts[n] - kinds[n].typical) / kinds[n].spread for n in names])
    values, vectors = np.linalg.eigh(matrix)
    return (vectors.T @ scores) / np.sqrt(np.abs(values) + _RESOLUTION**2)[:, None]


def impute_counts(kinds: Mapping[str, Kind], given: Mapping[str, float]) -> dict[str, float]:
    """The counts that were not given, by their regression on the given ones."""
    names, matrix = correlation_matrix(kinds)
    lead = [i for i, name in enumerate(names) if name in given]
    scores = np.array(
        [(given[names[i]] - kinds[names[i]].typical) / kinds[names[i]].spread for i in lead]
    )
    weights = solve(matrix[np.ix_(lead, lead)] + 1e-9 * np.eye(len(lead)), scores).coefs
    moved = dict(zip(names, (matrix[:, lead] @ weights).tolist(), strict=True))
    # Beside counts that were measured, the others stayed within their own ranges too.
    measured = all(kinds[name].min <= count <= kinds[name].max for name, count in given.items())

    def follow(kind: Kind, score: float) -> float:
        count = kind.typical + kind.spread * score
        count = round(count) if abs(count - round(count)) < _ROUNDING * kind.spread else count
        ends = (kind.min, kind.max) if measured else (min(kind.min, 0), np.inf)
        return float(np.clip(count, *ends))

    return {n: follow(kind, moved.get(n, 0)) for n, kind in kinds.items() if n not in given}


def conditional_covariance(
    kinds: Mapping[str, Kind], given: Container[str]
) -> tuple[list[str], Floats]:
    """The other kinds that varied, and their covariance about their regression on the given."""
    names, matrix = correlation_matrix(kinds)
    lead = np.array([name in given for name in names], bool)
    across = matrix[np.ix_(~lead, lead)]
    explained = across @ np.linalg.pinv(matrix[np.ix_(lead, lead)], hermitian=True) @ across.T
    others = [name for name in names if name not in given]
    spreads = [kinds[name].spread for name in others]
    return others, (matrix[np.ix_(~lead, ~lead)] - explained) * np.outer(spreads, spreads)


def connected_components(near: Flags) -> list[list[int]]:
    """The groups that a symmetric table of links falls into."""
    group = np.arange(len(near))
    for at, row in enumerate(near):
        group[np.isin(group, group[row])] = group[at]
    return [np.flatnonzero(group == number).tolist() for number in dict.fromkeys(group.tolist())]
