"""Linear least squares by QR and SVD on scaled columns, with equality constraints."""

from collections.abc import Callable, Mapping, Sequence

import msgspec
import numpy as np
from msgspec.structs import replace

from framecost.regression import Z95, Flags, Floats, Indices

# Below this share of the largest singular value a direction is rounding error. A degree-10
# polynomial on NIST's Filip data, which is solvable, stands at 2e-10.
_RANK_TOLERANCE = 1e-12
_SOUND = 1e-4
"""About the inverse of the largest condition number at which the quicker ways lose no result."""
_TALL_ROWS = 1000


class Constraints(msgspec.Struct, frozen=True):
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

    @property
    def allow_all(self) -> bool:
        """Whether no coefficient is pinned, or tied to another."""
        return self.free.shape[0] == self.free.shape[1]

    def free_columns(self, design: Floats) -> Floats:
        """`design @ free`."""
        return design if self.allow_all else design @ self.free


class Solution(msgspec.Struct, frozen=True):
    """Coefficients, with what the data can and cannot tell of them."""

    coefs: Floats
    cov_factor: Floats
    """F such that the covariance is F·Fᵀ; from `solve`, for errors of unit variance."""
    null_space: Floats
    """Each column is a change of the coefficients that changes no fitted value."""
    own_sd: Floats | None = None
    """A further error of each coefficient, independent of all others."""

    @property
    def rank(self) -> int:
        """How many numbers the data decided."""
        return int(self.cov_factor.shape[1])

    @property
    def undecided(self) -> Flags:
        """Which coefficients the data leaves open."""
        return np.asarray(self.null_space.any(axis=1))


class Regression(msgspec.Struct, frozen=True, dict=True):
    """What an estimator returns: a solution, and the noise under which it was found."""

    solution: Solution
    method: str
    """`ols` or `relative` for independent rows; `series` or `vsync` for blocks of frames."""
    whiten: Callable[[Floats], Floats]
    """Turns columns into independent rows whose errors have the variance `inflation`."""
    df_resid: float
    inflation: float = 1.0
    run_sd: float = 0.0
    """The relative standard deviation of the level of a whole run."""
    row_spans: Indices | None = None
    """2 × whitened rows: the first and the last row that each stands for. None if just its own."""
    interference: float = 0.0
    """The share by which disturbed spells put the mean time above the fit."""

    @property
    def is_table(self) -> bool:
        """Whether the rows were taken as independent."""
        return self.method in ("ols", "relative")

    @property
    def critical_value(self) -> float | None:
        """Standard errors to each side of a 95% interval; None where the scatter is unknown."""
        if not self.is_table:
            return Z95
        from scipy.special import stdtrit

        return float(stdtrit(self.df_resid, 0.975)) if self.df_resid > 0 else None


class Span(msgspec.Struct, frozen=True):
    """A regression's columns and target, and an orthonormal basis of those columns."""

    columns: Floats
    target: Floats
    basis: Floats
    solution: Solution

    @classmethod
    def of(cls, columns: Floats, target: Floats) -> "Span":
        """Columns that add nothing to the others add nothing to the basis."""
        solution = solve(columns, target)
        return cls(columns, target, columns @ solution.cov_factor, solution)

    def projector(self, without: Flags) -> Callable[[Floats], Floats]:
        """Gives what the span's columns, `without` some, leave unexplained of other columns."""
        if self.solution.undecided[without].any():
            return Span.of(self.columns[:, ~without], self.target).projector(without[~without])
        # In the basis, the directions that only the columns left out can reach.
        own = np.linalg.qr(self.solution.cov_factor[without].T)[0]

        def project(columns: Floats) -> Floats:
            explained = self.basis.T @ columns
            return columns - self.basis @ (explained - own @ (own.T @ explained))

        return project


