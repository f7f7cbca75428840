"""Linear least squares by QR and SVD on scaled columns, with equality constraints."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from framecost.regression import Flags, Floats

# Below this share of the largest singular value a direction is rounding error. A degree-10
# polynomial on NIST's Filip data, which is solvable, stands at 2e-10.
_RANK_TOLERANCE = 1e-12


@dataclass(frozen=True, slots=True)
class Constraints:
    """The coefficients that are allowed: `fixed + free @ anything`."""

    fixed: Floats
    free: Floats

    @classmethod
    def of(
        cls, columns: int, pinned: Mapping[int, float], equal: Sequence[Sequence[int]] = ()
    ) -> "Constraints":
        """Hold some coefficients at a value, and each group of `equal` at a common one."""
        leader = np.arange(columns)
        for group in equal:
            leader[np.isin(leader, leader[list(group)])] = leader[group[0]]
        fixed = np.zeros(columns)
        for column, value in pinned.items():
            fixed[leader == leader[column]] = value
        loose = sorted(set(leader.tolist()) - {leader[column] for column in pinned})
        return cls(fixed, (leader[:, None] == np.array(loose, dtype=int)).astype(float))


@dataclass(frozen=True, slots=True)
class Solution:
    """Coefficients, with what the data can and cannot tell of them."""

    coefficients: Floats
    root: Floats
    """The covariance is `root @ root.T`; from `solve`, for errors of unit variance."""
    blind: Floats
    """Each column is a change of the coefficients that changes no fitted value."""

    @property
    def rank(self) -> int:
        """How many numbers the data decided."""
        return int(self.root.shape[1])

    @property
    def undecided(self) -> Flags:
        """Which coefficients the data leaves open."""
        return np.asarray(self.blind.any(axis=1))


def solve(design: Floats, target: Floats, constraints: Constraints | None = None) -> Solution:
    """Minimise |target - design @ b|. Scale each row by the root of its weight beforehand."""
    if constraints is not None:
        inner = solve(design @ constraints.free, target - design @ constraints.fixed)
        free = constraints.free
        coefficients = constraints.fixed + free @ inner.coefficients
        return Solution(coefficients, free @ inner.root, free @ inner.blind)
    columns = design.shape[1]
    # Powers of two, so that scaling adds no rounding error of its own.
    scale = np.exp2(np.frexp(np.sqrt(np.einsum("ij,ij->j", design, design)))[1])
    stacked = np.zeros((max(len(target), columns + 1), columns + 1), order="F")
    np.divide(design, scale, out=stacked[: len(target), :-1])
    stacked[: len(target), -1] = target
    triangle = narrowed(stacked.T).T[:-1]
    left, singular, right = np.linalg.svd(triangle[:, :-1])
    seen = singular > _RANK_TOLERANCE * singular.max(initial=0)
    root = right[seen].T / singular[seen]
    if seen.all():
        scaled = np.linalg.solve(triangle[:, :-1], triangle[:, -1])
    else:
        scaled = root @ (left[:, seen].T @ triangle[:, -1])
    blind = np.where(np.abs(right[~seen].T) > 1e-8, right[~seen].T, 0)
    return Solution(scaled / scale, root / scale[:, None], blind / scale[:, None])


def minimum_norm(solution: Solution) -> Solution:
    """Of all the coefficients that fit equally well, the shortest."""
    directions = np.linalg.qr(solution.blind)[0]
    keep = np.eye(len(directions)) - directions @ directions.T
    return replace(
        solution,
        coefficients=keep @ solution.coefficients,
        root=keep @ solution.root,
        blind=solution.blind[:, :0],
    )


def narrowed(root: Floats) -> Floats:
    """A root of the same covariance, with no more columns than rows."""
    return np.asarray(np.linalg.qr(root.T, mode="r")).T


def hidden(rows: Floats, blind: Floats, tolerance: float = 1e-6) -> Flags:
    """Whether each `row @ coefficients` depends on a direction that the data did not see."""
    return np.asarray((np.abs(rows @ blind) > tolerance * (np.abs(rows) @ np.abs(blind))).any(-1))


def held_at_zero(
    design: Floats, target: Floats, constraints: Constraints, bounded: Sequence[int]
) -> list[int]:
    """The columns, of those that may not be negative, that end on their bound."""
    from scipy.optimize import lsq_linear

    reduced = design @ constraints.free
    if not reduced.shape[1]:
        return []
    lower = np.where(constraints.free[list(bounded)].any(axis=0), 0, -np.inf)
    scale = np.maximum(np.linalg.norm(reduced, axis=0), np.finfo(float).tiny)
    found = lsq_linear(  # type: ignore[operator]  # the stubs take it for a module
        reduced / scale, target - design @ constraints.fixed, (lower, np.inf), method="bvls"
    )
    return np.flatnonzero(constraints.free[:, found.active_mask < 0].any(axis=1)).tolist()


def t95(degrees: float) -> float:
    """Standard errors to each side of a 95% interval, by Student's t."""
    from scipy.special import stdtrit

    return float(stdtrit(degrees, 0.975))