def solve(design: Floats, target: Floats, constraints: Constraints | None = None) -> Solution:
    """Minimise |target - design @ b|. Weights must be in the rows already."""
    if constraints is not None and not constraints.allow_all:
        inner = solve(design @ constraints.free, target - design @ constraints.fixed)
        free = constraints.free
        coefs = constraints.fixed + free @ inner.coefs
        return Solution(coefs, free @ inner.cov_factor, free @ inner.null_space)
    columns = design.shape[1]
    if len(target) >= _TALL_ROWS and (solution := _solve_by_cholesky(design, target)):
        return solution
    # Powers of two, so that scaling adds no rounding error of its own.
    scale = np.exp2(np.frexp(np.sqrt(np.einsum("ij,ij->j", design, design)))[1])
    stacked = np.zeros((max(len(target), columns + 1), columns + 1), order="F")
    np.divide(design, scale, out=stacked[: len(target), :-1])
    stacked[: len(target), -1] = target
    triangle = qr_compress(stacked.T).T[:-1]
    if (inverse := _invert_if_sound(triangle[:, :-1])) is not None:
        coefs = inverse @ triangle[:, -1] / scale
        return Solution(coefs, inverse / scale[:, None], np.zeros((columns, 0)))
    left, singular, right = np.linalg.svd(triangle[:, :-1])
    seen = singular > _RANK_TOLERANCE * singular.max(initial=0)
    cov_factor = right[seen].T / singular[seen]
    if seen.all():
        scaled = np.linalg.solve(triangle[:, :-1], triangle[:, -1])
    else:
        scaled = cov_factor @ (left[:, seen].T @ triangle[:, -1])
    null_space = np.where(np.abs(right[~seen].T) > 1e-8, right[~seen].T, 0)
    return Solution(scaled / scale, cov_factor / scale[:, None], null_space / scale[:, None])


def _solve_by_cholesky(design: Floats, target: Floats) -> Solution | None:
    """Cholesky QR with a step of iterative refinement. None unless it is well conditioned.

    It squares the condition number, but is several times faster than Householder's QR.
    """
    gram = design.T @ design
    scale = np.sqrt(gram.diagonal()) + 1e-150
    lower = cholesky(gram / scale / scale[:, None])
    if lower is None or (inverse := _invert_if_sound(lower.T)) is None:
        return None
    factor = inverse / scale[:, None]
    coefs = factor @ (target @ design @ factor)
    coefs += factor @ ((target - design @ coefs) @ design @ factor)
    return Solution(coefs, factor, np.zeros((len(gram), 0)))


def _invert_if_sound(triangle: Floats) -> Floats | None:
    """The inverse of a triangle of scaled columns, unless only an SVD can tell its rank."""
    if not np.abs(triangle.diagonal()).min(initial=1) > _SOUND:
        return None
    inverse = np.asarray(np.linalg.inv(triangle), float)
    return inverse if np.abs(inverse).max(initial=0) < 1 / _SOUND else None


def cholesky(matrix: Floats) -> Floats | None:
    """The lower triangular L for which L·Lᵀ = matrix, or None unless it is positive definite."""
    try:
        return np.asarray(np.linalg.cholesky(matrix), float)
    except np.linalg.LinAlgError:
        return None


def square_root(matrix: Floats) -> Floats:
    """A square F for which F·Fᵀ is the nearest positive semi-definite matrix to this one."""
    if (lower := cholesky(matrix)) is not None:
        return lower
    values, vectors = np.linalg.eigh(matrix)
    return np.asarray(vectors * np.sqrt(values.clip(0)))


def minimum_norm(solution: Solution) -> Solution:
    """Of all the coefficients that fit equally well, the shortest."""
    directions = np.linalg.qr(solution.null_space)[0]
    keep = np.eye(len(directions)) - directions @ directions.T
    return replace(
        solution,
        coefs=keep @ solution.coefs,
        cov_factor=keep @ solution.cov_factor,
        null_space=solution.null_space[:, :0],
    )


def qr_compress(wide: Floats) -> Floats:
    """The lower triangular L, with no more columns than rows, for which L·Lᵀ = wide·wideᵀ."""
    return np.asarray(np.linalg.qr(wide.T, mode="r")).T


def held_at_zero(
    design: Floats, target: Floats, constraints: Constraints, bounded: Sequence[int]
) -> list[int]:
    """The active set of non-negative least squares: the `bounded` columns that end at zero."""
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
